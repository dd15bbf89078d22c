// Sees a write to a C++ object that was deleted, by a library that no sanitizer is built into. The
// program must export its symbols.
#ifndef TACTUS_TESTS_LEVEL_ZERO_FREED_MEMORY_H_
#define TACTUS_TESTS_LEVEL_ZERO_FREED_MEMORY_H_

#include <stddef.h>

// From now on such objects are filled with a pattern and kept.
void freed_memory_watch(void);
// Frees them, and says in how many the pattern has changed.
size_t freed_memory_count_writes(void);

#endif  // TACTUS_TESTS_LEVEL_ZERO_FREED_MEMORY_H_
