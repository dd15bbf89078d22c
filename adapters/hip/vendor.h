// AMD's HIP runtime in the terms of the stream adapter (common/stream/driver.h). It builds with the
// headers of any release from 5.2 on, and runs on 6 and 7. So it takes from the headers only
// what these agree on; vendor.c spells out the rest.
#ifndef TACTUS_ADAPTERS_HIP_VENDOR_H_
#define TACTUS_ADAPTERS_HIP_VENDOR_H_

// The headers of 5 give these two a struct of another layout, so they are declared below.
#define hipMemCreate header_hipMemCreate
#define hipMemGetAllocationGranularity header_hipMemGetAllocationGranularity
#include <hip/hip_runtime_api.h>
#undef hipMemCreate
#undef hipMemGetAllocationGranularity
#include <stdatomic.h>

#include "support.h"

// From 6 on the header renames this to a version with another layout. The plain symbol keeps 5's.
#ifdef hipGetDeviceProperties
#undef hipGetDeviceProperties
hipError_t hipGetDeviceProperties(void *out_properties, int device);
#endif

// NOLINTNEXTLINE(readability-redundant-declaration): early releases of 5 lack it.
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                            unsigned gridDimZ, unsigned blockDimX,
                                            unsigned blockDimY, unsigned blockDimZ,
                                            unsigned sharedMemBytes, hipStream_t stream,
                                            void **kernelParams);

// hipMemAllocationProp since 6.
typedef struct {
  hipMemAllocationType type;
  hipMemAllocationHandleType handle_types;
  hipMemLocation location;
  void *unused[2];
} driver_physical_desc_t;

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *out_handle, size_t bytes,
                        const driver_physical_desc_t *desc, unsigned long long flags);
hipError_t hipMemGetAllocationGranularity(size_t *out_bytes, const driver_physical_desc_t *desc,
                                          hipMemAllocationGranularity_flags which);

typedef hipError_t driver_result_t;
typedef hipDevice_t driver_device_t;
typedef hipDeviceAttribute_t driver_attribute_t;
typedef hipUUID driver_uuid_t;
typedef int driver_context_t;  // a thread has a current device, by its ordinal
typedef struct {
  void *pointer;
  uint64_t id;
} driver_mark_t;  // an allocation that is never used
typedef hipMemGenericAllocationHandle_t driver_physical_t;
typedef hipMemAccessDesc driver_access_desc_t;
typedef hipDeviceptr_t driver_address_t;
typedef hipModule_t driver_module_t;
typedef hipFunction_t driver_function_t;
typedef hipStream_t driver_stream_t;
typedef hipStreamCaptureMode driver_capture_mode_t;
typedef hipStreamCaptureStatus driver_capture_status_t;
typedef hipEvent_t driver_event_t;
typedef hipGraph_t driver_graph_t;
typedef hipGraphNode_t driver_node_t;
typedef hipGraphExec_t driver_executable_t;
typedef hipKernelNodeParams driver_kernel_node_t;

