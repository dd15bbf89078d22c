// The driver itself, and its contexts.
#include "driver.h"

#include <pthread.h>

static ze_driver_handle_t the_driver;
static _Atomic(context *) contexts;
static bool is_old;

bool driver_is_current(void) {
  return !is_old;
}

ze_result_t call_begin(sim_function *function) {
  const int fault = sim_call_begin(function);
  return fault == SIM_FAULT_DEFAULT ? ZE_RESULT_ERROR_UNKNOWN : (ze_result_t)fault;
}

uint32_t list_count(uint32_t *count, const void *items, uint32_t available) {
  const bool only_counting = *count == 0 || !items;
  if (*count == 0 || *count > available) *count = available;
  return only_counting ? 0 : *count;
}

ze_result_t exclusive_begin(atomic_bool *in_use, const char *what) {
  DEMAND(!atomic_exchange_explicit(in_use, true, memory_order_relaxed), HANDLE_OBJECT_IN_USE,
         "two threads use the %s at once", what);
  return ZE_RESULT_SUCCESS;
}

void exclusive_end(atomic_bool *in_use) {
  atomic_store_explicit(in_use, false, memory_order_relaxed);
}

ze_result_t wait_to_result(sim_wait_result result) {
  if (result == SIM_WAIT_LOST) return ZE_RESULT_ERROR_DEVICE_LOST;
  return result == SIM_WAIT_DONE ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

ze_result_t driver_check(ze_driver_handle_t handle) {
  return sim_handle_get(handle, "driver") ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
}

static void initialise(void) {
  const char *version = getenv("TACTUS_SIM_LEVEL_ZERO");
  is_old = version && strcmp(version, "1.4") == 0;
  devices_create();
  the_driver = sim_handle_create(SIM_OBJECT_ANY, "driver", &the_driver);
}

ze_result_t zeInit(ze_init_flags_t flags) {
  BEGIN();
  VALID(flags != ZE_INIT_FLAG_VPU_ONLY, UNINITIALIZED);
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, initialise);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(uint32_t *pCount, ze_driver_handle_t *phDrivers) {
  BEGIN();
  VALID(the_driver, UNINITIALIZED);
  if (list_count(pCount, phDrivers, 1)) *phDrivers = the_driver;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t hDriver, ze_api_version_t *version) {
  BEGIN();
  *version = is_old ? ZE_API_VERSION_1_4 : (ze_api_version_t)ZE_MAKE_VERSION(1, 15);
  return driver_check(hDriver);
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t hDriver,
                                  ze_driver_properties_t *pDriverProperties) {
  BEGIN();
  TYPED(pDriverProperties, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
  pDriverProperties->uuid = (ze_driver_uuid_t){"simulated"};
  pDriverProperties->driverVersion = 1U << 24 | 3U << 16 | 1000U;
  return driver_check(hDriver);
}

ze_result_t zeDriverGetExtensionProperties(ze_driver_handle_t hDriver, uint32_t *pCount,
                                           ze_driver_extension_properties_t *pExtensionProperties) {
  BEGIN();
  static const ze_driver_extension_properties_t extensions[] = {
      {ZE_MODULE_PROGRAM_EXP_NAME, ZE_MODULE_PROGRAM_EXP_VERSION_1_0},
      {ZE_GLOBAL_OFFSET_EXP_NAME, ZE_GLOBAL_OFFSET_EXP_VERSION_1_0},
      {ZE_EU_COUNT_EXT_NAME, ZE_EU_COUNT_EXT_VERSION_1_0},
      {ZE_PCI_PROPERTIES_EXT_NAME, ZE_PCI_PROPERTIES_EXT_VERSION_1_0},
      {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_RELAXED_ALLOCATION_LIMITS_EXP_VERSION_1_0},
      {"ZE_extension_device_ip_version", ZE_MAKE_VERSION(1, 0)},
      {"ZE_intel_get_driver_version_string", ZE_MAKE_VERSION(1, 0)},
      {"ZEX_intel_experimental_queue_copy_operations_offload_hint", ZE_MAKE_VERSION(1, 0)},
  };
  enum { OLD_COUNT = 4 };
  const uint32_t count = list_count(pCount, pExtensionProperties,
                                    is_old ? OLD_COUNT : sizeof extensions / sizeof *extensions);
  for (uint32_t i = 0; i < count; i++) pExtensionProperties[i] = extensions[i];
  return driver_check(hDriver);
}

// Like Intel's, it counts and writes no NUL.
static ze_result_t zeIntelGetDriverVersionString(ze_driver_handle_t hDriver, char *pDriverVersion,
                                                 size_t *pVersionSize) {
  BEGIN();
  static const char text[] = "1.15.1000+1";
  const size_t length = sizeof text - 1;
  for (size_t i = 0; i < *pVersionSize && i < length; i++) pDriverVersion[i] = text[i];
  if (*pVersionSize == 0) *pVersionSize = length;
  return driver_check(hDriver);
}

ze_result_t zeDriverGetExtensionFunctionAddress(ze_driver_handle_t hDriver, const char *name,
                                                void **ppFunctionAddress) {
  BEGIN();
  void (*found)(void) = NULL;
  if (strcmp(name, "simCopyEngineCount") == 0) found = (void (*)(void))simCopyEngineCount;
  if (strcmp(name, "zeIntelGetDriverVersionString") == 0 && !is_old) {
    found = (void (*)(void))zeIntelGetDriverVersionString;
  }
  VALID(found, INVALID_ARGUMENT);
  memcpy((void *)ppFunctionAddress, (const void *)&found, sizeof found);
  return driver_check(hDriver);
}

ze_result_t zeContextCreate(ze_driver_handle_t hDriver, const ze_context_desc_t *desc,
                            ze_context_handle_t *phContext) {
  BEGIN();
  TRY(driver_check(hDriver));
  TYPED(desc, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  context *created = sim_allocate(sizeof *created);
  created->next = atomic_exchange(&contexts, created);
  *phContext = sim_handle_create(SIM_OBJECT_CONTEXT, "context", created);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextDestroy(ze_context_handle_t hContext) {
  BEGIN();
  VALID(sim_handle_destroy(hContext, "context"), INVALID_NULL_HANDLE);
  return ZE_RESULT_SUCCESS;
}
