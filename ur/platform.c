#include "platform.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapter.h"
#include "device.h"
#include "report.h"

static ur_platform_handle_t platforms;

// The platform of `device`, which is added if it is new, with room for `capacity` devices.
static ur_platform_handle_t platform_for(ur_device_handle_t device, uint32_t capacity) {
  ur_platform_handle_t *link = &platforms;
  for (; *link; link = &(*link)->next) {
    if ((*link)->devices[0]->info.platform_index == device->info.platform_index) return *link;
  }
  ur_platform_handle_t platform = calloc(1, sizeof *platform + capacity * sizeof device);
  if (!platform) return NULL;
  handle_init(&platform->handle);
  return *link = platform;
}

static void add_device(tac_device_t *tactus, uint32_t capacity) {
  ur_device_handle_t device = device_create(tactus);
  ur_platform_handle_t platform = device ? platform_for(device, capacity) : NULL;
  if (!platform) {
    report_log(UR_LOGGER_LEVEL_WARN, "out of host memory: a device is left out");
    device_destroy(device);
    return;
  }
  for (uint32_t i = 0; i < platform->device_count; i++) {
    ur_device_handle_t other = platform->devices[i];
    if (other->tactus == device->info.parent) device->parent = other;
    if (other->info.parent == tactus) other->parent = device;
  }
  device->platform = platform;
  device->index = platform->device_count++;
  platform->devices[device->index] = device;
}

static void log_unavailable(const char *selector) {
  tac_unavailable_t items[32];
  uint32_t count = 0;
  tac_device_list_unavailable(selector, COUNT_OF(items), sizeof *items, items, &count);
  for (uint32_t i = 0; i < count && i < COUNT_OF(items); i++) {
    if (strcmp(items[i].backend, backend.name) != 0) continue;
    report_log(UR_LOGGER_LEVEL_INFO, "unavailable: %s", items[i].reason);
  }
}

// Lists all of the backend's devices, since the SYCL runtime applies the user's selector itself.
// A failure only leaves the list empty: an error from urPlatformGet would hide other backends too.
static void discover(void) {
  char selector[64];
  snprintf(selector, sizeof selector, "%s:*,*.*,*.*.*", backend.name);
  uint32_t count = 0;
  from_tactus(tac_device_list(selector, 0, NULL, &count));
  tac_device_t **devices = calloc(count + 1, sizeof *devices);
  if (devices && count && tac_device_list(selector, count, devices, &count) == TAC_OK) {
    for (uint32_t i = 0; i < count; i++) add_device(devices[i], count);
  }
  free(devices);
  log_unavailable(selector);
}

ur_platform_handle_t platform_list(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, discover);
  return platforms;
}

ur_result_t platform_wait(ur_platform_handle_t platform) {
  for (uint32_t i = 0; i < platform->device_count; i++) {
    ur_device_handle_t device = platform->devices[i];
    if (!device->has_had_queue) continue;
    tac_event_t *marker = NULL;
    tac_status_t status = tac_device_marker(device->tactus, &marker);
    if (status == TAC_OK) status = tac_event_wait(1, &marker, TAC_WAIT_FOREVER);
    tac_event_release(marker);
    if (status != TAC_ERROR_DEVICE_LOST) RETURN_IF_FAILED(from_tactus(status));
  }
  return UR_RESULT_SUCCESS;
}

ur_result_t urPlatformGet(UNUSED ur_adapter_handle_t adapter, uint32_t capacity,
                          ur_platform_handle_t *out_platforms, uint32_t *out_count) {
  uint32_t count = 0;
  for (ur_platform_handle_t platform = platform_list(); platform; platform = platform->next) {
    if (out_platforms && count < capacity) out_platforms[count] = platform;
    count++;
  }
  if (out_count) *out_count = count;
  return UR_RESULT_SUCCESS;
}

