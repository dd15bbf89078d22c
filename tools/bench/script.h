// A list of launches that do real work, each with other arguments. Tactus and the raw driver each
// run one of their own, and the host works out what it must give.
#ifndef TACTUS_TOOLS_BENCH_SCRIPT_H_
#define TACTUS_TOOLS_BENCH_SCRIPT_H_

#include "bench.h"

typedef struct {
  uint32_t length;   // The launches before each wait.
  uint32_t repeats;  // How many such bursts make a measurement's batch.
  bool is_random;    // Kernels and grids are drawn anew for each launch; else twelve repeat.
  enum {
    SCRIPT_NO_EVENTS,
    SCRIPT_DROPPED_EVENTS,
    SCRIPT_CHAINED_EVENTS,  // On an out-of-order queue, each launch waits for the one before.
    SCRIPT_KEPT_EVENTS      // Until the wait. The baseline records one for each launch too.
  } events;
  uint64_t spin_ns;  // Unless 0, every kernel but each twelfth only spins for this long.
  uint64_t pace_ns;  // The host works for this long before each launch.
} script_t;

// Measures it from the first launch until the work is done, checks both results, and reports it.
bool script_compare(bench_t *bench, const char *name, script_t script);

#endif  // TACTUS_TOOLS_BENCH_SCRIPT_H_
