// A lane runs commands strictly in order, on one native stream, list or queue. A command gets a
// record, which is an event, only if something needs one.
//
// One thread at a time feeds a lane: the one that holds its queue's lock, or its batch's while
// that has launches. But once a command is held back, so is each after it, and the native lane is
// the backlog's until none is left.
//
// Lanes are reused but never freed, so an event can always take its lane's lock. Each part of a
// lane is written by the file that it names.
#ifndef TACTUS_LOADER_ENGINE_LANE_H_
#define TACTUS_LOADER_ENGINE_LANE_H_

#include "base/deadline.h"
#include "base/lock.h"
#include "device/device.h"
#include "engine/attention.h"
#include "engine/event_pool.h"
#include "engine/ring.h"

// Commands are numbered in steps of this, which leaves a number for a fence before each.
enum { SEQUENCE_STEP = 2 };

// What a queue's commands carry for observers. api/range.c writes it, under the queue's lock.
typedef struct {
  const char *name;
  struct range *innermost;
} queue_labels_t;

// Where a queue's times come from.
typedef struct {
  bool uses_module;     // See exact.h.
  const char *refusal;  // Why its kernels have no exact times, or NULL.
} exact_choice_t;

// What a lane has of its queue.
typedef struct {
  uint64_t queue_id;
  _Atomic uint32_t number;   // Within the queue. Whoever has one of its events may read it.
  first_failure_t *failure;  // Since the queue was last finished.
  const queue_labels_t *labels;
  exact_choice_t exact;
} lane_owner_t;

// chain.c
typedef struct {
  lock_t lock;  // Guards the rest, and is held while a chain is launched.
  bool is_eager;
  atomic_bool is_building;
  uint32_t count;
  struct chain *first;  // The longest come first.
  uint64_t launch_count;
  uint64_t next_order_at;  // The launch_count before which none is built, after a refusal.
  uint8_t seen[256];       // Fingerprints of the shapes that were asked for lately.
} chains_t;

typedef enum { BATCH_OFF, BATCH_ON, BATCH_RANDOM } batch_mode_t;

// batch.c
typedef struct {
  // For whoever holds the queue's lock.
  batch_mode_t mode;
  uint32_t streak;        // Launches since the last pause.
  uint64_t last_ns;       // When the last of them returned.
  uint64_t began_ns;      // When the batch began to fill.
  uint32_t target;        // How many go next; 0 at the start of a burst.
  uint32_t bypass_count;  // So many launches with events are not even looked at.
  uint32_t random;
  bool was_slow;

  lock_t lock;  // Guards the rest. While the batch has launches, its holder feeds the lane.
  _Atomic uint32_t count;  // Falls only once they are with the driver.
  uint32_t first;
  struct batch_slot *slots;
  deadline_t deadline;
} batch_t;

enum { PACING_MARKS = 6 };

// pacing.c, under the queue's lock
typedef struct {
  uint64_t due;  // The lane's `load` at which it is next looked at.
  uint32_t turn;
  uint64_t marks[PACING_MARKS];  // The numbers of its last records at the last looks.
} pacing_t;

typedef struct lane {
  tac_device_t *device;
  tac_adapter_lane_t *native;  // NULL until it is opened, and for the lane of a wrapped event.
  void *native_handle;
  lane_owner_t owner;
  bool is_shared;  // The caller has its native handle, so it may always have loose commands.
  pthread_mutex_t *native_lock;  // From then on; see native_lock.h.
  struct lane *next_spare, *next_of_all;

  uint64_t sequence;      // enqueue.c: the number of its last command. It rises for good.
  _Atomic uint64_t load;  // submit.c: all that it has ever asked the driver to queue.
  pacing_t pacing;
  event_spares_t spares;  // event_pool.c
  batch_t batch;
  ring_t ring;            // ring.c
  attention_t attention;  // attention.c
  struct {                // timeline.c, under the lane's lock
    floor_t floor;        // Of the last settled record.
    uint64_t pending_ns;  // The latest of all settled ones.
  } times;
  struct {  // backlog.c
    // While a record is held, this is posted, parked or running; or a caller does its work; or it
    // is unclaimed until the deadline.
    job_t drain;
    atomic_bool is_unclaimed;
    struct lane *_Atomic awaited;  // That of a held event for which its host function waits.
    deadline_t deadline;
  } backlog;
  struct {                // pressure.c
    _Atomic uint64_t at;  // The tail at which an enqueue next retires finished records.
    uint64_t last_asked_at;
  } tidy;
  chains_t chains;
} lane_t;

// A lane that has no native one yet.
tac_status_t lane_create(tac_device_t *device, lane_owner_t owner, lane_t **out_lane);
tac_status_t lane_open(lane_t *lane, const tac_adapter_lane_desc_t *desc);
// All its records must be settled.
void lane_release(lane_t *lane);

// The caller gets the native handle, and gives it up.
tac_status_t lane_begin_sharing(lane_t *lane);
void lane_end_sharing(lane_t *lane);

// The newest of all lanes, in use or not; the rest follow through next_of_all.
lane_t *lane_first_of_all(void);

// Whether commands that have no record come right before the one with this number.
static inline bool lane_is_loose_before(const lane_t *lane, uint64_t sequence) {
  uint64_t last = atomic_load_explicit(&lane->ring.last_sequence, memory_order_relaxed);
  return last + SEQUENCE_STEP < sequence || lane->is_shared;
}

// Whether the commands up to this number are known to have ended. Any thread may ask, at any time.
static inline bool lane_has_passed(const lane_t *lane, uint64_t sequence) {
  return atomic_load_explicit(&lane->ring.ended_sequence, memory_order_acquire) >= sequence;
}

// Whether the driver can make `lane` wait for the event, once that is submitted.
static inline bool lane_can_wait_natively(const lane_t *lane, const tac_event_t *event) {
  const tac_device_t *device = lane->device;
  return event->device == device ||
         (event->device && (device->desc.flags & TAC_ADAPTER_PEER_WAITS) &&
          device_shares_platform(device, event->device));
}

// A command on its way to a lane.
typedef struct {
  const command_t *command;
  tac_event_t *const *waits;  // Their failure cancels the command.
  uint32_t wait_count;
  uint32_t join_count;
  tac_event_t *const *joins;  // These only order it.
  bool has_times;
  bool is_reported;
  bool needs_quiet;  // It is held back until all before it has ended.
  tac_submit_time_t submit_time;
  struct replay *replay;     // The event's, if the enqueue succeeds.
  tac_event_t **out_event;   // Optional: gets a caller's reference.
  tac_event_t **out_record;  // Optional: gets an internal one.
  tac_event_t **out_held;    // Optional: the same, but only if the command is held back.
  bool *out_is_callers;  // Optional: set if the caller must now run it, by backlog_run_native().
} lane_work_t;

#endif  // TACTUS_LOADER_ENGINE_LANE_H_
