// Two devices. The first is like Intel's older GPUs, and has two sub-devices; the second is like
// the newer ones. The first can reach the memory of the second, but not the other way round. Both
// are discrete: the first migrates whole shared allocations, and the second single pages.
#include <stdio.h>

#include "virtual.h"

enum { ROOT_COUNT = 2, SUB_DEVICE_COUNT = 2, DEVICE_COUNT = ROOT_COUNT + SUB_DEVICE_COUNT };
enum { NS_PER_SECOND = 1000000000, EUS_PER_SUBSLICE = 16 };
#define IP_VERSION_TYPE ((ze_structure_type_t)0x1000f)

typedef struct model {
  const char *name;
  sim_counter counter;
  uint64_t pair_skew_ns;  // how much later than its own clock it reads the host's
  ze_device_module_flags_t module_flags;
  size_t max_pattern_bytes;
  uint32_t ip_version;
} model;

static const model models[ROOT_COUNT] = {
    {"Simulated GPU with a 36-bit timer",
     {19200000, 36, 32},
     2000,
     ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
     128,
     12U << 22 | 55U << 14 | 8U},
    {"Simulated GPU with a 64-bit timer",
     {19200000, 64, 64},
     0,
     ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
     SIZE_MAX,
     20U << 22 | 1U << 14},
};

static device devices[DEVICE_COUNT];  // the roots, then the sub-devices of the first
static zes_mem_handle_t memory_handles[DEVICE_COUNT];

void devices_create(void) {
  for (unsigned i = 0; i < DEVICE_COUNT; i++) {
    const unsigned root = i < ROOT_COUNT ? i : 0;
    devices[i] = (device){.handle = sim_handle_create(SIM_OBJECT_ANY, "device", &devices[i]),
                          .index = i,
                          .root = &devices[root],
                          .hardware = sim_device_get("level_zero", root)};
    memory_handles[i] = sim_handle_create(SIM_OBJECT_ANY, "memory module", &devices[i]);
    sim_device_default_counter(devices[i].hardware, models[root].counter);
  }
}

static const model *model_of(const device *of) {
  return &models[of->root->index];
}

static uint32_t sub_device_count(const device *of) {
  return of->index == 0 ? SUB_DEVICE_COUNT : 0;
}

// A device is split evenly among its sub-devices.
static uint64_t share_of(const device *of, uint64_t total) {
  return of == of->root ? total : total / SUB_DEVICE_COUNT;
}

bool device_reaches(const device *from, const device *to) {
  return from->root->index <= to->root->index;
}

bool device_covers(const device *owner, const device *user) {
  return owner == user || owner == user->root;
}

const device *device_of_hardware(const sim_device *hardware) {
  for (unsigned i = 0; i < ROOT_COUNT; i++) {
    if (devices[i].hardware == hardware) return &devices[i];
  }
  return NULL;
}

bool device_any_is_lost(unsigned set) {
  for (unsigned i = 0; i < DEVICE_COUNT; i++) {
    if ((set & 1U << i) && sim_device_is_lost(devices[i].hardware)) return true;
  }
  return false;
}

bool device_migrates_by_page(const device *asked) {
  return asked->root->index > 0;
}

static uint64_t mask_of(unsigned bits) {
  return bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
}

uint64_t device_stamp_mask(const device *of) {
  return mask_of(sim_device_counter(of->hardware).kernel_bits);
}

