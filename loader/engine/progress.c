#include "engine/progress.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "engine/backlog.h"
#include "engine/observer.h"
#include "engine/timeline.h"

enum {
  STEP_BATCH = 64,     // Records moved on in one hold of a lane's lock.
  QUERY_ATTEMPTS = 3,  // Before a failing query is reported.
  TIDY_PERIOD = 128,   // Records between two looks by an enqueue.
};

// A wait spins, then yields, then sleeps for a small share of its age.
#define SPIN_NS (100 * NS_PER_US)
#define YIELD_NS (2 * NS_PER_MS)
#define SLEEP_SHARE 256
#define LONGEST_POLL_NS NS_PER_MS
#define LOSS_CHECK_NS (100 * NS_PER_MS)

// ---- Walking back through predecessors ----

typedef struct walk {
  event_state_t goal;
  // Moves some of the lane's records up to the goal, towards the target; or says why not.
  void (*advance)(struct walk *walk, lane_t *lane, tac_event_t *target);
  uint64_t now_ns;
  settle_effort_t effort;
  tac_event_t *blocker;  // From a step: a predecessor that must go first, with a reference.
  timeline_need_t need;  // From a step: what it lacks, for the record observed at `now_ns`.
} walk_t;

// The first wait that is one state short of the goal.
static bool find_blocker(walk_t *walk, tac_event_t *event) {
  for (; event->use.cursor < event->use.wait_count; event->use.cursor++) {
    tac_event_t *wait = event->waits[event->use.cursor];
    if (event_state(wait) + 1 == walk->goal) {
      walk->blocker = event_ref(wait);
      return true;
    }
  }
  return false;
}

// Gets what a step lacked, if the effort allows.
static bool supply(walk_t *walk, tac_device_t *device) {
  timeline_need_t need = walk->need;
  walk->need = TIMELINE_NEEDS_NOTHING;
  if (walk->effort != SETTLE_ALL) {
    if (need == TIMELINE_NEEDS_CALIBRATION) device_clock_renew(device, true);
    return false;
  }
  if (need == TIMELINE_NEEDS_CALIBRATION) {
    device_clock_calibrate(device, walk->now_ns);
  } else {
    process_sleep(10 * NS_PER_US);
  }
  return true;
}

// The records that wait for a blocker to be dealt with, each with a reference.
typedef struct {
  tac_event_t **items;
  size_t count, capacity;
} detours_t;

// Without memory the newest is forgotten instead, and is found again from the one below it.
static void push(detours_t *detours, tac_event_t *event) {
  if (detours->count == detours->capacity) {
    size_t capacity = detours->capacity * 2;
    bool is_first = capacity == 2UL * STEP_BATCH;  // Then the items are still on the stack.
    tac_event_t **items =
        realloc(is_first ? NULL : detours->items, capacity * sizeof(tac_event_t *));
    if (items) {
      if (is_first) memcpy(items, detours->items, detours->count * sizeof(tac_event_t *));
      *detours = (detours_t){items, detours->count, capacity};
    } else {
      event_unref(detours->items[--detours->count]);
    }
  }
  detours->items[detours->count++] = event;
}

static bool walk_to(walk_t *walk, tac_event_t *target) {
  tac_event_t *first_items[STEP_BATCH];
  detours_t detours = {first_items, 0, STEP_BATCH};
  while (event_state(target) < walk->goal) {
    tac_event_t *top = detours.count > 0 ? detours.items[detours.count - 1] : target;
    if (top != target && event_state(top) >= walk->goal) {
      event_unref(detours.items[--detours.count]);
      continue;
    }
    walk->advance(walk, top->lane, top);
    if (walk->blocker) push(&detours, walk->blocker);
    walk->blocker = NULL;
    if (walk->need != TIMELINE_NEEDS_NOTHING && !supply(walk, top->device)) break;
  }
  while (detours.count > 0) event_unref(detours.items[--detours.count]);
  if (detours.items != first_items) free(detours.items);
  return event_state(target) >= walk->goal;
}

// ---- Completing ----

void progress_complete_first(lane_t *lane, uint64_t now_ns) {
  uint64_t index = atomic_load_explicit(&lane->completed, memory_order_relaxed);
  tac_event_t *event = lane_record(lane, index);
  // No earlier than its predecessors, so that there is always room for its times after theirs.
  lane->observed_ns = MAX(lane->observed_ns, now_ns);
  for (uint32_t i = 0; i < event->use.wait_count; i++) {
    tac_event_t *wait = event->waits[i];
    if (event_state(wait) < EVENT_COMPLETE) continue;
    lane->observed_ns = MAX(lane->observed_ns, wait->use.observed_ns);
  }
  event->use.observed_ns = lane->observed_ns;
  event->use.cursor = 0;
  atomic_store_explicit(&lane->completed, index + 1, memory_order_release);
  event_raise_state(event, EVENT_COMPLETE);
}

// A driver may end the wait for another device because that one is lost. Asking it shows the loss.
static void notice_loss(const lane_t *lane, const tac_event_t *blocker) {
  tac_device_t *other = blocker->device;
  if (other == lane->device || blocker->origin != ORIGIN_COMMAND) return;
  (void)device_note(other, other->adapter->event_query(blocker->native));
}

