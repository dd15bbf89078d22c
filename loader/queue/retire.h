// Takes a released queue apart, once its work is done.
#ifndef TACTUS_LOADER_QUEUE_RETIRE_H_
#define TACTUS_LOADER_QUEUE_RETIRE_H_

#include "queue/queue.h"

// Call when the caller's last reference has gone. Never waits for the device.
void queue_retire(tac_queue_t *queue);

#endif  // TACTUS_LOADER_QUEUE_RETIRE_H_