ze_result_t zeDeviceGet(ze_driver_handle_t hDriver, uint32_t *pCount,
                        ze_device_handle_t *phDevices) {
  BEGIN();
  const uint32_t count = list_count(pCount, phDevices, ROOT_COUNT);
  for (uint32_t i = 0; i < count; i++) phDevices[i] = devices[i].handle;
  return driver_check(hDriver);
}

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t hDevice, uint32_t *pCount,
                                  ze_device_handle_t *phSubdevices) {
  BEGIN();
  GET(device, found, hDevice);
  const uint32_t count = list_count(pCount, phSubdevices, sub_device_count(found));
  for (uint32_t i = 0; i < count; i++) phSubdevices[i] = devices[ROOT_COUNT + i].handle;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t hDevice,
                                  ze_device_properties_t *pDeviceProperties) {
  BEGIN();
  GET(device, found, hDevice);
  ze_device_properties_t *out = pDeviceProperties;
  const bool gives_rate = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  if (!gives_rate) TYPED(out, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  const sim_counter counter = sim_device_counter(found->hardware);
  const bool is_part = found != found->root;
  *out = (ze_device_properties_t){
      .stype = out->stype,
      .pNext = out->pNext,
      .type = ZE_DEVICE_TYPE_GPU,
      .vendorId = 0x8086,
      .deviceId = 0xfff0 + found->root->index,
      .flags = is_part ? ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE : 0,
      .subdeviceId = is_part ? found->index - ROOT_COUNT : 0,
      .coreClockRate = 1600,
      .maxMemAllocSize = share_of(found, MAX_ALLOCATION_BYTES),
      .maxHardwareContexts = 65536,
      .numThreadsPerEU = 7,
      .physicalEUSimdWidth = 8,
      .numEUsPerSubslice = EUS_PER_SUBSLICE,
      .numSubslicesPerSlice = SUBSLICE_COUNT,
      .numSlices = 1,
      .timerResolution =
          gives_rate ? counter.ticks_per_second : NS_PER_SECOND / counter.ticks_per_second,
      .timestampValidBits = counter.global_bits,
      .kernelTimestampValidBits = counter.kernel_bits,
      .uuid.id = {'z', 'e', (uint8_t)found->index},
  };
  snprintf(out->name, sizeof out->name, "%s", model_of(found)->name);
  for (ze_base_properties_t *next = out->pNext; next; next = next->pNext) {
    if (next->stype == IP_VERSION_TYPE && driver_is_current()) {
      *(uint32_t *)(next + 1) = model_of(found)->ip_version;
      continue;
    }
    TYPED(next, ZE_STRUCTURE_TYPE_EU_COUNT_EXT);
    ((ze_eu_count_ext_t *)next)->numTotalEUs = EUS_PER_SUBSLICE * SUBSLICE_COUNT;
  }
  return ZE_RESULT_SUCCESS;
}

// Checks and fills a structure of properties, leaving its chain alone.
#define ANSWER(out, type, ...)                                                          \
  do {                                                                                  \
    TYPED(out, type);                                                                   \
    *(out) = (__typeof__(*(out))){.stype = (type), .pNext = (out)->pNext, __VA_ARGS__}; \
  } while (0)

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t hDevice,
                                         ze_device_compute_properties_t *pComputeProperties) {
  BEGIN();
  GET(device, found, hDevice);
  ANSWER(pComputeProperties, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
         .maxTotalGroupSize = MAX_GROUP_SIZE, .maxGroupSizeX = MAX_GROUP_SIZE,
         .maxGroupSizeY = MAX_GROUP_SIZE, .maxGroupSizeZ = MAX_GROUP_SIZE,
         .maxGroupCountX = UINT32_MAX, .maxGroupCountY = UINT32_MAX, .maxGroupCountZ = UINT32_MAX,
         .maxSharedLocalMemory = LOCAL_MEMORY_BYTES, .numSubGroupSizes = 3,
         .subGroupSizes = {SUB_GROUP_SIZE, 8, 32});
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t hDevice,
                                        ze_device_module_properties_t *pModuleProperties) {
  BEGIN();
  GET(device, found, hDevice);
  ANSWER(pModuleProperties, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
         .spirvVersionSupported = ZE_MAKE_VERSION(1, 2), .flags = model_of(found)->module_flags,
         .fp32flags = model_of(found)->module_flags & ZE_DEVICE_MODULE_FLAG_FP64
                          ? ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT
                          : 0U,
         .maxArgumentsSize = 2048);
  return ZE_RESULT_SUCCESS;
}

