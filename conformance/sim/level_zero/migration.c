#include "migration.h"

#include <pthread.h>

enum { MAX_WATCHED_BYTES = 4 << 20, MAX_WATCHED = 8 };

typedef struct watched {
  uint64_t id;  // 0 if this is free
  void *bytes;  // as they went to the device
} watched;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards all of these
static watched moved[MAX_WATCHED];
static size_t running_count;

static void forget_all(void) {
  for (size_t i = 0; i < MAX_WATCHED; i++) {
    free(moved[i].bytes);
    moved[i] = (watched){0};
  }
}

static watched *find(uint64_t id) {
  for (size_t i = 0; i < MAX_WATCHED; i++) {
    if (moved[i].id == id) return &moved[i];
  }
  return NULL;
}

// What any other command writes could not be told from what the host does.
void migration_note_start(void) {
  pthread_mutex_lock(&lock);
  if (running_count++ > 0) forget_all();
  pthread_mutex_unlock(&lock);
}

void migration_note_end(void) {
  pthread_mutex_lock(&lock);
  running_count--;
  forget_all();
  pthread_mutex_unlock(&lock);
}

void migration_move_to_device(const device *user, const memory_use *use) {
  sim_allocation allocation;
  if (use->kind != SIM_MEMORY_SHARED || device_migrates_by_page(user) ||
      !sim_memory_find(use->pointer, &allocation) || allocation.size > MAX_WATCHED_BYTES) {
    return;
  }
  pthread_mutex_lock(&lock);
  watched *place = running_count == 0 && !find(use->id) ? find(0) : NULL;
  if (place) *place = (watched){use->id, sim_duplicate(allocation.base, allocation.size)};
  pthread_mutex_unlock(&lock);
}

void *migration_begin_use(const memory_use *use) {
  sim_allocation allocation;
  if (use->kind != SIM_MEMORY_SHARED || !sim_memory_find(use->pointer, &allocation)) return NULL;
  void *on_host = NULL;
  pthread_mutex_lock(&lock);
  const watched *found = find(use->id);
  if (found && memcmp(found->bytes, allocation.base, allocation.size) != 0) {
    sim_misuse("the host took back the whole allocation at %p while a kernel had yet to use it",
               allocation.base);
    on_host = sim_duplicate(allocation.base, allocation.size);
    memcpy(allocation.base, found->bytes, allocation.size);
  }
  pthread_mutex_unlock(&lock);
  return on_host;
}

void migration_end_use(const memory_use *use, void *on_host) {
  sim_allocation allocation;
  if (on_host && sim_memory_find(use->pointer, &allocation)) {
    memcpy(allocation.base, on_host, allocation.size);
  }
  free(on_host);
}
