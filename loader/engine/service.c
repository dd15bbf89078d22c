#include "engine/service.h"

#include "engine/batch.h"
#include "engine/pressure.h"
#include "engine/progress.h"
#include "engine/settle.h"

#define ROUND_NS (10 * NS_PER_MS)
// While a job waits, the pause between polls is a share of the time since anything happened.
#define SHORTEST_POLL_NS (20 * NS_PER_US)
#define LONGEST_POLL_NS NS_PER_MS
#define POLL_SHARE 16

static pthread_mutex_t pass_lock = PTHREAD_MUTEX_INITIALIZER;  // Held through a pass.

typedef struct {
  bool has_work;  // Records that are neither settled nor held.
  bool is_timing;
} lane_look_t;

static lane_look_t look_at(ring_t *ring) {
  ring_lock(ring);
  uint64_t end = ring_first_held(ring);
  lane_look_t look = {.has_work = ring->settled < end};
  if (look.has_work) {
    look.is_timing = ring_at(ring, ring->settled)->is_timed || ring_at(ring, end - 1)->is_timed;
  }
  ring_unlock(ring);
  return look;
}

// Returns whether the lane still has work.
static bool do_round(lane_t *lane) {
  bool keeps_itself_tidy = pressure_keeps_tidy(lane);  // Then help would only slow it.
  if (!process_begin_housekeeping()) return look_at(&lane->ring).has_work;
  if (look_at(&lane->ring).is_timing) device_clock_renew(lane->device, false);
  if (!keeps_itself_tidy || lane->device->stamps_wrap) {
    progress_poll(lane);
    settle_lane(lane, SETTLE_NO_WAIT);
  }
  process_end_housekeeping();
  return look_at(&lane->ring).has_work;
}

typedef struct {
  bool is_round, is_watched, has_moved;
} pass_t;

static bool visit(attention_t *attention, void *context) {
  pass_t *pass = context;
  lane_t *lane = CONTAINER_OF(attention, lane_t, attention);
  if (attention->watchers > 0 && process_begin_work()) {
    pass->has_moved |= progress_poll(lane);
    process_end_housekeeping();
  }
  bool has_work = !pass->is_round || do_round(lane);
  pass->is_watched |= attention->watchers > 0;
  if (pass->is_round && has_work) attention_notice(attention);
  return has_work;
}

static void serve(job_t *job) {
  (void)job;
  uint32_t seen = 0;
  uint64_t moved_at = process_uptime_ns();
  uint64_t round_at = moved_at + ROUND_NS;
  for (;;) {
    uint32_t count = attention_hurry_count();
    uint64_t now = process_uptime_ns();
    pass_t pass = {.is_round = now >= round_at};
    if (pass.is_round) round_at = now + ROUND_NS;
    pthread_mutex_lock(&pass_lock);
    bool has_lanes = attention_visit_all(visit, &pass);
    pthread_mutex_unlock(&pass_lock);
    if (!has_lanes && attention_try_to_rest()) return;
    if (!has_lanes) continue;
    if (pass.has_moved || count != seen) moved_at = now;
    seen = count;

    uint64_t pause = round_at - now;
    if (pass.is_watched) {
      pause = MIN(MAX((now - moved_at) / POLL_SHARE, SHORTEST_POLL_NS), LONGEST_POLL_NS);
    }
    attention_sleep(count, pause);
  }
}

// At exit, before the drivers shut down.
static void last_call(void) {
  for (lane_t *lane = lane_first_of_all(); lane; lane = lane->next_of_all) batch_try_to_flush(lane);
  settle_for_observers();
}

tac_status_t service_start(void) {
  static job_t service = {.run = serve};
  attention_set_service(&service);
  process_set_last_call(last_call);
  return worker_start();
}

void service_let_go(void) {
  pthread_mutex_lock(&pass_lock);
  pthread_mutex_unlock(&pass_lock);
}
