#include "queue.h"

#include <stdlib.h>

#include "command_buffer.h"
#include "context.h"
#include "device.h"
#include "native_scope.h"
#include "ownership.h"
#include "report.h"

#define BOTH_PRIORITIES (UR_QUEUE_FLAG_PRIORITY_LOW | UR_QUEUE_FLAG_PRIORITY_HIGH)
#define BOTH_SUBMISSIONS (UR_QUEUE_FLAG_SUBMISSION_BATCHED | UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE)
#define ON_DEVICE (UR_QUEUE_FLAG_ON_DEVICE | UR_QUEUE_FLAG_ON_DEVICE_DEFAULT)
#define DEFAULT_STREAM (UR_QUEUE_FLAG_USE_DEFAULT_STREAM | UR_QUEUE_FLAG_SYNC_WITH_DEFAULT_STREAM)

static ur_result_t describe(ur_queue_flags_t flags, tac_queue_desc_t *out_desc) {
  if ((flags & BOTH_PRIORITIES) == BOTH_PRIORITIES ||
      (flags & BOTH_SUBMISSIONS) == BOTH_SUBMISSIONS) {
    return FAIL(INVALID_QUEUE_PROPERTIES, "the queue's flags contradict each other");
  }
  if (flags & ON_DEVICE) {
    return FAIL(INVALID_QUEUE_PROPERTIES, "Tactus has no on-device queues");
  }
  *out_desc = (tac_queue_desc_t){.struct_size = sizeof *out_desc};
  if (flags & UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    out_desc->flags |= TAC_QUEUE_OUT_OF_ORDER;
  if (flags & UR_QUEUE_FLAG_PROFILING_ENABLE) out_desc->flags |= TAC_QUEUE_PROFILING;
  if (flags & UR_QUEUE_FLAG_PRIORITY_LOW) out_desc->priority = TAC_PRIORITY_LOW;
  if (flags & UR_QUEUE_FLAG_PRIORITY_HIGH) out_desc->priority = TAC_PRIORITY_HIGH;
  return UR_RESULT_SUCCESS;
}

// `native` is optional.
static ur_result_t create(ur_context_handle_t context, ur_device_handle_t device,
                          ur_queue_flags_t flags, const ur_native_handle_t *native,
                          ur_queue_handle_t *out_queue) {
  tac_queue_desc_t desc;
  RETURN_IF_FAILED(context_check_device(context, device));
  RETURN_IF_FAILED(describe(flags, &desc));
  ur_queue_handle_t queue = calloc(1, sizeof *queue);
  if (!queue) return OUT_OF_MEMORY("a queue");
  handle_init(&queue->handle);
  queue->context = context;
  queue->device = device;
  queue->flags = flags;
  device_note_queue(device);
  tac_status_t status = native
                            ? tac_queue_wrap(device->tactus, (void *)*native, &desc, &queue->tactus)
                            : tac_queue_create(device->tactus, &desc, &queue->tactus);
  ur_result_t result = from_tactus(status);
  // What Tactus refuses here is a setting or a native handle, which only its message can name.
  if (status == TAC_ERROR_INVALID_ARGUMENT) result = report_as_adapter_specific();
  if (result == UR_RESULT_SUCCESS) result = event_pool_create(context, queue, &queue->events);
  if (result == UR_RESULT_SUCCESS) {
    *out_queue = queue;
  } else {
    tac_queue_release(queue->tactus);
    free(queue);
  }
  return result;
}

ur_result_t urQueueCreate(ur_context_handle_t context, ur_device_handle_t device,
                          const ur_queue_properties_t *properties, ur_queue_handle_t *out_queue) {
  ur_queue_flags_t flags = properties ? properties->flags : 0;
  // A driver without a default stream has no work there to keep order with.
  const ur_native_handle_t default_stream = 0;
  bool uses_default = (flags & DEFAULT_STREAM) && device_has(device, TAC_CAP_DEFAULT_QUEUE);
  return create(context, device, flags, uses_default ? &default_stream : NULL, out_queue);
}

ur_result_t urQueueRetain(ur_queue_handle_t queue) {
  return handle_retain(&queue->handle);
}

ur_result_t urQueueRelease(ur_queue_handle_t queue) {
  if (!handle_release(&queue->handle)) return UR_RESULT_SUCCESS;
  tac_queue_flush(queue->tactus);
  tac_queue_release(queue->tactus);
  native_give_up(NATIVE_QUEUE, queue->owned_native);
  event_pool_close(queue->events);
  free(queue);
  return UR_RESULT_SUCCESS;
}

ur_result_t urQueueFinish(ur_queue_handle_t queue) {
  device_offer_to_thread(queue->device);
  return from_tactus(tac_queue_finish(queue->tactus));
}

ur_result_t urQueueFlush(ur_queue_handle_t queue) {
  return from_tactus(tac_queue_flush(queue->tactus));
}

ur_result_t urQueueGetInfo(ur_queue_handle_t queue, ur_queue_info_t query, size_t capacity,
                           void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  bool idle;
  switch (query) {
  case UR_QUEUE_INFO_CONTEXT:
    return ANSWER(answer, ur_context_handle_t, queue->context);
  case UR_QUEUE_INFO_DEVICE:
    return ANSWER(answer, ur_device_handle_t, queue->device);
  case UR_QUEUE_INFO_FLAGS:
    return ANSWER(answer, ur_queue_flags_t, queue->flags);
  case UR_QUEUE_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, queue->handle.references);
  case UR_QUEUE_INFO_EMPTY:
    RETURN_IF_FAILED(from_tactus(tac_queue_is_idle(queue->tactus, &idle)));
    return ANSWER(answer, ur_bool_t, idle);
  case UR_QUEUE_INFO_DEVICE_DEFAULT:
  case UR_QUEUE_INFO_SIZE:
    return FAIL(INVALID_QUEUE, "this is not an on-device queue");
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urQueueGetNativeHandle(ur_queue_handle_t queue, ur_queue_native_desc_t *desc,
                                   ur_native_handle_t *out_native) {
  // The SYCL runtime gives a recorded function a queue of its own making, and the function may ask
  // the program's instead.
  const native_scope_t *scope = native_scope_get();
  bool is_recording = scope && !scope->queue && scope->device == queue->device;
  void *native;
  if (is_recording || (scope && scope->queue == queue)) {
    native = scope->target->queue;
  } else {
    device_offer_to_thread(queue->device);
    RETURN_IF_FAILED(from_tactus(tac_queue_get_native(queue->tactus, &native)));
  }
  if (backend.describes_native_queues && desc && desc->pNativeData) {
    *(int32_t *)desc->pNativeData = !is_recording;
  }
  *out_native = (ur_native_handle_t)native;
  return UR_RESULT_SUCCESS;
}

ur_result_t urQueueCreateWithNativeHandle(ur_native_handle_t native, ur_context_handle_t context,
                                          ur_device_handle_t device,
                                          const ur_queue_native_properties_t *properties,
                                          ur_queue_handle_t *out_queue) {
  ur_queue_flags_t flags = 0;
  const int32_t *is_command_list = NULL;
  for (const ur_base_desc_t *link = properties ? properties->pNext : NULL; link;
       link = link->pNext) {
    if (link->stype == UR_STRUCTURE_TYPE_QUEUE_PROPERTIES) {
      flags = ((const ur_queue_properties_t *)link)->flags;
    } else if (link->stype == UR_STRUCTURE_TYPE_QUEUE_NATIVE_DESC) {
      is_command_list = ((const ur_queue_native_desc_t *)link)->pNativeData;
    }
  }
  if (backend.describes_native_queues && !(is_command_list && *is_command_list)) {
    return FAIL(UNSUPPORTED_FEATURE, "only an immediate command list can become a queue");
  }
  flags &= ~(ur_queue_flags_t)UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  RETURN_IF_FAILED(
      create(context, device ? device : context->devices[0], flags, &native, out_queue));
  if (properties && properties->isNativeHandleOwned) (*out_queue)->owned_native = native;
  return UR_RESULT_SUCCESS;
}

ur_result_t urEnqueueEventsWait(ur_queue_handle_t queue, ENQUEUE_PARAMETERS) {
  return command_submit(QUEUE_TARGET(queue, EVENTS_WAIT, false),
                        (command_t){.kind = TAC_COMMAND_MARKER});
}

ur_result_t urEnqueueEventsWaitWithBarrier(ur_queue_handle_t queue, ENQUEUE_PARAMETERS) {
  return command_submit(QUEUE_TARGET(queue, EVENTS_WAIT_WITH_BARRIER, false),
                        (command_t){.kind = TAC_COMMAND_BARRIER});
}

// The one property asks for a wait that saves power, and Tactus's long waits sleep anyway.
ur_result_t urEnqueueEventsWaitWithBarrierExt(
    ur_queue_handle_t queue, UNUSED const ur_exp_enqueue_ext_properties_t *properties,
    ENQUEUE_PARAMETERS) {
  return urEnqueueEventsWaitWithBarrier(queue, wait_count, waits, out_event);
}

ur_result_t urEnqueueTimestampRecordingExp(ur_queue_handle_t queue, bool blocking,
                                           ENQUEUE_PARAMETERS) {
  return command_submit(QUEUE_TARGET(queue, TIMESTAMP_RECORDING_EXP, blocking),
                        (command_t){.kind = TAC_COMMAND_TAG});
}