OUT_OF_LINE static void inherit_failure(lane_t *lane, tac_event_t *event) {
  tac_status_t status = backlog_check_waits(event);
  if (status == TAC_OK) return;
  failure_capture(&event->failure, status);
  if (lane->failure.status == TAC_OK) failure_capture(&lane->failure, status);
}

// Only the ring knows of it, so nobody will ask how or when it ended. Hold the lane's lock.
static bool is_forgotten(const tac_event_t *event) {
  const event_use_t *use = &event->use;
  return event->handle.refs == REF_INTERNAL && event->origin == ORIGIN_COMMAND &&
         use->wait_count == 0 && !use->is_reported && !use->parked && !use->replay;
}

// A short cut for the most common records: takes the forgotten ones that come first in the ring
// straight out of it, up to `end`, before which all have ended. Returns how many it stored.
static size_t drop_forgotten(lane_t *lane, uint64_t end, tac_event_t **out_events) {
  uint64_t first = atomic_load_explicit(&lane->settled, memory_order_relaxed);
  uint64_t pending_ns = lane->pending_ns;
  size_t count = 0;
  for (end = MIN(end, first + STEP_BATCH); first + count < end; count++) {
    tac_event_t *event = lane_record(lane, first + count);
    if (!is_forgotten(event)) break;
    pending_ns = MAX(pending_ns, event->use.pending_ns);
    out_events[count] = event;
  }
  lane->pending_ns = pending_ns;
  atomic_store_explicit(&lane->completed, MAX(lane->completed, first + count),
                        memory_order_release);
  atomic_store_explicit(&lane->settled, first + count, memory_order_release);
  return count;
}

HOT_PATH static void complete_some(walk_t *walk, lane_t *lane, tac_event_t *target) {
  tac_event_t *dropped[STEP_BATCH];
  pthread_mutex_lock(&lane->lock);
  size_t count = drop_forgotten(lane, target->index, dropped);
  for (size_t i = count; i < STEP_BATCH && event_state(target) < EVENT_COMPLETE; i++) {
    tac_event_t *event = lane_record(lane, lane->completed);
    if (UNLIKELY(lane->device->is_lost)) {  // Then nothing follows about what it waited for.
      failure_capture(&event->failure, device_check_alive(lane->device));
    } else if (find_blocker(walk, event)) {
      notice_loss(lane, walk->blocker);
      break;
    } else if (event->use.strict_count > 0) {
      inherit_failure(lane, event);
    }
    progress_complete_first(lane, walk->now_ns);
  }
  pthread_mutex_unlock(&lane->lock);
  if (count > 0) event_pool_put_all(dropped, count);
}

static tac_status_t query_native(tac_event_t *event) {
  tac_device_t *device = event->device;
  if (event->origin != ORIGIN_WRAPPED) return device->adapter->event_query(event->native);
  pthread_mutex_lock(&event->lane->lock);  // Against progress_abandon().
  bool is_tracked = event_state(event) == EVENT_SUBMITTED;
  tac_status_t status = is_tracked ? device->adapter->event_query(event->native) : TAC_OK;
  pthread_mutex_unlock(&event->lane->lock);
  return status;
}

tac_status_t progress_query(tac_event_t *event) {
  event_state_t state = event_state(event);
  if (state >= EVENT_COMPLETE) return TAC_OK;
  tac_device_t *device = event->device;
  if (state == EVENT_HELD) {
    if (device) TRY(device_check_alive(device));
    return TAC_NOT_READY;
  }
  for (int attempt = 1; !device->is_lost; attempt++) {
    uint64_t before_ns = device->stamps_wrap ? process_now_ns() : 0;
    tac_status_t status = device_note(device, query_native(event));
    if (status == TAC_OK || status == TAC_ERROR_DEVICE_LOST) break;
    if (status == TAC_NOT_READY && device->stamps_wrap) event->use.pending_ns = before_ns;
    if (status == TAC_NOT_READY || attempt == QUERY_ATTEMPTS) return status;
  }
  walk_t walk = {.goal = EVENT_COMPLETE, .advance = complete_some, .now_ns = process_now_ns()};
  walk_to(&walk, event);
  return TAC_OK;
}

void progress_abandon(tac_event_t *event) {
  pthread_mutex_lock(&event->lane->lock);
  if (event_state(event) == EVENT_SUBMITTED && !event->use.is_depended_on) {
    progress_complete_first(event->lane, process_now_ns());
  }
  pthread_mutex_unlock(&event->lane->lock);
  if (event_state(event) == EVENT_COMPLETE) progress_settle(event, SETTLE_UNTIMED);
}

// The record at that position, with a reference, unless it is settled or yet to come.
static tac_event_t *ref_record(lane_t *lane, uint64_t index) {
  pthread_mutex_lock(&lane->lock);
  bool is_in_ring = index >= lane->settled && index < lane->tail;
  tac_event_t *event = is_in_ring ? event_ref(lane_record(lane, index)) : NULL;
  pthread_mutex_unlock(&lane->lock);
  return event;
}

