// All the work enqueued so far on a device, whatever the queue: waiting for it, and acting after
// it. Hold no lock.
#ifndef TACTUS_LOADER_QUEUE_WORK_H_
#define TACTUS_LOADER_QUEUE_WORK_H_

#include "device/device.h"

typedef enum {
  IDLE_WHOLLY,  // Never, while the program has a queue's native handle.
  IDLE_BUT_FOR_NATIVE_WORK,
} idleness_t;

// Whether that work is known to have ended. Never waits, and does not ask the driver.
bool device_is_idle(tac_device_t *device, idleness_t idleness);

// Lives in its owner.
typedef struct patience {
  bool (*is_over)(const struct patience *patience);  // Asked now and then.
} patience_t;

// Waits for that work, but not for what may be waiting for this thread: lanes that wait for a host
// event, and anything at all if this is a worker or a native function. `patience` is optional.
// Returns whether all of it has ended.
bool device_finish_ungated(tac_device_t *device, const patience_t *patience);

// Runs the job after that work: at once if there is none, else on a worker. Never waits and never
// fails: if the work cannot be tracked now, a later call takes the job along. At exit it is not
// run.
void device_clean_up_after_work(tac_device_t *device, job_t *job);

// An event without a device that ends after that work, with a caller's reference.
tac_status_t device_mark_work(tac_device_t *device, tac_event_t **out_event);

// Other clean-up that waits for work is counted between these.
void device_begin_clean_up(tac_device_t *device);
void device_end_clean_up(tac_device_t *device);
void device_await_clean_ups(tac_device_t *device);

// Waits for that work, and for all clean-up that follows it.
tac_status_t device_finish_and_clean_up(tac_device_t *device);

// Calls `visit` for each of the device's queues, under its lock.
tac_status_t device_visit_queues(tac_device_t *device, void (*visit)(tac_queue_t *queue));

#endif  // TACTUS_LOADER_QUEUE_WORK_H_
