// Observers of finished commands and ranges.
#ifndef TACTUS_LOADER_ENGINE_OBSERVER_H_
#define TACTUS_LOADER_ENGINE_OBSERVER_H_

#include "engine/lane.h"

// How many there are: in all, with an `on_wait`, and that want exact times.
typedef struct {
  atomic_uint all, awaiting, exact;
} observer_counts_t;

extern observer_counts_t observer_counts;

static inline bool observer_is_watching(void) {
  return atomic_load_explicit(&observer_counts.all, memory_order_relaxed) > 0;
}

tac_status_t observer_create(const tac_observer_desc_t *desc, tac_observer_t **out_observer);
// Its functions are not called after this returns.
void observer_destroy(tac_observer_t *observer);

void observer_describe(tac_event_t *event, const command_t *command);

// Call for each record as its command is enqueued.
static inline void observer_begin(tac_event_t *event, const lane_work_t *work) {
  event->report.is_wanted = work->is_reported;
  if (UNLIKELY(work->is_reported)) observer_describe(event, work->command);
}

// Under the lock of the event's lane, once its times are fixed.
void observer_report(tac_event_t *event);

// A range_report_t.
void observer_report_range(const tac_range_record_t *record);

// Calls each `on_wait`. Hold no lock.
void observer_report_wait(void);

#endif  // TACTUS_LOADER_ENGINE_OBSERVER_H_
