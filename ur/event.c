#include "event.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "context.h"
#include "device.h"
#include "ownership.h"
#include "queue.h"
#include "report.h"
#include "wait_list.h"

#define MAX_SPARE_EVENTS TAC_MAX_QUEUE_DEPTH

struct event_pool_t {
  ur_context_handle_t context;
  ur_device_handle_t device;
  ur_queue_handle_t _Atomic queue;  // null once closed
  pthread_mutex_t lock;             // guards the rest
  ur_event_handle_t spares;
  size_t spare_count;
  size_t user_count;  // live events, and 1 until it is closed
};

// The events whose native handles have been shown, by handle. If one comes back to be wrapped, the
// new event has the same queue and the same times.
static pthread_mutex_t shown_lock = PTHREAD_MUTEX_INITIALIZER;  // taken before a pool's
static void *shown_events;

static int compare_natives(const void *left, const void *right) {
  uintptr_t first = (uintptr_t)((ur_event_handle_t)left)->shown_native;
  uintptr_t second = (uintptr_t)((ur_event_handle_t)right)->shown_native;
  return (first > second) - (first < second);
}

ur_result_t event_pool_create(ur_context_handle_t context, ur_queue_handle_t queue,
                              event_pool_t **out_pool) {
  event_pool_t *pool = calloc(1, sizeof *pool);
  if (!pool) return OUT_OF_MEMORY("a queue's events");
  urContextRetain(context);
  pool->context = context;
  pool->device = queue ? queue->device : context_any_device(context);
  pool->queue = queue;
  pthread_mutex_init(&pool->lock, NULL);
  pool->user_count = 1;
  *out_pool = pool;
  return UR_RESULT_SUCCESS;
}

// Ends one use of the pool, and gives it `spare` (optional).
static void leave_pool(event_pool_t *pool, ur_event_handle_t spare) {
  pthread_mutex_lock(&pool->lock);
  if (spare && pool->spare_count < MAX_SPARE_EVENTS) {
    spare->next_spare = pool->spares;
    pool->spares = spare;
    pool->spare_count++;
  } else {
    free(spare);
  }
  bool last = --pool->user_count == 0;
  pthread_mutex_unlock(&pool->lock);
  if (!last) return;
  while (pool->spares) {
    spare = pool->spares;
    pool->spares = spare->next_spare;
    free(spare);
  }
  pthread_mutex_destroy(&pool->lock);
  urContextRelease(pool->context);
  free(pool);
}

void event_pool_close(event_pool_t *pool) {
  pool->queue = NULL;
  leave_pool(pool, NULL);
}

ur_result_t event_create(event_pool_t *pool, ur_command_t type, ur_event_handle_t *out_event) {
  pthread_mutex_lock(&pool->lock);
  ur_event_handle_t event = pool->spares;
  if (event) {
    pool->spares = event->next_spare;
    pool->spare_count--;
  } else {
    event = malloc(sizeof *event);
  }
  if (event) pool->user_count++;
  pthread_mutex_unlock(&pool->lock);
  if (!event) return OUT_OF_MEMORY("an event");
  handle_init(&event->handle);
  event->tactus = NULL;
  event->type = type;
  event->pool = pool;
  event->shown_native = NULL;
  event->owned_native = 0;
  *out_event = event;
  return UR_RESULT_SUCCESS;
}

ur_result_t urEventRetain(ur_event_handle_t event) {
  return handle_retain(&event->handle);
}

ur_result_t urEventRelease(ur_event_handle_t event) {
  if (!handle_release(&event->handle)) return UR_RESULT_SUCCESS;
  if (event->shown_native) {
    pthread_mutex_lock(&shown_lock);
    tdelete(event, &shown_events, compare_natives);
    pthread_mutex_unlock(&shown_lock);
  }
  tac_event_release(event->tactus);
  if (event->owned_native) native_give_up(NATIVE_EVENT, event->owned_native);
  leave_pool(event->pool, event);
  return UR_RESULT_SUCCESS;
}

