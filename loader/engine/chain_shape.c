#include "engine/chain_shape.h"

#include "command/kernel.h"

enum { LOCAL_ALIGNMENT = 128 };  // The most that an adapter may pad a local argument by.

static uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15ULL;
  return hash ^ (hash >> 32);
}

static uint64_t group_of(const tac_adapter_launch_t *launch) {
  const uint32_t *size = launch->local_size;
  return size[0] | (uint64_t)size[1] << 20 | (uint64_t)size[2] << 40 | 1ULL << 62;
}

// A kernel may require a local size that only its driver knows. One that took two requires none.
void chain_note_taken(const command_t *command) {
  if (command->native.kind != TAC_COMMAND_LAUNCH) return;
  tac_kernel_t *kernel = command->kernel;
  uint64_t group = group_of(&command->native.as.launch);
  uint64_t proven = atomic_load_explicit(&kernel->batching.proven_group, memory_order_relaxed);
  if (proven == group || proven == UINT64_MAX || kernel->is_foreign) return;
  kernel->batching.proven_group = proven == 0 ? group : UINT64_MAX;
}

uint32_t chain_shape_of(const command_t *command) {
  if (command->native.kind != TAC_COMMAND_LAUNCH) return 0;
  const tac_adapter_launch_t *launch = &command->native.as.launch;
  const tac_kernel_t *kernel = command->kernel;
  const uint64_t *offset = launch->global_offset;
  uint64_t group = group_of(launch);
  uint64_t proven = atomic_load_explicit(&kernel->batching.proven_group, memory_order_relaxed);
  uint64_t local_bytes = launch->shared_block_bytes;
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    if (launch->args[i].kind == TAC_ARG_LOCAL)
      local_bytes += launch->args[i].bytes + LOCAL_ALIGNMENT;
  }
  if ((proven != group && proven != UINT64_MAX) || launch->flags != 0 ||
      (offset[0] | offset[1] | offset[2]) != 0 ||
      local_bytes + kernel->info.local_memory_bytes > kernel->limits.local_bytes) {
    return 0;
  }
  uint64_t hash = mix(mix((uintptr_t)kernel, group), launch->global_size[0] ^ local_bytes << 40);
  return (uint32_t)mix(hash, launch->global_size[1] ^ launch->global_size[2] << 32) | 1;
}

uint32_t chain_shape_of_run(const uint32_t *shapes, uint32_t length) {
  uint64_t hash = length;
  for (uint32_t i = 0; i < length; i++) hash = mix(hash, shapes[i]);
  return (uint32_t)hash;
}
