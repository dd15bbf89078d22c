// Breaks copies and fills into the copies that a driver can make.
#ifndef TACTUS_ADAPTERS_COMMON_STRIDED_H_
#define TACTUS_ADAPTERS_COMMON_STRIDED_H_

#include <tactus/adapter.h>

// A walk over a copy:
//
//   for (strided_walk_t walk = strided_split(copy, 1, 1); strided_next(&walk);) use(&walk.piece);
typedef struct {
  tac_adapter_copy_t piece;  // a pitch that it does not use is as small as it can be
  const tac_adapter_copy_t *whole;
  size_t max_rows, max_slices;
  size_t row, slice;  // where the next piece starts
} strided_walk_t;

// Into pieces of at most so many rows and slices; both are at least 1. `whole` must outlive the
// walk, and has no piece if it has no rows.
strided_walk_t strided_split(const tac_adapter_copy_t *whole, size_t max_rows, size_t max_slices);

// Moves on to the next piece. False after the last.
bool strided_next(strided_walk_t *walk);

// Completes a fill whose first `*written_bytes` are there, by copies that each double what is
// written: along the first row, then row by row. Start with whole patterns of the first row, and
// run each copy after the one before. False once the fill is whole.
bool strided_next_doubling(const tac_adapter_fill_t *fill, size_t *written_bytes,
                           tac_adapter_copy_t *out_copy);

#endif  // TACTUS_ADAPTERS_COMMON_STRIDED_H_
