// Updates of the launches in a finalized command buffer. They take effect for the replays that are
// enqueued afterwards, and do not wait for earlier ones.
#include <string.h>

#include "buffer.h"
#include "command_buffer.h"
#include "kernel.h"
#include "launch.h"
#include "report.h"

typedef ur_exp_command_buffer_update_kernel_launch_desc_t update_t;

// Null if the command may not launch that kernel.
static choice_t *find_choice(command_record_t *record, ur_kernel_handle_t kernel) {
  for (uint32_t i = 0; i < record->choice_count; i++) {
    if (record->choices[i].kernel == kernel) return &record->choices[i];
  }
  return NULL;
}

static ur_result_t update_range(const update_t *update, range_t *range) {
  uint32_t dimensions = update->newWorkDim;
  if (dimensions < 1 || dimensions > 3) {
    return FAIL(INVALID_WORK_DIMENSION, "a launch cannot have %u dimensions", dimensions);
  }
  if (dimensions != range->dimensions &&
      (!update->pNewGlobalWorkSize || !update->pNewGlobalWorkOffset)) {
    return FAIL(INVALID_VALUE, "other dimensions need a new size and a new offset");
  }
  size_t bytes = dimensions * sizeof(size_t);
  range->dimensions = dimensions;
  if (update->pNewGlobalWorkOffset) memcpy(range->offset, update->pNewGlobalWorkOffset, bytes);
  if (update->pNewGlobalWorkSize) memcpy(range->global, update->pNewGlobalWorkSize, bytes);
  if (update->pNewLocalWorkSize) memcpy(range->local, update->pNewLocalWorkSize, bytes);
  range->has_local = update->pNewLocalWorkSize || (range->has_local && !update->pNewGlobalWorkSize);
  return UR_RESULT_SUCCESS;
}

static ur_result_t set_arg(choice_t *choice, uint32_t index, tac_arg_kind_t kind, size_t bytes,
                           const void *value) {
  tac_arg_t arg;
  RETURN_IF_FAILED(kernel_make_arg(choice->kernel, index, kind, bytes, value, &arg));
  return choice_set_arg(choice, index, arg);
}

static ur_result_t update_args(const update_t *update, choice_t *choice) {
  ur_device_handle_t device = update->hCommand->commands->device;
  for (uint32_t i = 0; i < update->numNewMemObjArgs; i++) {
    ur_mem_handle_t buffer = update->pNewMemObjArgList[i].hNewMemObjArg;
    if (buffer) RETURN_IF_FAILED(buffer_place(buffer, device, BUFFER_FOR_GOOD));
    RETURN_IF_FAILED(set_arg(choice, update->pNewMemObjArgList[i].argIndex, TAC_ARG_POINTER, 0,
                             buffer ? buffer_address(buffer) : NULL));
  }
  for (uint32_t i = 0; i < update->numNewPointerArgs; i++) {
    const void *const *pointer = update->pNewPointerArgList[i].pNewPointerArg;
    RETURN_IF_FAILED(set_arg(choice, update->pNewPointerArgList[i].argIndex, TAC_ARG_POINTER, 0,
                             pointer ? *pointer : NULL));
  }
  for (uint32_t i = 0; i < update->numNewValueArgs; i++) {
    const ur_exp_command_buffer_update_value_arg_desc_t *arg = &update->pNewValueArgList[i];
    RETURN_IF_FAILED(set_arg(choice, arg->argIndex,
                             arg->pNewValueArg ? TAC_ARG_VALUE : TAC_ARG_LOCAL, arg->argSize,
                             arg->pNewValueArg));
  }
  return UR_RESULT_SUCCESS;
}

// Needs the lock.
static ur_result_t apply(ur_exp_command_buffer_handle_t commands, const update_t *update) {
  command_record_t *record = update->hCommand;
  if (!commands->desc.isUpdatable) {
    return FAIL(INVALID_OPERATION, "the command buffer is not updatable");
  }
  if (!commands->is_final) return FAIL(INVALID_OPERATION, "the command buffer is not finalized");
  if (record->commands != commands || !record->chosen) {
    return FAIL(INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP,
                "the command is no launch of this command buffer");
  }
  choice_t *choice = update->hNewKernel ? find_choice(record, update->hNewKernel) : record->chosen;
  if (!choice) return FAIL(INVALID_VALUE, "the kernel was not among the command's alternatives");
  range_t range = record->range;
  tac_launch_t launch = {.flags = record->flags, .shared_block_bytes = record->shared_block_bytes};
  RETURN_IF_FAILED(update_range(update, &range));
  RETURN_IF_FAILED(launch_describe(choice->kernel, commands->device, range.dimensions, range.offset,
                                   range.global, range.has_local ? range.local : NULL, &launch));
  RETURN_IF_FAILED(update_args(update, choice));
  launch.args = choice->args;
  launch.arg_count = choice->arg_count;
  launch.arg_stride = sizeof *choice->args;
  RETURN_IF_FAILED(from_tactus(tac_graph_set_launch(commands->graph, record->node, &launch)));
  command_record_set_launch(record, choice, range);
  return UR_RESULT_SUCCESS;
}

ur_result_t urCommandBufferUpdateKernelLaunchExp(ur_exp_command_buffer_handle_t commands,
                                                 uint32_t count, const update_t *updates) {
  ur_result_t result = UR_RESULT_SUCCESS;
  pthread_mutex_lock(&commands->lock);
  for (uint32_t i = 0; i < count && result == UR_RESULT_SUCCESS; i++) {
    result = apply(commands, &updates[i]);
  }
  pthread_mutex_unlock(&commands->lock);
  return result;
}
