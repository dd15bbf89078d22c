// Small macros that all of the loader uses.
#ifndef TACTUS_LOADER_BASE_MACROS_H_
#define TACTUS_LOADER_BASE_MACROS_H_

#include <stddef.h>

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// A driver's launch pushes the loader out of the processor's caches, so a short, straight path
// matters. A HOT_PATH function has all that it calls compiled into it, across files, except what is
// OUT_OF_LINE.
#define HOT_PATH __attribute__((flatten, hot))
#define OUT_OF_LINE __attribute__((noinline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif  // TACTUS_LOADER_BASE_MACROS_H_
