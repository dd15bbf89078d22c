// The copy engines.
#ifndef TACTUS_SIM_HSA_COPIES_H
#define TACTUS_SIM_HSA_COPIES_H

#include "base.h"

struct Box {  // one side of a strided copy
  char *start;
  size_t row_pitch, slice_pitch;
};

void copy_box(Box to, Box from, size_t row_bytes, size_t rows, size_t slices);

#endif  // TACTUS_SIM_HSA_COPIES_H
