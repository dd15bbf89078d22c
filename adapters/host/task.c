#include "task.h"

#include <string.h>

#include "host_transfer.h"
#include "program.h"

static size_t align_up(size_t value, size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

// The storage of a launch holds a pointer to each value, then the values.
static tac_status_t measure_launch(const tac_adapter_launch_t *launch, size_t *out_bytes) {
  const tac_host_kernel_t *code = launch->kernel->code;
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    const tac_host_parameter_t *parameter = &code->parameters[i];
    bool takes_local = parameter->kind == TAC_HOST_PARAMETER_LOCAL;
    if (takes_local != (launch->args[i].kind == TAC_ARG_LOCAL)) {
      return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                          "argument %u of kernel '%s' must %s local memory", i, code->name,
                          takes_local ? "be" : "not be");
    }
    *out_bytes += sizeof(void *) + parameter->alignment - 1 + parameter->size;
  }
  return TAC_OK;
}

tac_status_t host_task_measure(const tac_adapter_command_t *command, size_t *out_storage_bytes) {
  *out_storage_bytes = 0;
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    return measure_launch(&command->as.launch, out_storage_bytes);
  case TAC_COMMAND_FILL:
    *out_storage_bytes = command->as.fill.pattern_bytes;
    return TAC_OK;
  case TAC_COMMAND_COPY:
  case TAC_COMMAND_PREFETCH:
  case TAC_COMMAND_MARKER:
    return TAC_OK;
  default:
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the host cannot run commands of kind %d",
                        (int)command->kind);
  }
}

// Writes the argument's value; for local memory, that is where the launch's block grows by it.
static void store_argument(void *value, const tac_arg_t *arg, size_t *local_bytes) {
  if (arg->kind == TAC_ARG_LOCAL) {
    uint32_t offset = (uint32_t)align_up(*local_bytes, TAC_HOST_MAX_ALIGNMENT);
    memcpy(value, &offset, sizeof offset);
    *local_bytes = (size_t)offset + arg->bytes;
  } else if (arg->kind == TAC_ARG_POINTER) {
    memcpy(value, (const void *)&arg->value, sizeof arg->value);
  } else {
    memcpy(value, arg->value, arg->bytes);
  }
}

static void init_launch(tac_host_launch *copy, const tac_adapter_launch_t *launch, void **storage) {
  const tac_host_kernel_t *code = launch->kernel->code;
  *copy = (tac_host_launch){.kernel = code, .arguments = storage, .dimensions = launch->dimensions};
  for (int d = 0; d < 3; d++) {
    copy->local_size[d] = launch->local_size[d];
    copy->group_count[d] = launch->global_size[d] / launch->local_size[d];
    copy->global_offset[d] = launch->global_offset[d];
  }
  uintptr_t end = (uintptr_t)(storage + launch->arg_count);
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    storage[i] = (void *)align_up(end, code->parameters[i].alignment);
    store_argument(storage[i], &launch->args[i], &copy->local_bytes);
    end = (uintptr_t)storage[i] + code->parameters[i].size;
  }
}

void host_task_init(host_task *task, const tac_adapter_command_t *command, void *storage) {
  task->kind = command->kind;
  task->parts = 1;
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    init_launch(&task->as.launch, &command->as.launch, storage);
    task->parts = tac_host_launch_groups(&task->as.launch);
    break;
  case TAC_COMMAND_COPY:
    task->as.copy = command->as.copy;
    break;
  case TAC_COMMAND_FILL:
    task->as.fill = command->as.fill;
    task->as.fill.pattern = memcpy(storage, task->as.fill.pattern, task->as.fill.pattern_bytes);
    break;
  default:
    task->parts = 0;
  }
}

void host_task_run(const host_task *task, tac_host_runner *runner, uint64_t first, uint64_t count) {
  if (task->kind == TAC_COMMAND_LAUNCH) tac_host_runner_run(runner, &task->as.launch, first, count);
  if (task->kind == TAC_COMMAND_COPY) host_copy(&task->as.copy);
  if (task->kind == TAC_COMMAND_FILL) host_fill(&task->as.fill);
}
