#include "engine/progress.h"

#include <sched.h>

#include "engine/event_state.h"
#include "engine/timeline.h"
#include "engine/waits.h"
#include "engine/walk.h"

enum { QUERY_ATTEMPTS = 3 };  // Before a failing query is reported.

// A wait spins, then yields, then sleeps for a small share of its age.
#define SPIN_NS (100 * NS_PER_US)
#define YIELD_NS (5 * NS_PER_MS)
#define SLEEP_SHARE 4096
#define LONGEST_POLL_NS NS_PER_MS

// ---- Completing ----

void progress_complete_first(lane_t *lane, uint64_t now_ns) {
  tac_event_t *event = ring_at(&lane->ring, lane->ring.completed);
  // No earlier than its predecessors, so that there is always room for its times after theirs.
  for (uint32_t i = 0; i < event->waits.count; i++) {
    tac_event_t *wait = event->waits.items[i];
    if (event_state(wait) >= EVENT_COMPLETE) now_ns = MAX(now_ns, wait->place.observed_ns);
  }
  waits_rewind(event);
  ring_complete_first(&lane->ring, now_ns);
  event_raise_state(event, EVENT_COMPLETE);
}

// A driver may end the wait for another device because that one is lost. Asking it shows the loss.
static void notice_loss(const lane_t *lane, const tac_event_t *blocker) {
  tac_device_t *other = blocker->device;
  if (other == lane->device || blocker->origin != ORIGIN_COMMAND) return;
  (void)device_note(other, other->adapter->event_query(blocker->native));
}

// A submitted command fails with one that it waited for, or where its driver says so.
OUT_OF_LINE static void find_failure(lane_t *lane, tac_event_t *event) {
  const tac_adapter_t *adapter = lane->device->adapter;
  tac_status_t status = waits_check_results(event);
  if (status == TAC_OK && adapter->event_get_result && !event->place.to_signal) {
    status = adapter->event_get_result(event->native);
  }
  if (status == TAC_OK) return;
  event_fail(event, status);
  if (lane->owner.failure) first_failure_note(lane->owner.failure, status);
}

// A short cut for the most common records: takes the forgotten ones that come first in the ring
// straight out of it, up to `end`, before which all have ended. Returns how many it stored.
static size_t drop_forgotten(lane_t *lane, uint64_t end, tac_event_t **out_events) {
  uint64_t first = atomic_load_explicit(&lane->ring.settled, memory_order_relaxed);
  size_t count = 0;
  for (end = MIN(end, first + WALK_STEP); first + count < end; count++) {
    tac_event_t *event = ring_at(&lane->ring, first + count);
    if (!event_is_forgotten(event) || event->waits.count > 0 || event->report.is_wanted ||
        event->status.parked) {
      break;
    }
    timeline_pass_over(event);
    out_events[count] = event;
  }
  if (count > 0) ring_drop_first(&lane->ring, count);
  return count;
}

typedef struct {
  walk_t walk;
  uint64_t now_ns;
} completion_t;

HOT_PATH static bool complete_some(walk_t *walk, tac_event_t *target) {
  lane_t *lane = target->lane;
  bool can_fail = lane->device->adapter->event_get_result != NULL;
  tac_event_t *dropped[WALK_STEP];
  ring_lock(&lane->ring);
  size_t count = can_fail ? 0 : drop_forgotten(lane, target->place.index, dropped);
  for (size_t i = count; i < WALK_STEP && event_state(target) < EVENT_COMPLETE; i++) {
    tac_event_t *event = ring_at(&lane->ring, lane->ring.completed);
    if (UNLIKELY(lane->device->is_lost)) {  // Then nothing follows about what it waited for.
      event_fail(event, device_check_alive(lane->device));
    } else if (walk_find_blocker(walk, event)) {
      notice_loss(lane, walk->blocker);
      break;
    } else if (event->waits.strict_count > 0 || can_fail) {
      find_failure(lane, event);
    }
    progress_complete_first(lane, CONTAINER_OF(walk, completion_t, walk)->now_ns);
  }
  ring_unlock(&lane->ring);
  if (count > 0) event_pool_put_all(dropped, count);
  return true;
}

