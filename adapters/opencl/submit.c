#include "submit.h"

#include "device.h"
#include "event.h"
#include "exit.h"
#include "kernel.h"
#include "lane.h"
#include "transfer.h"

// Leaves out those that have ended.
static tac_status_t gather_waits(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit,
                                 cl_event **out_waits, cl_uint *out_count) {
  cl_event *waits = ocl_lane_wait_list(lane, submit->wait_count);
  if (!waits) return ADAPTER_OUT_OF_MEMORY("a wait list");
  for (uint32_t i = 0; i < submit->wait_count; i++) {
    TRY(ocl_event_prepare_wait(submit->waits[i], &waits[*out_count]));
    if (lane->device->waits_hang_exit) ocl_exit_await_if_late(waits[*out_count]);
    *out_count += waits[*out_count] != NULL;
  }
  if (*out_count > 0) *out_waits = waits;
  return TAC_OK;
}

static tac_status_t mark(ocl_sequence_t *sequence, bool timed) {
  return timed ? ocl_sequence_stamp(sequence) : ocl_sequence_mark(sequence);
}

// Drivers treat a migration as a marker, so its times come from stamps on both sides.
static tac_status_t prefetch_timed(ocl_sequence_t *sequence,
                                   const tac_adapter_prefetch_t *prefetch) {
  tac_status_t status = ocl_sequence_stamp(sequence);
  if (status == TAC_OK) status = ocl_transfer_prefetch(sequence, prefetch);
  return status == TAC_OK ? ocl_sequence_stamp(sequence) : status;
}

// The function's work stands between two commands of ours, which wait and give the times.
static tac_status_t run_native(ocl_sequence_t *sequence, const tac_adapter_native_t *native,
                               bool timed) {
  if (timed || sequence->wait_count > 0) TRY(mark(sequence, timed));
  const tac_native_target_t target = {.struct_size = sizeof target, .queue = sequence->queue};
  TRY(native->function(&target, native->user_data));
  return mark(sequence, timed);
}

static tac_status_t enqueue(ocl_sequence_t *sequence, const tac_adapter_command_t *command,
                            bool timed) {
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    return ocl_kernel_launch(sequence, &command->as.launch);
  case TAC_COMMAND_COPY:
    return ocl_transfer_copy(sequence, &command->as.copy);
  case TAC_COMMAND_FILL:
    return ocl_transfer_fill(sequence, &command->as.fill);
  case TAC_COMMAND_PREFETCH:
    return timed ? prefetch_timed(sequence, &command->as.prefetch)
                 : ocl_transfer_prefetch(sequence, &command->as.prefetch);
  case TAC_COMMAND_MARKER:
    return mark(sequence, timed);
  case TAC_COMMAND_NATIVE:
    return run_native(sequence, &command->as.native, timed);
  default:
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the OpenCL adapter has no command of kind %d",
                        (int)command->kind);
  }
}

static tac_status_t submit_command(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  tac_adapter_event_t *signal = submit->signal;
  tac_command_kind_t kind = submit->command->kind;
  bool timed = signal && signal->timed && lane->profiling;
  bool may_block = submit->flags & TAC_SUBMIT_MAY_BLOCK;
  cl_event *waits = NULL;
  cl_uint wait_count = 0;
  if (submit->wait_count > 0 && !may_block) TRY(gather_waits(lane, submit, &waits, &wait_count));
  TRY(ocl_lane_activate(
      lane, timed || kind == TAC_COMMAND_NATIVE || (submit->flags & TAC_SUBMIT_LANE_SHARED)));
  bool is_vital = wait_count > 0 && lane->device->waits_hang_exit;
  ocl_sequence_t sequence = {.device = lane->device,
                             .queue = lane->active,
                             .waits = waits,
                             .wait_count = wait_count,
                             .wants_events = signal || is_vital || lane->device->fails_late,
                             .may_block = may_block};
  tac_status_t status = enqueue(&sequence, submit->command, timed);
  if (is_vital && sequence.span.last) ocl_roster_set_vital(&lane->entry, sequence.span.last);
  if (status != TAC_OK) {
    // What was enqueued cannot be taken back, and the caller may now free the memory that it uses.
    if (sequence.started && kind != TAC_COMMAND_NATIVE) ocl.clFinish(sequence.queue);
    ocl_span_release(&sequence.span);
  } else if (signal) {
    ocl_event_bind(signal, lane, sequence.span, kind == TAC_COMMAND_MARKER);
  } else {
    if (sequence.span.first) ocl.clReleaseEvent(sequence.span.first);
    ocl_lane_note_unwatched(lane, sequence.span.last);
  }
  return status;
}

tac_status_t ocl_submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  tac_status_t status = submit_command(lane, submit);
  return status == TAC_ERROR_DRIVER && ocl_device_is_lost(lane->device) ? TAC_ERROR_DEVICE_LOST
                                                                        : status;
}
