// Settles complete records, predecessors first: fixes their times, reports them and lets go of
// them. That may need a calibration. Any thread may do it; hold no lane's lock.
#ifndef TACTUS_LOADER_ENGINE_SETTLE_H_
#define TACTUS_LOADER_ENGINE_SETTLE_H_

#include "engine/observer.h"

typedef enum {
  SETTLE_UNTIMED,  // Stop at a record whose stamps would have to be read.
  SETTLE_NO_WAIT,  // Stop at one that needs the device, and have the clock renewed.
  SETTLE_ALL,
} settle_effort_t;

// For a complete event. Returns whether it is settled.
bool settle_event(tac_event_t *event, settle_effort_t effort);
// The same for all the lane's complete records.
bool settle_lane(lane_t *lane, settle_effort_t effort);

// Completes and settles all that has finished on any lane, if an observer would be told of it.
void settle_for_observers(void);

void settle_all_complete(void);

// Call before the program is told that work has ended. Hold no lock.
static inline void settle_after_wait(void) {
  if (UNLIKELY(atomic_load_explicit(&observer_counts.awaiting, memory_order_relaxed) > 0))
    settle_all_complete();
}

#endif  // TACTUS_LOADER_ENGINE_SETTLE_H_
