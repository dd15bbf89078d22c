// The service thread looks after the lanes that have records with the driver. It retires finished
// ones, has clocks renewed, and polls closely while a job waits for one. It never waits for a
// device, and sleeps for good when there are none.
#ifndef TACTUS_LOADER_ENGINE_SERVICE_H_
#define TACTUS_LOADER_ENGINE_SERVICE_H_

#include "engine/lane.h"

// Starts the thread and one worker, the first time.
tac_status_t service_start(void);

// An enqueue publishes its record without a fence, so the service may miss one that comes just as
// it looks. It therefore looks again, a whole round later, before it lets go of a lane.
typedef enum {
  ATTENTION_NONE,
  ATTENTION_LAST_LOOK,
  ATTENTION_FULL,
} attention_t;

void service_activate(lane_t *lane);

// Call when a lane has gained a record that is not held.
static inline void service_notice(lane_t *lane) {
  atomic_signal_fence(memory_order_seq_cst);
  if (UNLIKELY(lane->attention != ATTENTION_FULL)) service_activate(lane);
}

// Call when a lane's watchers have something new to wait for.
void service_hurry(void);

// Returns once the service holds no reference that it took before the call.
void service_let_go(void);

#endif  // TACTUS_LOADER_ENGINE_SERVICE_H_
