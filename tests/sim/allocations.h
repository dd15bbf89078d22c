// Counts and fails the heap allocations of the loader, the adapters and the UR plugins alone.
#ifndef TACTUS_TESTS_SIM_ALLOCATIONS_H
#define TACTUS_TESTS_SIM_ALLOCATIONS_H

#include <stdint.h>

#define ALLOCATIONS_NEVER_FAIL UINT64_MAX

// Starts counting from 0. The allocation numbered `failing` fails.
void allocations_watch(uint64_t failing);
// Since then, by all threads and by this one.
uint64_t allocations_count(void);
uint64_t allocations_thread_count(void);

#endif
