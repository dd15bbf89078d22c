// The events that a record waits for.
#ifndef TACTUS_LOADER_ENGINE_WAITS_H_
#define TACTUS_LOADER_ENGINE_WAITS_H_

#include "engine/lane.h"

// Checks a caller's wait list, which may hold recorded events; says whether it does.
tac_status_t waits_check_list(uint32_t count, tac_event_t *const *waits, bool *out_has_nodes);

// Whether any wait or join can still delay the work on that lane, or cancel it.
bool waits_matter(const lane_t *lane, const lane_work_t *work);

// Keeps those that can. Clears `is_ready` unless the driver can take them all.
OUT_OF_LINE tac_status_t waits_take(tac_event_t *event, const lane_work_t *work, bool *is_ready);
// Hold no lane's lock.
void waits_let_go(const tac_event_t *event);

// A pass over the waits, which can stop and go on: the one that it is at, or NULL after the last.
static inline tac_event_t *waits_current(const tac_event_t *event) {
  const event_waits_t *waits = &event->waits;
  return waits->cursor < waits->count ? waits->items[waits->cursor] : NULL;
}

static inline void waits_step(tac_event_t *event) {
  event->waits.cursor++;
}

static inline void waits_rewind(tac_event_t *event) {
  event->waits.cursor = 0;
}

// TAC_ERROR_CANCELLED, with the cause, if an event of the command's wait list has failed.
tac_status_t waits_check_results(const tac_event_t *event);
// That error, for the cause that is the thread's error now.
tac_status_t waits_cancel(tac_status_t cause);

#endif  // TACTUS_LOADER_ENGINE_WAITS_H_