ur_result_t urEventWait(uint32_t count, const ur_event_handle_t *events) {
  if (count == 0) return FAIL(INVALID_VALUE, "there is no event to wait for");
  wait_list_t list;
  RETURN_IF_FAILED(wait_list_from_events(&list, count, events));
  device_offer_to_thread(events[0]->pool->device);
  ur_result_t result = from_tactus(tac_event_wait(count, list.events, TAC_WAIT_FOREVER));
  wait_list_free(&list);
  return result;
}

// A command that failed is complete, and a wait tells why. SYCL has no status for a failure, so
// with UR_EVENT_STATUS_ERROR a program that polls would go on for ever; and its runtime polls in
// destructors, where a failed query would end the process.
static ur_event_status_t execution_status(ur_event_handle_t event) {
  tac_status_t status = tac_event_query(event->tactus);
  if (status == TAC_NOT_READY) return UR_EVENT_STATUS_SUBMITTED;
  if (status != TAC_OK) report_failure(status);
  return UR_EVENT_STATUS_COMPLETE;
}

ur_result_t urEventGetInfo(ur_event_handle_t event, ur_event_info_t query, size_t capacity,
                           void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  switch (query) {
  case UR_EVENT_INFO_COMMAND_QUEUE:
    return ANSWER(answer, ur_queue_handle_t, event->pool->queue);
  case UR_EVENT_INFO_CONTEXT:
    return ANSWER(answer, ur_context_handle_t, event->pool->context);
  case UR_EVENT_INFO_COMMAND_TYPE:
    return ANSWER(answer, ur_command_t, event->type);
  case UR_EVENT_INFO_COMMAND_EXECUTION_STATUS:
    return ANSWER(answer, ur_event_status_t, execution_status(event));
  case UR_EVENT_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, event->handle.references);
  default:
    return REFUSE_QUERY(query);
  }
}

static tac_status_t read_time(tac_event_t *event, ur_profiling_info_t query, uint64_t *out_ns) {
  if (query == UR_PROFILING_INFO_COMMAND_QUEUED || query == UR_PROFILING_INFO_COMMAND_SUBMIT) {
    return tac_event_get_submit_time(event, out_ns);
  }
  tac_times_t times = {.struct_size = sizeof times};
  tac_status_t status = tac_event_get_times(event, &times);
  *out_ns = query == UR_PROFILING_INFO_COMMAND_START ? times.start_ns : times.end_ns;
  return status;
}

// A time that is not known yet is waited for.
ur_result_t urEventGetProfilingInfo(ur_event_handle_t event, ur_profiling_info_t query,
                                    size_t capacity, void *out_value, size_t *out_bytes) {
  if (query > UR_PROFILING_INFO_COMMAND_COMPLETE) return REFUSE_QUERY(query);
  if (out_value && capacity == 0) return FAIL(INVALID_VALUE, "there is no room for the time");
  uint64_t time_ns = 0;
  tac_status_t status = read_time(event->tactus, query, &time_ns);
  if (status == TAC_NOT_READY) {
    tac_event_wait(1, &event->tactus, TAC_WAIT_FOREVER);
    status = read_time(event->tactus, query, &time_ns);
  }
  RETURN_IF_FAILED(
      from_tactus_or(status, TAC_ERROR_UNAVAILABLE, UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE));
  return ANSWER(((answer_t){capacity, out_value, out_bytes}), uint64_t, time_ns);
}

typedef struct callback_t {
  ur_event_handle_t event;  // retained
  ur_execution_info_t status;
  ur_event_callback_t function;
  void *user_data;
} callback_t;

static void run_callback(UNUSED tac_event_t *event, UNUSED tac_status_t result, void *user_data) {
  callback_t *callback = user_data;
  callback->function(callback->event, callback->status, callback->user_data);
  urEventRelease(callback->event);
  free(callback);
}

