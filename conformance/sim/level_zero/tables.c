// The tables through which the loader finds the driver's functions. A newer loader's tables are
// longer, and what is not filled in here stays null.
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include "driver.h"

// Fills in the member that follows the last one in the oldest headers.
typedef void (*entry)(void);
#define SET_AFTER(last, function) \
  memcpy((char *)&(last) + sizeof(entry), (const void *)&(entry){(entry)(function)}, sizeof(entry))

static ze_result_t check_version(ze_api_version_t version) {
  return ZE_MAJOR_VERSION(version) == 1 ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
}

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version, ze_global_dditable_t *pDdiTable) {
  pDdiTable->pfnInit = zeInit;
  return check_version(version);
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t version, ze_driver_dditable_t *pDdiTable) {
  pDdiTable->pfnGet = zeDriverGet;
  pDdiTable->pfnGetApiVersion = zeDriverGetApiVersion;
  pDdiTable->pfnGetProperties = zeDriverGetProperties;
  pDdiTable->pfnGetExtensionFunctionAddress = zeDriverGetExtensionFunctionAddress;
  pDdiTable->pfnGetExtensionProperties = zeDriverGetExtensionProperties;
  return check_version(version);
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t version, ze_device_dditable_t *pDdiTable) {
  pDdiTable->pfnGet = zeDeviceGet;
  pDdiTable->pfnGetSubDevices = zeDeviceGetSubDevices;
  pDdiTable->pfnGetProperties = zeDeviceGetProperties;
  pDdiTable->pfnGetComputeProperties = zeDeviceGetComputeProperties;
  pDdiTable->pfnGetModuleProperties = zeDeviceGetModuleProperties;
  pDdiTable->pfnGetCommandQueueGroupProperties = zeDeviceGetCommandQueueGroupProperties;
  pDdiTable->pfnGetMemoryProperties = zeDeviceGetMemoryProperties;
  pDdiTable->pfnGetMemoryAccessProperties = zeDeviceGetMemoryAccessProperties;
  pDdiTable->pfnGetCacheProperties = zeDeviceGetCacheProperties;
  pDdiTable->pfnPciGetPropertiesExt = zeDevicePciGetPropertiesExt;
  pDdiTable->pfnCanAccessPeer = zeDeviceCanAccessPeer;
  pDdiTable->pfnGetStatus = zeDeviceGetStatus;
  pDdiTable->pfnGetGlobalTimestamps = zeDeviceGetGlobalTimestamps;
  return check_version(version);
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t version, ze_context_dditable_t *pDdiTable) {
  pDdiTable->pfnCreate = zeContextCreate;
  pDdiTable->pfnDestroy = zeContextDestroy;
  pDdiTable->pfnMakeMemoryResident = zeContextMakeMemoryResident;
  return check_version(version);
}

ze_result_t zeGetCommandQueueProcAddrTable(ze_api_version_t version,
                                           ze_command_queue_dditable_t *pDdiTable) {
  pDdiTable->pfnCreate = zeCommandQueueCreate;
  pDdiTable->pfnDestroy = zeCommandQueueDestroy;
  pDdiTable->pfnExecuteCommandLists = zeCommandQueueExecuteCommandLists;
  pDdiTable->pfnSynchronize = zeCommandQueueSynchronize;
  return check_version(version);
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version,
                                          ze_command_list_dditable_t *pDdiTable) {
  pDdiTable->pfnAppendLaunchKernel = zeCommandListAppendLaunchKernel;
  pDdiTable->pfnAppendLaunchCooperativeKernel = zeCommandListAppendLaunchCooperativeKernel;
  pDdiTable->pfnCreate = zeCommandListCreate;
  pDdiTable->pfnCreateImmediate = zeCommandListCreateImmediate;
  pDdiTable->pfnDestroy = zeCommandListDestroy;
  pDdiTable->pfnReset = zeCommandListReset;
  pDdiTable->pfnClose = zeCommandListClose;
  pDdiTable->pfnAppendBarrier = zeCommandListAppendBarrier;
  pDdiTable->pfnAppendWaitOnEvents = zeCommandListAppendWaitOnEvents;
  pDdiTable->pfnAppendMemoryCopy = zeCommandListAppendMemoryCopy;
  pDdiTable->pfnAppendMemoryCopyRegion = zeCommandListAppendMemoryCopyRegion;
  pDdiTable->pfnAppendMemoryFill = zeCommandListAppendMemoryFill;
  pDdiTable->pfnAppendMemoryPrefetch = zeCommandListAppendMemoryPrefetch;
  pDdiTable->pfnAppendMemAdvise = zeCommandListAppendMemAdvise;
  pDdiTable->pfnAppendEventReset = zeCommandListAppendEventReset;
  if (version >= ZE_MAKE_VERSION(1, 6)) {
    SET_AFTER(pDdiTable->pfnAppendImageCopyFromMemoryExt, zeCommandListHostSynchronize);
  }
  return check_version(version);
}

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t version,
                                        ze_event_pool_dditable_t *pDdiTable) {
  pDdiTable->pfnCreate = zeEventPoolCreate;
  pDdiTable->pfnDestroy = zeEventPoolDestroy;
  return check_version(version);
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t version, ze_event_dditable_t *pDdiTable) {
  pDdiTable->pfnCreate = zeEventCreate;
  pDdiTable->pfnDestroy = zeEventDestroy;
  pDdiTable->pfnHostReset = zeEventHostReset;
  pDdiTable->pfnHostSignal = zeEventHostSignal;
  pDdiTable->pfnHostSynchronize = zeEventHostSynchronize;
  pDdiTable->pfnQueryStatus = zeEventQueryStatus;
  pDdiTable->pfnQueryKernelTimestamp = zeEventQueryKernelTimestamp;
  return check_version(version);
}

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t version, ze_module_dditable_t *pDdiTable) {
  pDdiTable->pfnCreate = zeModuleCreate;
  pDdiTable->pfnDestroy = zeModuleDestroy;
  pDdiTable->pfnDynamicLink = zeModuleDynamicLink;
  pDdiTable->pfnGetProperties = zeModuleGetProperties;
  pDdiTable->pfnGetNativeBinary = zeModuleGetNativeBinary;
  pDdiTable->pfnGetGlobalPointer = zeModuleGetGlobalPointer;
  pDdiTable->pfnGetKernelNames = zeModuleGetKernelNames;
  return check_version(version);
}

