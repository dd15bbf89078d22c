#include "engine/timeline.h"

#include <stdlib.h>

#include "engine/progress.h"
#include "graph/graph.h"

// How long a driver may go on saying that a finished command's stamps are not ready.
#define STAMP_PATIENCE_NS (10 * NS_PER_SECOND)

// Moves the reading, if it must, to between `floor_ns` and the observation. The duration is kept
// unless it cannot fit, and how far any time moved is reported.
static tac_times_t fit(clock_reading_t reading, const event_use_t *use, uint64_t floor_ns) {
  int64_t lowest = (int64_t)MAX(floor_ns, use->submit_ns);
  int64_t highest = MAX((int64_t)use->observed_ns, lowest);
  int64_t duration = MAX(reading.end_ns - reading.start_ns, 0);
  int64_t start = MAX(MIN(reading.start_ns, highest - duration), lowest);
  int64_t end = MIN(start + duration, highest);
  int64_t shift = MAX(llabs(start - reading.start_ns), llabs(end - reading.end_ns));
  int64_t submit = (int64_t)use->submit_ns;
  if (use->has_device_submit) {  // It is the submit marker that is out of place, not the work.
    submit = MAX(MIN(reading.submit_ns, start), submit);
    shift = MAX(shift, llabs(submit - reading.submit_ns));
  }
  return (tac_times_t){.struct_size = sizeof(tac_times_t),
                       .submit_ns = (uint64_t)submit,
                       .start_ns = (uint64_t)start,
                       .end_ns = (uint64_t)end,
                       .uncertainty_ns = (uint64_t)reading.uncertainty_ns,
                       .shift_ns = (uint64_t)shift};
}

// TAC_NOT_READY if it is worth asking again.
static tac_status_t read_stamps(tac_event_t *event, tac_adapter_stamps_t *stamps) {
  tac_device_t *device = event->device;
  TRY(device_check_alive(device));
  if (!(device->desc.flags & TAC_ADAPTER_HOST_CLOCK)) TRY(device_clock_check(device));
  *stamps = (tac_adapter_stamps_t){.struct_size = sizeof *stamps};
  tac_status_t status = device->adapter->event_get_stamps(event->native, stamps);
  if (status != TAC_NOT_READY) return device_note(device, status);
  uint64_t now = process_uptime_ns();
  if (event->use.patience_ns == 0) event->use.patience_ns = now + STAMP_PATIENCE_NS;
  if (now < event->use.patience_ns) return TAC_NOT_READY;
  return FAIL(TAC_ERROR_UNAVAILABLE, "the driver of %s never gave the command's times",
              device->info.id);
}

OUT_OF_LINE static timeline_need_t fix_device_times(tac_event_t *event, uint64_t floor_ns,
                                                    uint64_t not_before_ns) {
  tac_device_t *device = event->device;
  event_use_t *use = &event->use;
  bool is_mapped = !(device->desc.flags & TAC_ADAPTER_HOST_CLOCK);
  if (is_mapped && device->desc.stamp_bits == 0) {
    failure_capture(&event->times_failure,
                    FAIL(TAC_ERROR_UNAVAILABLE, "%s does not time its commands", device->info.id));
    return TIMELINE_NEEDS_NOTHING;
  }
  if (is_mapped && !device_clock_covers(&device->clock, use->observed_ns)) {
    return TIMELINE_NEEDS_CALIBRATION;
  }
  tac_adapter_stamps_t stamps;
  tac_status_t status = read_stamps(event, &stamps);
  if (status == TAC_NOT_READY) return TIMELINE_NEEDS_STAMPS;
  if (status != TAC_OK) {
    failure_capture(&event->times_failure, status);
    return TIMELINE_NEEDS_NOTHING;
  }
  clock_reading_t reading = {(int64_t)stamps.submit_ticks, (int64_t)stamps.start_ticks,
                             (int64_t)stamps.end_ticks, (int64_t)stamps.error_ns};
  if (is_mapped) {
    clock_hints_t hints = {use->submit_ns, MAX(not_before_ns, use->submit_ns), !use->follows_loose,
                           use->pending_ns, use->observed_ns};
    bool is_checked = device_clock_tried_since(&device->clock, use->observed_ns);
    reading = device_clock_read(device, &stamps, &hints);
    // Times that the host knows to be wrong mean that the clock has changed: ask it, not shift.
    bool is_impossible = reading.start_ns + reading.uncertainty_ns < (int64_t)use->submit_ns ||
                         reading.end_ns - reading.uncertainty_ns > (int64_t)use->observed_ns;
    if (is_impossible && !is_checked) return TIMELINE_NEEDS_CALIBRATION;
  }
  if (!(stamps.flags & TAC_STAMPS_HAVE_SUBMIT)) reading.submit_ns = (int64_t)use->submit_ns;
  event->times = fit(reading, use, floor_ns);
  return TIMELINE_NEEDS_NOTHING;
}

