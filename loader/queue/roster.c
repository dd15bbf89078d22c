#include "queue/roster.h"

#include <stdlib.h>

typedef struct {
  pthread_mutex_t lock;  // Guards the lists.
  tac_queue_t *first[ROSTER_LIST_COUNT];
  size_t count[ROSTER_LIST_COUNT];
} roster_t;

DEFINE_DEVICE_PART(roster_of, roster_t, DEVICE_PART_QUEUES)

static void set_listed(tac_queue_t *queue, roster_list_t list, bool is_listed) {
  queue_link_t *link = &queue->links[list];
  if (link->is_listed == is_listed) return;
  roster_t *roster = roster_of(queue->device);
  tac_queue_t **first = &roster->first[list];
  pthread_mutex_lock(&roster->lock);
  if (is_listed) {
    link->previous = NULL;
    link->next = *first;
    if (*first) (*first)->links[list].previous = queue;
    *first = queue;
    roster->count[list]++;
  } else {
    *(link->previous ? &link->previous->links[list].next : first) = link->next;
    if (link->next) link->next->links[list].previous = link->previous;
    roster->count[list]--;
  }
  link->is_listed = is_listed;
  pthread_mutex_unlock(&roster->lock);
}

void roster_add(tac_queue_t *queue) {
  set_listed(queue, ROSTER_ACTIVE, queue->is_wrapped);
  set_listed(queue, ROSTER_ALL, true);
}

void roster_remove(tac_queue_t *queue) {
  set_listed(queue, ROSTER_ACTIVE, false);
  set_listed(queue, ROSTER_ALL, false);
}

void roster_set_active(tac_queue_t *queue, bool is_active) {
  set_listed(queue, ROSTER_ACTIVE, is_active);
}

tac_queue_t *roster_first_active(tac_device_t *device) {
  roster_t *roster = roster_of(device);
  pthread_mutex_lock(&roster->lock);
  tac_queue_t *queue = roster->first[ROSTER_ACTIVE];
  if (queue) handle_ref(&queue->handle, REF_INTERNAL);
  pthread_mutex_unlock(&roster->lock);
  return queue;
}

tac_status_t roster_list(tac_device_t *device, roster_list_t list, tac_queue_t ***out_queues,
                         size_t *out_count) {
  roster_t *roster = roster_of(device);
  pthread_mutex_lock(&roster->lock);
  size_t wanted = roster->count[list];
  tac_queue_t **queues = wanted > 0 ? malloc(wanted * sizeof *queues) : NULL;
  size_t count = 0;
  for (tac_queue_t *queue = roster->first[list]; queues && queue; queue = queue->links[list].next) {
    handle_ref(&queue->handle, REF_INTERNAL);
    queues[count++] = queue;
  }
  pthread_mutex_unlock(&roster->lock);
  *out_queues = queues;
  *out_count = count;
  return count == wanted ? TAC_OK : OUT_OF_MEMORY("the list of a device's queues");
}
