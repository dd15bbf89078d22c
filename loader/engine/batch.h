// Launches that come faster than the driver takes them are collected, and go to it as chains.
//
// The first after a pause goes at once. A batch goes when it is full, before any other command of
// its lane, when anything asks for one of its events, and otherwise soon after its last launch.
#ifndef TACTUS_LOADER_ENGINE_BATCH_H_
#define TACTUS_LOADER_ENGINE_BATCH_H_

#include "engine/lane.h"

// These need the queue's lock.

// What TACTUS_BATCH says for that device.
tac_status_t batch_read_mode(const tac_device_t *device, batch_mode_t *out_mode);
void batch_open(lane_t *lane, batch_mode_t mode);
// The batch must be empty.
void batch_close(lane_t *lane);

// As place_work(), on a lane whose mode is not BATCH_OFF.
tac_status_t batch_enqueue(lane_t *lane, const lane_work_t *work, uint64_t sequence);

static inline bool batch_has_launches(const lane_t *lane) {
  return atomic_load_explicit(&lane->batch.count, memory_order_acquire) > 0;
}

// Afterwards the caller feeds the lane.
void batch_flush(lane_t *lane);

// These are for any thread. They leave a batch that another thread is at to its deadline.

void batch_try_to_flush(lane_t *lane);
// The time that this thread has just spent in Tactus was no pause in its burst.
void batch_excuse_pause(void);
// The batches that this thread has begun, since it is about to wait.
void batch_flush_own(void);

#endif  // TACTUS_LOADER_ENGINE_BATCH_H_