// The last event of a replay stands for all of it.
OUT_OF_LINE static void span_replay(tac_event_t *event, const tac_event_t *opening) {
  if (opening->times_failure.status != TAC_OK) {
    failure_capture(&event->times_failure, failure_raise(&opening->times_failure));
    return;
  }
  event->times.submit_ns = opening->times.submit_ns;
  event->times.start_ns = opening->times.start_ns;
  event->times.uncertainty_ns = MAX(event->times.uncertainty_ns, opening->times.uncertainty_ns);
  event->times.shift_ns = MAX(event->times.shift_ns, opening->times.shift_ns);
}

timeline_need_t timeline_settle(lane_t *lane, tac_event_t *event, bool may_read_stamps) {
  event_use_t *use = &event->use;
  uint64_t floor_ns = lane->floor_ns;
  uint64_t pending_ns = lane->pending_ns;
  for (uint32_t i = 0; i < use->wait_count; i++) {
    tac_event_t *wait = event->waits[i];
    if (event_state(wait) < EVENT_SETTLED) continue;
    floor_ns = MAX(floor_ns, wait->use.floor_ns);
    pending_ns = MAX(pending_ns, wait->use.pending_ns);
  }
  bool is_wanted = use->is_reported || (use->has_times && handle_has_user(&event->handle));
  if (is_wanted && event->failure.status == TAC_OK) {
    if (!may_read_stamps) return TIMELINE_NEEDS_STAMPS;
    if (use->is_on_host) {
      clock_reading_t reading = {.start_ns = (int64_t)event->times.start_ns,
                                 .end_ns = (int64_t)event->times.end_ns};
      event->times = fit(reading, use, floor_ns);
    } else {
      timeline_need_t need = fix_device_times(event, floor_ns, MAX(floor_ns, pending_ns));
      if (need != TIMELINE_NEEDS_NOTHING) return need;
    }
    if (event->times_failure.status == TAC_OK) {
      floor_ns = event->times.end_ns;
      if (use->replay) span_replay(event, use->replay->opening);
    }
  }
  lane->floor_ns = use->floor_ns = floor_ns;
  lane->pending_ns = MAX(pending_ns, use->pending_ns);
  return TIMELINE_NEEDS_NOTHING;
}

// ---- The API ----

static tac_status_t check_has_times(tac_event_t *event) {
  TRY(handle_check(event, HANDLE_EVENT));
  if (event->use.has_times) return TAC_OK;
  return FAIL(TAC_ERROR_UNAVAILABLE,
              "the event has no times: they are taken for tags, and on queues made with "
              "TAC_QUEUE_PROFILING");
}

tac_status_t tac_event_get_times(tac_event_t *event, tac_times_t *out_times) {
  TRY(handle_check(event, HANDLE_EVENT));
  CHECK_OUTPUT(out_times);
  TRY(check_has_times(event));
  TRY(tac_event_query(event));
  if (event_state(event) < EVENT_SETTLED) progress_settle(event, SETTLE_ALL);
  TRY(failure_raise(&event->times_failure));
  struct_write(out_times, &event->times, sizeof event->times);
  return TAC_OK;
}

tac_status_t tac_event_get_submit_time(tac_event_t *event, uint64_t *out_submit_ns) {
  TRY(check_has_times(event));
  CHECK_POINTER(out_submit_ns);
  const tac_event_t *first = event->use.replay ? event->use.replay->opening : event;
  tac_times_t times = {.struct_size = sizeof times, .submit_ns = first->use.submit_ns};
  if (first->use.has_device_submit) TRY(tac_event_get_times(event, &times));
  *out_submit_ns = times.submit_ns;
  return TAC_OK;
}

tac_status_t tac_event_get_tag_times(tac_event_t *replay, tac_event_t *tag,
                                     tac_times_t *out_times) {
  TRY(handle_check(replay, HANDLE_EVENT));
  if (!handle_is(tag, HANDLE_NODE)) TRY(handle_check(tag, HANDLE_EVENT));
  const replay_t *kept = replay->use.replay;
  uint32_t number = 0;
  if (!kept || !handle_is(tag, HANDLE_NODE) || !graph_find_tag(tag, kept->graph_id, &number)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "that is not a recorded tag of a graph that this event replayed");
  }
  return tac_event_get_times(kept->tags[number], out_times);
}
