// A pool of threads, of which the loader and the host adapter each compile a copy. There are as
// many as there are jobs, so no job waits for another to return, and they end when there are none.
// They take no signals but those of their own faults. WORKER_NAME names them.
#ifndef TACTUS_ADAPTERS_COMMON_WORKERS_H_
#define TACTUS_ADAPTERS_COMMON_WORKERS_H_

#include <stdbool.h>
#include <stdint.h>

// Lives in its owner, so posting allocates nothing. It is on one list at a time, and may be posted
// again, or freed, as soon as it starts to run.
typedef struct job {
  struct job *next;
  void (*run)(struct job *job);
  uint32_t until;  // For whoever keeps it until it is due.
} job_t;

// Has a worker ready, for a caller that can report that no thread is to be had. Returns an errno.
int worker_try_start(void);

// Any lock may be held.
void worker_post(job_t *job);

// Call now and then while waiting for a job, in case no thread could be had for it.
void worker_retry(void);

bool worker_is_this_thread(void);

#endif  // TACTUS_ADAPTERS_COMMON_WORKERS_H_
