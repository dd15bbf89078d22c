// The commands that a lane holds back: those that wait for the host or for another backend, those
// that would block in the driver, host functions, and whatever comes after one of these.
//
// The waiting is done here, not on the device, so a driver call that synchronizes the device can
// never deadlock against it.
#ifndef TACTUS_LOADER_ENGINE_BACKLOG_H_
#define TACTUS_LOADER_ENGINE_BACKLOG_H_

#include "engine/lane.h"

// Copies the command into its record.
tac_status_t backlog_prepare(tac_event_t *event, const command_t *command, bool needs_stamps);
// After that: it is not to go to the driver until all before it on its lane has ended.
void backlog_require_quiet(tac_event_t *event);
// In place of preparing, for one that has failed, and whose queue has been told.
void backlog_prepare_failed(tac_event_t *event);

// Who runs the backlog, if a record is its first. A worker runs the held commands in order, and
// parks itself on whatever they wait for.
typedef enum {
  BACKLOG_BY_WORKER,
  // For a command that would block in the driver. Most often the caller is about to wait for it,
  // and can then run it without a trip to another thread and back. Otherwise a worker soon does.
  BACKLOG_BY_WAITER,
  BACKLOG_BY_CALLER,  // By backlog_run_native(), once it has let go of its locks.
} backlog_runner_t;

// Appends that record to its lane. Returns whether it is the first.
bool backlog_hold(tac_event_t *event, backlog_runner_t runner);

// Has a worker run the backlog, if that was left for a waiter.
void backlog_start(lane_t *lane);
// Or else runs it here up to this record, which the caller waits for without a limit.
void backlog_run_until(const tac_event_t *event);
// Runs a native command here, unless it has to wait. A failure is then the caller's to report.
tac_status_t backlog_run_native(tac_event_t *event);

// The lane whose host function or native function this thread is running, or NULL.
const lane_t *backlog_running_lane(void);

// Call as this thread begins to wait for an event without a limit, and with NULL when it has ended.
void backlog_note_wait(tac_event_t *event);

// Whether the backlog cannot move until the caller acts: it waits for a host event, directly or
// through other lanes, or for the host function that this thread is in.
bool backlog_is_gated(lane_t *lane);

#endif  // TACTUS_LOADER_ENGINE_BACKLOG_H_
