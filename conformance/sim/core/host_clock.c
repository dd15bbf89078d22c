// Linked into a test executable, this stands in for the C library's clock_gettime throughout the
// process, so that sim_time_advance can move CLOCK_MONOTONIC_RAW. Other clocks stay real: time-outs
// and sleeps are measured on them.
#include <dlfcn.h>
#include <time.h>

#include "support.h"

typedef int clock_function(clockid_t clock, struct timespec *out_time);

static _Atomic uint64_t skipped_ns;
static _Atomic(clock_function *) next_clock_gettime;

void sim_clock_skip(uint64_t duration_ns) {
  skipped_ns += duration_ns;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
SIM_API int clock_gettime(clockid_t clock, struct timespec *out_time) {
  // Relaxed, so that reading the clock hides no data race from ThreadSanitizer.
  clock_function *next = atomic_load_explicit(&next_clock_gettime, memory_order_relaxed);
  if (!next) {
    next = (clock_function *)dlsym(RTLD_NEXT, "clock_gettime");
    atomic_store_explicit(&next_clock_gettime, next, memory_order_relaxed);
  }
  const int result = next(clock, out_time);
  if (result != 0 || clock != CLOCK_MONOTONIC_RAW) return result;
  const uint64_t ns =
      (uint64_t)out_time->tv_nsec + atomic_load_explicit(&skipped_ns, memory_order_relaxed);
  out_time->tv_sec += (time_t)(ns / NS_PER_SECOND);
  out_time->tv_nsec = (long)(ns % NS_PER_SECOND);
  return 0;
}
