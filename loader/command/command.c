// Copies, fills, prefetches and host functions, and keeping a command. Launches are in launch.c.
#include "command/command.h"

#include <stdlib.h>
#include <string.h>

#include "base/handle.h"
#include "device/registry.h"

typedef struct {
  size_t row_bytes, rows, slices;
} extent_t;

// One side of a copy or fill.
typedef struct {
  const void *pointer;
  size_t row_pitch, slice_pitch;
  size_t span;  // From its first byte to its last.
  tac_memory_kind_t kind;
} region_t;

// *out_result = count * pitch + last, unless that overflows.
static bool reach(size_t count, size_t pitch, size_t last, size_t *out_result) {
  return !__builtin_mul_overflow(count, pitch, out_result) &&
         !__builtin_add_overflow(*out_result, last, out_result);
}

// Fills in default pitches, the span and the kind.
static tac_status_t check_region(const tac_device_t *device, extent_t extent, bool is_written,
                                 region_t *region) {
  const char *name = is_written ? "destination" : "source";
  if (region->row_pitch == 0 || extent.rows == 1) region->row_pitch = extent.row_bytes;
  if (region->row_pitch < extent.row_bytes) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %s's row pitch, %zu, is less than a row, %zu",
                name, region->row_pitch, extent.row_bytes);
  }
  size_t packed_slice = 0;
  size_t slice_span = 0;
  bool fits = reach(extent.rows, region->row_pitch, 0, &packed_slice) &&
              reach(extent.rows - 1, region->row_pitch, extent.row_bytes, &slice_span);
  if (region->slice_pitch == 0 || extent.slices == 1) region->slice_pitch = packed_slice;
  if (!fits || !reach(extent.slices - 1, region->slice_pitch, slice_span, &region->span)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %s is too large: its size overflows", name);
  }
  if (region->slice_pitch < slice_span) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %s's slice pitch, %zu, is less than a slice, %zu",
                name, region->slice_pitch, slice_span);
  }
  return (is_written ? registry_classify_written : registry_classify)(
      device, region->pointer, region->span, name, &region->kind);
}

// A count that was left at 0 must not turn a command into one that silently does nothing.
static tac_status_t check_counts(extent_t extent) {
  if (extent.rows > 0 && extent.slices > 0) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, "rows have %zu bytes, but `%s` is 0; it is at least 1",
              extent.row_bytes, extent.rows == 0 ? "rows" : "slices");
}

static bool is_contiguous(extent_t extent, const region_t *region) {
  return region->span == extent.row_bytes * extent.rows * extent.slices;
}

static bool share_a_byte(extent_t extent, const region_t *to, const region_t *from) {
  uintptr_t a = (uintptr_t)to->pointer;
  uintptr_t b = (uintptr_t)from->pointer;
  size_t distance = a > b ? a - b : b - a;
  if (distance >= (a > b ? from->span : to->span)) return false;
  // Strided regions may interleave; only a clash of their first rows is certain.
  return distance < extent.row_bytes;
}

tac_status_t command_from_copy(command_t *command, const tac_device_t *device,
                               const tac_copy_t *copy) {
  CHECK_INPUT(copy);
  TRY(struct_check_unset(copy->reserved, "copy"));
  command_init(command, TAC_COMMAND_COPY);
  extent_t extent = {copy->row_bytes, copy->rows, copy->slices};
  if (extent.row_bytes == 0) return TAC_OK;
  TRY(check_counts(extent));
  region_t to = {.pointer = copy->destination,
                 .row_pitch = copy->destination_row_pitch,
                 .slice_pitch = copy->destination_slice_pitch};
  region_t from = {.pointer = copy->source,
                   .row_pitch = copy->source_row_pitch,
                   .slice_pitch = copy->source_slice_pitch};
  TRY(check_region(device, extent, true, &to));
  TRY(check_region(device, extent, false, &from));
  if (is_contiguous(extent, &to) && is_contiguous(extent, &from)) {
    extent = (extent_t){to.span, 1, 1};
    to.row_pitch = to.slice_pitch = from.row_pitch = from.slice_pitch = to.span;
  }
  if (share_a_byte(extent, &to, &from)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the source and the destination of the copy overlap");
  }
  command->native.kind = TAC_COMMAND_COPY;
  command->native.as.copy = (tac_adapter_copy_t){
      copy->destination, copy->source,   extent.row_bytes, extent.rows, extent.slices, to.row_pitch,
      to.slice_pitch,    from.row_pitch, from.slice_pitch, to.kind,     from.kind};
  return TAC_OK;
}

// Drivers fill fastest with the shortest patterns.
static size_t shortest_period(const char *pattern, size_t bytes) {
  for (size_t period = 1; period <= bytes / 2; period++) {
    if (bytes % period == 0 && memcmp(pattern, pattern + period, bytes - period) == 0)
      return period;
  }
  return bytes;
}

