// Makes the runtime answer as other drivers do.
#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "layer_parts.h"

#define SECOND_NS INT64_C(1000000000)

static cl_icd_dispatch next;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t bytes, void *value,
                              size_t *out_bytes) {
  for (const layer_answer_t *answer = layer.answers; answer->name; answer++) {
    if (answer->name != name) continue;
    if (value && bytes < answer->bytes) return CL_INVALID_VALUE;
    if (value) memcpy(value, answer->value, answer->bytes);
    if (out_bytes) *out_bytes = answer->bytes;
    return CL_SUCCESS;
  }
  cl_int error = next.clGetDeviceInfo(device, name, bytes, value, out_bytes);
  if (error != CL_SUCCESS || !value) return error;
  if (name == CL_DEVICE_TYPE && layer.as_gpu) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_SVM_CAPABILITIES) *(cl_bitfield *)value &= ~layer.hidden_svm;
  return CL_SUCCESS;
}

static cl_int set_kernel_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t bytes,
                                   const void *value) {
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS) {
    layer.exposed_lists++;
    layer.exposed_kernel = kernel;
    layer.exposed_pointers = (long)(bytes / sizeof(void *));
  }
  cl_uint kind = name - CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;  // Host, device, shared.
  if (kind < 3 && *(const cl_bool *)value) layer.indirect_access |= 1U << kind;
  return next.clSetKernelExecInfo(kernel, name, bytes, value);
}

static void *find_extension(cl_platform_id platform, const char *name) {
  if (layer.lists_usm_functions && strstr(name, "Mem")) return &layer;
  return next.clGetExtensionFunctionAddressForPlatform(platform, name);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *out_error) {
  if (!layer.context_is_dead)
    return next.clCreateCommandQueue(context, device, properties, out_error);
  if (out_error) *out_error = CL_OUT_OF_RESOURCES;
  return NULL;
}

static cl_command_queue create_queue_with(cl_context context, cl_device_id device,
                                          const cl_queue_properties *properties,
                                          cl_int *out_error) {
  cl_command_queue_properties flags = 0;
  for (; properties && *properties; properties += 2) {
    if (*properties == CL_QUEUE_PROPERTIES) flags = properties[1];
    if (*properties == CL_QUEUE_PRIORITY_KHR) layer.priority = properties[1];
  }
  return create_queue(context, device, flags, out_error);
}

// ---- Times ----

static cl_command_type type_of(cl_event event) {
  cl_command_type type = 0;
  next.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
  return type;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t bytes, void *value,
                                 size_t *out_bytes) {
  cl_command_type type = type_of(event);
  bool kernel = type == CL_COMMAND_NDRANGE_KERNEL;
  bool marker = type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER;
  bool queued = name == CL_PROFILING_COMMAND_QUEUED;
  if (kernel && layer.kernel_stamps_unwritten) return CL_SUCCESS;
  if (marker && layer.markers == MARKERS_EARLY) name = CL_PROFILING_COMMAND_QUEUED;
  cl_int error = next.clGetEventProfilingInfo(event, name, bytes, value, out_bytes);
  if (error != CL_SUCCESS || !value) return error;

  cl_long *ticks = value;
  *ticks += layer.clock_offset_ns;
  if (kernel && !queued) *ticks += layer.kernel_offset_ns;
  if (marker && layer.markers == MARKERS_STALE) *ticks -= SECOND_NS;
  if ((marker && layer.markers == MARKERS_ZERO) || (queued && layer.no_queued_stamp)) *ticks = 0;
  return CL_SUCCESS;
}

static cl_int get_timers(cl_device_id device, cl_ulong *out_device_ns, cl_ulong *out_host_ns) {
  layer.timer_reads++;
  if (layer.timer == TIMER_FAILS) return CL_INVALID_OPERATION;
  if (layer.timer == TIMER_NATIVE) {
    return next.clGetDeviceAndHostTimer(device, out_device_ns, out_host_ns);
  }
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  int64_t error_ns = layer.timer == TIMER_ANOTHER_CLOCK ? 60 * SECOND_NS : 0;
  *out_device_ns =
      (cl_ulong)(now.tv_sec * SECOND_NS + now.tv_nsec + layer.clock_offset_ns + error_ns);
  *out_host_ns = *out_device_ns;
  return CL_SUCCESS;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t bytes, void *value,
                             size_t *out_bytes) {
  cl_int error = next.clGetEventInfo(event, name, bytes, value, out_bytes);
  if (error == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value &&
      *(cl_int *)value == CL_COMPLETE && layer.ends_abnormally &&
      type_of(event) == layer.ends_abnormally) {
    *(cl_int *)value = CL_OUT_OF_RESOURCES;
  }
  return error;
}

// ---- Work that starts only when its queue is flushed ----

// A queue's unflushed commands stand behind a barrier that waits for `gate`.
typedef struct batch {
  cl_command_queue queue;
  cl_event gate;
  struct batch *next;
} batch_t;

static pthread_mutex_t batches_lock = PTHREAD_MUTEX_INITIALIZER;
static batch_t *batches;

static batch_t **find_batch(cl_command_queue queue) {
  batch_t **link = &batches;
  while (*link && (*link)->queue != queue) link = &(*link)->next;
  return link;
}