// The copy engine comes first, so that nobody can take group 0 for granted.
enum { COPY_GROUP, COMPUTE_GROUP, GROUP_COUNT };

static ze_result_t describe_group(const device *of, uint32_t ordinal,
                                  ze_command_queue_group_properties_t *out) {
  ANSWER(out, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
         .flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY, .maxMemoryFillPatternSize = 1,
         .numQueues = 1);
  if (ordinal == COPY_GROUP) return ZE_RESULT_SUCCESS;
  out->flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
  out->maxMemoryFillPatternSize = model_of(of)->max_pattern_bytes;
  out->numQueues = 4;
  return ZE_RESULT_SUCCESS;
}

ze_result_t device_queue_group(const device *of, uint32_t ordinal, uint32_t index,
                               ze_command_queue_group_properties_t *out_group) {
  DEMAND(ordinal < GROUP_COUNT, INVALID_ARGUMENT, "there is no queue group %u", ordinal);
  *out_group = (ze_command_queue_group_properties_t){
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
  TRY(describe_group(of, ordinal, out_group));
  DEMAND(index < out_group->numQueues, INVALID_ARGUMENT, "the group has no queue %u", index);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(
    ze_device_handle_t hDevice, uint32_t *pCount,
    ze_command_queue_group_properties_t *pCommandQueueGroupProperties) {
  BEGIN();
  GET(device, found, hDevice);
  const uint32_t count = list_count(pCount, pCommandQueueGroupProperties, GROUP_COUNT);
  for (uint32_t i = 0; i < count; i++) {
    TRY(describe_group(found, i, &pCommandQueueGroupProperties[i]));
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t hDevice, uint32_t *pCount,
                                        ze_device_memory_properties_t *pMemProperties) {
  BEGIN();
  GET(device, found, hDevice);
  if (!list_count(pCount, pMemProperties, 1)) return ZE_RESULT_SUCCESS;
  ANSWER(pMemProperties, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, .maxClockRate = 2000,
         .maxBusWidth = 256, .totalSize = share_of(found, DEVICE_MEMORY_BYTES), .name = "DDR");
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryAccessProperties(
    ze_device_handle_t hDevice, ze_device_memory_access_properties_t *pMemAccessProperties) {
  BEGIN();
  GET(device, found, hDevice);
  const ze_memory_access_cap_flags_t plain =
      ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  ANSWER(pMemAccessProperties, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES,
         .hostAllocCapabilities = plain | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT |
                                  ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC,
         .deviceAllocCapabilities = plain,
         .sharedSingleDeviceAllocCapabilities =
             plain | (device_migrates_by_page(found) ? ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT : 0U));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCacheProperties(ze_device_handle_t hDevice, uint32_t *pCount,
                                       ze_device_cache_properties_t *pCacheProperties) {
  BEGIN();
  GET(device, found, hDevice);
  if (!list_count(pCount, pCacheProperties, 1)) return ZE_RESULT_SUCCESS;
  ANSWER(pCacheProperties, ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES,
         .cacheSize = share_of(found, 16 << 20));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDevicePciGetPropertiesExt(ze_device_handle_t hDevice,
                                        ze_pci_ext_properties_t *pPciProperties) {
  BEGIN();
  GET(device, found, hDevice);
  ANSWER(pPciProperties, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES,
         .address.bus = 0x3a + found->root->index, .maxSpeed = {-1, -1, -1});
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceCanAccessPeer(ze_device_handle_t hDevice, ze_device_handle_t hPeerDevice,
                                  ze_bool_t *value) {
  BEGIN();
  GET(device, from, hDevice);
  GET(device, to, hPeerDevice);
  *value = device_reaches(from, to);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetStatus(ze_device_handle_t hDevice) {
  BEGIN();
  GET(device, found, hDevice);
  VALID(!sim_device_is_lost(found->hardware), DEVICE_LOST);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetGlobalTimestamps(ze_device_handle_t hDevice, uint64_t *hostTimestamp,
                                        uint64_t *deviceTimestamp) {
  BEGIN();
  GET(device, found, hDevice);
  VALID(!sim_device_is_lost(found->hardware), DEVICE_LOST);
  const uint64_t read_ns = sim_time_now_ns();
  const uint64_t skew_ns = model_of(found)->pair_skew_ns;
  sim_device_within_pair(found->hardware);
  *hostTimestamp = sim_time_now_ns();
  while (*hostTimestamp - read_ns < skew_ns) *hostTimestamp = sim_time_now_ns();
  // The bits that are not valid hold anything.
  const uint64_t mask = mask_of(sim_device_counter(found->hardware).global_bits);
  *deviceTimestamp =
      (sim_device_ticks_at(found->hardware, read_ns) & mask) | (read_ns << 32 & ~mask);
  return ZE_RESULT_SUCCESS;
}

// ---- The management API. It takes the handles of root devices, once it has been started or if
// the process has opted in to that; but not both.

static atomic_bool is_management_started;

static bool has_opted_in(void) {
  const char *enabled = getenv("ZES_ENABLE_SYSMAN");
  return enabled && strcmp(enabled, "1") == 0;
}

ze_result_t management_start(uint32_t flags) {
  BEGIN();
  VALID(driver_is_current() && flags == 0 && !has_opted_in(), UNINITIALIZED);
  is_management_started = true;
  return ZE_RESULT_SUCCESS;
}

ze_result_t management_find_device(zes_driver_handle_t driver, ze_device_uuid_t uuid,
                                   zes_device_handle_t *out_device, ze_bool_t *out_is_part,
                                   uint32_t *out_part) {
  BEGIN();
  TRY(driver_check(driver));
  VALID(memcmp(uuid.id, "ze", 2) == 0 && uuid.id[2] < DEVICE_COUNT, INVALID_ARGUMENT);
  const device *found = &devices[uuid.id[2]];
  *out_device = found->root->handle;
  *out_is_part = found != found->root;
  *out_part = found->index - ROOT_COUNT;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumMemoryModules(zes_device_handle_t hDevice, uint32_t *pCount,
                                       zes_mem_handle_t *phMemory) {
  BEGIN();
  DEMAND(is_management_started || has_opted_in(), UNINITIALIZED, "ZES_ENABLE_SYSMAN is not 1");
  GET(device, found, hDevice);
  DEMAND(found == found->root, INVALID_ARGUMENT, "a sub-device is not managed by itself");
  const uint32_t parts = sub_device_count(found);
  const uint32_t count = list_count(pCount, phMemory, parts ? parts : 1);
  for (uint32_t i = 0; i < count; i++) {
    phMemory[i] = memory_handles[parts ? ROOT_COUNT + i : found->index];
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesMemoryGetProperties(zes_mem_handle_t hMemory, zes_mem_properties_t *pProperties) {
  BEGIN();
  const device *of = sim_handle_get(hMemory, "memory module");
  VALID(of, INVALID_NULL_HANDLE);
  ANSWER(pProperties, ZES_STRUCTURE_TYPE_MEM_PROPERTIES, .onSubdevice = of != of->root,
         .subdeviceId = of->index - ROOT_COUNT, .location = ZES_MEM_LOC_DEVICE);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesMemoryGetState(zes_mem_handle_t hMemory, zes_mem_state_t *pState) {
  BEGIN();
  const device *of = sim_handle_get(hMemory, "memory module");
  VALID(of, INVALID_NULL_HANDLE);
  ANSWER(pState, ZES_STRUCTURE_TYPE_MEM_STATE, .size = share_of(of, DEVICE_MEMORY_BYTES),
         .free = share_of(
             of, DEVICE_MEMORY_BYTES - sim_memory_used(of->hardware) - virtual_used(of->hardware)));
  return ZE_RESULT_SUCCESS;
}
