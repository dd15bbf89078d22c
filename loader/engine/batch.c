#include "engine/batch.h"

#include <stdlib.h>

#include "base/settings.h"
#include "engine/batch_slot.h"
#include "engine/chain_build.h"
#include "engine/event_state.h"
#include "engine/exact.h"
#include "engine/place.h"
#include "engine/progress.h"
#include "engine/timeline.h"

// A launch that comes within this of the thread's last, and within the second of its lane's last,
// is part of a burst. A driver takes about 4 us for one.
#define THREAD_PAUSE_NS (8 * NS_PER_US)
#define LANE_PAUSE_NS (200 * NS_PER_US)
// One slow launch, such as an interrupt makes, does not end a burst unless it is this slow.
#define HICCUP_NS (40 * NS_PER_US)
// What a small kernel takes in a chain.
#define DEVICE_PACE_NS NS_PER_US
// A batch is due this long after its last launch.
#define GRACE_NS (15 * NS_PER_US)

enum {
  FIRST_TARGET = 4,  // The batches of a burst grow from this, so that the device starts early.
  GROWTH = 4,
  SHORT_BURST = 16,
  // A runtime keeps its last few events for a moment. A batch waits this many launches for that.
  PATIENCE = 4,
  KEPT_PAUSE = 256,  // Launches that go alone after a batch whose events were all kept.
  OWN_LIMIT = 16,
};

static _Thread_local struct {
  uint64_t last_ns;  // When its last launch returned.
  uint32_t count;
  lane_t *lanes[OWN_LIMIT];  // Where it has begun a batch since it last waited.
} own;

// ---- Opening ----

tac_status_t batch_read_mode(const tac_device_t *device, batch_mode_t *out_mode) {
  static const char *const yes[] = {"", "on", "1", "yes", "true"};
  span_t value = setting_get(SETTING_BATCH);
  batch_mode_t mode = setting_is_word(value, "random") ? BATCH_RANDOM : BATCH_OFF;
  for (size_t i = 0; i < COUNT_OF(yes); i++) {
    if (setting_is_word(value, yes[i])) mode = BATCH_ON;
  }
  if (mode == BATCH_OFF && setting_is_on(SETTING_BATCH)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, SETTING_BATCH " is '%.*s'; use on, off or random",
                (int)MIN(value.length, 80), value.text);
  }
  *out_mode = chain_is_possible(device) ? mode : BATCH_OFF;
  return TAC_OK;
}

void batch_open(lane_t *lane, batch_mode_t mode) {
  batch_t *batch = &lane->batch;
  batch->mode = mode;
  batch->streak = batch->bypass_count = 0;
  batch->last_ns = 0;
  if (mode != BATCH_OFF) chains_open(lane, mode == BATCH_RANDOM);
}

void batch_close(lane_t *lane) {
  batch_t *batch = &lane->batch;
  lock_acquire(&batch->lock);
  for (size_t i = 0; batch->slots && i < BATCH_SLOT_COUNT; i++) {
    command_discard(&batch->slots[i].kept);
  }
  free(batch->slots);
  batch->slots = NULL;
  lock_release(&batch->lock);
}

// ---- Sending. Hold the batch's lock. ----

static void expire(deadline_t *deadline) {
  if (!process_begin_housekeeping()) return;
  batch_try_to_flush(CONTAINER_OF(deadline, lane_t, batch.deadline));
  process_end_housekeeping();
}

static void send(lane_t *lane, uint32_t count) {
  batch_t *batch = &lane->batch;
  deadline_clear(&batch->deadline);  // The driver may hold this call up for long.
  uint32_t sent = batch_slots_send(lane, count);
  batch->first = (batch->first + sent) % BATCH_SLOT_COUNT;
  atomic_store_explicit(&batch->count, batch->count - sent, memory_order_release);
}

static void send_all(lane_t *lane) {
  if (lane->batch.count > 0) send(lane, lane->batch.count);
}

OUT_OF_LINE void batch_flush(lane_t *lane) {
  if (!batch_has_launches(lane)) return;
  lock_acquire(&lane->batch.lock);
  send_all(lane);
  lock_release(&lane->batch.lock);
}

void batch_try_to_flush(lane_t *lane) {
  if (!batch_has_launches(lane) || !lock_try(&lane->batch.lock)) return;
  send_all(lane);
  lock_release(&lane->batch.lock);
}

