// What a queue does with one of its lanes. Hold the queue's lock.
#ifndef TACTUS_LOADER_ENGINE_ENQUEUE_H_
#define TACTUS_LOADER_ENGINE_ENQUEUE_H_

#include "engine/lane.h"

tac_status_t lane_enqueue(lane_t *lane, const lane_work_t *work);

// An event, with a reference, that ends after all the lane's work so far; or NULL if that has
// ended.
tac_status_t lane_fence(lane_t *lane, tac_event_t **out_fence);

// Without asking the driver. It tells nothing of native work.
static inline bool lane_is_known_idle(const lane_t *lane) {
  return lane_has_passed(lane, lane->sequence) && lane->ring.completed == lane->ring.tail;
}

// TAC_OK if all its work has ended, or TAC_NOT_READY. Where a driver can tell of native work only
// by running a marker, that marker is given too, with a reference: it ends soon if the lane is
// idle. `out_probe` is optional.
tac_status_t lane_query(lane_t *lane, tac_event_t **out_probe);

// Asks the driver whether the lane is idle, unless it is known not to be. Returns whether it asked.
bool lane_probe(lane_t *lane);

// Has the driver start its work.
tac_status_t lane_flush(lane_t *lane);

// Gives up what it keeps for reuse.
void lane_trim(lane_t *lane);

// Tells the adapter that the caller is about to get the native handle. If commands are held back,
// it only gives the last one's record, with a reference.
tac_status_t lane_share(lane_t *lane, tac_event_t **out_held);
// The caller has given the handle up. Its work is the lane's to wait for, unless that is wrapped.
void lane_unshare(lane_t *lane, bool is_wrapped);

#endif  // TACTUS_LOADER_ENGINE_ENQUEUE_H_