ur_result_t urPlatformGetInfo(ur_platform_handle_t platform, ur_platform_info_t query,
                              size_t capacity, void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  ur_device_handle_t device = platform->devices[0];
  switch (query) {
  case UR_PLATFORM_INFO_NAME:
    return answer_string(answer,
                         backend.intel_platform_name && device->info.vendor_id == INTEL_VENDOR_ID
                             ? backend.intel_platform_name
                             : device->info.platform_name);
  case UR_PLATFORM_INFO_VENDOR_NAME:
    return answer_string(answer, device->info.platform_vendor);
  case UR_PLATFORM_INFO_VERSION:
    return answer_string(answer, device->info.platform_version);
  case UR_PLATFORM_INFO_EXTENSIONS:
    // The SYCL runtime looks for this one before it gives an OpenCL platform any SPIR-V.
    return answer_string(answer, device_takes(device, TAC_IMAGE_SPIRV) ? "cl_khr_il_program" : "");
  case UR_PLATFORM_INFO_PROFILE:
    return answer_string(answer, "FULL_PROFILE");
  case UR_PLATFORM_INFO_BACKEND:
    return ANSWER(answer, ur_backend_t, backend.id);
  case UR_PLATFORM_INFO_ADAPTER:
    return ANSWER(answer, ur_adapter_handle_t, &the_adapter);
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urPlatformGetApiVersion(UNUSED ur_platform_handle_t platform,
                                    ur_api_version_t *out_version) {
  *out_version = UR_API_VERSION_CURRENT;
  return UR_RESULT_SUCCESS;
}

ur_result_t urPlatformGetBackendOption(UNUSED ur_platform_handle_t platform, const char *option,
                                       const char **out_option) {
  const struct {
    const char *frontend, *driver;
  } options[] = {
      {"", NULL},
      {"-O0", backend.options.optimize[0]},
      {"-O1", backend.options.optimize[1]},
      {"-O2", backend.options.optimize[2]},
      {"-O3", backend.options.optimize[3]},
      {"-ftarget-compile-fast", NULL},
      {"-foffload-fp32-prec-div", backend.options.round_correctly},
      {"-foffload-fp32-prec-sqrt", backend.options.round_correctly},
  };
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    if (strcmp(option, options[i].frontend) != 0) continue;
    *out_option = options[i].driver ? options[i].driver : "";
    return UR_RESULT_SUCCESS;
  }
  return FAIL(INVALID_VALUE, "'%s' is not a front-end option", option);
}

ur_result_t urPlatformGetNativeHandle(ur_platform_handle_t platform,
                                      ur_native_handle_t *out_native) {
  tac_native_device_t native;
  RETURN_IF_FAILED(device_get_native(platform->devices[0], &native));
  if (!native.platform) return FAIL(UNSUPPORTED_FEATURE, "the driver has no platform handles");
  *out_native = (ur_native_handle_t)native.platform;
  return UR_RESULT_SUCCESS;
}

ur_result_t urPlatformCreateWithNativeHandle(
    ur_native_handle_t native, UNUSED ur_adapter_handle_t adapter,
    UNUSED const ur_platform_native_properties_t *properties, ur_platform_handle_t *out_platform) {
  for (ur_platform_handle_t platform = platform_list(); platform; platform = platform->next) {
    ur_native_handle_t own;
    RETURN_IF_FAILED(urPlatformGetNativeHandle(platform, &own));
    if (own != native) continue;
    *out_platform = platform;
    return UR_RESULT_SUCCESS;
  }
  return FAIL(INVALID_PLATFORM, "no platform has that native handle");
}

ur_result_t urDeviceCreateWithNativeHandle(ur_native_handle_t native,
                                           UNUSED ur_adapter_handle_t adapter,
                                           UNUSED const ur_device_native_properties_t *properties,
                                           ur_device_handle_t *out_device) {
  for (ur_platform_handle_t platform = platform_list(); platform; platform = platform->next) {
    for (uint32_t i = 0; i < platform->device_count; i++) {
      ur_native_handle_t own;
      if (urDeviceGetNativeHandle(platform->devices[i], &own) != UR_RESULT_SUCCESS) continue;
      if (own != native) continue;
      *out_device = platform->devices[i];
      return UR_RESULT_SUCCESS;
    }
  }
  return FAIL(INVALID_DEVICE, "no device has that native handle");
}
