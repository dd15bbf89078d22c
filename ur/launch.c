// Kernel launches and their work-group sizes.
#include <string.h>
#include <sys/param.h>

#include "buffer.h"
#include "command_buffer.h"
#include "device.h"
#include "kernel.h"
#include "program.h"
#include "queue.h"
#include "report.h"

static ur_result_t check_dimensions(uint32_t dimensions) {
  if (dimensions >= 1 && dimensions <= 3) return UR_RESULT_SUCCESS;
  return FAIL(INVALID_WORK_DIMENSION, "a launch cannot have %u dimensions", dimensions);
}

// Tactus's choice, within the limits that only the metadata tells of.
static ur_result_t choose_local_size(const variant_t *variant, tac_launch_t *launch) {
  const group_limits_t *limits = &variant->limits;
  uint32_t *local = launch->local_size;
  if (limits->required_size[0]) {
    memcpy(local, limits->required_size, sizeof launch->local_size);
    return UR_RESULT_SUCCESS;
  }
  RETURN_IF_FAILED(from_tactus(tac_kernel_suggest_local_size(variant->tactus, launch->dimensions,
                                                             launch->global_size, local)));
  uint32_t room = limits->max_linear_size ? limits->max_linear_size : UINT32_MAX;
  for (uint32_t i = 0; i < launch->dimensions; i++) {
    local[i] = MIN(local[i], limits->max_size[i] ? MIN(limits->max_size[i], room) : room);
    while (local[i] > 1 && launch->global_size[i] % local[i]) local[i]--;
    room /= MAX(local[i], 1);
  }
  return UR_RESULT_SUCCESS;
}

static ur_result_t set_local_size(const variant_t *variant, const size_t *local,
                                  tac_launch_t *launch) {
  const group_limits_t *limits = &variant->limits;
  uint64_t room = limits->max_linear_size ? limits->max_linear_size : UINT32_MAX;
  for (uint32_t i = 0; i < launch->dimensions; i++) {
    if (local[i] == 0 || local[i] > room ||
        (limits->max_size[i] && local[i] > limits->max_size[i]) ||
        (limits->required_size[i] && local[i] != limits->required_size[i])) {
      return FAIL(INVALID_WORK_GROUP_SIZE,
                  "the kernel %s cannot have %zu work-items in dimension %u", variant->info.name,
                  local[i], i);
    }
    launch->local_size[i] = (uint32_t)local[i];
    room /= local[i];
  }
  return UR_RESULT_SUCCESS;
}

// Sets all of `launch` but its flags and its shared block. `offset` and `local` are optional.
static ur_result_t describe(ur_kernel_handle_t kernel, ur_device_handle_t device,
                            uint32_t dimensions, const size_t *offset, const size_t *global,
                            const size_t *local, tac_launch_t *launch) {
  const variant_t *variant;
  RETURN_IF_FAILED(kernel_get_variant(kernel, device, &variant));
  RETURN_IF_FAILED(check_dimensions(dimensions));
  launch->struct_size = sizeof *launch;
  launch->kernel = variant->tactus;
  launch->args = kernel->args;
  launch->arg_count = kernel->arg_count;
  launch->arg_stride = sizeof *kernel->args;
  launch->dimensions = dimensions;
  bool is_empty = false;
  for (uint32_t i = 0; i < dimensions; i++) {
    launch->global_size[i] = global[i];
    launch->global_offset[i] = offset ? offset[i] : 0;
    is_empty |= global[i] == 0;
  }
  if (is_empty) return UR_RESULT_SUCCESS;
  if (local) return set_local_size(variant, local, launch);
  const group_limits_t *limits = &variant->limits;
  bool is_limited = limits->required_size[0] || limits->max_size[0] || limits->max_linear_size;
  return is_limited ? choose_local_size(variant, launch) : UR_RESULT_SUCCESS;
}

static ur_result_t apply_property(const ur_kernel_launch_property_t *property,
                                  tac_launch_t *launch) {
  switch (property->id) {
  case UR_KERNEL_LAUNCH_PROPERTY_ID_IGNORE:
    return UR_RESULT_SUCCESS;
  case UR_KERNEL_LAUNCH_PROPERTY_ID_COOPERATIVE:
    launch->flags = property->value.cooperative ? TAC_LAUNCH_COOPERATIVE : 0;
    return UR_RESULT_SUCCESS;
  case UR_KERNEL_LAUNCH_PROPERTY_ID_WORK_GROUP_MEMORY:
    launch->shared_block_bytes = property->value.workgroup_mem_size;
    return UR_RESULT_SUCCESS;
  default:
    return FAIL(UNSUPPORTED_FEATURE, "the launch property %d is not supported", property->id);
  }
}

