#include "roster.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "device.h"

#define PAUSE_NS 100000

static struct {
  pthread_mutex_t lock;  // Guards the rest, and so keeps the entries' queues alive.
  LIST_HEAD(, ocl_roster_entry) entries;
  size_t count;
} roster = {.lock = PTHREAD_MUTEX_INITIALIZER};

void ocl_roster_add(ocl_roster_entry_t *entry, const tac_adapter_device_t *device,
                    const _Atomic cl_command_queue *queue) {
  entry->device = device;
  entry->queue = queue;
  pthread_mutex_lock(&roster.lock);
  LIST_INSERT_HEAD(&roster.entries, entry, link);
  roster.count++;
  pthread_mutex_unlock(&roster.lock);
}

void ocl_roster_remove(ocl_roster_entry_t *entry) {
  pthread_mutex_lock(&roster.lock);
  LIST_REMOVE(entry, link);
  roster.count--;
  pthread_mutex_unlock(&roster.lock);
  if (entry->vital) ocl.clReleaseEvent(entry->vital);
}

void ocl_roster_set_vital(ocl_roster_entry_t *entry, cl_event event) {
  if (ocl.clRetainEvent(event) != CL_SUCCESS) return;
  cl_event older = atomic_exchange(&entry->vital, event);
  if (older) ocl.clReleaseEvent(older);
}

ocl_mark_t *ocl_roster_mark(const tac_adapter_device_t *device, size_t *out_count) {
  *out_count = 0;
  pthread_mutex_lock(&roster.lock);
  ocl_mark_t *marks = calloc(roster.count + 1, sizeof *marks);
  ocl_roster_entry_t *entry = LIST_FIRST(&roster.entries);
  for (; marks && entry; entry = LIST_NEXT(entry, link)) {
    cl_command_queue queue = *entry->queue;
    bool is_wanted = device ? entry->device == device : entry->device->info.type == TAC_DEVICE_CPU;
    if (!queue || !is_wanted) continue;
    ocl_mark_t *mark = &marks[(*out_count)++];
    if (!device) mark->vital = atomic_exchange(&entry->vital, NULL);
    ocl.clEnqueueMarkerWithWaitList(queue, 0, NULL, &mark->end);
    ocl.clFlush(queue);
  }
  pthread_mutex_unlock(&roster.lock);
  return marks;
}

void ocl_roster_release_marks(ocl_mark_t *marks, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (marks[i].end) ocl.clReleaseEvent(marks[i].end);
    if (marks[i].vital) ocl.clReleaseEvent(marks[i].vital);
  }
  free(marks);
}

bool ocl_pause_for(cl_event event) {
  cl_int state = CL_QUEUED;
  if (!event || ocl_get_state(event, &state) != CL_SUCCESS || state <= CL_COMPLETE) return false;
  nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
  return true;
}
