// The simulated libcuda.so.1: what its files share.
//
// It follows NVIDIA's driver API reference. A bad value is only an error. What the reference
// forbids or leaves undefined is also logged as a misuse, and so is any use of a default stream.
#ifndef TACTUS_SIM_CUDA_DRIVER_H
#define TACTUS_SIM_CUDA_DRIVER_H

// With these, cuda.h renames nothing that has several versions, and declares and exports them all.
#define __CUDA_API_VERSION_INTERNAL
#define __CUDA_API_PUSH_VISIBILITY_DEFAULT
#include <cuda.h>
#include <pthread.h>

#include "sim_driver.h"

enum {
  DEVICE_COUNT = 2,
  MULTIPROCESSOR_COUNT = 4,
  WARP_SIZE = 32,
  MAX_BLOCK_THREADS = 1024,
  MAX_BLOCK_Z = 64,
  MAX_GRID_X = INT32_MAX,
  MAX_GRID_YZ = 65535,
  MULTIPROCESSOR_THREADS = 2048,
  MULTIPROCESSOR_BLOCKS = 16,
  SHARED_BYTES = 48 << 10,
  SHARED_BYTES_OPT_IN = 96 << 10,
  MAX_PITCH = INT32_MAX,
  GREATEST_PRIORITY = -5,
};
#define DEVICE_MEMORY_BYTES ((size_t)4 << 30)

// Returns from the function unless `call` succeeds.
#define TRY(call)                            \
  do {                                       \
    const CUresult tried = (call);           \
    if (tried != CUDA_SUCCESS) return tried; \
  } while (0)

// Returns CUDA_ERROR_INVALID_VALUE from the function unless `condition` holds.
#define VALID(condition) TRY((condition) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

typedef enum call_needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } call_needs;

// Opens every entry point: counts the call, and returns an injected fault or an unmet need.
#define BEGIN(needs)                                      \
  static sim_function this_function = {.name = __func__}; \
  TRY(call_begin(&this_function, needs))

CUresult call_begin(sim_function *function, call_needs needs);

// For the calls that are not allowed beside a stream capture.
CUresult capture_check(void);

static inline void *as_pointer(CUdeviceptr address) {
  return (void *)(uintptr_t)address;
}

// ---- Devices and contexts.

CUresult device_check(CUdevice device);

// Never freed, so that what was made in it can tell that it is gone.
typedef struct context {
  CUcontext handle;
  CUdevice ordinal;
  sim_device *device;
  atomic_bool destroyed;
  atomic_bool peer_enabled[DEVICE_COUNT];
  struct context *next;
} context;

// NULL if the thread has none.
context *context_current(void);
// Fails for a destroyed context, and with the sticky error for one whose device is lost.
CUresult context_check(const context *checked);
CUresult context_get(CUcontext handle, context **out_context);
// Whether `owner` is a context of this driver.
bool context_exists(const void *owner);
// Waits for all the work of the context's device.
CUresult context_synchronize(const context *waited);
CUresult wait_to_result(sim_wait_result result);

// ---- Work: an immutable launch, copy, fill or host function, run once or by many graph launches.

// The first member of a block from work_create.
typedef struct work {
  _Atomic size_t references;
  sim_command_kind kind;
  void (*run)(const struct work *self);
} work;

// A zeroed block of `size` bytes, with one reference.
void *work_create(size_t size, sim_command_kind kind, void (*run)(const work *self));
work *work_retain(work *retained);
// NULL is ignored.
void work_release(work *released);
// Takes over one reference.
void work_submit(work *submitted, sim_stream *queue, bool unbounded);

CUresult work_create_launch(const CUDA_KERNEL_NODE_PARAMS *parameters, bool cooperative,
                            work **out_work, context **out_context);
CUresult work_create_copy(const CUDA_MEMCPY3D *parameters, work **out_work);
CUresult work_create_fill(const CUDA_MEMSET_NODE_PARAMS *parameters, work **out_work);

// ---- Streams.

typedef struct stream {
  context *owner;
  sim_stream *queue;
} stream;

CUresult stream_get(CUstream handle, stream **out_stream);
// As stream_get, for work that runs in the current context, which must be the stream's.
CUresult stream_get_current(CUstream handle, stream **out_stream);

// ---- Memory.

// Finds the allocation or module global of this driver that holds `pointer`.
bool memory_find(const void *pointer, sim_allocation *out_allocation);
bool module_find_global(const void *pointer, sim_allocation *out_allocation);

#endif
