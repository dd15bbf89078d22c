// CUDA's names for what stream.c uses.
#ifndef TACTUS_TOOLS_BENCH_RAW_CUDA_VENDOR_H_
#define TACTUS_TOOLS_BENCH_RAW_CUDA_VENDOR_H_

#include <cuda.h>

#include "bench/raw/raw.h"

#define VENDOR_TABLE raw_cuda
#define VENDOR_BACKEND "cuda"
#define VENDOR_SONAMES "libcuda.so.1"
#define VENDOR_THREAD_STATE "the device's CUDA context is current, except in launch-unbound"
#define VENDOR_UNTIMED CU_EVENT_DISABLE_TIMING

#define NAME(name) cu##name
#define GET_DEVICE_COUNT cuDeviceGetCount
#define EVENT_CREATE cuEventCreate
#define LAUNCH_KERNEL cuLaunchKernel
// clang-format off
#define VENDOR_SYMBOLS(X)                                                          \
  X(cuCtxSetCurrent) X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuMemcpyHtoDAsync)   \
  X(cuMemcpyDtoHAsync) X(cuMemAllocAsync) X(cuMemFreeAsync)                        \
  X(cuDeviceGetDefaultMemPool) X(cuMemPoolSetAttribute)
// clang-format on

#define BIND(native) CALL(cuCtxSetCurrent, (native) ? (native)->context : NULL)
#define PUSH_CONTEXT(native) CALL(cuCtxPushCurrent, (native)->context)
#define POP_CONTEXT() CALL(cuCtxPopCurrent, &(CUcontext){0})
#define UPLOAD(to, from, ...) CALL(cuMemcpyHtoDAsync, (uintptr_t)(to), from, __VA_ARGS__)
#define DOWNLOAD(to, from, ...) CALL(cuMemcpyDtoHAsync, to, (uintptr_t)(from), __VA_ARGS__)
#define ALLOCATE_IN_ORDER cuMemAllocAsync
#define FREE_IN_ORDER cuMemFreeAsync
#define GET_POOL(pool, native) \
  CALL(cuDeviceGetDefaultMemPool, pool, (int)(intptr_t)(native)->device)
#define SET_POOL_KEEP(pool, bytes) \
  CALL(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){bytes})

typedef CUdeviceptr address_t;
typedef CUmemoryPool memory_pool_t;
typedef CUevent event_t;
typedef CUgraph graph_t;
typedef CUgraphExec executable_t;
typedef CUgraphNode node_t;
typedef CUDA_KERNEL_NODE_PARAMS kernel_node_t;

static inline kernel_node_t one_item_node(void *kernel) {
  return (kernel_node_t){.func = kernel,
                         .gridDimX = 1,
                         .gridDimY = 1,
                         .gridDimZ = 1,
                         .blockDimX = 1,
                         .blockDimY = 1,
                         .blockDimZ = 1};
}

#endif  // TACTUS_TOOLS_BENCH_RAW_CUDA_VENDOR_H_
