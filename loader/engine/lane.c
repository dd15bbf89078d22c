#include "engine/lane.h"

#include <stdlib.h>
#include <string.h>

#include "engine/backlog.h"
#include "engine/service.h"
#include "resource/program.h"

enum { FIRST_RING_SIZE = 16, FIRST_SCRATCH_SIZE = 32 };

static lane_t *_Atomic all_lanes;

// ---- Lifetime ----

static tac_status_t acquire(tac_device_t *device, lane_t **out_lane) {
  pthread_mutex_lock(&device->lock);
  lane_t *lane = device->spare_lanes;
  if (lane) device->spare_lanes = lane->next_spare;
  pthread_mutex_unlock(&device->lock);
  if (!lane) {
    lane = calloc(1, sizeof *lane);
    if (!lane) return OUT_OF_MEMORY("a lane");
    lane->device = device;
    lane->drain.run = backlog_drain;
    pthread_mutex_init(&lane->lock, NULL);
    lane->next_of_all = all_lanes;
    while (!atomic_compare_exchange_weak(&all_lanes, &lane->next_of_all, lane)) continue;
  }
  *out_lane = lane;
  return TAC_OK;
}

tac_status_t lane_create(tac_device_t *device, const tac_adapter_lane_desc_t *desc,
                         uint64_t queue_id, uint32_t number, lane_t **out_lane) {
  lane_t *lane = NULL;
  TRY(acquire(device, &lane));
  tac_adapter_lane_t *native = NULL;
  lane->native_handle = NULL;
  tac_status_t status =
      device->adapter->lane_create(device->native, desc, &native, &lane->native_handle);
  if (status != TAC_OK) {
    lane_release(lane);
    return device_note(device, status);
  }
  lane->native = native;
  lane->queue_id = queue_id;
  lane->number = number;
  lane->is_shared = desc->flags & TAC_LANE_WRAP;
  *out_lane = lane;
  return TAC_OK;
}

void lane_release(lane_t *lane) {
  tac_device_t *device = lane->device;
  if (lane->native) device->adapter->lane_destroy(lane->native);
  lane->native = NULL;
  lane->is_loose = lane->is_shared = false;
  event_pool_put_spares(&lane->spares);
  free(lane->wait_scratch);
  lane->wait_scratch = NULL;
  lane->wait_scratch_size = 0;
  pthread_mutex_lock(&lane->lock);
  failure_clear(&lane->failure);
  free(lane->ring);
  lane->ring = NULL;
  lane->ring_size = 0;
  pthread_mutex_unlock(&lane->lock);

  pthread_mutex_lock(&device->lock);
  lane->next_spare = device->spare_lanes;
  device->spare_lanes = lane;
  pthread_mutex_unlock(&device->lock);
}

lane_t *lane_first_of_all(void) {
  return all_lanes;
}

// ---- The ring ----

OUT_OF_LINE static tac_status_t grow_ring(lane_t *lane) {
  uint64_t size = MAX(lane->ring_size * 2, FIRST_RING_SIZE);
  tac_event_t **ring = malloc(size * sizeof(tac_event_t *));
  if (!ring) return OUT_OF_MEMORY("a queue's records");
  pthread_mutex_lock(&lane->lock);
  for (uint64_t i = lane->settled; i < lane->tail; i++) ring[i & (size - 1)] = lane_record(lane, i);
  free(lane->ring);
  lane->ring = ring;
  lane->ring_size = size;
  pthread_mutex_unlock(&lane->lock);
  return TAC_OK;
}

// Room for a record, and for the fence that may have to come before it.
static tac_status_t make_room(lane_t *lane) {
  return UNLIKELY(lane->tail - lane->settled + 2 > lane->ring_size) ? grow_ring(lane) : TAC_OK;
}

static void append(lane_t *lane, tac_event_t *event, event_state_t state) {
  uint64_t tail = atomic_load_explicit(&lane->tail, memory_order_relaxed);
  event->index = tail;
  event->use.follows_loose = lane->is_loose || lane->is_shared;
  lane->is_loose = false;
  atomic_store_explicit(&event->state, state, memory_order_relaxed);
  lane->ring[tail & (lane->ring_size - 1)] = event;
  atomic_store_explicit(&lane->tail, tail + 1, memory_order_release);
}

