#include "management.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DRIVERS = 16, MAX_MEMORY_MODULES = 16 };

// Written once, by start().
static zes_driver_handle_t drivers[MAX_DRIVERS];
static uint32_t driver_count;

static void start(void) {
  uint32_t count = MAX_DRIVERS;
  if (driver.zesInit && driver.zesDriverGet && driver.zesDriverGetDeviceByUuidExp &&
      driver.zesInit(0) == ZE_RESULT_SUCCESS &&
      driver.zesDriverGet(&count, drivers) == ZE_RESULT_SUCCESS) {
    driver_count = count < MAX_DRIVERS ? count : MAX_DRIVERS;
  }
}

// NULL if there is none. A process that has opted in to the older way, where it is the root
// device's own handle, must not also use the newer one.
static zes_device_handle_t find_managed(const tac_adapter_device_t *device, ze_bool_t *out_is_part,
                                        uint32_t *out_part) {
  const char *enabled = getenv("ZES_ENABLE_SYSMAN");
  if (enabled && strcmp(enabled, "1") == 0) {
    *out_is_part = (device->properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) != 0;
    *out_part = device->properties.subdeviceId;
    return device->root->handle;
  }
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  for (uint32_t i = 0; i < driver_count; i++) {
    zes_device_handle_t found = NULL;
    if (driver.zesDriverGetDeviceByUuidExp(drivers[i], device->properties.uuid, &found, out_is_part,
                                           out_part) == ZE_RESULT_SUCCESS) {
      return found;
    }
  }
  return NULL;
}

tac_status_t management_get_free_memory(tac_adapter_device_t *device, uint64_t *out_bytes) {
  ze_bool_t is_part = false;
  uint32_t part = 0;
  zes_device_handle_t managed = find_managed(device, &is_part, &part);
  if (!managed || !driver.zesDeviceEnumMemoryModules || !driver.zesMemoryGetProperties ||
      !driver.zesMemoryGetState) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "Level Zero does not tell this device's free memory; before version 1.9 it "
                        "does only with ZES_ENABLE_SYSMAN=1");
  }
  zes_mem_handle_t modules[MAX_MEMORY_MODULES];
  uint32_t count = MAX_MEMORY_MODULES;
  const ze_result_t result = driver.zesDeviceEnumMemoryModules(managed, &count, modules);
  if (driver_lacks(result)) {
    return adapter_loader->fail(TAC_ERROR_UNSUPPORTED, result,
                                "the driver does not tell the free memory: "
                                "zesDeviceEnumMemoryModules gave %#x",
                                (unsigned)result);
  }
  TRY(driver_check("zesDeviceEnumMemoryModules", result));
  uint64_t bytes = 0;
  bool found = false;
  for (uint32_t i = 0; i < count; i++) {
    zes_mem_properties_t module = {.stype = ZES_STRUCTURE_TYPE_MEM_PROPERTIES};
    zes_mem_state_t state = {.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    TRY(CALL(zesMemoryGetProperties, modules[i], &module));
    if (is_part && module.onSubdevice && module.subdeviceId != part) {
      continue;
    }
    TRY(CALL(zesMemoryGetState, modules[i], &state));
    bytes += state.free;
    found = true;
  }
  if (!found)
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver lists no memory of the device");
  // The management API also counts what the driver keeps back from programs.
  *out_bytes = bytes < device->info.memory_bytes ? bytes : device->info.memory_bytes;
  return TAC_OK;
}
