// Fixes an event's times, once, so that they keep the timeline's promises.
#ifndef TACTUS_LOADER_ENGINE_TIMELINE_H_
#define TACTUS_LOADER_ENGINE_TIMELINE_H_

#include "engine/lane.h"

typedef enum {
  TIMELINE_NEEDS_NOTHING,
  TIMELINE_NEEDS_STAMPS,       // They may not be read now, or the driver does not have them yet.
  TIMELINE_NEEDS_CALIBRATION,  // One that begins after the event was observed.
  TIMELINE_NEEDS_EXACT,        // The module does not have them yet.
} timeline_need_t;

// For the lane's first unsettled record, whose predecessors are settled, under the lane's lock.
// Changes nothing if it needs something. Times that nobody can ask for are not read.
timeline_need_t timeline_settle(tac_event_t *event, bool may_read_stamps);

// In place of that, for a forgotten record.
static inline void timeline_pass_over(const tac_event_t *event) {
  event->lane->times.pending_ns = MAX(event->lane->times.pending_ns, event->timing.pending_ns);
}

// In place of that, for an event without a device.
void timeline_end_on_host(tac_event_t *event, uint64_t now_ns);

// Call as the event is submitted, or made. `submit_ns` matters only if it has times.
static inline void timeline_begin(tac_event_t *event, bool has_times, uint64_t submit_ns) {
  event_timing_t *timing = &event->timing;
  timing->has_times = has_times;
  timing->has_device_submit = false;
  timing->submit_ns = submit_ns;
  timing->patience_ns = 0;
  atomic_store_explicit(&timing->pending_ns, 0, memory_order_relaxed);
}

static inline void timeline_note_device_submit(tac_event_t *event) {
  event->timing.has_device_submit = true;
}

// The event takes the replay over, and stands for all of it.
static inline void timeline_note_replay(tac_event_t *event, struct replay *replay) {
  event->timing.replay = replay;
}

static inline void timeline_note_pending(tac_event_t *event, uint64_t time_ns) {
  event->timing.pending_ns = time_ns;
}

static inline void timeline_note_host_run(tac_event_t *event, uint64_t start_ns, uint64_t end_ns) {
  event->timing.times.start_ns = start_ns;
  event->timing.times.end_ns = end_ns;
}

#endif  // TACTUS_LOADER_ENGINE_TIMELINE_H_
