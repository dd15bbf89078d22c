// A lane runs commands strictly in order, on one native stream, list or queue.
//
// A command gets a record, which is an event, only if something needs one. The records stand in a
// ring, where four positions divide them by state:
//
//   settled <= completed <= tail - held <= tail
//
// Enqueues come one at a time, under the queue's lock, and append without the lane's. Once a
// command is held back, so is each after it, and the native lane is the backlog's until none is
// left.
//
// Lanes are reused but never freed, so an event can always take its lane's lock. Locks are taken in
// the order queue, graph, lane; no thread holds two of one kind.
#ifndef TACTUS_LOADER_ENGINE_LANE_H_
#define TACTUS_LOADER_ENGINE_LANE_H_

#include "device/device.h"
#include "engine/event.h"

typedef struct lane {
  tac_device_t *device;
  tac_adapter_lane_t *native;  // NULL for the lane of a wrapped event.
  void *native_handle;
  uint64_t queue_id;
  uint32_t number;  // Within the queue.

  // Guarded by the queue's lock.
  bool is_loose;   // It has commands after its last record.
  bool is_shared;  // The caller has its native handle, so it may always have.
  event_spares_t spares;

  // For whoever submits: room for this many events, and as many native ones.
  void *wait_scratch;
  size_t wait_scratch_size;

  _Atomic uint64_t tail;
  _Atomic uint64_t tidy_at;  // The tail at which an enqueue next retires finished records.

  pthread_mutex_t lock;  // Guards changes to these, and to the state of its records.
  tac_event_t **ring;    // Changes under both locks.
  uint64_t ring_size;    // A power of two.
  _Atomic uint64_t settled, completed;
  _Atomic uint32_t held;
  _Atomic uint32_t watchers;  // Jobs parked until one of its records completes.
  uint64_t observed_ns;       // Of the last completed record.
  uint64_t floor_ns;          // Of the last settled one.
  uint64_t pending_ns;        // The latest of all settled ones.
  failure_t failure;          // The first since the queue was last finished.
  job_t drain;                // Posted, parked or running exactly while `held` is not 0.

  _Atomic uint32_t attention;  // An attention_t, which owns next_active; see service.h.
  struct lane *next_active;
  uint64_t tidy_at_last_round;  // The service's own.
  struct lane *next_spare;
  struct lane *next_of_all;
} lane_t;

typedef struct {
  const command_t *command;
  tac_event_t *const *waits;  // Their failure cancels the command.
  uint32_t wait_count;
  uint32_t join_count;
  tac_event_t *const *joins;  // These only order it.
  bool has_times;
  bool is_reported;
  tac_submit_time_t submit_time;
  replay_t *replay;          // The event's, if the enqueue succeeds.
  tac_event_t **out_event;   // Optional: gets a caller's reference.
  tac_event_t **out_record;  // Optional: gets an internal one.
  tac_event_t **out_held;    // Optional: the same, but only if the command is held back.
} lane_work_t;

tac_status_t lane_create(tac_device_t *device, const tac_adapter_lane_desc_t *desc,
                         uint64_t queue_id, uint32_t number, lane_t **out_lane);
// Gives a wrapped event its lane, which takes over one internal reference.
tac_status_t lane_create_around(tac_event_t *event);
// All its records must be settled.
void lane_release(lane_t *lane);

// The newest of all lanes, in use or not; the rest follow through next_of_all.
lane_t *lane_first_of_all(void);

static inline tac_event_t *lane_record(const lane_t *lane, uint64_t index) {
  return lane->ring[index & (lane->ring_size - 1)];
}

// Whether the driver can make `lane` wait for the event, once that is submitted.
static inline bool lane_can_wait_natively(const lane_t *lane, const tac_event_t *event) {
  const tac_device_t *device = lane->device;
  return event->device == device ||
         (event->device && (device->desc.flags & TAC_ADAPTER_PEER_WAITS) &&
          device_shares_platform(device, event->device));
}

// These need the queue's lock.
tac_status_t lane_enqueue(lane_t *lane, const lane_work_t *work);
// An event, with a reference, that ends after all the lane's work so far; or NULL if that has
// ended.
tac_status_t lane_fence(lane_t *lane, tac_event_t **out_fence);

// Tells the adapter that the caller is about to get the native handle. Nothing may be held.
tac_status_t lane_share(lane_t *lane);

// Hands a record's command to the adapter. TAC_NOT_READY if that would have to wait.
tac_status_t lane_submit(lane_t *lane, tac_event_t *event, const command_t *command, uint32_t flags,
                         tac_submit_time_t submit_time);

#endif  // TACTUS_LOADER_ENGINE_LANE_H_
