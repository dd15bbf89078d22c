// Chooses the lane of each command. Hold the queue's lock.
#ifndef TACTUS_LOADER_QUEUE_SCHEDULE_H_
#define TACTUS_LOADER_QUEUE_SCHEDULE_H_

#include "queue/queue.h"

// For a new queue that has its first lane.
void schedule_begin(tac_queue_t *queue);

// Puts the work on a lane, with the joins that the queue's order asks for, and says on which. The
// work may bring one join of its own.
tac_status_t queue_schedule(tac_queue_t *queue, const lane_work_t *work, lane_t **out_lane);

// Puts all the queue's work so far, and from now on, on its current lane.
tac_status_t schedule_in_order(tac_queue_t *queue);

// Lets go of the last barrier's record, if that has ended.
void schedule_forget_barrier(tac_queue_t *queue);

#endif  // TACTUS_LOADER_QUEUE_SCHEDULE_H_
