// A lane is an in-order command queue with profiling, since any lane may get a tag. But profiling
// can double the cost of an event, so until a command needs times, a plain queue stands in for it.
#ifndef TACTUS_ADAPTERS_OPENCL_LANE_H_
#define TACTUS_ADAPTERS_OPENCL_LANE_H_

#include <pthread.h>
#include <stdatomic.h>

#include "roster.h"

// A driver need not start a command before its queue is flushed, and flushing each one would undo
// the driver's batching. So whoever first depends on an event flushes its lane. For that the event
// keeps this struct alive, though not the queue.
struct tac_adapter_lane {
  tac_adapter_device_t *device;
  bool profiling;
  atomic_uint references;
  atomic_bool unflushed;

  tac_priority_t priority;
  cl_command_queue queue;  // The one that the loader may hand out. Retained, if wrapped.
  cl_command_queue plain;  // Optional.

  pthread_mutex_t lock;  // Keeps a flush through an event apart from ocl_lane_destroy().
  _Atomic cl_command_queue
      active;  // Takes the commands. NULL before the first, and once destroyed.

  ocl_roster_entry_t entry;

  // These are used by one submit at a time.
  cl_event *waits;  // Room for a wait list.
  size_t wait_capacity;
  cl_event unwatched;  // Of the last command that has no event of the loader's, or NULL.
  cl_int unreported;   // The error of such a command, until a later one can report it.
};

tac_status_t ocl_queue_create(const tac_adapter_device_t *device, tac_priority_t priority,
                              cl_command_queue_properties flags, cl_command_queue *out_queue);

tac_status_t ocl_lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                             tac_adapter_lane_t **out_lane, void **out_native);
void ocl_lane_destroy(tac_adapter_lane_t *lane);
tac_status_t ocl_lane_flush(tac_adapter_lane_t *lane);

// Sets `active` for the next command. Once one has needed `queue`, all later ones go there.
tac_status_t ocl_lane_activate(tac_adapter_lane_t *lane, bool needs_queue);

// Room for `count` events, until the next call. NULL if memory is out.
cl_event *ocl_lane_wait_list(tac_adapter_lane_t *lane, size_t count);

// One of these follows each command. The first takes over `native`, which is optional. The second
// returns the error of an earlier command that nobody would hear of otherwise, or CL_SUCCESS.
void ocl_lane_note_unwatched(tac_adapter_lane_t *lane, cl_event native);
cl_int ocl_lane_note_watched(tac_adapter_lane_t *lane);

void ocl_lane_retain(tac_adapter_lane_t *lane);
void ocl_lane_release(tac_adapter_lane_t *lane);

// Flushes, if anything was submitted since the last time and the lane still exists.
tac_status_t ocl_lane_ensure_flushed(tac_adapter_lane_t *lane);

#endif  // TACTUS_ADAPTERS_OPENCL_LANE_H_
