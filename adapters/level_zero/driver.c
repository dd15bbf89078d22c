#include "driver.h"

driver_t driver;

typedef struct {
  const char *name;
  ze_result_t result;
  tac_status_t status;
} known_result_t;

#define RESULT(name, status) \
  { "ZE_RESULT_ERROR_" #name, ZE_RESULT_ERROR_##name, TAC_ERROR_##status }
static const known_result_t known_results[] = {
    RESULT(DEVICE_LOST, DEVICE_LOST),
    RESULT(DEVICE_REQUIRES_RESET, DEVICE_LOST),
    RESULT(OUT_OF_HOST_MEMORY, OUT_OF_HOST_MEMORY),
    RESULT(OUT_OF_DEVICE_MEMORY, OUT_OF_DEVICE_MEMORY),
    RESULT(MODULE_BUILD_FAILURE, BUILD_FAILED),
    RESULT(MODULE_LINK_FAILURE, BUILD_FAILED),
    RESULT(INVALID_MODULE_UNLINKED, BUILD_FAILED),
    RESULT(INVALID_NATIVE_BINARY, INVALID_IMAGE),
    RESULT(INVALID_GLOBAL_NAME, NOT_FOUND),
    RESULT(INVALID_KERNEL_NAME, NOT_FOUND),
    RESULT(INVALID_GROUP_SIZE_DIMENSION, INVALID_LAUNCH),
    RESULT(INVALID_GLOBAL_WIDTH_DIMENSION, INVALID_LAUNCH),
    RESULT(INVALID_ARGUMENT, INVALID_ARGUMENT),
    RESULT(INVALID_SIZE, INVALID_ARGUMENT),
    RESULT(INVALID_KERNEL_ARGUMENT_INDEX, INVALID_ARGUMENT),
    RESULT(INVALID_KERNEL_ARGUMENT_SIZE, INVALID_ARGUMENT),
    RESULT(OVERLAPPING_REGIONS, INVALID_ARGUMENT),
    RESULT(UNSUPPORTED_FEATURE, UNSUPPORTED),
    RESULT(UNSUPPORTED_VERSION, UNSUPPORTED),
    RESULT(UNSUPPORTED_SIZE, UNSUPPORTED),
    RESULT(UNSUPPORTED_ALIGNMENT, UNSUPPORTED),
    RESULT(UNSUPPORTED_ENUMERATION, UNSUPPORTED),
    RESULT(DEPENDENCY_UNAVAILABLE, UNAVAILABLE),
    RESULT(UNINITIALIZED, DRIVER),
    RESULT(INSUFFICIENT_PERMISSIONS, DRIVER),
    RESULT(NOT_AVAILABLE, DRIVER),
    RESULT(DEVICE_IN_LOW_POWER_STATE, DRIVER),
    RESULT(HANDLE_OBJECT_IN_USE, DRIVER),
    RESULT(INVALID_NULL_HANDLE, DRIVER),
    RESULT(INVALID_NULL_POINTER, DRIVER),
    RESULT(INVALID_ENUMERATION, DRIVER),
    RESULT(INVALID_SYNCHRONIZATION_OBJECT, DRIVER),
    RESULT(UNKNOWN, DRIVER),
};

static known_result_t look_up(ze_result_t result) {
  for (size_t i = 0; i < sizeof known_results / sizeof *known_results; i++) {
    if (known_results[i].result == result) return known_results[i];
  }
  return (known_result_t){"an unknown result", result, TAC_ERROR_DRIVER};
}

tac_status_t driver_fail(const char *function, ze_result_t result, const char *detail) {
  const known_result_t known = look_up(result);
  if (!detail) detail = "";
  adapter_loader->fail(known.status, result, "%s gave %s (%#x)%s%s", function, known.name,
                       (unsigned)result, *detail ? ": " : "", detail);
  return known.status;
}

#define REQUIRED(name) SYMBOL_REQUIRED(driver, name)
#define OPTIONAL(name) SYMBOL_OPTIONAL(driver, name)

tac_status_t driver_load(void) {
  static const char *const sonames[] = {"libze_loader.so.1", NULL};
  static const symbol_t symbols[] = {DRIVER_SYMBOLS(REQUIRED, OPTIONAL)
                                         OPTIONAL(zesDriverGetDeviceByUuidExp)};
  TRY(symbols_load(sonames, symbols, sizeof symbols / sizeof *symbols, NULL));
  const ze_result_t result = driver.zeInit(ZE_INIT_FLAG_GPU_ONLY);
  if (result == ZE_RESULT_SUCCESS) return TAC_OK;
  return adapter_loader->fail(TAC_ERROR_UNAVAILABLE, result,
                              "no Level Zero driver with a usable GPU: zeInit gave %s (%#x)",
                              look_up(result).name, (unsigned)result);
}
