// HIP's names for what stream.c uses.
#ifndef TACTUS_TOOLS_BENCH_RAW_HIP_VENDOR_H_
#define TACTUS_TOOLS_BENCH_RAW_HIP_VENDOR_H_

#include <hip/hip_runtime_api.h>

#include "bench/raw/raw.h"

#define VENDOR_TABLE raw_hip
#define VENDOR_BACKEND "hip"
#define VENDOR_SONAMES "libamdhip64.so.7", "libamdhip64.so.6"
#define VENDOR_THREAD_STATE "the device is the thread's HIP device"
#define VENDOR_UNTIMED hipEventDisableTiming

#define NAME(name) hip##name
#define GET_DEVICE_COUNT hipGetDeviceCount
#define EVENT_CREATE hipEventCreateWithFlags
#define LAUNCH_KERNEL hipModuleLaunchKernel
#define VENDOR_SYMBOLS(X) X(hipSetDevice) X(hipMemcpyAsync)

// A thread always has a device, and starts with the first.
#define BIND(native) CALL(hipSetDevice, (native) ? (int)(intptr_t)(native)->device : 0)
#define UPLOAD(to, from, bytes, stream) \
  CALL(hipMemcpyAsync, to, from, bytes, hipMemcpyHostToDevice, stream)
#define DOWNLOAD(to, from, bytes, stream) \
  CALL(hipMemcpyAsync, to, from, bytes, hipMemcpyDeviceToHost, stream)

typedef hipEvent_t event_t;
typedef hipGraph_t graph_t;
typedef hipGraphExec_t executable_t;
typedef hipGraphNode_t node_t;
typedef hipKernelNodeParams kernel_node_t;

static inline kernel_node_t one_item_node(void *kernel) {
  return (kernel_node_t){.func = kernel, .gridDim = {1, 1, 1}, .blockDim = {1, 1, 1}};
}

#endif  // TACTUS_TOOLS_BENCH_RAW_HIP_VENDOR_H_