ze_result_t zeGetModuleBuildLogProcAddrTable(ze_api_version_t version,
                                             ze_module_build_log_dditable_t *pDdiTable) {
  pDdiTable->pfnGetString = zeModuleBuildLogGetString;
  pDdiTable->pfnDestroy = zeModuleBuildLogDestroy;
  return check_version(version);
}

ze_result_t zeGetKernelProcAddrTable(ze_api_version_t version, ze_kernel_dditable_t *pDdiTable) {
  pDdiTable->pfnCreate = zeKernelCreate;
  pDdiTable->pfnDestroy = zeKernelDestroy;
  pDdiTable->pfnGetProperties = zeKernelGetProperties;
  pDdiTable->pfnGetName = zeKernelGetName;
  pDdiTable->pfnSetIndirectAccess = zeKernelSetIndirectAccess;
  pDdiTable->pfnSetGroupSize = zeKernelSetGroupSize;
  pDdiTable->pfnSetArgumentValue = zeKernelSetArgumentValue;
  pDdiTable->pfnSuggestMaxCooperativeGroupCount = zeKernelSuggestMaxCooperativeGroupCount;
  return check_version(version);
}

ze_result_t zeGetKernelExpProcAddrTable(ze_api_version_t version,
                                        ze_kernel_exp_dditable_t *pDdiTable) {
  pDdiTable->pfnSetGlobalOffsetExp = zeKernelSetGlobalOffsetExp;
  return check_version(version);
}

ze_result_t zeGetMemProcAddrTable(ze_api_version_t version, ze_mem_dditable_t *pDdiTable) {
  pDdiTable->pfnAllocDevice = zeMemAllocDevice;
  pDdiTable->pfnAllocHost = zeMemAllocHost;
  pDdiTable->pfnAllocShared = zeMemAllocShared;
  pDdiTable->pfnFree = zeMemFree;
  pDdiTable->pfnGetAllocProperties = zeMemGetAllocProperties;
  pDdiTable->pfnGetAddressRange = zeMemGetAddressRange;
  return check_version(version);
}

ze_result_t zeGetPhysicalMemProcAddrTable(ze_api_version_t version,
                                          ze_physical_mem_dditable_t *pDdiTable) {
  pDdiTable->pfnCreate = zePhysicalMemCreate;
  pDdiTable->pfnDestroy = zePhysicalMemDestroy;
  return check_version(version);
}

ze_result_t zeGetVirtualMemProcAddrTable(ze_api_version_t version,
                                         ze_virtual_mem_dditable_t *pDdiTable) {
  pDdiTable->pfnQueryPageSize = zeVirtualMemQueryPageSize;
  pDdiTable->pfnReserve = zeVirtualMemReserve;
  pDdiTable->pfnFree = zeVirtualMemFree;
  pDdiTable->pfnMap = zeVirtualMemMap;
  pDdiTable->pfnUnmap = zeVirtualMemUnmap;
  return check_version(version);
}

// Those headers have neither of these two tables.
SIM_API ze_result_t get_management_table(ze_api_version_t version,
                                         entry *table) __asm__("zesGetGlobalProcAddrTable");
