#include "support.h"

#include <string.h>

tac_device_t *device_number(const char *number) {
  char selector[32] = "level_zero:";
  return find_device(strncat(selector, number, 8));
}

tac_native_device_t native_of(tac_device_t *device) {
  tac_native_device_t native = {.struct_size = sizeof native};
  REQUIRE_OK(tac_device_get_native(device, &native));
  return native;
}

ze_command_list_handle_t make_native_list(tac_device_t *device) {
  enum { CAPACITY = 4 };
  const tac_native_device_t native = native_of(device);
  ze_command_queue_group_properties_t groups[CAPACITY] = {0};
  for (size_t i = 0; i < CAPACITY; i++) {
    groups[i].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
  }
  REQUIRE_ZE(zeDeviceGetCommandQueueGroupProperties(native.device, &(uint32_t){CAPACITY}, groups));
  ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                  .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  while (!(groups[desc.ordinal].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)) {
    REQUIRE_LT(++desc.ordinal, CAPACITY);
  }
  ze_command_list_handle_t list = NULL;
  REQUIRE_ZE(zeCommandListCreateImmediate(native.context, native.device, &desc, &list));
  // The validation layer's lifetime check takes a new list for closed.
  REQUIRE_ZE(zeCommandListReset(list));
  return list;
}

tac_kernel_t *kernel_of(tac_program_t *program, const char *name) {
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(tac_kernel_create(program, name, &kernel));
  return keep_kernel(kernel);
}

void retire_queue(tac_queue_t *queue) {
  REQUIRE_OK(tac_queue_finish(queue));
  REQUIRE_OK(tac_queue_release(queue));
}
