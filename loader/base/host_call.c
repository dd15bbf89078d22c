#include "base/host_call.h"

#include "base/error.h"

static struct {
  pthread_mutex_t lock;  // Guards changes to the rest.
  atomic_uint running;
  job_t *first, *last;  // Those that wait their turn.
} calls = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local signal_mask_t own_mask;

tac_status_t host_call_check_room(void) {
  if (calls.running < TAC_MAX_HOST_CALLS) return TAC_OK;
  return FAIL(TAC_ERROR_LIMIT, "%u host functions and callbacks are running, which is the limit",
              TAC_MAX_HOST_CALLS);
}

bool host_call_begin(job_t *job, signal_mask_t mask) {
  pthread_mutex_lock(&calls.lock);
  bool has_room = calls.running < TAC_MAX_HOST_CALLS;
  if (has_room) {
    calls.running++;
  } else {
    job->next = NULL;
    *(calls.first ? &calls.last->next : &calls.first) = job;
    calls.last = job;
  }
  pthread_mutex_unlock(&calls.lock);
  if (has_room) own_mask = process_set_signal_mask(mask);
  return has_room;
}

void host_call_end(void) {
  process_set_signal_mask(own_mask);
  pthread_mutex_lock(&calls.lock);
  calls.running--;
  job_t *next = calls.first;
  if (next) calls.first = next->next;
  pthread_mutex_unlock(&calls.lock);
  if (next) worker_post(next);
}
