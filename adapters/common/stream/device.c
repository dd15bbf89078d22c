#include "device.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

// ---- Listing.

// Kept for the life of the process.
static tac_adapter_device_t *devices;
static const tac_adapter_device_desc_t **descs;
static int device_count;

static tac_status_t read_fact(driver_device_t native, driver_attribute_t attribute,
                              uint32_t *out_fact) {
  int value = 0;
  TRY(DRIVER_CALL_UNLESS(DRIVER_INVALID_VALUE, device_get_attribute, &value, attribute, native));
  *out_fact = (uint32_t)value;
  return TAC_OK;
}

static tac_status_t read_facts(tac_adapter_device_t *device) {
#define READ_FACT(fact, attribute) TRY(read_fact(device->native, attribute, &device->facts.fact));
  DRIVER_FACTS(READ_FACT)
#undef READ_FACT
  return TAC_OK;
}

static uint64_t capabilities_of(const device_facts_t *facts) {
  uint64_t capabilities = TAC_CAP_QUEUE_PRIORITY | TAC_CAP_DEVICE_SUBMIT_TIME |
                          TAC_CAP_PROGRAM_GLOBALS | TAC_CAP_WRAP_NATIVE | TAC_CAP_FP64 |
                          TAC_CAP_ATOMIC_INT64 | TAC_CAP_ATOMIC_FLOAT32 | TAC_CAP_ATOMIC_FLOAT64 |
                          TAC_CAP_GENERIC_ADDRESSES | TAC_CAP_NATIVE_COMMANDS |
                          TAC_CAP_DEFAULT_QUEUE | TAC_CAP_CURRENT_DEVICE;
  if (facts->maps_host_memory) capabilities |= TAC_CAP_HOST_MEMORY | TAC_CAP_CONCURRENT_HOST_ACCESS;
  if (facts->managed_memory) capabilities |= TAC_CAP_SHARED_MEMORY;
  if (facts->pageable_access) capabilities |= TAC_CAP_SYSTEM_MEMORY;
  if (facts->integrated) capabilities |= TAC_CAP_UNIFIED_MEMORY;
  if (facts->concurrent_kernels) capabilities |= TAC_CAP_CONCURRENT_KERNELS;
  if (facts->error_correction) capabilities |= TAC_CAP_ERROR_CORRECTION;
  if (facts->cooperative_launch && driver.launch_cooperative) {
    capabilities |= TAC_CAP_COOPERATIVE_LAUNCH;
  }
  return capabilities;
}

// The system scope needs memory on which the atomics of host and device exclude each other.
static uint32_t scopes_of(const device_facts_t *facts) {
  const bool system = facts->host_atomics || facts->concurrent_managed_access;
  return TAC_SCOPE_WORK_ITEM | TAC_SCOPE_SUB_GROUP | TAC_SCOPE_WORK_GROUP | TAC_SCOPE_DEVICE |
         (system ? TAC_SCOPE_SYSTEM : 0);
}

static void describe_from_facts(const device_facts_t *facts, tac_device_info_t *info) {
  info->capabilities = capabilities_of(facts);
  info->local_memory_bytes = facts->shared_bytes;
  info->constant_memory_bytes = facts->constant_bytes;
  info->cache_bytes = facts->cache_bytes;
  info->max_group_count[0] = facts->grid_x;
  info->max_group_count[1] = facts->grid_y;
  info->max_group_count[2] = facts->grid_z;
  info->max_group_size = facts->block_size;
  info->max_group_extent[0] = facts->block_x;
  info->max_group_extent[1] = facts->block_y;
  info->max_group_extent[2] = facts->block_z;
  info->sub_group_sizes[0] = facts->warp_size;
  info->compute_units = facts->multiprocessors;
  info->clock_mhz = facts->clock_khz / 1000;
  info->memory_clock_mhz = facts->memory_clock_khz / 1000;
  info->memory_bus_bits = facts->memory_bus_bits;
  info->max_group_registers = facts->group_registers;
  info->atomic_scopes = info->fence_scopes = scopes_of(facts);
}

static tac_status_t describe(tac_adapter_device_t *device) {
  tac_device_info_t *info = &device->info;
  TRY(DRIVER_CALL(device_get, &device->native, device->ordinal));
  TRY(DRIVER_CALL(device_get_name, device->name, sizeof device->name - 1, device->native));
  TRY(DRIVER_CALL(device_get_uuid, (driver_uuid_t *)info->uuid, device->native));
  TRY(DRIVER_CALL(device_get_pci_address, device->pci_address, sizeof device->pci_address - 1,
                  device->native));
  for (char *each = device->pci_address; *each; each++) *each = (char)tolower(*each);
  size_t memory_bytes = 0;
  TRY(DRIVER_CALL(device_get_memory_bytes, &memory_bytes, device->native));
  info->memory_bytes = info->max_allocation_bytes = memory_bytes;

  TRY(read_facts(device));
  describe_from_facts(&device->facts, info);
  snprintf(device->version, sizeof device->version, "%u.%u", device->facts.major,
           device->facts.minor);
  return vendor_describe(device);
}

