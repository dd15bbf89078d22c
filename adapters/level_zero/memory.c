#include "memory.h"

#include "advice.h"
#include "residency.h"

// A size past the driver's limit is a lack of memory too.
static tac_status_t check_allocation(const char *function, tac_status_t shortage,
                                     ze_result_t result) {
  if (result != ZE_RESULT_ERROR_UNSUPPORTED_SIZE) return driver_check(function, result);
  adapter_loader->fail(shortage, result, "%s gave ZE_RESULT_ERROR_UNSUPPORTED_SIZE (%#x)", function,
                       (unsigned)result);
  return shortage;
}

#define ALLOCATE(function, shortage, ...) \
  check_allocation(#function, shortage, driver.function(__VA_ARGS__))

// The driver backs memory only when it becomes resident, so this is where it runs out. Commands
// make their own device's memory resident anyway, so a driver that cannot do it now loses nothing.
static tac_status_t back_with_memory(const tac_adapter_device_t *device, void *pointer,
                                     size_t bytes) {
  const ze_result_t result =
      driver.zeContextMakeMemoryResident(device->platform->context, device->handle, pointer, bytes);
  return driver_lacks(result) ? TAC_OK : driver_check("zeContextMakeMemoryResident", result);
}

// What to chain to an allocation's description. For host memory the driver goes by the limit of
// its first device, so this asks whenever any device's is passed.
static const void *limit_for(platform_t *platform, size_t bytes) {
  static const ze_relaxed_allocation_limits_exp_desc_t no_limit = {
      .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
      .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  for (const tac_adapter_device_t *each = platform->devices; each; each = each->next) {
    if (platform->has.large_allocations && bytes > each->plain_allocation_bytes) {
      platform->has_large_allocation = true;
      return &no_limit;
    }
  }
  return NULL;
}

tac_status_t memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                             size_t alignment, void **out_pointer) {
  const void *limit = limit_for(device->platform, bytes);
  const ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
                                                .pNext = limit};
  const ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                            .pNext = kind == TAC_MEMORY_HOST ? limit : NULL};
  ze_context_handle_t context = device->platform->context;
  if (alignment < ALLOCATION_ALIGNMENT) alignment = ALLOCATION_ALIGNMENT;
  if (kind == TAC_MEMORY_HOST) {
    return ALLOCATE(zeMemAllocHost, TAC_ERROR_OUT_OF_HOST_MEMORY, context, &on_host, bytes,
                    alignment, out_pointer);
  }
  if (kind == TAC_MEMORY_SHARED) {
    return ALLOCATE(zeMemAllocShared, TAC_ERROR_OUT_OF_DEVICE_MEMORY, context, &on_device, &on_host,
                    bytes, alignment, device->handle, out_pointer);
  }
  void *pointer = NULL;
  TRY(ALLOCATE(zeMemAllocDevice, TAC_ERROR_OUT_OF_DEVICE_MEMORY, context, &on_device, bytes,
               alignment, device->handle, &pointer));
  tac_status_t status = back_with_memory(device, pointer, bytes);
  if (status == TAC_OK) status = residency_add(device, pointer, bytes);
  if (status != TAC_OK) {
    driver.zeMemFree(context, pointer);
    return status;
  }
  *out_pointer = pointer;
  return TAC_OK;
}

tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer) {
  if (kind == TAC_MEMORY_DEVICE) residency_remove(device, pointer);
  if (kind == TAC_MEMORY_SHARED) TRY(advice_drain(device));
  return CALL(zeMemFree, device->platform->context, pointer);
}

tac_status_t memory_identify(tac_adapter_device_t *device, const void *pointer,
                             tac_memory_info_t *out_info, tac_adapter_device_t **out_owner) {
  const platform_t *platform = device->platform;
  ze_memory_allocation_properties_t properties = {
      .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = NULL;
  TRY(CALL(zeMemGetAllocProperties, platform->context, pointer, &properties, &owner));
  tac_memory_kind_t kind = TAC_MEMORY_UNKNOWN;
  if (properties.type == ZE_MEMORY_TYPE_DEVICE) kind = TAC_MEMORY_DEVICE;
  if (properties.type == ZE_MEMORY_TYPE_HOST) kind = TAC_MEMORY_HOST;
  if (properties.type == ZE_MEMORY_TYPE_SHARED) kind = TAC_MEMORY_SHARED;
  if (kind == TAC_MEMORY_UNKNOWN) return TAC_OK;
  TRY(CALL(zeMemGetAddressRange, platform->context, pointer, &out_info->base, &out_info->bytes));
  out_info->kind = kind;
  *out_owner = device_find(platform, owner);
  return TAC_OK;
}

bool memory_is_large(const tac_adapter_device_t *device, const void *pointer) {
  size_t bytes = 0;
  return device->platform->has_large_allocation && pointer &&
         driver.zeMemGetAddressRange(device->platform->context, pointer, NULL, &bytes) ==
             ZE_RESULT_SUCCESS &&
         bytes > UINT32_MAX;
}
