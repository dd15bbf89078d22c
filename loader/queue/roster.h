// A device's queues: released ones too, until their work is done. The active ones are those that
// may have unfinished work, so that idle queues cost nothing when the device's work is looked for.
#ifndef TACTUS_LOADER_QUEUE_ROSTER_H_
#define TACTUS_LOADER_QUEUE_ROSTER_H_

#include "queue/queue.h"

void roster_add(tac_queue_t *queue);

// These need the queue's lock.
void roster_remove(tac_queue_t *queue);

static inline bool roster_is_active(const tac_queue_t *queue) {
  return queue->links[ROSTER_ACTIVE].is_listed;
}

// Call before work is put on the queue, and once it is known to have none.
void roster_set_active(tac_queue_t *queue, bool is_active);

// With a reference, or NULL.
tac_queue_t *roster_first_active(tac_device_t *device);

// Gives the queues of a list, each with a reference, in an array from malloc; or NULL for none.
tac_status_t roster_list(tac_device_t *device, roster_list_t list, tac_queue_t ***out_queues,
                         size_t *out_count);

#endif  // TACTUS_LOADER_QUEUE_ROSTER_H_
