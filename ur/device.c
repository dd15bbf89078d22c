#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform.h"
#include "report.h"

// The driver's extensions, and those from which the SYCL runtime reads aspects on any backend.
static char *list_extensions(ur_device_handle_t device) {
  const struct {
    const char *name;
    bool present;
  } implied[] = {
      {"cl_khr_fp16", device_has(device, TAC_CAP_FP16)},
      {"cl_khr_fp64", device_has(device, TAC_CAP_FP64)},
      {"cl_khr_int64_base_atomics", device_has(device, TAC_CAP_ATOMIC_INT64)},
      {"cl_khr_int64_extended_atomics", device_has(device, TAC_CAP_ATOMIC_INT64)},
      {"cl_khr_il_program", device_takes(device, TAC_IMAGE_SPIRV)},
      {"tactus_plugin", true},  // tells a program whose adapter it runs on
  };
  char *text = NULL;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  if (!stream) return NULL;
  fputs(device->info.extensions, stream);
  for (size_t i = 0; i < COUNT_OF(implied); i++) {
    if (implied[i].present && !strstr(device->info.extensions, implied[i].name)) {
      fprintf(stream, "%s%s", ftell(stream) ? " " : "", implied[i].name);
    }
  }
  fclose(stream);
  return text;
}

ur_device_handle_t device_create(tac_device_t *tactus) {
  ur_device_handle_t device = calloc(1, sizeof *device);
  if (!device) return NULL;
  handle_init(&device->handle);
  device->tactus = tactus;
  device->info.struct_size = sizeof device->info;
  if (tac_device_get_info(tactus, &device->info) == TAC_OK) {
    device->extensions = list_extensions(device);
  }
  if (device->extensions) return device;
  free(device);
  return NULL;
}

void device_destroy(ur_device_handle_t device) {
  if (device) free(device->extensions);
  free(device);
}

void device_note_queue(ur_device_handle_t device) {
  device->has_had_queue = true;
  device_offer_to_thread(device);
}

ur_device_type_t device_type(ur_device_handle_t device) {
  switch (device->info.type) {
  case TAC_DEVICE_CPU:
    return UR_DEVICE_TYPE_CPU;
  case TAC_DEVICE_GPU:
    return UR_DEVICE_TYPE_GPU;
  default:
    return UR_DEVICE_TYPE_FPGA;  // SYCL's "accelerator"
  }
}

uint32_t device_list_children(ur_device_handle_t device, uint32_t capacity,
                              ur_device_handle_t *out_children) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < device->platform->device_count; i++) {
    ur_device_handle_t child = device->platform->devices[i];
    if (child->parent != device) continue;
    if (out_children && count < capacity) out_children[count] = child;
    count++;
  }
  return count;
}

ur_result_t device_get_native(ur_device_handle_t device, tac_native_device_t *out_native) {
  *out_native = (tac_native_device_t){.struct_size = sizeof *out_native};
  return from_tactus(tac_device_get_native(device->tactus, out_native));
}

ur_result_t device_copy_now(ur_device_handle_t device, void *destination, const void *source,
                            size_t bytes) {
  if (!device->copy_queue) {
    tac_queue_t *queue;
    tac_queue_t *none = NULL;
    RETURN_IF_FAILED(from_tactus(tac_queue_create(device->tactus, NULL, &queue)));
    if (!atomic_compare_exchange_strong(&device->copy_queue, &none, queue)) {
      tac_queue_release(queue);
    }
  }
  tac_event_t *event;
  RETURN_IF_FAILED(
      from_tactus(tac_queue_copy(device->copy_queue, destination, source, bytes, 0, NULL, &event)));
  ur_result_t result = from_tactus(tac_event_wait(1, &event, TAC_WAIT_FOREVER));
  tac_event_release(event);
  return result;
}

ur_result_t urDeviceGet(ur_platform_handle_t platform, ur_device_type_t type, uint32_t capacity,
                        ur_device_handle_t *out_devices, uint32_t *out_count) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < platform->device_count; i++) {
    ur_device_handle_t device = platform->devices[i];
    bool wanted = type == UR_DEVICE_TYPE_ALL || type == device_type(device) ||
                  (type == UR_DEVICE_TYPE_DEFAULT && count == 0);
    if (device->parent || !wanted) continue;
    if (out_devices && count < capacity) out_devices[count] = device;
    count++;
  }
  if (out_count) *out_count = count;
  return UR_RESULT_SUCCESS;
}

ur_result_t urDeviceRetain(UNUSED ur_device_handle_t device) {
  return UR_RESULT_SUCCESS;
}

ur_result_t urDeviceRelease(UNUSED ur_device_handle_t device) {
  return UR_RESULT_SUCCESS;
}

// The sub-devices are the driver's own tiles, so there is one way to partition.
ur_result_t urDevicePartition(ur_device_handle_t device,
                              const ur_device_partition_properties_t *properties, uint32_t capacity,
                              ur_device_handle_t *out_devices, uint32_t *out_count) {
  const ur_device_partition_property_t *how = properties->pProperties;
  if (properties->PropCount != 1 || how->type != UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN ||
      (how->value.affinity_domain != UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA &&
       how->value.affinity_domain != UR_DEVICE_AFFINITY_DOMAIN_FLAG_NEXT_PARTITIONABLE)) {
    return FAIL(DEVICE_PARTITION_FAILED, "a device is only partitioned by its NUMA domains");
  }
  uint32_t count = device_list_children(device, capacity, out_devices);
  if (count == 0) return FAIL(DEVICE_PARTITION_FAILED, "%s has no sub-devices", device->info.id);
  if (out_count) *out_count = count;
  return UR_RESULT_SUCCESS;
}

// Events have their times on the host's clock. The SYCL runtime takes one pair for good and derives
// submit times from the host's half, so two clocks would drift apart.
ur_result_t urDeviceGetGlobalTimestamps(UNUSED ur_device_handle_t device, uint64_t *out_device_ns,
                                        uint64_t *out_host_ns) {
  uint64_t now_ns = tac_time_now_ns();
  if (out_device_ns) *out_device_ns = now_ns;
  if (out_host_ns) *out_host_ns = now_ns;
  return UR_RESULT_SUCCESS;
}

ur_result_t urDeviceGetNativeHandle(ur_device_handle_t device, ur_native_handle_t *out_native) {
  tac_native_device_t native;
  RETURN_IF_FAILED(device_get_native(device, &native));
  *out_native = (ur_native_handle_t)native.device;
  return UR_RESULT_SUCCESS;
}

ur_result_t urUsmP2PEnablePeerAccessExp(ur_device_handle_t device, ur_device_handle_t peer) {
  return from_tactus(tac_device_set_peer_access(device->tactus, peer->tactus, true));
}

ur_result_t urUsmP2PDisablePeerAccessExp(ur_device_handle_t device, ur_device_handle_t peer) {
  return from_tactus(tac_device_set_peer_access(device->tactus, peer->tactus, false));
}

ur_result_t urUsmP2PPeerAccessGetInfoExp(ur_device_handle_t device, ur_device_handle_t peer,
                                         ur_exp_peer_info_t query, size_t capacity, void *out_value,
                                         size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  bool can_access;
  RETURN_IF_FAILED(
      from_tactus(tac_device_can_access_peer(device->tactus, peer->tactus, &can_access)));
  switch (query) {
  case UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT:
    return ANSWER(answer, int, can_access);
  case UR_EXP_PEER_INFO_UR_PEER_ATOMICS_SUPPORT:
    return ANSWER(answer, int, 0);  // Tactus promises none across a link
  default:
    return REFUSE_QUERY(query);
  }
}