static void hold(cl_command_queue queue) {
  if (!layer.starts_only_when_flushed) return;
  pthread_mutex_lock(&batches_lock);
  batch_t **link = find_batch(queue);
  if (!*link) {
    cl_context context = NULL;
    next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    *link = malloc(sizeof **link);
    if (!*link) abort();
    **link = (batch_t){.queue = queue, .gate = next.clCreateUserEvent(context, NULL)};
    next.clEnqueueBarrierWithWaitList(queue, 1, &(*link)->gate, NULL);
  }
  pthread_mutex_unlock(&batches_lock);
}

static cl_int flush(cl_command_queue queue) {
  pthread_mutex_lock(&batches_lock);
  batch_t **link = find_batch(queue);
  batch_t *batch = *link;
  if (batch) {
    *link = batch->next;
    next.clSetUserEventStatus(batch->gate, CL_COMPLETE);
    next.clReleaseEvent(batch->gate);
    free(batch);
  }
  pthread_mutex_unlock(&batches_lock);
  return next.clFlush(queue);
}

static cl_int barrier(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                      cl_event *out_event) {
  layer.barriers++;
  for (cl_uint i = 0; i < wait_count; i++) {
    cl_command_queue other = NULL;
    next.clGetEventInfo(waits[i], CL_EVENT_COMMAND_QUEUE, sizeof other, &other, NULL);
    pthread_mutex_lock(&batches_lock);
    layer.waits_for_unflushed += *find_batch(other) != NULL;
    pthread_mutex_unlock(&batches_lock);
  }
  return next.clEnqueueBarrierWithWaitList(queue, wait_count, waits, out_event);
}

static cl_int finish(cl_command_queue queue) {
  layer.finishes++;
  flush(queue);
  return next.clFinish(queue);
}

static cl_int release_queue(cl_command_queue queue) {
  flush(queue);
  return next.clReleaseCommandQueue(queue);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint wait_count, const cl_event *waits, cl_event *out_event) {
  if (layer.context_is_dead) return CL_INVALID_COMMAND_QUEUE;
  if (layer.launch_error) return layer.launch_error;
  hold(queue);
  return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                     waits, out_event);
}

static cl_int fill(cl_command_queue queue, void *destination, const void *pattern,
                   size_t pattern_bytes, size_t bytes, cl_uint wait_count, const cl_event *waits,
                   cl_event *out_event) {
  hold(queue);
  return next.clEnqueueSVMMemFill(queue, destination, pattern, pattern_bytes, bytes, wait_count,
                                  waits, out_event);
}

static cl_int copy(cl_command_queue queue, cl_bool blocking, void *destination, const void *source,
                   size_t bytes, cl_uint wait_count, const cl_event *waits, cl_event *out_event) {
  if (layer.copy_error) return layer.copy_error;
  return next.clEnqueueSVMMemcpy(queue, blocking, destination, source, bytes, wait_count, waits,
                                 out_event);
}

// NVIDIA's driver reads and writes SVM here as if it were host memory, and so gets stale data.
static bool is_gpus_svm(cl_mem buffer, const void *pointer, size_t bytes) {
  if (!layer.as_gpu) return false;
  cl_context context = NULL;
  cl_bool is_svm = CL_FALSE;
  next.clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL);
  cl_mem cover = next.clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, (void *)pointer, NULL);
  next.clGetMemObjectInfo(cover, CL_MEM_USES_SVM_POINTER, sizeof is_svm, &is_svm, NULL);
  next.clReleaseMemObject(cover);
  return is_svm;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t bytes, void *pointer, cl_uint wait_count, const cl_event *waits,
                          cl_event *out_event) {
  if (is_gpus_svm(buffer, pointer, bytes)) return CL_INVALID_VALUE;
  return next.clEnqueueReadBuffer(queue, buffer, blocking, offset, bytes, pointer, wait_count,
                                  waits, out_event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t bytes, const void *pointer, cl_uint wait_count,
                           const cl_event *waits, cl_event *out_event) {
  if (is_gpus_svm(buffer, pointer, bytes)) return CL_INVALID_VALUE;
  return next.clEnqueueWriteBuffer(queue, buffer, blocking, offset, bytes, pointer, wait_count,
                                   waits, out_event);
}

// As Khronos's loader in oneAPI 2025.3 does.
static cl_int get_platforms(cl_uint capacity, cl_platform_id *out_ids, cl_uint *out_count) {
  for (char *names = getenv("OCL_ICD_FILENAMES"); names;) strsep(&names, ":");
  return next.clGetPlatformIDs(capacity, out_ids, out_count);
}

void layer_add_quirks(cl_icd_dispatch *table) {
  next = *table;
  table->clGetPlatformIDs = get_platforms;
  table->clGetDeviceInfo = get_device_info;
  table->clGetExtensionFunctionAddressForPlatform = find_extension;
  table->clCreateCommandQueue = create_queue;
  table->clSetKernelExecInfo = set_kernel_exec_info;
  table->clGetEventProfilingInfo = get_profiling_info;
  table->clGetDeviceAndHostTimer = get_timers;
  table->clGetEventInfo = get_event_info;
  table->clCreateCommandQueueWithProperties = create_queue_with;
  table->clEnqueueBarrierWithWaitList = barrier;
  table->clFlush = flush;
  table->clFinish = finish;
  table->clReleaseCommandQueue = release_queue;
  table->clEnqueueNDRangeKernel = launch;
  table->clEnqueueSVMMemFill = fill;
  table->clEnqueueSVMMemcpy = copy;
  table->clEnqueueReadBuffer = read_buffer;
  table->clEnqueueWriteBuffer = write_buffer;
}
