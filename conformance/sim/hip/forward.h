// A libamdhip64.so with AMD's ABI that forwards to whichever libcuda.so.1 is found, real or
// simulated. It runs the HIP adapter as it ships, and says nothing of AMD's own runtime.
//
// SIM_HIP_MAJOR picks the release that it stands for: 5.2, 6.3 or 7.0. What differs between them is
// spelt out here rather than taken from the headers, which may be of any release.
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

// hipMemoryType, renumbered in 6.
enum {
  MEMORY_UNREGISTERED = 0,  // from 6 on
  MEMORY_HOST = SIM_HIP_MAJOR >= 6 ? 1 : 0,
  MEMORY_DEVICE = SIM_HIP_MAJOR >= 6 ? 2 : 1,
  MEMORY_MANAGED = SIM_HIP_MAJOR >= 6 ? 3 : MEMORY_HOST,
  MEMORY_UNIFIED = SIM_HIP_MAJOR >= 6 ? 11 : 3,
};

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

CUDA_MEMCPY3D copy_from_parameters(const hipMemcpy3DParms *parameters);

// Turns a launch's `extra`, if any, into CUDA's five pointers. False if AMD's runtime refuses it.
bool translate_extra(void **kernel_parameters, void **extra, void **out_extra);

// Whether the launch has at most 2^32 - 1 work-items in each dimension, as AMD's packets need.
static inline bool fits_packet(dim3 grid, dim3 block) {
  return (uint64_t)grid.x * block.x <= UINT32_MAX && (uint64_t)grid.y * block.y <= UINT32_MAX &&
         (uint64_t)grid.z * block.z <= UINT32_MAX;
}

#endif
