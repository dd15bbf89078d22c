#include "queue/lanes.h"

#include <stdlib.h>

#include "engine/batch.h"
#include "engine/enqueue.h"

tac_status_t lanes_add(tac_queue_t *queue) {
  queue_lanes_t *lanes = &queue->lanes;
  if (lanes->count == lanes->capacity) {
    uint32_t capacity = lanes->capacity * 2 + 1;
    berth_t *items = realloc(lanes->items, capacity * sizeof *items);
    if (!items) return OUT_OF_MEMORY("a queue's lanes");
    lanes->items = items;
    lanes->capacity = capacity;
  }
  lane_t *lane = NULL;
  TRY(lane_create(
      queue->device,
      (lane_owner_t){queue->id, lanes->count, &queue->failure, &queue->labels, queue->exact},
      &lane));
  batch_open(lane, queue->batch_mode);
  lanes->items[lanes->count++] = (berth_t){.lane = lane, .order.is_behind = true};
  return TAC_OK;
}

tac_status_t lanes_open(const tac_queue_t *queue, lane_t *lane, void *wrapped) {
  if (lane->native) return TAC_OK;
  tac_adapter_lane_desc_t desc = {.struct_size = sizeof desc,
                                  .flags = queue->is_wrapped ? TAC_LANE_WRAP : 0,
                                  .priority = queue->desc.priority,
                                  .native = wrapped};
  return lane_open(lane, &desc);
}

void lanes_release_all(tac_queue_t *queue) {
  for (uint32_t i = 0; i < queue->lanes.count; i++) {
    lane_t *lane = queue->lanes.items[i].lane;
    lane_trim(lane);
    lane_release(lane);
  }
  free(queue->lanes.items);
  queue->lanes = (queue_lanes_t){0};
}

tac_status_t lanes_fence_one(lane_t *lane, event_list_t *fences) {
  if (!lane->is_shared && lane_is_known_idle(lane)) return TAC_OK;
  tac_event_t *fence = NULL;
  TRY(lane_fence(lane, &fence));
  if (!fence || event_list_push(fences, fence)) return TAC_OK;
  event_unref(fence);
  return OUT_OF_MEMORY("the list of unfinished work");
}

tac_status_t lanes_fence_all(tac_queue_t *queue, event_list_t *fences) {
  for (uint32_t i = 0; i < queue->lanes.count; i++) {
    TRY(lanes_fence_one(queue->lanes.items[i].lane, fences));
  }
  return TAC_OK;
}
