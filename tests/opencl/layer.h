// An OpenCL layer (OPENCL_LAYERS) that gives a real runtime the quirks of others, counts its calls
// and objects, and fails calls on request. A test links it to reach `layer`.
#ifndef TACTUS_TESTS_OPENCL_LAYER_H_
#define TACTUS_TESTS_OPENCL_LAYER_H_

#include <CL/cl.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef enum {
  MARKERS_RIGHT,
  MARKERS_ZERO,   // NVIDIA's barriers on an in-order queue.
  MARKERS_STALE,  // NVIDIA's on an out-of-order queue: the stamps of something long past.
  MARKERS_EARLY,  // Intel's GPUs: stamped when enqueued, not after the earlier work.
} layer_markers_t;

typedef enum {
  TIMER_NATIVE,
  TIMER_FAILS,
  TIMER_RIGHT,          // Reads the profiling clock, if the runtime's is CLOCK_MONOTONIC_RAW.
  TIMER_ANOTHER_CLOCK,  // Succeeds, a minute away from it.
} layer_timer_t;

typedef struct {
  // Set these before the first use of OpenCL.
  bool as_gpu;
  cl_device_svm_capabilities hidden_svm;
  const char *device_version;             // Or NULL for the runtime's.
  cl_device_atomic_capabilities atomics;  // Or 0 for the runtime's.
  bool starts_only_when_flushed;
  layer_markers_t markers;
  layer_timer_t timer;
  bool no_queued_stamp;

  // These may change at any time.
  _Atomic int64_t clock_offset_ns;   // Added to all stamps, and to a right timer.
  _Atomic int64_t kernel_offset_ns;  // Added to the START and END of kernels.
  atomic_bool kernel_stamps_unwritten;
  atomic_bool kernels_end_abnormally;
  // Counts down with each call that can fail. The call that brings it to 0 fails, and is named.
  atomic_long calls_until_failure;
  const char *_Atomic failed_call;

  // What the layer has seen.
  atomic_long live_objects;  // Events, queues, programs, kernels and SVM allocations.
  atomic_long commands;
  atomic_long timer_reads;
  atomic_long exposed_lists;     // Calls that set CL_KERNEL_EXEC_INFO_SVM_PTRS.
  atomic_long exposed_pointers;  // In the last of them.
} layer_t;

__attribute__((visibility("default"))) extern layer_t layer;

#endif  // TACTUS_TESTS_OPENCL_LAYER_H_
