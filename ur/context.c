#include "context.h"

#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "platform.h"
#include "report.h"

struct context_deleter_t {
  context_deleter_t *next;
  ur_context_extended_deleter_t function;
  void *user_data;
};

ur_result_t context_check_device(ur_context_handle_t context, ur_device_handle_t device) {
  for (uint32_t i = 0; i < context->device_count; i++) {
    for (ur_device_handle_t whole = device; whole; whole = whole->parent) {
      if (context->devices[i] == whole) return UR_RESULT_SUCCESS;
    }
  }
  return FAIL(INVALID_DEVICE, "the device is not in the context");
}

ur_device_handle_t context_any_device(ur_context_handle_t context) {
  for (uint32_t i = 0; i < context->device_count; i++) {
    if (context->devices[i]->has_had_queue) return context->devices[i];
  }
  return context->devices[0];
}

ur_result_t urContextCreate(uint32_t count, const ur_device_handle_t *devices,
                            UNUSED const ur_context_properties_t *properties,
                            ur_context_handle_t *out_context) {
  if (count == 0) return FAIL(INVALID_SIZE, "a context needs a device");
  for (uint32_t i = 1; i < count; i++) {
    if (devices[i]->handle.table != release_table || devices[i]->platform != devices[0]->platform) {
      return FAIL(INVALID_DEVICE, "the devices of a context must be of one platform");
    }
  }
  ur_context_handle_t context = calloc(1, sizeof *context + count * sizeof *devices);
  if (!context) return OUT_OF_MEMORY("a context");
  handle_init(&context->handle);
  pthread_mutex_init(&context->lock, NULL);
  pthread_rwlock_init(&context->buffer_lock, NULL);
  context->platform = devices[0]->platform;
  context->device_count = count;
  memcpy(context->devices, devices, count * sizeof *devices);
  *out_context = context;
  return UR_RESULT_SUCCESS;
}

ur_result_t urContextRetain(ur_context_handle_t context) {
  return handle_retain(&context->handle);
}

ur_result_t urContextRelease(ur_context_handle_t context) {
  if (!handle_release(&context->handle)) return UR_RESULT_SUCCESS;
  while (context->deleters) {
    context_deleter_t *deleter = context->deleters;
    context->deleters = deleter->next;
    deleter->function(deleter->user_data);
    free(deleter);
  }
  pthread_rwlock_destroy(&context->buffer_lock);
  pthread_mutex_destroy(&context->lock);
  free(context);
  return UR_RESULT_SUCCESS;
}

ur_result_t urContextSetExtendedDeleter(ur_context_handle_t context,
                                        ur_context_extended_deleter_t function, void *user_data) {
  context_deleter_t *deleter = malloc(sizeof *deleter);
  if (!deleter) return OUT_OF_MEMORY("a deleter");
  pthread_mutex_lock(&context->lock);
  *deleter = (context_deleter_t){context->deleters, function, user_data};
  context->deleters = deleter;
  pthread_mutex_unlock(&context->lock);
  return UR_RESULT_SUCCESS;
}

ur_result_t urContextGetInfo(ur_context_handle_t context, ur_context_info_t query, size_t capacity,
                             void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  switch (query) {
  case UR_CONTEXT_INFO_NUM_DEVICES:
    return ANSWER(answer, uint32_t, context->device_count);
  case UR_CONTEXT_INFO_DEVICES:
    return answer_bytes(answer, context->devices, context->device_count * sizeof *context->devices);
  case UR_CONTEXT_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, context->handle.references);
  case UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT:
    return ANSWER(answer, ur_bool_t, true);
  case UR_CONTEXT_INFO_USM_FILL2D_SUPPORT:
    // The call works, but the SYCL runtime would give it a pitch and a width in elements, where UR
    // takes bytes. Told no, it fills with a kernel of its own.
    return ANSWER(answer, ur_bool_t, false);
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urContextGetNativeHandle(ur_context_handle_t context, ur_native_handle_t *out_native) {
  tac_native_device_t native;
  RETURN_IF_FAILED(device_get_native(context->devices[0], &native));
  if (!native.context) return FAIL(UNSUPPORTED_FEATURE, "the driver has no context handles");
  device_offer_to_thread(context->devices[0]);
  *out_native = (ur_native_handle_t)native.context;
  return UR_RESULT_SUCCESS;
}

static bool uses_native_context(ur_device_handle_t device, ur_native_handle_t context) {
  tac_native_device_t native;
  return device_get_native(device, &native) == UR_RESULT_SUCCESS && native.context &&
         (ur_native_handle_t)native.context == context;
}

// A context of the devices that work in `native`. Leaves `out_context` alone if there are none.
static ur_result_t create_for_users(ur_platform_handle_t platform, ur_native_handle_t native,
                                    ur_context_handle_t *out_context) {
  ur_device_handle_t devices[platform->device_count];
  uint32_t count = 0;
  for (uint32_t i = 0; i < platform->device_count; i++) {
    ur_device_handle_t device = platform->devices[i];
    if (!device->parent && uses_native_context(device, native)) devices[count++] = device;
  }
  return count ? urContextCreate(count, devices, NULL, out_context) : UR_RESULT_SUCCESS;
}

ur_result_t urContextCreateWithNativeHandle(ur_native_handle_t native,
                                            UNUSED ur_adapter_handle_t adapter, uint32_t count,
                                            const ur_device_handle_t *devices,
                                            UNUSED const ur_context_native_properties_t *properties,
                                            ur_context_handle_t *out_context) {
  if (count && uses_native_context(devices[0], native)) {
    return urContextCreate(count, devices, NULL, out_context);
  }
  ur_context_handle_t context = NULL;
  for (ur_platform_handle_t platform = platform_list(); platform && !count && !context;
       platform = platform->next) {
    RETURN_IF_FAILED(create_for_users(platform, native, &context));
  }
  if (!context) {
    return FAIL(UNSUPPORTED_FEATURE, "only the native context that Tactus works in can be wrapped");
  }
  *out_context = context;
  return UR_RESULT_SUCCESS;
}
