// Raises an event's state, and wakes whatever waits for that.
#ifndef TACTUS_LOADER_ENGINE_EVENT_STATE_H_
#define TACTUS_LOADER_ENGINE_EVENT_STATE_H_

#include "engine/event.h"

// For an event that no other thread knows of yet.
static inline void event_begin_in(tac_event_t *event, event_state_t state) {
  atomic_store_explicit(&event->status.state, state, memory_order_relaxed);
}

// Hold the lane's lock.
void event_raise_state(tac_event_t *event, event_state_t state);

// Keeps `status` and the thread's message as why it fails, before it is complete.
static inline void event_fail(tac_event_t *event, tac_status_t status) {
  failure_capture(&event->status.failure, status);
}

static inline void event_note_on_host(tac_event_t *event) {
  event->status.is_on_host = true;
}

// For a device marker, which is about to wait for `fence`.
static inline void event_note_awaited(tac_event_t *marker, tac_event_t *fence) {
  marker->status.awaited = event_state(fence) < EVENT_SUBMITTED ? fence->lane : NULL;
}

// From now on a wrapped event is tracked to its end, also if the caller releases it.
void event_note_depended_on(tac_event_t *event);

// Has `job` posted when the event reaches `state`, and returns true; or returns false if it has.
// The caller keeps the event alive until then.
bool event_park(tac_event_t *event, event_state_t state, job_t *job);

// Sleeps while the event is held, for at most that long. May return early.
void event_sleep(tac_event_t *event, uint64_t duration_ns);

#endif  // TACTUS_LOADER_ENGINE_EVENT_STATE_H_