// Those that an enqueue calls come first, to share a cache line.
#define DRIVER_SYMBOLS(REQUIRED, OPTIONAL)                                               \
  REQUIRED(pointer_get_attribute, hipPointerGetAttribute)                                \
  REQUIRED(context_get, hipGetDevice)                                                    \
  REQUIRED(context_set, hipSetDevice)                                                    \
  REQUIRED(launch, hipModuleLaunchKernel)                                                \
  REQUIRED(event_record, hipEventRecord)                                                 \
  REQUIRED(stream_wait, hipStreamWaitEvent)                                              \
  REQUIRED(init, hipInit)                                                                \
  REQUIRED(get_version, hipRuntimeGetVersion)                                            \
  REQUIRED(error_name, hipGetErrorName)                                                  \
  REQUIRED(error_meaning, hipGetErrorString)                                             \
  REQUIRED(take_last_error, hipGetLastError)                                             \
  REQUIRED(device_count, hipGetDeviceCount)                                              \
  REQUIRED(device_get, hipDeviceGet)                                                     \
  REQUIRED(device_get_name, hipDeviceGetName)                                            \
  REQUIRED(device_get_uuid, hipDeviceGetUuid)                                            \
  REQUIRED(device_get_pci_address, hipDeviceGetPCIBusId)                                 \
  REQUIRED(device_get_memory_bytes, hipDeviceTotalMem)                                   \
  REQUIRED(device_get_attribute, hipDeviceGetAttribute)                                  \
  REQUIRED(device_get_properties, hipGetDeviceProperties)                                \
  REQUIRED(peer_can_access, hipDeviceCanAccessPeer)                                      \
  REQUIRED(peer_enable, hipDeviceEnablePeerAccess)                                       \
  REQUIRED(peer_disable, hipDeviceDisablePeerAccess)                                     \
  REQUIRED(memory_allocate, hipMalloc)                                                   \
  REQUIRED(managed_allocate, hipMallocManaged)                                           \
  REQUIRED(host_allocate, hipHostMalloc)                                                 \
  REQUIRED(memory_free, hipFree)                                                         \
  REQUIRED(host_free, hipHostFree)                                                       \
  REQUIRED(memory_get_info, hipMemGetInfo)                                               \
  REQUIRED(memory_advise, hipMemAdvise)                                                  \
  REQUIRED(memory_prefetch, hipMemPrefetchAsync)                                         \
  REQUIRED(pointer_get_attributes, hipPointerGetAttributes)                              \
  REQUIRED(memory_get_range, hipMemGetAddressRange)                                      \
  OPTIONAL(virtual_granularity, hipMemGetAllocationGranularity)                          \
  OPTIONAL(virtual_reserve, hipMemAddressReserve)                                        \
  OPTIONAL(virtual_free, hipMemAddressFree)                                              \
  OPTIONAL(physical_create, hipMemCreate)                                                \
  OPTIONAL(physical_release, hipMemRelease)                                              \
  OPTIONAL(virtual_map, hipMemMap)                                                       \
  OPTIONAL(virtual_unmap, hipMemUnmap)                                                   \
  OPTIONAL(virtual_set_access, hipMemSetAccess)                                          \
  REQUIRED(copy, hipMemcpyAsync)                                                         \
  REQUIRED(copy_rows, hipMemcpy2DAsync)                                                  \
  REQUIRED(copy_slices, hipMemcpy3DAsync)                                                \
  REQUIRED(set_8, hipMemsetD8Async)                                                      \
  REQUIRED(set_16, hipMemsetD16Async)                                                    \
  REQUIRED(set_32, hipMemsetD32Async)                                                    \
  REQUIRED(set_rows_8, hipMemset2DAsync)                                                 \
  REQUIRED(module_load, hipModuleLoadData)                                               \
  REQUIRED(module_unload, hipModuleUnload)                                               \
  REQUIRED(module_get_function, hipModuleGetFunction)                                    \
  REQUIRED(module_get_global, hipModuleGetGlobal)                                        \
  REQUIRED(function_get_attribute, hipFuncGetAttribute)                                  \
  OPTIONAL(function_get_name, hipKernelNameRef)                                          \
  REQUIRED(function_resident_blocks, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor) \
  REQUIRED(function_best_block, hipModuleOccupancyMaxPotentialBlockSize)                 \
  OPTIONAL(launch_cooperative, hipModuleLaunchCooperativeKernel)                         \
  REQUIRED(stream_priority_range, hipDeviceGetStreamPriorityRange)                       \
  REQUIRED(stream_create, hipStreamCreateWithPriority)                                   \
  REQUIRED(stream_destroy, hipStreamDestroy)                                             \
  REQUIRED(stream_query, hipStreamQuery)                                                 \
  REQUIRED(stream_synchronize, hipStreamSynchronize)                                     \
  REQUIRED(stream_is_capturing, hipStreamIsCapturing)                                    \
  OPTIONAL(capture_begin, hipStreamBeginCapture)                                         \
  OPTIONAL(capture_end, hipStreamEndCapture)                                             \
  REQUIRED(exchange_capture_mode, hipThreadExchangeStreamCaptureMode)                    \
  REQUIRED(event_create, hipEventCreateWithFlags)                                        \
  REQUIRED(event_destroy, hipEventDestroy)                                               \
  REQUIRED(event_synchronize, hipEventSynchronize)                                       \
  REQUIRED(event_query, hipEventQuery)                                                   \
  REQUIRED(event_elapsed, hipEventElapsedTime)                                           \
  REQUIRED(graph_create, hipGraphCreate)                                                 \
  REQUIRED(graph_destroy, hipGraphDestroy)                                               \
  REQUIRED(graph_add_empty, hipGraphAddEmptyNode)                                        \
  REQUIRED(graph_add_kernel, hipGraphAddKernelNode)                                      \
  REQUIRED(graph_add_copy, hipGraphAddMemcpyNode1D)                                      \
  REQUIRED(graph_add_set, hipGraphAddMemsetNode)                                         \
  OPTIONAL(graph_add_child, hipGraphAddChildGraphNode)                                   \
  OPTIONAL(graph_add_record, hipGraphAddEventRecordNode)                                 \
  OPTIONAL(graph_destroy_node, hipGraphDestroyNode)                                      \
  REQUIRED(graph_instantiate, hipGraphInstantiateWithFlags)                              \
  REQUIRED(executable_destroy, hipGraphExecDestroy)                                      \
  REQUIRED(executable_set_kernel, hipGraphExecKernelNodeSetParams)                       \
  OPTIONAL(executable_set_event, hipGraphExecEventRecordNodeSetEvent)                    \
  REQUIRED(executable_launch, hipGraphLaunch)

