#include "engine/event.h"

#include <stdlib.h>

#include "engine/lane.h"
#include "engine/progress.h"
#include "engine/service.h"
#include "graph/graph.h"

static lane_t host_lane = {.lock = PTHREAD_MUTEX_INITIALIZER};

// ---- Lifetime ----

// NOLINTBEGIN(misc-no-recursion): one level deep, since the events of a replay_t own none.
OUT_OF_LINE static void retire(tac_event_t *event) {
  if (event->use.replay) replay_free(event->use.replay);
  if (event->origin == ORIGIN_COMMAND) {
    event_pool_put(event);
    return;
  }
  if (event->origin == ORIGIN_WRAPPED) lane_release(event->lane);
  event_destroy(event);
}

static void drop(tac_event_t *event, uint64_t ref) {
  if (handle_unref(&event->handle, ref)) retire(event);
}

void event_unref(tac_event_t *event) {
  if (event) drop(event, REF_INTERNAL);
}

void replay_free(replay_t *replay) {
  if (!replay) return;
  (void)tac_event_release(replay->opening);
  for (uint32_t i = 0; i < replay->tag_count; i++) (void)tac_event_release(replay->tags[i]);
  free(replay);
}

tac_status_t tac_event_retain(tac_event_t *event) {
  if (handle_is(event, HANDLE_NODE)) return graph_retain_node(event);
  return handle_retain(event, HANDLE_EVENT);
}

OUT_OF_LINE static void release_foreign(tac_event_t *event) {
  if (handle_trade_user_ref(&event->handle) && event_state(event) < EVENT_COMPLETE) {
    if (event->origin == ORIGIN_WRAPPED) progress_abandon(event);
    if (event->origin == ORIGIN_HOST) {
      event_end_on_host(event, FAIL(TAC_ERROR_CANCELLED, "a host event was released unsignalled"));
    }
  }
  event_unref(event);
}

HOT_PATH tac_status_t tac_event_release(tac_event_t *event) {
  if (!event) return TAC_OK;
  if (UNLIKELY(handle_is(event, HANDLE_NODE))) return graph_release_node(event);
  TRY(handle_check_release(event, HANDLE_EVENT));
  if (UNLIKELY(event->origin != ORIGIN_COMMAND)) {
    release_foreign(event);
  } else {
    drop(event, REF_USER);
  }
  return TAC_OK;
}
// NOLINTEND(misc-no-recursion)

// ---- State ----

OUT_OF_LINE static void wake_waiters(tac_event_t *event, event_state_t state) {
  for (job_t **link = &event->use.parked; *link;) {
    job_t *job = *link;
    if (job->until > state) {
      link = &job->next;
      continue;
    }
    *link = job->next;
    if (job->until == EVENT_COMPLETE) event->lane->watchers--;
    worker_post(job);
  }
  if (event->use.has_sleepers) process_wake(&event->state);
  event->use.has_sleepers = false;
}

void event_raise_state(tac_event_t *event, event_state_t state) {
  atomic_store_explicit(&event->state, state, memory_order_release);
  if (UNLIKELY(event->use.parked || event->use.has_sleepers)) wake_waiters(event, state);
}

bool event_park(tac_event_t *event, event_state_t state, job_t *job) {
  lane_t *lane = event->lane;
  bool is_first_watcher = false;
  pthread_mutex_lock(&lane->lock);
  event_state_t current = event_state(event);
  if (current < state) {
    job->until = state;
    job->next = event->use.parked;
    event->use.parked = job;
    event->use.is_depended_on = true;
    if (state == EVENT_COMPLETE) is_first_watcher = lane->watchers++ == 0;
  }
  pthread_mutex_unlock(&lane->lock);
  if (is_first_watcher && lane != &host_lane) service_hurry();
  return current < state;
}

void event_sleep(tac_event_t *event, uint64_t duration_ns) {
  pthread_mutex_lock(&event->lane->lock);
  event->use.has_sleepers = true;
  pthread_mutex_unlock(&event->lane->lock);
  process_sleep_on(&event->state, EVENT_HELD, duration_ns);
}

tac_status_t event_check_waits(uint32_t count, tac_event_t *const *waits, bool *out_has_nodes) {
  if (count > TAC_MAX_WAIT_COUNT) {
    return FAIL(TAC_ERROR_LIMIT, "a wait list of %u events is over the limit of %u", count,
                TAC_MAX_WAIT_COUNT);
  }
  if (count > 0) CHECK_POINTER(waits);
  for (uint32_t i = 0; i < count; i++) {
    if (handle_is(waits[i], HANDLE_NODE)) {
      *out_has_nodes = true;
    } else if (!handle_is(waits[i], HANDLE_EVENT)) {
      (void)handle_refuse(waits[i], HANDLE_EVENT);
      return FAIL(TAC_ERROR_INVALID_HANDLE, "item %u of the wait list: %s", i, tac_error_message());
    }
  }
  return TAC_OK;
}

// ---- Host events ----

tac_status_t event_create_on_host(event_origin_t origin, tac_event_t **out_event) {
  tac_event_t *event = event_allocate();
  if (!event) return OUT_OF_MEMORY("an event");
  handle_init(&event->handle, HANDLE_EVENT, REF_USER);
  event->origin = origin;
  event->lane = &host_lane;
  event->use.has_times = origin == ORIGIN_HOST;
  event->use.is_on_host = true;
  event->use.submit_ns = process_now_ns();
  *out_event = event;
  return TAC_OK;
}

