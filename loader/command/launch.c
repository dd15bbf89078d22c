// Checks a launch against its kernel and device, and chooses a local size where it has none.
#include <inttypes.h>

#include "command/command.h"
#include "command/kernel.h"

// An adapter gives 0 for a limit that it does not know.
static uint64_t limit_or_none(uint64_t limit) {
  return limit ? limit : UINT64_MAX;
}

// ---- Arguments ----

static tac_status_t check_arg(const tac_kernel_t *kernel, uint32_t index, const tac_arg_t *arg) {
  const char *name = kernel->info.name;
  uint32_t expected = kernel->desc.arg_bytes ? kernel->desc.arg_bytes[index] : 0;
  uint32_t given = arg->bytes;
  if (arg->kind == TAC_ARG_POINTER) {
    given = sizeof(void *);
  } else if (arg->kind != TAC_ARG_VALUE && arg->kind != TAC_ARG_LOCAL) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "argument %u of %s has the unknown kind %d", index,
                name, (int)arg->kind);
  } else if (arg->bytes == 0 || (arg->kind == TAC_ARG_VALUE && !arg->value)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "argument %u of %s has 0 bytes or a null value", index,
                name);
  } else if (arg->kind == TAC_ARG_LOCAL) {
    given = expected == sizeof(uint32_t) ? expected : sizeof(void *);
  }
  if (expected == 0 || expected == given) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, "argument %u of %s has %u bytes, but the kernel takes %u",
              index, name, given, expected);
}

static tac_status_t check_args(const tac_kernel_t *kernel, const tac_adapter_launch_t *launch) {
  uint64_t value_bytes = 0;
  uint64_t local_bytes = kernel->info.local_memory_bytes + launch->shared_block_bytes;
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    const tac_arg_t *arg = &launch->args[i];
    TRY(check_arg(kernel, i, arg));
    if (arg->kind == TAC_ARG_LOCAL) local_bytes += arg->bytes;
    value_bytes += arg->kind == TAC_ARG_VALUE ? arg->bytes : sizeof(void *);
  }
  const tac_device_info_t *device = &kernel->device->info;
  uint64_t value_limit = kernel->limits.value_bytes;
  if (value_bytes > value_limit) {
    return FAIL(TAC_ERROR_LIMIT,
                "the arguments of %s take %" PRIu64 " bytes; the limit on %s is %" PRIu64,
                kernel->info.name, value_bytes, device->id, value_limit);
  }
  if (local_bytes <= kernel->limits.local_bytes) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_LAUNCH,
              "%s needs %" PRIu64 " bytes of local memory, but %s has %" PRIu64, kernel->info.name,
              local_bytes, device->id, device->local_memory_bytes);
}

tac_status_t command_set_args(command_t *command, uint32_t count, uint32_t stride,
                              const tac_arg_t *args, void **out_packed) {
  const tac_kernel_t *kernel = command->kernel;
  if (count > TAC_MAX_ARG_COUNT) {
    return FAIL(TAC_ERROR_LIMIT, "%u arguments are over the limit of %u", count, TAC_MAX_ARG_COUNT);
  }
  if (count != kernel->info.arg_count && kernel->info.arg_count != TAC_UNKNOWN_COUNT) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%s takes %u arguments, but got %u", kernel->info.name,
                kernel->info.arg_count, count);
  }
  if (count > 0) {
    CHECK_POINTER(args);
    if (UNLIKELY(stride != sizeof *args)) {
      TRY(struct_pack(args, count, stride, SIZES_OF(args), "args", out_packed));
      args = *out_packed;
    }
  }
  command->native.as.launch.args = args;
  command->native.as.launch.arg_count = count;
  return check_args(kernel, &command->native.as.launch);
}

// ---- Sizes ----

// The largest divisor of `size` up to `limit`, and a multiple of `step` if there is one.
static uint32_t largest_divisor(uint64_t size, uint32_t limit, uint32_t step) {
  if (size <= limit) return (uint32_t)size;
  if (step == 0 || step > limit || size % step != 0) step = 1;
  uint32_t divisor = limit / step * step;
  while (size % divisor != 0) divisor -= step;
  return divisor;
}

// Starts from the smallest sizes that keep the number of groups legal, then grows the dimensions in
// turn towards the kernel's preferred size. check_groups() refuses what this could not mend.
OUT_OF_LINE static void choose_local_size(const tac_kernel_t *kernel, const uint64_t *global,
                                          uint32_t *local) {
  const tac_device_info_t *device = &kernel->device->info;
  uint32_t extent[3];
  for (size_t i = 0; i < 3; i++) {
    extent[i] =
        (uint32_t)MIN(limit_or_none(device->max_group_extent[i]), kernel->info.max_group_size);
    local[i] = 1;
    uint64_t max_count = limit_or_none(device->max_group_count[i]);
    if (global[i] <= max_count) continue;
    uint64_t size = (global[i] - 1) / max_count + 1;
    while (size <= extent[i] && global[i] % size != 0) size++;
    if (size <= extent[i]) local[i] = (uint32_t)size;
  }
  for (size_t i = 0; i < 3; i++) {
    if (global[i] == 1) continue;
    uint32_t room = kernel->info.preferred_group_size / local[(i + 1) % 3] / local[(i + 2) % 3];
    if (room <= local[i]) continue;
    uint32_t size = largest_divisor(global[i], MIN(room, extent[i]), kernel->info.sub_group_size);
    local[i] = MAX(local[i], size);
  }
}

