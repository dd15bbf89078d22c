// A queue: one lane if it is in order, else a few. Each part of it is written by the file that it
// names.
#ifndef TACTUS_LOADER_QUEUE_QUEUE_H_
#define TACTUS_LOADER_QUEUE_QUEUE_H_

#include "base/lock.h"
#include "engine/event_list.h"
#include "engine/lane.h"

// A lane in its queue.
typedef struct {
  lane_t *lane;        // lanes.c
  struct {             // schedule.c
    bool is_used;      // Since the last barrier.
    bool is_unjoined;  // No barrier or marker on another lane follows all of its work.
    bool is_behind;    // It has not yet waited for the last barrier.
  } order;
  struct {                    // choice.c
    uint64_t busy_since_ns;   // When its unfinished work began, or the oldest that this waits for.
    bool is_gated;            // While it has held commands, they may wait for any time,
    const tac_event_t *gate;  // and, unless this is NULL, for this event alone. Only compared.
  } load;
} berth_t;

// lanes.c
typedef struct {
  berth_t *items;  // By their lanes' numbers.
  uint32_t count, capacity;
} queue_lanes_t;

// schedule.c
typedef struct {
  bool has_one_lane;     // All commands go to the current one.
  bool is_used;          // Any lane is.
  lane_t *current;       // The lane of the last command.
  tac_event_t *barrier;  // The last one's record, with a reference; or NULL.
} queue_order_t;

// choice.c
typedef struct {
  uint64_t last_ns;       // When a lane was last chosen.
  uint64_t probed_ns;     // When the driver was last asked which lanes are idle,
  uint32_t probed_count;  // and about how many.
  uint32_t turn;
} queue_choice_t;

// roster.c, under its device's roster lock.
typedef struct {
  tac_queue_t *previous, *next;
  bool is_listed;  // Changes under the queue's lock too.
} queue_link_t;

typedef enum { ROSTER_ALL, ROSTER_ACTIVE, ROSTER_LIST_COUNT } roster_list_t;

struct tac_queue {
  handle_t handle;  // Its device's roster has one internal reference, until its work is done.
  tac_device_t *device;
  uint64_t id;
  tac_queue_desc_t desc;
  bool is_wrapped;
  exact_choice_t exact;
  batch_mode_t batch_mode;

  lock_t lock;                // Guards these four, and is held through an enqueue.
  struct recorder *recorder;  // graph/record.c
  queue_labels_t labels;
  queue_order_t order;
  queue_lanes_t lanes;
  queue_choice_t choice;

  first_failure_t failure;
  queue_link_t links[ROSTER_LIST_COUNT];
  job_t retirement;  // retire.c
};

// `desc` is optional. `wrapped` matters only if it `is_wrapped`.
tac_status_t queue_create(tac_device_t *device, const tac_queue_desc_t *desc, bool is_wrapped,
                          void *wrapped, tac_queue_t **out_queue);
void queue_unref(tac_queue_t *queue);

#endif  // TACTUS_LOADER_QUEUE_QUEUE_H_
