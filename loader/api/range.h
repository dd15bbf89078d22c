// Ranges that their owner leaves open.
#ifndef TACTUS_LOADER_API_RANGE_H_
#define TACTUS_LOADER_API_RANGE_H_

#include "engine/range.h"

// For a queue that is released, or a thread that ends.
void range_close_all(range_t **innermost);

#endif  // TACTUS_LOADER_API_RANGE_H_
