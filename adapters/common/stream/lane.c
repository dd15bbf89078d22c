#include "lane.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "event.h"
#include "graph.h"
#include "kernel.h"
#include "memory.h"
#include "native.h"
#include "transfer.h"

struct tac_adapter_lane {
  tac_adapter_device_t *device;
  driver_stream_t stream;  // a wrapped one may be NULL: the default stream of the device
  void *token;             // the vendor's, for a stream that is not wrapped
  bool is_wrapped;
  atomic_bool is_shared;  // the program has the stream too
  // It has had, or waited for, work that prints or that the adapter cannot see.
  atomic_bool may_print;
  const void *declined_download;  // where the last transfer goes, if it is one that was handed back
};

static void expect_output_if(tac_adapter_lane_t *lane, bool may_print) {
  if (may_print) atomic_store_explicit(&lane->may_print, true, memory_order_relaxed);
}

static void share(tac_adapter_lane_t *lane) {
  lane->is_shared = true;
  expect_output_if(lane, true);
}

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
  return vendor_take_stream(device, priority, &lane->stream, &lane->token);
}

static tac_status_t create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                           tac_adapter_lane_t **out_lane, void **out_native) {
  tac_adapter_lane_t *lane = malloc(sizeof *lane);
  if (!lane) return ADAPTER_OUT_OF_MEMORY("a lane");
  *lane = (tac_adapter_lane_t){.device = device, .is_wrapped = desc->flags & TAC_LANE_WRAP};
  if (lane->is_wrapped) share(lane);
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
  if (!lane->is_wrapped) vendor_give_back_stream(lane->device, lane->stream, lane->token);
  free(lane);
}

// ---- Streams that the program captures into a graph. What goes there does not run, and a query
// or a wait for it would spoil the capture.

static bool is_shared(const tac_adapter_lane_t *lane) {
  return atomic_load_explicit(&lane->is_shared, memory_order_relaxed);
}

// `refused` says what cannot be done during a capture, or is NULL for work that may be captured.
__attribute__((noinline)) static tac_status_t check_capture(const tac_adapter_lane_t *lane,
                                                            const char *refused) {
  driver_capture_status_t capture = DRIVER_CAPTURE_NONE;
  const driver_result_t result = driver.stream_is_capturing(lane->stream, &capture);
  if (result == DRIVER_CAPTURE_IMPLICIT) {
    vendor_forget(result);
    return ADAPTER_FAIL(TAC_ERROR_INVALID_STATE,
                        "the queue's stream is the default one, which cannot be used while the "
                        "program captures a blocking stream into a graph");
  }
  TRY(driver_check(result, &driver.stream_is_capturing));
  if (capture == DRIVER_CAPTURE_NONE || !refused) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_INVALID_STATE,
                      "the program is capturing the queue's stream into a graph, so nothing runs "
                      "there, and %s until the capture ends",
                      refused);
}

static const char *why_not_captured(const tac_adapter_submit_t *submit) {
  const tac_command_kind_t kind = submit->command->kind;
  if (submit->signal) return "no tag, event or wait for the queue can be had";
  if (submit->wait_count > 0) return "it cannot wait for other work";
  const bool has_node = kind != TAC_COMMAND_GRAPH && kind != TAC_COMMAND_PREFETCH;
  return has_node ? NULL : "it takes no graph and no prefetch";
}

static tac_status_t query(const tac_adapter_lane_t *lane) {
  if (is_shared(lane)) TRY(check_capture(lane, "it cannot be queried"));
  const tac_status_t status = DRIVER_QUERY(stream_query, lane->stream);
  return device_show_output(lane->device, lane->may_print, status);
}

tac_status_t lane_query(tac_adapter_lane_t *lane) {
  RETURN_ON_DEVICE(lane->device, query(lane));
}

// ---- Submission. The device is current. Whatever can refuse a command comes before begin().

// The submit time is stamped on a stream that is always idle. Without the wait, the stamp races
// with the command's own.
static tac_status_t mark_submit(const tac_adapter_lane_t *lane, tac_adapter_event_t *event,
                                tac_submit_time_t strategy) {
  TRY(event_mark_submit(event));
  if (strategy != TAC_SUBMIT_TIME_EVENT_DEPENDENCY) return TAC_OK;
  return DRIVER_CALL(stream_wait, lane->stream, event->submit, 0);
}

static tac_status_t wait_for(tac_adapter_lane_t *lane, const tac_adapter_event_t *event) {
  if (event->device != lane->device) TRY(device_check(event->device));
  expect_output_if(lane, event->may_print);
  return vendor_wait(lane->stream, event->end);
}

