#include "host_transfer.h"

#include <string.h>

void host_copy(const tac_adapter_copy_t *copy) {
  for (size_t slice = 0; slice < copy->slices; slice++) {
    char *to = (char *)copy->destination + slice * copy->destination_slice_pitch;
    const char *from = (const char *)copy->source + slice * copy->source_slice_pitch;
    for (size_t row = 0; row < copy->rows; row++) {
      memcpy(to + row * copy->destination_row_pitch, from + row * copy->source_row_pitch,
             copy->row_bytes);
    }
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
