#include "engine/batch_slot.h"

#include "engine/event_state.h"
#include "engine/place.h"
#include "engine/submit.h"
#include "engine/waits.h"

// ---- While all goes well ----

static bool needs_record(const batch_slot_t *slot) {
  return batch_slot_is_kept(slot) || (slot->event && slot->event->report.is_wanted);
}

// Any other record never gets a native event, nor a place in the ring.
static void forget(const batch_slot_t *slot) {
  if (slot->event) event_pool_take_back(slot->event);
}

static tac_status_t signal_after(lane_t *lane, const batch_slot_t *slot,
                                 const tac_adapter_command_t *command) {
  tac_event_t *event = slot->event;
  TRY(submit_record(event, command, 0, TAC_SUBMIT_TIME_HOST_CLOCK));
  ring_lock(&lane->ring);
  ring_append(&lane->ring, event, lane_is_loose_before(lane, slot->sequence));
  event_raise_state(event, EVENT_SUBMITTED);
  ring_unlock(&lane->ring);
  attention_notice(&lane->attention);
  return TAC_OK;
}

static tac_status_t send_alone(lane_t *lane, const batch_slot_t *slot) {
  const tac_adapter_command_t *launch = &slot->kept.command->native;
  if (needs_record(slot)) return signal_after(lane, slot, launch);
  TRY(device_check_alive(lane->device));
  TRY(submit_loose(lane, launch, 0));
  forget(slot);
  return TAC_OK;
}

// A kept event completes with its own launch, so it ends a run. One with times stands alone, since
// those are taken around the command, or else are most exact that way.
static void find_run(const batch_t *batch, uint32_t first, uint32_t end, chain_run_t *run) {
  run->count = 0;
  for (uint32_t i = first; i < MIN(end, first + CHAIN_MAX_LENGTH); i++) {
    const batch_slot_t *slot = batch_slot_at(batch, i);
    bool is_kept = batch_slot_is_kept(slot) || (needs_record(slot) && slot->event->is_timed);
    if (is_kept && (slot->event->is_timed || slot->event->timing.has_times) && i > first) return;
    run->events[run->count] = slot->event;
    run->commands[run->count] = slot->kept.command;
    run->shapes[run->count++] = slot->shape;
    run->sequence = slot->sequence;
    if (is_kept) return;
  }
}

// For `count` launches that went as a chain. One marker tells the end of all that have records.
// Returns false if the driver refused it.
static bool record_chain(lane_t *lane, uint32_t first, uint32_t count) {
  const batch_slot_t *recorded[CHAIN_MAX_LENGTH];
  uint32_t recorded_count = 0;
  for (uint32_t i = first; i < first + count; i++) {
    const batch_slot_t *slot = batch_slot_at(&lane->batch, i);
    if (needs_record(slot)) recorded[recorded_count++] = slot;
  }
  tac_event_t *last = recorded_count > 0 ? recorded[recorded_count - 1]->event : NULL;
  if (last && submit_record(last, &submit_marker, 0, TAC_SUBMIT_TIME_HOST_CLOCK) != TAC_OK)
    return false;
  for (uint32_t i = first, next = 0; i < first + count; i++) {
    const batch_slot_t *slot = batch_slot_at(&lane->batch, i);
    if (next < recorded_count && recorded[next] == slot) {
      next++;
    } else {
      forget(slot);
    }
  }
  if (!last) return true;
  ring_lock(&lane->ring);
  for (uint32_t i = 0; i < recorded_count; i++) {
    ring_append(&lane->ring, recorded[i]->event, lane_is_loose_before(lane, recorded[i]->sequence));
  }
  for (uint32_t i = 0; i < recorded_count; i++) {
    ring_note_signal(recorded[i]->event, last);
    event_raise_state(recorded[i]->event, EVENT_SUBMITTED);
  }
  ring_unlock(&lane->ring);
  attention_notice(&lane->attention);
  return true;
}

// Moves *position past the launches that went. After a failure it is at the one that failed.
static tac_status_t send_run(lane_t *lane, const chain_run_t *run, uint32_t *position) {
  uint32_t chained = chains_launch(lane, run);
  if (chained > 0 && record_chain(lane, *position, chained)) {
    *position += chained;
    return TAC_OK;
  }
  for (uint32_t i = 0; i < chained; i++) {  // All that is left to them is their order.
    command_init(batch_slot_at(&lane->batch, *position + i)->kept.command, TAC_COMMAND_LAUNCH);
  }
  for (uint32_t i = 0; i < (chained > 0 ? chained : run->count); i++, ++*position) {
    TRY(send_alone(lane, batch_slot_at(&lane->batch, *position)));
  }
  return TAC_OK;
}

// ---- After a failure ----

typedef struct {
  tac_event_t *events[BATCH_SLOT_COUNT];
  uint32_t count;
} failed_t;

static void note_failure(lane_t *lane, const batch_slot_t *slot, tac_status_t status,
                         failed_t *failed) {
  first_failure_note(lane->owner.failure, status);
  if (!slot->event) return;
  event_fail(slot->event, status);
  failed->events[failed->count++] = slot->event;
}

static tac_status_t check_waits(const batch_slot_t *slot, const failed_t *failed) {
  for (uint32_t i = 0; i < failed->count; i++) {
    uint64_t back = (slot->sequence - failed->events[i]->place.sequence) / SEQUENCE_STEP - 1;
    if (back < 64 && (slot->waits >> back & 1))
      return waits_cancel(event_result(failed->events[i]));
  }
  return TAC_OK;
}

// The rest go one by one, but for those that waited for a failed one. Then the failed events end.
OUT_OF_LINE static void send_after_failure(lane_t *lane, uint32_t position, tac_status_t status) {
  const batch_t *batch = &lane->batch;
  failed_t failed = {.count = 0};
  const batch_slot_t *slot = batch_slot_at(batch, position);
  note_failure(lane, slot, status, &failed);
  while (++position < batch->count) {
    slot = batch_slot_at(batch, position);
    status = check_waits(slot, &failed);
    if (status == TAC_OK) status = send_alone(lane, slot);
    if (status != TAC_OK) note_failure(lane, slot, status, &failed);
  }
  for (uint32_t i = 0; i < failed.count; i++) place_failed(failed.events[i], slot->sequence);
}

HOT_PATH OUT_OF_LINE uint32_t batch_slots_send(lane_t *lane, uint32_t count) {
  for (uint32_t position = 0; position < count;) {
    chain_run_t run;
    find_run(&lane->batch, position, count, &run);
    tac_status_t status = send_run(lane, &run, &position);
    if (status != TAC_OK) {
      send_after_failure(lane, position, status);
      return lane->batch.count;
    }
  }
  return count;
}
