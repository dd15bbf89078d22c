// Pairs of host time and the clock behind a device's profiling stamps.
//
// That clock is whatever the driver likes. clGetDeviceAndHostTimer may fail, or read another one,
// and a CPU runtime uses one of the host's. So each such source counts only while a probe, a tiny
// command between two readings of it, has its stamps between them. With no source left, the probe
// itself is the sample.
#ifndef TACTUS_ADAPTERS_OPENCL_CLOCK_H_
#define TACTUS_ADAPTERS_OPENCL_CLOCK_H_

#include "sequence.h"

// Starts as zeros. Only ocl_clock_sample() uses it, and calls of that come one at a time.
typedef struct {
  cl_command_queue queue;
  ocl_span_t probe;     // The last one. While it is pending no other is enqueued.
  unsigned sources;     // A bit for each that no probe has refuted.
  bool checked;         // A probe has tested them.
  uint64_t attempt_ns;  // When the last probe was tried.
} ocl_clock_t;

tac_status_t ocl_clock_sample(tac_adapter_device_t *device, tac_adapter_clock_sample_t *out_sample);

#endif  // TACTUS_ADAPTERS_OPENCL_CLOCK_H_