tac_status_t command_from_fill(command_t *command, const tac_device_t *device,
                               const tac_fill_t *fill) {
  CHECK_INPUT(fill);
  TRY(struct_check_unset(fill->reserved, "fill"));
  CHECK_POINTER(fill->pattern);
  if (fill->pattern_bytes == 0 || fill->row_bytes % fill->pattern_bytes != 0) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "the %zu bytes to fill are not a multiple of the pattern's %zu", fill->row_bytes,
                fill->pattern_bytes);
  }
  command_init(command, TAC_COMMAND_FILL);
  extent_t extent = {fill->row_bytes, fill->rows, 1};
  if (extent.row_bytes == 0) return TAC_OK;
  TRY(check_counts(extent));
  region_t to = {.pointer = fill->destination, .row_pitch = fill->row_pitch};
  TRY(check_region(device, extent, true, &to));
  if (is_contiguous(extent, &to)) {
    extent = (extent_t){to.span, 1, 1};
    to.row_pitch = to.span;
  }
  command->native.kind = TAC_COMMAND_FILL;
  command->native.as.fill =
      (tac_adapter_fill_t){.destination = fill->destination,
                           .pattern = fill->pattern,
                           .pattern_bytes = shortest_period(fill->pattern, fill->pattern_bytes),
                           .row_bytes = extent.row_bytes,
                           .rows = extent.rows,
                           .row_pitch = to.row_pitch,
                           .destination_kind = to.kind};
  return TAC_OK;
}

tac_status_t command_from_prefetch(command_t *command, const tac_device_t *device,
                                   const void *pointer, size_t bytes) {
  command_init(command, TAC_COMMAND_PREFETCH);
  command->native.as.prefetch = (tac_adapter_prefetch_t){pointer, bytes};
  if (bytes == 0) return TAC_OK;
  tac_memory_kind_t kind = TAC_MEMORY_UNKNOWN;
  TRY(registry_classify(device, pointer, bytes, "prefetched range", &kind));
  if (kind == TAC_MEMORY_SHARED) command->native.kind = TAC_COMMAND_PREFETCH;
  return TAC_OK;
}

tac_status_t command_from_host_function(command_t *command, tac_host_function_t function,
                                        void *user_data) {
  CHECK_POINTER(function);
  command_init(command, TAC_COMMAND_HOST_FUNCTION);
  command->native.kind = TAC_COMMAND_HOST_FUNCTION;
  command->host.function = function;
  command->host.user_data = user_data;
  return TAC_OK;
}

uint64_t command_bytes(const command_t *command) {
  const tac_adapter_command_t *native = &command->native;
  if (command->kind == TAC_COMMAND_PREFETCH) return native->as.prefetch.bytes;
  switch (native->kind) {
  case TAC_COMMAND_COPY:
    return native->as.copy.row_bytes * native->as.copy.rows * native->as.copy.slices;
  case TAC_COMMAND_FILL:
    return native->as.fill.row_bytes * native->as.fill.rows;
  default:
    return 0;
  }
}

static size_t value_bytes(const tac_arg_t *arg) {
  return arg->kind == TAC_ARG_VALUE ? ((size_t)arg->bytes + 7) / 8 * 8 : 0;
}

size_t command_payload_bytes(const command_t *command) {
  if (command->native.kind == TAC_COMMAND_FILL) return command->native.as.fill.pattern_bytes;
  if (command->native.kind != TAC_COMMAND_LAUNCH) return 0;
  const tac_adapter_launch_t *launch = &command->native.as.launch;
  size_t bytes = launch->arg_count * sizeof *launch->args;
  for (uint32_t i = 0; i < launch->arg_count; i++) bytes += value_bytes(&launch->args[i]);
  return bytes;
}

void command_copy(command_t *copy, const command_t *command, void *payload) {
  *copy = *command;
  if (command->native.kind == TAC_COMMAND_FILL) {
    const tac_adapter_fill_t *fill = &command->native.as.fill;
    copy->native.as.fill.pattern = memcpy(payload, fill->pattern, fill->pattern_bytes);
  } else if (command->native.kind == TAC_COMMAND_LAUNCH) {
    const tac_adapter_launch_t *launch = &command->native.as.launch;
    tac_arg_t *args = payload;
    char *values = (char *)(args + launch->arg_count);
    for (uint32_t i = 0; i < launch->arg_count; i++) {
      args[i] = launch->args[i];
      if (args[i].kind == TAC_ARG_VALUE)
        args[i].value = memcpy(values, args[i].value, args[i].bytes);
      values += value_bytes(&args[i]);
    }
    copy->native.as.launch.args = args;
  }
}

tac_status_t command_keep(kept_command_t *kept, const command_t *command) {
  size_t bytes = sizeof *command + command_payload_bytes(command);
  if (UNLIKELY(bytes > kept->capacity)) {
    command_t *grown = realloc(kept->command, bytes);
    if (!grown) return OUT_OF_MEMORY("a command that is held back");
    *kept = (kept_command_t){grown, bytes};
  }
  command_copy(kept->command, command, kept->command + 1);
  return TAC_OK;
}

void command_discard(kept_command_t *kept) {
  free(kept->command);
  *kept = (kept_command_t){0};
}
