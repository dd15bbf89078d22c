// All the work enqueued so far on a device, whatever the queue: waiting for it, and acting after
// it. Hold no lock.
#ifndef TACTUS_LOADER_QUEUE_WORK_H_
#define TACTUS_LOADER_QUEUE_WORK_H_

#include "device/device.h"

// On a lost device there is nothing to wait for.
tac_status_t device_finish(tac_device_t *device);

// Runs the job after that work: at once if there is none, else on a worker. Never waits and never
// fails: if the work cannot be tracked now, a later call takes the job along. At exit it is not
// run.
void device_clean_up_after_work(tac_device_t *device, job_t *job);

// An event without a device that ends after that work, with a caller's reference.
tac_status_t device_mark_work(tac_device_t *device, tac_event_t **out_event);

// Other clean-up that waits for work is counted between these.
void device_begin_clean_up(tac_device_t *device);
void device_end_clean_up(tac_device_t *device);

// Waits for that work, and for all clean-up that follows it.
tac_status_t device_finish_and_clean_up(tac_device_t *device);

// Calls `visit` for each of the device's queues, under its lock.
tac_status_t device_visit_queues(tac_device_t *device, void (*visit)(tac_queue_t *queue));

#endif  // TACTUS_LOADER_QUEUE_WORK_H_
