#include "info.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Of queue groups, memories and caches, of which real devices have a handful.
enum { MAX_LISTED = 16 };
enum { NS_PER_SECOND = 1000000000, CACHE_LINE_BYTES = 64 };

static bool has_extension(const platform_t *platform, const char *name) {
  return adapter_has_extension(platform->extensions, name);
}

static tac_status_t read_extensions(platform_t *platform) {
  uint32_t count = 0;
  TRY(CALL(zeDriverGetExtensionProperties, platform->handle, &count, NULL));
  platform->extensions = calloc((size_t)count + 1, ZE_MAX_EXTENSION_NAME);
  ze_driver_extension_properties_t *listed = calloc((size_t)count + 1, sizeof *listed);
  const tac_status_t status =
      platform->extensions && listed
          ? CALL(zeDriverGetExtensionProperties, platform->handle, &count, listed)
          : (tac_status_t)ADAPTER_OUT_OF_MEMORY("the list of extensions");
  char *end = platform->extensions;
  for (uint32_t i = 0; i < count && status == TAC_OK; i++) {
    end += sprintf(end, "%s%.*s", i ? " " : "", ZE_MAX_EXTENSION_NAME - 1, listed[i].name);
  }
  free(listed);
  return status;
}

// Intel's driver has a text that says more than its number, whose first two parts never change.
static void describe_version(platform_t *platform, uint32_t version) {
  char *text = platform->driver_version_text;
  size_t length = 0;
  get_version_text_t get_text = NULL;
  if (has_extension(platform, VERSION_TEXT_EXTENSION) &&
      driver.zeDriverGetExtensionFunctionAddress(platform->handle, VERSION_TEXT_FUNCTION,
                                                 (void **)&get_text) == ZE_RESULT_SUCCESS &&
      get_text(platform->handle, NULL, &length) == ZE_RESULT_SUCCESS &&
      length < sizeof platform->driver_version_text &&
      get_text(platform->handle, text, &length) == ZE_RESULT_SUCCESS) {
    return;
  }
  snprintf(text, sizeof platform->driver_version_text, "%u.%u.%u", version >> 24,
           (version >> 16) & 0xff, version & 0xffff);
}

// Intel's driver ignores a flag that it does not know, and had in-order lists for two years before
// it reported a version with them.
static features_t features_of(const platform_t *platform) {
  const uint32_t api = platform->api_version;
  return (features_t){
      .global_offsets =
          driver.zeKernelSetGlobalOffsetExp && has_extension(platform, ZE_GLOBAL_OFFSET_EXP_NAME),
      .static_link = has_extension(platform, ZE_MODULE_PROGRAM_EXP_NAME),
      .in_order_lists =
          api >= ZE_MAKE_VERSION(1, 7) || has_extension(platform, COUNTER_EVENTS_EXTENSION),
      .copy_offload_flag = api >= ZE_MAKE_VERSION(1, 14),
      .copy_offload_extension = has_extension(platform, COPY_OFFLOAD_EXTENSION),
      .large_allocations = has_extension(platform, ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME),
      .waits_free_patterns = api >= ZE_MAKE_VERSION(1, 13)};
}

tac_status_t info_describe_platform(platform_t *platform) {
  ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  TRY(CALL(zeDriverGetApiVersion, platform->handle, &platform->api_version));
  TRY(CALL(zeDriverGetProperties, platform->handle, &properties));
  TRY(read_extensions(platform));
  const uint32_t api = platform->api_version;
  snprintf(platform->api_version_text, sizeof platform->api_version_text, "%u.%u",
           ZE_MAJOR_VERSION(api), ZE_MINOR_VERSION(api));
  describe_version(platform, properties.driverVersion);
  platform->has = features_of(platform);
  return TAC_OK;
}

static void set_unavailable(tac_adapter_device_t *device, const char *reason) {
  device->desc.unavailable_reason = reason;
}

// The reason is kept with the device, since its failure does not fail the backend.
static bool answered(tac_adapter_device_t *device, const char *function, ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS) return true;
  snprintf(device->unavailable_reason, sizeof device->unavailable_reason, "%s gave %#x", function,
           (unsigned)result);
  set_unavailable(device, device->unavailable_reason);
  return false;
}

