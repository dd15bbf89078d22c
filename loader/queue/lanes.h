// A queue's lanes. Hold the queue's lock.
#ifndef TACTUS_LOADER_QUEUE_LANES_H_
#define TACTUS_LOADER_QUEUE_LANES_H_

#include "queue/queue.h"

// `wrapped` is the native lane of a queue that wraps one.
tac_status_t lanes_add(tac_queue_t *queue, void *wrapped);

// All their records must be settled.
void lanes_release_all(tac_queue_t *queue);

// Adds the lane's fence to the list, if it has unfinished work.
tac_status_t lanes_fence_one(lane_t *lane, event_list_t *fences);
tac_status_t lanes_fence_all(tac_queue_t *queue, event_list_t *fences);

#endif  // TACTUS_LOADER_QUEUE_LANES_H_
