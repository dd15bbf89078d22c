#include "engine/native_lock.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

typedef struct {
  const void *key[2];
  pthread_mutex_t lock;
  size_t user_count;
} entry_t;

static pthread_mutex_t entries_lock = PTHREAD_MUTEX_INITIALIZER;
static void *entries;  // A tsearch tree.

static int compare(const void *left, const void *right) {
  return memcmp(left, right, sizeof((entry_t *)0)->key);
}

tac_status_t native_lock_get(const tac_device_t *device, const void *handle,
                             pthread_mutex_t **out_lock) {
  entry_t *fresh = malloc(sizeof *fresh);
  if (!fresh) return OUT_OF_MEMORY("a native queue's lock");
  *fresh = (entry_t){{device, handle}, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, 0};
  pthread_mutex_lock(&entries_lock);
  entry_t **slot = tsearch(fresh, &entries, compare);
  entry_t *entry = slot ? *slot : NULL;
  if (entry) entry->user_count++;
  pthread_mutex_unlock(&entries_lock);
  if (entry != fresh) free(fresh);
  if (!entry) return OUT_OF_MEMORY("a native queue's lock");
  *out_lock = &entry->lock;
  return TAC_OK;
}

void native_lock_put(pthread_mutex_t *lock) {
  entry_t *entry = CONTAINER_OF(lock, entry_t, lock);
  pthread_mutex_lock(&entries_lock);
  if (--entry->user_count == 0) {
    tdelete(entry, &entries, compare);
    free(entry);
  }
  pthread_mutex_unlock(&entries_lock);
}