#define DRIVER_FACTS(FACT)                                                   \
  FACT(major, hipDeviceAttributeComputeCapabilityMajor)                      \
  FACT(minor, hipDeviceAttributeComputeCapabilityMinor)                      \
  FACT(compute_mode, hipDeviceAttributeComputeMode)                          \
  FACT(multiprocessors, hipDeviceAttributeMultiprocessorCount)               \
  FACT(warp_size, hipDeviceAttributeWarpSize)                                \
  FACT(block_size, hipDeviceAttributeMaxThreadsPerBlock)                     \
  FACT(block_x, hipDeviceAttributeMaxBlockDimX)                              \
  FACT(block_y, hipDeviceAttributeMaxBlockDimY)                              \
  FACT(block_z, hipDeviceAttributeMaxBlockDimZ)                              \
  FACT(grid_x, hipDeviceAttributeMaxGridDimX)                                \
  FACT(grid_y, hipDeviceAttributeMaxGridDimY)                                \
  FACT(grid_z, hipDeviceAttributeMaxGridDimZ)                                \
  FACT(shared_bytes, hipDeviceAttributeMaxSharedMemoryPerBlock)              \
  FACT(group_registers, hipDeviceAttributeMaxRegistersPerBlock)              \
  FACT(constant_bytes, hipDeviceAttributeTotalConstantMemory)                \
  FACT(cache_bytes, hipDeviceAttributeL2CacheSize)                           \
  FACT(max_pitch, hipDeviceAttributeMaxPitch)                                \
  FACT(clock_khz, hipDeviceAttributeClockRate)                               \
  FACT(memory_clock_khz, hipDeviceAttributeMemoryClockRate)                  \
  FACT(memory_bus_bits, hipDeviceAttributeMemoryBusWidth)                    \
  FACT(error_correction, hipDeviceAttributeEccEnabled)                       \
  FACT(integrated, hipDeviceAttributeIntegrated)                             \
  FACT(maps_host_memory, hipDeviceAttributeCanMapHostMemory)                 \
  FACT(managed_memory, hipDeviceAttributeManagedMemory)                      \
  FACT(concurrent_managed_access, hipDeviceAttributeConcurrentManagedAccess) \
  FACT(pageable_access, hipDeviceAttributePageableMemoryAccess)              \
  FACT(host_atomics, hipDeviceAttributeHostNativeAtomicSupported)            \
  FACT(concurrent_kernels, hipDeviceAttributeConcurrentKernels)              \
  FACT(virtual_memory, (hipDeviceAttribute_t)89 /* no name in 5 */)          \
  FACT(cooperative_launch, hipDeviceAttributeCooperativeLaunch)

#define DRIVER_SUCCESS hipSuccess
#define DRIVER_NOT_READY hipErrorNotReady
#define DRIVER_INVALID_VALUE hipErrorInvalidValue
#define DRIVER_OUT_OF_MEMORY hipErrorOutOfMemory
#define DRIVER_NO_DEVICE hipErrorNoDevice
#define DRIVER_INVALID_DEVICE hipErrorInvalidDevice
#define DRIVER_NOT_FOUND hipErrorNotFound
#define DRIVER_PEER_ENABLED hipErrorPeerAccessAlreadyEnabled
#define DRIVER_PEER_NOT_ENABLED hipErrorPeerAccessNotEnabled
#define DRIVER_TOO_MANY_GROUPS hipErrorCooperativeLaunchTooLarge
#define DRIVER_OUT_OF_RESOURCES hipErrorLaunchOutOfResources
#define DRIVER_CAPTURE_IMPLICIT hipErrorStreamCaptureImplicit
#define DRIVER_CAPTURE_SPOILED hipErrorStreamCaptureInvalidated

