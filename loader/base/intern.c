#include "base/intern.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *left, const void *right) {
  return strcmp(left, right);
}

const char *intern(const char *name) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static void *names;
  pthread_mutex_lock(&lock);
  char **slot = tfind(name, &names, compare_names);
  if (!slot) {
    char *copy = strdup(name);
    slot = copy ? tsearch(copy, &names, compare_names) : NULL;
    if (!slot) free(copy);
  }
  const char *interned = slot ? *slot : NULL;
  pthread_mutex_unlock(&lock);
  return interned;
}
