// What came after version 1.4 of the specification, whose headers are the oldest that this builds
// with. The names are ours, so that newer headers do no harm.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_LATER_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_LATER_H_

#include <level_zero/ze_api.h>
#include <level_zero/zes_api.h>

// Version 1.5.
#define IP_VERSION_EXTENSION "ZE_extension_device_ip_version"
#define IP_VERSION_STRUCTURE_TYPE ((ze_structure_type_t)0x1000f)
typedef struct {
  ze_structure_type_t stype;
  const void *next;
  uint32_t version;
} ip_version_t;
ze_result_t zesInit(uint32_t flags);
ze_result_t zesDriverGet(uint32_t *pCount, zes_driver_handle_t *phDrivers);

// Version 1.6.
ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t hCommandList, uint64_t timeout);

// Version 1.7.
enum { QUEUE_FLAG_IN_ORDER = 1 << 1, LIST_FLAG_IN_ORDER = 1 << 3 };

// Version 1.8. It builds on in-order lists.
#define COUNTER_EVENTS_EXTENSION "ZE_experimental_event_pool_counter_based"

// Version 1.9: zesDriverGetDeviceByUuidExp.
typedef ze_result_t (*find_managed_device_t)(zes_driver_handle_t driver, ze_device_uuid_t uuid,
                                             zes_device_handle_t *out_device,
                                             ze_bool_t *out_is_part, uint32_t *out_part);

// Version 1.14, and before it an extension of Intel's.
enum { QUEUE_FLAG_COPY_OFFLOAD = 1 << 2 };
#define COPY_OFFLOAD_EXTENSION "ZEX_intel_experimental_queue_copy_operations_offload_hint"
#define COPY_OFFLOAD_STRUCTURE_TYPE ((ze_structure_type_t)0x3001b)
typedef struct {
  ze_structure_type_t stype;
  const void *next;
  ze_bool_t is_enabled;
} copy_offload_t;

// Intel's.
#define VERSION_TEXT_EXTENSION "ZE_intel_get_driver_version_string"
#define VERSION_TEXT_FUNCTION "zeIntelGetDriverVersionString"
typedef ze_result_t (*get_version_text_t)(ze_driver_handle_t driver, char *text, size_t *length);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_LATER_H_
