// The queues of all lanes, for what must come after the work on each of them.
#ifndef TACTUS_ADAPTERS_OPENCL_ROSTER_H_
#define TACTUS_ADAPTERS_OPENCL_ROSTER_H_

#include <sys/queue.h>

#include "driver.h"

typedef struct ocl_roster_entry {
  const tac_adapter_device_t *device;
  const _Atomic cl_command_queue *queue;  // The lane's present one, which may be NULL.
  _Atomic cl_event vital;                 // Retained, or NULL.
  LIST_ENTRY(ocl_roster_entry) link;
} ocl_roster_entry_t;

void ocl_roster_add(ocl_roster_entry_t *entry, const tac_adapter_device_t *device,
                    const _Atomic cl_command_queue *queue);

// Comes before the queue's release.
void ocl_roster_remove(ocl_roster_entry_t *entry);

// Notes that the queue's work up to this command must end before the process can.
void ocl_roster_set_vital(ocl_roster_entry_t *entry, cl_event event);

// How far a queue's work has been enqueued. Each event is retained, or is NULL.
typedef struct {
  cl_event end;  // A marker, flushed. NULL if the driver refused it.
  cl_event vital;
} ocl_mark_t;

// Marks the queues of `device`, or with NULL those of all CPU devices, whose vital events it takes.
// Returns NULL if memory is out.
ocl_mark_t *ocl_roster_mark(const tac_adapter_device_t *device, size_t *out_count);
void ocl_roster_release_marks(ocl_mark_t *marks, size_t count);

// True, after a short sleep, while the event is pending. It may be NULL.
bool ocl_pause_for(cl_event event);

#endif  // TACTUS_ADAPTERS_OPENCL_ROSTER_H_
