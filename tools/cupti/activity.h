// A kernel, copy or fill, as CUPTI records it.
#ifndef TACTUS_TOOLS_CUPTI_ACTIVITY_H_
#define TACTUS_TOOLS_CUPTI_ACTIVITY_H_

#include <tactus/tactus.h>
#include <time.h>

// In the GPU's nanoseconds; zeros until it has ended, or if CUPTI could not time it.
typedef struct {
  uint64_t start, end;
} raw_span_t;

typedef struct {
  raw_span_t span;
  uint32_t device;
  uint32_t call_id;  // Of the driver call that submitted it.
  // Its kind, name, sizes, bytes and kinds of memory; and in `queue_id` its stream's number.
  tac_command_record_t record;
  uint64_t submit_ns, seen_ns;  // When that call began, and when the record came back.
} activity_t;

// Reads the next one in a buffer. *cursor starts as NULL. Returns false after the last.
bool activity_next(uint8_t *buffer, size_t bytes, void **cursor, activity_t *out_activity);

static inline uint64_t host_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#endif  // TACTUS_TOOLS_CUPTI_ACTIVITY_H_
