// All of the loader's threads. There are as many as there are jobs, so no job waits for another to
// return, and they end when there are none.
#ifndef TACTUS_LOADER_BASE_WORKER_H_
#define TACTUS_LOADER_BASE_WORKER_H_

#include <tactus/tactus.h>

// Lives in its owner, so posting allocates nothing. It is on one list at a time, and may be posted
// again, or freed, as soon as it starts to run.
typedef struct job {
  struct job *next;
  void (*run)(struct job *job);
  uint32_t until;  // While it is parked on an event: the state that it waits for.
} job_t;

// Has a worker ready, for a caller that can report that no thread is to be had.
tac_status_t worker_start(void);

// Any lock may be held.
void worker_post(job_t *job);

// Call now and then while waiting for a job, in case no thread could be had for it.
void worker_retry(void);

bool worker_is_this_thread(void);

#endif  // TACTUS_LOADER_BASE_WORKER_H_
