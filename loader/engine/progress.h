// Finds out that commands have ended, and moves their records on, predecessors first.
//
// Completing is quick and never waits. Settling comes later, since fixing times may need a
// calibration. Any thread may do either; hold no lane's lock, except where it says so.
#ifndef TACTUS_LOADER_ENGINE_PROGRESS_H_
#define TACTUS_LOADER_ENGINE_PROGRESS_H_

#include "engine/lane.h"

// TAC_OK once the event has ended, well or not. Else TAC_NOT_READY, without a message; or
// TAC_ERROR_DEVICE_LOST for one that is held on a lost device; or why the driver would not say.
tac_status_t progress_query(tac_event_t *event);

// As progress_query, but TAC_NOT_READY only at the deadline.
tac_status_t progress_wait(tac_event_t *event, uint64_t deadline);
uint64_t progress_deadline(uint64_t timeout_ns);

// Completes all that the driver has finished on the lane. Returns whether there was any.
bool progress_poll(lane_t *lane);

// Completes the lane's first incomplete record. Hold the lane's lock.
void progress_complete_first(lane_t *lane, uint64_t now_ns);

// Stops tracking a wrapped event that nothing depends on, whose native may now be destroyed.
void progress_abandon(tac_event_t *event);

typedef enum {
  SETTLE_UNTIMED,  // Stop at a record whose stamps would have to be read.
  SETTLE_NO_WAIT,  // Stop at one that needs the device, and have the clock renewed.
  SETTLE_ALL,
} settle_effort_t;

// For a complete event. Returns whether it is settled.
bool progress_settle(tac_event_t *event, settle_effort_t effort);
// The same for all the lane's complete records.
bool progress_settle_lane(lane_t *lane, settle_effort_t effort);

// Called after an enqueue, without the queue's lock. Now and then it retires finished records, so
// that their events are reused, and it waits while the lane is too deep.
void progress_tidy(lane_t *lane);

static inline void progress_keep_up(lane_t *lane) {
  if (UNLIKELY(atomic_load_explicit(&lane->tail, memory_order_relaxed) >=
               atomic_load_explicit(&lane->tidy_at, memory_order_relaxed))) {
    progress_tidy(lane);
  }
}

#endif  // TACTUS_LOADER_ENGINE_PROGRESS_H_
