#include "engine/event_state.h"

#include "engine/lane.h"

OUT_OF_LINE static void wake_waiters(tac_event_t *event, event_state_t state) {
  event_status_t *status = &event->status;
  for (job_t **link = &status->parked; *link;) {
    job_t *job = *link;
    if (job->until > state) {
      link = &job->next;
      continue;
    }
    *link = job->next;
    if (job->until == EVENT_COMPLETE) attention_drop_watcher(&event->lane->attention);
    worker_post(job);
  }
  if (status->has_sleepers) process_wake(&status->state);
  status->has_sleepers = false;
}

void event_raise_state(tac_event_t *event, event_state_t state) {
  atomic_store_explicit(&event->status.state, state, memory_order_release);
  if (UNLIKELY(event->status.parked || event->status.has_sleepers)) wake_waiters(event, state);
}

void event_note_depended_on(tac_event_t *event) {
  ring_lock(&event->lane->ring);
  event->status.is_depended_on = true;
  ring_unlock(&event->lane->ring);
}

bool event_park(tac_event_t *event, event_state_t state, job_t *job) {
  lane_t *lane = event->lane;
  bool needs_polling = false;
  ring_lock(&lane->ring);
  event_state_t current = event_state(event);
  if (current < state) {
    job->until = state;
    job->next = event->status.parked;
    event->status.parked = job;
    event->status.is_depended_on = true;
    needs_polling =
        state == EVENT_COMPLETE && attention_add_watcher(&lane->attention) && event->device;
  }
  ring_unlock(&lane->ring);
  if (needs_polling) attention_hurry();
  return current < state;
}

void event_sleep(tac_event_t *event, uint64_t duration_ns) {
  ring_lock(&event->lane->ring);
  event->status.has_sleepers = true;
  ring_unlock(&event->lane->ring);
  process_sleep_on(&event->status.state, EVENT_HELD, duration_ns);
}