bool event_end_on_host(tac_event_t *event, tac_status_t result) {
  pthread_mutex_lock(&host_lane.lock);
  bool is_pending = event_state(event) == EVENT_HELD;
  if (is_pending) {
    if (result != TAC_OK) failure_capture(&event->failure, result);
    uint64_t now = process_now_ns();
    event->use.observed_ns = event->use.floor_ns = now;
    event->times = (tac_times_t){.submit_ns = event->use.submit_ns, .start_ns = now, .end_ns = now};
    event_raise_state(event, EVENT_SETTLED);
  }
  pthread_mutex_unlock(&host_lane.lock);
  return is_pending;
}

tac_status_t tac_event_create(tac_event_t **out_event) {
  TRY(process_check());
  CHECK_POINTER(out_event);
  return event_create_on_host(ORIGIN_HOST, out_event);
}

tac_status_t tac_event_signal(tac_event_t *event, tac_status_t result) {
  TRY(handle_check(event, HANDLE_EVENT));
  if (event->origin != ORIGIN_HOST) {
    return FAIL(TAC_ERROR_INVALID_STATE, "only a host event can be signalled");
  }
  if (result == TAC_NOT_READY || (unsigned)result > TAC_ERROR_FORKED) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "signal an event with TAC_OK or an error status, not %d", (int)result);
  }
  if (result != TAC_OK) {
    error_set(result, 0, "a host event was signalled with %s", tac_status_name(result));
  }
  // Whoever sees the signal may release the event at once.
  bool was_pending = event_end_on_host(event_ref(event), result);
  event_unref(event);
  return was_pending ? TAC_OK : FAIL(TAC_ERROR_INVALID_STATE, "the event is already signalled");
}

// ---- Waiting ----

tac_status_t tac_event_query(tac_event_t *event) {
  TRY(handle_check(event, HANDLE_EVENT));
  tac_status_t status = progress_query(event);
  if (status == TAC_NOT_READY) return FAIL(TAC_NOT_READY, "the event is still pending");
  return status == TAC_OK ? failure_raise(&event->failure) : status;
}

tac_status_t tac_event_wait(uint32_t count, tac_event_t *const *events, uint64_t timeout_ns) {
  TRY(process_check());
  bool has_nodes = false;
  TRY(event_check_waits(count, events, &has_nodes));
  for (uint32_t i = 0; has_nodes && i < count; i++) TRY(handle_check(events[i], HANDLE_EVENT));
  uint64_t deadline = progress_deadline(timeout_ns);
  for (uint32_t i = 0; i < count; i++) {
    tac_status_t status = progress_wait(events[i], deadline);
    if (status == TAC_NOT_READY) return FAIL(TAC_NOT_READY, "the wait timed out at event %u", i);
    if (status != TAC_ERROR_DEVICE_LOST) TRY(status);
  }
  for (uint32_t i = 0; i < count; i++) TRY(tac_event_query(events[i]));
  return TAC_OK;
}

typedef struct {
  job_t job;
  tac_event_t *event;
  uint64_t ref;
  tac_event_callback_t function;
  void *user_data;
} callback_t;

static void run_callback(job_t *job) {
  callback_t callback = *(callback_t *)job;
  free(job);
  tac_event_t *event = callback.event;
  handle_ref(&event->handle, REF_USER - callback.ref);
  callback.function(event, failure_raise(&event->failure), callback.user_data);
  drop(event, REF_USER);
}

tac_status_t tac_event_on_complete(tac_event_t *event, tac_event_callback_t callback,
                                   void *user_data) {
  TRY(handle_check(event, HANDLE_EVENT));
  CHECK_POINTER(callback);
  TRY(service_start());
  callback_t *pending = malloc(sizeof *pending);
  if (!pending) return OUT_OF_MEMORY("a callback");
  // A caller's reference keeps a command's times, but would keep a host event from being cancelled.
  uint64_t ref = event->origin == ORIGIN_HOST ? REF_INTERNAL : REF_USER;
  handle_ref(&event->handle, ref);
  *pending = (callback_t){{.run = run_callback}, event, ref, callback, user_data};
  if (!event_park(event, EVENT_COMPLETE, &pending->job)) worker_post(&pending->job);
  return TAC_OK;
}

// ---- Interop ----

tac_status_t tac_event_get_native(tac_event_t *event, void **out_native) {
  TRY(handle_check(event, HANDLE_EVENT));
  CHECK_POINTER(out_native);
  if (event->device) {
    TRY(device_require_natives(event->device));
    if (event_state(event) == EVENT_HELD) {
      return FAIL(TAC_NOT_READY, "the event's command is held back, so it has no native event yet");
    }
  }
  if (!event->device || event->use.is_on_host) {
    return FAIL(TAC_ERROR_UNSUPPORTED, "the event ended on the host, and has no native event");
  }
  *out_native = event->device->adapter->event_get_native(event->native);
  return TAC_OK;
}

tac_status_t tac_event_wrap(tac_device_t *device, void *native, tac_event_t **out_event) {
  TRY(device_open_for_wrapping(device));
  CHECK_POINTER(native);
  CHECK_POINTER(out_event);
  TRY(service_start());
  tac_event_t *event = event_allocate();
  if (!event) return OUT_OF_MEMORY("an event");
  event->origin = ORIGIN_WRAPPED;
  event->device = device;
  tac_adapter_event_t *wrapper = NULL;
  tac_status_t status = device->adapter->event_wrap(device->native, native, &wrapper);
  if (status == TAC_OK) {
    event->native = wrapper;
    handle_init(&event->handle, HANDLE_EVENT, REF_USER + REF_INTERNAL);
    status = lane_create_around(event);
  }
  if (status == TAC_OK) {
    *out_event = event;
  } else {
    event_destroy(event);
  }
  return status;
}
