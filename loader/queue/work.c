#include "queue/work.h"

#include <stdlib.h>

#include "engine/backlog.h"
#include "engine/progress.h"
#include "engine/service.h"
#include "queue/queue.h"

// The fences of all of a device's lanes, and what is to happen after them.
typedef struct {
  job_t job;
  tac_device_t *device;
  job_t *clean_ups;
  tac_event_t *marker;
  bool is_impatient;  // Gathering gives TAC_NOT_READY rather than wait for a queue's lock.
  size_t count, capacity;
  tac_event_t **fences;  // Each with a reference.
} work_t;

static tac_status_t take_lock(tac_queue_t *queue, const work_t *work) {
  if (work && work->is_impatient) return lock_try(&queue->lock) ? TAC_OK : TAC_NOT_READY;
  lock_acquire(&queue->lock);
  return TAC_OK;
}

// Calls `visit` for each of the device's queues, under its lock, until that fails.
static tac_status_t for_each_queue(tac_device_t *device,
                                   tac_status_t (*visit)(tac_queue_t *queue, work_t *work),
                                   work_t *work) {
  pthread_mutex_lock(&device->lock);
  size_t count = 0;
  for (const tac_queue_t *queue = device->queues; queue; queue = queue->next) count++;
  tac_queue_t **queues = malloc((count + 1) * sizeof(tac_queue_t *));
  count = 0;
  for (tac_queue_t *queue = device->queues; queues && queue; queue = queue->next) {
    handle_ref(&queue->handle, REF_INTERNAL);
    queues[count++] = queue;
  }
  pthread_mutex_unlock(&device->lock);
  tac_status_t status = queues ? TAC_OK : OUT_OF_MEMORY("the list of a device's queues");
  for (size_t i = 0; i < count; i++) {
    if (status == TAC_OK) status = take_lock(queues[i], work);
    if (status == TAC_OK) {
      status = visit(queues[i], work);
      lock_release(&queues[i]->lock);
    }
    queue_unref(queues[i]);
  }
  free(queues);
  return status;
}

static tac_status_t add_fences(tac_queue_t *queue, work_t *work) {
  if (work->count + QUEUE_MAX_LANES > work->capacity) {
    size_t capacity = work->capacity * 2 + QUEUE_MAX_LANES;
    tac_event_t **fences = realloc(work->fences, capacity * sizeof(tac_event_t *));
    if (!fences) return OUT_OF_MEMORY("the list of a device's unfinished work");
    work->fences = fences;
    work->capacity = capacity;
  }
  uint32_t added = 0;
  TRY(queue_fences(queue, UINT32_MAX, work->fences + work->count, &added));
  work->count += added;
  return TAC_OK;
}

static void discard(work_t *work) {
  while (work->count > 0) event_unref(work->fences[--work->count]);
  free(work->fences);
  free(work);
}

static tac_status_t gather(tac_device_t *device, work_t **out_work) {
  work_t *work = calloc(1, sizeof *work);
  if (!work) return OUT_OF_MEMORY("the list of a device's unfinished work");
  work->device = device;
  tac_status_t status = for_each_queue(device, add_fences, work);
  if (status == TAC_OK) {
    *out_work = work;
  } else {
    discard(work);
  }
  return status;
}

static void put_off(tac_device_t *device, job_t *jobs) {
  pthread_mutex_lock(&device->lock);
  while (jobs) {
    job_t *job = jobs;
    jobs = job->next;
    job->next = device->clean_ups;
    device->clean_ups = job;
  }
  pthread_mutex_unlock(&device->lock);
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
  device->clean_ups_running--;
}

// Parks itself on each unfinished fence in turn, and then does what was to happen.
static void follow(job_t *job) {
  work_t *work = CONTAINER_OF(job, work_t, job);
  job->run = follow;
  while (work->count > 0) {
    tac_event_t *fence = work->fences[work->count - 1];
    if (progress_query(fence) != TAC_OK && event_park(fence, EVENT_COMPLETE, job)) return;
    event_unref(fence);
    work->count--;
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
    status = for_each_queue(device, add_fences, work);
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
    device->clean_ups_running--;
  }
}

static void start_clean_ups(tac_device_t *device) {
  work_t *work = malloc(sizeof *work);
  if (!work) return;
  *work = (work_t){.job.run = gather_for_clean_ups, .device = device, .is_impatient = true};
  pthread_mutex_lock(&device->lock);
  work->clean_ups = device->clean_ups;
  device->clean_ups = NULL;
  if (work->clean_ups) device->clean_ups_running++;
  pthread_mutex_unlock(&device->lock);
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

tac_status_t device_finish(tac_device_t *device) {
  work_t *work = NULL;
  TRY(gather(device, &work));
  tac_status_t status = TAC_OK;
  for (size_t i = 0; i < work->count && status == TAC_OK; i++) {
    status = progress_wait(work->fences[i], TAC_WAIT_FOREVER);
  }
  discard(work);
  return device->is_lost ? TAC_OK : status;
}

tac_status_t tac_device_marker(tac_device_t *device, tac_event_t **out_event) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_POINTER(out_event);
  work_t *work = NULL;
  TRY(gather(device, &work));
  tac_status_t status = event_create_on_host(ORIGIN_DEVICE_MARKER, out_event);
  if (status != TAC_OK) {
    discard(work);
    return status;
  }
  work->marker = event_ref(*out_event);
  follow(&work->job);
  return TAC_OK;
}

static tac_status_t give_up_spares(tac_queue_t *queue, work_t *unused) {
  (void)unused;
  for (uint32_t i = 0; i < queue->lane_count; i++) event_pool_put_spares(&queue->lanes[i]->spares);
  if (queue->barrier && event_state(queue->barrier) >= EVENT_COMPLETE) {
    event_unref(queue->barrier);
    queue->barrier = NULL;
    queue->behind = 0;
  }
  return TAC_OK;
}

tac_status_t tac_device_trim(tac_device_t *device) {
  TRY(handle_check(device, HANDLE_DEVICE));
  if (backlog_running_lane()) {
    return FAIL(TAC_ERROR_INVALID_STATE, "a host function cannot wait for all of a device's work");
  }
  if (process_is_exiting()) return TAC_OK;
  start_clean_ups(device);
  TRY(device_finish(device));
  while (device->clean_ups_running > 0) process_sleep(100 * NS_PER_US);
  // Lanes of other devices too, since their records may hold this device's events.
  for (lane_t *lane = lane_first_of_all(); lane; lane = lane->next_of_all) {
    progress_settle_lane(lane, lane->device == device ? SETTLE_ALL : SETTLE_NO_WAIT);
  }
  service_let_go();
  TRY(for_each_queue(device, give_up_spares, NULL));
  event_pool_empty(device);
  return TAC_OK;
}