tac_status_t lane_create_around(tac_event_t *event) {
  lane_t *lane = NULL;
  TRY(acquire(event->device, &lane));
  tac_status_t status = make_room(lane);
  if (status != TAC_OK) {
    lane_release(lane);
    return status;
  }
  event->lane = lane;
  append(lane, event, EVENT_SUBMITTED);
  service_notice(lane);
  return TAC_OK;
}

// ---- Submitting ----

// Stores the latest of the submitted waits on each other lane in a hash table of `size` slots.
static void find_latest_waits(const tac_event_t *event, tac_event_t **table, size_t size) {
  memset((void *)table, 0, size * sizeof(tac_event_t *));
  for (uint32_t i = 0; i < event->use.wait_count; i++) {
    tac_event_t *wait = event->waits[i];
    if (event_state(wait) != EVENT_SUBMITTED || wait->lane == event->lane) continue;
    size_t slot = (((uintptr_t)wait->lane * 0x9E3779B97F4A7C15ULL) >> 32) & (size - 1);
    while (table[slot] && table[slot]->lane != wait->lane) slot = (slot + 1) & (size - 1);
    if (!table[slot] || table[slot]->index < wait->index) table[slot] = wait;
  }
}

// A lane runs in order, so one wait for it is enough.
OUT_OF_LINE static tac_status_t list_native_waits(lane_t *lane, const tac_event_t *event,
                                                  tac_adapter_submit_t *submit) {
  size_t size = 2;
  while (size < 2UL * event->use.wait_count) size *= 2;
  if (size > lane->wait_scratch_size) {
    size_t room = MAX(size, FIRST_SCRATCH_SIZE);
    void *grown = realloc(lane->wait_scratch, room * (sizeof(tac_event_t *) + sizeof(void *)));
    if (!grown) return OUT_OF_MEMORY("a wait list");
    lane->wait_scratch = grown;
    lane->wait_scratch_size = room;
  }
  tac_event_t **table = lane->wait_scratch;
  tac_adapter_event_t **natives = (tac_adapter_event_t **)(table + size);
  find_latest_waits(event, table, size);
  for (size_t slot = 0; slot < size; slot++) {
    if (table[slot]) natives[submit->wait_count++] = table[slot]->native;
  }
  submit->waits = natives;
  return TAC_OK;
}

tac_status_t lane_submit(lane_t *lane, tac_event_t *event, const command_t *command, uint32_t flags,
                         tac_submit_time_t submit_time) {
  tac_device_t *device = lane->device;
  TRY(device_check_alive(device));
  tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                 .flags = flags,
                                 .command = &command->native,
                                 .submit_time = submit_time,
                                 .signal = event->native};
  if (UNLIKELY(event->use.wait_count > 0)) TRY(list_native_waits(lane, event, &submit));
  tac_status_t status = device->adapter->submit(lane->native, &submit);
  if (UNLIKELY(status != TAC_OK && status != TAC_NOT_READY)) {  // It may be half recorded.
    device->adapter->event_destroy(event->native);
    event->native = NULL;
  }
  return device_note(device, status);
}

static tac_status_t submit_loose(lane_t *lane, const command_t *command) {
  if (command->native.kind == TAC_COMMAND_MARKER) return TAC_OK;
  tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                 .command = &command->native,
                                 .submit_time = TAC_SUBMIT_TIME_HOST_CLOCK};
  tac_status_t status = lane->device->adapter->submit(lane->native, &submit);
  if (status != TAC_NOT_READY) lane->is_loose = true;  // A failed one may have run in part.
  return device_note(lane->device, status);
}

tac_status_t lane_share(lane_t *lane) {
  if (lane->is_shared) return TAC_OK;
  TRY(device_check_alive(lane->device));
  command_t marker;
  command_init(&marker, TAC_COMMAND_MARKER);
  tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                 .flags = TAC_SUBMIT_LANE_SHARED,
                                 .command = &marker.native,
                                 .submit_time = TAC_SUBMIT_TIME_HOST_CLOCK};
  TRY(device_note(lane->device, lane->device->adapter->submit(lane->native, &submit)));
  lane->is_shared = true;
  return TAC_OK;
}