static tac_status_t check_groups(const tac_kernel_t *kernel, const tac_adapter_launch_t *launch) {
  const tac_device_info_t *device = &kernel->device->info;
  const char *name = kernel->info.name;
  uint64_t group_size = 1;
  for (uint32_t i = 0; i < launch->dimensions; i++) {
    uint64_t global = launch->global_size[i];
    uint32_t local = launch->local_size[i];
    if (local == 0 || global % local != 0) {
      return FAIL(TAC_ERROR_INVALID_LAUNCH,
                  "%s: in dimension %u the local size %u does not divide the global size %" PRIu64,
                  name, i, local, global);
    }
    group_size *= local;
    if (group_size > kernel->info.max_group_size ||
        local > limit_or_none(device->max_group_extent[i])) {
      return FAIL(TAC_ERROR_INVALID_LAUNCH,
                  "%s: the local size %u x %u x %u is too large; a work-group has at most %u "
                  "work-items, and %u in dimension %u",
                  name, launch->local_size[0], launch->local_size[1], launch->local_size[2],
                  kernel->info.max_group_size, device->max_group_extent[i], i);
    }
    if (global / local > limit_or_none(device->max_group_count[i])) {
      return FAIL(TAC_ERROR_INVALID_LAUNCH,
                  "%s: the global size gives %" PRIu64
                  " work-groups in dimension %u; the most on %s is %" PRIu64,
                  name, global / local, i, device->id, device->max_group_count[i]);
    }
  }
  return TAC_OK;
}

static tac_status_t apply_required_size(const tac_kernel_t *kernel, tac_adapter_launch_t *launch,
                                        bool is_given) {
  const uint32_t *required = kernel->info.required_group_size;
  for (uint32_t i = 0; i < 3; i++) {
    if (!is_given && i < launch->dimensions) launch->local_size[i] = MAX(required[i], 1);
    if (launch->local_size[i] != MAX(required[i], 1)) {
      return FAIL(TAC_ERROR_INVALID_LAUNCH, "%s requires the local size %u x %u x %u",
                  kernel->info.name, required[0], required[1], required[2]);
    }
  }
  return TAC_OK;
}

static tac_status_t settle_local_size(const tac_kernel_t *kernel, tac_adapter_launch_t *launch,
                                      bool adapter_may_choose) {
  bool is_given = false;
  for (uint32_t i = 0; i < launch->dimensions; i++) is_given |= launch->local_size[i] != 0;
  if (kernel->info.required_group_size[0] != 0) {
    TRY(apply_required_size(kernel, launch, is_given));
  } else if (!is_given && adapter_may_choose) {
    launch->local_size[1] = launch->local_size[2] = 0;
    return TAC_OK;
  } else if (!is_given) {
    choose_local_size(kernel, launch->global_size, launch->local_size);
  }
  return check_groups(kernel, launch);
}

// Copies the sizes, padded to three dimensions, and counts the work-items.
static tac_status_t read_range(const tac_launch_t *launch, tac_adapter_launch_t *range,
                               uint64_t *out_items) {
  if (launch->dimensions < 1 || launch->dimensions > 3) {
    return FAIL(TAC_ERROR_INVALID_LAUNCH, "a launch has 1 to 3 dimensions, not %u",
                launch->dimensions);
  }
  range->dimensions = launch->dimensions;
  uint64_t items = 1;
  bool overflows = false;
  for (uint32_t i = 0; i < 3; i++) {
    bool is_used = i < launch->dimensions;
    range->global_size[i] = is_used ? launch->global_size[i] : 1;
    range->global_offset[i] = is_used ? launch->global_offset[i] : 0;
    range->local_size[i] = is_used ? launch->local_size[i] : 1;
    overflows |= __builtin_mul_overflow(items, range->global_size[i], &items);
    overflows |= range->global_offset[i] > UINT64_MAX - range->global_size[i];
  }
  *out_items = items;
  if (!overflows) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_LAUNCH, "the global size, or it and the offset, overflows 64 bits");
}

OUT_OF_LINE static tac_status_t set_any_range(command_t *command, const tac_launch_t *launch) {
  const tac_kernel_t *kernel = command->kernel;
  uint64_t items = 0;
  TRY(read_range(launch, &command->native.as.launch, &items));
  if (items == 0) {
    command->native.kind = TAC_COMMAND_MARKER;
    return TAC_OK;
  }
  return settle_local_size(kernel, &command->native.as.launch,
                           kernel->device->desc.flags & TAC_ADAPTER_CHOOSES_LOCAL_SIZE);
}