static inline tac_status_t begin(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  tac_adapter_event_t *event = submit->signal;
  const bool is_timed = event && event->start;
  if (event) event_reuse(event);
  if (is_timed && submit->submit_time > TAC_SUBMIT_TIME_HOST_CLOCK) {
    TRY(mark_submit(lane, event, submit->submit_time));
  }
  for (uint32_t i = 0; i < submit->wait_count; i++) TRY(wait_for(lane, submit->waits[i]));
  const bool takes_time = submit->command->kind != TAC_COMMAND_MARKER;
  return is_timed && takes_time ? event_mark_start(event, lane->stream) : TAC_OK;
}

static tac_status_t enqueue_launch(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  kernel_call_t call;
  TRY(kernel_prepare(&submit->command->as.launch, &call));
  expect_output_if(lane, call.may_print);
  TRY(begin(lane, submit));
  return kernel_launch(&submit->command->as.launch, &call, lane->stream);
}

static tac_status_t run_transfer(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit,
                                 const transfer_t *transfer) {
  TRY(begin(lane, submit));
  transfer_target_t target = {.device = lane->device, .stream = lane->stream};
  return transfer_run(transfer, &target);
}

// The driver has waited for a download, though it does not promise to. Making sure costs less than
// an event.
static tac_status_t end_download(const tac_adapter_lane_t *lane, tac_adapter_event_t *event) {
  if (!event || event->start || is_shared(lane)) return TAC_OK;
  TRY(DRIVER_CALL(stream_synchronize, lane->stream));
  event_skip_end(event);
  return TAC_OK;
}

// In relaxed mode.
static tac_status_t run_with_host(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit,
                                  const transfer_t *transfer) {
  if (is_shared(lane)) TRY(check_capture(lane, "it takes no transfer that needs the host"));
  const bool is_download = transfer->manner == TRANSFER_DOWNLOAD;
  if (!(submit->flags & TAC_SUBMIT_MAY_BLOCK)) {
    if (is_download) lane->declined_download = transfer->copy.destination;
    // A staged source is read at once, so nothing that could write it may be pending.
    if (transfer->manner != TRANSFER_STAGED || submit->wait_count > 0) return TAC_NOT_READY;
    TRY(DRIVER_QUERY(stream_query, lane->stream));
  }
  TRY(run_transfer(lane, submit, transfer));
  return is_download ? end_download(lane, submit->signal) : TAC_OK;
}

__attribute__((noinline)) static tac_status_t enqueue_transfer(tac_adapter_lane_t *lane,
                                                               const tac_adapter_submit_t *submit) {
  const void *pageable = submit->flags & TAC_SUBMIT_MAY_BLOCK ? lane->declined_download : NULL;
  lane->declined_download = NULL;
  transfer_t transfer;
  TRY(transfer_prepare(lane->device, submit->command, pageable, &transfer));
  if (transfer.manner == TRANSFER_ASYNCHRONOUS) return run_transfer(lane, submit, &transfer);
  const driver_capture_mode_t mode = capture_relax();
  return capture_restore(mode, run_with_host(lane, submit, &transfer));
}

// An older loader's submit ends before the tags.
static tac_adapter_event_t *const *tags_of(const tac_adapter_submit_t *submit) {
  return submit->struct_size > offsetof(tac_adapter_submit_t, tags) ? submit->tags : NULL;
}

static tac_status_t enqueue(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  const tac_adapter_command_t *command = submit->command;
  if (is_shared(lane)) TRY(check_capture(lane, why_not_captured(submit)));
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    return enqueue_launch(lane, submit);
  case TAC_COMMAND_MARKER:
    if (submit->flags & TAC_SUBMIT_LANE_SHARED) share(lane);
    return begin(lane, submit);
  case TAC_COMMAND_COPY:
  case TAC_COMMAND_FILL:
    return enqueue_transfer(lane, submit);
  case TAC_COMMAND_PREFETCH:
    if (DRIVER_PREFETCH_WAITS && !(submit->flags & TAC_SUBMIT_MAY_BLOCK)) return TAC_NOT_READY;
    TRY(begin(lane, submit));
    return memory_prefetch(lane->device, &command->as.prefetch, lane->stream);
  case TAC_COMMAND_GRAPH:
    expect_output_if(lane, graph_may_print(command->as.graph));
    TRY(begin(lane, submit));
    return graph_launch(command->as.graph, tags_of(submit), lane->stream);
  case TAC_COMMAND_NATIVE:
    expect_output_if(lane, true);
    TRY(begin(lane, submit));
    return native_call(lane->device, &command->as.native, lane->stream, NULL);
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
    status = event_mark_end(submit->signal, lane->stream, lane->may_print);
  }
  return device_leave(&scope, status);
}
