#include "strided.h"

#include <sys/param.h>

static void tighten_pitches(tac_adapter_copy_t *copy) {
  if (copy->slices > 1) return;
  if (copy->rows == 1) copy->destination_row_pitch = copy->source_row_pitch = copy->row_bytes;
  copy->destination_slice_pitch = copy->rows * copy->destination_row_pitch;
  copy->source_slice_pitch = copy->rows * copy->source_row_pitch;
}

strided_walk_t strided_split(const tac_adapter_copy_t *whole, size_t max_rows, size_t max_slices) {
  return (strided_walk_t){.whole = whole, .max_rows = max_rows, .max_slices = max_slices};
}

bool strided_next(strided_walk_t *walk) {
  const tac_adapter_copy_t *whole = walk->whole;
  if (walk->slice == whole->slices || whole->rows == 0) return false;
  tac_adapter_copy_t *piece = &walk->piece;
  *piece = *whole;
  piece->destination = (char *)whole->destination + walk->slice * whole->destination_slice_pitch +
                       walk->row * whole->destination_row_pitch;
  piece->source = (const char *)whole->source + walk->slice * whole->source_slice_pitch +
                  walk->row * whole->source_row_pitch;
  piece->rows = MIN(walk->max_rows, whole->rows - walk->row);
  piece->slices = MIN(walk->max_slices, whole->slices - walk->slice);
  tighten_pitches(piece);

  walk->row += piece->rows;
  if (walk->row == whole->rows) {
    walk->row = 0;
    walk->slice += piece->slices;
  }
  return true;
}

bool strided_next_doubling(const tac_adapter_fill_t *fill, size_t *written_bytes,
                           tac_adapter_copy_t *out_copy) {
  const size_t whole_rows = *written_bytes / fill->row_bytes;
  if (whole_rows == fill->rows) return false;
  const size_t offset = whole_rows ? whole_rows * fill->row_pitch : *written_bytes;
  *out_copy = (tac_adapter_copy_t){
      .destination = (char *)fill->destination + offset,
      .source = fill->destination,
      .row_bytes = whole_rows ? fill->row_bytes : MIN(offset, fill->row_bytes - offset),
      .rows = whole_rows ? MIN(whole_rows, fill->rows - whole_rows) : 1,
      .slices = 1,
      .destination_row_pitch = fill->row_pitch,
      .source_row_pitch = fill->row_pitch,
      .destination_kind = fill->destination_kind,
      .source_kind = fill->destination_kind};
  tighten_pitches(out_copy);
  *written_bytes += out_copy->rows * out_copy->row_bytes;
  return true;
}
