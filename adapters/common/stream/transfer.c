#include "transfer.h"

#include <string.h>
#include <sys/param.h>

#include "host_transfer.h"
#include "strided.h"

// A pattern is written as this many elements at most; a longer one is uploaded.
enum { MAX_PATTERN_ELEMENTS = 32 };

// ---- Preparing.

// Whether the driver counts it as the host's, and so copies between two such while the caller
// waits.
static bool is_of_host(tac_memory_kind_t kind) {
  return kind == TAC_MEMORY_SHARED ? DRIVER_MANAGED_IS_OF_HOST : kind != TAC_MEMORY_DEVICE;
}

static tac_status_t locate(const void *pointer, tac_memory_kind_t *kind) {
  int ordinal;
  return *kind == TAC_MEMORY_UNKNOWN ? vendor_locate(pointer, kind, &ordinal) : TAC_OK;
}

static tac_status_t prepare_copy(transfer_t *transfer, const void *pageable) {
  tac_adapter_copy_t *copy = &transfer->copy;
  const bool is_row = copy->rows == 1 && copy->slices == 1;
  if (!is_row || copy->destination != pageable)
    TRY(locate(copy->destination, &copy->destination_kind));
  TRY(locate(copy->source, &copy->source_kind));
  const tac_memory_kind_t to = copy->destination_kind;
  const tac_memory_kind_t from = copy->source_kind;
  if (is_row && from == TAC_MEMORY_UNKNOWN && to == TAC_MEMORY_DEVICE &&
      copy->row_bytes <= DRIVER_STAGED_BYTES) {
    transfer->manner = TRANSFER_STAGED;
  } else if (is_row && from == TAC_MEMORY_DEVICE && to == TAC_MEMORY_UNKNOWN) {
    transfer->manner = TRANSFER_DOWNLOAD;
  } else if (from == TAC_MEMORY_UNKNOWN || to == TAC_MEMORY_UNKNOWN ||
             (is_of_host(from) && is_of_host(to))) {
    transfer->manner = TRANSFER_BLOCKING;
  }
  return TAC_OK;
}

// The widest element that the pattern can be cut into, at its destination.
static unsigned element_bytes_of(const tac_adapter_fill_t *fill) {
  return 1U << __builtin_ctzll((uintptr_t)fill->destination | fill->pattern_bytes | 4);
}

static bool is_one_set(const tac_adapter_device_t *device, const tac_adapter_fill_t *fill) {
  if (fill->pattern_bytes != element_bytes_of(fill)) return false;
  return fill->rows == 1 ||
         (fill->pattern_bytes <= DRIVER_STRIDED_SET_BYTES &&
          fill->row_pitch % fill->pattern_bytes == 0 && fill->row_pitch <= device->facts.max_pitch);
}

static tac_status_t prepare_fill(const tac_adapter_device_t *device, transfer_t *transfer) {
  tac_adapter_fill_t *fill = &transfer->fill;
  int owner = device->ordinal;
  if (fill->destination_kind == TAC_MEMORY_UNKNOWN ||
      (fill->destination_kind == TAC_MEMORY_DEVICE && device->has_peers)) {
    TRY(vendor_locate(fill->destination, &fill->destination_kind, &owner));
  }
  const tac_memory_kind_t kind = fill->destination_kind;
  // Copies reach another device's memory without peer access, and sets do not.
  transfer->uploads_pattern = (kind == TAC_MEMORY_DEVICE && owner != device->ordinal) ||
                              fill->pattern_bytes / element_bytes_of(fill) > MAX_PATTERN_ELEMENTS;
  const bool is_plain = !transfer->uploads_pattern && is_one_set(device, fill);
  if (kind == TAC_MEMORY_UNKNOWN ||
      (kind == TAC_MEMORY_HOST && !(DRIVER_SETS_HOST_MEMORY && is_plain))) {
    transfer->manner = TRANSFER_BY_HOST;
  } else if (transfer->uploads_pattern || (is_of_host(kind) && !is_plain)) {
    transfer->manner = TRANSFER_BLOCKING;
  }
  return TAC_OK;
}

tac_status_t transfer_prepare(const tac_adapter_device_t *device,
                              const tac_adapter_command_t *command, const void *pageable,
                              transfer_t *out_transfer) {
  if (command->kind == TAC_COMMAND_COPY) {
    *out_transfer = (transfer_t){.copy = command->as.copy};
    return prepare_copy(out_transfer, pageable);
  }
  *out_transfer = (transfer_t){.is_fill = true, .fill = command->as.fill};
  return prepare_fill(device, out_transfer);
}

// ---- Steps.

static tac_status_t follow(transfer_target_t *target, driver_node_t node) {
  target->last_node = node;
  target->node_count++;
  target->place.dependencies = &target->last_node;
  target->place.dependency_count = 1;
  return TAC_OK;
}

