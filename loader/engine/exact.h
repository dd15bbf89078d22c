// Exact times on CUDA, whose own stamps only bracket a command. They come from a module that is
// opened when they are first wanted (exact_module.h).
#ifndef TACTUS_LOADER_ENGINE_EXACT_H_
#define TACTUS_LOADER_ENGINE_EXACT_H_

#include "device/exact_module.h"
#include "engine/lane.h"

// Why the device has none, or NULL. With `for_use`, it is open, and is made ready for them.
const char *exact_check(tac_device_t *device, bool for_use);

// For a new queue. `is_observed` says that an observer wants them.
exact_choice_t exact_choose(tac_device_t *device, const tac_queue_desc_t *desc, bool is_observed);

// Why a launch of a queue that has them has none after all.
const char *exact_failure(void);

bool exact_is_working(void);

// Whether a launch on the lane gets its times without stamps of its own.
static inline bool exact_times_launches(const lane_t *lane) {
  return lane->owner.exact.uses_module && !lane->owner.exact.refusal && exact_is_working();
}

// Whether the record of that work needs a native event that takes stamps.
static inline bool exact_needs_stamps(const lane_t *lane, const lane_work_t *work) {
  if (!work->has_times && !work->is_reported) return false;
  return work->command->native.kind != TAC_COMMAND_LAUNCH || !exact_times_launches(lane);
}

// Call for a new record that has times or is reported.
void exact_choose_source(tac_event_t *event, const command_t *command);

static inline bool exact_needs_ticket(const tac_event_t *event) {
  return event->exact.source >= EXACT_BY_MODULE;
}

// These go round the adapter's call that submits `count` launches in a row, or with 0 one transfer.
// The second gives each of the events, which may be NULL, its share if that call has succeeded.
exact_ticket_t *exact_begin(const lane_t *lane, uint32_t count);
void exact_end(exact_ticket_t *ticket, tac_status_t status, tac_event_t *const *events,
               uint32_t count);

void exact_drop_ticket(tac_event_t *event);

// Leaves the event without a source and a ticket.
static inline void exact_clear(tac_event_t *event) {
  if (UNLIKELY(event->exact.ticket)) exact_drop_ticket(event);
  event->exact.source = EXACT_NOT_USED;
}

// For a complete event that has a ticket, under its lane's lock.
exact_state_t exact_read(const tac_event_t *event, clock_reading_t *out_reading);

// What it takes to bring a pending event's times, and that itself. The first needs the lane's
// lock, and the second, which returns false if they are still pending, must be without.
typedef struct {
  exact_ticket_t *ticket;
  uint32_t index;
  uint64_t observed_ns;
} exact_errand_t;

exact_errand_t exact_prepare_fetch(const tac_event_t *event);
bool exact_fetch(exact_errand_t errand, bool may_wait);

#endif  // TACTUS_LOADER_ENGINE_EXACT_H_
