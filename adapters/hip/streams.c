// The streams of lanes. HIP puts a new stream on the least used of four hardware queues, for
// good. Once streams have gone one by one, two new lanes can both get the same, and independent
// work waits behind a long kernel. So they come and go in sets of four, one on each.
#include <pthread.h>
#include <stdlib.h>

#include "stream/device.h"

enum { SET_SIZE = 4 };

typedef struct stream_set {
  struct stream_set *next;
  const tac_adapter_device_t *device;
  int priority;
  unsigned size, taken, given_back;
  hipStream_t streams[SET_SIZE];
} stream_set_t;

// Guards the list, which has the sets with streams yet to be taken, and the counts of all sets.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static stream_set_t *open_sets;

// The link to that set, or the list's end.
static stream_set_t **find_open(const tac_adapter_device_t *device, int priority) {
  stream_set_t **link = &open_sets;
  while (*link && ((*link)->device != device || (*link)->priority != priority)) {
    link = &(*link)->next;
  }
  return link;
}

static void destroy_set(stream_set_t *set) {
  for (unsigned i = 0; i < set->size; i++) {
    CLEAN_UP_ON_DEVICE(set->device, stream_destroy, set->streams[i]);
  }
  free(set);
}

static tac_status_t create_set(const tac_adapter_device_t *device, int priority,
                               stream_set_t **out_set) {
  stream_set_t *set = malloc(sizeof *set);
  if (!set) return ADAPTER_OUT_OF_MEMORY("a lane");
  *set = (stream_set_t){.device = device, .priority = priority};
  for (; set->size < SET_SIZE; set->size++) {
    const tac_status_t status =
        DRIVER_CALL(stream_create, &set->streams[set->size], hipStreamNonBlocking, priority);
    if (status != TAC_OK) {
      destroy_set(set);
      return status;
    }
  }
  *out_set = set;
  return TAC_OK;
}

tac_status_t vendor_take_stream(const tac_adapter_device_t *device, int priority,
                                hipStream_t *out_stream, void **out_token) {
  pthread_mutex_lock(&lock);
  stream_set_t **link = find_open(device, priority);
  const tac_status_t status = *link ? TAC_OK : create_set(device, priority, link);
  stream_set_t *set = *link;
  if (set) {
    *out_token = set;
    *out_stream = set->streams[set->taken++];
    if (set->taken == set->size) *link = set->next;
  }
  pthread_mutex_unlock(&lock);
  return status;
}

void vendor_give_back_stream(const tac_adapter_device_t *device, hipStream_t stream, void *token) {
  (void)stream;
  stream_set_t *set = token;
  pthread_mutex_lock(&lock);
  const bool is_last = ++set->given_back == set->taken;
  if (is_last && set->taken < set->size) *find_open(device, set->priority) = set->next;
  pthread_mutex_unlock(&lock);
  if (is_last) destroy_set(set);
}
