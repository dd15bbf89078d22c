#include "lane.h"

#include <stdlib.h>

#include "device.h"
#include "exit.h"

tac_status_t ocl_queue_create(const tac_adapter_device_t *device, tac_priority_t priority,
                              cl_command_queue_properties flags, cl_command_queue *out_queue) {
  cl_context context = device->platform->context;
  cl_int error = CL_SUCCESS;
  if (priority == TAC_PRIORITY_NORMAL || !ocl_device_can(device, TAC_CAP_QUEUE_PRIORITY)) {
    *out_queue = ocl.clCreateCommandQueue(context, device->id, flags, &error);
    return ocl_check("clCreateCommandQueue", error);
  }
  const cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES, flags, CL_QUEUE_PRIORITY_KHR,
      priority == TAC_PRIORITY_HIGH ? CL_QUEUE_PRIORITY_HIGH_KHR : CL_QUEUE_PRIORITY_LOW_KHR, 0};
  *out_queue = ocl.clCreateCommandQueueWithProperties(context, device->id, properties, &error);
  return ocl_check("clCreateCommandQueueWithProperties", error);
}

static tac_status_t wrap_queue(tac_adapter_lane_t *lane, cl_command_queue queue) {
  if (!queue) return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT, "the cl_command_queue is null");
  cl_context context = NULL;
  cl_device_id id = NULL;
  cl_command_queue_properties properties = 0;
  tac_status_t status =
      OCL_CALL(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
  if (status == TAC_OK) {
    status = OCL_CALL(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof id, &id, NULL);
  }
  if (status == TAC_OK) {
    status = OCL_CALL(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties,
                      &properties, NULL);
  }
  if (status != TAC_OK) return status;
  if (id != lane->device->id) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT, "the cl_command_queue is of another device");
  }
  if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
    return ADAPTER_FAIL(
        TAC_ERROR_INVALID_ARGUMENT,
        "the cl_command_queue is out of order; only an in-order one can be wrapped");
  }
  lane->active = lane->queue = queue;
  lane->profiling = properties & CL_QUEUE_PROFILING_ENABLE;
  TRY(ocl_platform_check_context(lane->device->platform, context, "cl_command_queue"));
  return OCL_CALL(clRetainCommandQueue, queue);
}

tac_status_t ocl_lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                             tac_adapter_lane_t **out_lane, void **out_native) {
  tac_adapter_lane_t *lane = calloc(1, sizeof *lane);
  if (!lane) return ADAPTER_OUT_OF_MEMORY("a lane");
  lane->device = device;
  lane->profiling = true;
  lane->priority = desc->priority;
  tac_status_t status =
      desc->flags & TAC_LANE_WRAP
          ? wrap_queue(lane, desc->native)
          : ocl_queue_create(device, desc->priority, CL_QUEUE_PROFILING_ENABLE, &lane->queue);
  if (status != TAC_OK) {
    free(lane);
    return status;
  }
  atomic_init(&lane->references, 1);
  pthread_mutex_init(&lane->lock, NULL);
  ocl_roster_add(&lane->entry, device, &lane->active);
  if (device->info.type == TAC_DEVICE_CPU) ocl_exit_arm();
  *out_lane = lane;
  *out_native = lane->queue;
  return TAC_OK;
}

static tac_status_t follow_plain_queue(tac_adapter_lane_t *lane) {
  cl_event end = NULL;
  TRY(OCL_CALL(clEnqueueMarkerWithWaitList, lane->plain, 0, NULL, &end));
  tac_status_t status = OCL_CALL(clFlush, lane->plain);
  if (status == TAC_OK && lane->device->waits_hang_exit) {
    ocl_exit_await_if_late(end);
    ocl_roster_set_vital(&lane->entry, end);
  }
  if (status == TAC_OK) status = OCL_CALL(clEnqueueBarrierWithWaitList, lane->queue, 1, &end, NULL);
  ocl.clReleaseEvent(end);
  return status;
}

tac_status_t ocl_lane_activate(tac_adapter_lane_t *lane, bool needs_queue) {
  cl_command_queue active = lane->active;
  if (active == lane->queue || (active && !needs_queue)) return TAC_OK;
  tac_status_t status = TAC_OK;
  if (!needs_queue) {
    status = ocl_queue_create(lane->device, lane->priority, 0, &lane->plain);
  } else if (active) {
    status = follow_plain_queue(lane);
  }
  if (status == TAC_OK) lane->active = needs_queue ? lane->queue : lane->plain;
  return status;
}

void ocl_lane_destroy(tac_adapter_lane_t *lane) {
  ocl_roster_remove(&lane->entry);
  pthread_mutex_lock(&lane->lock);
  lane->active = NULL;
  pthread_mutex_unlock(&lane->lock);
  if (lane->plain) ocl.clReleaseCommandQueue(lane->plain);
  ocl.clReleaseCommandQueue(lane->queue);
  if (lane->unwatched) ocl.clReleaseEvent(lane->unwatched);
  free(lane->waits);
  ocl_lane_release(lane);
}

cl_event *ocl_lane_wait_list(tac_adapter_lane_t *lane, size_t count) {
  if (count <= lane->wait_capacity) return lane->waits;
  cl_event *waits = reallocarray(lane->waits, 2 * count, sizeof *waits);
  if (!waits) return NULL;
  lane->wait_capacity = 2 * count;
  return lane->waits = waits;
}

// If the unwatched command is still to fail, then so is the one that was just put behind it.
static void replace_unwatched(tac_adapter_lane_t *lane, cl_event native) {
  if (lane->unwatched) {
    cl_int state = CL_QUEUED;
    ocl_get_state(lane->unwatched, &state);
    if (state < CL_COMPLETE) lane->unreported = state;
    ocl.clReleaseEvent(lane->unwatched);
  }
  lane->unwatched = native;
}

void ocl_lane_note_unwatched(tac_adapter_lane_t *lane, cl_event native) {
  atomic_store_explicit(&lane->unflushed, true, memory_order_release);
  if (native) replace_unwatched(lane, native);
}

cl_int ocl_lane_note_watched(tac_adapter_lane_t *lane) {
  atomic_store_explicit(&lane->unflushed, true, memory_order_release);
  replace_unwatched(lane, NULL);
  cl_int error = lane->unreported;
  lane->unreported = CL_SUCCESS;
  return error;
}

void ocl_lane_retain(tac_adapter_lane_t *lane) {
  atomic_fetch_add_explicit(&lane->references, 1, memory_order_relaxed);
}

void ocl_lane_release(tac_adapter_lane_t *lane) {
  if (atomic_fetch_sub_explicit(&lane->references, 1, memory_order_acq_rel) > 1) return;
  pthread_mutex_destroy(&lane->lock);
  free(lane);
}

tac_status_t ocl_lane_flush(tac_adapter_lane_t *lane) {
  // Cleared first, and by an exchange, so that the flush covers every submit that had set it.
  (void)atomic_exchange(&lane->unflushed, false);
  cl_command_queue active = lane->active;
  tac_status_t status = active ? OCL_CALL(clFlush, active) : TAC_OK;
  if (status != TAC_OK) lane->unflushed = true;
  return status;
}

tac_status_t ocl_lane_ensure_flushed(tac_adapter_lane_t *lane) {
  if (!atomic_load_explicit(&lane->unflushed, memory_order_acquire)) return TAC_OK;
  pthread_mutex_lock(&lane->lock);
  tac_status_t status = ocl_lane_flush(lane);
  pthread_mutex_unlock(&lane->lock);
  return status;
}