void batch_excuse_pause(void) {
  if (own.last_ns != 0) own.last_ns = process_now_ns();
}

void batch_flush_own(void) {
  own.last_ns = 0;
  while (own.count > 0) batch_try_to_flush(own.lanes[--own.count]);
}

// `fill_ns` is how long the last batch took to fill.
static uint32_t next_target(batch_t *batch, uint64_t fill_ns) {
  if (batch->mode == BATCH_RANDOM) {
    batch->random = batch->random * 1664525 + 1013904223;
    return 1 + (batch->random >> 16) % CHAIN_MAX_LENGTH;
  }
  // While the device keeps up, a larger batch only leaves more to run after the last launch.
  bool stays = fill_ns > batch->target * DEVICE_PACE_NS && batch->streak < SHORT_BURST;
  return MIN(MAX(batch->target * (stays ? 1 : GROWTH), FIRST_TARGET), CHAIN_MAX_LENGTH);
}

static bool is_full(const batch_t *batch) {
  uint32_t count = atomic_load_explicit(&batch->count, memory_order_relaxed);
  if (count < batch->target) return false;
  return count >= batch->target + PATIENCE ||
         !batch_slot_is_kept(batch_slot_at(batch, batch->target - 1));
}

static bool are_all_kept(const batch_t *batch) {
  for (uint32_t i = 0; i < batch->target; i++) {
    if (!batch_slot_is_kept(batch_slot_at(batch, i))) return false;
  }
  return true;
}

// ---- Adding. Hold the batch's lock too. ----

// Whether the lane's own order, or the past, takes care of the event. Marks it in `waits` if it is
// in the batch.
static bool is_covered(const lane_t *lane, tac_event_t *event, uint64_t sequence, uint64_t *waits) {
  event_state_t state = event_state(event);
  if (state < EVENT_COMPLETE && event->lane == lane) {
    uint64_t back = (sequence - event->place.sequence) / SEQUENCE_STEP - 1;
    if (state == EVENT_BATCHED && back < 64) *waits |= 1ULL << back;
    return state == EVENT_SUBMITTED || (state == EVENT_BATCHED && back < 64);
  }
  return progress_query(event) == TAC_OK && !event_has_failed(event);
}

OUT_OF_LINE static bool are_covered(const lane_t *lane, const lane_work_t *work, uint64_t sequence,
                                    uint64_t *out_waits) {
  uint64_t joins = 0;
  for (uint32_t i = 0; i < work->wait_count; i++) {
    if (!is_covered(lane, work->waits[i], sequence, out_waits)) return false;
  }
  for (uint32_t i = 0; i < work->join_count; i++) {
    if (!is_covered(lane, work->joins[i], sequence, &joins)) return false;
  }
  return true;
}

// With room for its record, so that sending it allocates nothing that it cannot do without.
static tac_status_t take_event(lane_t *lane, const lane_work_t *work, batch_slot_t *slot) {
  TRY(ring_reserve(&lane->ring, lane->batch.count + 3));
  TRY(event_pool_take(lane, exact_needs_stamps(lane, work), &slot->event));
  bool is_timed = work->has_times || work->is_reported;
  if (is_timed) exact_choose_source(slot->event, work->command);
  ring_number(slot->event, slot->sequence);
  timeline_begin(slot->event, work->has_times, is_timed ? process_now_ns() : 0);
  event_begin_in(slot->event, EVENT_BATCHED);
  place_hand_out(slot->event, work);
  return TAC_OK;
}

static void note_own(lane_t *lane) {
  for (uint32_t i = 0; i < own.count; i++) {
    if (own.lanes[i] == lane) return;
  }
  if (own.count < OWN_LIMIT) own.lanes[own.count++] = lane;
}

