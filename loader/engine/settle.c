#include "engine/settle.h"

#include "engine/event_state.h"
#include "engine/exact.h"
#include "engine/observer.h"
#include "engine/progress.h"
#include "engine/timeline.h"
#include "engine/waits.h"
#include "engine/walk.h"

typedef struct {
  walk_t walk;
  settle_effort_t effort;
} settlement_t;

// Gets what the record that was observed at that time lacks, if the effort allows.
OUT_OF_LINE static bool supply(timeline_need_t need, settle_effort_t effort, tac_device_t *device,
                               uint64_t observed_ns) {
  if (effort != SETTLE_ALL) {
    if (need == TIMELINE_NEEDS_CALIBRATION) device_clock_renew(device, true);
    return false;
  }
  if (need == TIMELINE_NEEDS_CALIBRATION) {
    device_clock_calibrate(device, observed_ns);
  } else {
    process_sleep(10 * NS_PER_US);
  }
  return true;
}

// Drops the ring's references. Where one is the last, no other thread can take a new one.
static void let_go(tac_event_t **events, size_t count) {
  size_t unused = 0;
  for (size_t i = 0; i < count; i++) {
    waits_let_go(events[i]);
    if (event_is_forgotten(events[i])) {
      events[unused++] = events[i];
    } else {
      event_unref(events[i]);
    }
  }
  if (unused > 0) event_pool_put_all(events, unused);
}

HOT_PATH static bool settle_some(walk_t *walk, tac_event_t *target) {
  settle_effort_t effort = CONTAINER_OF(walk, settlement_t, walk)->effort;
  lane_t *lane = target->lane;
  tac_event_t *settled[WALK_STEP];
  size_t count = 0;
  timeline_need_t need = TIMELINE_NEEDS_NOTHING;
  uint64_t observed_ns = 0;
  exact_errand_t errand = {0};
  ring_lock(&lane->ring);
  while (count < WALK_STEP && event_state(target) < EVENT_SETTLED) {
    tac_event_t *event = ring_at(&lane->ring, lane->ring.settled);
    if (walk_find_blocker(walk, event)) break;
    need = timeline_settle(event, effort != SETTLE_UNTIMED);
    observed_ns = event->place.observed_ns;
    if (need == TIMELINE_NEEDS_EXACT) errand = exact_prepare_fetch(event);
    if (need != TIMELINE_NEEDS_NOTHING) break;
    if (UNLIKELY(event->report.is_wanted)) observer_report(event);
    event_raise_state(event, EVENT_SETTLED);
    ring_settle_first(&lane->ring);
    settled[count++] = event;
  }
  ring_unlock(&lane->ring);
  let_go(settled, count);
  if (errand.ticket && exact_fetch(errand, effort == SETTLE_ALL)) return true;
  return need == TIMELINE_NEEDS_NOTHING || supply(need, effort, lane->device, observed_ns);
}

bool settle_event(tac_event_t *event, settle_effort_t effort) {
  settlement_t settlement = {{.goal = EVENT_SETTLED, .advance = settle_some}, effort};
  return walk_to(&settlement.walk, event);
}

bool settle_lane(lane_t *lane, settle_effort_t effort) {
  uint64_t completed = lane->ring.completed;
  tac_event_t *last = completed > lane->ring.settled ? ring_ref(&lane->ring, completed - 1) : NULL;
  bool is_settled = !last || settle_event(last, effort);
  event_unref(last);
  return is_settled;
}

void settle_for_observers(void) {
  if (!observer_is_watching() || process_is_exiting()) return;
  for (lane_t *lane = lane_first_of_all(); lane; lane = lane->next_of_all) {
    progress_poll(lane);
    settle_lane(lane, SETTLE_ALL);
  }
  observer_report_wait();
}

void settle_all_complete(void) {
  for (lane_t *lane = lane_first_of_all(); lane; lane = lane->next_of_all)
    settle_lane(lane, SETTLE_ALL);
  observer_report_wait();
}
