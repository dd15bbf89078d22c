// A command stays on the lane of the one that it waits for. Otherwise it takes an idle lane, or a
// new one. Once enough lanes are busy, commands share those whose work is youngest, which passes a
// long kernel by. A lane that waits for the host is never given a command that need not.
#include "queue/choice.h"

#include "engine/enqueue.h"
#include "queue/lanes.h"

enum {
  PRODUCER_SEARCH = 8,  // How many of a command's waits are looked at for a lane to stay on.
  SHARED_LANES = 3,     // Commands take turns on this many lanes,
  BUSY_LANES = 6,       // once this many are busy. Drivers have few hardware queues.
  STUCK_LANES = 32,     // If even the youngest work is stuck, there may be this many.
  GATED_LANES = 4096,   // Past this many lanes, commands that wait for the host share them.
};

#define PAUSE_NS (20 * NS_PER_US)  // Commands further apart than this are not a burst.
#define BURST_PROBE_NS (5 * NS_PER_MS)
#define STUCK_NS NS_PER_MS

// ---- What a command waits for ----

typedef struct {
  bool is_gated;            // It may be held back for any time,
  const tac_event_t *gate;  // and, unless this is NULL, by this event alone.
  uint64_t since_ns;        // When the oldest work on another lane that it waits for began.
} need_t;

static void add_need(const tac_queue_t *queue, const lane_t *lane, tac_event_t *wait,
                     need_t *need) {
  event_state_t state = event_state(wait);
  if (state >= EVENT_COMPLETE || wait->lane == lane) return;
  const berth_t *berth = lanes_berth(queue, wait->lane);
  need->since_ns = MIN(need->since_ns, berth ? berth->load.busy_since_ns : 0);
  if (state != EVENT_HELD && lane_can_wait_natively(queue->order.current, wait)) return;
  need->gate = !need->is_gated || need->gate == wait ? wait : NULL;
  need->is_gated = true;
}

// `lane` is the one that it goes to, or NULL.
static need_t need_of(const tac_queue_t *queue, const lane_t *lane, const lane_work_t *work) {
  need_t need = {.is_gated = work->command->kind == TAC_COMMAND_HOST_FUNCTION,
                 .since_ns = UINT64_MAX};
  for (uint32_t i = 0; i < work->wait_count; i++) add_need(queue, lane, work->waits[i], &need);
  for (uint32_t i = 0; i < work->join_count; i++) add_need(queue, lane, work->joins[i], &need);
  return need;
}

static bool is_gated(const berth_t *berth) {
  return berth->load.is_gated && berth->lane->ring.held > 0;
}

// All that a lane had before the last barrier holds up any new command anyway.
static bool is_free(const berth_t *berth) {
  return !berth->order.is_used || lane_is_known_idle(berth->lane);
}

bool choice_note(const tac_queue_t *queue, berth_t *berth, const lane_work_t *work) {
  need_t need = need_of(queue, berth->lane, work);
  bool was_gated = is_gated(berth);
  if (is_free(berth)) berth->load.busy_since_ns = queue->choice.last_ns;
  berth->load.busy_since_ns = MIN(berth->load.busy_since_ns, need.since_ns);
  if (need.is_gated)
    berth->load.gate = !was_gated || berth->load.gate == need.gate ? need.gate : NULL;
  berth->load.is_gated = was_gated || need.is_gated;
  return berth->load.is_gated;
}

// ---- Finding a lane. These give NULL if there is none. ----

static berth_t *find_producer(const tac_queue_t *queue, const lane_work_t *work) {
  for (uint32_t i = 0; i < MIN(work->wait_count, PRODUCER_SEARCH); i++) {
    tac_event_t *wait = work->waits[i];
    berth_t *berth = event_state(wait) < EVENT_COMPLETE ? lanes_berth(queue, wait->lane) : NULL;
    if (berth && berth->lane->sequence == wait->place.sequence) return berth;
  }
  return NULL;
}

static berth_t *find_free(const tac_queue_t *queue) {
  for (uint32_t i = 0; i < queue->lanes.count; i++) {
    if (is_free(&queue->lanes.items[i])) return &queue->lanes.items[i];
  }
  return NULL;
}

