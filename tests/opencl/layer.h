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

// Replaces an answer of clGetDeviceInfo.
typedef struct {
  cl_device_info name;
  const void *value;
  size_t bytes;
} layer_answer_t;

typedef struct {
  // Set these before the first use of OpenCL.
  bool as_gpu;
  cl_device_svm_capabilities hidden_svm;
  layer_answer_t answers[12];  // See layer_answer().
  bool lists_usm_functions;    // They must never be called.
  // Allocations are only addresses, and fills and copies are counted but not done.
  bool hollow;
  bool starts_only_when_flushed;
  layer_markers_t markers;
  layer_timer_t timer;
  bool no_queued_stamp;

  // These may change at any time.
  _Atomic int64_t clock_offset_ns;   // Added to all stamps, and to a right timer.
  _Atomic int64_t kernel_offset_ns;  // Added to the START and END of kernels.
  atomic_bool kernel_stamps_unwritten;
  _Atomic cl_command_type ends_abnormally;  // All commands of this type do.
  atomic_bool context_is_dead;              // It takes no new queue or kernel.
  atomic_int launch_error;                  // Refuses launches with this.
  atomic_int copy_error;                    // And copies with this.
  // Counts down with each call that can fail. The call that brings it to 0 fails, and is named.
  atomic_long calls_until_failure;
  const char *_Atomic failed_call;

  // What the layer has seen.
  atomic_long live_objects;  // Events, queues, programs, kernels, buffers and SVM allocations.
  atomic_long commands;
  atomic_long barriers;
  atomic_long finishes;
  atomic_long waits_for_unflushed;  // Barriers that wait for a queue that has not been flushed.
  atomic_long timer_reads;
  _Atomic cl_svm_mem_flags svm_flags;    // Of the last allocation.
  _Atomic cl_queue_properties priority;  // Of the last queue that had one.
  atomic_uint indirect_access;           // A bit for each kind of USM that a kernel was let into.
  atomic_long pieces;                    // Hollow fills and copies; the next four describe them.
  _Atomic size_t largest_piece_bytes;
  const char *_Atomic pieces_end;  // Of the last destination.
  const char *_Atomic sources_end;
  atomic_long gaps;                  // Destinations that did not start where the last had ended.
  atomic_long exposed_lists;         // Calls that set CL_KERNEL_EXEC_INFO_SVM_PTRS.
  atomic_long exposed_pointers;      // In the last of them.
  _Atomic cl_kernel exposed_kernel;  // And its kernel.
  atomic_long svm_frees;
} layer_t;

__attribute__((visibility("default"))) extern layer_t layer;

// `value` is not copied.
static inline void layer_answer(cl_device_info name, const void *value, size_t bytes) {
  layer_answer_t *answer = layer.answers;
  while (answer->name) answer++;
  *answer = (layer_answer_t){name, value, bytes};
}

#define LAYER_ANSWER(name, type, ...)          \
  do {                                         \
    static const type value[] = {__VA_ARGS__}; \
    layer_answer(name, value, sizeof value);   \
  } while (0)

#endif  // TACTUS_TESTS_OPENCL_LAYER_H_
