// A command with its own copy of the arguments or pattern, to run after `submit` has returned.
#ifndef TACTUS_HOST_TASK_H
#define TACTUS_HOST_TASK_H

#include "host.h"
#include "host_module.h"

// The most local memory that a task has: the limit, and padding before each argument.
#define HOST_TASK_LOCAL_BYTES (HOST_LOCAL_BYTES + TAC_MAX_ARG_COUNT * TAC_HOST_MAX_ALIGNMENT)

typedef struct host_task {
  tac_command_kind_t kind;
  uint64_t parts;  // Pieces that threads can run side by side: work-groups, or 1, or 0 for no work.
  union {
    tac_host_launch launch;
    tac_adapter_copy_t copy;
    tac_adapter_fill_t fill;
  } as;
} host_task;

// Checks what the loader cannot, and gives the size of the storage that the task needs.
tac_status_t host_task_measure(const tac_adapter_command_t *command, size_t *out_storage_bytes);

// The task points into `storage`, which is aligned for a pointer.
void host_task_init(host_task *task, const tac_adapter_command_t *command, void *storage);

// Runs `count` parts from `first` on. The runner has reserved room for any launch.
void host_task_run(const host_task *task, tac_host_runner *runner, uint64_t first, uint64_t count);

#endif  // TACTUS_HOST_TASK_H
