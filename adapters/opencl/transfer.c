#include "transfer.h"

#include "device.h"
#include "row_kernel.h"
#include "strided.h"

// Up to this size a pattern is written by fills of its pieces, which take it by value.
#define MAX_PIECEWISE_PATTERN_BYTES 1024

// A GPU's driver may stage pageable memory inside the call, which then waits for the queue or reads
// the memory before earlier commands have written it.
static bool copy_may_block(tac_adapter_device_t *device, const tac_adapter_copy_t *copy) {
  return device->info.type != TAC_DEVICE_CPU &&
         (ocl_memory_kind(device, copy->source, copy->source_kind) == TAC_MEMORY_UNKNOWN ||
          ocl_memory_kind(device, copy->destination, copy->destination_kind) == TAC_MEMORY_UNKNOWN);
}

static tac_status_t copy_rows(ocl_sequence_t *sequence, tac_adapter_kernel_t *row_kernel,
                              const tac_adapter_copy_t *copy) {
  if (row_kernel) return ocl_row_kernel_copy(sequence, row_kernel, copy);
  for (strided_walk_t walk = strided_split(copy, 1, 1); strided_next(&walk);) {
    TRY(ocl_sequence_copy(sequence, walk.piece.destination, walk.piece.source, copy->row_bytes));
  }
  return TAC_OK;
}

tac_status_t ocl_transfer_copy(ocl_sequence_t *sequence, const tac_adapter_copy_t *copy) {
  if (copy_may_block(sequence->device, copy) && !sequence->may_block) return TAC_NOT_READY;
  tac_adapter_kernel_t *row_kernel = NULL;
  tac_status_t status = ocl_row_kernel_find(sequence, copy, &row_kernel);
  return status == TAC_OK ? copy_rows(sequence, row_kernel, copy) : status;
}

// The largest pattern that the driver can write at `address`, within `bytes`.
static size_t largest_piece(const void *address, size_t bytes) {
  size_t piece = OCL_MAX_PATTERN_BYTES;
  while (piece > bytes || (uintptr_t)address % piece != 0) piece /= 2;
  return piece;
}

static tac_status_t write_pattern_in_pieces(ocl_sequence_t *sequence,
                                            const tac_adapter_fill_t *fill) {
  tac_status_t status = TAC_OK;
  for (size_t done = 0, piece = 0; status == TAC_OK && done < fill->pattern_bytes; done += piece) {
    char *at = (char *)fill->destination + done;
    piece = largest_piece(at, fill->pattern_bytes - done);
    status = ocl_sequence_fill(sequence, at, (const char *)fill->pattern + done, piece, piece);
  }
  return status;
}

// Waits, since the pattern is valid only during the call.
static tac_status_t copy_pattern(ocl_sequence_t *sequence, const tac_adapter_fill_t *fill) {
  if (!sequence->may_block) return TAC_NOT_READY;
  tac_status_t status =
      ocl_sequence_copy(sequence, fill->destination, fill->pattern, fill->pattern_bytes);
  return status == TAC_OK ? OCL_CALL(clFinish, sequence->queue) : status;
}

// Where the driver cannot, writes the pattern once and doubles what is there until the row is full.
static tac_status_t fill_first_row(ocl_sequence_t *sequence, const tac_adapter_fill_t *fill) {
  char *row = fill->destination;
  bool fillable =
      ocl_memory_kind(sequence->device, row, fill->destination_kind) != TAC_MEMORY_UNKNOWN;
  if (fillable && largest_piece(row, fill->pattern_bytes) == fill->pattern_bytes) {
    return ocl_sequence_fill(sequence, row, fill->pattern, fill->pattern_bytes, fill->row_bytes);
  }
  tac_status_t status = fillable && fill->pattern_bytes <= MAX_PIECEWISE_PATTERN_BYTES
                            ? write_pattern_in_pieces(sequence, fill)
                            : copy_pattern(sequence, fill);
  tac_adapter_fill_t first_row = *fill;
  first_row.rows = 1;
  tac_adapter_copy_t copy;
  size_t written = fill->pattern_bytes;
  while (status == TAC_OK && strided_next_doubling(&first_row, &written, &copy)) {
    status = ocl_sequence_copy(sequence, copy.destination, copy.source, copy.row_bytes);
  }
  return status;
}

tac_status_t ocl_transfer_fill(ocl_sequence_t *sequence, const tac_adapter_fill_t *fill) {
  const tac_adapter_copy_t other_rows = {
      .destination = (char *)fill->destination + fill->row_pitch,
      .source = fill->destination,  // With a pitch of 0, for every row.
      .row_bytes = fill->row_bytes,
      .rows = fill->rows - 1,
      .slices = 1,
      .destination_row_pitch = fill->row_pitch,
      .destination_kind = fill->destination_kind,
      .source_kind = fill->destination_kind,
  };
  tac_adapter_kernel_t *row_kernel = NULL;
  tac_status_t status = ocl_row_kernel_find(sequence, &other_rows, &row_kernel);
  if (status == TAC_OK) status = fill_first_row(sequence, fill);
  return status == TAC_OK ? copy_rows(sequence, row_kernel, &other_rows) : status;
}

tac_status_t ocl_transfer_prefetch(ocl_sequence_t *sequence,
                                   const tac_adapter_prefetch_t *prefetch) {
  const tac_adapter_device_t *device = sequence->device;
  const void *pointer = prefetch->pointer;
  if (ocl_device_can(device, TAC_CAP_UNIFIED_MEMORY)) return ocl_sequence_mark(sequence);
  if (device->uses_usm && device->platform->clEnqueueMigrateMemINTEL) {
    cl_int error = device->platform->clEnqueueMigrateMemINTEL(
        sequence->queue, pointer, prefetch->bytes, 0, OCL_SEQUENCE_EVENTS(sequence));
    return ocl_sequence_advance(sequence, "clEnqueueMigrateMemINTEL", error);
  }
  if (!device->uses_usm && device->version >= 210 && ocl.clEnqueueSVMMigrateMem) {
    cl_int error = ocl.clEnqueueSVMMigrateMem(sequence->queue, 1, &pointer, &prefetch->bytes, 0,
                                              OCL_SEQUENCE_EVENTS(sequence));
    return ocl_sequence_advance(sequence, "clEnqueueSVMMigrateMem", error);
  }
  return ocl_sequence_mark(sequence);
}