static void prepare(tac_adapter_device_t *device, int ordinal, int count) {
  device->ordinal = ordinal;
  device->has_peers = count > 1;
  device->info = (tac_device_info_t){.struct_size = sizeof device->info,
                                     .type = TAC_DEVICE_GPU,
                                     .name = device->name,
                                     .architecture = device->architecture,
                                     .device_version = device->version,
                                     .driver_version = device->driver_version,
                                     .platform_version = device->driver_version,
                                     .pci_address = device->pci_address,
                                     .allocation_alignment = 256};
  device->desc = (tac_adapter_device_desc_t){.struct_size = sizeof device->desc,
                                             .flags = TAC_ADAPTER_PEER_WAITS,
                                             .device = device,
                                             .info = &device->info,
                                             .ticks_per_second = 1000000000,
                                             .sample_bits = 64,
                                             .stamp_bits = 64};
}

static tac_status_t list(int count) {
  devices = calloc((size_t)count, sizeof *devices);
  descs = calloc((size_t)count, sizeof *descs);
  if (!devices || !descs) return ADAPTER_OUT_OF_MEMORY("the list of devices");
  for (int i = 0; i < count; i++) {
    tac_adapter_device_t *device = &devices[i];
    prepare(device, i, count);
    TRY(describe(device));
    if (device->facts.compute_mode == DRIVER_COMPUTE_PROHIBITED) {
      device->desc.unavailable_reason = "its compute mode prohibits all use";
    }
    descs[i] = &device->desc;
  }
  return TAC_OK;
}

tac_status_t device_enumerate(const tac_adapter_device_desc_t *const **out_devices,
                              uint32_t *out_count) {
  TRY(vendor_load());
  int count = 0;
  TRY(DRIVER_CALL_UNLESS(DRIVER_NO_DEVICE, device_count, &count));
  if (count < 1) return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "the driver found no device");
  const tac_status_t status = list(count);
  if (status != TAC_OK) {
    free(descs);
    free(devices);
    return status;
  }
  device_count = count;
  *out_devices = descs;
  *out_count = (uint32_t)count;
  return TAC_OK;
}

tac_adapter_device_t *device_at(int ordinal) {
  return ordinal >= 0 && ordinal < device_count ? &devices[ordinal] : NULL;
}

// ---- Opening.

static tac_status_t create_natives(tac_adapter_device_t *device) {
  int own = 0;
  TRY(vendor_priorities(&own, &device->low_priority, &device->high_priority));
  TRY(DRIVER_CALL(stream_create, &device->submit_stream, DRIVER_STREAM_NON_BLOCKING, own));
  TRY(DRIVER_CALL(event_create, &device->unused_event, DRIVER_EVENT_UNTIMED));
  return clock_open(&device->clock, own);
}

static tac_status_t furnish_context(tac_adapter_device_t *device) {
  device->submit_stream = NULL;
  device->unused_event = NULL;
  TRY(vendor_context_mark(device->context, &device->mark));
  const tac_status_t status = create_natives(device);
  if (status == TAC_OK) return TAC_OK;
  if (device->unused_event) DRIVER_CLEAN_UP(event_destroy, device->unused_event);
  if (device->submit_stream) DRIVER_CLEAN_UP(stream_destroy, device->submit_stream);
  vendor_context_unmark(&device->mark);
  return status;
}

static tac_status_t open_context(tac_adapter_device_t *device) {
  device_scope_t scope;
  TRY(vendor_check_running());
  TRY(device_switch(device, &scope));
  const driver_capture_mode_t mode = capture_relax();
  return device_leave(&scope, capture_restore(mode, furnish_context(device)));
}

tac_status_t device_open(tac_adapter_device_t *device, tac_native_device_t *out_native) {
  TRY(vendor_context_retain(device->native, &device->context));
  const tac_status_t status = open_context(device);
  if (status != TAC_OK) {
    vendor_context_release(device->native);
    return status;
  }
  out_native->device = (void *)(intptr_t)device->native;
  out_native->context = vendor_native_context(device->context);
  return TAC_OK;
}

tac_status_t device_sample_clock(tac_adapter_device_t *device,
                                 tac_adapter_clock_sample_t *out_sample) {
  RETURN_ON_DEVICE(device, clock_sample(&device->clock, out_sample));
}

tac_status_t device_make_current(tac_adapter_device_t *device, uint32_t flags) {
  TRY(device_check(device));
  driver_context_t current = DRIVER_NO_CONTEXT;
  if (flags & TAC_CURRENT_IF_NONE) TRY(DRIVER_CALL(context_get, &current));
  return current == DRIVER_NO_CONTEXT ? DRIVER_CALL(context_set, device->context) : TAC_OK;
}

// ---- Peers.

tac_status_t device_can_access_peer(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                    bool *out_can_access) {
  int can_access = 0;
  TRY(vendor_check_running());
  TRY(DRIVER_CALL(peer_can_access, &can_access, device->native, peer->native));
  *out_can_access = can_access != 0;
  return TAC_OK;
}

tac_status_t device_set_peer_access(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                    bool enabled) {
  RETURN_ON_DEVICE(
      device, enabled ? DRIVER_CALL_UNLESS(DRIVER_PEER_ENABLED, peer_enable, peer->context, 0)
                      : DRIVER_CALL_UNLESS(DRIVER_PEER_NOT_ENABLED, peer_disable, peer->context));
}