static ur_result_t submit_with_movable_buffers(const target_t *target, ur_kernel_handle_t kernel,
                                               tac_launch_t launch) {
  buffer_use_t use = target->queue ? BUFFER_FOR_KERNEL : BUFFER_FOR_GOOD;
  for (uint32_t i = 0; i < launch.arg_count; i++) {
    ur_mem_handle_t buffer = kernel->slots[i].buffer;
    if (buffer) RETURN_IF_FAILED(buffer_place(buffer, target->device, use));
  }
  tac_arg_t args[launch.arg_count + 1];
  buffers_hold(target->context);
  for (uint32_t i = 0; i < launch.arg_count; i++) {
    args[i] = kernel->args[i];
    if (kernel->slots[i].buffer) args[i].value = buffer_address(kernel->slots[i].buffer);
  }
  launch.args = args;
  ur_result_t result =
      command_submit(target, (command_t){.kind = TAC_COMMAND_LAUNCH, .launch = &launch});
  buffers_let_go(target->context);
  return result;
}

static bool exceeds_local_memory(ur_kernel_handle_t kernel, ur_device_handle_t device,
                                 const tac_launch_t *launch) {
  uint64_t bytes = kernel->variants[device->index].info.local_memory_bytes;
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    if (launch->args[i].kind == TAC_ARG_LOCAL) bytes += launch->args[i].bytes;
  }
  return bytes + launch->shared_block_bytes > device->info.local_memory_bytes;
}

static ur_result_t submit(const target_t *target, ur_kernel_handle_t kernel,
                          const tac_launch_t *launch) {
  ur_result_t result =
      kernel->has_movable_buffers
          ? submit_with_movable_buffers(target, kernel, *launch)
          : command_submit(target, (command_t){.kind = TAC_COMMAND_LAUNCH, .launch = launch});
  // Tactus has one status for both faults.
  if (result == UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE &&
      exceeds_local_memory(kernel, target->device, launch)) {
    return UR_RESULT_ERROR_OUT_OF_RESOURCES;
  }
  return result;
}

ur_result_t urEnqueueKernelLaunch(ur_queue_handle_t queue, ur_kernel_handle_t kernel,
                                  uint32_t dimensions, const size_t *offset, const size_t *global,
                                  const size_t *local, uint32_t property_count,
                                  const ur_kernel_launch_property_t *properties,
                                  ENQUEUE_PARAMETERS) {
  tac_launch_t launch = {0};
  RETURN_IF_FAILED(describe(kernel, queue->device, dimensions, offset, global, local, &launch));
  for (uint32_t i = 0; i < property_count; i++) {
    RETURN_IF_FAILED(apply_property(&properties[i], &launch));
  }
  return submit(QUEUE_TARGET(queue, KERNEL_LAUNCH, false), kernel, &launch);
}

// The alternatives only matter to updates.
ur_result_t urCommandBufferAppendKernelLaunchExp(
    ur_exp_command_buffer_handle_t commands, ur_kernel_handle_t kernel, uint32_t dimensions,
    const size_t *offset, const size_t *global, const size_t *local,
    UNUSED uint32_t alternative_count, UNUSED ur_kernel_handle_t *alternatives, APPEND_PARAMETERS) {
  tac_launch_t launch = {0};
  RETURN_IF_FAILED(describe(kernel, commands->device, dimensions, offset, global, local, &launch));
  return submit(APPEND_TARGET(commands), kernel, &launch);
}

ur_result_t urKernelGetSuggestedLocalWorkSize(ur_kernel_handle_t kernel, ur_queue_handle_t queue,
                                              uint32_t dimensions, const size_t *offset,
                                              const size_t *global, size_t *out_local) {
  tac_launch_t launch = {0};
  RETURN_IF_FAILED(describe(kernel, queue->device, dimensions, offset, global, NULL, &launch));
  RETURN_IF_FAILED(choose_local_size(&kernel->variants[queue->device->index], &launch));
  for (uint32_t i = 0; i < dimensions; i++) out_local[i] = launch.local_size[i];
  return UR_RESULT_SUCCESS;
}

ur_result_t urKernelSuggestMaxCooperativeGroupCount(ur_kernel_handle_t kernel,
                                                    ur_device_handle_t device, uint32_t dimensions,
                                                    const size_t *local, size_t local_memory_bytes,
                                                    uint32_t *out_count) {
  const variant_t *variant;
  tac_launch_t launch = {.dimensions = dimensions, .local_size = {1, 1, 1}};
  RETURN_IF_FAILED(kernel_get_variant(kernel, device, &variant));
  RETURN_IF_FAILED(check_dimensions(dimensions));
  RETURN_IF_FAILED(set_local_size(variant, local, &launch));
  uint32_t group_size = launch.local_size[0] * launch.local_size[1] * launch.local_size[2];
  return from_tactus(tac_kernel_get_max_cooperative_groups(variant->tactus, group_size,
                                                           local_memory_bytes, out_count));
}
