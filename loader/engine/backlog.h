// The commands that a lane holds back: those that wait for the host or for another backend, those
// that would block in the driver, host functions, and whatever comes after one of these.
//
// The waiting is done here, not on the device, so a driver call that synchronizes the device can
// never deadlock against it.
#ifndef TACTUS_LOADER_ENGINE_BACKLOG_H_
#define TACTUS_LOADER_ENGINE_BACKLOG_H_

#include "engine/lane.h"

// Copies the command into its record.
tac_status_t backlog_prepare(tac_event_t *event, const command_t *command);
// Appends that record to its lane. A worker runs the held commands in order, and parks itself on
// whatever they wait for.
void backlog_hold(tac_event_t *event);

// The lane whose host function this thread is running, or NULL.
const lane_t *backlog_running_lane(void);

// Whether the backlog cannot move until the caller acts: it waits for a host event, directly or
// through other lanes, or for the host function that this thread is in.
bool backlog_is_gated(lane_t *lane);

#endif  // TACTUS_LOADER_ENGINE_BACKLOG_H_
