#include "launch.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "buffer.h"
#include "command_buffer.h"
#include "kernel.h"
#include "queue.h"

// ---- Ranges ----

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

// Checks it against what the kernel's source demands. Tactus checks the rest.
static ur_result_t set_local_size(const variant_t *variant, const size_t *local,
                                  tac_launch_t *launch) {
  const group_limits_t *limits = &variant->limits;
  const char *name = variant->info.name;
  uint64_t items = 1;
  for (uint32_t i = 0; i < launch->dimensions; i++) {
    uint32_t most = limits->max_size[i] ? limits->max_size[i] : UINT32_MAX;
    if (local[i] == 0 || local[i] > most) {
      return FAIL(INVALID_WORK_GROUP_SIZE,
                  "%s: a work-group cannot have %zu work-items in dimension %u; the most is %u",
                  name, local[i], i, MIN(most, variant->info.max_group_size));
    }
    if (limits->required_size[i] && local[i] != limits->required_size[i]) {
      return FAIL(INVALID_WORK_GROUP_SIZE, "%s requires %u work-items in dimension %u, not %zu",
                  name, limits->required_size[i], i, local[i]);
    }
    launch->local_size[i] = (uint32_t)local[i];
    items = MIN(items, UINT32_MAX) * local[i];
  }
  if (!limits->max_linear_size || items <= limits->max_linear_size) return UR_RESULT_SUCCESS;
  return FAIL(INVALID_WORK_GROUP_SIZE, "%s allows %u work-items in a work-group, not %" PRIu64,
              name, limits->max_linear_size, items);
}

ur_result_t launch_describe(ur_kernel_handle_t kernel, ur_device_handle_t device,
                            uint32_t dimensions, const size_t *offset, const size_t *global,
                            const size_t *local, tac_launch_t *launch) {
  const variant_t *variant;
  RETURN_IF_FAILED(kernel_get_variant(kernel, device, &variant));
  RETURN_IF_FAILED(check_dimensions(dimensions));
  launch->struct_size = sizeof *launch;
  launch->kernel = variant->tactus;
  launch->arg_stride = sizeof *launch->args;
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

// ---- Refusals ----

static bool exceeds_local_memory(const variant_t *variant, ur_device_handle_t device,
                                 const tac_launch_t *launch) {
  uint64_t bytes = variant->info.local_memory_bytes + launch->shared_block_bytes;
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    if (launch->args[i].kind == TAC_ARG_LOCAL) bytes += launch->args[i].bytes;
  }
  return bytes > device->info.local_memory_bytes;
}

// Tactus has one status for a bad range and for too much local memory. The SYCL runtime words its
// exception by the result, so each cause gets its own.
static ur_result_t tell_causes_apart(const variant_t *variant, ur_device_handle_t device,
                                     const tac_launch_t *launch) {
  bool is_uniform = true;
  bool has_too_many_groups = false;
  uint64_t items = 1;
  for (uint32_t i = 0; i < launch->dimensions && launch->local_size[i]; i++) {
    uint64_t most = device->info.max_group_count[i];
    is_uniform &= launch->global_size[i] % launch->local_size[i] == 0;
    has_too_many_groups |= most && launch->global_size[i] / launch->local_size[i] > most;
    items = MIN(items, UINT32_MAX) * launch->local_size[i];
  }
  const uint32_t *required = variant->limits.required_size;
  if (!is_uniform) return UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE;
  if (has_too_many_groups) return UR_RESULT_ERROR_INVALID_VALUE;
  if (exceeds_local_memory(variant, device, launch)) return UR_RESULT_ERROR_OUT_OF_RESOURCES;
  // Only the metadata knows the size, the device allows it, and yet the code does not.
  if (required[0] && !variant->info.required_group_size[0] && launch->dimensions == 3 &&
      items <= device->info.max_group_size && device_takes(device, TAC_IMAGE_PTX)) {
    report_cause(
        "%s requires work-groups of %u x %u x %u, which its code refuses. icpx 2025.3 compiles "
        "such sizes wrongly for NVIDIA unless it has the options from `tactus sycl-flags`",
        variant->info.name, required[0], required[1], required[2]);
    return report_as_adapter_specific();
  }
  if (items > variant->info.max_group_size && !device_takes(device, TAC_IMAGE_SPIRV))
    kernel_note_oversized_group(variant);
  return UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE;
}

