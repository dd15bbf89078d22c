#include "engine/foreign.h"

#include "engine/event_state.h"
#include "engine/progress.h"
#include "engine/settle.h"
#include "engine/timeline.h"

static lane_t host_lane;

tac_status_t event_create_on_host(event_origin_t origin, tac_event_t **out_event) {
  tac_event_t *event = event_allocate(origin, &host_lane, NULL, NULL);
  if (!event) return OUT_OF_MEMORY("an event");
  handle_init(&event->handle, HANDLE_EVENT, REF_USER);
  event_begin_in(event, EVENT_HELD);
  event_note_on_host(event);
  timeline_begin(event, origin == ORIGIN_HOST, process_now_ns());
  *out_event = event;
  return TAC_OK;
}

bool event_end_on_host(tac_event_t *event, tac_status_t result) {
  ring_lock(&host_lane.ring);
  bool is_pending = event_state(event) == EVENT_HELD;
  if (is_pending) {
    if (result != TAC_OK) event_fail(event, result);
    uint64_t now_ns = process_now_ns();
    ring_observe_alone(event, now_ns);
    timeline_end_on_host(event, now_ns);
    event_raise_state(event, EVENT_SETTLED);
  }
  ring_unlock(&host_lane.ring);
  return is_pending;
}

static tac_status_t wrap_on(lane_t *lane, void *native, tac_event_t **out_event) {
  tac_device_t *device = lane->device;
  TRY(ring_reserve(&lane->ring, 1));
  tac_adapter_event_t *wrapper = NULL;
  TRY(device->adapter->event_wrap(device->native, native, &wrapper));
  tac_event_t *event = event_allocate(ORIGIN_WRAPPED, lane, device, wrapper);
  if (!event) {
    device->adapter->event_destroy(wrapper);
    return OUT_OF_MEMORY("an event");
  }
  handle_init(&event->handle, HANDLE_EVENT, REF_USER + REF_INTERNAL);
  event_begin_in(event, EVENT_SUBMITTED);
  ring_number(event, lane->sequence);
  *out_event = event;
  ring_append(&lane->ring, event, false);
  attention_notice(&lane->attention);
  return TAC_OK;
}

tac_status_t event_wrap(tac_device_t *device, void *native, tac_event_t **out_event) {
  lane_t *lane = NULL;
  TRY(lane_create(device, (lane_owner_t){0}, &lane));
  tac_status_t status = wrap_on(lane, native, out_event);
  if (status != TAC_OK) lane_release(lane);
  return status;
}

static void abandon(tac_event_t *event) {
  ring_lock(&event->lane->ring);
  if (event_state(event) == EVENT_SUBMITTED && !event->status.is_depended_on) {
    progress_complete_first(event->lane, process_now_ns());
  }
  ring_unlock(&event->lane->ring);
  if (event_state(event) == EVENT_COMPLETE) settle_event(event, SETTLE_UNTIMED);
}

void event_release_foreign(tac_event_t *event) {
  if (handle_trade_user_ref(&event->handle) && event_state(event) < EVENT_COMPLETE) {
    if (event->origin == ORIGIN_WRAPPED) abandon(event);
    if (event->origin == ORIGIN_HOST) {
      event_end_on_host(event, FAIL(TAC_ERROR_CANCELLED, "a host event was released unsignalled"));
    }
  }
  event_unref(event);
}
