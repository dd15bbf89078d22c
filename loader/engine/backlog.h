// The commands that a lane holds back: those that wait for the host or for another backend, those
// that would block in the driver, host functions, and whatever comes after one of these.
//
// The waiting is done here, not on the device, so a driver call that synchronizes the device can
// never deadlock against it.
#ifndef TACTUS_LOADER_ENGINE_BACKLOG_H_
#define TACTUS_LOADER_ENGINE_BACKLOG_H_

#include "engine/lane.h"

// The lane's `drain` job. Runs held commands in order, and parks itself on whatever they wait for.
void backlog_drain(job_t *job);

// The lane whose host function this thread is running, or NULL.
const lane_t *backlog_running_lane(void);

// Whether the backlog cannot move until the caller acts: it waits for a host event, directly or
// through other lanes, or for the host function that this thread is in.
bool backlog_is_gated(lane_t *lane);

// TAC_ERROR_CANCELLED, with the cause, if an event of the command's wait list has failed.
tac_status_t backlog_check_waits(const tac_event_t *event);

#endif  // TACTUS_LOADER_ENGINE_BACKLOG_H_
