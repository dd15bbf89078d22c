// A queue's lanes. Hold the queue's lock.
#ifndef TACTUS_LOADER_QUEUE_LANES_H_
#define TACTUS_LOADER_QUEUE_LANES_H_

#include "queue/queue.h"

// Adds a last one, which has no native lane yet. The berths may move.
tac_status_t lanes_add(tac_queue_t *queue);
// Gives it one, unless it has one. `wrapped` matters only to a queue that wraps that.
tac_status_t lanes_open(const tac_queue_t *queue, lane_t *lane, void *wrapped);

// NULL if the lane is not the queue's.
static inline berth_t *lanes_berth(const tac_queue_t *queue, const lane_t *lane) {
  uint32_t number = atomic_load_explicit(&lane->owner.number, memory_order_relaxed);
  bool is_own = number < queue->lanes.count && queue->lanes.items[number].lane == lane;
  return is_own ? &queue->lanes.items[number] : NULL;
}

// All their records must be settled.
void lanes_release_all(tac_queue_t *queue);

// Adds the lane's fence to the list, if it has unfinished work.
tac_status_t lanes_fence_one(lane_t *lane, event_list_t *fences);
tac_status_t lanes_fence_all(tac_queue_t *queue, event_list_t *fences);

#endif  // TACTUS_LOADER_QUEUE_LANES_H_