// The SYCL runtime has only fixed texts for these results, but it prints warnings.
static ur_result_t warn_of_cause(ur_result_t result) {
  if (result == UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE ||
      result == UR_RESULT_ERROR_OUT_OF_RESOURCES || result == UR_RESULT_ERROR_INVALID_VALUE ||
      result == UR_RESULT_ERROR_UNSUPPORTED_FEATURE) {
    const char *cause;
    int32_t code;
    urAdapterGetLastError(NULL, &cause, &code);
    report_log(UR_LOGGER_LEVEL_WARN, "Tactus refuses a launch: %s", cause);
  }
  return result;
}

__attribute__((cold)) static ur_result_t explain(ur_result_t result, ur_kernel_handle_t kernel,
                                                 ur_device_handle_t device,
                                                 const tac_launch_t *launch) {
  if (result == UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE) {
    result = tell_causes_apart(&kernel->variants[device->index], device, launch);
  } else if (result == UR_RESULT_ERROR_INVALID_VALUE) {
    uint32_t unset = 0;
    while (unset < launch->arg_count && launch->args[unset].kind) unset++;
    if (unset < launch->arg_count) {
      report_cause("argument %u of %s is not set", unset, kernel->first->info.name);
    }
    // After the first result the SYCL runtime divides by the local size.
    if (launch->local_size[0] == 0) result = report_as_adapter_specific();
  }
  return warn_of_cause(result);
}

// ---- Launches ----

static ur_result_t submit_with_movable_buffers(const target_t *target,
                                               const ur_mem_handle_t *buffers,
                                               tac_launch_t launch) {
  buffer_use_t use = target->queue ? BUFFER_FOR_KERNEL : BUFFER_FOR_GOOD;
  for (uint32_t i = 0; i < launch.arg_count; i++) {
    if (buffers[i]) RETURN_IF_FAILED(buffer_place(buffers[i], target->device, use));
  }
  tac_arg_t args[launch.arg_count + 1];
  buffers_hold(target->context);
  for (uint32_t i = 0; i < launch.arg_count; i++) {
    args[i] = launch.args[i];
    if (buffers[i]) args[i].value = buffer_address(buffers[i]);
  }
  launch.args = args;
  ur_result_t result =
      command_submit(target, (command_t){.kind = TAC_COMMAND_LAUNCH, .launch = &launch});
  buffers_let_go(target->context);
  return result;
}

ur_result_t launch_submit(const target_t *target, const launch_t *request) {
  ur_kernel_handle_t kernel = request->kernel;
  tac_launch_t launch = {.flags = request->flags,
                         .shared_block_bytes = request->shared_block_bytes,
                         .args = request->args,
                         .arg_count = request->arg_count};
  const ur_mem_handle_t *buffers = request->movable_buffers;
  if (!request->args) {
    launch.args = kernel->args;
    launch.arg_count = kernel->arg_count;
    buffers = kernel->has_movable_buffers ? kernel->buffers : NULL;
  }
  ur_result_t result = launch_describe(kernel, target->device, request->dimensions, request->offset,
                                       request->global, request->local, &launch);
  if (result != UR_RESULT_SUCCESS) return warn_of_cause(result);
  result = buffers
               ? submit_with_movable_buffers(target, buffers, launch)
               : command_submit(target, (command_t){.kind = TAC_COMMAND_LAUNCH, .launch = &launch});
  return result == UR_RESULT_SUCCESS ? result : explain(result, kernel, target->device, &launch);
}

ur_result_t urKernelGetSuggestedLocalWorkSize(ur_kernel_handle_t kernel, ur_queue_handle_t queue,
                                              uint32_t dimensions, const size_t *offset,
                                              const size_t *global, size_t *out_local) {
  tac_launch_t launch = {0};
  RETURN_IF_FAILED(
      launch_describe(kernel, queue->device, dimensions, offset, global, NULL, &launch));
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
