// Memory pools and their allocations.
#ifndef TACTUS_SIM_HSA_MEMORY_H
#define TACTUS_SIM_HSA_MEMORY_H

#include "base.h"

size_t free_gpu_bytes();

#endif  // TACTUS_SIM_HSA_MEMORY_H
