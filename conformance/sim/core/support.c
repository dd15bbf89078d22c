#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void *require(void *data) {
  if (!data) {
    (void)fputs("sim: out of memory\n", stderr);
    abort();
  }
  return data;
}

void *sim_allocate(size_t size) {
  return require(calloc(1, size ? size : 1));
}

void *sim_reallocate(void *data, size_t size) {
  return require(realloc(data, size));
}

void *sim_duplicate(const void *data, size_t size) {
  void *copy = sim_allocate(size);
  if (size) memcpy(copy, data, size);
  return copy;
}

uint64_t sim_time_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void sim_time_advance(uint64_t duration_ns) {
  if (sim_clock_skip) {
    sim_clock_skip(duration_ns);
    return;
  }
  // Sleeps are measured on another clock, which may run faster.
  const uint64_t end_ns = sim_time_now_ns() + duration_ns;
  for (uint64_t now_ns = sim_time_now_ns(); now_ns < end_ns; now_ns = sim_time_now_ns()) {
    const struct timespec left = {(time_t)((end_ns - now_ns) / NS_PER_SECOND),
                                  (long)((end_ns - now_ns) % NS_PER_SECOND)};
    nanosleep(&left, NULL);
  }
}
