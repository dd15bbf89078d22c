// An event: the record of one command on its lane, or something that the host signals.
#ifndef TACTUS_LOADER_ENGINE_EVENT_H_
#define TACTUS_LOADER_ENGINE_EVENT_H_

#include "base/handle.h"
#include "base/worker.h"
#include "command/command.h"

// The state only rises, under the lock of the event's lane. Seeing a state makes visible all that
// was written on the way to it.
typedef enum {
  EVENT_HELD,       // Not with the driver: held back, running on the host, or not yet signalled.
  EVENT_SUBMITTED,  // Its native event will complete.
  EVENT_COMPLETE,   // It has ended, and so has all that it follows. `failure` is final.
  EVENT_SETTLED,    // Its times are fixed, and its lane has let go of it.
} event_state_t;

typedef enum {
  ORIGIN_COMMAND,
  ORIGIN_WRAPPED,  // Alone on a lane of its own.
  ORIGIN_HOST,     // These two have no device, and share a lane only for its lock.
  ORIGIN_DEVICE_MARKER,
} event_origin_t;

// What the last event of a replay by the loader keeps, each with a caller's reference.
typedef struct {
  uint64_t graph_id;
  tac_event_t *opening;  // Gives the submit and start times.
  uint32_t tag_count;
  tac_event_t *tags[];
} replay_t;

enum { EVENT_INLINE_WAITS = 4 };

// Zeroed for each use of a pooled event. Past 80 bytes, GCC would do that with a slow instruction.
typedef struct {
  uint32_t wait_count;
  uint32_t strict_count;  // The first waits are the caller's, whose failure cancels this.
  uint32_t cursor;        // The waits before it are known to have reached the state in question.
  bool has_times;         // For the caller. `is_timed` may also be set for observers.
  bool is_reported;       // To observers.
  bool has_device_submit;
  bool follows_loose;  // Commands that have no record come right before it.
  bool needs_quiet;    // It runs, or fails, on the host, once all that it follows has ended.
  bool is_on_host;     // It has done so, and `native` was not signalled.
  bool has_sleepers;
  bool is_depended_on;  // Of a wrapped event.
  job_t *parked;        // Posted when the state reaches their `until`.
  replay_t *replay;
  uint64_t submit_ns;           // By the host's clock.
  _Atomic uint64_t pending_ns;  // When it was last seen pending, if its device's stamps wrap.
  uint64_t observed_ns;         // When it was first known to have ended.
  uint64_t floor_ns;            // The latest end among it and all that it follows.
  uint64_t patience_ns;         // The uptime until which late stamps are asked for again.
} event_use_t;

struct tac_event {
  handle_t handle;
  _Atomic uint32_t state;  // An event_state_t, and the word that waiters sleep on.
  event_origin_t origin;
  tac_device_t *device;
  struct lane *lane;  // May serve another queue once the event is settled.
  uint64_t index;     // On that lane.
  tac_adapter_event_t *native;
  tac_event_t *next_spare;
  bool is_timed;
  uint32_t wait_capacity;
  event_use_t use;
  size_t held_capacity;
  failure_t failure;
  failure_t times_failure;
  // The simplest use touches nothing from here on.
  tac_event_t **waits;  // Each with a reference, until this is settled.
  tac_event_t *inline_waits[EVENT_INLINE_WAITS];
  command_t *held;  // A copy of the command and its payload, while it is held back.
  tac_times_t times;
  tac_command_record_t report;  // Only if is_reported.
};

static inline event_state_t event_state(tac_event_t *event) {
  return (event_state_t)atomic_load_explicit(&event->state, memory_order_acquire);
}

static inline bool event_has_failed(tac_event_t *event) {
  return event_state(event) >= EVENT_COMPLETE && event->failure.status != TAC_OK;
}

static inline tac_event_t *event_ref(tac_event_t *event) {
  handle_ref(&event->handle, REF_INTERNAL);
  return event;
}

// Hold no lane's lock. Accepts NULL.
void event_unref(tac_event_t *event);

// Hold the lane's lock.
void event_raise_state(tac_event_t *event, event_state_t state);

// Has `job` posted when the event reaches `state`, and returns true; or returns false if it has.
// The caller keeps the event alive until then.
bool event_park(tac_event_t *event, event_state_t state, job_t *job);

// Sleeps while the event is held, for at most that long. May return early.
void event_sleep(tac_event_t *event, uint64_t duration_ns);

// An event without a device, with one caller's reference.
tac_status_t event_create_on_host(event_origin_t origin, tac_event_t **out_event);
// Ends it, with the thread's error message unless `result` is TAC_OK. False if it had ended.
bool event_end_on_host(tac_event_t *event, tac_status_t result);

// Checks a wait list, which may hold recorded events; says whether it does.
tac_status_t event_check_waits(uint32_t count, tac_event_t *const *waits, bool *out_has_nodes);

void replay_free(replay_t *replay);

#endif  // TACTUS_LOADER_ENGINE_EVENT_H_
