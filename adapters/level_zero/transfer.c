#include "transfer.h"

#include "strided.h"

// A native region has 32-bit sizes, and Intel's driver works out its offsets in 32 bits too.
#define MAX_REGION_SPAN ((size_t)INT32_MAX)
// That driver fills in words, so a longer pattern is given only a destination aligned to one.
enum { FILL_WORD_BYTES = 4 };

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static size_t larger(size_t a, size_t b) {
  return a > b ? a : b;
}

static bool is_linear(const tac_adapter_copy_t *copy) {
  return copy->rows == 1 && copy->slices == 1;
}

static size_t widest_row_pitch(const tac_adapter_copy_t *copy) {
  return larger(copy->destination_row_pitch, copy->source_row_pitch);
}

bool transfer_copy_is_single(const tac_adapter_copy_t *copy) {
  if (is_linear(copy)) return true;
  if (widest_row_pitch(copy) > MAX_REGION_SPAN / copy->rows) return false;
  return copy->slices == 1 || larger(copy->destination_slice_pitch, copy->source_slice_pitch) <=
                                  MAX_REGION_SPAN / copy->slices;
}

static tac_status_t append_single_copy(list_t *list, const tac_adapter_copy_t *copy, sync_t sync) {
  if (is_linear(copy)) {
    return LIST_APPEND(list, sync, zeCommandListAppendMemoryCopy, copy->destination, copy->source,
                       copy->row_bytes);
  }
  const bool flat = copy->slices == 1;
  const ze_copy_region_t region = {.width = (uint32_t)copy->row_bytes,
                                   .height = (uint32_t)copy->rows,
                                   .depth = flat ? 0 : (uint32_t)copy->slices};
  return LIST_APPEND(list, sync, zeCommandListAppendMemoryCopyRegion, copy->destination, &region,
                     (uint32_t)copy->destination_row_pitch,
                     flat ? 0 : (uint32_t)copy->destination_slice_pitch, copy->source, &region,
                     (uint32_t)copy->source_row_pitch,
                     flat ? 0 : (uint32_t)copy->source_slice_pitch);
}

tac_status_t transfer_copy(list_t *list, const tac_adapter_copy_t *copy, sync_t sync) {
  if (transfer_copy_is_single(copy)) return append_single_copy(list, copy, sync);
  const size_t rows_at_once = larger(MAX_REGION_SPAN / widest_row_pitch(copy), 1);
  for (strided_walk_t walk = strided_split(copy, rows_at_once, 1); strided_next(&walk);) {
    TRY(append_single_copy(list, &walk.piece, NO_SYNC));
  }
  return TAC_OK;
}

// The longest pattern of at most `bytes` that a native fill takes at `destination`.
static size_t native_pattern_bytes(const list_t *list, const void *destination, size_t bytes) {
  const size_t limit = smaller(bytes, list->max_pattern_bytes);
  size_t size = 1;
  while (size <= limit / 2 && (uintptr_t)destination % smaller(size * 2, FILL_WORD_BYTES) == 0) {
    size *= 2;
  }
  return size;
}

static bool has_native_pattern(const list_t *list, const tac_adapter_fill_t *fill) {
  return native_pattern_bytes(list, fill->destination, fill->pattern_bytes) == fill->pattern_bytes;
}

bool transfer_fill_is_single(const list_t *list, const tac_adapter_fill_t *fill) {
  return fill->rows == 1 && has_native_pattern(list, fill);
}

// Writes any pattern once, in pieces that native fills take. The driver copies each piece as it is
// appended, so nothing has to be staged.
static tac_status_t write_pattern(list_t *list, const tac_adapter_fill_t *fill) {
  for (size_t done = 0; done < fill->pattern_bytes;) {
    char *destination = (char *)fill->destination + done;
    const size_t bytes = native_pattern_bytes(list, destination, fill->pattern_bytes - done);
    TRY(list_fill(list, destination, (const char *)fill->pattern + done, bytes, bytes, NO_SYNC));
    done += bytes;
  }
  return TAC_OK;
}

tac_status_t transfer_fill(list_t *list, const tac_adapter_fill_t *fill, sync_t sync) {
  const bool is_native = has_native_pattern(list, fill);
  size_t written_bytes = is_native ? fill->row_bytes : fill->pattern_bytes;
  TRY(is_native ? list_fill(list, fill->destination, fill->pattern, fill->pattern_bytes,
                            fill->row_bytes, sync)
                : write_pattern(list, fill));
  for (tac_adapter_copy_t copy; strided_next_doubling(fill, &written_bytes, &copy);) {
    TRY(list_fence(list));
    TRY(transfer_copy(list, &copy, NO_SYNC));
  }
  return TAC_OK;
}
