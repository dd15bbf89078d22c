#include "platform.h"

#include <stdlib.h>

#include "device.h"

// All that enumeration made. It is never freed, not even after a failure.
static struct {
  ocl_platform_t *platforms;
  const tac_adapter_device_desc_t **descs;
  uint32_t device_count;
} listing;

static tac_status_t read_text(cl_platform_id id, cl_platform_info name, char **out_text) {
  size_t bytes = 0;
  TRY(OCL_CALL(clGetPlatformInfo, id, name, 0, NULL, &bytes));
  *out_text = calloc(bytes + 1, 1);
  if (!*out_text) return ADAPTER_OUT_OF_MEMORY("a platform's description");
  return OCL_CALL(clGetPlatformInfo, id, name, bytes, *out_text, NULL);
}

// An address alone does not show that a device has the extension.
static void find_extensions(ocl_platform_t *platform) {
#define FIND(field, name)                                                                       \
  (platform->field = (__typeof__(platform->field))ocl.clGetExtensionFunctionAddressForPlatform( \
       platform->id, name))
#define FIND_USM(name) platform->has_usm &= FIND(name, #name) != NULL;
  platform->has_usm = ocl.clSetKernelExecInfo != NULL;
  OCL_USM_FUNCTIONS(FIND_USM)
  FIND(clEnqueueMigrateMemINTEL, "clEnqueueMigrateMemINTEL");
  FIND(clGetDeviceGlobalVariablePointerINTEL, "clGetDeviceGlobalVariablePointerINTEL");
  if (platform->version >= 210) platform->clCreateProgramWithIL = ocl.clCreateProgramWithIL;
  if (!platform->clCreateProgramWithIL) FIND(clCreateProgramWithIL, "clCreateProgramWithILKHR");
}

static tac_status_t list_devices(ocl_platform_t *platform) {
  cl_uint count = 0;
  cl_int error = ocl.clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
  if (error == CL_DEVICE_NOT_FOUND || (error == CL_SUCCESS && count == 0)) return TAC_OK;
  if (error != CL_SUCCESS) return ocl_fail("clGetDeviceIDs", error);

  cl_device_id *ids = calloc(count, sizeof *ids);
  platform->devices = calloc(count, sizeof *platform->devices);
  tac_status_t status = TAC_OK;
  if (!ids || !platform->devices) status = ADAPTER_OUT_OF_MEMORY("the list of devices");
  if (status == TAC_OK)
    status = OCL_CALL(clGetDeviceIDs, platform->id, CL_DEVICE_TYPE_ALL, count, ids, NULL);
  for (cl_uint i = 0; status == TAC_OK && i < count; i++) {
    ocl_device_init(&platform->devices[i], platform, ids[i]);
  }
  if (status == TAC_OK) platform->device_count = count;
  free(ids);
  return status;
}

static tac_status_t init_platform(ocl_platform_t *platform) {
  tac_status_t status = read_text(platform->id, CL_PLATFORM_NAME, &platform->name);
  if (status == TAC_OK) status = read_text(platform->id, CL_PLATFORM_VENDOR, &platform->vendor);
  if (status == TAC_OK) {
    status = read_text(platform->id, CL_PLATFORM_VERSION, &platform->version_text);
  }
  if (status != TAC_OK) return status;
  platform->version = ocl_parse_version(platform->version_text);
  if (platform->version >= 120) find_extensions(platform);
  return list_devices(platform);
}

// A broken runtime costs only its own devices. Its failure is returned if there are no others.
static tac_status_t init_platforms(const cl_platform_id *ids, cl_uint count) {
  tac_status_t failure = TAC_OK;
  uint32_t with_devices = 0;
  for (cl_uint i = 0; i < count; i++) {
    ocl_platform_t *platform = &listing.platforms[i];
    *platform = (ocl_platform_t){.id = ids[i], .index = with_devices};
    tac_status_t status = init_platform(platform);
    if (status != TAC_OK) {
      adapter_loader->log("OpenCL platform %u cannot be read, and is left out", i);
      failure = status;
    }
    with_devices += platform->device_count > 0;
    listing.device_count += platform->device_count;
  }
  if (listing.device_count > 0) return TAC_OK;
  if (failure != TAC_OK) return failure;
  return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE,
                      "no OpenCL platform has a device (%u found, first \"%s\")", count,
                      listing.platforms[0].name);
}

static tac_status_t list_platforms(cl_uint *out_count) {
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
  *out_count = count;
  return status;
}

tac_status_t ocl_enumerate(const tac_adapter_device_desc_t *const **out_devices,
                           uint32_t *out_count) {
  cl_uint platform_count = 0;
  tac_status_t status = ocl_driver_load();
  if (status == TAC_OK) status = list_platforms(&platform_count);
  if (status != TAC_OK) return status;

  listing.descs = calloc(listing.device_count, sizeof *listing.descs);
  if (!listing.descs) return ADAPTER_OUT_OF_MEMORY("the list of devices");
  uint32_t count = 0;
  for (cl_uint i = 0; i < platform_count; i++) {
    for (cl_uint j = 0; j < listing.platforms[i].device_count; j++) {
      listing.descs[count++] = &listing.platforms[i].devices[j].desc;
    }
  }
  *out_devices = listing.descs;
  *out_count = count;
  return TAC_OK;
}

tac_status_t ocl_platform_open(ocl_platform_t *platform) {
  if (platform->context) return TAC_OK;
  cl_device_id *ids = calloc(platform->device_count, sizeof *ids);
  if (!ids) return ADAPTER_OUT_OF_MEMORY("a context's devices");
  cl_uint count = 0;
  for (cl_uint i = 0; i < platform->device_count; i++) {
    if (!platform->devices[i].desc.unavailable_reason) ids[count++] = platform->devices[i].id;
  }
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)platform->id, 0};
  cl_int error = CL_SUCCESS;
  cl_context context = ocl.clCreateContext(properties, count, ids, NULL, NULL, &error);
  free(ids);
  if (error == CL_SUCCESS) platform->context = context;
  return ocl_check("clCreateContext", error);
}

tac_status_t ocl_platform_check_context(const ocl_platform_t *platform, cl_context context,
                                        const char *what) {
  if (context == platform->context) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                      "the %s belongs to another cl_context than tac_device_get_native gives",
                      what);
}