// As choose_local_size(). Its divisions cost more than all the rest of a batched launch, and a
// kernel is mostly launched over the same range again.
static uint32_t choose_plain_size(tac_kernel_t *kernel, uint64_t global) {
  if (global > UINT32_MAX) return 0;
  uint64_t last = atomic_load_explicit(&kernel->last_choice, memory_order_relaxed);
  if (last >> 32 == global) return (uint32_t)last;
  uint32_t local[3];
  choose_local_size(kernel, (uint64_t[]){global, 1, 1}, local);
  atomic_store_explicit(&kernel->last_choice, global << 32 | local[0], memory_order_relaxed);
  return local[0];
}

// A short cut for the most common range: valid, of one dimension and without an offset.
static bool set_plain_range(const launch_limits_t *limits, const tac_launch_t *launch,
                            tac_adapter_launch_t *range) {
  if (launch->dimensions != 1 || launch->global_offset[0] != 0) return false;
  uint64_t global = launch->global_size[0];
  uint32_t local = launch->local_size[0];
  if (local == 0 && global <= limits->single_group_size) local = (uint32_t)global;
  if (local == 0 && limits->single_group_size > 0)
    local = choose_plain_size(launch->kernel, global);
  if (local == 0 || local > limits->group_size) return false;
  if (global != local && (global % local != 0 || global / local - 1 >= limits->group_count)) {
    return false;
  }
  range->dimensions = 1;
  range->global_size[0] = global;
  range->global_size[1] = range->global_size[2] = 1;
  range->global_offset[0] = range->global_offset[1] = range->global_offset[2] = 0;
  range->local_size[0] = local;
  range->local_size[1] = range->local_size[2] = 1;
  return true;
}

launch_limits_t command_launch_limits(const tac_kernel_t *kernel) {
  const tac_device_info_t *device = &kernel->device->info;
  launch_limits_t limits = {
      .value_bytes = MIN(limit_or_none(device->max_arg_bytes), TAC_MAX_ARG_BYTES),
      .local_bytes = limit_or_none(device->local_memory_bytes),
      .group_count = limit_or_none(device->max_group_count[0])};
  if (kernel->info.required_group_size[0] != 0) return limits;
  limits.group_size =
      (uint32_t)MIN(limit_or_none(device->max_group_extent[0]), kernel->info.max_group_size);
  if (!(kernel->device->desc.flags & TAC_ADAPTER_CHOOSES_LOCAL_SIZE)) {
    limits.single_group_size = MIN(limits.group_size, kernel->info.preferred_group_size);
  }
  return limits;
}

tac_status_t command_from_launch(command_t *command, const tac_device_t *device,
                                 const tac_launch_t *launch, void **out_packed) {
  CHECK_INPUT(launch);
  tac_kernel_t *kernel = launch->kernel;
  TRY(handle_check(kernel, HANDLE_KERNEL));
  if (kernel->device != device) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "the kernel %s was built for another device: %s, not %s", kernel->info.name,
                kernel->device->info.id, device->info.id);
  }
  if (UNLIKELY(launch->flags != 0)) {
    TRY(check_flags(launch->flags, TAC_LAUNCH_COOPERATIVE, "launch"));
    TRY(device_require(device, device_has(device, TAC_CAP_COOPERATIVE_LAUNCH),
                       "cooperative launches"));
  }
  command_init(command, TAC_COMMAND_LAUNCH);
  command->kernel = kernel;
  tac_adapter_launch_t *native = &command->native.as.launch;
  native->kernel = kernel->desc.kernel;
  native->flags = launch->flags;
  native->reserved = 0;
  native->shared_block_bytes = (uint32_t)MIN(launch->shared_block_bytes, UINT32_MAX);
  command->native.kind = TAC_COMMAND_LAUNCH;
  if (UNLIKELY(!set_plain_range(&kernel->limits, launch, native)))
    TRY(set_any_range(command, launch));
  return command_set_args(command, launch->arg_count, launch->arg_stride, launch->args, out_packed);
}

tac_status_t tac_kernel_suggest_local_size(tac_kernel_t *kernel, uint32_t dimensions,
                                           const uint64_t *global_size, uint32_t *out_local_size) {
  TRY(handle_check(kernel, HANDLE_KERNEL));
  CHECK_POINTER(global_size);
  CHECK_POINTER(out_local_size);
  tac_launch_t launch = {.dimensions = dimensions};
  for (uint32_t i = 0; i < MIN(dimensions, 3); i++) launch.global_size[i] = MAX(global_size[i], 1);
  tac_adapter_launch_t range;
  uint64_t items = 0;
  TRY(read_range(&launch, &range, &items));
  TRY(settle_local_size(kernel, &range, false));
  for (uint32_t i = 0; i < dimensions; i++) out_local_size[i] = range.local_size[i];
  return TAC_OK;
}
