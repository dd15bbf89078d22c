// Fixes an event's times, once, so that they keep the timeline's promises.
#ifndef TACTUS_LOADER_ENGINE_TIMELINE_H_
#define TACTUS_LOADER_ENGINE_TIMELINE_H_

#include "engine/lane.h"

typedef enum {
  TIMELINE_NEEDS_NOTHING,
  TIMELINE_NEEDS_STAMPS,       // They may not be read now, or the driver does not have them yet.
  TIMELINE_NEEDS_CALIBRATION,  // One that begins after the event was observed.
} timeline_need_t;

// For the lane's first unsettled record, whose predecessors are settled, under the lane's lock.
// Changes nothing if it needs something. Times that nobody can ask for are not read.
timeline_need_t timeline_settle(lane_t *lane, tac_event_t *event, bool may_read_stamps);

#endif  // TACTUS_LOADER_ENGINE_TIMELINE_H_
