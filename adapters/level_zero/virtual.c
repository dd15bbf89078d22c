#include "virtual.h"

#include <search.h>
#include <stdlib.h>

#include "residency.h"

// Intel's driver gives physical memory one address at a time, so it is its own mapping's record.
struct tac_adapter_physical {
  ze_physical_mem_handle_t handle;
  tac_adapter_device_t *device;
  void *pointer;  // NULL unless it is in `mapped`.
  tac_access_t access;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // Guards this, and each `pointer`.
static void *mapped;                                      // A tsearch() tree.

static int compare_addresses(const void *first, const void *second) {
  const uintptr_t a = (uintptr_t)((const tac_adapter_physical_t *)first)->pointer;
  const uintptr_t b = (uintptr_t)((const tac_adapter_physical_t *)second)->pointer;
  return (a > b) - (a < b);
}

// The driver's page size grows with the size that is asked about. Only multiples of the largest are
// good for every call.
tac_status_t virtual_get_granularity(tac_adapter_device_t *device, size_t *out_minimum,
                                     size_t *out_recommended) {
  TRY(CALL(zeVirtualMemQueryPageSize, device->platform->context, device->handle, (size_t)1 << 30,
           out_minimum));
  *out_recommended = *out_minimum;
  return TAC_OK;
}

tac_status_t virtual_reserve(tac_adapter_device_t *device, const void *hint, size_t bytes,
                             void **out_pointer) {
  ze_context_handle_t context = device->platform->context;
  ze_result_t result = driver.zeVirtualMemReserve(context, hint, bytes, out_pointer);
  // The validation layer of an old loader insists on a hint. Any will do.
  if (result == ZE_RESULT_ERROR_INVALID_NULL_POINTER && !hint) {
    result = driver.zeVirtualMemReserve(context, (void *)((uintptr_t)1 << 40), bytes, out_pointer);
  }
  return driver_check("zeVirtualMemReserve", result);
}

tac_status_t virtual_free(tac_adapter_device_t *device, void *pointer, size_t bytes) {
  return CALL(zeVirtualMemFree, device->platform->context, pointer, bytes);
}

tac_status_t virtual_create_physical(tac_adapter_device_t *device, size_t bytes,
                                     tac_adapter_physical_t **out_physical) {
  tac_adapter_physical_t *physical = malloc(sizeof *physical);
  if (!physical) return ADAPTER_OUT_OF_MEMORY("physical memory's record");
  *physical = (tac_adapter_physical_t){.device = device};
  ze_physical_mem_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = bytes};
  const tac_status_t status = CALL(zePhysicalMemCreate, device->platform->context, device->handle,
                                   &desc, &physical->handle);
  if (status != TAC_OK) {
    free(physical);
    return status;
  }
  *out_physical = physical;
  return TAC_OK;
}

void virtual_destroy_physical(tac_adapter_device_t *device, tac_adapter_physical_t *physical) {
  driver.zePhysicalMemDestroy(device->platform->context, physical->handle);
  free(physical);
}

static tac_status_t remember(tac_adapter_physical_t *physical, void *pointer) {
  tac_status_t status = TAC_OK;
  pthread_mutex_lock(&lock);
  if (physical->pointer) {
    status = ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                          "Level Zero maps physical memory to one address at a time, and this is "
                          "mapped at %p",
                          physical->pointer);
  } else {
    physical->pointer = pointer;
    if (!tsearch(physical, &mapped, compare_addresses)) {
      physical->pointer = NULL;
      status = ADAPTER_OUT_OF_MEMORY("a mapping's record");
    }
  }
  pthread_mutex_unlock(&lock);
  return status;
}

static void forget(tac_adapter_physical_t *physical) {
  pthread_mutex_lock(&lock);
  tdelete(physical, &mapped, compare_addresses);
  physical->pointer = NULL;
  pthread_mutex_unlock(&lock);
}

// The loader names only what is mapped.
static tac_adapter_physical_t *mapped_at(void *pointer) {
  const tac_adapter_physical_t key = {.pointer = pointer};
  pthread_mutex_lock(&lock);
  tac_adapter_physical_t *found = *(void **)tfind(&key, &mapped, compare_addresses);
  pthread_mutex_unlock(&lock);
  return found;
}

static tac_status_t map(tac_adapter_physical_t *physical, size_t bytes, tac_access_t access) {
  static const ze_memory_access_attribute_t attributes[] = {
      [TAC_ACCESS_NONE] = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE,
      [TAC_ACCESS_READ] = ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY,
      [TAC_ACCESS_READ_WRITE] = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE};
  ze_context_handle_t context = physical->device->platform->context;
  tac_status_t status = CALL(zeVirtualMemMap, context, physical->pointer, bytes, physical->handle,
                             0, attributes[access]);
  if (status == TAC_OK) status = residency_add(physical->device, physical->pointer, bytes);
  if (status == TAC_OK) {
    physical->access = access;
  } else {
    // Intel's driver keeps a mapping that it could not make resident.
    driver.zeVirtualMemUnmap(context, physical->pointer, bytes);
  }
  return status;
}

static tac_status_t unmap(const tac_adapter_physical_t *physical, size_t bytes) {
  residency_remove(physical->device, physical->pointer);
  return CALL(zeVirtualMemUnmap, physical->device->platform->context, physical->pointer, bytes);
}

tac_status_t virtual_map(tac_adapter_device_t *device, void *pointer, size_t bytes,
                         tac_adapter_physical_t *physical, size_t offset, tac_access_t access) {
  (void)device;
  // No version says whether Intel's driver heeds one, and many have not.
  if (offset != 0) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "Level Zero maps physical memory only from offset 0");
  }
  TRY(remember(physical, pointer));
  const tac_status_t status = map(physical, bytes, access);
  if (status != TAC_OK) forget(physical);
  return status;
}

tac_status_t virtual_unmap(tac_adapter_device_t *device, void *pointer, size_t bytes) {
  (void)device;
  tac_adapter_physical_t *physical = mapped_at(pointer);
  TRY(unmap(physical, bytes));
  forget(physical);
  return TAC_OK;
}

// Intel's zeVirtualMemSetAccessAttribute keeps one value for a whole reservation, and does nothing
// if another of its mappings was last given the same.
tac_status_t virtual_set_access(tac_adapter_device_t *device, void *pointer, size_t bytes,
                                tac_access_t access) {
  (void)device;
  tac_adapter_physical_t *physical = mapped_at(pointer);
  if (access == physical->access) return TAC_OK;
  TRY(unmap(physical, bytes));
  const tac_status_t status = map(physical, bytes, access);
  if (status != TAC_OK) map(physical, bytes, physical->access);
  return status;
}
