#include "queue/work.h"

#include <stdlib.h>

#include "engine/backlog.h"
#include "engine/enqueue.h"
#include "engine/event_state.h"
#include "engine/foreign.h"
#include "engine/progress.h"
#include "engine/settle.h"
#include "engine/wait.h"
#include "queue/lanes.h"
#include "queue/roster.h"

// A wait that may have to be given up sleeps for this share of its age between looks.
#define LOOK_SHARE 16
#define LONGEST_LOOK_NS NS_PER_MS

typedef struct {
  pthread_mutex_t lock;  // Guards the list.
  job_t *put_off;        // Not yet waiting for their fences.
  atomic_uint running;   // Those that are, and released queues.
} clean_ups_t;

DEFINE_DEVICE_PART(clean_ups_of, clean_ups_t, DEVICE_PART_WORK)

// The fences of all of a device's lanes, and what is to happen after them.
typedef struct {
  job_t job;
  tac_device_t *device;
  job_t *clean_ups;
  tac_event_t *marker;
  bool is_impatient;  // Gathering gives TAC_NOT_READY rather than wait for a queue's lock.
  event_list_t fences;
} work_t;

void device_begin_clean_up(tac_device_t *device) {
  clean_ups_of(device)->running++;
}

void device_end_clean_up(tac_device_t *device) {
  clean_ups_of(device)->running--;
}

void device_await_clean_ups(tac_device_t *device) {
  while (clean_ups_of(device)->running > 0) process_sleep(100 * NS_PER_US);
}

tac_status_t device_visit_queues(tac_device_t *device, void (*visit)(tac_queue_t *queue)) {
  tac_queue_t **queues = NULL;
  size_t count = 0;
  TRY(roster_list(device, ROSTER_ALL, &queues, &count));
  for (size_t i = 0; i < count; i++) {
    lock_acquire(&queues[i]->lock);
    visit(queues[i]);
    lock_release(&queues[i]->lock);
    queue_unref(queues[i]);
  }
  free(queues);
  return TAC_OK;
}

static tac_status_t add_fences(work_t *work, tac_queue_t *queue) {
  if (!work->is_impatient) {
    lock_acquire(&queue->lock);
  } else if (!lock_try(&queue->lock)) {
    return TAC_NOT_READY;
  }
  uint32_t before = work->fences.count;
  tac_status_t status = lanes_fence_all(queue, &work->fences);
  if (status == TAC_OK && work->fences.count == before) roster_set_active(queue, false);
  lock_release(&queue->lock);
  return status;
}

static tac_status_t gather(work_t *work) {
  tac_queue_t **queues = NULL;
  size_t count = 0;
  tac_status_t status = roster_list(work->device, ROSTER_ACTIVE, &queues, &count);
  for (size_t i = 0; i < count; i++) {
    if (status == TAC_OK) status = add_fences(work, queues[i]);
    queue_unref(queues[i]);
  }
  free(queues);
  return status;
}

static work_t *work_create(tac_device_t *device) {
  work_t *work = calloc(1, sizeof *work);
  if (!work) return NULL;
  work->device = device;
  event_list_init(&work->fences);
  return work;
}

static void discard(work_t *work) {
  event_list_clear(&work->fences);
  free(work);
}

static void put_off(tac_device_t *device, job_t *jobs) {
  clean_ups_t *clean_ups = clean_ups_of(device);
  pthread_mutex_lock(&clean_ups->lock);
  while (jobs) {
    job_t *job = jobs;
    jobs = job->next;
    job->next = clean_ups->put_off;
    clean_ups->put_off = job;
  }
  pthread_mutex_unlock(&clean_ups->lock);
}

static void run_clean_ups(tac_device_t *device, job_t *jobs) {
  if (process_begin_housekeeping()) {
    while (jobs) {
      job_t *job = jobs;
      jobs = job->next;
      job->run(job);
    }
    process_end_housekeeping();
  }
  put_off(device, jobs);
  device_end_clean_up(device);
}

// Parks itself on each unfinished fence in turn, and then does what was to happen.
static void follow(job_t *job) {
  work_t *work = CONTAINER_OF(job, work_t, job);
  job->run = follow;
  while (work->fences.count > 0) {
    tac_event_t *fence = event_list_last(&work->fences);
    if (work->marker) event_note_awaited(work->marker, fence);
    if (wait_query(fence) != TAC_OK && event_park(fence, EVENT_COMPLETE, job)) return;
    event_list_pop(&work->fences);
  }
  if (work->clean_ups) run_clean_ups(work->device, work->clean_ups);
  if (work->marker) event_end_on_host(work->marker, TAC_OK);
  event_unref(work->marker);
  discard(work);
}

