// A queue: one lane if it is in order, else a few.
#ifndef TACTUS_LOADER_QUEUE_QUEUE_H_
#define TACTUS_LOADER_QUEUE_QUEUE_H_

#include "base/lock.h"
#include "engine/lane.h"

enum { QUEUE_MAX_LANES = 16 };

struct tac_queue {
  handle_t handle;  // Its device's list has one internal reference, until its work is done.
  tac_device_t *device;
  uint64_t id;
  tac_queue_desc_t desc;
  bool is_wrapped;

  lock_t lock;  // Guards these, and is held through an enqueue.
  struct recorder *recorder;
  bool has_one_lane;  // All commands go to lanes[current].
  uint32_t current;   // The lane of the last command.
  uint32_t lane_count;
  lane_t *lanes[QUEUE_MAX_LANES];
  uint32_t used;         // A bit for each lane with commands since the last barrier.
  uint32_t behind;       // A bit for each lane that has not yet waited for it.
  tac_event_t *barrier;  // Its record, with a reference; or NULL.

  tac_queue_t *previous, *next;  // Under the device's lock.
  job_t retirement;
};

void queue_unref(tac_queue_t *queue);

// These need the queue's lock.

tac_status_t queue_add_lane(tac_queue_t *queue);

// Stores the fences of the lanes in `mask` that have unfinished work, each with a reference.
// `out_fences` has room for QUEUE_MAX_LANES.
tac_status_t queue_fences(tac_queue_t *queue, uint32_t mask, tac_event_t **out_fences,
                          uint32_t *out_count);

// Puts the work on a lane, with the joins that the queue's order asks for, and says on which. The
// work may bring one join of its own.
tac_status_t queue_schedule(tac_queue_t *queue, lane_work_t *work, lane_t **out_lane);

#endif  // TACTUS_LOADER_QUEUE_QUEUE_H_
