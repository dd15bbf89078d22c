#include "engine/timeline.h"

#include <stdlib.h>

#include "engine/exact.h"
#include "engine/replay.h"

// How long a driver may go on saying that a finished command's stamps are not ready.
#define STAMP_PATIENCE_NS (10 * NS_PER_SECOND)

// Moves the reading, if it must, to between `floor_ns` and the observation. The duration is kept
// unless it cannot fit, or only the start is in doubt. How far any time moved is reported.
static tac_times_t fit(clock_reading_t reading, const tac_event_t *event, uint64_t floor_ns) {
  const event_timing_t *timing = &event->timing;
  int64_t lowest = (int64_t)MAX(floor_ns, timing->submit_ns);
  int64_t highest = MAX((int64_t)event->place.observed_ns, lowest);
  int64_t duration = MAX(reading.end_ns - reading.start_ns, 0);
  int64_t start = MAX(MIN(reading.start_ns, highest - duration), lowest);
  int64_t spared = MIN(MAX(start - reading.start_ns, 0), MIN(reading.gain_ns, duration));
  int64_t end = MIN(start + duration - spared, highest);
  int64_t shift = MAX(llabs(start - reading.start_ns), llabs(end - reading.end_ns));
  int64_t submit = (int64_t)timing->submit_ns;
  if (timing->has_device_submit) {  // It is the submit marker that is out of place, not the work.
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

static bool has_patience(tac_event_t *event) {
  uint64_t now = process_uptime_ns();
  if (event->timing.patience_ns == 0) event->timing.patience_ns = now + STAMP_PATIENCE_NS;
  return now < event->timing.patience_ns;
}

// TAC_NOT_READY if it is worth asking again.
static tac_status_t read_stamps(tac_event_t *event, tac_adapter_stamps_t *stamps) {
  tac_device_t *device = event->device;
  TRY(device_check_alive(device));
  if (!(device->desc.flags & TAC_ADAPTER_HOST_CLOCK)) TRY(device_clock_check(device));
  *stamps = (tac_adapter_stamps_t){.struct_size = sizeof *stamps};
  tac_status_t status = device->adapter->event_get_stamps(event->native, stamps);
  if (status != TAC_NOT_READY) return device_note(device, status);
  if (has_patience(event)) return TAC_NOT_READY;
  return FAIL(TAC_ERROR_UNAVAILABLE, "the driver of %s never gave the command's times",
              device->info.id);
}

OUT_OF_LINE static timeline_need_t fix_device_times(tac_event_t *event, uint64_t floor_ns,
                                                    uint64_t not_before_ns) {
  tac_device_t *device = event->device;
  event_timing_t *timing = &event->timing;
  bool is_mapped = !(device->desc.flags & TAC_ADAPTER_HOST_CLOCK);
  if (is_mapped && device->desc.stamp_bits == 0) {
    failure_capture(&event->timing.failure,
                    FAIL(TAC_ERROR_UNAVAILABLE, "%s does not time its commands", device->info.id));
    return TIMELINE_NEEDS_NOTHING;
  }
  if (is_mapped && !device_clock_covers(&device->clock, event->place.observed_ns)) {
    return TIMELINE_NEEDS_CALIBRATION;
  }
  tac_adapter_stamps_t stamps;
  tac_status_t status = read_stamps(event, &stamps);
  if (status == TAC_NOT_READY) return TIMELINE_NEEDS_STAMPS;
  if (status != TAC_OK) {
    failure_capture(&event->timing.failure, status);
    return TIMELINE_NEEDS_NOTHING;
  }
  clock_reading_t reading = {.submit_ns = (int64_t)stamps.submit_ticks,
                             .start_ns = (int64_t)stamps.start_ticks,
                             .end_ns = (int64_t)stamps.end_ticks,
                             .uncertainty_ns = (int64_t)stamps.error_ns};
  if (is_mapped) {
    clock_hints_t hints = {timing->submit_ns, MAX(not_before_ns, timing->submit_ns),
                           !event->place.follows_loose, timing->pending_ns,
                           event->place.observed_ns};
    bool is_checked = device_clock_tried_since(&device->clock, event->place.observed_ns);
    reading = device_clock_read(device, &stamps, &hints);
    // Times that the host knows to be wrong mean that the clock has changed: ask it, not shift.
    bool is_impossible =
        reading.start_ns + reading.uncertainty_ns < (int64_t)timing->submit_ns ||
        reading.end_ns - reading.uncertainty_ns > (int64_t)event->place.observed_ns;
    if (is_impossible && !is_checked) return TIMELINE_NEEDS_CALIBRATION;
  }
  if (!(stamps.flags & TAC_STAMPS_HAVE_SUBMIT)) reading.submit_ns = (int64_t)timing->submit_ns;
  event->timing.times = fit(reading, event, floor_ns);
  if (event->exact.source == EXACT_BY_ADAPTER) timing->times.kind = TAC_TIME_EXACT;
  return TIMELINE_NEEDS_NOTHING;
}

// A transfer has a bracket too, in case the driver made it without the device.
OUT_OF_LINE static timeline_need_t fix_exact_times(tac_event_t *event, uint64_t floor_ns,
                                                   uint64_t not_before_ns) {
  clock_reading_t reading;
  exact_state_t state = event->exact.ticket ? exact_read(event, &reading) : EXACT_LOST;
  if (state == EXACT_PENDING && !event->device->is_lost && has_patience(event))
    return TIMELINE_NEEDS_EXACT;
  if (event->exact.ticket) exact_drop_ticket(event);
  if (state == EXACT_KNOWN) {
    event->timing.times = fit(reading, event, floor_ns);
    event->timing.times.kind = TAC_TIME_EXACT;
  } else if (event->is_timed) {
    return fix_device_times(event, floor_ns, not_before_ns);
  } else {
    failure_capture(&event->timing.failure,
                    FAIL(TAC_ERROR_UNAVAILABLE, "the kernel has no times: %s", exact_failure()));
  }
  return TIMELINE_NEEDS_NOTHING;
}

// A time that was moved onto the floor is only as sure as that is by the other clock.
static floor_t raise_floor(tac_event_t *event, floor_t floor) {
  tac_times_t *times = &event->timing.times;
  bool is_cuptis = event->exact.source == EXACT_BY_MODULE && times->kind == TAC_TIME_EXACT;
  floor_t raised = {.ns = times->end_ns};
  raised.uncertainty_ns[is_cuptis] = (uint32_t)MIN(times->uncertainty_ns, UINT32_MAX);
  if (times->shift_ns > 0 && times->start_ns == floor.ns) {
    raised.uncertainty_ns[!is_cuptis] = floor.uncertainty_ns[!is_cuptis];
    times->uncertainty_ns += floor.uncertainty_ns[!is_cuptis];
  }
  return raised;
}

// The last event of a replay stands for all of it.
OUT_OF_LINE static void span_replay(tac_event_t *event, const tac_event_t *opening) {
  if (opening->timing.failure.status != TAC_OK) {
    failure_capture(&event->timing.failure, failure_raise(&opening->timing.failure));
    return;
  }
  event->timing.times.kind = TAC_TIME_BRACKET;
  event->timing.times.submit_ns = opening->timing.times.submit_ns;
  event->timing.times.start_ns = opening->timing.times.start_ns;
  event->timing.times.uncertainty_ns =
      MAX(event->timing.times.uncertainty_ns, opening->timing.times.uncertainty_ns);
  event->timing.times.shift_ns = MAX(event->timing.times.shift_ns, opening->timing.times.shift_ns);
}

// The tags of a replay by the driver follow one another. Those that are fixed stay so, whatever the
// next one needs.
OUT_OF_LINE static timeline_need_t fix_tag_times(tac_event_t *event, uint64_t floor_ns,
                                                 uint64_t not_before_ns) {
  replay_t *replay = event->timing.replay;
  for (; replay->fixed_count < replay->tag_count; replay->fixed_count++) {
    tac_event_t *tag = replay->tags[replay->fixed_count];
    if (replay->fixed_count > 0) floor_ns = replay->tags[replay->fixed_count - 1]->timing.floor.ns;
    timeline_begin(tag, true, event->timing.submit_ns);
    tag->timing.patience_ns = event->timing.patience_ns;
    ring_observe_alone(tag, event->place.observed_ns);
    timeline_need_t need = fix_device_times(tag, floor_ns, MAX(not_before_ns, floor_ns));
    event->timing.patience_ns = tag->timing.patience_ns;
    if (need != TIMELINE_NEEDS_NOTHING) return need;
    tag->timing.floor.ns =
        tag->timing.failure.status == TAC_OK ? tag->timing.times.end_ns : floor_ns;
  }
  return TIMELINE_NEEDS_NOTHING;
}

// Such a replay holds its tags, and how far its times moved for that is reported.
OUT_OF_LINE static void span_tags(tac_event_t *event) {
  const replay_t *replay = event->timing.replay;
  tac_times_t *times = &event->timing.times;
  for (uint32_t i = 0; i < replay->fixed_count; i++) {
    if (replay->tags[i]->timing.failure.status != TAC_OK) continue;
    uint64_t tag_ns = replay->tags[i]->timing.times.end_ns;
    uint64_t start_ns = MIN(times->start_ns, tag_ns);
    uint64_t end_ns = MAX(times->end_ns, tag_ns);
    times->shift_ns += MAX(times->start_ns - start_ns, end_ns - times->end_ns);
    times->submit_ns = MIN(times->submit_ns, start_ns);
    times->start_ns = start_ns;
    times->end_ns = end_ns;
  }
}

timeline_need_t timeline_settle(tac_event_t *event, bool may_read_stamps) {
  lane_t *lane = event->lane;
  event_timing_t *timing = &event->timing;
  floor_t floor = lane->times.floor;
  uint64_t pending_ns = lane->times.pending_ns;
  for (uint32_t i = 0; i < event->waits.count; i++) {
    tac_event_t *wait = event->waits.items[i];
    if (event_state(wait) < EVENT_SETTLED) continue;
    if (wait->timing.floor.ns > floor.ns) floor = wait->timing.floor;
    pending_ns = MAX(pending_ns, wait->timing.pending_ns);
  }
  const replay_t *replay = timing->replay;
  if (UNLIKELY(replay) && replay->native_tags && handle_has_user(&event->handle) &&
      event->status.failure.status == TAC_OK) {
    if (!may_read_stamps) return TIMELINE_NEEDS_STAMPS;
    timeline_need_t need = fix_tag_times(event, floor.ns, MAX(floor.ns, pending_ns));
    if (need != TIMELINE_NEEDS_NOTHING) return need;
  }
  bool is_wanted =
      event->report.is_wanted || (timing->has_times && handle_has_user(&event->handle));
  if (is_wanted && event->status.failure.status == TAC_OK) {
    if (!may_read_stamps) return TIMELINE_NEEDS_STAMPS;
    uint64_t floor_ns = floor.ns;
    if (event->status.is_on_host) {
      clock_reading_t reading = {.start_ns = (int64_t)event->timing.times.start_ns,
                                 .end_ns = (int64_t)event->timing.times.end_ns};
      event->timing.times = fit(reading, event, floor_ns);
      event->timing.times.kind = TAC_TIME_EXACT;
    } else {
      uint64_t not_before_ns = MAX(floor_ns, pending_ns);
      timeline_need_t need = event->exact.source == EXACT_BY_MODULE
                                 ? fix_exact_times(event, floor_ns, not_before_ns)
                                 : fix_device_times(event, floor_ns, not_before_ns);
      if (need != TIMELINE_NEEDS_NOTHING) return need;
    }
    if (event->timing.failure.status == TAC_OK) {
      if (replay && replay->native_tags) span_tags(event);
      floor = raise_floor(event, floor);
      if (replay && replay->opening) span_replay(event, replay->opening);
    }
  }
  if (UNLIKELY(replay) && replay->fixed_count > 0) {
    floor.ns = MAX(floor.ns, replay->tags[replay->fixed_count - 1]->timing.floor.ns);
  }
  lane->times.floor = timing->floor = floor;
  lane->times.pending_ns = MAX(pending_ns, timing->pending_ns);
  return TIMELINE_NEEDS_NOTHING;
}

void timeline_end_on_host(tac_event_t *event, uint64_t now_ns) {
  event->timing.floor = (floor_t){.ns = now_ns};
  event->timing.times = (tac_times_t){.submit_ns = event->timing.submit_ns,
                                      .start_ns = now_ns,
                                      .end_ns = now_ns,
                                      .kind = TAC_TIME_EXACT};
}