// Tactus tells only of the end, which is "equal to or past" every status.
ur_result_t urEventSetCallback(ur_event_handle_t event, ur_execution_info_t status,
                               ur_event_callback_t function, void *user_data) {
  if (status == UR_EXECUTION_INFO_QUEUED) {
    return FAIL(UNSUPPORTED_ENUMERATION, "a callback cannot wait for a command to be queued");
  }
  if (status == UR_EXECUTION_INFO_SUBMITTED) {
    function(event, status, user_data);
    return UR_RESULT_SUCCESS;
  }
  callback_t *callback = malloc(sizeof *callback);
  if (!callback) return OUT_OF_MEMORY("a callback");
  *callback = (callback_t){event, status, function, user_data};
  urEventRetain(event);
  ur_result_t result = from_tactus(tac_event_on_complete(event->tactus, run_callback, callback));
  if (result != UR_RESULT_SUCCESS) {
    urEventRelease(event);
    free(callback);
  }
  return result;
}

// One that cannot be listed comes back as any other native event does.
static void list_as_shown(ur_event_handle_t event, void *native) {
  pthread_mutex_lock(&shown_lock);
  if (!event->shown_native) {
    event->shown_native = native;
    ur_event_handle_t *listed = tsearch(event, &shown_events, compare_natives);
    if (!listed || *listed != event) event->shown_native = NULL;
  }
  pthread_mutex_unlock(&shown_lock);
}

ur_result_t urEventGetNativeHandle(ur_event_handle_t event, ur_native_handle_t *out_native) {
  void *native = NULL;
  tac_status_t status = tac_event_get_native(event->tactus, &native);
  if (status == TAC_NOT_READY) {
    tac_event_wait(1, &event->tactus, TAC_WAIT_FOREVER);
    status = tac_event_get_native(event->tactus, &native);
  }
  RETURN_IF_FAILED(from_tactus(status));
  list_as_shown(event, native);
  *out_native = (ur_native_handle_t)native;
  return UR_RESULT_SUCCESS;
}

// Leaves `out_event` alone unless the handle is that of a live event of the context.
static ur_result_t wrap_shown(void *native, ur_context_handle_t context,
                              ur_event_handle_t *out_event) {
  const struct ur_event_handle_t_ key = {.shown_native = native};
  ur_result_t result = UR_RESULT_SUCCESS;
  pthread_mutex_lock(&shown_lock);
  ur_event_handle_t *shown = tfind(&key, &shown_events, compare_natives);
  if (shown && (*shown)->pool->context == context) {
    result = event_create((*shown)->pool, (*shown)->type, out_event);
    if (result == UR_RESULT_SUCCESS) {
      tac_event_retain((*shown)->tactus);
      (*out_event)->tactus = (*shown)->tactus;
    }
  }
  pthread_mutex_unlock(&shown_lock);
  return result;
}

static ur_result_t wrap_foreign(void *native, ur_context_handle_t context,
                                ur_event_handle_t *out_event) {
  tac_event_t *tactus;
  RETURN_IF_FAILED(
      from_tactus(tac_event_wrap(context_any_device(context)->tactus, native, &tactus)));
  event_pool_t *pool;
  ur_result_t result = event_pool_create(context, NULL, &pool);
  if (result == UR_RESULT_SUCCESS) {
    result = event_create(pool, UR_COMMAND_EVENTS_WAIT, out_event);
    event_pool_close(pool);
  }
  if (result == UR_RESULT_SUCCESS) {
    (*out_event)->tactus = tactus;
  } else {
    tac_event_release(tactus);
  }
  return result;
}

ur_result_t urEventCreateWithNativeHandle(ur_native_handle_t native, ur_context_handle_t context,
                                          const ur_event_native_properties_t *properties,
                                          ur_event_handle_t *out_event) {
  ur_event_handle_t event = NULL;
  RETURN_IF_FAILED(wrap_shown((void *)native, context, &event));
  if (!event) RETURN_IF_FAILED(wrap_foreign((void *)native, context, &event));
  if (properties && properties->isNativeHandleOwned) event->owned_native = native;
  *out_event = event;
  return UR_RESULT_SUCCESS;
}
