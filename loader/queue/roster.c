#include "queue/roster.h"

#include <stdlib.h>

typedef struct {
  pthread_mutex_t lock;  // Guards the list.
  tac_queue_t *first;
} roster_t;

DEFINE_DEVICE_PART(roster_of, roster_t, DEVICE_PART_QUEUES)

void roster_add(tac_queue_t *queue) {
  roster_t *roster = roster_of(queue->device);
  pthread_mutex_lock(&roster->lock);
  queue->link = (queue_link_t){.next = roster->first};
  if (roster->first) roster->first->link.previous = queue;
  roster->first = queue;
  pthread_mutex_unlock(&roster->lock);
}

void roster_remove(tac_queue_t *queue) {
  roster_t *roster = roster_of(queue->device);
  pthread_mutex_lock(&roster->lock);
  queue_link_t link = queue->link;
  *(link.previous ? &link.previous->link.next : &roster->first) = link.next;
  if (link.next) link.next->link.previous = link.previous;
  pthread_mutex_unlock(&roster->lock);
}

tac_status_t roster_list(tac_device_t *device, tac_queue_t ***out_queues, size_t *out_count) {
  roster_t *roster = roster_of(device);
  pthread_mutex_lock(&roster->lock);
  size_t count = 0;
  for (const tac_queue_t *queue = roster->first; queue; queue = queue->link.next) count++;
  tac_queue_t **queues = malloc((count + 1) * sizeof *queues);
  count = 0;
  for (tac_queue_t *queue = roster->first; queues && queue; queue = queue->link.next) {
    handle_ref(&queue->handle, REF_INTERNAL);
    queues[count++] = queue;
  }
  pthread_mutex_unlock(&roster->lock);
  *out_queues = queues;
  *out_count = count;
  return queues ? TAC_OK : OUT_OF_MEMORY("the list of a device's queues");
}