// ---- Waits ----

// Whether the wait can still delay the command, or cancel it.
static bool matters(const lane_t *lane, tac_event_t *wait, bool is_strict) {
  event_state_t state = event_state(wait);
  if (state >= EVENT_COMPLETE) return is_strict && wait->failure.status != TAC_OK;
  return wait->lane != lane || (is_strict && state == EVENT_HELD);
}

static bool any_matters(const lane_t *lane, const lane_work_t *work) {
  for (uint32_t i = 0; i < work->wait_count; i++) {
    if (matters(lane, work->waits[i], true)) return true;
  }
  for (uint32_t i = 0; i < work->join_count; i++) {
    if (matters(lane, work->joins[i], false)) return true;
  }
  return false;
}

// Returns whether the driver can take all those that it kept.
OUT_OF_LINE static bool keep_waits(tac_event_t *event, tac_event_t *const *waits, uint32_t count,
                                   bool is_strict) {
  bool is_ready = true;
  for (uint32_t i = 0; i < count; i++) {
    tac_event_t *wait = waits[i];
    if (!matters(event->lane, wait, is_strict)) continue;
    event->waits[event->use.wait_count++] = event_ref(wait);
    is_ready &= event_state(wait) != EVENT_HELD && !event_has_failed(wait) &&
                lane_can_wait_natively(event->lane, wait);
    if (wait->origin == ORIGIN_WRAPPED) {
      pthread_mutex_lock(&wait->lane->lock);
      wait->use.is_depended_on = true;
      pthread_mutex_unlock(&wait->lane->lock);
    }
  }
  return is_ready;
}

static tac_status_t take_waits(tac_event_t *event, const lane_work_t *work, bool *out_is_ready) {
  uint32_t count = work->wait_count + work->join_count;
  if (count > event->wait_capacity) {
    tac_event_t **waits = malloc(count * sizeof(tac_event_t *));
    if (!waits) return OUT_OF_MEMORY("a wait list");
    if (event->waits != event->inline_waits) free(event->waits);
    event->waits = waits;
    event->wait_capacity = count;
  }
  *out_is_ready &= keep_waits(event, work->waits, work->wait_count, true);
  event->use.strict_count = event->use.wait_count;
  *out_is_ready &= keep_waits(event, work->joins, work->join_count, false);
  return TAC_OK;
}

// ---- Enqueueing ----

static void describe(tac_event_t *event, const lane_t *lane, const command_t *command) {
  event->report = (tac_command_record_t){
      .struct_size = sizeof event->report,
      .kind = command->kind,
      .lane = lane->number,
      .queue_id = lane->queue_id,
      .device = lane->device,
      .kernel_name = command->kind == TAC_COMMAND_LAUNCH ? command->kernel->info.name : NULL,
      .bytes = command_bytes(command),
      .thread_id = process_thread_id(),
      .times = &event->times,
  };
}

// NOLINTBEGIN(misc-no-recursion): one level deep, since no adapter holds a marker back.
static tac_status_t enqueue_fence(lane_t *lane, tac_event_t **out_record) {
  command_t marker;
  command_init(&marker, TAC_COMMAND_MARKER);
  return lane_enqueue(lane, &(lane_work_t){.command = &marker, .out_record = out_record});
}

// A held command may have to wait on the host for the work before it, so that needs a record.
OUT_OF_LINE static tac_status_t prepare_to_hold(lane_t *lane, tac_event_t *event,
                                                const command_t *command) {
  size_t bytes = sizeof *command + command_payload_bytes(command);
  if (bytes > event->held_capacity) {
    command_t *held = realloc(event->held, bytes);
    if (!held) return OUT_OF_MEMORY("a command that is held back");
    event->held = held;
    event->held_capacity = bytes;
  }
  command_copy(event->held, command, event->held + 1);
  if (lane->held > 0 || !(lane->is_loose || lane->is_shared)) return TAC_OK;
  tac_event_t *fence = NULL;
  TRY(enqueue_fence(lane, &fence));
  event_unref(fence);
  return TAC_OK;
}

