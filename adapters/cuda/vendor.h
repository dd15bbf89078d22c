// The CUDA driver API in the terms of the stream adapter (common/stream/driver.h). It builds with
// the header of CUDA 12 or 13, and either way runs on every driver from 12.0 on.
#ifndef TACTUS_ADAPTERS_CUDA_VENDOR_H_
#define TACTUS_ADAPTERS_CUDA_VENDOR_H_

#include <cuda.h>
#include <tactus/tactus.h>

// 13 renames these to versions that early drivers of 12 lack. Every driver has the first ones.
#if CUDA_VERSION >= 13000
#undef cuEventElapsedTime
#undef cuMemAdvise
#undef cuMemPrefetchAsync
CUresult cuEventElapsedTime(float *out_milliseconds, CUevent start, CUevent end);
CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice device);
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice device, CUstream stream);
#endif

#if CUDA_VERSION < 12080
CUresult cuEventElapsedTime_v2(float *out_milliseconds, CUevent start, CUevent end);
#endif

#if CUDA_VERSION < 12040
CUresult cuFuncGetName(const char **out_name, CUfunction function);
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *out_offset,
                            size_t *out_bytes);
CUresult cuModuleGetFunctionCount(unsigned *out_count, CUmodule module);
CUresult cuModuleEnumerateFunctions(CUfunction *out_functions, unsigned count, CUmodule module);
#endif

typedef CUresult driver_result_t;
typedef CUdevice driver_device_t;
typedef CUdevice_attribute driver_attribute_t;
typedef CUuuid driver_uuid_t;
typedef CUcontext driver_context_t;
typedef unsigned long long driver_mark_t;  // the context's id
typedef CUmemGenericAllocationHandle driver_physical_t;
typedef CUmemAllocationProp driver_physical_desc_t;
typedef CUmemAccessDesc driver_access_desc_t;
typedef CUdeviceptr driver_address_t;
typedef CUmodule driver_module_t;
typedef CUfunction driver_function_t;
typedef CUstream driver_stream_t;
typedef CUstreamCaptureMode driver_capture_mode_t;
typedef CUstreamCaptureStatus driver_capture_status_t;
typedef CUevent driver_event_t;
typedef CUgraph driver_graph_t;
typedef CUgraphNode driver_node_t;
typedef CUgraphExec driver_executable_t;
typedef CUDA_KERNEL_NODE_PARAMS driver_kernel_node_t;

