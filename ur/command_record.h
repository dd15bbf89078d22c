// The handle of a command in an updatable command buffer. An update names only what changes, and
// Tactus takes a whole launch, so the handle remembers the rest. Its command buffer's lock guards
// it.
#ifndef TACTUS_UR_COMMAND_RECORD_H_
#define TACTUS_UR_COMMAND_RECORD_H_

#include "command.h"

typedef struct ur_exp_command_buffer_command_handle_t_ command_record_t;

// A launch's range, as the client gave it.
typedef struct range_t {
  uint32_t dimensions;
  bool has_local;
  size_t offset[3], global[3], local[3];
} range_t;

// A kernel that the command may launch, with the arguments that it was last given there.
typedef struct choice_t {
  ur_kernel_handle_t kernel;  // retained
  tac_arg_t *args;            // they own their values
  uint32_t arg_count;
} choice_t;

struct ur_exp_command_buffer_command_handle_t_ {
  handle_t handle;
  ur_exp_command_buffer_handle_t commands;  // which owns it
  command_record_t *next;
  tac_event_t *node;

  // The rest is of a launch only.
  choice_t *chosen;
  range_t range;
  uint32_t flags;
  uint64_t shared_block_bytes;
  uint32_t choice_count;
  choice_t choices[];
};

// Describes `command`, which is about to be appended for `target`.
ur_result_t command_record_create(const target_t *target, command_t command,
                                  command_record_t **out_record);

// Retains the command's node, and adds the record to `list`.
void command_record_attach(command_record_t *record, tac_event_t *node, command_record_t **list);

// Frees a record and those that follow it. Null does nothing.
void command_records_destroy(command_record_t *list);

// Copies the argument's value.
ur_result_t choice_set_arg(choice_t *choice, uint32_t index, tac_arg_t arg);

void command_record_set_launch(command_record_t *record, choice_t *chosen, range_t range);

#endif  // TACTUS_UR_COMMAND_RECORD_H_