#define ASK(device, function, ...) \
  answered(device, #function, driver.function((device)->handle, __VA_ARGS__))

static void grant(tac_adapter_device_t *device, uint64_t capabilities, bool granted) {
  if (granted) device->info.capabilities |= capabilities;
}

static uint32_t smaller(uint32_t a, uint32_t b) {
  return a < b ? a : b;
}

static tac_device_type_t type_of(ze_device_type_t type) {
  if (type == ZE_DEVICE_TYPE_GPU) return TAC_DEVICE_GPU;
  if (type == ZE_DEVICE_TYPE_CPU) return TAC_DEVICE_CPU;
  return type == ZE_DEVICE_TYPE_FPGA ? TAC_DEVICE_FPGA : TAC_DEVICE_OTHER;
}

static void describe_identity(tac_adapter_device_t *device) {
  const platform_t *platform = device->platform;
  ze_device_properties_t *properties = &device->properties;
  ze_eu_count_ext_t units = {.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT};
  ip_version_t ip = {.stype = IP_VERSION_STRUCTURE_TYPE};
  properties->stype = platform->api_version >= ZE_API_VERSION_1_2
                          ? ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                          : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
  if (has_extension(platform, ZE_EU_COUNT_EXT_NAME)) properties->pNext = &units;
  if (has_extension(platform, IP_VERSION_EXTENSION)) {
    ip.next = properties->pNext;
    properties->pNext = &ip;
  }
  ASK(device, zeDeviceGetProperties, properties);
  properties->pNext = NULL;
  properties->name[sizeof properties->name - 1] = '\0';

  tac_device_info_t *info = &device->info;
  info->type = type_of(properties->type);
  info->name = properties->name;
  const bool is_intel = properties->vendorId == INTEL_VENDOR_ID;
  info->vendor = info->platform_vendor = is_intel ? "Intel(R) Corporation" : "";
  // Libraries such as oneDNN tell the backend by this spelling.
  if (is_intel) info->platform_name = "Intel(R) Level-Zero";
  info->vendor_id = properties->vendorId;
  info->device_id = properties->deviceId;
  info->ip_version = ip.version;
  if (ip.version) {
    snprintf(device->version_text, sizeof device->version_text, "%u.%u.%u", ip.version >> 22,
             (ip.version >> 14) & 0xff, ip.version & 0x3f);
    info->device_version = device->version_text;
  }
  memcpy(info->uuid, properties->uuid.id, sizeof info->uuid);
  info->compute_units = units.numTotalEUs
                            ? units.numTotalEUs
                            : properties->numSlices * properties->numSubslicesPerSlice *
                                  properties->numEUsPerSubslice;
  info->slice_count = properties->numSlices;
  info->subslices_per_slice = properties->numSubslicesPerSlice;
  info->units_per_subslice = properties->numEUsPerSubslice;
  info->threads_per_unit = properties->numThreadsPerEU;
  info->unit_simd_width = properties->physicalEUSimdWidth;
  info->clock_mhz = properties->coreClockRate;
  info->max_allocation_bytes = device->plain_allocation_bytes = properties->maxMemAllocSize;
  grant(device, TAC_CAP_UNIFIED_MEMORY, properties->flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED);
  grant(device, TAC_CAP_ERROR_CORRECTION, properties->flags & ZE_DEVICE_PROPERTY_FLAG_ECC);
}

// Intel's drivers had this function before they listed its extension. It fails for a GPU that is
// not on the bus.
static void describe_address(tac_adapter_device_t *device) {
  ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  if (!driver.zeDevicePciGetPropertiesExt || device->platform->api_version < ZE_API_VERSION_1_3 ||
      driver.zeDevicePciGetPropertiesExt(device->handle, &pci) != ZE_RESULT_SUCCESS) {
    return;
  }
  snprintf(device->pci_address, sizeof device->pci_address, "%04x:%02x:%02x.%x", pci.address.domain,
           pci.address.bus, pci.address.device, pci.address.function);
  device->info.pci_address = device->pci_address;
}

// timerResolution is ticks a second under the newer structure type, and else whole nanoseconds a
// tick, which is too coarse: 19.2 MHz would read as 52 ns.
static void describe_timer(tac_adapter_device_t *device) {
  const ze_device_properties_t *properties = &device->properties;
  if (properties->stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2) {
    set_unavailable(device, "its driver is older than Level Zero 1.2");
  } else if (properties->timerResolution == 0 || properties->timestampValidBits == 0) {
    set_unavailable(device, "it reports no timer");
  } else {
    const uint64_t rate = properties->timerResolution;
    device->desc.ticks_per_second = rate;
    device->desc.sample_bits = smaller(properties->timestampValidBits, 64);
    device->desc.stamp_bits =
        smaller(properties->kernelTimestampValidBits, device->desc.sample_bits);
    device->info.timer_resolution_ns = (uint32_t)((NS_PER_SECOND + rate - 1) / rate);
  }
}

static int compare_sizes(const void *first, const void *second) {
  const uint32_t a = *(const uint32_t *)first;
  const uint32_t b = *(const uint32_t *)second;
  return (a > b) - (a < b);
}

static void describe_limits(tac_adapter_device_t *device) {
  ze_device_compute_properties_t compute = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  if (!ASK(device, zeDeviceGetComputeProperties, &compute)) return;
  tac_device_info_t *info = &device->info;
  info->max_group_size = compute.maxTotalGroupSize;
  info->max_group_extent[0] = compute.maxGroupSizeX;
  info->max_group_extent[1] = compute.maxGroupSizeY;
  info->max_group_extent[2] = compute.maxGroupSizeZ;
  info->max_group_count[0] = compute.maxGroupCountX;
  info->max_group_count[1] = compute.maxGroupCountY;
  info->max_group_count[2] = compute.maxGroupCountZ;
  info->local_memory_bytes = compute.maxSharedLocalMemory;
  _Static_assert(sizeof info->sub_group_sizes >= sizeof compute.subGroupSizes, "they must fit");
  const uint32_t count = smaller(compute.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT);
  memcpy(info->sub_group_sizes, compute.subGroupSizes, count * sizeof(uint32_t));
  qsort(info->sub_group_sizes, count, sizeof(uint32_t), compare_sizes);
}

static void describe_modules(tac_adapter_device_t *device) {
  ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  if (!ASK(device, zeDeviceGetModuleProperties, &module)) return;
  const bool takes_spirv = module.spirvVersionSupported != 0;
  device->info.image_formats = TAC_IMAGE_NATIVE | (takes_spirv ? TAC_IMAGE_SPIRV : 0);
  device->info.max_arg_bytes = module.maxArgumentsSize;
  grant(device, TAC_CAP_SPEC_CONSTANTS | TAC_CAP_GENERIC_ADDRESSES, takes_spirv);
  grant(device, TAC_CAP_FP16, module.flags & ZE_DEVICE_MODULE_FLAG_FP16);
  grant(device, TAC_CAP_FP64, module.flags & ZE_DEVICE_MODULE_FLAG_FP64);
  grant(device, TAC_CAP_ATOMIC_INT64, module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS);
  grant(device, TAC_CAP_ROUNDED_DIVIDE, module.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT);
}

static queue_group_t group_of(const ze_command_queue_group_properties_t *groups, uint32_t ordinal) {
  const size_t pattern_bytes = groups[ordinal].maxMemoryFillPatternSize;
  return (queue_group_t){.ordinal = ordinal,
                         .engine_count = smaller(groups[ordinal].numQueues, MAX_ENGINES),
                         .max_pattern_bytes = pattern_bytes ? pattern_bytes : 1};
}

static void describe_engines(tac_adapter_device_t *device) {
  ze_command_queue_group_properties_t groups[MAX_LISTED];
  for (size_t i = 0; i < MAX_LISTED; i++) {
    groups[i] = (ze_command_queue_group_properties_t){
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
  }
  uint32_t count = MAX_LISTED;
  if (!ASK(device, zeDeviceGetCommandQueueGroupProperties, &count, groups)) return;
  uint32_t compute = count;
  uint32_t copy = count;
  for (uint32_t i = count; i-- > 0;) {
    if (groups[i].numQueues == 0) continue;
    if (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) {
      compute = i;
    } else if (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY) {
      copy = i;
    }
  }
  if (compute == count) {
    set_unavailable(device, "it has no queue group that runs kernels");
    return;
  }
  const ze_command_queue_group_properties_t *group = &groups[compute];
  device->compute = group_of(groups, compute);
  device->copy = group_of(groups, copy == count ? compute : copy);
  // On one engine, a barrier of one lane also waits for the kernels of the others.
  grant(device, TAC_CAP_CONCURRENT_KERNELS, group->numQueues > 1);
  grant(device, TAC_CAP_COOPERATIVE_LAUNCH,
        group->flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS);
}

static void describe_memories(tac_adapter_device_t *device) {
  ze_device_memory_properties_t memories[MAX_LISTED];
  ze_device_cache_properties_t caches[MAX_LISTED];
  for (size_t i = 0; i < MAX_LISTED; i++) {
    memories[i] =
        (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    caches[i] = (ze_device_cache_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES};
  }
  uint32_t memory_count = MAX_LISTED;
  uint32_t cache_count = MAX_LISTED;
  if (!ASK(device, zeDeviceGetMemoryProperties, &memory_count, memories)) return;
  if (!ASK(device, zeDeviceGetCacheProperties, &cache_count, caches)) return;
  tac_device_info_t *info = &device->info;
  for (uint32_t i = 0; i < memory_count; i++) info->memory_bytes += memories[i].totalSize;
  for (uint32_t i = 0; i < cache_count; i++) {
    if (caches[i].cacheSize > info->cache_bytes) info->cache_bytes = caches[i].cacheSize;
  }
  info->memory_clock_mhz = memories[0].maxClockRate;
  info->memory_bus_bits = memories[0].maxBusWidth;
  info->constant_memory_bytes = info->max_allocation_bytes;  // It is ordinary device memory.
  if (device->platform->has.large_allocations && info->memory_bytes > info->max_allocation_bytes) {
    info->max_allocation_bytes = info->memory_bytes;
  }
  if (info->vendor_id == INTEL_VENDOR_ID) info->cache_line_bytes = CACHE_LINE_BYTES;
}

// Level Zero's SPIR-V environment has every memory order. How far atomics reach depends on the
// memory that the device can share.
static void describe_access(tac_adapter_device_t *device) {
  ze_device_memory_access_properties_t access = {
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  if (!ASK(device, zeDeviceGetMemoryAccessProperties, &access)) return;
  const ze_memory_access_cap_flags_t host = access.hostAllocCapabilities;
  const ze_memory_access_cap_flags_t shared = access.sharedSingleDeviceAllocCapabilities;
  grant(device, TAC_CAP_HOST_MEMORY, host & ZE_MEMORY_ACCESS_CAP_FLAG_RW);
  grant(device, TAC_CAP_SHARED_MEMORY, shared & ZE_MEMORY_ACCESS_CAP_FLAG_RW);
  grant(device, TAC_CAP_SYSTEM_MEMORY,
        access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW);
  grant(device, TAC_CAP_CONCURRENT_HOST_ACCESS, host & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC);
  device->shares_across_devices =
      access.sharedCrossDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW;
  device->desc.flags |= TAC_ADAPTER_EXACT_STAMPS;
  // Otherwise the driver moves a whole allocation whenever the other side touches a part of it.
  if ((device->info.capabilities & TAC_CAP_UNIFIED_MEMORY) ||
      (shared & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT)) {
    device->desc.flags |= TAC_ADAPTER_SHARED_BY_PAGE;
  }

  tac_device_info_t *info = &device->info;
  info->atomic_orders = info->fence_orders = TAC_ORDER_RELAXED | TAC_ORDER_ACQUIRE |
                                             TAC_ORDER_RELEASE | TAC_ORDER_ACQ_REL |
                                             TAC_ORDER_SEQ_CST;
  info->atomic_scopes = TAC_SCOPE_WORK_ITEM | TAC_SCOPE_SUB_GROUP | TAC_SCOPE_WORK_GROUP;
  info->fence_scopes = info->atomic_scopes | TAC_SCOPE_DEVICE | TAC_SCOPE_SYSTEM;
  if (access.deviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC) {
    info->atomic_scopes |= TAC_SCOPE_DEVICE;
    if ((host | shared) & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC) {
      info->atomic_scopes |= TAC_SCOPE_SYSTEM;
    }
  }
  // A compare-exchange loop on integers of the same width will do.
  const uint64_t wide = TAC_CAP_FP64 | TAC_CAP_ATOMIC_INT64;
  grant(device, TAC_CAP_ATOMIC_FLOAT64, (info->capabilities & wide) == wide);
}

void info_describe(tac_adapter_device_t *device) {
  const platform_t *platform = device->platform;
  device->info = (tac_device_info_t){
      .struct_size = sizeof device->info,
      .device_version = platform->api_version_text,
      .driver_version = platform->driver_version_text,
      .extensions = platform->extensions,
      .platform_name = "Level-Zero",
      .platform_version = platform->api_version_text,
      .platform_index = platform->index,
      .allocation_alignment = ALLOCATION_ALIGNMENT,
      .capabilities = TAC_CAP_QUEUE_PRIORITY | TAC_CAP_NATIVE_GRAPHS | TAC_CAP_LINK |
                      TAC_CAP_PROGRAM_GLOBALS | TAC_CAP_WRAP_NATIVE | TAC_CAP_ATOMIC_FLOAT32 |
                      TAC_CAP_NATIVE_COMMANDS | TAC_CAP_RECORDED_NATIVE_COMMANDS,
  };
  // No query tells of it. Intel's driver has had it for longer than in-order lists.
  grant(device, TAC_CAP_VIRTUAL_MEMORY, platform->has.in_order_lists);
  static void (*const steps[])(tac_adapter_device_t *) = {
      describe_identity, describe_address, describe_timer,    describe_limits,
      describe_modules,  describe_engines, describe_memories, describe_access};
  for (size_t i = 0; i < sizeof steps / sizeof *steps && !device->desc.unavailable_reason; i++) {
    steps[i](device);
  }
}
