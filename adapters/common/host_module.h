// Loads host programs (tactus/host_kernel.h) from memory and runs their kernels. It starts no
// thread: the caller decides which of its threads runs which work-groups.
#ifndef TACTUS_COMMON_HOST_MODULE_H
#define TACTUS_COMMON_HOST_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tactus/host_kernel.h"

enum {
  TAC_HOST_MAX_GROUP_SIZE = 1024,
  // Of a group's local memory, and the most that a parameter may ask for.
  TAC_HOST_MAX_ALIGNMENT = 128,
};

// A loaded program, with its own copy of its globals. Immutable, so any thread may use it.
typedef struct tac_host_module tac_host_module;

// Returns NULL, with the cause in `error`, for anything but a host program for this machine. The
// image is copied. It is native code: its constructors run here.
tac_host_module *tac_host_module_load(const void *image, size_t size, char *error,
                                      size_t error_capacity);

// Ends the life of the module's kernels and globals. Accepts NULL.
void tac_host_module_unload(tac_host_module *module);

// Kernel number `index`, or NULL past the last.
const tac_host_kernel_t *tac_host_module_kernel_at(const tac_host_module *module, size_t index);

// NULL if there is none of that name.
const tac_host_kernel_t *tac_host_module_find_kernel(const tac_host_module *module,
                                                     const char *name);
const tac_host_global_t *tac_host_module_find_global(const tac_host_module *module,
                                                     const char *name);

// An ND-range. In all three dimensions, counts and sizes are at least 1.
typedef struct tac_host_launch {
  const tac_host_kernel_t *kernel;
  // As for tac_host_kernel_t.entry: the value of a local parameter is a uint32_t byte offset into
  // the group's block of `local_bytes`.
  void *const *arguments;
  size_t local_bytes;
  uint32_t dimensions;
  uint32_t local_size[3];  // At most TAC_HOST_MAX_GROUP_SIZE items in all.
  uint64_t group_count[3];
  uint64_t global_offset[3];
} tac_host_launch;

static inline uint64_t tac_host_launch_groups(const tac_host_launch *launch) {
  return launch->group_count[0] * launch->group_count[1] * launch->group_count[2];
}

// The local memory and work-item stacks of one thread, kept between launches. Starts out as {0}.
typedef struct tac_host_runner {
  void *local_memory;
  size_t local_bytes;
  char *stacks;
  uint32_t stack_count;
  uint32_t guarded_count;  // How many stacks, from the first, have their guard page yet.
} tac_host_runner;

// Grows the runner ahead of time, so that no launch within these sizes can fail.
bool tac_host_runner_reserve(tac_host_runner *runner, uint32_t group_size, size_t local_bytes);

// Runs `count` work-groups on this thread, from number `first` on (x varies fastest). Returns
// false, having run nothing, if there is no memory for the runner to grow.
bool tac_host_runner_run(tac_host_runner *runner, const tac_host_launch *launch, uint64_t first,
                         uint64_t count);

// Frees what the runner holds and makes it {0} again.
void tac_host_runner_clear(tac_host_runner *runner);

#endif  // TACTUS_COMMON_HOST_MODULE_H
