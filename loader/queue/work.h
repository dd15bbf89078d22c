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

#endif  // TACTUS_LOADER_QUEUE_WORK_H_
