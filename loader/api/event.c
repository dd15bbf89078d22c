// The calls on an event, which may be a command's, the host's, a wrapped one or a recorded one.
#include "engine/callback.h"
#include "engine/foreign.h"
#include "engine/progress.h"
#include "engine/service.h"
#include "engine/settle.h"
#include "engine/wait.h"
#include "engine/waits.h"
#include "graph/graph.h"

// ---- Lifetime ----

tac_status_t tac_event_retain(tac_event_t *event) {
  if (handle_is(event, HANDLE_NODE)) return graph_retain_node(event);
  return handle_retain(event, HANDLE_EVENT);
}

HOT_PATH tac_status_t tac_event_release(tac_event_t *event) {
  if (!event) return TAC_OK;
  if (UNLIKELY(handle_is(event, HANDLE_NODE))) return graph_release_node(event);
  TRY(handle_check_release(event, HANDLE_EVENT));
  if (UNLIKELY(event->origin != ORIGIN_COMMAND)) {
    event_release_foreign(event);
  } else {
    event_release(event);
  }
  return TAC_OK;
}

// ---- Host events ----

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

// `is_first` says that observers have not yet been told of this wait.
static tac_status_t query(tac_event_t *event, bool is_first) {
  tac_status_t status = wait_query(event);
  if (status == TAC_NOT_READY) return FAIL(TAC_NOT_READY, "the event is still pending");
  TRY(status);
  if (is_first) settle_after_wait();
  return event_result(event);
}

tac_status_t tac_event_query(tac_event_t *event) {
  TRY(handle_check(event, HANDLE_EVENT));
  return query(event, true);
}

tac_status_t tac_event_wait(uint32_t count, tac_event_t *const *events, uint64_t timeout_ns) {
  TRY(process_check());
  bool has_nodes = false;
  TRY(waits_check_list(count, events, &has_nodes));
  for (uint32_t i = 0; has_nodes && i < count; i++) TRY(handle_check(events[i], HANDLE_EVENT));
  for (uint32_t i = 1; i < count; i++) wait_hasten(events[i]);
  uint64_t deadline = progress_deadline(timeout_ns);
  for (uint32_t i = 0; i < count; i++) {
    tac_status_t status = wait_for(events[i], deadline);
    if (status == TAC_NOT_READY) return FAIL(TAC_NOT_READY, "the wait timed out at event %u", i);
    if (status != TAC_ERROR_DEVICE_LOST) TRY(status);
  }
  for (uint32_t i = 0; i < count; i++) TRY(query(events[i], i == 0));
  return TAC_OK;
}

tac_status_t tac_event_on_complete(tac_event_t *event, tac_event_callback_t callback,
                                   void *user_data) {
  TRY(handle_check(event, HANDLE_EVENT));
  CHECK_POINTER(callback);
  TRY(service_start());
  wait_hasten(event);
  return callback_add(event, callback, user_data);
}

// ---- Interop ----

tac_status_t tac_event_get_native(tac_event_t *event, void **out_native) {
  TRY(handle_check(event, HANDLE_EVENT));
  CHECK_POINTER(out_native);
  if (event->device) {
    TRY(device_require_natives(event->device));
    wait_hasten(event);
    if (event_state(event) < EVENT_SUBMITTED) {
      return FAIL(TAC_NOT_READY, "the event's command is held back, so it has no native event yet");
    }
  }
  if (!event->device || event->status.is_on_host) {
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
  return event_wrap(device, native, out_event);
}