static tac_status_t step_copy(transfer_target_t *target, const tac_adapter_copy_t *copy) {
  if (!target->place.graph) return vendor_copy(copy, target->stream);
  driver_node_t node = NULL;
  TRY(vendor_add_copy(&target->place, copy, &node));
  return follow(target, node);
}

static tac_status_t step_set(transfer_target_t *target, const driver_set_t *set) {
  if (!target->place.graph) return vendor_set(set, target->stream);
  driver_node_t node = NULL;
  TRY(vendor_add_set(&target->place, set, &node));
  return follow(target, node);
}

// ---- Copies.

// One step if the driver takes the pitches; else one for each slice, or at worst for each row.
static tac_status_t run_copy(transfer_target_t *target, const tac_adapter_copy_t *copy) {
  size_t rows = copy->rows;
  size_t slices = copy->slices;
  if (MAX(copy->destination_row_pitch, copy->source_row_pitch) > target->device->facts.max_pitch) {
    rows = slices = 1;
  } else if (copy->destination_slice_pitch % copy->destination_row_pitch ||
             copy->source_slice_pitch % copy->source_row_pitch) {
    slices = 1;
  }
  for (strided_walk_t walk = strided_split(copy, rows, slices); strided_next(&walk);) {
    TRY(step_copy(target, &walk.piece));
  }
  return TAC_OK;
}

// ---- Fills. What one set cannot do is seeded at its start, and doubled by copies until it is
// whole.

static driver_set_t set_of_element(const tac_adapter_fill_t *fill, size_t offset) {
  driver_set_t set = {.destination = (char *)fill->destination + offset,
                      .count = 1,
                      .rows = 1,
                      .row_pitch = fill->pattern_bytes,
                      .element_bytes = element_bytes_of(fill)};
  memcpy(&set.value, (const char *)fill->pattern + offset, set.element_bytes);
  return set;
}

// For a pattern that is one element.
static tac_status_t set_rows(transfer_target_t *target, const tac_adapter_fill_t *fill,
                             size_t rows) {
  driver_set_t set = set_of_element(fill, 0);
  set.count = fill->row_bytes / set.element_bytes;
  set.rows = rows;
  set.row_pitch = rows > 1 ? fill->row_pitch : fill->row_bytes;
  return step_set(target, &set);
}

static tac_status_t seed_by_sets(transfer_target_t *target, const tac_adapter_fill_t *fill,
                                 size_t *out_bytes) {
  const unsigned element_bytes = element_bytes_of(fill);
  if (element_bytes == fill->pattern_bytes) {
    *out_bytes = fill->row_bytes;
    return set_rows(target, fill, 1);
  }
  const size_t repeats = MIN(fill->row_bytes / fill->pattern_bytes, DRIVER_SEEDED_REPEATS);
  for (size_t offset = 0; offset < fill->pattern_bytes; offset += element_bytes) {
    driver_set_t set = set_of_element(fill, offset);
    set.rows = repeats;
    TRY(step_set(target, &set));
  }
  *out_bytes = repeats * fill->pattern_bytes;
  return TAC_OK;
}

// Waits, because the pattern may lie in pinned memory and is valid only during the call.
static tac_status_t seed_by_upload(transfer_target_t *target, const tac_adapter_fill_t *fill) {
  const tac_adapter_copy_t upload = {.destination = fill->destination,
                                     .source = fill->pattern,
                                     .row_bytes = fill->pattern_bytes,
                                     .rows = 1,
                                     .slices = 1};
  TRY(vendor_copy(&upload, target->stream));
  return DRIVER_CALL(stream_synchronize, target->stream);
}

static tac_status_t run_fill(transfer_target_t *target, const transfer_t *transfer) {
  const tac_adapter_fill_t *fill = &transfer->fill;
  if (transfer->manner == TRANSFER_BY_HOST) {
    TRY(DRIVER_CALL(stream_synchronize, target->stream));  // for the stamp of its start
    host_fill(fill);
    return TAC_OK;
  }

  size_t done = fill->pattern_bytes;
  if (transfer->uploads_pattern) {
    TRY(seed_by_upload(target, fill));
  } else if (is_one_set(target->device, fill)) {
    return set_rows(target, fill, fill->rows);
  } else {
    TRY(seed_by_sets(target, fill, &done));
  }
  for (tac_adapter_copy_t copy; strided_next_doubling(fill, &done, &copy);) {
    TRY(run_copy(target, &copy));
  }
  return TAC_OK;
}

tac_status_t transfer_run(const transfer_t *transfer, transfer_target_t *target) {
  return transfer->is_fill ? run_fill(target, transfer) : run_copy(target, &transfer->copy);
}
