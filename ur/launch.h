// Kernel launches and their work-group sizes.
#ifndef TACTUS_UR_LAUNCH_H_
#define TACTUS_UR_LAUNCH_H_

#include "command.h"

// A launch as the entry points of every release give it.
typedef struct launch_t {
  ur_kernel_handle_t kernel;
  uint32_t dimensions;
  const size_t *offset, *global, *local;  // the first and the last are optional
  uint32_t flags;                         // Tactus's
  size_t shared_block_bytes;
  const tac_arg_t *args;  // null for those that are set in the kernel
  uint32_t arg_count;
  const ur_mem_handle_t *movable_buffers;  // optional; by argument, null where it is none
} launch_t;

ur_result_t launch_submit(const target_t *target, const launch_t *request);

// Sets the kernel and the range of a zeroed `launch`. `offset` and `local` are optional.
ur_result_t launch_describe(ur_kernel_handle_t kernel, ur_device_handle_t device,
                            uint32_t dimensions, const size_t *offset, const size_t *global,
                            const size_t *local, tac_launch_t *launch);

#endif  // TACTUS_UR_LAUNCH_H_