// Those that an enqueue calls come first, to share a cache line.
#define DRIVER_SYMBOLS(REQUIRED, OPTIONAL)                                        \
  REQUIRED(context_get_id, cuCtxGetId)                                            \
  REQUIRED(context_get, cuCtxGetCurrent)                                          \
  REQUIRED(context_set, cuCtxSetCurrent)                                          \
  REQUIRED(launch, cuLaunchKernel)                                                \
  REQUIRED(event_record, cuEventRecord)                                           \
  REQUIRED(stream_wait, cuStreamWaitEvent)                                        \
  REQUIRED(init, cuInit)                                                          \
  REQUIRED(get_version, cuDriverGetVersion)                                       \
  REQUIRED(error_name, cuGetErrorName)                                            \
  REQUIRED(error_meaning, cuGetErrorString)                                       \
  REQUIRED(device_count, cuDeviceGetCount)                                        \
  REQUIRED(device_get, cuDeviceGet)                                               \
  REQUIRED(device_get_name, cuDeviceGetName)                                      \
  REQUIRED(device_get_uuid, cuDeviceGetUuid_v2)                                   \
  REQUIRED(device_get_pci_address, cuDeviceGetPCIBusId)                           \
  REQUIRED(device_get_memory_bytes, cuDeviceTotalMem)                             \
  REQUIRED(device_get_attribute, cuDeviceGetAttribute)                            \
  REQUIRED(context_retain, cuDevicePrimaryCtxRetain)                              \
  REQUIRED(context_release, cuDevicePrimaryCtxRelease)                            \
  REQUIRED(peer_can_access, cuDeviceCanAccessPeer)                                \
  REQUIRED(peer_enable, cuCtxEnablePeerAccess)                                    \
  REQUIRED(peer_disable, cuCtxDisablePeerAccess)                                  \
  REQUIRED(memory_allocate, cuMemAlloc)                                           \
  REQUIRED(managed_allocate, cuMemAllocManaged)                                   \
  REQUIRED(host_allocate, cuMemHostAlloc)                                         \
  REQUIRED(memory_free, cuMemFree)                                                \
  REQUIRED(memory_free_ordered, cuMemFreeAsync)                                   \
  REQUIRED(host_free, cuMemFreeHost)                                              \
  REQUIRED(memory_get_info, cuMemGetInfo)                                         \
  REQUIRED(memory_advise, cuMemAdvise)                                            \
  REQUIRED(memory_prefetch, cuMemPrefetchAsync)                                   \
  REQUIRED(pointer_get_attributes, cuPointerGetAttributes)                        \
  REQUIRED(virtual_granularity, cuMemGetAllocationGranularity)                    \
  REQUIRED(virtual_reserve, cuMemAddressReserve)                                  \
  REQUIRED(virtual_free, cuMemAddressFree)                                        \
  REQUIRED(physical_create, cuMemCreate)                                          \
  REQUIRED(physical_release, cuMemRelease)                                        \
  REQUIRED(virtual_map, cuMemMap)                                                 \
  REQUIRED(virtual_unmap, cuMemUnmap)                                             \
  REQUIRED(virtual_set_access, cuMemSetAccess)                                    \
  REQUIRED(copy, cuMemcpyAsync)                                                   \
  REQUIRED(copy_strided, cuMemcpy3DAsync)                                         \
  REQUIRED(set_8, cuMemsetD8Async)                                                \
  REQUIRED(set_16, cuMemsetD16Async)                                              \
  REQUIRED(set_32, cuMemsetD32Async)                                              \
  REQUIRED(set_rows_8, cuMemsetD2D8Async)                                         \
  REQUIRED(set_rows_16, cuMemsetD2D16Async)                                       \
  REQUIRED(set_rows_32, cuMemsetD2D32Async)                                       \
  REQUIRED(module_load, cuModuleLoadDataEx)                                       \
  REQUIRED(module_unload, cuModuleUnload)                                         \
  REQUIRED(module_get_function, cuModuleGetFunction)                              \
  REQUIRED(module_get_global, cuModuleGetGlobal)                                  \
  OPTIONAL(module_count_functions, cuModuleGetFunctionCount)                      \
  OPTIONAL(module_list_functions, cuModuleEnumerateFunctions)                     \
  REQUIRED(link_create, cuLinkCreate)                                             \
  REQUIRED(link_add, cuLinkAddData)                                               \
  REQUIRED(link_complete, cuLinkComplete)                                         \
  REQUIRED(link_destroy, cuLinkDestroy)                                           \
  REQUIRED(function_get_attribute, cuFuncGetAttribute)                            \
  REQUIRED(function_set_attribute, cuFuncSetAttribute)                            \
  REQUIRED(function_get_module, cuFuncGetModule)                                  \
  OPTIONAL(function_get_name, cuFuncGetName)                                      \
  OPTIONAL(function_get_parameter, cuFuncGetParamInfo)                            \
  REQUIRED(function_resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  REQUIRED(function_best_block, cuOccupancyMaxPotentialBlockSize)                 \
  REQUIRED(launch_cooperative, cuLaunchCooperativeKernel)                         \
  REQUIRED(stream_priority_range, cuCtxGetStreamPriorityRange)                    \
  REQUIRED(stream_create, cuStreamCreateWithPriority)                             \
  REQUIRED(stream_destroy, cuStreamDestroy)                                       \
  REQUIRED(stream_get_context, cuStreamGetCtx)                                    \
  REQUIRED(stream_query, cuStreamQuery)                                           \
  REQUIRED(stream_synchronize, cuStreamSynchronize)                               \
  REQUIRED(stream_is_capturing, cuStreamIsCapturing)                              \
  REQUIRED(capture_begin, cuStreamBeginCapture)                                   \
  REQUIRED(capture_end, cuStreamEndCapture)                                       \
  REQUIRED(exchange_capture_mode, cuThreadExchangeStreamCaptureMode)              \
  REQUIRED(event_create, cuEventCreate)                                           \
  REQUIRED(event_destroy, cuEventDestroy)                                         \
  REQUIRED(event_synchronize, cuEventSynchronize)                                 \
  REQUIRED(event_query, cuEventQuery)                                             \
  OPTIONAL(event_elapsed_quickly, cuEventElapsedTime_v2)                          \
  REQUIRED(event_elapsed, cuEventElapsedTime)                                     \
  REQUIRED(graph_create, cuGraphCreate)                                           \
  REQUIRED(graph_destroy, cuGraphDestroy)                                         \
  REQUIRED(graph_add_empty, cuGraphAddEmptyNode)                                  \
  REQUIRED(graph_add_kernel, cuGraphAddKernelNode)                                \
  REQUIRED(graph_add_copy, cuGraphAddMemcpyNode)                                  \
  REQUIRED(graph_add_set, cuGraphAddMemsetNode)                                   \
  REQUIRED(graph_add_child, cuGraphAddChildGraphNode)                             \
  REQUIRED(graph_add_record, cuGraphAddEventRecordNode)                           \
  REQUIRED(graph_destroy_node, cuGraphDestroyNode)                                \
  REQUIRED(graph_instantiate, cuGraphInstantiateWithFlags)                        \
  REQUIRED(executable_destroy, cuGraphExecDestroy)                                \
  REQUIRED(executable_set_kernel, cuGraphExecKernelNodeSetParams)                 \
  REQUIRED(executable_set_event, cuGraphExecEventRecordNodeSetEvent)              \
  REQUIRED(executable_launch, cuGraphLaunch)

#define DRIVER_FACTS(FACT)                                                       \
  FACT(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                      \
  FACT(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                      \
  FACT(compute_mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)                           \
  FACT(multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)                \
  FACT(warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE)                                 \
  FACT(block_size, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                    \
  FACT(block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)                             \
  FACT(block_y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)                             \
  FACT(block_z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)                             \
  FACT(grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)                               \
  FACT(grid_y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)                               \
  FACT(grid_z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)                               \
  FACT(shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)      \
  FACT(group_registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)             \
  FACT(constant_bytes, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)                \
  FACT(cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)                           \
  FACT(max_pitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH)                                 \
  FACT(clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE)                                \
  FACT(memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)                  \
  FACT(memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)             \
  FACT(error_correction, CU_DEVICE_ATTRIBUTE_ECC_ENABLED)                        \
  FACT(integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED)                               \
  FACT(maps_host_memory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY)                \
  FACT(managed_memory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY)                       \
  FACT(concurrent_managed_access, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) \
  FACT(pageable_access, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)              \
  FACT(host_atomics, CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)           \
  FACT(concurrent_kernels, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS)               \
  FACT(cooperative_launch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)               \
  FACT(memory_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)                 \
  FACT(virtual_memory, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)  \
  FACT(pci_ids, (CUdevice_attribute)139) /* GPU_PCI_DEVICE_ID, from 12.8 on */

#define DRIVER_SUCCESS CUDA_SUCCESS
#define DRIVER_NOT_READY CUDA_ERROR_NOT_READY
#define DRIVER_INVALID_VALUE CUDA_ERROR_INVALID_VALUE
#define DRIVER_OUT_OF_MEMORY CUDA_ERROR_OUT_OF_MEMORY
#define DRIVER_NO_DEVICE CUDA_ERROR_NO_DEVICE
#define DRIVER_INVALID_DEVICE CUDA_ERROR_INVALID_DEVICE
#define DRIVER_NOT_FOUND CUDA_ERROR_NOT_FOUND
#define DRIVER_PEER_ENABLED CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
#define DRIVER_PEER_NOT_ENABLED CUDA_ERROR_PEER_ACCESS_NOT_ENABLED
#define DRIVER_TOO_MANY_GROUPS CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
#define DRIVER_OUT_OF_RESOURCES CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
#define DRIVER_CAPTURE_IMPLICIT CUDA_ERROR_STREAM_CAPTURE_IMPLICIT
#define DRIVER_CAPTURE_SPOILED CUDA_ERROR_STREAM_CAPTURE_INVALIDATED

#define DRIVER_NO_CONTEXT NULL
#define DRIVER_RESET_CALLS "cuDevicePrimaryCtxReset or cudaDeviceReset"
#define DRIVER_COMPUTE_PROHIBITED CU_COMPUTEMODE_PROHIBITED
#define DRIVER_STREAM_NON_BLOCKING CU_STREAM_NON_BLOCKING
#define DRIVER_STREAM_PER_THREAD CU_STREAM_PER_THREAD
#define DRIVER_CAPTURE_RELAXED CU_STREAM_CAPTURE_MODE_RELAXED
#define DRIVER_CAPTURE_NONE CU_STREAM_CAPTURE_STATUS_NONE
#define DRIVER_EVENT_TIMED CU_EVENT_DEFAULT
#define DRIVER_EVENT_UNTIMED CU_EVENT_DISABLE_TIMING
#define DRIVER_HOST_MEMORY_FLAGS (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)
#define DRIVER_MANAGED_MEMORY_FLAGS CU_MEM_ATTACH_GLOBAL
#define DRIVER_HOST_ORDINAL CU_DEVICE_CPU
#define DRIVER_SET_READ_MOSTLY CU_MEM_ADVISE_SET_READ_MOSTLY
#define DRIVER_UNSET_READ_MOSTLY CU_MEM_ADVISE_UNSET_READ_MOSTLY
#define DRIVER_SET_LOCATION CU_MEM_ADVISE_SET_PREFERRED_LOCATION
#define DRIVER_UNSET_LOCATION CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION
#define DRIVER_SET_ACCESSED_BY CU_MEM_ADVISE_SET_ACCESSED_BY
#define DRIVER_UNSET_ACCESSED_BY CU_MEM_ADVISE_UNSET_ACCESSED_BY
#define DRIVER_GRANULARITY_MINIMUM CU_MEM_ALLOC_GRANULARITY_MINIMUM
#define DRIVER_GRANULARITY_RECOMMENDED CU_MEM_ALLOC_GRANULARITY_RECOMMENDED
#define DRIVER_PHYSICAL_PINNED CU_MEM_ALLOCATION_TYPE_PINNED
#define DRIVER_LOCATION_DEVICE CU_MEM_LOCATION_TYPE_DEVICE
#define DRIVER_ACCESS_NONE CU_MEM_ACCESS_FLAGS_PROT_NONE
#define DRIVER_ACCESS_READ CU_MEM_ACCESS_FLAGS_PROT_READ
#define DRIVER_ACCESS_READ_WRITE CU_MEM_ACCESS_FLAGS_PROT_READWRITE
#define DRIVER_FUNCTION_BLOCK_SIZE CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
#define DRIVER_FUNCTION_REGISTERS CU_FUNC_ATTRIBUTE_NUM_REGS
#define DRIVER_FUNCTION_SHARED_BYTES CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
#define DRIVER_FUNCTION_PRIVATE_BYTES CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES

// How long after its time stamp an event may still read as pending. The device writes both in one
// go, so this allows only for the way across the bus.
#define DRIVER_STATUS_LAG_NS 5000U
// An event that follows a download goes to a copy engine's queues, which kernels do not hold up.
#define DRIVER_PROBES_COPY_ENGINE 1
// What kernels print is shown by a wait for any event, and never by a query.
#define DRIVER_HOLDS_OUTPUT true
// The largest upload of pageable memory that returns without waiting for the device.
#define DRIVER_STAGED_BYTES 65536U
// The widest element of a set of several rows.
#define DRIVER_STRIDED_SET_BYTES 4U
// How many repeats of a pattern such sets write. They are one element wide, so too slow for more.
#define DRIVER_SEEDED_REPEATS 16384U
#define DRIVER_MANAGED_IS_OF_HOST false
#define DRIVER_SETS_HOST_MEMORY true
#define DRIVER_PREFETCH_WAITS false
#define DRIVER_GRAPHS_BRANCH true
#define DRIVER_UPDATES_GRAPHS true
#define DRIVER_MAX_GLOBAL_SIZE UINT64_MAX
#define DRIVER_MAX_GRAPH_COMMANDS TAC_MAX_GRAPH_NODES

// The driver keeps no last error.
static inline void vendor_forget(CUresult result) {
  (void)result;
}

// Once it has shut down, the driver says so itself.
static inline tac_status_t vendor_check_running(void) {
  return TAC_OK;
}

static inline void *vendor_native_context(CUcontext context) {
  return context;
}

#endif  // TACTUS_ADAPTERS_CUDA_VENDOR_H_
