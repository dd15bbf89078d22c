#include "memory.h"

tac_status_t memory_check_size(driver_result_t result, const void *slot, tac_memory_kind_t kind,
                               size_t bytes) {
  if (result != DRIVER_OUT_OF_MEMORY && result != DRIVER_INVALID_VALUE) {
    return driver_check(result, slot);
  }
  return adapter_loader->fail(
      kind == TAC_MEMORY_HOST ? TAC_ERROR_OUT_OF_HOST_MEMORY : TAC_ERROR_OUT_OF_DEVICE_MEMORY,
      result, "there is no memory for %zu bytes: %s", bytes, driver_describe(result, slot).text);
}

static tac_status_t allocate(tac_memory_kind_t kind, size_t bytes, void **out_pointer) {
  void *host_pointer = NULL;
  driver_address_t address = 0;
  driver_result_t result;
  const void *slot;
  if (kind == TAC_MEMORY_HOST) {
    result = driver.host_allocate(&host_pointer, bytes, DRIVER_HOST_MEMORY_FLAGS);
    slot = &driver.host_allocate;
  } else if (kind == TAC_MEMORY_SHARED) {
    result = driver.managed_allocate(&address, bytes, DRIVER_MANAGED_MEMORY_FLAGS);
    slot = &driver.managed_allocate;
  } else {
    result = driver.memory_allocate(&address, bytes);
    slot = &driver.memory_allocate;
  }
  if (result == DRIVER_SUCCESS)
    *out_pointer = host_pointer ? host_pointer : (void *)(uintptr_t)address;
  return memory_check_size(result, slot, kind, bytes);
}

tac_status_t memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                             size_t alignment, void **out_pointer) {
  (void)alignment;  // Every allocation has the largest that can be asked for.
  RETURN_ON_DEVICE(device, allocate(kind, bytes, out_pointer));
}

static tac_status_t release(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer) {
  RETURN_ON_DEVICE(device, kind == TAC_MEMORY_HOST ? DRIVER_CALL(host_free, pointer)
                                                   : vendor_free(device, kind, pointer));
}

// A lost device's memory has gone with it.
tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer) {
  const tac_status_t status = release(device, kind, pointer);
  return status == TAC_ERROR_DEVICE_LOST ? TAC_OK : status;
}

tac_status_t memory_get_free(tac_adapter_device_t *device, uint64_t *out_bytes) {
  size_t total_bytes;
  RETURN_ON_DEVICE(device, DRIVER_CALL(memory_get_info, out_bytes, &total_bytes));
}

static tac_status_t identify(const void *pointer, tac_memory_info_t *out_info,
                             tac_adapter_device_t **out_owner) {
  tac_memory_kind_t kind = TAC_MEMORY_UNKNOWN;
  int ordinal = 0;
  TRY(vendor_locate(pointer, &kind, &ordinal));
  if (kind == TAC_MEMORY_UNKNOWN) return TAC_OK;
  TRY(vendor_extent(pointer, &out_info->base, &out_info->bytes));
  out_info->kind = kind;
  if (kind == TAC_MEMORY_DEVICE) *out_owner = device_at(ordinal);
  return TAC_OK;
}

tac_status_t memory_identify(tac_adapter_device_t *device, const void *pointer,
                             tac_memory_info_t *out_info, tac_adapter_device_t **out_owner) {
  RETURN_ON_DEVICE(device, identify(pointer, out_info, out_owner));
}

// ---- Hints. They need a device that migrates pages on demand; another has no use for them.

static tac_status_t advise(int ordinal, driver_address_t address, size_t bytes,
                           tac_advice_t advice) {
#define ADVISE(what, where) DRIVER_CALL(memory_advise, address, bytes, what, where)
  switch (advice) {
  case TAC_ADVICE_READ_MOSTLY:
    return ADVISE(DRIVER_SET_READ_MOSTLY, ordinal);
  case TAC_ADVICE_PREFER_DEVICE:
    return ADVISE(DRIVER_SET_LOCATION, ordinal);
  case TAC_ADVICE_PREFER_HOST:
    return ADVISE(DRIVER_SET_LOCATION, DRIVER_HOST_ORDINAL);
  case TAC_ADVICE_ACCESSED_BY_DEVICE:
    return ADVISE(DRIVER_SET_ACCESSED_BY, ordinal);
  default:
    TRY(ADVISE(DRIVER_UNSET_READ_MOSTLY, ordinal));
    TRY(ADVISE(DRIVER_UNSET_LOCATION, ordinal));
    return ADVISE(DRIVER_UNSET_ACCESSED_BY, ordinal);
  }
#undef ADVISE
}

tac_status_t memory_advise(tac_adapter_device_t *device, const void *pointer, size_t bytes,
                           tac_advice_t advice) {
  if (!device->facts.concurrent_managed_access || bytes == 0) return TAC_OK;
  RETURN_ON_DEVICE(device, advise(device->ordinal, driver_address(pointer), bytes, advice));
}

tac_status_t memory_prefetch(const tac_adapter_device_t *device,
                             const tac_adapter_prefetch_t *prefetch, driver_stream_t stream) {
  if (!device->facts.concurrent_managed_access || prefetch->bytes == 0) return TAC_OK;
  const driver_capture_mode_t mode = capture_relax();  // Recent HIP runtimes need it here too.
  return capture_restore(mode, DRIVER_CALL(memory_prefetch, driver_address(prefetch->pointer),
                                           prefetch->bytes, device->ordinal, stream));
}
