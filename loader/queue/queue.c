// A queue's lifetime and state. Its commands come in through enqueue.c.
#include "queue/queue.h"

#include <stdlib.h>

#include "base/settings.h"
#include "engine/backlog.h"
#include "engine/observer.h"
#include "engine/progress.h"
#include "engine/service.h"
#include "graph/graph.h"

enum { RETIRE_ATTEMPTS = 100 };

// ---- Making one ----

// TAC_SUBMIT_TIME_DEFAULT if the variable is unset.
static tac_status_t read_default_strategy(tac_submit_time_t *out_strategy) {
  static const char *const words[] = {"", "host-clock", "event-dependency", "secondary-stream"};
  span_t value = setting_get(SETTING_SUBMIT_TIME);
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    if (setting_is_word(value, words[i])) {
      *out_strategy = (tac_submit_time_t)i;
      return TAC_OK;
    }
  }
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, SETTING_SUBMIT_TIME " is '%.*s'; use %s, %s or %s",
              value.length < 80 ? (int)value.length : 80, value.text, words[1], words[2], words[3]);
}

static tac_status_t read_desc(const tac_device_t *device, const tac_queue_desc_t *desc,
                              tac_queue_desc_t *out_desc) {
  if (desc) {
    CHECK_INPUT(desc);
    *out_desc = *desc;
  }
  TRY(check_flags(out_desc->flags, TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING, "queue"));
  if ((unsigned)out_desc->priority > TAC_PRIORITY_HIGH) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a priority", (int)out_desc->priority);
  }
  tac_submit_time_t *strategy = &out_desc->submit_time;
  if ((unsigned)*strategy > TAC_SUBMIT_TIME_SECONDARY_STREAM) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a submit time strategy", (int)*strategy);
  }
  bool has_choice = device_has(device, TAC_CAP_DEVICE_SUBMIT_TIME);
  if (*strategy == TAC_SUBMIT_TIME_DEFAULT) {
    TRY(read_default_strategy(strategy));
    if (!has_choice || *strategy == TAC_SUBMIT_TIME_DEFAULT) *strategy = TAC_SUBMIT_TIME_HOST_CLOCK;
  }
  return device_require(device, has_choice || *strategy == TAC_SUBMIT_TIME_HOST_CLOCK,
                        "a submit time other than the host clock's");
}

static tac_status_t add_lane(tac_queue_t *queue, void *wrapped) {
  tac_adapter_lane_desc_t desc = {.struct_size = sizeof desc,
                                  .flags = queue->is_wrapped ? TAC_LANE_WRAP : 0,
                                  .priority = queue->desc.priority,
                                  .native = wrapped};
  TRY(lane_create(queue->device, &desc, queue->id, queue->lane_count,
                  &queue->lanes[queue->lane_count]));
  queue->lane_count++;
  return TAC_OK;
}

tac_status_t queue_add_lane(tac_queue_t *queue) {
  return add_lane(queue, NULL);
}

static tac_status_t create(tac_device_t *device, const tac_queue_desc_t *desc, bool is_wrapped,
                           void *wrapped, tac_queue_t **out_queue) {
  static _Atomic uint64_t last_id;
  CHECK_POINTER(out_queue);
  tac_queue_desc_t checked = {0};
  TRY(read_desc(device, desc, &checked));
  TRY(device_open(device));
  TRY(service_start());
  TRY(observer_start_trace());
  tac_queue_t *queue = calloc(1, sizeof *queue);
  if (!queue) return OUT_OF_MEMORY("a queue");
  queue->device = device;
  queue->id = ++last_id;
  queue->desc = checked;
  queue->is_wrapped = is_wrapped;
  queue->has_one_lane = is_wrapped || !(checked.flags & TAC_QUEUE_OUT_OF_ORDER);
  tac_status_t status = add_lane(queue, wrapped);
  if (status != TAC_OK) {
    free(queue);
    return status;
  }
  handle_init(&queue->handle, HANDLE_QUEUE, REF_USER + REF_INTERNAL);
  pthread_mutex_lock(&device->lock);
  queue->next = device->queues;
  if (queue->next) queue->next->previous = queue;
  device->queues = queue;
  pthread_mutex_unlock(&device->lock);
  *out_queue = queue;
  return TAC_OK;
}

tac_status_t tac_queue_create(tac_device_t *device, const tac_queue_desc_t *desc,
                              tac_queue_t **out_queue) {
  TRY(handle_check(device, HANDLE_DEVICE));
  return create(device, desc, false, NULL, out_queue);
}

tac_status_t tac_queue_wrap(tac_device_t *device, void *native, const tac_queue_desc_t *desc,
                            tac_queue_t **out_queue) {
  TRY(device_open_for_wrapping(device));
  return create(device, desc, true, native, out_queue);
}

// ---- Fences ----

