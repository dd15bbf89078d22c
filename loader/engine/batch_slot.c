#include "engine/batch_slot.h"

#include "engine/event_state.h"
#include "engine/place.h"
#include "engine/submit.h"
#include "engine/waits.h"

// ---- While all goes well ----

// A record that nobody keeps never gets a native event, nor a place in the ring.
static void forget(const batch_slot_t *slot) {
  if (slot->event) event_pool_take_back(slot->event);
}

// `command` is the slot's launch, or a marker after the chain that has it.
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
  if (batch_slot_is_kept(slot)) return signal_after(lane, slot, launch);
  TRY(device_check_alive(lane->device));
  TRY(submit_loose(lane, launch, 0));
  forget(slot);
  return TAC_OK;
}

// A kept event completes with its own launch, so it ends a run. One with times stands alone, since
// those are taken around the command.
static void find_run(const batch_t *batch, uint32_t first, uint32_t end, chain_run_t *run) {
  run->count = 0;
  for (uint32_t i = first; i < MIN(end, first + CHAIN_MAX_LENGTH); i++) {
    const batch_slot_t *slot = batch_slot_at(batch, i);
    bool is_kept = batch_slot_is_kept(slot);
    if (is_kept && slot->event->is_timed && i > first) return;
    run->commands[run->count] = slot->kept.command;
    run->shapes[run->count++] = slot->shape;
    run->sequence = slot->sequence;
    if (is_kept) return;
  }
}

// Moves *position past the launches that went. After a failure it is at the one that failed.
static tac_status_t send_run(lane_t *lane, const chain_run_t *run, uint32_t *position) {
  const batch_t *batch = &lane->batch;
  uint32_t chained = chains_launch(lane, run);
  for (uint32_t i = 0; i < (chained > 0 ? chained : run->count); i++, ++*position) {
    const batch_slot_t *slot = batch_slot_at(batch, *position);
    if (chained == 0) {
      TRY(send_alone(lane, slot));
    } else if (batch_slot_is_kept(slot)) {
      TRY(signal_after(lane, slot, &submit_marker));
    } else {
      forget(slot);
    }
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