// A driver may be holding up an enqueue, and with it a queue's lock. Then a worker waits for that.
static void gather_for_clean_ups(job_t *job) {
  work_t *work = CONTAINER_OF(job, work_t, job);
  tac_device_t *device = work->device;
  tac_status_t status = TAC_ERROR_CANCELLED;
  if (process_begin_housekeeping()) {
    status = gather(work);
    process_end_housekeeping();
  }
  if (status == TAC_OK) {
    follow(job);
  } else if (status == TAC_NOT_READY) {
    work->is_impatient = false;
    worker_post(job);
  } else {
    put_off(device, work->clean_ups);
    discard(work);
    device_end_clean_up(device);
  }
}

static void start_clean_ups(tac_device_t *device) {
  work_t *work = work_create(device);
  if (!work) return;
  work->job.run = gather_for_clean_ups;
  work->is_impatient = true;
  clean_ups_t *clean_ups = clean_ups_of(device);
  pthread_mutex_lock(&clean_ups->lock);
  work->clean_ups = clean_ups->put_off;
  clean_ups->put_off = NULL;
  if (work->clean_ups) device_begin_clean_up(device);
  pthread_mutex_unlock(&clean_ups->lock);
  if (work->clean_ups) {
    gather_for_clean_ups(&work->job);
  } else {
    free(work);
  }
}

void device_clean_up_after_work(tac_device_t *device, job_t *job) {
  job->next = NULL;
  put_off(device, job);
  start_clean_ups(device);
}

static bool is_queue_idle(tac_queue_t *queue, idleness_t idleness) {
  if (!lock_try(&queue->lock)) return false;
  bool is_idle = true;
  bool is_shared = false;
  for (uint32_t i = 0; i < queue->lanes.count && is_idle; i++) {
    is_idle = lane_is_known_idle(queue->lanes.items[i].lane);
    is_shared |= queue->lanes.items[i].lane->is_shared;
  }
  if (is_idle && !is_shared) roster_set_active(queue, false);
  lock_release(&queue->lock);
  return is_idle && (!is_shared || idleness == IDLE_BUT_FOR_NATIVE_WORK);
}

bool device_is_idle(tac_device_t *device, idleness_t idleness) {
  if (device->is_lost) return true;
  // The first busy queue settles it, however many there are.
  for (tac_queue_t *queue; idleness == IDLE_WHOLLY && (queue = roster_first_active(device));) {
    bool is_idle = is_queue_idle(queue, idleness);
    queue_unref(queue);
    if (!is_idle) return false;
  }
  tac_queue_t **queues = NULL;
  size_t count = 0;
  bool is_idle = roster_list(device, ROSTER_ACTIVE, &queues, &count) == TAC_OK;
  for (size_t i = 0; i < count; i++) {
    is_idle = is_idle && is_queue_idle(queues[i], idleness);
    queue_unref(queues[i]);
  }
  free(queues);
  return is_idle;
}

// Returns whether the fence has ended.
static bool await_ungated(tac_event_t *fence, const patience_t *patience) {
  for (uint64_t began = process_uptime_ns(); patience || event_state(fence) < EVENT_SUBMITTED;) {
    tac_status_t status = wait_query(fence);
    if (status != TAC_NOT_READY) return status == TAC_OK;
    if (backlog_is_gated(fence->lane) || (patience && patience->is_over(patience))) return false;
    process_sleep(MIN((process_uptime_ns() - began) / LOOK_SHARE, LONGEST_LOOK_NS));
  }
  return wait_for(fence, TAC_WAIT_FOREVER) == TAC_OK;
}

bool device_finish_ungated(tac_device_t *device, const patience_t *patience) {
  if (worker_is_this_thread() || backlog_running_lane()) return false;
  work_t work = {.device = device};
  event_list_init(&work.fences);
  bool has_ended = gather(&work) == TAC_OK;
  for (size_t i = 0; i < work.fences.count; i++) {
    has_ended &= await_ungated(work.fences.items[i], patience);
  }
  event_list_clear(&work.fences);
  settle_after_wait();
  return has_ended || device->is_lost;
}

// On a lost device there is nothing to wait for.
static tac_status_t device_finish(tac_device_t *device) {
  work_t work = {.device = device};
  event_list_init(&work.fences);
  tac_status_t status = gather(&work);
  for (size_t i = 0; i < work.fences.count && status == TAC_OK; i++) {
    status = wait_for(work.fences.items[i], TAC_WAIT_FOREVER);
  }
  event_list_clear(&work.fences);
  settle_after_wait();
  return device->is_lost ? TAC_OK : status;
}

tac_status_t device_finish_and_clean_up(tac_device_t *device) {
  start_clean_ups(device);
  TRY(device_finish(device));
  device_await_clean_ups(device);
  return TAC_OK;
}

tac_status_t device_mark_work(tac_device_t *device, tac_event_t **out_event) {
  work_t *work = work_create(device);
  if (!work) return OUT_OF_MEMORY("the list of a device's unfinished work");
  tac_status_t status = gather(work);
  if (status == TAC_OK) status = event_create_on_host(ORIGIN_DEVICE_MARKER, out_event);
  if (status != TAC_OK) {
    discard(work);
    return status;
  }
  work->marker = event_ref(*out_event);
  follow(&work->job);
  return TAC_OK;
}
