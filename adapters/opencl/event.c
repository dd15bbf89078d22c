#include "event.h"

#include <stdlib.h>

#include "device.h"
#include "lane.h"

tac_status_t ocl_event_create(tac_adapter_device_t *device, bool timed,
                              tac_adapter_event_t **out_event) {
  tac_adapter_event_t *event = calloc(1, sizeof *event);
  if (!event) return ADAPTER_OUT_OF_MEMORY("an event");
  event->device = device;
  event->timed = timed;
  *out_event = event;
  return TAC_OK;
}

// The queue of a finished command may be gone, and a user event has none.
static tac_status_t flush_if_pending(cl_event native) {
  cl_int state = CL_QUEUED;
  cl_command_queue queue = NULL;
  tac_status_t status = ocl_check("clGetEventInfo", ocl_get_state(native, &state));
  if (status != TAC_OK || state != CL_QUEUED) return status;
  status = OCL_CALL(clGetEventInfo, native, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
  return status == TAC_OK && queue ? OCL_CALL(clFlush, queue) : status;
}

tac_status_t ocl_event_wrap(tac_adapter_device_t *device, void *native,
                            tac_adapter_event_t **out_event) {
  cl_context context = NULL;
  cl_command_type type = 0;
  tac_adapter_event_t *event = NULL;
  tac_status_t status =
      OCL_CALL(clGetEventInfo, native, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
  if (status == TAC_OK) status = ocl_platform_check_context(device->platform, context, "cl_event");
  if (status == TAC_OK) {
    status = OCL_CALL(clGetEventInfo, native, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
  }
  if (status == TAC_OK) status = flush_if_pending(native);
  if (status == TAC_OK) status = ocl_event_create(device, false, &event);
  if (status == TAC_OK) status = OCL_CALL(clRetainEvent, native);
  if (status != TAC_OK) {
    free(event);
    return status;
  }
  event->span.last = native;
  event->is_user_event = type == CL_COMMAND_USER;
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
  event->earlier_error = ocl_lane_note_watched(lane);
  if (event->lane == lane) return;
  if (event->lane) ocl_lane_release(event->lane);
  ocl_lane_retain(lane);
  event->lane = lane;
}

static tac_status_t ensure_flushed(const tac_adapter_event_t *event) {
  return event->lane ? ocl_lane_ensure_flushed(event->lane) : TAC_OK;
}

// No driver is sound with a wait that fails. PoCL drops the rest of the queue, or hangs, and
// Intel's skips the command and calls it complete. So they get none that has failed, and no user
// event.
tac_status_t ocl_event_prepare_wait(const tac_adapter_event_t *event, cl_event *out_native) {
  cl_int state = CL_QUEUED;
  TRY(ocl_check("clGetEventInfo", ocl_get_state(event->span.last, &state)));
  *out_native = state == CL_COMPLETE ? NULL : event->span.last;
  if (state == CL_COMPLETE) return event->earlier_error == CL_SUCCESS ? TAC_OK : TAC_NOT_READY;
  return state < CL_COMPLETE || event->is_user_event ? TAC_NOT_READY : ensure_flushed(event);
}

static tac_status_t ended_abnormally(tac_status_t status, const char *which, cl_int error) {
  // PoCL gives -1 whatever the cause, and the name of that code would mislead.
  const char *name = error == -1 ? "no cause given" : ocl_error_name(error);
  (void)adapter_loader->fail(status, error, "%s ended abnormally: %s (%d)", which, name, error);
  return status;
}

tac_status_t ocl_native_event_query(const tac_adapter_device_t *device, cl_event native) {
  cl_int state = CL_QUEUED;
  cl_int error = ocl_get_state(native, &state);
  if (error == CL_SUCCESS && state >= CL_COMPLETE)
    return state == CL_COMPLETE ? TAC_OK : TAC_NOT_READY;
  if (!ocl_device_is_lost(device)) return ocl_check("clGetEventInfo", error);
  return ended_abnormally(TAC_ERROR_DEVICE_LOST, "an OpenCL command", error ? error : state);
}

tac_status_t ocl_event_query(tac_adapter_event_t *event) {
  tac_status_t status = ocl_native_event_query(event->device, event->span.last);
  if (status != TAC_NOT_READY) return status;
  status = ensure_flushed(event);
  return status == TAC_OK ? TAC_NOT_READY : status;
}

// A query that fails here says nothing against the command, which is known to have ended.
tac_status_t ocl_event_get_result(tac_adapter_event_t *event) {
  if (event->earlier_error != CL_SUCCESS) {
    return ended_abnormally(TAC_ERROR_DRIVER, "an earlier OpenCL command of the queue",
                            event->earlier_error);
  }
  cl_int state = CL_COMPLETE;
  if (event->span.first) ocl_get_state(event->span.first, &state);
  if (state >= CL_COMPLETE) ocl_get_state(event->span.last, &state);
  if (state >= CL_COMPLETE) return TAC_OK;
  return ended_abnormally(TAC_ERROR_DRIVER, event->lane ? "the OpenCL command" : "the cl_event",
                          state);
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
  (void)ensure_flushed(event);
  return event->span.last;
}
