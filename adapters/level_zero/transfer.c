#include "transfer.h"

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
  tac_adapter_copy_t part = *copy;
  part.slices = 1;
  for (size_t slice = 0; slice < copy->slices; slice++) {
    for (size_t row = 0; row < copy->rows; row += part.rows) {
      part.rows = smaller(rows_at_once, copy->rows - row);
      part.destination = (char *)copy->destination + slice * copy->destination_slice_pitch +
                         row * copy->destination_row_pitch;
      part.source = (const char *)copy->source + slice * copy->source_slice_pitch +
                    row * copy->source_row_pitch;
      TRY(append_single_copy(list, &part, NO_SYNC));
    }
  }
  return TAC_OK;
}

// The longest pattern of at most `bytes` that a native fill takes at `destination`.
static size_t native_pattern_bytes(const list_t *list, const void *destination, size_t bytes) {
  if (list->fills_bytewise) return 1;
  const size_t limit = smaller(bytes, list->device->compute.max_pattern_bytes);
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

static tac_status_t append_fill(list_t *list, void *destination, const void *pattern,
                                size_t pattern_bytes, size_t bytes, sync_t sync) {
  if (pattern_bytes > 1) list->pattern_count++;
  return LIST_APPEND(list, sync, zeCommandListAppendMemoryFill, destination, pattern, pattern_bytes,
                     bytes);
}

// Writes any pattern once, in pieces that native fills take. The driver copies each piece as it is
// appended, so nothing has to be staged.
static tac_status_t write_pattern(list_t *list, const tac_adapter_fill_t *fill) {
  for (size_t done = 0; done < fill->pattern_bytes;) {
    char *destination = (char *)fill->destination + done;
    const size_t bytes = native_pattern_bytes(list, destination, fill->pattern_bytes - done);
    TRY(append_fill(list, destination, (const char *)fill->pattern + done, bytes, bytes, NO_SYNC));
    done += bytes;
  }
  return TAC_OK;
}

// Makes `count` rows of the first, doubling them with each copy.
static tac_status_t repeat_row(list_t *list, void *first, size_t bytes, size_t pitch,
                               size_t count) {
  const bool packed = pitch == bytes;
  for (size_t done = 1; done < count;) {
    const size_t added = smaller(done, count - done);
    const tac_adapter_copy_t copy = {.destination = (char *)first + done * pitch,
                                     .source = first,
                                     .row_bytes = packed ? added * bytes : bytes,
                                     .rows = packed ? 1 : added,
                                     .slices = 1,
                                     .destination_row_pitch = pitch,
                                     .source_row_pitch = pitch};
    TRY(list_fence(list));
    TRY(transfer_copy(list, &copy, NO_SYNC));
    done += added;
  }
  return TAC_OK;
}

tac_status_t transfer_fill(list_t *list, const tac_adapter_fill_t *fill, sync_t sync) {
  const size_t pattern_bytes = fill->pattern_bytes;
  if (has_native_pattern(list, fill)) {
    TRY(append_fill(list, fill->destination, fill->pattern, pattern_bytes, fill->row_bytes, sync));
  } else {
    TRY(write_pattern(list, fill));
    TRY(repeat_row(list, fill->destination, pattern_bytes, pattern_bytes,
                   fill->row_bytes / pattern_bytes));
  }
  return repeat_row(list, fill->destination, fill->row_bytes, fill->row_pitch, fill->rows);
}
