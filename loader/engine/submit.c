#include "engine/submit.h"

#include <stdlib.h>
#include <string.h>

#include "engine/exact.h"
#include "engine/replay.h"

enum { STACK_SLOTS = 64 };

const tac_adapter_command_t submit_marker = {.struct_size = sizeof submit_marker,
                                             .kind = TAC_COMMAND_MARKER};

static void enter(const lane_t *lane) {
  if (UNLIKELY(lane->native_lock)) pthread_mutex_lock(lane->native_lock);
}

// Passes on the status of the adapter's call.
static tac_status_t leave(const lane_t *lane, tac_status_t status) {
  if (UNLIKELY(lane->native_lock)) pthread_mutex_unlock(lane->native_lock);
  return device_note(lane->device, status);
}

static void add_load(lane_t *lane, uint64_t more) {
  uint64_t load = atomic_load_explicit(&lane->load, memory_order_relaxed);
  atomic_store_explicit(&lane->load, load + more, memory_order_relaxed);
}

static tac_status_t hand_over(lane_t *lane, const tac_adapter_submit_t *submit) {
  add_load(lane, 1 + submit->wait_count);
  enter(lane);
  return leave(lane, lane->device->adapter->submit(lane->native, submit));
}

tac_status_t submit_loose(lane_t *lane, const tac_adapter_command_t *command, uint32_t flags) {
  tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                 .flags = flags,
                                 .command = command,
                                 .submit_time = TAC_SUBMIT_TIME_HOST_CLOCK};
  return hand_over(lane, &submit);
}

// Stores the latest of the submitted waits on each other lane in a hash table of `size` slots.
static void find_latest_waits(const tac_event_t *event, tac_event_t **table, size_t size) {
  memset((void *)table, 0, size * sizeof *table);
  for (uint32_t i = 0; i < event->waits.count; i++) {
    tac_event_t *wait = event->waits.items[i];
    if (event_state(wait) != EVENT_SUBMITTED || wait->lane == event->lane) continue;
    size_t slot = (((uintptr_t)wait->lane * 0x9E3779B97F4A7C15ULL) >> 32) & (size - 1);
    while (table[slot] && table[slot]->lane != wait->lane) slot = (slot + 1) & (size - 1);
    if (!table[slot] || table[slot]->place.index < wait->place.index) table[slot] = wait;
  }
}

// A lane runs in order, so one wait for it is enough.
OUT_OF_LINE static tac_status_t hand_over_with_waits(const tac_event_t *event,
                                                     tac_adapter_submit_t submit) {
  size_t size = 2;
  while (size < 2UL * event->waits.count) size *= 2;
  tac_event_t *short_table[STACK_SLOTS];
  tac_adapter_event_t *short_list[STACK_SLOTS];
  tac_event_t **table = short_table;
  tac_adapter_event_t **natives = short_list;
  if (size > STACK_SLOTS) {
    table = malloc(size * (sizeof *table + sizeof *natives));
    if (!table) return OUT_OF_MEMORY("a wait list");
    natives = (tac_adapter_event_t **)(table + size);
  }
  find_latest_waits(event, table, size);
  for (size_t slot = 0; slot < size; slot++) {
    if (table[slot]) natives[submit.wait_count++] = table[slot]->native;
  }
  submit.waits = natives;
  // A wait that has failed since the caller looked is in no list, so the command would run. Held
  // back, it is cancelled.
  bool has_failed = false;
  for (uint32_t i = 0; i < event->waits.strict_count; i++) {
    has_failed |= event_has_failed(event->waits.items[i]);
  }
  tac_status_t status = has_failed ? TAC_NOT_READY : hand_over(event->lane, &submit);
  if (table != short_table) free(table);
  return status;
}

tac_status_t submit_record(tac_event_t *event, const tac_adapter_command_t *command, uint32_t flags,
                           tac_submit_time_t submit_time) {
  TRY(device_check_alive(event->device));
  TRY(event_need_native(event));
  tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                 .flags = flags,
                                 .command = command,
                                 .submit_time = submit_time,
                                 .signal = event->native};
  bool has_ticket = UNLIKELY(exact_needs_ticket(event)) && command->kind != TAC_COMMAND_MARKER;
  uint32_t launches = command->kind == TAC_COMMAND_LAUNCH;
  exact_ticket_t *ticket = has_ticket ? exact_begin(event->lane, launches) : NULL;
  if (event->is_timed && command->kind != TAC_COMMAND_MARKER) add_load(event->lane, 2);  // Stamps.
  if (UNLIKELY(event->timing.replay)) submit.tags = event->timing.replay->native_tags;
  tac_status_t status = UNLIKELY(event->waits.count > 0) ? hand_over_with_waits(event, submit)
                                                         : hand_over(event->lane, &submit);
  if (has_ticket) exact_end(ticket, status, &event, launches);
  // It may be half recorded.
  if (UNLIKELY(status != TAC_OK && status != TAC_NOT_READY)) event_destroy_native(event);
  return status;
}

// Whoever has the lock may be waiting for the device. The lane is then at work.
static bool try_to_enter(const lane_t *lane) {
  return !lane->native_lock || pthread_mutex_trylock(lane->native_lock) == 0;
}

tac_status_t submit_flush(lane_t *lane) {
  const tac_adapter_t *adapter = lane->device->adapter;
  if (!lane->native || !adapter->lane_flush || !try_to_enter(lane)) return TAC_OK;
  return leave(lane, adapter->lane_flush(lane->native));
}

tac_status_t submit_query(lane_t *lane) {
  if (!try_to_enter(lane)) return TAC_NOT_READY;
  return leave(lane, lane->device->adapter->lane_query(lane->native));
}
