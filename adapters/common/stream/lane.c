#include "lane.h"

#include <stdlib.h>

#include "event.h"
#include "graph.h"
#include "kernel.h"
#include "memory.h"
#include "transfer.h"

struct tac_adapter_lane {
  tac_adapter_device_t *device;
  driver_stream_t stream;  // a wrapped one may be NULL: the default stream of the device
  bool is_wrapped;
};

static tac_status_t open_stream(tac_adapter_lane_t *lane, const tac_adapter_lane_desc_t *desc) {
  const tac_adapter_device_t *device = lane->device;
  if (lane->is_wrapped) {
    lane->stream = desc->native;
    if (lane->stream == DRIVER_STREAM_PER_THREAD) {
      return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                          "the per-thread default stream is another stream on each thread, and so "
                          "cannot keep a queue in order");
    }
    return vendor_check_stream(lane->stream, device->context);
  }
  int priority = 0;
  if (desc->priority == TAC_PRIORITY_LOW) priority = device->low_priority;
  if (desc->priority == TAC_PRIORITY_HIGH) priority = device->high_priority;
  return DRIVER_CALL(stream_create, &lane->stream, DRIVER_STREAM_NON_BLOCKING, priority);
}

static tac_status_t create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                           tac_adapter_lane_t **out_lane, void **out_native) {
  tac_adapter_lane_t *lane = malloc(sizeof *lane);
  if (!lane) return ADAPTER_OUT_OF_MEMORY("a lane");
  *lane = (tac_adapter_lane_t){.device = device, .is_wrapped = desc->flags & TAC_LANE_WRAP};
  const tac_status_t status = open_stream(lane, desc);
  if (status != TAC_OK) {
    free(lane);
    return status;
  }
  *out_lane = lane;
  *out_native = lane->stream;
  return TAC_OK;
}

tac_status_t lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                         tac_adapter_lane_t **out_lane, void **out_native) {
  RETURN_ON_DEVICE(device, create(device, desc, out_lane, out_native));
}

void lane_destroy(tac_adapter_lane_t *lane) {
  if (!lane->is_wrapped) CLEAN_UP_ON_DEVICE(lane->device, stream_destroy, lane->stream);
  free(lane);
}

tac_status_t lane_query(tac_adapter_lane_t *lane) {
  RETURN_ON_DEVICE(lane->device, DRIVER_QUERY(stream_query, lane->stream));
}

// ---- Submission. The device is current. Whatever can refuse a command comes before begin().

// Stamps the submit time on a stream that is always idle. Without the wait, the stamp races with
// the command's own.
static tac_status_t mark_submit(const tac_adapter_lane_t *lane, tac_adapter_event_t *event,
                                tac_submit_time_t strategy) {
  if (!event->submit) TRY(DRIVER_CALL(event_create, &event->submit, DRIVER_EVENT_TIMED));
  TRY(DRIVER_CALL(event_record, event->submit, lane->device->submit_stream));
  if (strategy != TAC_SUBMIT_TIME_EVENT_DEPENDENCY) return TAC_OK;
  return DRIVER_CALL(stream_wait, lane->stream, event->submit, 0);
}

static inline tac_status_t begin(const tac_adapter_lane_t *lane,
                                 const tac_adapter_submit_t *submit) {
  tac_adapter_event_t *event = submit->signal;
  const bool is_timed = event && event->start;
  if (is_timed) {
    event->has_start = submit->command->kind != TAC_COMMAND_MARKER;
    event->has_submit = submit->submit_time > TAC_SUBMIT_TIME_HOST_CLOCK;
    if (event->has_submit) TRY(mark_submit(lane, event, submit->submit_time));
  }
  for (uint32_t i = 0; i < submit->wait_count; i++) {
    TRY(DRIVER_CALL(stream_wait, lane->stream, submit->waits[i]->end, 0));
  }
  if (is_timed && event->has_start) return DRIVER_CALL(event_record, event->start, lane->stream);
  return TAC_OK;
}

static tac_status_t enqueue_launch(const tac_adapter_lane_t *lane,
                                   const tac_adapter_submit_t *submit) {
  kernel_call_t call;
  TRY(kernel_prepare(&submit->command->as.launch, &call));
  TRY(begin(lane, submit));
  return kernel_launch(&submit->command->as.launch, &call, lane->stream);
}

static tac_status_t run_transfer(const tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit,
                                 const transfer_t *transfer) {
  if (transfer->manner != TRANSFER_ASYNCHRONOUS && !(submit->flags & TAC_SUBMIT_MAY_BLOCK)) {
    // A staged source is read at once, so nothing that could write it may be pending.
    if (transfer->manner == TRANSFER_BLOCKING || submit->wait_count > 0) return TAC_NOT_READY;
    TRY(DRIVER_QUERY(stream_query, lane->stream));
  }
  TRY(begin(lane, submit));
  transfer_target_t target = {.device = lane->device, .stream = lane->stream};
  return transfer_run(transfer, &target);
}

__attribute__((noinline)) static tac_status_t enqueue_transfer(const tac_adapter_lane_t *lane,
                                                               const tac_adapter_submit_t *submit) {
  transfer_t transfer;
  TRY(transfer_prepare(lane->device, submit->command, &transfer));
  if (transfer.manner == TRANSFER_ASYNCHRONOUS) return run_transfer(lane, submit, &transfer);
  const driver_capture_mode_t mode = capture_relax();
  return capture_restore(mode, run_transfer(lane, submit, &transfer));
}

static tac_status_t enqueue(const tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  const tac_adapter_command_t *command = submit->command;
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    return enqueue_launch(lane, submit);
  case TAC_COMMAND_MARKER:
    return begin(lane, submit);
  case TAC_COMMAND_COPY:
  case TAC_COMMAND_FILL:
    return enqueue_transfer(lane, submit);
  case TAC_COMMAND_PREFETCH:
    TRY(begin(lane, submit));
    return memory_prefetch(lane->device, &command->as.prefetch, lane->stream);
  case TAC_COMMAND_GRAPH:
    TRY(begin(lane, submit));
    return DRIVER_CALL(executable_launch, command->as.graph->executable, lane->stream);
  default:
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the adapter knows no command of kind %d",
                        (int)command->kind);
  }
}

// One straight path from here to the driver's launch, which pushes all else out of the caches.
__attribute__((flatten, hot)) tac_status_t lane_submit(tac_adapter_lane_t *lane,
                                                       const tac_adapter_submit_t *submit) {
  device_scope_t scope;
  TRY(device_enter(lane->device, &scope));
  tac_status_t status = enqueue(lane, submit);
  if (status == TAC_OK && submit->signal) {
    status = DRIVER_CALL(event_record, submit->signal->end, lane->stream);
  }
  return device_leave(&scope, status);
}
