// Puts one command on a lane: with the driver if it can be, else in the backlog. For the feeder.
#ifndef TACTUS_LOADER_ENGINE_PLACE_H_
#define TACTUS_LOADER_ENGINE_PLACE_H_

#include "engine/lane.h"

// Gives a new record its references.
void place_hand_out(tac_event_t *event, const lane_work_t *work);

// For a record that has failed outside the ring, which has room for it and a fence. It ends after
// the lane's commands so far, the last of which has that number.
void place_failed(tac_event_t *event, uint64_t sequence);

// Also if the command is not held back.
bool place_needs_record(const lane_t *lane, const lane_work_t *work);

// `sequence` is the command's number.
tac_status_t place_work(lane_t *lane, const lane_work_t *work, uint64_t sequence);

// A marker with a record, which ends after the loose commands before it. Nothing may be held.
// `out_record` is optional, and gets a reference.
tac_status_t place_fence(lane_t *lane, uint64_t sequence, tac_event_t **out_record);

#endif  // TACTUS_LOADER_ENGINE_PLACE_H_
