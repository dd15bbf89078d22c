#include "virtual.h"

#include "memory.h"

// ---- With the device current.

static driver_physical_t native_of(const tac_adapter_physical_t *physical) {
  return (driver_physical_t)(uintptr_t)physical;
}

static driver_physical_desc_t physical_desc(const tac_adapter_device_t *device) {
  return (driver_physical_desc_t){.type = DRIVER_PHYSICAL_PINNED,
                                  .location = {DRIVER_LOCATION_DEVICE, device->ordinal}};
}

static tac_status_t read_granularity(const tac_adapter_device_t *device, size_t *out_minimum,
                                     size_t *out_recommended) {
  const driver_physical_desc_t desc = physical_desc(device);
  TRY(DRIVER_CALL(virtual_granularity, out_minimum, &desc, DRIVER_GRANULARITY_MINIMUM));
  return DRIVER_CALL(virtual_granularity, out_recommended, &desc, DRIVER_GRANULARITY_RECOMMENDED);
}

static tac_status_t reserve(const void *hint, size_t bytes, void **out_pointer) {
  driver_address_t address = 0;
  TRY(memory_check_size(driver.virtual_reserve(&address, bytes, 0, driver_address(hint), 0),
                        &driver.virtual_reserve, TAC_MEMORY_DEVICE, bytes));
  *out_pointer = (void *)(uintptr_t)address;
  return TAC_OK;
}

static tac_status_t create(const tac_adapter_device_t *device, size_t bytes,
                           tac_adapter_physical_t **out_physical) {
  const driver_physical_desc_t desc = physical_desc(device);
  driver_physical_t native = 0;
  TRY(memory_check_size(driver.physical_create(&native, bytes, &desc, 0), &driver.physical_create,
                        TAC_MEMORY_DEVICE, bytes));
  *out_physical = (tac_adapter_physical_t *)(uintptr_t)native;
  return TAC_OK;
}

static tac_status_t set_access(const tac_adapter_device_t *device, void *pointer, size_t bytes,
                               tac_access_t access) {
  driver_access_desc_t desc = {{DRIVER_LOCATION_DEVICE, device->ordinal}, DRIVER_ACCESS_NONE};
  if (access == TAC_ACCESS_READ) desc.flags = DRIVER_ACCESS_READ;
  if (access == TAC_ACCESS_READ_WRITE) desc.flags = DRIVER_ACCESS_READ_WRITE;
  return DRIVER_CALL(virtual_set_access, driver_address(pointer), bytes, &desc, 1);
}

// A new mapping has no access.
static tac_status_t map(const tac_adapter_device_t *device, void *pointer, size_t bytes,
                        const tac_adapter_physical_t *physical, size_t offset,
                        tac_access_t access) {
  const driver_result_t result =
      driver.virtual_map(driver_address(pointer), bytes, offset, native_of(physical), 0);
  if (vendor_status(result) == TAC_ERROR_UNSUPPORTED ||
      (offset && result == DRIVER_INVALID_VALUE)) {
    return adapter_loader->fail(TAC_ERROR_UNSUPPORTED, result,
                                "the driver maps only the whole of a physical allocation, not %zu "
                                "bytes from offset %zu: %s",
                                bytes, offset, driver_describe(result, &driver.virtual_map).text);
  }
  TRY(driver_check(result, &driver.virtual_map));
  if (access == TAC_ACCESS_NONE) return TAC_OK;
  const tac_status_t status = set_access(device, pointer, bytes, access);
  if (status != TAC_OK) DRIVER_CLEAN_UP(virtual_unmap, driver_address(pointer), bytes);
  return status;
}

// ---- The slots.

tac_status_t virtual_get_granularity(tac_adapter_device_t *device, size_t *out_minimum,
                                     size_t *out_recommended) {
  RETURN_ON_DEVICE(device, read_granularity(device, out_minimum, out_recommended));
}

tac_status_t virtual_reserve(tac_adapter_device_t *device, const void *hint, size_t bytes,
                             void **out_pointer) {
  RETURN_ON_DEVICE(device, reserve(hint, bytes, out_pointer));
}

tac_status_t virtual_free(tac_adapter_device_t *device, void *pointer, size_t bytes) {
  RETURN_ON_DEVICE(device, DRIVER_CALL(virtual_free, driver_address(pointer), bytes));
}

tac_status_t physical_create(tac_adapter_device_t *device, size_t bytes,
                             tac_adapter_physical_t **out_physical) {
  RETURN_ON_DEVICE(device, create(device, bytes, out_physical));
}

void physical_destroy(tac_adapter_device_t *device, tac_adapter_physical_t *physical) {
  CLEAN_UP_ON_DEVICE(device, physical_release, native_of(physical));
}

tac_status_t virtual_map(tac_adapter_device_t *device, void *pointer, size_t bytes,
                         tac_adapter_physical_t *physical, size_t offset, tac_access_t access) {
  RETURN_ON_DEVICE(device, map(device, pointer, bytes, physical, offset, access));
}

tac_status_t virtual_unmap(tac_adapter_device_t *device, void *pointer, size_t bytes) {
  RETURN_ON_DEVICE(device, DRIVER_CALL(virtual_unmap, driver_address(pointer), bytes));
}

tac_status_t virtual_set_access(tac_adapter_device_t *device, void *pointer, size_t bytes,
                                tac_access_t access) {
  RETURN_ON_DEVICE(device, set_access(device, pointer, bytes, access));
}