SIM_API ze_result_t get_management_driver_extras(ze_api_version_t version, entry *table) __asm__(
    "zesGetDriverExpProcAddrTable");

ze_result_t get_management_table(ze_api_version_t version, entry *table) {
  table[0] = (entry)management_start;
  return check_version(version);
}

ze_result_t get_management_driver_extras(ze_api_version_t version, entry *table) {
  table[0] = (entry)management_find_device;
  return check_version(version);
}

ze_result_t zesGetDriverProcAddrTable(ze_api_version_t version, zes_driver_dditable_t *pDdiTable) {
  if (version >= ZE_MAKE_VERSION(1, 5)) SET_AFTER(pDdiTable->pfnEventListenEx, zeDriverGet);
  return check_version(version);
}

ze_result_t zesGetDeviceProcAddrTable(ze_api_version_t version, zes_device_dditable_t *pDdiTable) {
  pDdiTable->pfnEnumMemoryModules = zesDeviceEnumMemoryModules;
  return check_version(version);
}

ze_result_t zesGetMemoryProcAddrTable(ze_api_version_t version, zes_memory_dditable_t *pDdiTable) {
  pDdiTable->pfnGetProperties = zesMemoryGetProperties;
  pDdiTable->pfnGetState = zesMemoryGetState;
  return check_version(version);
}

// Loader 1.8 drops a driver that lacks any of these.
// NOLINTBEGIN(bugprone-macro-parentheses): `table` is a type.
#define EMPTY_TABLE(getter, table)                                 \
  ze_result_t getter(ze_api_version_t version, table *pDdiTable) { \
    (void)pDdiTable;                                               \
    return check_version(version);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

EMPTY_TABLE(zeGetImageProcAddrTable, ze_image_dditable_t)
EMPTY_TABLE(zeGetFenceProcAddrTable, ze_fence_dditable_t)
EMPTY_TABLE(zeGetSamplerProcAddrTable, ze_sampler_dditable_t)
EMPTY_TABLE(zesGetSchedulerProcAddrTable, zes_scheduler_dditable_t)
EMPTY_TABLE(zesGetPerformanceFactorProcAddrTable, zes_performance_factor_dditable_t)
EMPTY_TABLE(zesGetPowerProcAddrTable, zes_power_dditable_t)
EMPTY_TABLE(zesGetFrequencyProcAddrTable, zes_frequency_dditable_t)
EMPTY_TABLE(zesGetEngineProcAddrTable, zes_engine_dditable_t)
EMPTY_TABLE(zesGetStandbyProcAddrTable, zes_standby_dditable_t)
EMPTY_TABLE(zesGetFirmwareProcAddrTable, zes_firmware_dditable_t)
EMPTY_TABLE(zesGetFabricPortProcAddrTable, zes_fabric_port_dditable_t)
EMPTY_TABLE(zesGetTemperatureProcAddrTable, zes_temperature_dditable_t)
EMPTY_TABLE(zesGetPsuProcAddrTable, zes_psu_dditable_t)
EMPTY_TABLE(zesGetFanProcAddrTable, zes_fan_dditable_t)
EMPTY_TABLE(zesGetLedProcAddrTable, zes_led_dditable_t)
EMPTY_TABLE(zesGetRasProcAddrTable, zes_ras_dditable_t)
EMPTY_TABLE(zesGetDiagnosticsProcAddrTable, zes_diagnostics_dditable_t)
EMPTY_TABLE(zetGetDeviceProcAddrTable, zet_device_dditable_t)
EMPTY_TABLE(zetGetContextProcAddrTable, zet_context_dditable_t)
EMPTY_TABLE(zetGetCommandListProcAddrTable, zet_command_list_dditable_t)
EMPTY_TABLE(zetGetModuleProcAddrTable, zet_module_dditable_t)
EMPTY_TABLE(zetGetKernelProcAddrTable, zet_kernel_dditable_t)
EMPTY_TABLE(zetGetMetricGroupProcAddrTable, zet_metric_group_dditable_t)
EMPTY_TABLE(zetGetMetricProcAddrTable, zet_metric_dditable_t)
EMPTY_TABLE(zetGetMetricStreamerProcAddrTable, zet_metric_streamer_dditable_t)
EMPTY_TABLE(zetGetMetricQueryPoolProcAddrTable, zet_metric_query_pool_dditable_t)
EMPTY_TABLE(zetGetMetricQueryProcAddrTable, zet_metric_query_dditable_t)
EMPTY_TABLE(zetGetDebugProcAddrTable, zet_debug_dditable_t)
EMPTY_TABLE(zetGetTracerExpProcAddrTable, zet_tracer_exp_dditable_t)
