#include "device.h"

#include <stdlib.h>

#include "info.h"

enum { STATUS_CHECK_INTERVAL_NS = 10 * 1000 * 1000 };

// Written only by device_enumerate().
static platform_t *platforms;
static const tac_adapter_device_desc_t **descs;
static uint32_t desc_count;

static tac_status_t add_device(platform_t *platform, ze_device_handle_t handle,
                               tac_adapter_device_t *parent) {
  const tac_adapter_device_desc_t **grown = reallocarray(descs, desc_count + 1, sizeof *descs);
  if (grown) descs = grown;
  tac_adapter_device_t *device = grown ? calloc(1, sizeof *device) : NULL;
  if (!device) return ADAPTER_OUT_OF_MEMORY("a device");
  device->handle = handle;
  device->platform = platform;
  device->root = parent ? parent : device;
  device->desc = (tac_adapter_device_desc_t){.struct_size = sizeof device->desc,
                                             .device = device,
                                             .parent = parent,
                                             .info = &device->info};
  pthread_mutex_init(&device->pools.lock, NULL);
  pthread_mutex_init(&device->residency.lock, NULL);
  pthread_mutex_init(&device->advice.drain_lock, NULL);
  pthread_mutex_init(&device->advice.lock, NULL);
  info_describe(device);
  device->next = platform->devices;
  platform->devices = device;
  descs[desc_count++] = &device->desc;
  return TAC_OK;
}

// The platform's root devices, or the sub-devices of `parent`.
static tac_status_t list_devices(const platform_t *platform, const tac_adapter_device_t *parent,
                                 uint32_t *count, ze_device_handle_t *out_handles) {
  return parent ? CALL(zeDeviceGetSubDevices, parent->handle, count, out_handles)
                : CALL(zeDeviceGet, platform->handle, count, out_handles);
}

// NOLINTNEXTLINE(misc-no-recursion): one level deep, from a device to its sub-devices.
static tac_status_t add_devices(platform_t *platform, tac_adapter_device_t *parent) {
  uint32_t count = 0;
  TRY(list_devices(platform, parent, &count, NULL));
  if (count == 0) return TAC_OK;
  if (!parent) platform->has_several_roots = count > 1;
  ze_device_handle_t *handles = calloc(count, sizeof *handles);
  if (!handles) return ADAPTER_OUT_OF_MEMORY("the list of devices");
  tac_status_t status = list_devices(platform, parent, &count, handles);
  for (uint32_t i = 0; i < count && status == TAC_OK; i++) {
    status = add_device(platform, handles[i], parent);
    if (status == TAC_OK && !parent) status = add_devices(platform, platform->devices);
  }
  free(handles);
  return status;
}

static tac_status_t add_platform(ze_driver_handle_t handle, uint32_t index) {
  platform_t *platform = calloc(1, sizeof *platform);
  if (!platform) return ADAPTER_OUT_OF_MEMORY("a platform");
  *platform = (platform_t){.handle = handle, .index = index, .next = platforms};
  platforms = platform;
  TRY(info_describe_platform(platform));
  return add_devices(platform, NULL);
}

tac_status_t device_enumerate(const tac_adapter_device_desc_t *const **out_devices,
                              uint32_t *out_count) {
  TRY(driver_load());
  uint32_t count = 0;
  TRY(CALL(zeDriverGet, &count, NULL));
  ze_driver_handle_t *handles = calloc((size_t)count + 1, sizeof *handles);
  if (!handles) return ADAPTER_OUT_OF_MEMORY("the list of drivers");
  tac_status_t status = CALL(zeDriverGet, &count, handles);
  for (uint32_t i = 0; i < count && status == TAC_OK; i++) status = add_platform(handles[i], i);
  free(handles);
  TRY(status);
  if (desc_count == 0) return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "no Level Zero driver has a GPU");
  *out_devices = descs;
  *out_count = desc_count;
  return TAC_OK;
}

tac_status_t device_open(tac_adapter_device_t *device, tac_native_device_t *out_native) {
  platform_t *platform = device->platform;
  if (!platform->context) {
    const ze_context_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t context = NULL;
    TRY(CALL(zeContextCreate, platform->handle, &desc, &context));
    platform->context = context;
  }
  out_native->platform = platform->handle;
  out_native->device = device->handle;
  out_native->context = platform->context;
  return TAC_OK;
}

tac_status_t device_can_access_peer(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                    bool *out_can_access) {
  ze_bool_t can_access = device->root == peer->root;
  if (!can_access) TRY(CALL(zeDeviceCanAccessPeer, device->handle, peer->handle, &can_access));
  *out_can_access = can_access;
  return TAC_OK;
}

tac_adapter_device_t *device_find(const platform_t *platform, ze_device_handle_t handle) {
  tac_adapter_device_t *device = platform->devices;
  while (device && device->handle != handle) device = device->next;
  return device;
}

bool device_is_lost(const tac_adapter_device_t *device) {
  return driver.zeDeviceGetStatus(device->handle) == ZE_RESULT_ERROR_DEVICE_LOST;
}

tac_status_t device_check_pending(tac_adapter_device_t *device) {
  const uint64_t now_ns = adapter_loader->time_now_ns();
  if (now_ns < device->next_status_check_ns) return TAC_NOT_READY;
  if (device_is_lost(device))
    return driver_fail("zeDeviceGetStatus", ZE_RESULT_ERROR_DEVICE_LOST, NULL);
  device->next_status_check_ns = now_ns + STATUS_CHECK_INTERVAL_NS;
  return TAC_NOT_READY;
}
