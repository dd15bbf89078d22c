// Handles and the counts of native objects.
#include <pthread.h>
#include <string.h>

#include "handle.h"
#include "support.h"

// A handle holds its slot's generation above the slot's index. The low bits are zero, as in a
// pointer, and generations start at 1, so that no small constant is a handle.
enum { ALIGNMENT_BITS = 4, GENERATION_SHIFT = 32 };

typedef struct slot {
  void *object;
  const char *type;  // NULL while free
  sim_object_kind kind;
  uint32_t generation;
  uint32_t next_free;
} slot;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards the slots
static slot *slots;
static uint32_t slot_count;
static uint32_t first_free;  // slot_count if there is none

static _Atomic uint64_t live[SIM_OBJECT_ANY + 1], created[SIM_OBJECT_ANY + 1];

void sim_object_count_created(sim_object_kind kind) {
  if (kind == SIM_OBJECT_ANY) return;
  live[kind]++;
  live[SIM_OBJECT_ANY]++;
  created[kind]++;
  created[SIM_OBJECT_ANY]++;
}

void sim_object_count_destroyed(sim_object_kind kind) {
  if (kind == SIM_OBJECT_ANY) return;
  live[kind]--;
  live[SIM_OBJECT_ANY]--;
}

uint64_t sim_object_live_count(sim_object_kind kind) {
  return live[kind];
}

uint64_t sim_object_created_count(sim_object_kind kind) {
  return created[kind];
}

static void grow(void) {
  const uint32_t count = slot_count ? slot_count * 2 : 256;
  slots = sim_reallocate(slots, count * sizeof *slots);
  for (uint32_t i = slot_count; i < count; i++) {
    slots[i] = (slot){.generation = 1, .next_free = i + 1};
  }
  slot_count = count;
}

void *sim_handle_create(sim_object_kind kind, const char *type, void *object) {
  pthread_mutex_lock(&lock);
  if (first_free == slot_count) grow();
  const uintptr_t index = first_free;
  slot *taken = &slots[index];
  first_free = taken->next_free;
  taken->object = object;
  taken->type = type;
  taken->kind = kind;
  const uintptr_t bits = (uintptr_t)taken->generation << GENERATION_SHIFT | index << ALIGNMENT_BITS;
  pthread_mutex_unlock(&lock);
  sim_object_count_created(kind);
  return (void *)bits;
}

static slot *find(const void *handle, const char *type) {
  const uint32_t index = (uint32_t)(uintptr_t)handle >> ALIGNMENT_BITS;
  const uintptr_t generation = (uintptr_t)handle >> GENERATION_SHIFT;
  if (index >= slot_count || generation == 0 || generation > slots[index].generation) {
    sim_misuse("%p is no %s", handle, type);
  } else if (generation < slots[index].generation || !slots[index].type) {
    sim_misuse("the %s %p was destroyed", type, handle);
  } else if (slots[index].type != type && strcmp(slots[index].type, type) != 0) {
    sim_misuse("the %s %p is no %s", slots[index].type, handle, type);
  } else {
    return &slots[index];
  }
  return NULL;
}

void *sim_handle_get(const void *handle, const char *type) {
  pthread_mutex_lock(&lock);
  const slot *found = find(handle, type);
  void *object = found ? found->object : NULL;
  pthread_mutex_unlock(&lock);
  return object;
}

void *sim_handle_destroy(const void *handle, const char *type) {
  void *object = NULL;
  pthread_mutex_lock(&lock);
  slot *found = find(handle, type);
  if (found) {
    object = found->object;
    sim_object_count_destroyed(found->kind);
    *found = (slot){.generation = found->generation + 1, .next_free = first_free};
    first_free = (uint32_t)(found - slots);
  }
  pthread_mutex_unlock(&lock);
  return object;
}
