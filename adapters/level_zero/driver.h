// The functions of Level Zero's loader, and their results as statuses.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_DRIVER_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_DRIVER_H_

#include <level_zero/ze_api.h>
#include <level_zero/zes_api.h>

#include "later.h"
#include "support.h"
#include "symbols.h"

#define DRIVER_SYMBOLS(REQUIRED, OPTIONAL)             \
  REQUIRED(zeInit)                                     \
  REQUIRED(zeDriverGet)                                \
  REQUIRED(zeDriverGetApiVersion)                      \
  REQUIRED(zeDriverGetProperties)                      \
  REQUIRED(zeDriverGetExtensionProperties)             \
  REQUIRED(zeDriverGetExtensionFunctionAddress)        \
  REQUIRED(zeDeviceGet)                                \
  REQUIRED(zeDeviceGetSubDevices)                      \
  REQUIRED(zeDeviceGetProperties)                      \
  REQUIRED(zeDeviceGetComputeProperties)               \
  REQUIRED(zeDeviceGetModuleProperties)                \
  REQUIRED(zeDeviceGetCommandQueueGroupProperties)     \
  REQUIRED(zeDeviceGetMemoryProperties)                \
  REQUIRED(zeDeviceGetMemoryAccessProperties)          \
  REQUIRED(zeDeviceGetCacheProperties)                 \
  REQUIRED(zeDeviceCanAccessPeer)                      \
  REQUIRED(zeDeviceGetStatus)                          \
  REQUIRED(zeDeviceGetGlobalTimestamps)                \
  REQUIRED(zeContextCreate)                            \
  REQUIRED(zeContextMakeMemoryResident)                \
  REQUIRED(zeCommandQueueCreate)                       \
  REQUIRED(zeCommandQueueDestroy)                      \
  REQUIRED(zeCommandQueueExecuteCommandLists)          \
  REQUIRED(zeCommandQueueSynchronize)                  \
  REQUIRED(zeCommandListCreate)                        \
  REQUIRED(zeCommandListCreateImmediate)               \
  REQUIRED(zeCommandListDestroy)                       \
  REQUIRED(zeCommandListReset)                         \
  REQUIRED(zeCommandListClose)                         \
  REQUIRED(zeCommandListAppendBarrier)                 \
  REQUIRED(zeCommandListAppendEventReset)              \
  REQUIRED(zeCommandListAppendMemoryCopy)              \
  REQUIRED(zeCommandListAppendMemoryCopyRegion)        \
  REQUIRED(zeCommandListAppendMemoryFill)              \
  REQUIRED(zeCommandListAppendMemoryPrefetch)          \
  REQUIRED(zeCommandListAppendMemAdvise)               \
  REQUIRED(zeCommandListAppendLaunchKernel)            \
  REQUIRED(zeCommandListAppendLaunchCooperativeKernel) \
  REQUIRED(zeEventPoolCreate)                          \
  REQUIRED(zeEventPoolDestroy)                         \
  REQUIRED(zeEventCreate)                              \
  REQUIRED(zeEventDestroy)                             \
  REQUIRED(zeEventHostReset)                           \
  REQUIRED(zeEventHostSynchronize)                     \
  REQUIRED(zeEventQueryKernelTimestamp)                \
  REQUIRED(zeMemAllocDevice)                           \
  REQUIRED(zeMemAllocHost)                             \
  REQUIRED(zeMemAllocShared)                           \
  REQUIRED(zeMemFree)                                  \
  REQUIRED(zeMemGetAllocProperties)                    \
  REQUIRED(zeMemGetAddressRange)                       \
  REQUIRED(zeVirtualMemQueryPageSize)                  \
  REQUIRED(zeVirtualMemReserve)                        \
  REQUIRED(zeVirtualMemFree)                           \
  REQUIRED(zeVirtualMemMap)                            \
  REQUIRED(zeVirtualMemUnmap)                          \
  REQUIRED(zePhysicalMemCreate)                        \
  REQUIRED(zePhysicalMemDestroy)                       \
  REQUIRED(zeModuleCreate)                             \
  REQUIRED(zeModuleDestroy)                            \
  REQUIRED(zeModuleDynamicLink)                        \
  REQUIRED(zeModuleGetProperties)                      \
  REQUIRED(zeModuleGetNativeBinary)                    \
  REQUIRED(zeModuleGetGlobalPointer)                   \
  REQUIRED(zeModuleGetKernelNames)                     \
  REQUIRED(zeModuleBuildLogDestroy)                    \
  REQUIRED(zeModuleBuildLogGetString)                  \
  REQUIRED(zeKernelCreate)                             \
  REQUIRED(zeKernelDestroy)                            \
  REQUIRED(zeKernelGetName)                            \
  REQUIRED(zeKernelGetProperties)                      \
  REQUIRED(zeKernelSetArgumentValue)                   \
  REQUIRED(zeKernelSetGroupSize)                       \
  REQUIRED(zeKernelSetIndirectAccess)                  \
  REQUIRED(zeKernelSuggestMaxCooperativeGroupCount)    \
  OPTIONAL(zeCommandListHostSynchronize)               \
  OPTIONAL(zeKernelSetGlobalOffsetExp)                 \
  OPTIONAL(zeDevicePciGetPropertiesExt)                \
  OPTIONAL(zesInit)                                    \
  OPTIONAL(zesDriverGet)                               \
  OPTIONAL(zesDeviceEnumMemoryModules)                 \
  OPTIONAL(zesMemoryGetProperties)                     \
  OPTIONAL(zesMemoryGetState)

typedef struct {
  DRIVER_SYMBOLS(SYMBOL_FIELD, SYMBOL_FIELD)
  find_managed_device_t zesDriverGetDeviceByUuidExp;  // Optional.
} driver_t;

// Filled in by driver_load().
extern driver_t driver;

// Opens the loader and initialises its GPU drivers.
tac_status_t driver_load(void);

// Fails with the status that fits `result`. `detail`, which may be NULL, ends the message.
tac_status_t driver_fail(const char *function, ze_result_t result, const char *detail);

static inline tac_status_t driver_check(const char *function, ze_result_t result) {
  return result == ZE_RESULT_SUCCESS ? TAC_OK : driver_fail(function, result, NULL);
}

// The same for a wait or a query, which may also give TAC_NOT_READY.
static inline tac_status_t driver_check_wait(const char *function, ze_result_t result) {
  return result == ZE_RESULT_NOT_READY ? TAC_NOT_READY : driver_check(function, result);
}

// Whether the result says that the driver, as it was set up, does not offer the function.
static inline bool driver_lacks(ze_result_t result) {
  return result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE || result == ZE_RESULT_ERROR_UNINITIALIZED;
}

// Calls the driver and yields a status, with the thread's error message set if it is a failure.
#define CALL(function, ...) driver_check(#function, driver.function(__VA_ARGS__))

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_DRIVER_H_
