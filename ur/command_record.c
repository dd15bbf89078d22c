#include "command_record.h"

#include <stdlib.h>
#include <string.h>

#include "report.h"

static void drop_value(tac_arg_t arg) {
  if (arg.kind == TAC_ARG_VALUE) free((void *)arg.value);
}

static void drop_choice(choice_t *choice) {
  for (uint32_t i = 0; i < choice->arg_count; i++) drop_value(choice->args[i]);
  free(choice->args);
  urKernelRelease(choice->kernel);
}

ur_result_t choice_set_arg(choice_t *choice, uint32_t index, tac_arg_t arg) {
  if (index >= choice->arg_count) {
    tac_arg_t *args = reallocarray(choice->args, index + 1, sizeof *args);
    if (!args) return OUT_OF_MEMORY("a command's arguments");
    choice->args = args;
    while (choice->arg_count <= index) args[choice->arg_count++] = (tac_arg_t){0};
  }
  if (arg.kind == TAC_ARG_VALUE) {
    void *value = malloc(arg.bytes);
    if (!value) return OUT_OF_MEMORY("a command's argument");
    arg.value = memcpy(value, arg.value, arg.bytes);
  }
  drop_value(choice->args[index]);
  choice->args[index] = arg;
  return UR_RESULT_SUCCESS;
}

void command_record_set_launch(command_record_t *record, choice_t *chosen, range_t range) {
  record->chosen = chosen;
  record->range = range;
}

static ur_result_t remember_launch(command_record_t *record, const launch_source_t *source,
                                   const tac_launch_t *launch) {
  range_t range = {.dimensions = source->dimensions, .has_local = source->local != NULL};
  for (uint32_t i = 0; i < range.dimensions; i++) {
    range.offset[i] = source->offset ? source->offset[i] : 0;
    range.global[i] = source->global[i];
    range.local[i] = source->local ? source->local[i] : 0;
  }
  command_record_set_launch(record, &record->choices[0], range);
  record->flags = launch->flags;
  record->shared_block_bytes = launch->shared_block_bytes;
  for (uint32_t i = 0; i <= source->alternative_count; i++) {
    ur_kernel_handle_t choice = i ? source->alternatives[i - 1] : source->kernel;
    if (i && choice == source->kernel) {
      return FAIL(INVALID_VALUE, "a kernel cannot be its own alternative");
    }
    urKernelRetain(choice);
    record->choices[record->choice_count++].kernel = choice;
  }
  for (uint32_t i = launch->arg_count; i > 0; i--) {
    RETURN_IF_FAILED(choice_set_arg(record->chosen, i - 1, launch->args[i - 1]));
  }
  return UR_RESULT_SUCCESS;
}

ur_result_t command_record_create(const target_t *target, command_t command,
                                  command_record_t **out_record) {
  const launch_source_t *source = target->source;
  size_t choice_count = source ? (size_t)source->alternative_count + 1 : 0;
  command_record_t *record = calloc(1, sizeof *record + choice_count * sizeof *record->choices);
  if (!record) return OUT_OF_MEMORY("a command's handle");
  handle_init(&record->handle);
  record->commands = target->command_buffer;
  ur_result_t result = source ? remember_launch(record, source, command.launch) : UR_RESULT_SUCCESS;
  if (result == UR_RESULT_SUCCESS) {
    *out_record = record;
  } else {
    command_records_destroy(record);
  }
  return result;
}

void command_record_attach(command_record_t *record, tac_event_t *node, command_record_t **list) {
  tac_event_retain(node);
  record->node = node;
  record->next = *list;
  *list = record;
}

void command_records_destroy(command_record_t *list) {
  while (list) {
    command_record_t *record = list;
    list = record->next;
    for (uint32_t i = 0; i < record->choice_count; i++) drop_choice(&record->choices[i]);
    tac_event_release(record->node);
    free(record);
  }
}
