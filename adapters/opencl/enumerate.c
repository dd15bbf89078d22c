#include "enumerate.h"

#include <stdlib.h>
#include <string.h>

#include "device.h"

// All that enumeration made. It is never freed, not even after a failure.
static struct {
  ocl_platform_t *platforms;
  const tac_adapter_device_desc_t **descs;
  uint32_t device_count;
} listing;

static tac_status_t add_device(ocl_platform_t *platform, cl_device_id id) {
  const tac_adapter_device_desc_t **descs =
      reallocarray(listing.descs, listing.device_count + 1UL, sizeof *descs);
  if (descs) listing.descs = descs;
  tac_adapter_device_t *device = descs ? calloc(1, sizeof *device) : NULL;
  if (!device) return ADAPTER_OUT_OF_MEMORY("the list of devices");
  ocl_device_init(device, platform, id);
  descs[listing.device_count++] = &device->desc;
  return device->desc.unavailable_reason ? TAC_OK : ocl_platform_add_device(platform, id, device);
}

static tac_status_t list_devices(ocl_platform_t *platform) {
  cl_uint count = 0;
  cl_int error = ocl.clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
  if (error == CL_DEVICE_NOT_FOUND || (error == CL_SUCCESS && count == 0)) return TAC_OK;
  if (error != CL_SUCCESS) return ocl_fail("clGetDeviceIDs", error);

  cl_device_id *ids = calloc(count, sizeof *ids);
  if (!ids) return ADAPTER_OUT_OF_MEMORY("the list of devices");
  tac_status_t status =
      OCL_CALL(clGetDeviceIDs, platform->id, CL_DEVICE_TYPE_ALL, count, ids, NULL);
  for (cl_uint i = 0; status == TAC_OK && i < count; i++) status = add_device(platform, ids[i]);
  free(ids);
  return status;
}

// A broken runtime costs only its own devices. Its failure is returned if there are no others.
static tac_status_t init_platforms(const cl_platform_id *ids, cl_uint count) {
  tac_status_t failure = TAC_OK;
  uint32_t with_devices = 0;
  for (cl_uint i = 0; i < count; i++) {
    ocl_platform_t *platform = &listing.platforms[i];
    uint32_t earlier_devices = listing.device_count;
    tac_status_t status = ocl_platform_init(platform, ids[i], with_devices);
    if (status == TAC_OK) status = list_devices(platform);
    if (status != TAC_OK) {
      adapter_loader->log("OpenCL platform %u cannot be read, and is left out", i);
      listing.device_count = earlier_devices;
      failure = status;
    }
    with_devices += listing.device_count > earlier_devices;
  }
  if (listing.device_count > 0) return TAC_OK;
  if (failure != TAC_OK) return failure;
  return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE,
                      "no OpenCL platform has a device (%u found, first \"%s\")", count,
                      listing.platforms[0].name);
}

static tac_status_t list_platforms(void) {
  cl_uint count = 0;
  cl_int error = ocl.clGetPlatformIDs(0, NULL, &count);
  if (error == CL_SUCCESS && count == 0) error = CL_PLATFORM_NOT_FOUND_KHR;
  if (error == CL_PLATFORM_NOT_FOUND_KHR) {
    return OCL_FAIL_BECAUSE(TAC_ERROR_UNAVAILABLE, "clGetPlatformIDs", error,
                            "no OpenCL platform is installed (no working .icd file in %s)",
                            "/etc/OpenCL/vendors or OCL_ICD_VENDORS");
  }
  if (error != CL_SUCCESS) return ocl_fail("clGetPlatformIDs", error);

  cl_platform_id *ids = calloc(count, sizeof *ids);
  listing.platforms = calloc(count, sizeof *listing.platforms);
  tac_status_t status = TAC_OK;
  if (!ids || !listing.platforms) status = ADAPTER_OUT_OF_MEMORY("the list of platforms");
  if (status == TAC_OK) status = OCL_CALL(clGetPlatformIDs, count, ids, NULL);
  if (status == TAC_OK) status = init_platforms(ids, count);
  free(ids);
  return status;
}

// Some of Khronos's loaders split this variable where it lies, and the program's children would
// then find only the first runtime.
static tac_status_t list_and_mend_environment(void) {
  char *names = getenv("OCL_ICD_FILENAMES");
  size_t length = names ? strlen(names) : 0;
  tac_status_t status = list_platforms();
  for (size_t i = 0; i < length; i++) {
    if (names[i] == '\0') names[i] = ':';
  }
  return status;
}

tac_status_t ocl_enumerate(const tac_adapter_device_desc_t *const **out_devices,
                           uint32_t *out_count) {
  TRY(ocl_driver_load());
  TRY(list_and_mend_environment());
  *out_devices = listing.descs;
  *out_count = listing.device_count;
  return TAC_OK;
}