#define DRIVER_NO_CONTEXT (-1)  // A thread always has a device.
#define DRIVER_RESET_CALLS "hipDeviceReset"
#define DRIVER_COMPUTE_PROHIBITED hipComputeModeProhibited
#define DRIVER_STREAM_NON_BLOCKING hipStreamNonBlocking
#define DRIVER_STREAM_PER_THREAD hipStreamPerThread
#define DRIVER_CAPTURE_RELAXED hipStreamCaptureModeRelaxed
#define DRIVER_CAPTURE_NONE hipStreamCaptureStatusNone
#define DRIVER_EVENT_TIMED hipEventReleaseToSystem
#define DRIVER_EVENT_UNTIMED DRIVER_EVENT_TIMED  // See vendor_query_event().
#define DRIVER_HOST_MEMORY_FLAGS \
  (hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent)
#define DRIVER_MANAGED_MEMORY_FLAGS hipMemAttachGlobal
#define DRIVER_HOST_ORDINAL hipCpuDeviceId
#define DRIVER_SET_READ_MOSTLY hipMemAdviseSetReadMostly
#define DRIVER_UNSET_READ_MOSTLY hipMemAdviseUnsetReadMostly
#define DRIVER_SET_LOCATION hipMemAdviseSetPreferredLocation
#define DRIVER_UNSET_LOCATION hipMemAdviseUnsetPreferredLocation
#define DRIVER_SET_ACCESSED_BY hipMemAdviseSetAccessedBy
#define DRIVER_UNSET_ACCESSED_BY hipMemAdviseUnsetAccessedBy
#define DRIVER_GRANULARITY_MINIMUM hipMemAllocationGranularityMinimum
#define DRIVER_GRANULARITY_RECOMMENDED hipMemAllocationGranularityRecommended
#define DRIVER_PHYSICAL_PINNED hipMemAllocationTypePinned
#define DRIVER_LOCATION_DEVICE hipMemLocationTypeDevice
#define DRIVER_ACCESS_NONE hipMemAccessFlagsProtNone
#define DRIVER_ACCESS_READ hipMemAccessFlagsProtRead
#define DRIVER_ACCESS_READ_WRITE hipMemAccessFlagsProtReadWrite
#define DRIVER_FUNCTION_BLOCK_SIZE HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
#define DRIVER_FUNCTION_REGISTERS HIP_FUNC_ATTRIBUTE_NUM_REGS
#define DRIVER_FUNCTION_SHARED_BYTES HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
#define DRIVER_FUNCTION_PRIVATE_BYTES HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES

// A thread of the runtime may be the one to mark an event complete, however late it gets to run. So
// a pending event says nothing about its time stamp.
#define DRIVER_STATUS_LAG_NS UINT64_MAX
// The clock's stream has hardware queues of its own. See vendor_priorities().
#define DRIVER_PROBES_COPY_ENGINE 0
#define DRIVER_HOLDS_OUTPUT false
// Every copy of pageable memory waits for the device.
#define DRIVER_STAGED_BYTES 0U
// A set of several rows takes only bytes, so it does not seed patterns.
#define DRIVER_STRIDED_SET_BYTES 1U
#define DRIVER_SEEDED_REPEATS 1U
#define DRIVER_MANAGED_IS_OF_HOST true
// 6 has the calling thread fill pinned memory, one row only, and wait for a prefetch.
#define DRIVER_SETS_HOST_MEMORY false
#define DRIVER_PREFETCH_WAITS true
// A graph that branches may lose a dependency, or crash at its launch.
#define DRIVER_GRAPHS_BRANCH false
// A dispatch packet counts work-items in 32 bits.
#define DRIVER_MAX_GLOBAL_SIZE UINT32_MAX
// The runtime schedules a graph by recursion along its edges, on the caller's stack: 340 bytes a
// node in 7.
#define DRIVER_MAX_GRAPH_COMMANDS 128U
// Each update of a node leaks its arguments until the graph is destroyed, so the loader makes a
// new one instead.
#define DRIVER_UPDATES_GRAPHS false

extern int vendor_version;  // as HIP_VERSION

// Keeps a result that the adapter has dealt with from the caller's own hipGetLastError().
void vendor_forget(hipError_t result);

// Set by an exit handler that runs before the runtime's destructors, after which a call would
// crash.
extern atomic_bool vendor_has_exited;
// Registers that handler. Call it once, after the runtime has started.
tac_status_t vendor_watch_exit(void);

static inline tac_status_t vendor_check_running(void) {
  if (!atomic_load_explicit(&vendor_has_exited, memory_order_relaxed)) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_DEVICE_LOST, "the process is exiting");
}

static inline void *vendor_native_context(int ordinal) {
  (void)ordinal;
  return NULL;
}

#endif  // TACTUS_ADAPTERS_HIP_VENDOR_H_
