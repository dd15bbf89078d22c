// Runs the program's own code on a worker: host functions and callbacks, TAC_MAX_HOST_CALLS at
// once.
#ifndef TACTUS_LOADER_BASE_HOST_CALL_H_
#define TACTUS_LOADER_BASE_HOST_CALL_H_

#include "base/process.h"
#include "base/worker.h"

// TAC_ERROR_LIMIT while that many are running.
tac_status_t host_call_check_room(void);

// Gives the thread the program's signal mask, and returns true; or returns false, and has `job`
// posted when a call has ended.
bool host_call_begin(job_t *job, signal_mask_t mask);
void host_call_end(void);

#endif  // TACTUS_LOADER_BASE_HOST_CALL_H_
