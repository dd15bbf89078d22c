// A queue's lifetime and state. Its commands come in through enqueue.c.
#include "api/range.h"
#include "api/trace.h"
#include "engine/backlog.h"
#include "engine/enqueue.h"
#include "engine/event_state.h"
#include "engine/pressure.h"
#include "engine/progress.h"
#include "engine/settle.h"
#include "engine/wait.h"
#include "graph/graph.h"
#include "queue/lanes.h"
#include "queue/retire.h"
#include "queue/schedule.h"

// How long a marker may take on an idle queue, if the driver's thread is short of a core.
#define PROBE_PATIENCE_NS (10 * NS_PER_MS)

static tac_status_t create(tac_device_t *device, const tac_queue_desc_t *desc, bool is_wrapped,
                           void *wrapped, tac_queue_t **out_queue) {
  CHECK_POINTER(out_queue);
  TRY(device_open(device));
  TRY(trace_start());
  return queue_create(device, desc, is_wrapped, wrapped, out_queue);
}

tac_status_t tac_queue_create(tac_device_t *device, const tac_queue_desc_t *desc,
                              tac_queue_t **out_queue) {
  TRY(handle_check(device, HANDLE_DEVICE));
  return create(device, desc, false, NULL, out_queue);
}

tac_status_t tac_queue_wrap(tac_device_t *device, void *native, const tac_queue_desc_t *desc,
                            tac_queue_t **out_queue) {
  TRY(device_open_for_wrapping(device));
  return create(device, desc, true, native, out_queue);
}

tac_status_t tac_queue_retain(tac_queue_t *queue) {
  return handle_retain(queue, HANDLE_QUEUE);
}

tac_status_t tac_queue_release(tac_queue_t *queue) {
  if (!queue) return TAC_OK;
  TRY(handle_check_release(queue, HANDLE_QUEUE));
  if (handle_trade_user_ref(&queue->handle)) {
    queue->handle.kind = HANDLE_RELEASED;
    lock_acquire(&queue->lock);
    graph_detach_recorder(queue);
    range_close_all(&queue->labels.innermost);
    lock_release(&queue->lock);
    queue_retire(queue);
  }
  queue_unref(queue);
  return TAC_OK;
}

tac_status_t tac_queue_get_info(tac_queue_t *queue, tac_queue_info_t *out_info) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_OUTPUT(out_info);
  lock_acquire(&queue->lock);
  tac_queue_info_t info = {.flags = queue->desc.flags,
                           .priority = queue->desc.priority,
                           .submit_time = queue->desc.submit_time,
                           .device = queue->device,
                           .id = queue->id,
                           .recording = graph_recorded_by(queue)};
  lock_release(&queue->lock);
  struct_write(out_info, &info, sizeof info);
  return TAC_OK;
}

tac_status_t tac_queue_flush(tac_queue_t *queue) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  tac_status_t status = device_check_alive(queue->device);
  lock_acquire(&queue->lock);
  for (uint32_t i = 0; i < queue->lanes.count && status == TAC_OK; i++) {
    status = lane_flush(queue->lanes.items[i].lane);
  }
  lock_release(&queue->lock);
  return status;
}

// Hold the queue's lock.
static tac_status_t check_can_wait(tac_queue_t *queue) {
  if (graph_recorded_by(queue)) {
    return FAIL(TAC_ERROR_INVALID_STATE, "cannot wait for a queue while it is recording a graph");
  }
  const lane_t *running = backlog_running_lane();
  if (!running || running->owner.queue_id != queue->id) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_STATE,
              "a host function or native function cannot wait for its own queue");
}

tac_status_t tac_queue_finish(tac_queue_t *queue) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  event_list_t fences;
  event_list_init(&fences);
  lock_acquire(&queue->lock);
  tac_status_t status = check_can_wait(queue);
  if (status == TAC_OK) status = lanes_fence_all(queue, &fences);
  lock_release(&queue->lock);
  for (uint32_t i = 0; i < fences.count; i++) {
    if (i > 0) wait_hasten(fences.items[i]);
    pressure_keep_up(fences.items[i]->lane);
  }
  for (uint32_t i = 0; i < fences.count && status == TAC_OK; i++) {
    status = wait_for(fences.items[i], TAC_WAIT_FOREVER);
  }
  event_list_clear(&fences);
  TRY(status);
  settle_after_wait();
  TRY(device_check_alive(queue->device));
  return first_failure_take(&queue->failure);
}

tac_status_t tac_queue_is_idle(tac_queue_t *queue, bool *out_idle) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_POINTER(out_idle);
  tac_status_t status = device_check_alive(queue->device);
  tac_event_t *probe = NULL;
  process_note_wait();
  lock_acquire(&queue->lock);
  for (uint32_t i = 0; i < queue->lanes.count && status == TAC_OK; i++) {
    lane_t *lane = queue->lanes.items[i].lane;
    if (!lane->is_shared) status = lane_query(lane, NULL);
  }
  if (status == TAC_OK && queue->order.current->is_shared) {
    status = lane_query(queue->order.current, &probe);
  }
  lock_release(&queue->lock);
  if (probe) status = progress_wait(probe, progress_deadline(PROBE_PATIENCE_NS));
  event_unref(probe);
  if (status != TAC_NOT_READY) TRY(status);
  if (status == TAC_OK) settle_after_wait();
  TRY(device_check_alive(queue->device));
  *out_idle = status == TAC_OK;
  return TAC_OK;
}

// Puts all the queue's work so far, and from now on, on one lane. Gives its last record, if that is
// still held back.
static tac_status_t share_lane(tac_queue_t *queue, lane_t **out_lane, tac_event_t **out_held) {
  TRY(check_can_wait(queue));
  TRY(schedule_in_order(queue));
  lane_t *lane = *out_lane = queue->order.current;
  return lane_share(lane, out_held);
}

tac_status_t tac_queue_get_native(tac_queue_t *queue, void **out_native) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_POINTER(out_native);
  TRY(device_require_natives(queue->device));
  for (;;) {
    lane_t *lane = NULL;
    tac_event_t *held = NULL;
    lock_acquire(&queue->lock);
    tac_status_t status = share_lane(queue, &lane, &held);
    lock_release(&queue->lock);
    if (!held) {
      if (status == TAC_OK) *out_native = lane->native_handle;
      return status;
    }
    process_note_wait();
    backlog_run_until(held);
    while (event_state(held) == EVENT_HELD) event_sleep(held, TAC_WAIT_FOREVER);
    event_unref(held);
  }
}