static bool has_ended(lane_t *lane, uint64_t index) {
  tac_event_t *event = ref_record(lane, index);
  bool ended = !event || progress_query(event) == TAC_OK;
  event_unref(event);
  return ended;
}

// Finds the last finished record from `first` to `end` by bisection.
static void poll_between(lane_t *lane, uint64_t first, uint64_t end) {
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
  pthread_mutex_lock(&lane->lock);
  uint64_t first = lane->completed;
  uint64_t end = lane->tail - lane->held;
  pthread_mutex_unlock(&lane->lock);
  if (first >= end || !has_ended(lane, first)) return false;
  poll_between(lane, first + 1, end);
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
    event_sleep(event, event->device ? MIN(left_ns, LOSS_CHECK_NS) : left_ns);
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

// ---- Settling ----

// Settles the lane's first unsettled record and returns it; or says in `walk` why not.
static tac_event_t *settle_first(walk_t *walk, lane_t *lane) {
  uint64_t index = atomic_load_explicit(&lane->settled, memory_order_relaxed);
  tac_event_t *event = lane_record(lane, index);
  if (find_blocker(walk, event)) return NULL;
  timeline_need_t need = timeline_settle(lane, event, walk->effort != SETTLE_UNTIMED);
  if (need != TIMELINE_NEEDS_NOTHING) {
    walk->need = need;
    walk->now_ns = event->use.observed_ns;
    return NULL;
  }
  if (UNLIKELY(event->use.is_reported)) observer_report(event);
  event_raise_state(event, EVENT_SETTLED);
  atomic_store_explicit(&lane->settled, index + 1, memory_order_release);
  return event;
}

// Drops the ring's references. Where one is the last, no other thread can take a new one.
static void let_go(tac_event_t **events, size_t count) {
  size_t unused = 0;
  for (size_t i = 0; i < count; i++) {
    tac_event_t *event = events[i];
    for (uint32_t w = 0; w < event->use.wait_count; w++) event_unref(event->waits[w]);
    if (event->handle.refs == REF_INTERNAL && event->origin == ORIGIN_COMMAND &&
        !event->use.replay) {
      events[unused++] = event;
    } else {
      event_unref(event);
    }
  }
  if (unused > 0) event_pool_put_all(events, unused);
}

HOT_PATH static void settle_some(walk_t *walk, lane_t *lane, tac_event_t *target) {
  tac_event_t *settled[STEP_BATCH];
  size_t count = 0;
  pthread_mutex_lock(&lane->lock);
  for (; count < STEP_BATCH && event_state(target) < EVENT_SETTLED; count++) {
    settled[count] = settle_first(walk, lane);
    if (!settled[count]) break;
  }
  pthread_mutex_unlock(&lane->lock);
  let_go(settled, count);
}

bool progress_settle(tac_event_t *event, settle_effort_t effort) {
  walk_t walk = {.goal = EVENT_SETTLED, .advance = settle_some, .effort = effort};
  return walk_to(&walk, event);
}

bool progress_settle_lane(lane_t *lane, settle_effort_t effort) {
  uint64_t completed = lane->completed;
  tac_event_t *last = completed > lane->settled ? ref_record(lane, completed - 1) : NULL;
  bool is_settled = !last || progress_settle(last, effort);
  event_unref(last);
  return is_settled;
}

// ---- Back-pressure ----

static uint64_t depth_from(const lane_t *lane, const _Atomic uint64_t *position) {
  uint64_t from = *position;  // First, so that it cannot pass the tail.
  return lane->tail - from;
}

static void wait_for_room(lane_t *lane) {
  while (depth_from(lane, &lane->completed) > TAC_MAX_QUEUE_DEPTH && !backlog_is_gated(lane)) {
    tac_event_t *oldest = ref_record(lane, lane->completed);
    tac_status_t status = oldest ? progress_wait(oldest, progress_deadline(LOSS_CHECK_NS)) : TAC_OK;
    event_unref(oldest);
    if (status != TAC_OK && status != TAC_NOT_READY) return;
    progress_poll(lane);
  }
}

OUT_OF_LINE void progress_tidy(lane_t *lane) {
  uint64_t tail = lane->tail;
  if (lane->held == 0 && tail > TIDY_PERIOD / 4) {  // The newest are unlikely to have ended.
    poll_between(lane, lane->completed, tail - TIDY_PERIOD / 4);
  }
  wait_for_room(lane);
  // Stamps are read here too: on another thread, that would fight the enqueues for the driver's
  // locks and cache lines, and cost them more.
  bool is_behind = lane->completed > lane->settled + TAC_MAX_QUEUE_DEPTH;
  progress_settle_lane(lane, is_behind ? SETTLE_ALL : SETTLE_NO_WAIT);
  uint64_t full_at = lane->completed + TAC_MAX_QUEUE_DEPTH + 1;
  atomic_store_explicit(&lane->tidy_at, MIN(tail + TIDY_PERIOD, full_at), memory_order_relaxed);
}
