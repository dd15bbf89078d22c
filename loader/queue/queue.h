// A queue: one lane if it is in order, else a few. Each part of it is written by the file that it
// names.
#ifndef TACTUS_LOADER_QUEUE_QUEUE_H_
#define TACTUS_LOADER_QUEUE_QUEUE_H_

#include "base/lock.h"
#include "engine/event_list.h"
#include "engine/lane.h"

enum { QUEUE_MAX_LANES = 16 };

// lanes.c
typedef struct {
  uint32_t count;
  lane_t *items[QUEUE_MAX_LANES];
} queue_lanes_t;

// schedule.c
typedef struct {
  bool has_one_lane;     // All commands go to the current one.
  lane_t *current;       // The lane of the last command.
  uint32_t used;         // A bit for each lane with commands since the last barrier.
  uint32_t behind;       // A bit for each lane that has not yet waited for it.
  tac_event_t *barrier;  // Its record, with a reference; or NULL.
} queue_order_t;

// roster.c, under its device's roster lock.
typedef struct {
  tac_queue_t *previous, *next;
} queue_link_t;

struct tac_queue {
  handle_t handle;  // Its device's roster has one internal reference, until its work is done.
  tac_device_t *device;
  uint64_t id;
  tac_queue_desc_t desc;
  bool is_wrapped;

  lock_t lock;                // Guards these three, and is held through an enqueue.
  struct recorder *recorder;  // graph/record.c
  queue_order_t order;
  queue_lanes_t lanes;

  first_failure_t failure;
  queue_link_t link;
  job_t retirement;  // retire.c
};

// `desc` is optional. `wrapped` matters only if it `is_wrapped`.
tac_status_t queue_create(tac_device_t *device, const tac_queue_desc_t *desc, bool is_wrapped,
                          void *wrapped, tac_queue_t **out_queue);
void queue_unref(tac_queue_t *queue);

#endif  // TACTUS_LOADER_QUEUE_QUEUE_H_
