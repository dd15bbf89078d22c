// Finds out that commands have ended, and completes their records, predecessors first.
//
// Completing is quick and never waits. Any thread may do it; hold no lane's lock, except where it
// says so.
#ifndef TACTUS_LOADER_ENGINE_PROGRESS_H_
#define TACTUS_LOADER_ENGINE_PROGRESS_H_

#include "engine/lane.h"

// How often a thread that sleeps until a held command moves looks whether the device is lost.
#define PROGRESS_LOSS_CHECK_NS (100 * NS_PER_MS)

// TAC_OK once the event has ended, well or not. Else TAC_NOT_READY, without a message; or
// TAC_ERROR_DEVICE_LOST for one that is held on a lost device; or why the driver would not say.
tac_status_t progress_query(tac_event_t *event);

// As progress_query, but TAC_NOT_READY only at the deadline.
tac_status_t progress_wait(tac_event_t *event, uint64_t deadline);
uint64_t progress_deadline(uint64_t timeout_ns);

// Completes all that the driver has finished on the lane. Returns whether there was any.
bool progress_poll(lane_t *lane);
// The same among the records from `first` up to `end`, none of which is held.
void progress_poll_between(lane_t *lane, uint64_t first, uint64_t end);

// Completes the lane's first incomplete record. Hold the lane's lock.
void progress_complete_first(lane_t *lane, uint64_t now_ns);

#endif  // TACTUS_LOADER_ENGINE_PROGRESS_H_
