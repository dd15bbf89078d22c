// What an enqueue does for a lane that grows: it retires finished records, and waits for room.
#ifndef TACTUS_LOADER_ENGINE_PRESSURE_H_
#define TACTUS_LOADER_ENGINE_PRESSURE_H_

#include "engine/lane.h"

OUT_OF_LINE void pressure_relieve(lane_t *lane);

// Call after an enqueue, without the queue's lock.
static inline void pressure_keep_up(lane_t *lane) {
  if (UNLIKELY(atomic_load_explicit(&lane->ring.tail, memory_order_relaxed) >=
               atomic_load_explicit(&lane->tidy.at, memory_order_relaxed))) {
    pressure_relieve(lane);
  }
}

// For the service: whether enqueues have retired records since it last asked.
bool pressure_keeps_tidy(lane_t *lane);

// TAC_ERROR_LIMIT if the lane is full, and only the caller can make room.
tac_status_t pressure_check_room(lane_t *lane);

#endif  // TACTUS_LOADER_ENGINE_PRESSURE_H_
