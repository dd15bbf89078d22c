#include "freed_memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KEPT = 1 << 18, PATTERN = 0xa5 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // Guards these three.
static bool is_watching;
static unsigned char *kept[MAX_KEPT];
static size_t kept_count;

// C++'s two forms of `operator delete`.
__attribute__((visibility("default"))) void delete_object(void *object) __asm__("_ZdlPv");
__attribute__((visibility("default"))) void delete_sized(void *object,
                                                         size_t bytes) __asm__("_ZdlPvm");

void delete_object(void *object) {
  pthread_mutex_lock(&lock);
  const bool keeps = object && is_watching && kept_count < MAX_KEPT;
  if (keeps) kept[kept_count++] = memset(object, PATTERN, malloc_usable_size(object));
  pthread_mutex_unlock(&lock);
  if (!keeps) free(object);
}

void delete_sized(void *object, size_t bytes) {
  (void)bytes;
  delete_object(object);
}

void freed_memory_watch(void) {
  pthread_mutex_lock(&lock);
  is_watching = true;
  pthread_mutex_unlock(&lock);
}

size_t freed_memory_count_writes(void) {
  size_t count = 0;
  pthread_mutex_lock(&lock);
  for (is_watching = false; kept_count > 0; kept_count--) {
    unsigned char *object = kept[kept_count - 1];
    count += *object != PATTERN || memcmp(object, object + 1, malloc_usable_size(object) - 1) != 0;
    free(object);
  }
  pthread_mutex_unlock(&lock);
  return count;
}
