// Chooses the lane for a command of an out-of-order queue, so that it waits as little as can be for
// commands that it does not depend on. Hold the queue's lock.
#ifndef TACTUS_LOADER_QUEUE_CHOICE_H_
#define TACTUS_LOADER_QUEUE_CHOICE_H_

#include "queue/queue.h"

// Adds a lane if need be.
tac_status_t choice_make(tac_queue_t *queue, const lane_work_t *work, berth_t **out_berth);

// Takes note of work that is about to go to that berth, chosen or not. Returns whether it may be
// held back for any time.
bool choice_note(const tac_queue_t *queue, berth_t *berth, const lane_work_t *work);

#endif  // TACTUS_LOADER_QUEUE_CHOICE_H_
