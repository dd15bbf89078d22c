#include "host_transfer.h"

#include <string.h>

#include "strided.h"

void host_copy(const tac_adapter_copy_t *copy) {
  for (strided_walk_t walk = strided_split(copy, 1, 1); strided_next(&walk);) {
    memcpy(walk.piece.destination, walk.piece.source, copy->row_bytes);
  }
}

// Copies the filled start of the row onwards, doubling it for as long as it fits a cache.
static void fill_row(char *row, const tac_adapter_fill_t *fill) {
  size_t block = fill->pattern_bytes;
  memcpy(row, fill->pattern, block);
  for (size_t done = block; done < fill->row_bytes;) {
    size_t bytes = block < fill->row_bytes - done ? block : fill->row_bytes - done;
    memcpy(row + done, row, bytes);
    done += bytes;
    if (done <= 16 * 1024) block = done;
  }
}

void host_fill(const tac_adapter_fill_t *fill) {
  for (size_t row = 0; row < fill->rows; row++) {
    fill_row((char *)fill->destination + row * fill->row_pitch, fill);
  }
}