static tac_status_t query_native(tac_event_t *event) {
  tac_device_t *device = event->device;
  if (event->origin != ORIGIN_WRAPPED) return device->adapter->event_query(event->native);
  ring_lock(&event->lane->ring);  // The caller may be giving the native event up.
  bool is_tracked = event_state(event) == EVENT_SUBMITTED;
  tac_status_t status = is_tracked ? device->adapter->event_query(event->native) : TAC_OK;
  ring_unlock(&event->lane->ring);
  return status;
}

static tac_status_t query_signalled(tac_event_t *event) {
  tac_device_t *device = event->device;
  for (int attempt = 1; !device->is_lost; attempt++) {
    uint64_t before_ns = device->stamps_wrap ? process_now_ns() : 0;
    tac_status_t status = device_note(device, query_native(event));
    if (status == TAC_OK || status == TAC_ERROR_DEVICE_LOST) break;
    if (status == TAC_NOT_READY && device->stamps_wrap) timeline_note_pending(event, before_ns);
    if (status == TAC_NOT_READY || attempt == QUERY_ATTEMPTS) return status;
  }
  completion_t completion = {{.goal = EVENT_COMPLETE, .advance = complete_some}, process_now_ns()};
  walk_to(&completion.walk, event);
  return TAC_OK;
}

OUT_OF_LINE static tac_status_t query_later(const tac_event_t *event) {
  tac_event_t *later = ring_ref(&event->lane->ring, event->place.index + event->place.to_signal);
  tac_status_t status = TAC_OK;
  if (later) status = event_state(later) == EVENT_HELD ? TAC_NOT_READY : query_signalled(later);
  event_unref(later);
  return status;
}

tac_status_t progress_query(tac_event_t *event) {
  event_state_t state = event_state(event);
  if (state >= EVENT_COMPLETE) return TAC_OK;
  if (state == EVENT_SUBMITTED) {
    return UNLIKELY(event->place.to_signal) ? query_later(event) : query_signalled(event);
  }
  if (event->device) TRY(device_check_alive(event->device));
  return TAC_NOT_READY;
}

static bool has_ended(lane_t *lane, uint64_t index) {
  tac_event_t *event = ring_ref(&lane->ring, index);
  bool ended = !event || progress_query(event) == TAC_OK;
  event_unref(event);
  return ended;
}

// Finds the last finished record by bisection.
void progress_poll_between(lane_t *lane, uint64_t first, uint64_t end) {
  if (first >= end || has_ended(lane, end - 1)) return;
  for (end--; first < end;) {
    uint64_t middle = first + (end - first) / 2;
    if (has_ended(lane, middle)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
}

bool progress_poll(lane_t *lane) {
  ring_lock(&lane->ring);
  uint64_t first = lane->ring.completed;
  uint64_t end = ring_first_held(&lane->ring);
  ring_unlock(&lane->ring);
  if (first >= end || !has_ended(lane, first)) return false;
  progress_poll_between(lane, first + 1, end);
  return true;
}

// ---- Waiting ----

uint64_t progress_deadline(uint64_t timeout_ns) {
  if (timeout_ns == TAC_WAIT_FOREVER) return TAC_WAIT_FOREVER;
  uint64_t now = process_uptime_ns();
  return now + MIN(timeout_ns, TAC_WAIT_FOREVER - now);
}

static void pause_for(tac_event_t *event, uint64_t age_ns, uint64_t left_ns) {
  bool is_held = !event->device || event_state(event) == EVENT_HELD;
  if (is_held && age_ns >= SPIN_NS) {
    event_sleep(event,
                event->origin == ORIGIN_HOST ? left_ns : MIN(left_ns, PROGRESS_LOSS_CHECK_NS));
    if (age_ns >= YIELD_NS) worker_retry();
  } else if (age_ns >= YIELD_NS) {
    process_sleep(MIN(left_ns, MIN(age_ns / SLEEP_SHARE, LONGEST_POLL_NS)));
  } else if (age_ns >= SPIN_NS || is_held || event->device->info.type == TAC_DEVICE_CPU) {
    sched_yield();  // The work may need this core.
  }
}

tac_status_t progress_wait(tac_event_t *event, uint64_t deadline) {
  uint64_t began = 0;
  for (;;) {
    tac_status_t status = progress_query(event);
    if (status != TAC_NOT_READY) return status;
    uint64_t now = process_uptime_ns();
    if (now >= deadline) return TAC_NOT_READY;
    if (began == 0) began = now;
    pause_for(event, now - began, MIN(deadline - now, NS_PER_SECOND * 3600));
  }
}
