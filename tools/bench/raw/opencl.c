// The baselines of OpenCL, on a queue of their own that profiles only where the row does.
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <string.h>

#include "raw.h"

// clang-format off
#define SYMBOLS(X)                                                                             \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetExtensionFunctionAddressForPlatform)            \
  X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFinish) X(clEnqueueNDRangeKernel)       \
  X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) X(clEnqueueSVMMemcpy)         \
  X(clWaitForEvents) X(clGetEventProfilingInfo) X(clReleaseEvent)
// clang-format on

static struct { SYMBOLS(SYMBOL_FIELD) } driver;

typedef struct {
  raw_setup_t setup;
  cl_command_queue queue;
  __typeof__(&clEnqueueSVMMemcpy) copy;  // Or the USM call, which has the same parameters.
  cl_event events[RAW_MAX_BATCH];
} queue_t;

static bool load(void) {
  static const symbol_t symbols[] = {SYMBOLS(RAW_SYMBOL)};
  return RAW_LOAD(symbols, "libOpenCL.so.1");
}

static bool list_devices(void) {
  enum { CAPACITY = 64 };
  cl_platform_id platforms[CAPACITY];
  cl_uint count = 0;
  if (!CALL(clGetPlatformIDs, CAPACITY, platforms, &count)) return false;
  for (cl_uint i = 0; i < count && i < CAPACITY; i++) {
    // A platform without devices answers with an error.
    driver.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &(cl_uint){0});
  }
  return true;
}

static bool enqueue(const queue_t *queue, cl_event *out_event) {
  const size_t one = 1;
  return CALL(clEnqueueNDRangeKernel, queue->queue, queue->setup.kernel, 1, NULL, &one, &one, 0,
              NULL, out_event);
}

static bool launch(void *state, uint32_t index) {
  (void)index;
  return enqueue(state, NULL);
}

static bool finish(void *state, uint32_t count) {
  (void)count;
  const queue_t *queue = state;
  return CALL(clFinish, queue->queue);
}

static bool launch_with_event(void *state, uint32_t index) {
  queue_t *queue = state;
  return enqueue(queue, &queue->events[index]) && CALL(clReleaseEvent, queue->events[index]);
}

static bool mark(void *state, uint32_t index) {
  queue_t *queue = state;
  return CALL(clEnqueueMarkerWithWaitList, queue->queue, 0, NULL, &queue->events[index]) &&
         CALL(clReleaseEvent, queue->events[index]);
}

static bool launch_and_barrier(void *state, uint32_t index) {
  queue_t *queue = state;
  return enqueue(queue, NULL) &&
         CALL(clEnqueueBarrierWithWaitList, queue->queue, 0, NULL, &queue->events[index]) &&
         CALL(clReleaseEvent, queue->events[index]);
}

static bool prepare_times(void *state, uint32_t count) {
  queue_t *queue = state;
  for (uint32_t i = 0; i < count; i++) {
    if (!enqueue(queue, &queue->events[i])) return false;
  }
  return finish(state, count);
}

static bool read_times(void *state, uint32_t index) {
  cl_event event = ((queue_t *)state)->events[index];
  cl_ulong time;
  return CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof time, &time,
              NULL) &&
         CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL) &&
         CALL(clReleaseEvent, event);
}

static bool launch_and_finish(void *state, uint32_t index) {
  return launch(state, index) && finish(state, 1);
}

static bool launch_and_wait(void *state, uint32_t index) {
  queue_t *queue = state;
  cl_event *event = &queue->events[index];
  return enqueue(queue, event) && CALL(clWaitForEvents, 1, event) && CALL(clReleaseEvent, *event);
}

static bool copy(queue_t *queue, void *to, const void *from) {
  return raw_succeeded(
             queue->copy(queue->queue, CL_FALSE, to, from, queue->setup.bytes, 0, NULL, NULL),
             "copy") &&
         finish(queue, 1);
}

static bool upload(void *state, uint32_t index) {
  (void)index;
  const raw_setup_t *setup = state;
  return copy(state, setup->device_memory, setup->host_memory);
}

static bool download(void *state, uint32_t index) {
  (void)index;
  const raw_setup_t *setup = state;
  return copy(state, setup->host_memory, setup->device_memory);
}

static bool open_queue(void *state) {
  queue_t *queue = state;
  const tac_native_device_t *device = &queue->setup.device;
  if (strstr(queue->setup.info->extensions, "cl_intel_unified_shared_memory")) {
    queue->copy =
        driver.clGetExtensionFunctionAddressForPlatform(device->platform, "clEnqueueMemcpyINTEL");
  }
  if (!queue->copy) queue->copy = driver.clEnqueueSVMMemcpy;
  cl_int result = CL_SUCCESS;
  queue->queue =
      driver.clCreateCommandQueue(device->context, device->device,
                                  queue->setup.profiling ? CL_QUEUE_PROFILING_ENABLE : 0, &result);
  return raw_succeeded(result, "clCreateCommandQueue");
}

static void close_queue(void *state) {
  queue_t *queue = state;
  if (queue->queue) driver.clReleaseCommandQueue(queue->queue);
}

const raw_backend_t raw_opencl = {
    .backend = "opencl",
    .load = load,
    .list_devices = list_devices,
    .state_bytes = sizeof(queue_t),
    .open = open_queue,
    .close = close_queue,
    .calls = {
        [RAW_LAUNCH] = {"launch", NULL, launch, finish},
        [RAW_EVENT] = {"launch, release", NULL, launch_with_event, finish},
        [RAW_PROFILED] = {"profiled launch, release", NULL, launch_with_event, finish},
        [RAW_TAG] = {"profiled marker, release", NULL, mark, finish},
        [RAW_BARRIER] = {"launch, barrier, release", NULL, launch_and_barrier, finish},
        [RAW_TIMES] = {"two profiling queries, release", prepare_times, read_times, NULL},
        [RAW_WAIT] = {"launch, finish", NULL, launch_and_finish, NULL},
        [RAW_EVENT_WAIT] = {"launch, wait, release", NULL, launch_and_wait, NULL},
        [RAW_UPLOAD] = {"copy, finish", NULL, upload, NULL},
        [RAW_DOWNLOAD] = {"copy, finish", NULL, download, NULL},
    }};