static void unref_all(tac_event_t **events, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) event_unref(events[i]);
}

tac_status_t queue_fences(tac_queue_t *queue, uint32_t mask, tac_event_t **out_fences,
                          uint32_t *out_count) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < queue->lane_count; i++) {
    if (!(mask & (1U << i))) continue;
    tac_status_t status = lane_fence(queue->lanes[i], &out_fences[count]);
    if (status != TAC_OK) {
      unref_all(out_fences, count);
      return status;
    }
    if (out_fences[count]) count++;
  }
  *out_count = count;
  return TAC_OK;
}

// ---- Ending one ----

void queue_unref(tac_queue_t *queue) {
  if (handle_unref(&queue->handle, REF_INTERNAL)) free(queue);
}

static void dismantle(tac_queue_t *queue) {
  lock_acquire(&queue->lock);
  event_unref(queue->barrier);
  queue->barrier = NULL;
  while (queue->lane_count > 0) lane_release(queue->lanes[--queue->lane_count]);
  lock_release(&queue->lock);

  tac_device_t *device = queue->device;
  pthread_mutex_lock(&device->lock);
  *(queue->previous ? &queue->previous->next : &device->queues) = queue->next;
  if (queue->next) queue->next->previous = queue->previous;
  pthread_mutex_unlock(&device->lock);
  queue_unref(queue);
  device->clean_ups_running--;
}

// Dismantles a released queue if its work is done, or parks its retirement on that work. False if
// it did neither.
static bool try_to_retire(tac_queue_t *queue, settle_effort_t effort) {
  tac_event_t *fences[QUEUE_MAX_LANES];
  uint32_t count = 0;
  lock_acquire(&queue->lock);
  tac_status_t status = queue_fences(queue, UINT32_MAX, fences, &count);
  lock_release(&queue->lock);
  if (status != TAC_OK) return false;
  bool is_parked = false;
  for (uint32_t i = 0; i < count && !is_parked; i++) {
    is_parked = progress_query(fences[i]) != TAC_OK &&
                event_park(fences[i], EVENT_COMPLETE, &queue->retirement);
  }
  unref_all(fences, count);
  if (is_parked) return true;
  for (uint32_t i = 0; i < queue->lane_count; i++) {
    if (!progress_settle_lane(queue->lanes[i], effort)) return false;
  }
  dismantle(queue);
  return true;
}

static void retire(job_t *job) {
  tac_queue_t *queue = CONTAINER_OF(job, tac_queue_t, retirement);
  for (int attempt = 0; attempt < RETIRE_ATTEMPTS; attempt++) {
    if (!process_begin_housekeeping()) break;
    bool is_done = try_to_retire(queue, SETTLE_ALL);
    process_end_housekeeping();
    if (is_done) return;
    process_sleep(NS_PER_MS);
  }
  queue->device->clean_ups_running--;  // Its lanes may still be at work, so it stays.
}

tac_status_t tac_queue_retain(tac_queue_t *queue) {
  return handle_retain(queue, HANDLE_QUEUE);
}

tac_status_t tac_queue_release(tac_queue_t *queue) {
  if (!queue) return TAC_OK;
  TRY(handle_check_release(queue, HANDLE_QUEUE));
  if (handle_trade_user_ref(&queue->handle)) {
    queue->handle.kind = HANDLE_RELEASED;
    lock_acquire(&queue->lock);
    graph_detach_recorder(queue);
    lane_t *lane = queue->lanes[queue->current];
    lane->is_loose |= lane->is_shared && !queue->is_wrapped;
    lane->is_shared = false;
    lock_release(&queue->lock);
    if (process_begin_housekeeping()) {
      queue->device->clean_ups_running++;
      queue->retirement.run = retire;
      if (!try_to_retire(queue, SETTLE_NO_WAIT)) worker_post(&queue->retirement);
      process_end_housekeeping();
    }
  }
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the traded reference has kept it alive.
  queue_unref(queue);
  return TAC_OK;
}

// ---- State ----

tac_status_t tac_queue_get_info(tac_queue_t *queue, tac_queue_info_t *out_info) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_OUTPUT(out_info);
  lock_acquire(&queue->lock);
  tac_queue_info_t info = {.flags = queue->desc.flags,
                           .priority = queue->desc.priority,
                           .submit_time = queue->desc.submit_time,
                           .device = queue->device,
                           .id = queue->id,
                           .recording = graph_recorded_by(queue)};
  lock_release(&queue->lock);
  struct_write(out_info, &info, sizeof info);
  return TAC_OK;
}

tac_status_t tac_queue_flush(tac_queue_t *queue) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  tac_device_t *device = queue->device;
  tac_status_t status = device_check_alive(device);
  if (!device->adapter->lane_flush) return status;
  lock_acquire(&queue->lock);
  for (uint32_t i = 0; i < queue->lane_count && status == TAC_OK; i++) {
    status = device_note(device, device->adapter->lane_flush(queue->lanes[i]->native));
  }
  lock_release(&queue->lock);
  return status;
}

