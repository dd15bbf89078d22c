#include "platform.h"

#include <stdlib.h>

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

tac_status_t ocl_platform_init(ocl_platform_t *platform, cl_platform_id id, uint32_t index) {
  *platform = (ocl_platform_t){.id = id, .index = index};
  tac_status_t status = read_text(platform->id, CL_PLATFORM_NAME, &platform->name);
  if (status == TAC_OK) status = read_text(platform->id, CL_PLATFORM_VENDOR, &platform->vendor);
  if (status == TAC_OK) {
    status = read_text(platform->id, CL_PLATFORM_VERSION, &platform->version_text);
  }
  if (status != TAC_OK) return status;
  platform->version = ocl_parse_version(platform->version_text);
  if (platform->version >= 120) find_extensions(platform);
  return TAC_OK;
}

tac_status_t ocl_platform_add_device(ocl_platform_t *platform, cl_device_id id,
                                     tac_adapter_device_t *device) {
  size_t count = platform->device_count;
  cl_device_id *ids = reallocarray(platform->device_ids, count + 1, sizeof *ids);
  if (ids) platform->device_ids = ids;
  tac_adapter_device_t **devices = reallocarray(platform->devices, count + 1, sizeof *devices);
  if (devices) platform->devices = devices;
  if (!ids || !devices) return ADAPTER_OUT_OF_MEMORY("a platform's devices");
  ids[count] = id;
  devices[count] = device;
  platform->device_count++;
  return TAC_OK;
}

tac_adapter_device_t *ocl_platform_find_device(const ocl_platform_t *platform, cl_device_id id) {
  for (cl_uint i = 0; i < platform->device_count; i++) {
    if (platform->device_ids[i] == id) return platform->devices[i];
  }
  return NULL;
}

tac_status_t ocl_platform_open(ocl_platform_t *platform) {
  if (platform->context) return TAC_OK;
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)platform->id, 0};
  cl_int error = CL_SUCCESS;
  cl_context context = ocl.clCreateContext(properties, platform->device_count, platform->device_ids,
                                           NULL, NULL, &error);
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
