#include "queue/lanes.h"

#include "engine/enqueue.h"

tac_status_t lanes_add(tac_queue_t *queue, void *wrapped) {
  tac_adapter_lane_desc_t desc = {.struct_size = sizeof desc,
                                  .flags = queue->is_wrapped ? TAC_LANE_WRAP : 0,
                                  .priority = queue->desc.priority,
                                  .native = wrapped};
  lane_t *lane = NULL;
  lane_owner_t owner = {queue->id, queue->lanes.count, &queue->failure};
  TRY(lane_create(queue->device, owner, &lane));
  tac_status_t status = lane_open(lane, &desc);
  if (status == TAC_OK) {
    queue->lanes.items[queue->lanes.count++] = lane;
  } else {
    lane_release(lane);
  }
  return status;
}

void lanes_release_all(tac_queue_t *queue) {
  while (queue->lanes.count > 0) lane_release(queue->lanes.items[--queue->lanes.count]);
}

tac_status_t lanes_fence_one(lane_t *lane, event_list_t *fences) {
  tac_event_t *fence = NULL;
  TRY(lane_fence(lane, &fence));
  if (!fence || event_list_push(fences, fence)) return TAC_OK;
  event_unref(fence);
  return OUT_OF_MEMORY("the list of unfinished work");
}

tac_status_t lanes_fence_all(tac_queue_t *queue, event_list_t *fences) {
  for (uint32_t i = 0; i < queue->lanes.count; i++) {
    TRY(lanes_fence_one(queue->lanes.items[i], fences));
  }
  return TAC_OK;
}
