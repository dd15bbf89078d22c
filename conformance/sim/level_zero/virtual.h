// Virtual memory: what the rest of the driver needs of it.
#ifndef TACTUS_SIM_LEVEL_ZERO_VIRTUAL_H
#define TACTUS_SIM_LEVEL_ZERO_VIRTUAL_H

#include "driver.h"

// The `owner` of each of this driver's allocations and mappings.
typedef struct record {
  const context *in;
  const device *home;            // NULL for host memory
  _Atomic unsigned resident_on;  // a bit for each root device
} record;

// The mapping that holds `pointer`, as an allocation. False if there is none.
bool virtual_find(const void *pointer, sim_allocation *out_mapping);
// Whether mappings that adjoin cover the range.
bool virtual_covers(const void *pointer, size_t bytes);
// The bytes of physical memory that the device has handed out.
size_t virtual_used(const sim_device *hardware);

#endif
