// Stands in for the allocating functions, and tells their callers apart by return address. It is
// built without sanitizers, whose start-up allocates, and passes each call on to theirs if present.
#include "allocations.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define MUST_FAIL() must_fail(__builtin_return_address(0))
#define NEXT(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define DECLARE_NEXT(name, ...)                                         \
  EXPORT __attribute__((weak)) void *__interceptor_##name(__VA_ARGS__); \
  EXPORT void *__libc_##name(__VA_ARGS__)

DECLARE_NEXT(malloc, size_t size);
DECLARE_NEXT(calloc, size_t count, size_t size);
DECLARE_NEXT(realloc, void *block, size_t size);
DECLARE_NEXT(memalign, size_t alignment, size_t size);

static atomic_bool watching;
static _Atomic uint64_t count, failing_number;
static _Thread_local uint64_t thread_count;

void allocations_watch(uint64_t failing) {
  count = thread_count = 0;
  failing_number = failing;
  watching = true;
}

uint64_t allocations_count(void) {
  return count;
}

uint64_t allocations_thread_count(void) {
  return thread_count;
}

static bool must_fail(void *caller) {
  struct dl_find_object found;
  if (!watching || _dl_find_object(caller, &found) != 0) return false;
  const char *file = found.dlfo_link_map->l_name;
  if (!strstr(file, "/libtactus.so") && !strstr(file, "/libtactus_adapter_") &&
      !strstr(file, "/libur_adapter_"))
    return false;
  thread_count++;
  if (count++ != failing_number) return false;
  errno = ENOMEM;
  return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
EXPORT void *malloc(size_t size) {
  return MUST_FAIL() ? NULL : NEXT(malloc)(size);
}

EXPORT void *calloc(size_t elements, size_t size) {
  return MUST_FAIL() ? NULL : NEXT(calloc)(elements, size);
}

EXPORT void *realloc(void *block, size_t size) {
  return MUST_FAIL() ? NULL : NEXT(realloc)(block, size);
}

EXPORT void *reallocarray(void *block, size_t elements, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(elements, size, &bytes) || MUST_FAIL()) return NULL;
  return NEXT(realloc)(block, bytes);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
  return MUST_FAIL() ? NULL : NEXT(memalign)(alignment, size);
}

EXPORT char *strdup(const char *text) {
  char *copy = MUST_FAIL() ? NULL : NEXT(malloc)(strlen(text) + 1);
  return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
