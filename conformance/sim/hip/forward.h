// A libamdhip64.so.7 with AMD's ABI that forwards to whichever libcuda.so.1 is found, real or
// simulated. It serves where AMD's own runtime over sim/hsa cannot: with nothing downloaded, under
// the sanitizers, and with injected faults and clocks. It has the faults of both 6 and 7.
//
// Handles are the CUDA driver's, and the two share the numbers of their error codes.
#ifndef TACTUS_SIM_HIP_FORWARD_H
#define TACTUS_SIM_HIP_FORWARD_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

// For what the headers may not declare.
#define EXPORT __attribute__((visibility("default")))

// Starts the runtime if need be.
CUresult runtime_start(void);
// Pushes the context of the thread's HIP device.
CUresult runtime_enter(void);
// Pops it again, so that the thread's own CUDA context is as it was, and ends the call.
hipError_t runtime_leave(CUresult result);
// Ends a call: keeps its result for hipGetLastError.
hipError_t runtime_finish(unsigned result);
// Between runtime_enter and runtime_leave, the context that was pushed.
CUcontext runtime_current_context(void);

// The whole body of an entry point: returns `call`, made on the thread's HIP device.
#define FORWARD(call)                       \
  const CUresult entered = runtime_enter(); \
  return entered == CUDA_SUCCESS ? runtime_leave(call) : runtime_finish(entered)

// The same, for a call that needs no context.
#define FORWARD_ANYWHERE(call)              \
  const CUresult started = runtime_start(); \
  return runtime_finish(started == CUDA_SUCCESS ? (call) : started)

// Returns hipErrorInvalidValue from an entry point unless `condition` holds.
#define VALID(condition) \
  if (!(condition)) return runtime_finish(hipErrorInvalidValue)

static inline CUdeviceptr as_address(const void *pointer) {
  return (uintptr_t)pointer;
}

// Kept beside a CUDA handle from note_create() to note_destroy(). Any other handle's is zeros.
typedef struct {
  void *last;    // an event's stream, or a graph's newest node
  size_t nodes;  // of a graph
  bool is_untimed, is_capturing;
} note_t;

void note_create(const void *object);
void note_set(const void *object, note_t note);
note_t note_get(const void *object);
void note_destroy(const void *object);

// Whether the launch has at most 2^32 - 1 work-items in each dimension, as AMD's packets need.
static inline bool fits_packet(dim3 grid, dim3 block) {
  return (uint64_t)grid.x * block.x <= UINT32_MAX && (uint64_t)grid.y * block.y <= UINT32_MAX &&
         (uint64_t)grid.z * block.z <= UINT32_MAX;
}

#endif
