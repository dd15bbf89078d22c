#include "device.h"

#include <stdio.h>

static const char *why_unusable(const tac_adapter_device_t *device) {
  cl_bool available = CL_TRUE;
  ocl.clGetDeviceInfo(device->id, CL_DEVICE_AVAILABLE, sizeof available, &available, NULL);
  if (!available) return "is reported as not available by its driver";
  if (device->version < 120) return "is older than OpenCL 1.2";
  if (!device->uses_usm && !device->svm) {
    return "has neither USM (cl_intel_unified_shared_memory) nor SVM, and Tactus needs pointers";
  }
  return NULL;
}

void ocl_device_init(tac_adapter_device_t *device, ocl_platform_t *platform, cl_device_id id) {
  device->platform = platform;
  device->id = id;
  device->desc = (tac_adapter_device_desc_t){
      .struct_size = sizeof device->desc,
      .flags = TAC_ADAPTER_PEER_WAITS | TAC_ADAPTER_CHOOSES_LOCAL_SIZE,
      .device = device,
      .info = &device->info,
      .ticks_per_second = 1000000000,
      .sample_bits = 64,
      .stamp_bits = 64,
  };
  ocl_allocations_init(&device->allocations);

  char *reason = device->unavailable_reason;
  cl_int error = ocl_device_read_info(device);
  const char *flaw = error == CL_SUCCESS ? why_unusable(device) : NULL;
  if (error != CL_SUCCESS) {
    snprintf(reason, sizeof device->unavailable_reason,
             "a device of \"%s\" cannot be read: clGetDeviceInfo gave %s (%d)", platform->name,
             ocl_error_name(error), error);
  } else if (flaw) {
    snprintf(reason, sizeof device->unavailable_reason, "\"%.200s\" %s", device->info.name, flaw);
  }
  if (*reason) device->desc.unavailable_reason = reason;
}

tac_status_t ocl_device_open(tac_adapter_device_t *device, tac_native_device_t *out_native) {
  tac_status_t status = ocl_platform_open(device->platform);
  if (status == TAC_OK && !device->scratch) {
    status = ocl_memory_allocate(device, TAC_MEMORY_DEVICE, sizeof(cl_uint), sizeof(cl_uint),
                                 &device->scratch);
  }
  if (status != TAC_OK) return status;
  out_native->platform = device->platform->id;
  out_native->device = device->id;
  out_native->context = device->platform->context;
  return TAC_OK;
}

tac_status_t ocl_device_get_free_memory(tac_adapter_device_t *device, uint64_t *out_bytes) {
  if (!ocl_device_has_extension(device, "cl_amd_device_attribute_query")) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "this OpenCL driver does not tell its free memory");
  }
  size_t kibibytes[2] = {0};  // In all, and in the largest block.
  tac_status_t status = OCL_CALL(clGetDeviceInfo, device->id, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD,
                                 sizeof kibibytes, kibibytes, NULL);
  if (status == TAC_OK) *out_bytes = (uint64_t)kibibytes[0] * 1024;
  return status;
}

// OpenCL has no peer access as such, but CPU devices all work on the host's memory.
static bool share_memory(const tac_adapter_device_t *device, const tac_adapter_device_t *peer) {
  return device->info.type == TAC_DEVICE_CPU && peer->info.type == TAC_DEVICE_CPU;
}

tac_status_t ocl_device_can_access_peer(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                        bool *out_can_access) {
  *out_can_access = share_memory(device, peer);
  return TAC_OK;
}

tac_status_t ocl_device_set_peer_access(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                        bool enabled) {
  if (!enabled || share_memory(device, peer)) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                      "OpenCL gives \"%s\" no access to the memory of \"%s\"", device->info.name,
                      peer->info.name);
}