OUT_OF_LINE static void hold(lane_t *lane, tac_event_t *event) {
  pthread_mutex_lock(&lane->lock);
  append(lane, event, EVENT_HELD);
  if (lane->held++ == 0) worker_post(&lane->drain);
  pthread_mutex_unlock(&lane->lock);
}

// Submits the command if it can be, or else gets it ready to be held.
static tac_status_t place(lane_t *lane, tac_event_t *event, const lane_work_t *work,
                          bool *is_ready) {
  if (work->wait_count > 0 || work->join_count > 0) TRY(take_waits(event, work, is_ready));
  // After the waits: one that was dropped as complete has then ended before this was submitted.
  if (event->is_timed) event->use.submit_ns = process_now_ns();
  if (*is_ready) {
    tac_submit_time_t strategy = work->has_times ? work->submit_time : TAC_SUBMIT_TIME_HOST_CLOCK;
    tac_status_t status = lane_submit(lane, event, work->command, 0, strategy);
    if (status != TAC_NOT_READY) {
      event->use.has_device_submit = strategy != TAC_SUBMIT_TIME_HOST_CLOCK;
      if (status != TAC_OK) lane->is_loose = true;
      return status;
    }
    *is_ready = false;
  }
  return prepare_to_hold(lane, event, work->command);
}

OUT_OF_LINE static void give_back(tac_event_t *event) {
  for (uint32_t i = 0; i < event->use.wait_count; i++) event_unref(event->waits[i]);
  event_pool_put(event);
}

static tac_status_t enqueue_record(lane_t *lane, const lane_work_t *work, bool is_ready) {
  TRY(make_room(lane));
  tac_event_t *event = NULL;
  TRY(event_pool_take(lane->device, &lane->spares, work->has_times || work->is_reported, &event));
  event->lane = lane;
  tac_status_t status = place(lane, event, work, &is_ready);
  if (status != TAC_OK) {
    give_back(event);
    return status;
  }
  event->use.has_times = work->has_times;
  event->use.is_reported = work->is_reported;
  event->use.replay = work->replay;
  if (work->is_reported) describe(event, lane, work->command);
  handle_init(
      &event->handle, HANDLE_EVENT,
      REF_INTERNAL + (work->out_record ? REF_INTERNAL : 0) + (work->out_event ? REF_USER : 0));
  if (work->out_record) *work->out_record = event;
  if (work->out_event) *work->out_event = event;
  if (is_ready) {
    append(lane, event, EVENT_SUBMITTED);
    service_notice(lane);
  } else {
    if (work->out_held) *work->out_held = event_ref(event);
    hold(lane, event);
  }
  return TAC_OK;
}

tac_status_t lane_enqueue(lane_t *lane, const lane_work_t *work) {
  TRY(device_check_alive(lane->device));
  bool is_ready = lane->held == 0 && work->command->native.kind != TAC_COMMAND_HOST_FUNCTION;
  if (is_ready && !work->out_event && !work->out_record && !work->is_reported &&
      !any_matters(lane, work)) {
    tac_status_t status = submit_loose(lane, work->command);
    if (status != TAC_NOT_READY) return status;
    is_ready = false;
  }
  return enqueue_record(lane, work, is_ready);
}
// NOLINTEND(misc-no-recursion)

tac_status_t lane_fence(lane_t *lane, tac_event_t **out_fence) {
  if ((lane->is_loose || lane->is_shared) && !lane->device->is_lost) {
    tac_status_t status = enqueue_fence(lane, out_fence);
    if (status != TAC_ERROR_DEVICE_LOST) return status;
  }
  pthread_mutex_lock(&lane->lock);
  *out_fence = lane->completed < lane->tail ? event_ref(lane_record(lane, lane->tail - 1)) : NULL;
  pthread_mutex_unlock(&lane->lock);
  return TAC_OK;
}
