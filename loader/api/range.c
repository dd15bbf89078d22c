// Queues' names, and ranges.
#include "api/range.h"

#include "api/trace.h"
#include "base/intern.h"
#include "base/sized.h"
#include "engine/observer.h"
#include "queue/queue.h"

void range_close_all(range_t **innermost) {
  while (*innermost) (void)range_pop(innermost, observer_report_range);
}

// ---- Of a thread ----

static pthread_key_t key;
static int key_error;

static void pop_all(void *ranges) {
  range_close_all(&(range_t *){ranges});
}

static void create_key(void) {
  key_error = pthread_key_create(&key, pop_all);
}

static tac_status_t get_innermost(range_t **out_range) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  TRY(process_check());
  pthread_once(&once, create_key);
  if (key_error) return OUT_OF_MEMORY("threads' ranges");
  *out_range = pthread_getspecific(key);
  return TAC_OK;
}

tac_status_t tac_range_push(const char *name) {
  range_t *range = NULL;
  TRY(get_innermost(&range));
  CHECK_POINTER(name);
  (void)trace_start();  // It may come before the first queue, which is where a failure is told.
  TRY(range_push(&range, name, NULL, 0));
  if (pthread_setspecific(key, range) == 0) return TAC_OK;
  (void)range_pop(&range, observer_report_range);
  return OUT_OF_MEMORY("a range");
}

tac_status_t tac_range_pop(void) {
  range_t *range = NULL;
  TRY(get_innermost(&range));
  TRY(range_pop(&range, observer_report_range));
  pthread_setspecific(key, range);
  return TAC_OK;
}

// ---- Of a queue ----

tac_status_t tac_queue_set_name(tac_queue_t *queue, const char *name) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_POINTER(name);
  const char *kept = intern(name);
  if (!kept) return OUT_OF_MEMORY("a queue's name");
  lock_acquire(&queue->lock);
  queue->labels.name = *kept ? kept : NULL;
  lock_release(&queue->lock);
  return TAC_OK;
}

tac_status_t tac_queue_range_push(tac_queue_t *queue, const char *name) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_POINTER(name);
  lock_acquire(&queue->lock);
  tac_status_t status = range_push(&queue->labels.innermost, name, queue->device, queue->id);
  lock_release(&queue->lock);
  return status;
}

tac_status_t tac_queue_range_pop(tac_queue_t *queue) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  lock_acquire(&queue->lock);
  tac_status_t status = range_pop(&queue->labels.innermost, observer_report_range);
  lock_release(&queue->lock);
  return status;
}
