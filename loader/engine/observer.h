// Observers of finished commands.
#ifndef TACTUS_LOADER_ENGINE_OBSERVER_H_
#define TACTUS_LOADER_ENGINE_OBSERVER_H_

#include "engine/lane.h"

extern atomic_bool observer_exists;

static inline bool observer_is_watching(void) {
  return atomic_load_explicit(&observer_exists, memory_order_relaxed);
}

void observer_describe(tac_event_t *event, const command_t *command);

// Call for each record as its command is enqueued.
static inline void observer_begin(tac_event_t *event, const lane_work_t *work) {
  event->report.is_wanted = work->is_reported;
  if (UNLIKELY(work->is_reported)) observer_describe(event, work->command);
}

// Under the lock of the event's lane, once its times are fixed.
void observer_report(tac_event_t *event);

// Its function is not called after this returns.
void observer_destroy(tac_observer_t *observer);

#endif  // TACTUS_LOADER_ENGINE_OBSERVER_H_
