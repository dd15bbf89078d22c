// One vendor's runtime: its extension functions, and the context that its devices share.
#ifndef TACTUS_ADAPTERS_OPENCL_PLATFORM_H_
#define TACTUS_ADAPTERS_OPENCL_PLATFORM_H_

#include "driver.h"

// Intel's runtimes have this function, under no extension name and in no Khronos header.
typedef cl_int(CL_API_CALL *clGetDeviceGlobalVariablePointerINTEL_fn)(cl_device_id device,
                                                                      cl_program program,
                                                                      const char *name,
                                                                      size_t *out_bytes,
                                                                      void **out_pointer);
typedef __typeof__(&clCreateProgramWithILKHR) ocl_create_with_il_fn;

#define OCL_USM_FUNCTIONS(X)       \
  X(clDeviceMemAllocINTEL)         \
  X(clEnqueueMemFillINTEL)         \
  X(clEnqueueMemcpyINTEL)          \
  X(clGetMemAllocInfoINTEL)        \
  X(clHostMemAllocINTEL)           \
  X(clMemFreeINTEL)                \
  X(clSetKernelArgMemPointerINTEL) \
  X(clSharedMemAllocINTEL)

// Lives as long as the process. Only `context` changes after enumeration.
typedef struct {
  cl_platform_id id;
  uint32_t index;
  unsigned version;  // As ocl_parse_version() gives it.
  char *name, *vendor, *version_text;

  cl_device_id *device_ids;        // The usable ones.
  tac_adapter_device_t **devices;  // The same.
  cl_uint device_count;
  cl_context context;  // Of those. Made when the first of them is opened.

  bool has_usm;  // None of OCL_USM_FUNCTIONS is NULL.
  OCL_USM_FUNCTIONS(SYMBOL_FIELD)
  // Each of these may be NULL.
  clEnqueueMigrateMemINTEL_fn clEnqueueMigrateMemINTEL;
  clGetDeviceGlobalVariablePointerINTEL_fn clGetDeviceGlobalVariablePointerINTEL;
  ocl_create_with_il_fn clCreateProgramWithIL;  // The core function, or cl_khr_il_program's.
} ocl_platform_t;

tac_status_t ocl_platform_init(ocl_platform_t *platform, cl_platform_id id, uint32_t index);
tac_status_t ocl_platform_add_device(ocl_platform_t *platform, cl_device_id id,
                                     tac_adapter_device_t *device);

// NULL if it is none of the usable ones.
tac_adapter_device_t *ocl_platform_find_device(const ocl_platform_t *platform, cl_device_id id);

// Makes the context, unless it exists. Calls come one at a time.
tac_status_t ocl_platform_open(ocl_platform_t *platform);

// Refuses a native `what` to be wrapped, unless `context` is the platform's.
tac_status_t ocl_platform_check_context(const ocl_platform_t *platform, cl_context context,
                                        const char *what);

#endif  // TACTUS_ADAPTERS_OPENCL_PLATFORM_H_
