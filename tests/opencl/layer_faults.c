// Counts calls and objects, and fails the chosen call with CL_OUT_OF_RESOURCES.
#include <stdint.h>

#include "layer_parts.h"

// Every parameter of OpenCL is an integer or a pointer, so a call is forwarded by its count alone.
typedef uintptr_t word_t;
#define LIST_1(prefix) prefix a1
#define LIST_2(prefix) LIST_1(prefix), prefix a2
#define LIST_3(prefix) LIST_2(prefix), prefix a3
#define LIST_4(prefix) LIST_3(prefix), prefix a4
#define LIST_5(prefix) LIST_4(prefix), prefix a5
#define LIST_6(prefix) LIST_5(prefix), prefix a6
#define LIST_7(prefix) LIST_6(prefix), prefix a7
#define LIST_8(prefix) LIST_7(prefix), prefix a8
#define LIST_9(prefix) LIST_8(prefix), prefix a9

// Each entry has its number of parameters. The last of a CREATE is its error code, and that of an
// ENQUEUE its event.
#define CALLS(PLAIN, CREATE, ENQUEUE, RETAIN, RELEASE) \
  PLAIN(clBuildProgram, 6)                             \
  PLAIN(clCompileProgram, 9)                           \
  PLAIN(clFinish, 1)                                   \
  PLAIN(clFlush, 1)                                    \
  PLAIN(clGetCommandQueueInfo, 5)                      \
  PLAIN(clGetDeviceIDs, 5)                             \
  PLAIN(clGetDeviceInfo, 5)                            \
  PLAIN(clGetEventInfo, 5)                             \
  PLAIN(clGetEventProfilingInfo, 5)                    \
  PLAIN(clGetKernelArgInfo, 6)                         \
  PLAIN(clGetKernelInfo, 5)                            \
  PLAIN(clGetKernelWorkGroupInfo, 6)                   \
  PLAIN(clGetMemObjectInfo, 5)                         \
  PLAIN(clGetPlatformIDs, 3)                           \
  PLAIN(clGetPlatformInfo, 5)                          \
  PLAIN(clGetProgramBuildInfo, 6)                      \
  PLAIN(clGetProgramInfo, 5)                           \
  PLAIN(clSetKernelArg, 4)                             \
  PLAIN(clSetKernelArgSVMPointer, 3)                   \
  PLAIN(clSetKernelExecInfo, 4)                        \
  CREATE(clCreateBuffer, 5)                            \
  CREATE(clCreateCommandQueue, 4)                      \
  CREATE(clCreateContext, 6)                           \
  CREATE(clCreateKernel, 3)                            \
  CREATE(clCreateProgramWithBinary, 7)                 \
  CREATE(clCreateProgramWithSource, 5)                 \
  CREATE(clCreateSubBuffer, 5)                         \
  CREATE(clCreateUserEvent, 2)                         \
  CREATE(clLinkProgram, 9)                             \
  ENQUEUE(clEnqueueBarrierWithWaitList, 4)             \
  ENQUEUE(clEnqueueCopyBuffer, 9)                      \
  ENQUEUE(clEnqueueFillBuffer, 9)                      \
  ENQUEUE(clEnqueueMarkerWithWaitList, 4)              \
  ENQUEUE(clEnqueueNDRangeKernel, 9)                   \
  ENQUEUE(clEnqueueReadBuffer, 9)                      \
  ENQUEUE(clEnqueueSVMMemFill, 8)                      \
  ENQUEUE(clEnqueueSVMMemcpy, 8)                       \
  ENQUEUE(clEnqueueWriteBuffer, 9)                     \
  RETAIN(clRetainCommandQueue, 1)                      \
  RETAIN(clRetainEvent, 1)                             \
  RETAIN(clRetainKernel, 1)                            \
  RETAIN(clRetainMemObject, 1)                         \
  RETAIN(clRetainProgram, 1)                           \
  RELEASE(clReleaseCommandQueue, 1)                    \
  RELEASE(clReleaseEvent, 1)                           \
  RELEASE(clReleaseKernel, 1)                          \
  RELEASE(clReleaseMemObject, 1)                       \
  RELEASE(clReleaseProgram, 1)

static cl_icd_dispatch next;

static bool must_fail(const char *call) {
  if (layer.calls_until_failure <= 0 || atomic_fetch_sub(&layer.calls_until_failure, 1) != 1) {
    return false;
  }
  layer.failed_call = call;
  return true;
}

static cl_int count_objects(cl_int error, long change) {
  if (error == CL_SUCCESS) layer.live_objects += change;
  return error;
}

// Returns how many objects the command makes.
static long count_command(word_t out_event) {
  layer.commands++;
  return out_event != 0;
}

typedef void (*function_t)(void);
#define FORWARD(result, name, count) \
  ((result(*)(LIST_##count(word_t)))(function_t)next.name)(LIST_##count())

#define DEFINE_CHANGING(name, count, change)                    \
  static cl_int wrap_##name(LIST_##count(word_t)) {             \
    if (must_fail(#name)) return CL_OUT_OF_RESOURCES;           \
    return count_objects(FORWARD(cl_int, name, count), change); \
  }
#define DEFINE_PLAIN(name, count) DEFINE_CHANGING(name, count, 0)
#define DEFINE_RETAIN(name, count) DEFINE_CHANGING(name, count, 1)
#define DEFINE_ENQUEUE(name, count) DEFINE_CHANGING(name, count, count_command(a##count))
#define DEFINE_RELEASE(name, count)                         \
  static cl_int wrap_##name(LIST_##count(word_t)) {         \
    return count_objects(FORWARD(cl_int, name, count), -1); \
  }
#define DEFINE_CREATE(name, count)                             \
  static void *wrap_##name(LIST_##count(word_t)) {             \
    if (must_fail(#name)) {                                    \
      if (a##count) *(cl_int *)a##count = CL_OUT_OF_RESOURCES; \
      return NULL;                                             \
    }                                                          \
    void *object = FORWARD(void *, name, count);               \
    layer.live_objects += object != NULL;                      \
    return object;                                             \
  }
CALLS(DEFINE_PLAIN, DEFINE_CREATE, DEFINE_ENQUEUE, DEFINE_RETAIN, DEFINE_RELEASE)

static void *svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                          cl_uint alignment) {
  void *pointer =
      must_fail("clSVMAlloc") ? NULL : next.clSVMAlloc(context, flags, bytes, alignment);
  layer.live_objects += pointer != NULL;
  layer.svm_flags = flags;
  return pointer;
}

static void svm_free(cl_context context, void *pointer) {
  layer.live_objects--;
  layer.svm_frees++;
  next.clSVMFree(context, pointer);
}

void layer_add_faults(cl_icd_dispatch *table) {
  next = *table;
#define INSTALL(name, count) table->name = (__typeof__(table->name))(function_t)wrap_##name;
  CALLS(INSTALL, INSTALL, INSTALL, INSTALL, INSTALL)
  table->clSVMAlloc = svm_allocate;
  table->clSVMFree = svm_free;
}
