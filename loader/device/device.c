#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "device/cupti.h"

// A counter with more bits than this takes decades to wrap, even at several GHz.
enum { WRAPPING_BITS = 60 };

// Numbers the device among those of the same parent. Parents come before their sub-devices.
static void place(tac_device_t *device, tac_device_t *devices) {
  uint32_t index = 0;
  for (tac_device_t *other = devices; other < device; other++) {
    if (device->desc.parent && other->native == device->desc.parent) device->info.parent = other;
    if (other->desc.parent == device->desc.parent) index++;
  }
  const tac_device_t *parent = device->info.parent;
  device->depth = parent ? parent->depth + 1 : 1;
  for (size_t i = 0; i < MIN(device->depth, SELECTOR_MAX_DEPTH); i++) {
    device->path[i] = parent && i < parent->depth ? parent->path[i] : index;
  }
  (void)snprintf(device->id, sizeof device->id, "%.60s%c%u",
                 parent ? parent->info.id : device->backend->name, parent ? '.' : ':', index);
}

static void describe(tac_device_t *device, tac_device_t *devices) {
  tac_device_info_t *info = &device->info;
  if (device->desc.info) struct_read(info, sizeof *info, device->desc.info);
  info->parent = NULL;
  place(device, devices);
  info->id = device->id;
  info->backend = device->backend->name;
  const char **strings[] = {
      &info->name,           &info->vendor,          &info->architecture,
      &info->device_version, &info->driver_version,  &info->extensions,
      &info->platform_name,  &info->platform_vendor, &info->platform_version,
      &info->pci_address,
  };
  for (size_t i = 0; i < sizeof strings / sizeof *strings; i++) {
    if (!*strings[i]) *strings[i] = "";
  }
}

tac_status_t device_create_all(backend_t *backend) {
  tac_device_t *devices = calloc(backend->device_count, sizeof *devices);
  if (!devices) return OUT_OF_MEMORY("the list of devices");
  for (uint32_t i = 0; i < backend->device_count; i++) {
    tac_device_t *device = &devices[i];
    handle_init(&device->handle, HANDLE_DEVICE, REF_INTERNAL);
    struct_read(&device->desc, sizeof device->desc, backend->descs[i]);
    if (device->desc.ticks_per_second == 0) {  // No counter, so no stamps.
      device->desc.ticks_per_second = NS_PER_SECOND;
      device->desc.stamp_bits = 0;
    }
    device->backend = backend;
    device->adapter = &backend->adapter;
    device->native = device->desc.device;
    device->stamps_wrap = device->desc.stamp_bits <= WRAPPING_BITS;
    describe(device, devices);
    pthread_mutex_init(&device->lock, NULL);
  }
  backend->devices = devices;
  return TAC_OK;
}

tac_status_t device_open(tac_device_t *device) {
  if (device->is_open) return device_check_alive(device);
  tac_status_t status = TAC_OK;
  pthread_mutex_lock(&device->backend->lock);
  if (!device->is_open) {
    device->natives = (tac_native_device_t){.struct_size = sizeof device->natives};
    if (device->adapter->device_open) {
      exact_ticket_t *hidden = cupti_begin_hiding(device);
      status = device->adapter->device_open(device->native, &device->natives);
      cupti_end_hiding(hidden);
    }
    if (status == TAC_OK) process_watch_exit();
    device->is_open = status == TAC_OK;
  }
  pthread_mutex_unlock(&device->backend->lock);
  return status;
}

OUT_OF_LINE void device_lose(tac_device_t *device) {
  pthread_mutex_lock(&device->lock);
  if (device->is_lost) {
    (void)failure_raise(&device->loss);
  } else {
    error_set(TAC_ERROR_DEVICE_LOST, tac_error_native_code(), "%s is lost: %s", device->info.id,
              tac_error_message());
    failure_capture(&device->loss, TAC_ERROR_DEVICE_LOST);
    device->is_lost = true;
  }
  pthread_mutex_unlock(&device->lock);
}

tac_status_t device_require_natives(const tac_device_t *device) {
  return device_require(device, device->adapter->event_get_native != NULL, "native handles");
}

tac_status_t device_open_for_wrapping(tac_device_t *device) {
  TRY(handle_check(device, HANDLE_DEVICE));
  bool can_wrap = device_has(device, TAC_CAP_WRAP_NATIVE) && device->adapter->event_wrap &&
                  device->adapter->program_wrap;
  TRY(device_require(device, can_wrap, "wrapping native handles"));
  return device_open(device);
}

tac_status_t tac_device_get_info(tac_device_t *device, tac_device_info_t *out_info) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_OUTPUT(out_info);
  struct_write(out_info, &device->info, sizeof device->info);
  return TAC_OK;
}

tac_status_t tac_device_get_free_memory(tac_device_t *device, uint64_t *out_bytes) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_POINTER(out_bytes);
  TRY(device_require(device, device->adapter->device_get_free_memory != NULL,
                     "asking for its free memory"));
  TRY(device_open(device));
  return device_note(device, device->adapter->device_get_free_memory(device->native, out_bytes));
}

tac_status_t tac_device_can_access_peer(tac_device_t *device, tac_device_t *peer,
                                        bool *out_can_access) {
  TRY(handle_check(device, HANDLE_DEVICE));
  TRY(handle_check(peer, HANDLE_DEVICE));
  CHECK_POINTER(out_can_access);
  if (device != peer && device_shares_platform(device, peer) &&
      device->adapter->device_can_access_peer) {
    return device->adapter->device_can_access_peer(device->native, peer->native, out_can_access);
  }
  *out_can_access = device == peer;
  return TAC_OK;
}

tac_status_t tac_device_set_peer_access(tac_device_t *device, tac_device_t *peer, bool enabled) {
  bool can_access = false;
  TRY(tac_device_can_access_peer(device, peer, &can_access));
  if (!can_access) {
    return FAIL(TAC_ERROR_UNSUPPORTED, "%s cannot access the memory of %s", device->info.id,
                peer->info.id);
  }
  if (device == peer || !device->adapter->device_set_peer_access) return TAC_OK;
  TRY(device_open(device));
  TRY(device_open(peer));
  return device->adapter->device_set_peer_access(device->native, peer->native, enabled);
}

tac_status_t tac_device_get_native(tac_device_t *device, tac_native_device_t *out_native) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_OUTPUT(out_native);
  TRY(device_require_natives(device));
  TRY(device_open(device));
  struct_write(out_native, &device->natives, sizeof device->natives);
  return TAC_OK;
}

tac_status_t tac_device_make_current(tac_device_t *device, uint32_t flags) {
  TRY(handle_check(device, HANDLE_DEVICE));
  TRY(check_flags(flags, TAC_CURRENT_IF_NONE, "make-current"));
  if (!device->adapter->device_make_current) return TAC_OK;
  TRY(device_open(device));
  return device_note(device, device->adapter->device_make_current(device->native, flags));
}