// Hold the queue's lock.
static tac_status_t check_can_wait(tac_queue_t *queue) {
  if (graph_recorded_by(queue)) {
    return FAIL(TAC_ERROR_INVALID_STATE, "cannot wait for a queue while it is recording a graph");
  }
  const lane_t *running = backlog_running_lane();
  if (!running || running->queue_id != queue->id) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_STATE, "a host function cannot wait for its own queue");
}

static tac_status_t collect_failure(tac_queue_t *queue, uint32_t lane_count) {
  tac_status_t status = TAC_OK;
  for (uint32_t i = 0; i < lane_count; i++) {
    lane_t *lane = queue->lanes[i];
    pthread_mutex_lock(&lane->lock);
    if (status == TAC_OK) status = failure_raise(&lane->failure);
    failure_clear(&lane->failure);
    pthread_mutex_unlock(&lane->lock);
  }
  return status;
}

tac_status_t tac_queue_finish(tac_queue_t *queue) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  tac_event_t *fences[QUEUE_MAX_LANES];
  uint32_t count = 0;
  lock_acquire(&queue->lock);
  uint32_t lane_count = queue->lane_count;
  tac_status_t status = check_can_wait(queue);
  if (status == TAC_OK) status = queue_fences(queue, UINT32_MAX, fences, &count);
  lock_release(&queue->lock);
  for (uint32_t i = 0; i < lane_count; i++) progress_keep_up(queue->lanes[i]);
  for (uint32_t i = 0; i < count && status == TAC_OK; i++) {
    status = progress_wait(fences[i], TAC_WAIT_FOREVER);
  }
  unref_all(fences, count);
  TRY(status);
  TRY(device_check_alive(queue->device));
  return collect_failure(queue, lane_count);
}

// TAC_OK if the lane is idle, or TAC_NOT_READY.
static tac_status_t query_lane(lane_t *lane) {
  const tac_adapter_t *adapter = lane->device->adapter;
  if (lane->held > 0) return TAC_NOT_READY;
  if (adapter->lane_query && (lane->is_loose || lane->is_shared)) {
    TRY(device_note(lane->device, adapter->lane_query(lane->native)));
    lane->is_loose = false;
    progress_poll(lane);
    return TAC_OK;
  }
  // One marker is enough, also for a shared lane: else each query would chase a new one.
  bool is_shared = lane->is_shared;
  lane->is_shared = false;
  tac_event_t *fence = NULL;
  tac_status_t status = lane_fence(lane, &fence);
  lane->is_shared = is_shared;
  if (fence) status = progress_query(fence);
  event_unref(fence);
  return status;
}

tac_status_t tac_queue_is_idle(tac_queue_t *queue, bool *out_idle) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_POINTER(out_idle);
  tac_status_t status = device_check_alive(queue->device);
  lock_acquire(&queue->lock);
  for (uint32_t i = 0; i < queue->lane_count && status == TAC_OK; i++) {
    status = query_lane(queue->lanes[i]);
  }
  lock_release(&queue->lock);
  if (status != TAC_NOT_READY) TRY(status);
  TRY(device_check_alive(queue->device));
  *out_idle = status == TAC_OK;
  return TAC_OK;
}

// Puts all the queue's work so far, and from now on, on one lane. Gives its last record, if that is
// still held back.
static tac_status_t share_lane(tac_queue_t *queue, lane_t **out_lane, tac_event_t **out_held) {
  TRY(check_can_wait(queue));
  if (!queue->has_one_lane) {
    command_t barrier;
    command_init(&barrier, TAC_COMMAND_BARRIER);
    TRY(queue_schedule(queue, &(lane_work_t){.command = &barrier}, out_lane));
    queue->has_one_lane = true;
  }
  lane_t *lane = *out_lane = queue->lanes[queue->current];
  if (lane->held > 0) TRY(lane_fence(lane, out_held));
  return *out_held ? TAC_OK : lane_share(lane);
}

tac_status_t tac_queue_get_native(tac_queue_t *queue, void **out_native) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_POINTER(out_native);
  TRY(device_require_natives(queue->device));
  for (;;) {
    lane_t *lane = NULL;
    tac_event_t *held = NULL;
    lock_acquire(&queue->lock);
    tac_status_t status = share_lane(queue, &lane, &held);
    lock_release(&queue->lock);
    if (!held) {
      if (status == TAC_OK) *out_native = lane->native_handle;
      return status;
    }
    while (event_state(held) == EVENT_HELD) event_sleep(held, TAC_WAIT_FOREVER);
    event_unref(held);
  }
}
