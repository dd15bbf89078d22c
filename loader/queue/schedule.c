// Chooses the lane of each command. On an out-of-order queue, dependent work stays on its
// producer's lane, independent work goes to another, and a barrier joins only the lanes used since
// the last.
#include "engine/backlog.h"
#include "queue/queue.h"

enum {
  OVERLAP_LANES = 4,    // More are made only to get past lanes that are held up.
  PRODUCER_SEARCH = 8,  // How many of a command's waits are looked at for a lane to stay on.
};

static bool find_producer(const tac_queue_t *queue, const lane_work_t *work, uint32_t *out_number) {
  for (uint32_t i = 0; i < MIN(work->wait_count, PRODUCER_SEARCH); i++) {
    tac_event_t *wait = work->waits[i];
    if (event_state(wait) >= EVENT_COMPLETE) continue;
    for (uint32_t number = 0; number < queue->lane_count; number++) {
      const lane_t *lane = queue->lanes[number];
      if (lane == wait->lane && !lane->is_loose && lane->tail == wait->index + 1) {
        *out_number = number;
        return true;
      }
    }
  }
  return false;
}

// A lane that is known to be idle, else a new one, else the next in turn that is not held up.
static tac_status_t find_free_lane(tac_queue_t *queue, uint32_t *out_number) {
  uint32_t count = queue->lane_count;
  for (uint32_t number = 0; number < count; number++) {
    const lane_t *lane = queue->lanes[number];
    *out_number = number;
    if (!lane->is_loose && lane->completed == lane->tail) return TAC_OK;
  }
  for (uint32_t step = 1; count >= OVERLAP_LANES && step <= count; step++) {
    *out_number = (queue->current + step) % count;
    if (queue->lanes[*out_number]->held == 0) return TAC_OK;
  }
  if (count == QUEUE_MAX_LANES) {
    *out_number = (queue->current + 1) % count;
    return TAC_OK;
  }
  *out_number = count;
  return queue_add_lane(queue);
}

HOT_PATH OUT_OF_LINE static tac_status_t enqueue_within_limit(lane_t *lane,
                                                              const lane_work_t *work) {
  if (lane->held > 0 && lane->tail - lane->completed >= TAC_MAX_QUEUE_DEPTH &&
      backlog_is_gated(lane)) {
    return FAIL(TAC_ERROR_LIMIT,
                "the queue is at its depth limit of %u commands, and waits for a host event; "
                "signal that first",
                TAC_MAX_QUEUE_DEPTH);
  }
  return lane_enqueue(lane, work);
}

static tac_status_t schedule_independent(tac_queue_t *queue, lane_work_t *work) {
  uint32_t number = queue->current;
  if (!find_producer(queue, work, &number) && queue->used != 0) {
    TRY(find_free_lane(queue, &number));
  }
  lane_work_t placed = *work;
  tac_event_t *joins[2] = {work->join_count > 0 ? work->joins[0] : NULL};
  if (queue->behind & (1U << number)) joins[placed.join_count++] = queue->barrier;
  placed.joins = joins;
  TRY(enqueue_within_limit(queue->lanes[number], &placed));
  queue->current = number;
  queue->used |= 1U << number;
  queue->behind &= ~(1U << number);
  return TAC_OK;
}

// The current lane is never behind, so it only has to wait for the others.
static tac_status_t schedule_after_all(tac_queue_t *queue, lane_work_t *work, bool is_barrier) {
  bool is_wanted = work->out_event || work->is_reported;
  if (!is_wanted && (!is_barrier || (queue->used == 0 && work->wait_count == 0))) return TAC_OK;
  uint32_t own = 1U << queue->current;
  tac_event_t *joins[QUEUE_MAX_LANES];
  tac_event_t *record = NULL;
  lane_work_t placed = *work;
  TRY(queue_fences(queue, queue->used & ~own, joins, &placed.join_count));
  placed.joins = joins;
  placed.out_record = is_barrier ? &record : NULL;
  tac_status_t status = enqueue_within_limit(queue->lanes[queue->current], &placed);
  for (uint32_t i = 0; i < placed.join_count; i++) event_unref(joins[i]);
  TRY(status);
  queue->used = is_barrier ? 0 : own;
  if (is_barrier) {
    event_unref(queue->barrier);
    queue->barrier = record;
    queue->behind = ~own;
  }
  return TAC_OK;
}

tac_status_t queue_schedule(tac_queue_t *queue, lane_work_t *work, lane_t **out_lane) {
  if (queue->has_one_lane) {
    *out_lane = queue->lanes[queue->current];
    return enqueue_within_limit(*out_lane, work);
  }
  TRY(device_check_alive(queue->device));
  tac_command_kind_t kind = work->command->kind;
  bool is_barrier = kind == TAC_COMMAND_BARRIER || kind == TAC_COMMAND_TAG;
  if (is_barrier || (kind == TAC_COMMAND_MARKER && work->wait_count == 0)) {
    TRY(schedule_after_all(queue, work, is_barrier));
  } else {
    TRY(schedule_independent(queue, work));
  }
  *out_lane = queue->lanes[queue->current];
  return TAC_OK;
}
