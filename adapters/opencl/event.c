#include "event.h"

#include <stdlib.h>

#include "device.h"
#include "lane.h"

tac_status_t ocl_event_create(tac_adapter_device_t *device, bool timed,
                              tac_adapter_event_t **out_event) {
  (void)device;
  tac_adapter_event_t *event = calloc(1, sizeof *event);
  if (!event) return ADAPTER_OUT_OF_MEMORY("an event");
  event->timed = timed;
  *out_event = event;
  return TAC_OK;
}

// The queue of a finished command may be gone, and a user event has none.
static tac_status_t flush_if_pending(cl_event native) {
  cl_int state = CL_QUEUED;
  cl_command_queue queue = NULL;
  tac_status_t status = OCL_CALL(clGetEventInfo, native, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                 sizeof state, &state, NULL);
  if (status != TAC_OK || state != CL_QUEUED) return status;
  status = OCL_CALL(clGetEventInfo, native, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
  return status == TAC_OK && queue ? OCL_CALL(clFlush, queue) : status;
}

tac_status_t ocl_event_wrap(tac_adapter_device_t *device, void *native,
                            tac_adapter_event_t **out_event) {
  cl_context context = NULL;
  tac_adapter_event_t *event = NULL;
  tac_status_t status =
      OCL_CALL(clGetEventInfo, native, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
  if (status == TAC_OK) status = ocl_platform_check_context(device->platform, context, "cl_event");
  if (status == TAC_OK) status = flush_if_pending(native);
  if (status == TAC_OK) status = ocl_event_create(device, false, &event);
  if (status == TAC_OK) status = OCL_CALL(clRetainEvent, native);
  if (status != TAC_OK) {
    free(event);
    return status;
  }
  event->span.last = native;
  *out_event = event;
  return TAC_OK;
}

void ocl_event_destroy(tac_adapter_event_t *event) {
  ocl_span_release(&event->span);
  if (event->lane) ocl_lane_release(event->lane);
  free(event);
}

void ocl_event_bind(tac_adapter_event_t *event, tac_adapter_lane_t *lane, ocl_span_t span,
                    bool instant) {
  ocl_span_release(&event->span);
  event->span = span;
  event->instant = instant;
  if (event->lane == lane) return;
  if (event->lane) ocl_lane_release(event->lane);
  ocl_lane_retain(lane);
  event->lane = lane;
}

tac_status_t ocl_event_ensure_flushed(const tac_adapter_event_t *event) {
  return event->lane ? ocl_lane_ensure_flushed(event->lane) : TAC_OK;
}

tac_status_t ocl_native_event_query(cl_event native) {
  cl_int state = CL_QUEUED;
  tac_status_t status = OCL_CALL(clGetEventInfo, native, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                 sizeof state, &state, NULL);
  if (status != TAC_OK || state == CL_COMPLETE) return status;
  if (state > CL_COMPLETE) return TAC_NOT_READY;
  // After this the specification promises nothing of the queue, or of its context.
  adapter_loader->fail(TAC_ERROR_DEVICE_LOST, state,
                       "an OpenCL command ended abnormally, with %s (%d)", ocl_error_name(state),
                       state);
  return TAC_ERROR_DEVICE_LOST;
}

tac_status_t ocl_event_query(tac_adapter_event_t *event) {
  tac_status_t status = ocl_native_event_query(event->span.last);
  if (status != TAC_NOT_READY) return status;
  status = ocl_event_ensure_flushed(event);
  return status == TAC_OK ? TAC_NOT_READY : status;
}

tac_status_t ocl_native_event_read(cl_event native, cl_profiling_info name, uint64_t *out_ticks) {
  cl_ulong ticks = 0;
  TRY(OCL_CALL(clGetEventProfilingInfo, native, name, sizeof ticks, &ticks, NULL));
  if (ticks == 0 || ticks == CL_ULONG_MAX) {
    return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE,
                        "clGetEventProfilingInfo succeeded but gave no time");
  }
  *out_ticks = ticks;
  return TAC_OK;
}

tac_status_t ocl_event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps) {
  if (!event->lane->profiling) {
    return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE,
                        "the wrapped cl_command_queue was made without CL_QUEUE_PROFILING_ENABLE");
  }
  const ocl_span_t *span = &event->span;
  tac_status_t status =
      ocl_native_event_read(span->last, CL_PROFILING_COMMAND_END, &out_stamps->end_ticks);
  out_stamps->start_ticks = out_stamps->end_ticks;
  if (status != TAC_OK || event->instant) return status;
  return ocl_native_event_read(span->first ? span->first : span->last, CL_PROFILING_COMMAND_START,
                               &out_stamps->start_ticks);
}

void *ocl_event_get_native(tac_adapter_event_t *event) {
  // The caller may make another queue wait for it. A flush that fails is tried again by queries.
  (void)ocl_event_ensure_flushed(event);
  return event->span.last;
}
