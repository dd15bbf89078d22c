// Keeps a lane's native queue from filling, where the driver would then block other threads too:
// among them, perhaps, the one that lets the lane go on. The enqueue waits for room here instead.
// If the lane is stuck, its commands are held back, and go on once it has run dry.
//
// All of this needs the queue's lock.
#ifndef TACTUS_LOADER_ENGINE_PACING_H_
#define TACTUS_LOADER_ENGINE_PACING_H_

#include "engine/lane.h"

static inline bool pacing_may_apply(const lane_t *lane) {
  return atomic_load_explicit(&lane->load, memory_order_relaxed) >= lane->pacing.due ||
         lane->ring.held > 0;
}

// Counts the command if it will be held back, and says whether it needs pacing_await_room() first.
bool pacing_applies(lane_t *lane, const lane_work_t *work);

// False if the lane is stuck.
bool pacing_await_room(lane_t *lane);
// After there was room. The lane's last command must have a record.
void pacing_mark(lane_t *lane);
// After a command that waits for all before it to end.
void pacing_start_afresh(lane_t *lane);

#endif  // TACTUS_LOADER_ENGINE_PACING_H_