// TAC_NOT_READY if the launch cannot join the batch. Brings *now_ns up to date.
static tac_status_t add(lane_t *lane, const lane_work_t *work, batch_slot_t wanted,
                        uint64_t *now_ns) {
  batch_t *batch = &lane->batch;
  if (lane->ring.held > 0) return TAC_NOT_READY;
  if ((work->wait_count > 0 || work->join_count > 0) &&
      !are_covered(lane, work, wanted.sequence, &wanted.waits)) {
    return TAC_NOT_READY;
  }
  if (UNLIKELY(!batch->slots)) batch->slots = calloc(BATCH_SLOT_COUNT, sizeof *batch->slots);
  if (UNLIKELY(!batch->slots)) return TAC_NOT_READY;
  uint32_t count = atomic_load_explicit(&batch->count, memory_order_relaxed);
  if (count == 0 && process_is_exiting()) return TAC_NOT_READY;
  batch_slot_t *slot = batch_slot_at(batch, count);
  wanted.kept = slot->kept;
  *slot = wanted;
  TRY(command_keep(&slot->kept, work->command));
  if (work->out_event || work->is_reported) TRY(take_event(lane, work, slot));
  atomic_store_explicit(&batch->count, count + 1, memory_order_relaxed);

  if (batch->target == 0) batch->target = next_target(batch, 0);
  if (count == 0) batch->began_ns = *now_ns;
  bool has_deadline = count > 0;
  if (is_full(batch)) {
    if (batch->mode == BATCH_ON && are_all_kept(batch)) batch->bypass_count = KEPT_PAUSE;
    send(lane, batch->target);
    batch->target = next_target(batch, *now_ns - batch->began_ns);
    has_deadline = false;
    batch->began_ns = *now_ns = process_now_ns();
  }
  if (has_deadline) {
    deadline_move(&batch->deadline, *now_ns + GRACE_NS);
  } else if (batch_has_launches(lane)) {
    note_own(lane);
    deadline_set(&batch->deadline, *now_ns + GRACE_NS, expire);
  }
  return TAC_OK;
}

// ---- Choosing ----

// The shape of a launch that may be batched, or 0. A record for an observer needs times of its own,
// which a launch inside a chain has only from the module for exact times.
static uint32_t shape_of(const lane_t *lane, const lane_work_t *work) {
  bool needs_driver = (work->is_reported && !exact_times_launches(lane)) || work->out_record ||
                      work->out_held ||
                      (work->has_times && work->submit_time != TAC_SUBMIT_TIME_HOST_CLOCK);
  return needs_driver || lane->is_shared ? 0 : chain_shape_of(work->command);
}

// Counts the launch, and says whether it is far enough into a burst.
static bool is_in_burst(batch_t *batch, uint64_t now_ns) {
  if (batch->mode == BATCH_RANDOM) return true;
  uint64_t pause_ns = now_ns - own.last_ns;
  bool is_slow = pause_ns > THREAD_PAUSE_NS || now_ns - batch->last_ns > LANE_PAUSE_NS;
  bool is_hiccup = pause_ns < HICCUP_NS && !batch->was_slow && batch->streak > CHAIN_MAX_LENGTH;
  if (is_slow && !is_hiccup) batch->streak = 0;
  batch->was_slow = is_slow;
  batch->streak += batch->streak < UINT32_MAX;
  // Waking the deadline's thread costs a launch's time, which two launches do not pay for.
  return batch->streak > (deadline_is_ticking() ? 1 : 2);
}

HOT_PATH OUT_OF_LINE static tac_status_t place_alone(lane_t *lane, const lane_work_t *work,
                                                     uint64_t sequence) {
  batch_t *batch = &lane->batch;
  batch_flush(lane);
  bool is_launch = work->command->native.kind == TAC_COMMAND_LAUNCH;
  if (is_launch && batch->streak == 1) batch->target = 0;
  TRY(place_work(lane, work, sequence));
  if (lane->ring.held == 0) chain_note_taken(work->command);
  // Another kind of command does not end a burst, but neither does it begin one.
  if (is_launch || (batch->streak > 1 && own.last_ns != 0)) {
    own.last_ns = batch->last_ns = process_now_ns();
  }
  return TAC_OK;
}

tac_status_t batch_enqueue(lane_t *lane, const lane_work_t *work, uint64_t sequence) {
  batch_t *batch = &lane->batch;
  if (UNLIKELY(batch->bypass_count > 0) && work->out_event) {
    batch->bypass_count--;
    batch_flush(lane);
    return place_work(lane, work, sequence);
  }
  uint32_t shape = shape_of(lane, work);
  uint64_t now_ns = shape ? process_now_ns() : 0;
  if (!shape || !is_in_burst(batch, now_ns)) return place_alone(lane, work, sequence);
  lock_acquire(&batch->lock);
  tac_status_t status =
      add(lane, work, (batch_slot_t){.shape = shape, .sequence = sequence}, &now_ns);
  lock_release(&batch->lock);
  if (UNLIKELY(status == TAC_NOT_READY)) return place_alone(lane, work, sequence);
  own.last_ns = batch->last_ns = now_ns;
  return status;
}
