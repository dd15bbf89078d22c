#include "device.h"

tac_status_t ocl_device_open(tac_adapter_device_t *device, tac_native_device_t *out_native) {
  TRY(ocl_platform_open(device->platform));
  TRY(ocl_memory_open(device));
  out_native->platform = device->platform->id;
  out_native->device = device->id;
  out_native->context = device->platform->context;
  return TAC_OK;
}

// What survives a failure is up to the driver. A context that is dead takes no work on a new queue.
bool ocl_device_is_lost(const tac_adapter_device_t *device) {
  if (device->info.type == TAC_DEVICE_CPU) return false;  // It would have taken the process along.
  cl_int error = CL_SUCCESS;
  cl_int state = CL_QUEUED;
  cl_event marker = NULL;
  cl_command_queue queue =
      ocl.clCreateCommandQueue(device->platform->context, device->id, 0, &error);
  if (error == CL_SUCCESS) error = ocl.clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker);
  if (error == CL_SUCCESS) error = ocl.clFlush(queue);
  if (error == CL_SUCCESS) error = ocl_get_state(marker, &state);
  if (marker) ocl.clReleaseEvent(marker);
  if (queue) ocl.clReleaseCommandQueue(queue);
  return state < CL_COMPLETE || (error != CL_SUCCESS && error != CL_OUT_OF_HOST_MEMORY);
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
