// On an out-of-order queue, dependent work stays on its producer's lane, independent work goes to
// another, and a barrier joins only the lanes used since the last.
#include "queue/schedule.h"

#include "engine/enqueue.h"
#include "engine/pressure.h"
#include "queue/lanes.h"

enum {
  OVERLAP_LANES = 4,    // More are made only to get past lanes that are held up.
  PRODUCER_SEARCH = 8,  // How many of a command's waits are looked at for a lane to stay on.
};

static bool find_producer(const tac_queue_t *queue, const lane_work_t *work, uint32_t *out_number) {
  for (uint32_t i = 0; i < MIN(work->wait_count, PRODUCER_SEARCH); i++) {
    tac_event_t *wait = work->waits[i];
    if (event_state(wait) >= EVENT_COMPLETE) continue;
    for (uint32_t number = 0; number < queue->lanes.count; number++) {
      const lane_t *lane = queue->lanes.items[number];
      if (lane == wait->lane && lane->sequence == wait->place.sequence) {
        *out_number = number;
        return true;
      }
    }
  }
  return false;
}

// A lane that is known to be idle, else a new one, else the next in turn that is not held up.
static tac_status_t find_free_lane(tac_queue_t *queue, uint32_t *out_number) {
  uint32_t count = queue->lanes.count;
  for (uint32_t number = 0; number < count; number++) {
    const lane_t *lane = queue->lanes.items[number];
    *out_number = number;
    if (lane_has_passed(lane, lane->sequence)) return TAC_OK;
  }
  for (uint32_t step = 1; count >= OVERLAP_LANES && step <= count; step++) {
    *out_number = (queue->order.current->owner.number + step) % count;
    if (queue->lanes.items[*out_number]->ring.held == 0) return TAC_OK;
  }
  if (count == QUEUE_MAX_LANES) {
    *out_number = (queue->order.current->owner.number + 1) % count;
    return TAC_OK;
  }
  *out_number = count;
  return lanes_add(queue, NULL);
}

HOT_PATH OUT_OF_LINE static tac_status_t enqueue_within_limit(lane_t *lane,
                                                              const lane_work_t *work) {
  TRY(pressure_check_room(lane));
  return lane_enqueue(lane, work);
}

static tac_status_t schedule_independent(tac_queue_t *queue, const lane_work_t *work) {
  uint32_t number = queue->order.current->owner.number;
  if (!find_producer(queue, work, &number) && queue->order.used != 0) {
    TRY(find_free_lane(queue, &number));
  }
  lane_work_t placed = *work;
  tac_event_t *joins[2] = {work->join_count > 0 ? work->joins[0] : NULL};
  if (queue->order.behind & (1U << number)) joins[placed.join_count++] = queue->order.barrier;
  placed.joins = joins;
  TRY(enqueue_within_limit(queue->lanes.items[number], &placed));
  queue->order.current = queue->lanes.items[number];
  queue->order.used |= 1U << number;
  queue->order.behind &= ~(1U << number);
  return TAC_OK;
}

// The current lane is never behind, so it only has to wait for the others.
static tac_status_t schedule_after_all(tac_queue_t *queue, const lane_work_t *work,
                                       bool is_barrier) {
  bool is_wanted = work->out_event || work->is_reported;
  if (!is_wanted && (!is_barrier || (queue->order.used == 0 && work->wait_count == 0)))
    return TAC_OK;
  uint32_t own = 1U << queue->order.current->owner.number;
  event_list_t joins;
  event_list_init(&joins);
  tac_status_t status = TAC_OK;
  for (uint32_t i = 0; i < queue->lanes.count && status == TAC_OK; i++) {
    if (queue->order.used & ~own & (1U << i))
      status = lanes_fence_one(queue->lanes.items[i], &joins);
  }
  tac_event_t *record = NULL;
  lane_work_t placed = *work;
  placed.joins = joins.items;
  placed.join_count = joins.count;
  placed.out_record = is_barrier ? &record : NULL;
  if (status == TAC_OK) status = enqueue_within_limit(queue->order.current, &placed);
  event_list_clear(&joins);
  TRY(status);
  queue->order.used = is_barrier ? 0 : own;
  if (is_barrier) {
    event_unref(queue->order.barrier);
    queue->order.barrier = record;
    queue->order.behind = ~own;
  }
  return TAC_OK;
}

tac_status_t queue_schedule(tac_queue_t *queue, const lane_work_t *work, lane_t **out_lane) {
  if (queue->order.has_one_lane) {
    *out_lane = queue->order.current;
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
  *out_lane = queue->order.current;
  return TAC_OK;
}

void schedule_begin(tac_queue_t *queue) {
  queue->order.has_one_lane = queue->is_wrapped || !(queue->desc.flags & TAC_QUEUE_OUT_OF_ORDER);
  queue->order.current = queue->lanes.items[0];
}

tac_status_t schedule_in_order(tac_queue_t *queue) {
  if (queue->order.has_one_lane) return TAC_OK;
  command_t barrier;
  command_init(&barrier, TAC_COMMAND_BARRIER);
  lane_t *lane = NULL;
  TRY(queue_schedule(queue, &(lane_work_t){.command = &barrier}, &lane));
  queue->order.has_one_lane = true;
  return TAC_OK;
}

void schedule_forget_barrier(tac_queue_t *queue) {
  queue_order_t *order = &queue->order;
  if (!order->barrier || event_state(order->barrier) < EVENT_COMPLETE) return;
  event_unref(order->barrier);
  order->barrier = NULL;
  order->behind = 0;
}
