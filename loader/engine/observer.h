// Observers of finished commands, and the trace module that is one.
#ifndef TACTUS_LOADER_ENGINE_OBSERVER_H_
#define TACTUS_LOADER_ENGINE_OBSERVER_H_

#include <stdatomic.h>
#include <tactus/tactus.h>

extern atomic_bool observer_exists;

static inline bool observer_is_watching(void) {
  return atomic_load_explicit(&observer_exists, memory_order_relaxed);
}

// Under the lock of the event's lane, once its times are fixed.
void observer_report(tac_event_t *event);

void observer_flush_all(void);

// Starts the trace module if TACTUS_TRACE asks for it, the first time. A failure is repeated.
tac_status_t observer_start_trace(void);

#endif  // TACTUS_LOADER_ENGINE_OBSERVER_H_
