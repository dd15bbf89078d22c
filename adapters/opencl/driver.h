// libOpenCL.so.1, opened at run time, and what its error codes mean.
#ifndef TACTUS_ADAPTERS_OPENCL_DRIVER_H_
#define TACTUS_ADAPTERS_OPENCL_DRIVER_H_

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "support.h"
#include "symbols.h"

// The required ones are those of OpenCL 1.2. The library forwards blindly, so an optional one may
// be called only for a platform whose version has it.
#define OCL_SYMBOLS(REQUIRED, OPTIONAL)              \
  REQUIRED(clBuildProgram)                           \
  REQUIRED(clCompileProgram)                         \
  REQUIRED(clCreateBuffer)                           \
  REQUIRED(clCreateCommandQueue)                     \
  REQUIRED(clCreateContext)                          \
  REQUIRED(clCreateKernel)                           \
  REQUIRED(clCreateProgramWithBinary)                \
  REQUIRED(clCreateProgramWithSource)                \
  REQUIRED(clCreateSubBuffer)                        \
  REQUIRED(clEnqueueBarrierWithWaitList)             \
  REQUIRED(clEnqueueCopyBuffer)                      \
  REQUIRED(clEnqueueFillBuffer)                      \
  REQUIRED(clEnqueueMarkerWithWaitList)              \
  REQUIRED(clEnqueueNDRangeKernel)                   \
  REQUIRED(clEnqueueReadBuffer)                      \
  REQUIRED(clEnqueueWriteBuffer)                     \
  REQUIRED(clFinish)                                 \
  REQUIRED(clFlush)                                  \
  REQUIRED(clGetCommandQueueInfo)                    \
  REQUIRED(clGetDeviceIDs)                           \
  REQUIRED(clGetDeviceInfo)                          \
  REQUIRED(clGetEventInfo)                           \
  REQUIRED(clGetEventProfilingInfo)                  \
  REQUIRED(clGetExtensionFunctionAddressForPlatform) \
  REQUIRED(clGetKernelArgInfo)                       \
  REQUIRED(clGetKernelInfo)                          \
  REQUIRED(clGetKernelWorkGroupInfo)                 \
  REQUIRED(clGetMemObjectInfo)                       \
  REQUIRED(clGetPlatformIDs)                         \
  REQUIRED(clGetPlatformInfo)                        \
  REQUIRED(clGetProgramBuildInfo)                    \
  REQUIRED(clGetProgramInfo)                         \
  REQUIRED(clLinkProgram)                            \
  REQUIRED(clReleaseCommandQueue)                    \
  REQUIRED(clReleaseEvent)                           \
  REQUIRED(clReleaseKernel)                          \
  REQUIRED(clReleaseMemObject)                       \
  REQUIRED(clReleaseProgram)                         \
  REQUIRED(clRetainCommandQueue)                     \
  REQUIRED(clRetainEvent)                            \
  REQUIRED(clRetainKernel)                           \
  REQUIRED(clRetainMemObject)                        \
  REQUIRED(clRetainProgram)                          \
  REQUIRED(clSetKernelArg)                           \
  OPTIONAL(clCreateCommandQueueWithProperties)       \
  OPTIONAL(clCreateProgramWithIL)                    \
  OPTIONAL(clEnqueueSVMMemFill)                      \
  OPTIONAL(clEnqueueSVMMemcpy)                       \
  OPTIONAL(clEnqueueSVMMigrateMem)                   \
  OPTIONAL(clGetDeviceAndHostTimer)                  \
  OPTIONAL(clGetKernelSubGroupInfo)                  \
  OPTIONAL(clSVMAlloc)                               \
  OPTIONAL(clSVMFree)                                \
  OPTIONAL(clSetKernelArgSVMPointer)                 \
  OPTIONAL(clSetKernelExecInfo)                      \
  OPTIONAL(clSetProgramSpecializationConstant)

typedef struct {
  OCL_SYMBOLS(SYMBOL_FIELD, SYMBOL_FIELD)
} ocl_driver_t;

// Written once, by ocl_driver_load().
extern ocl_driver_t ocl;

tac_status_t ocl_driver_load(void);

// 210 for "OpenCL 2.1 ...", and 0 for a text of any other form.
unsigned ocl_parse_version(const char *text);

// Such as "CL_INVALID_VALUE". Never NULL.
const char *ocl_error_name(cl_int error);

// Sets the thread's message to the call and its code, and returns the status that fits. Never OK.
tac_status_t ocl_fail(const char *call, cl_int error);

static inline tac_status_t ocl_check(const char *call, cl_int error) {
  if (error == CL_SUCCESS) return TAC_OK;
  tac_status_t status = ocl_fail(call, error);
  if (status == TAC_OK) __builtin_unreachable();
  return status;
}

// The state of a command: CL_QUEUED down to CL_COMPLETE, or below that the error that it ended
// with.
static inline cl_int ocl_get_state(cl_event event, cl_int *out_state) {
  return ocl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *out_state, out_state,
                            NULL);
}

// Calls a function of the library that returns an error code.
#define OCL_CALL(function, ...) ocl_check(#function, ocl.function(__VA_ARGS__))

// Fails with `status`, and a message of a cause, the call and its code.
#define OCL_FAIL_BECAUSE(status, call, error, format, ...)                                  \
  ((void)adapter_loader->fail(status, error, format ": %s gave %s (%d)", __VA_ARGS__, call, \
                              ocl_error_name(error), error),                                \
   status)

#endif  // TACTUS_ADAPTERS_OPENCL_DRIVER_H_
