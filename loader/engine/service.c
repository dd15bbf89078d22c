#include "engine/service.h"

#include <sys/prctl.h>

#include "engine/progress.h"

#define ROUND_NS (10 * NS_PER_MS)
// While a job waits, the pause between polls is a share of the time since anything happened.
#define SHORTEST_POLL_NS (20 * NS_PER_US)
#define LONGEST_POLL_NS NS_PER_MS
#define POLL_SHARE 16

static lane_t *_Atomic arrivals;  // Lanes that became active, through next_active.
static _Atomic uint32_t wake_count;
static atomic_bool is_started;
static pthread_mutex_t pass_lock = PTHREAD_MUTEX_INITIALIZER;  // Held through a pass, and to start.

void service_hurry(void) {
  wake_count++;
  process_wake(&wake_count);
}

OUT_OF_LINE void service_activate(lane_t *lane) {
  if (atomic_exchange(&lane->attention, ATTENTION_FULL) != ATTENTION_NONE) return;
  lane->next_active = arrivals;
  while (!atomic_compare_exchange_weak(&arrivals, &lane->next_active, lane)) continue;
  service_hurry();
}

typedef struct {
  bool has_work;  // Records that are neither settled nor held.
  bool is_timing;
} lane_look_t;

static lane_look_t look_at(lane_t *lane) {
  pthread_mutex_lock(&lane->lock);
  uint64_t end = lane->tail - lane->held;
  lane_look_t look = {.has_work = lane->settled < end};
  if (look.has_work) {
    look.is_timing =
        lane_record(lane, lane->settled)->is_timed || lane_record(lane, end - 1)->is_timed;
  }
  pthread_mutex_unlock(&lane->lock);
  return look;
}

// Returns whether the lane stays on the service's list.
static bool do_round(lane_t *lane) {
  uint64_t tidy_at = lane->tidy_at;
  bool keeps_itself_tidy = tidy_at != lane->tidy_at_last_round;  // Then help would only slow it.
  lane->tidy_at_last_round = tidy_at;
  if (process_begin_housekeeping()) {
    if (look_at(lane).is_timing) device_clock_renew(lane->device, false);
    if (!keeps_itself_tidy || lane->device->stamps_wrap) {
      progress_poll(lane);
      progress_settle_lane(lane, SETTLE_NO_WAIT);
    }
    process_end_housekeeping();
  }
  uint32_t attention = lane->attention;
  if (look_at(lane).has_work) {
    lane->attention = ATTENTION_FULL;
    return true;
  }
  bool has_dropped = atomic_compare_exchange_strong(&lane->attention, &attention, attention - 1);
  return !has_dropped || attention == ATTENTION_FULL;
}

typedef struct {
  lane_t *lanes;
  bool is_watched, has_moved;
} pass_t;

static void visit_all(pass_t *pass, lane_t *lanes, bool is_round) {
  while (lanes) {
    lane_t *lane = lanes;
    lanes = lane->next_active;
    if (lane->watchers > 0) pass->has_moved |= progress_poll(lane);
    if (is_round && !do_round(lane)) continue;
    pass->is_watched |= lane->watchers > 0;
    lane->next_active = pass->lanes;
    pass->lanes = lane;
  }
}

static void *serve(void *unused) {
  prctl(PR_SET_TIMERSLACK, SHORTEST_POLL_NS / 4);
  lane_t *lanes = NULL;
  uint32_t seen = 0;
  uint64_t round_at = 0;
  uint64_t moved_at = 0;
  for (;;) {
    uint32_t count = wake_count;
    uint64_t now = process_uptime_ns();
    bool is_round = lanes && now >= round_at;
    if (is_round || !lanes) round_at = now + ROUND_NS;
    pass_t pass = {0};
    pthread_mutex_lock(&pass_lock);
    visit_all(&pass, lanes, is_round);
    visit_all(&pass, atomic_exchange(&arrivals, NULL), false);
    pthread_mutex_unlock(&pass_lock);
    lanes = pass.lanes;
    if (pass.has_moved || count != seen) moved_at = now;
    seen = count;

    uint64_t pause = lanes ? round_at - now : TAC_WAIT_FOREVER;
    if (pass.is_watched) {
      pause = MIN(MAX((now - moved_at) / POLL_SHARE, SHORTEST_POLL_NS), LONGEST_POLL_NS);
    }
    process_sleep_on(&wake_count, count, pause);
  }
  return unused;
}

tac_status_t service_start(void) {
  if (is_started) return TAC_OK;
  TRY(worker_start());
  pthread_mutex_lock(&pass_lock);
  tac_status_t status = is_started ? TAC_OK : process_start_thread(serve, "tactus-service");
  is_started = status == TAC_OK;
  pthread_mutex_unlock(&pass_lock);
  return status;
}

void service_let_go(void) {
  pthread_mutex_lock(&pass_lock);
  pthread_mutex_unlock(&pass_lock);
}
