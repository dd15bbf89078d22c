// What HIP remembers of an object and CUDA does not tell.
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "forward.h"

typedef struct {
  const void *object;
  note_t note;
} entry_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *entries;

static int compare(const void *first, const void *second) {
  const uintptr_t a = (uintptr_t)((const entry_t *)first)->object;
  const uintptr_t b = (uintptr_t)((const entry_t *)second)->object;
  return (a > b) - (a < b);
}

static entry_t *find(const void *object) {
  entry_t **found = tfind(&(entry_t){.object = object}, &entries, compare);
  return found ? *found : NULL;
}

void note_create(const void *object) {
  entry_t *entry = malloc(sizeof *entry);
  if (!entry) return;
  *entry = (entry_t){.object = object};
  pthread_mutex_lock(&lock);
  entry_t **kept = tsearch(entry, &entries, compare);
  if (kept) (*kept)->note = entry->note;
  if (!kept || *kept != entry) free(entry);
  pthread_mutex_unlock(&lock);
}

void note_set(const void *object, note_t note) {
  pthread_mutex_lock(&lock);
  entry_t *entry = find(object);
  if (entry) entry->note = note;
  pthread_mutex_unlock(&lock);
}

note_t note_get(const void *object) {
  pthread_mutex_lock(&lock);
  const entry_t *entry = find(object);
  const note_t note = entry ? entry->note : (note_t){0};
  pthread_mutex_unlock(&lock);
  return note;
}

void note_destroy(const void *object) {
  pthread_mutex_lock(&lock);
  entry_t *entry = find(object);
  if (entry) tdelete(entry, &entries, compare);
  pthread_mutex_unlock(&lock);
  free(entry);
}
