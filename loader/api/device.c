// The calls on a device that span all of its queues.
#include "engine/backlog.h"
#include "engine/enqueue.h"
#include "engine/service.h"
#include "engine/settle.h"
#include "queue/schedule.h"
#include "resource/program.h"
#include "resource/reclaim.h"

tac_status_t tac_device_marker(tac_device_t *device, tac_event_t **out_event) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_POINTER(out_event);
  return device_mark_work(device, out_event);
}

static void give_up_spares(tac_queue_t *queue) {
  for (uint32_t i = 0; i < queue->lanes.count; i++) {
    lane_trim(queue->lanes.items[i].lane);
  }
  schedule_forget_barrier(queue);
}

tac_status_t tac_device_trim(tac_device_t *device) {
  TRY(handle_check(device, HANDLE_DEVICE));
  if (backlog_running_lane()) {
    return FAIL(TAC_ERROR_INVALID_STATE, "a host function cannot wait for all of a device's work");
  }
  if (process_is_exiting()) return TAC_OK;
  TRY(device_finish_and_clean_up(device));
  if (pools_have_pending(device)) reclaim_await(device, NULL);
  TRY(pools_shrink(device, NULL));
  device_await_clean_ups(device);  // A worker may be giving back the last slab.
  program_destroy_unused(device);
  // Lanes of other devices too, since their records may hold this device's events.
  for (lane_t *lane = lane_first_of_all(); lane; lane = lane->next_of_all) {
    settle_lane(lane, lane->device == device ? SETTLE_ALL : SETTLE_NO_WAIT);
  }
  service_let_go();
  TRY(device_visit_queues(device, give_up_spares));
  event_pool_empty(device);
  return TAC_OK;
}
