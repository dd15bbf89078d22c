// On an out-of-order queue a barrier joins only the lanes used since the last, and each other lane
// waits for it only when it is next used.
#include "queue/schedule.h"

#include "engine/enqueue.h"
#include "engine/pressure.h"
#include "queue/choice.h"
#include "queue/lanes.h"
#include "queue/roster.h"

HOT_PATH OUT_OF_LINE static tac_status_t enqueue_within_limit(lane_t *lane,
                                                              const lane_work_t *work) {
  TRY(pressure_check_room(lane));
  return lane_enqueue(lane, work);
}

// A lane gets its native one only when it must. Many may do nothing but wait for the host.
static tac_status_t enqueue_at(tac_queue_t *queue, berth_t *berth, const lane_work_t *work) {
  tac_command_kind_t kind = work->command->kind;
  bool is_gated = choice_note(queue, berth, work);
  if (!is_gated || (kind != TAC_COMMAND_MARKER && kind != TAC_COMMAND_HOST_FUNCTION)) {
    TRY(lanes_open(queue, berth->lane, NULL));
  }
  TRY(enqueue_within_limit(berth->lane, work));
  queue->order.current = berth->lane;
  queue->order.is_used = berth->order.is_used = berth->order.is_unjoined = true;
  berth->order.is_behind = false;
  return TAC_OK;
}

static tac_status_t schedule_independent(tac_queue_t *queue, const lane_work_t *work) {
  berth_t *berth = NULL;
  TRY(choice_make(queue, work, &berth));
  lane_work_t placed = *work;
  tac_event_t *joins[2] = {work->join_count > 0 ? work->joins[0] : NULL};
  if (berth->order.is_behind && queue->order.barrier) {
    joins[placed.join_count++] = queue->order.barrier;
  }
  placed.joins = joins;
  return enqueue_at(queue, berth, &placed);
}

// `record` is that of a barrier, with a reference; or NULL after a marker.
static void note_join(tac_queue_t *queue, tac_event_t *record) {
  for (uint32_t i = 0; i < queue->lanes.count; i++) {
    berth_t *berth = &queue->lanes.items[i];
    bool is_own = berth->lane == queue->order.current;
    berth->order.is_unjoined = is_own && !record;
    if (!record) continue;
    berth->order.is_used = false;
    berth->order.is_behind = !is_own;
  }
  if (!record) return;
  event_unref(queue->order.barrier);
  queue->order.barrier = record;
  queue->order.is_used = false;
}

// The current lane is never behind, so it only has to wait for the others.
static tac_status_t schedule_after_all(tac_queue_t *queue, const lane_work_t *work,
                                       bool is_barrier) {
  bool is_wanted = work->out_event || work->is_reported;
  if (!is_wanted && (!is_barrier || (!queue->order.is_used && work->wait_count == 0)))
    return TAC_OK;
  berth_t *own = lanes_berth(queue, queue->order.current);
  event_list_t joins;
  event_list_init(&joins);
  tac_status_t status = TAC_OK;
  for (uint32_t i = 0; i < queue->lanes.count && status == TAC_OK; i++) {
    const berth_t *berth = &queue->lanes.items[i];
    if (berth != own && berth->order.is_unjoined) status = lanes_fence_one(berth->lane, &joins);
  }
  tac_event_t *record = NULL;
  lane_work_t placed = *work;
  placed.joins = joins.items;
  placed.join_count = joins.count;
  placed.out_record = is_barrier ? &record : NULL;
  if (status == TAC_OK) status = enqueue_at(queue, own, &placed);
  event_list_clear(&joins);
  if (status == TAC_OK) note_join(queue, record);
  return status;
}

tac_status_t queue_schedule(tac_queue_t *queue, const lane_work_t *work, lane_t **out_lane) {
  roster_set_active(queue, true);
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
  queue->order.current = queue->lanes.items[0].lane;
}

tac_status_t schedule_in_order(tac_queue_t *queue) {
  command_t barrier;
  command_init(&barrier, TAC_COMMAND_BARRIER);
  lane_t *lane = NULL;
  TRY(queue_schedule(queue, &(lane_work_t){.command = &barrier}, &lane));
  TRY(lanes_open(queue, lane, NULL));
  queue->order.has_one_lane = true;
  return TAC_OK;
}

void schedule_forget_barrier(tac_queue_t *queue) {
  queue_order_t *order = &queue->order;
  if (!order->barrier || event_state(order->barrier) < EVENT_COMPLETE) return;
  event_unref(order->barrier);
  order->barrier = NULL;
}