// A burst is left alone, since asking costs as much as a command.
static berth_t *ask_driver(tac_queue_t *queue, uint64_t pause_ns) {
  queue_choice_t *choice = &queue->choice;
  uint64_t interval_ns = pause_ns > PAUSE_NS ? PAUSE_NS * choice->probed_count : BURST_PROBE_NS;
  if (choice->last_ns - choice->probed_ns < interval_ns) return NULL;
  choice->probed_ns = choice->last_ns;
  choice->probed_count = 0;
  for (uint32_t i = 0; i < queue->lanes.count && choice->probed_count < STUCK_LANES; i++) {
    choice->probed_count += lane_probe(queue->lanes.items[i].lane);
  }
  return find_free(queue);
}

static uint64_t youth_of(const berth_t *berth) {
  return berth->lane->ring.held > 0 ? 0 : berth->load.busy_since_ns;
}

static berth_t *find_busy(tac_queue_t *queue, uint64_t pause_ns) {
  berth_t *youngest[SHARED_LANES] = {0};
  uint32_t count = 0;
  for (uint32_t i = 0; i < queue->lanes.count; i++) {
    berth_t *berth = &queue->lanes.items[i];
    if (is_gated(berth)) continue;
    count++;
    for (size_t rank = 0; rank < SHARED_LANES && berth; rank++) {
      if (youngest[rank] && youth_of(youngest[rank]) >= youth_of(berth)) continue;
      berth_t *displaced = youngest[rank];
      youngest[rank] = berth;
      berth = displaced;
    }
  }
  if (count < BUSY_LANES) return NULL;
  berth_t *berth = youngest[queue->choice.turn++ % SHARED_LANES];
  if (pause_ns <= PAUSE_NS || queue->choice.last_ns - youth_of(berth) < STUCK_NS) return berth;
  if (queue->choice.last_ns - youth_of(youngest[0]) < STUCK_NS) return youngest[0];
  return count < STUCK_LANES ? NULL : berth;
}

// Commands that wait for one event share a few lanes.
static berth_t *find_gated(tac_queue_t *queue, const tac_event_t *gate) {
  uint32_t count = queue->lanes.count;
  uint32_t own = 0;
  berth_t *sharing[SHARED_LANES];
  for (uint32_t i = 0; gate && i < count && own < SHARED_LANES; i++) {
    berth_t *berth = &queue->lanes.items[i];
    if (berth->load.gate == gate && is_gated(berth)) sharing[own++] = berth;
  }
  if (own == SHARED_LANES) return sharing[queue->choice.turn++ % SHARED_LANES];
  for (uint32_t i = 0; count >= GATED_LANES && i < count; i++) {
    berth_t *berth = &queue->lanes.items[queue->choice.turn++ % count];
    if (is_gated(berth)) return berth;
  }
  return NULL;
}

static berth_t *find(tac_queue_t *queue, const lane_work_t *work, uint64_t pause_ns) {
  berth_t *berth = find_producer(queue, work);
  if (!berth) berth = find_free(queue);
  if (berth) return berth;
  need_t need = need_of(queue, NULL, work);
  if (queue->order.barrier) add_need(queue, NULL, queue->order.barrier, &need);
  if (need.is_gated) return find_gated(queue, need.gate);
  berth = ask_driver(queue, pause_ns);
  return berth ? berth : find_busy(queue, pause_ns);
}

tac_status_t choice_make(tac_queue_t *queue, const lane_work_t *work, berth_t **out_berth) {
  if (!queue->order.is_used) {  // It has the last barrier, which the command must follow anyway.
    *out_berth = lanes_berth(queue, queue->order.current);
    return TAC_OK;
  }
  uint64_t before_ns = queue->choice.last_ns;
  queue->choice.last_ns = process_now_ns();
  *out_berth = find(queue, work, queue->choice.last_ns - before_ns);
  if (*out_berth) return TAC_OK;
  TRY(lanes_add(queue));
  *out_berth = &queue->lanes.items[queue->lanes.count - 1];
  return TAC_OK;
}
