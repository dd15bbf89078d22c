// Threads for whatever may block: host functions, callbacks, held commands, calibration, clean-up.
// A job never waits for another to return while there are fewer than WORKER_LIMIT.
#ifndef TACTUS_LOADER_BASE_WORKER_H_
#define TACTUS_LOADER_BASE_WORKER_H_

#include <tactus/tactus.h>

enum { WORKER_LIMIT = 256 };

// Lives in its owner, so posting allocates nothing. It is on one list at a time, and may be posted
// again, or freed, as soon as it starts to run.
typedef struct job {
  struct job *next;
  void (*run)(struct job *job);
  uint32_t until;  // While it is parked on an event: the state that it waits for.
} job_t;

// Makes sure that one worker exists. Must have succeeded before any job is posted.
tac_status_t worker_start(void);

// Any lock may be held.
void worker_post(job_t *job);

bool worker_is_this_thread(void);

#endif  // TACTUS_LOADER_BASE_WORKER_H_
