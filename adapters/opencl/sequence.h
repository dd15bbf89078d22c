// The native commands that one command becomes, on an in-order queue. The first takes the wait
// list and gives the start time; the last gives the end time and completion.
#ifndef TACTUS_ADAPTERS_OPENCL_SEQUENCE_H_
#define TACTUS_ADAPTERS_OPENCL_SEQUENCE_H_

#include "driver.h"

// Each holds a reference, or is NULL.
typedef struct {
  cl_event first;  // Only where it is not also the last.
  cl_event last;
} ocl_span_t;

void ocl_span_release(ocl_span_t *span);

typedef struct {
  tac_adapter_device_t *device;
  cl_command_queue queue;
  const cl_event *waits;  // NULL if there are none, and after the first command.
  cl_uint wait_count;
  bool wants_events;
  bool may_block;
  bool started;  // Something has been enqueued.
  cl_event newest;
  ocl_span_t span;  // The caller's to release, also after a failure.
} ocl_sequence_t;

// The last three arguments of a clEnqueue call, whose result goes to ocl_sequence_advance().
#define OCL_SEQUENCE_EVENTS(sequence) \
  (sequence)->wait_count, (sequence)->waits, (sequence)->wants_events ? &(sequence)->newest : NULL

tac_status_t ocl_sequence_advance(ocl_sequence_t *sequence, const char *call, cl_int error);

tac_status_t ocl_sequence_copy(ocl_sequence_t *sequence, void *destination, const void *source,
                               size_t bytes);

#define OCL_MAX_PATTERN_BYTES 128

// The driver's own fill. The pattern's size is a power of two up to OCL_MAX_PATTERN_BYTES, and the
// destination is the driver's memory, aligned to that size.
tac_status_t ocl_sequence_fill(ocl_sequence_t *sequence, void *destination, const void *pattern,
                               size_t pattern_bytes, size_t bytes);

// A command that does nothing, for its times. Those of markers and barriers can be zero, stale or
// earlier than the work before them, so this is a fill of four bytes.
tac_status_t ocl_sequence_stamp(ocl_sequence_t *sequence);

// A command that does nothing, and whose times mean nothing.
tac_status_t ocl_sequence_mark(ocl_sequence_t *sequence);

#endif  // TACTUS_ADAPTERS_OPENCL_SEQUENCE_H_
