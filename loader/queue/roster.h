// A device's queues: released ones too, until their work is done.
#ifndef TACTUS_LOADER_QUEUE_ROSTER_H_
#define TACTUS_LOADER_QUEUE_ROSTER_H_

#include "queue/queue.h"

void roster_add(tac_queue_t *queue);
void roster_remove(tac_queue_t *queue);

// Gives the queues, each with a reference, in an array from malloc.
tac_status_t roster_list(tac_device_t *device, tac_queue_t ***out_queues, size_t *out_count);

#endif  // TACTUS_LOADER_QUEUE_ROSTER_H_
