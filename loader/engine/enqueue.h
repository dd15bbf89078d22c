// What a queue does with one of its lanes. Hold the queue's lock.
#ifndef TACTUS_LOADER_ENGINE_ENQUEUE_H_
#define TACTUS_LOADER_ENGINE_ENQUEUE_H_

#include "engine/lane.h"

tac_status_t lane_enqueue(lane_t *lane, const lane_work_t *work);

// An event, with a reference, that ends after all the lane's work so far; or NULL if that has
// ended.
tac_status_t lane_fence(lane_t *lane, tac_event_t **out_fence);

// TAC_OK if all its work has ended, or TAC_NOT_READY.
tac_status_t lane_query(lane_t *lane);

// Has the driver start its work.
tac_status_t lane_flush(lane_t *lane);

// Tells the adapter that the caller is about to get the native handle. Nothing may be held.
tac_status_t lane_share(lane_t *lane);
// The caller has given the handle up. Its work is the lane's to wait for, unless that is wrapped.
void lane_unshare(lane_t *lane, bool is_wrapped);

#endif  // TACTUS_LOADER_ENGINE_ENQUEUE_H_
