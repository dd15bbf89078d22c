// An event: the record of one command on its lane, or something that the host signals.
//
// event_pool.c makes and clears it. In between, each part is written by the file that it names.
#ifndef TACTUS_LOADER_ENGINE_EVENT_H_
#define TACTUS_LOADER_ENGINE_EVENT_H_

#include "base/handle.h"
#include "base/worker.h"
#include "command/command.h"

// The state only rises, under the lock of the event's lane. Seeing a state makes visible all that
// was written on the way to it.
typedef enum {
  EVENT_BATCHED,    // In a batch that is still being filled, and not yet in its lane's ring.
  EVENT_HELD,       // Not with the driver: held back, running on the host, or not yet signalled.
  EVENT_SUBMITTED,  // Its native event will complete.
  EVENT_COMPLETE,   // It has ended, and so has all that it follows. Its failure is final.
  EVENT_SETTLED,    // Its times are fixed, and its lane has let go of it.
} event_state_t;

typedef enum {
  ORIGIN_COMMAND,
  ORIGIN_WRAPPED,  // Alone on a lane of its own.
  ORIGIN_HOST,     // These two have no device, and share a lane only for its lock.
  ORIGIN_DEVICE_MARKER,
} event_origin_t;

// event_state.c
typedef struct {
  _Atomic uint32_t state;  // An event_state_t, and the word that waiters sleep on.
  bool has_sleepers;
  bool is_depended_on;  // Of a wrapped event.
  bool is_on_host;      // It has run, or failed, there, and its native event was not signalled.
  struct lane *_Atomic awaited;  // Of a device marker: a lane whose held commands it waits for.
  job_t *parked;                 // Posted when the state reaches their `until`.
  failure_t failure;
} event_status_t;

// ring.c
typedef struct {
  uint64_t index;
  uint64_t sequence;     // See lane_t.
  uint64_t observed_ns;  // When it was first known to have ended.
  uint32_t to_signal;    // Unless 0, it has no native event: the record this far on tells its end.
  bool follows_loose;    // Commands that have no record come right before it.
} event_place_t;

enum { EVENT_INLINE_WAITS = 4 };

// waits.c
typedef struct {
  uint32_t count;
  uint32_t strict_count;  // The first are the caller's, whose failure cancels this.
  uint32_t cursor;        // Those before it are known to have reached the state in question.
  uint32_t capacity;
  tac_event_t **items;  // Each with a reference, until this is settled.
  tac_event_t *inline_items[EVENT_INLINE_WAITS];
} event_waits_t;

// exact.c, for a command that has times or is reported.
typedef struct {
  enum {
    EXACT_NOT_USED,
    EXACT_BY_ADAPTER,
    EXACT_BY_MODULE,
    EXACT_CLAIMED,  // It has a bracket, but the module must not take it for another's work.
  } source;
  uint32_t index;               // Among the ticket's launches.
  struct exact_ticket *ticket;  // From when it is submitted until it is settled.
} event_exact_t;

// The latest end among some commands. CUPTI's times and the adapter's are calibrated apart, so it
// says how unsure it is by each, if it rests on that.
typedef struct {
  uint64_t ns;
  uint32_t uncertainty_ns[2];  // By the adapter's clock, and by CUPTI's.
} floor_t;

// timeline.c
typedef struct {
  bool has_times;  // For the caller. Observers may want them too.
  bool has_device_submit;
  struct replay *replay;
  uint64_t submit_ns;           // By the host's clock.
  _Atomic uint64_t pending_ns;  // When it was last seen pending, if its device's stamps wrap.
  floor_t floor;                // Of it and all that it follows.
  uint64_t patience_ns;         // The uptime until which late stamps are asked for again.
  failure_t failure;
  tac_times_t times;
} event_timing_t;

// What the driver may have taken of a command before it failed, and whether a marker follows that.
typedef enum { REMAINS_NONE, REMAINS_LOOSE, REMAINS_MARKED } remains_t;

// backlog.c, while it is held back.
typedef struct {
  kept_command_t kept;
  bool runs_on_host;  // A host function, or a marker on a lane that has no native one.
  bool needs_quiet;   // It runs, or fails, only once all that it follows has ended.
  bool may_be_chained;
  bool is_told;  // The caller knows of its failure, so a finish does not report it.
  remains_t remains;
  signal_mask_t signal_mask;  // For the program's own code.
} event_held_t;

// observer.c
typedef struct {
  bool is_wanted;
  struct range *range;  // The innermost that it is in, or NULL.
  tac_command_record_t record;
} event_report_t;

struct tac_event {
  handle_t handle;
  event_origin_t origin;
  bool is_timed;  // Its native event takes stamps.
  tac_device_t *device;
  struct lane *lane;            // May serve another queue once the event is settled.
  tac_adapter_event_t *native;  // NULL until it is first needed.
  tac_event_t *next_spare;
  event_status_t status;
  event_place_t place;
  event_waits_t waits;
  event_exact_t exact;
  event_timing_t timing;
  event_held_t held;
  event_report_t report;
};

static inline event_state_t event_state(tac_event_t *event) {
  return (event_state_t)atomic_load_explicit(&event->status.state, memory_order_acquire);
}

static inline bool event_has_failed(tac_event_t *event) {
  return event_state(event) >= EVENT_COMPLETE && event->status.failure.status != TAC_OK;
}

// Makes an ended event's failure the thread's error, and returns its status.
static inline tac_status_t event_result(const tac_event_t *event) {
  return failure_raise(&event->status.failure);
}

static inline tac_event_t *event_ref(tac_event_t *event) {
  handle_ref(&event->handle, REF_INTERNAL);
  return event;
}

// Whether only its lane knows of a command's event, so that nobody can ask how or when it ended.
static inline bool event_is_forgotten(const tac_event_t *event) {
  return event->handle.refs == REF_INTERNAL && event->origin == ORIGIN_COMMAND &&
         !event->timing.replay;
}

// These drop an internal reference and a caller's. Hold no lane's lock. They accept NULL.
void event_unref(tac_event_t *event);
void event_release(tac_event_t *event);

#endif  // TACTUS_LOADER_ENGINE_EVENT_H_
