// The allocations of all drivers, in a tree ordered by address.
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "handle.h"
#include "support.h"

// Only the start of a large allocation is made garbage, so that the rest costs no pages.
enum { MIN_ALIGNMENT = 256, GARBAGE = 0xCD, GARBAGE_SIZE = 1 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards both of these
static void *allocations;
static uint64_t last_id;

static size_t extent(const sim_allocation *allocation) {
  return allocation->size ? allocation->size : 1;
}

// Ranges that overlap are equal.
static int compare(const void *first, const void *second) {
  const sim_allocation *a = first;
  const sim_allocation *b = second;
  if ((uintptr_t)a->base < (uintptr_t)b->base) {
    return (uintptr_t)b->base - (uintptr_t)a->base < extent(a) ? 0 : -1;
  }
  return (uintptr_t)a->base - (uintptr_t)b->base < extent(b) ? 0 : 1;
}

static sim_allocation *find(const void *pointer) {
  const sim_allocation key = {.base = (void *)pointer};
  sim_allocation **node = tfind(&key, &allocations, compare);
  return node ? *node : NULL;
}

static bool remember(sim_allocation wanted) {
  pthread_mutex_lock(&lock);
  wanted.id = ++last_id;
  const bool is_free = !tfind(&wanted, &allocations, compare);
  if (is_free && !tsearch(sim_duplicate(&wanted, sizeof wanted), &allocations, compare)) abort();
  pthread_mutex_unlock(&lock);
  if (is_free) sim_object_count_created(SIM_OBJECT_MEMORY);
  return is_free;
}

void *sim_memory_allocate(sim_memory_kind kind, sim_device *device, const void *owner, size_t size,
                          size_t alignment) {
  sim_allocation wanted = {.size = size, .kind = kind, .device = device, .owner = owner};
  if (alignment < MIN_ALIGNMENT) alignment = MIN_ALIGNMENT;
  if (posix_memalign(&wanted.base, alignment, extent(&wanted)) != 0) return NULL;
  memset(wanted.base, GARBAGE, size < GARBAGE_SIZE ? size : GARBAGE_SIZE);
  if (!remember(wanted)) abort();  // An adopted range was freed before it was forgotten.
  if (device && kind == SIM_MEMORY_DEVICE) device->memory_used += size;
  return wanted.base;
}

bool sim_memory_adopt(const sim_allocation *range) {
  sim_allocation wanted = *range;
  wanted.is_adopted = true;
  return remember(wanted);
}

static bool drop(void *base, bool is_adopted) {
  pthread_mutex_lock(&lock);
  sim_allocation *allocation = find(base);
  const bool found = allocation && allocation->base == base && allocation->is_adopted == is_adopted;
  if (found) tdelete(allocation, &allocations, compare);
  pthread_mutex_unlock(&lock);
  if (!found) return false;

  if (!is_adopted && allocation->device && allocation->kind == SIM_MEMORY_DEVICE) {
    allocation->device->memory_used -= allocation->size;
  }
  sim_object_count_destroyed(SIM_OBJECT_MEMORY);
  if (!is_adopted) free(base);
  free(allocation);
  return true;
}

bool sim_memory_free(void *base) {
  return drop(base, false);
}

bool sim_memory_forget(void *base) {
  return drop(base, true);
}

static void match_owner(const void *node, VISIT visit, void *wanted) {
  (void)visit;
  const sim_allocation *each = *(sim_allocation *const *)node;
  if (each->owner == ((sim_allocation *)wanted)->owner) *(sim_allocation *)wanted = *each;
}

void sim_memory_free_all(const void *owner) {
  sim_allocation found;
  do {
    found = (sim_allocation){.owner = owner};
    pthread_mutex_lock(&lock);
    twalk_r(allocations, match_owner, &found);
    pthread_mutex_unlock(&lock);
  } while (drop(found.base, found.is_adopted));
}

bool sim_memory_find(const void *pointer, sim_allocation *out_allocation) {
  pthread_mutex_lock(&lock);
  const sim_allocation *allocation = find(pointer);
  if (allocation) *out_allocation = *allocation;
  pthread_mutex_unlock(&lock);
  return allocation != NULL;
}

size_t sim_memory_used(const sim_device *device) {
  return device->memory_used;
}
