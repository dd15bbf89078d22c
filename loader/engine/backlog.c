#include "engine/backlog.h"

#include "engine/event_state.h"
#include "engine/progress.h"
#include "engine/submit.h"
#include "engine/timeline.h"
#include "engine/waits.h"

// Polling this long for a command that is about to end is quicker than a trip through the service.
#define BRIEF_WAIT_NS (50 * NS_PER_US)

static _Thread_local const lane_t *running_lane;

const lane_t *backlog_running_lane(void) {
  return running_lane;
}

static tac_event_t *first_held(const lane_t *lane) {
  return ring_at(&lane->ring, ring_first_held(&lane->ring));
}

// False if the drain had to be parked.
static bool reach(lane_t *lane, tac_event_t *event, event_state_t state) {
  if (state == EVENT_COMPLETE && event_state(event) == EVENT_SUBMITTED) {
    (void)progress_wait(event, progress_deadline(BRIEF_WAIT_NS));
  }
  return event_state(event) >= state || !event_park(event, state, &lane->backlog.drain);
}

static bool reach_waits(lane_t *lane, tac_event_t *event) {
  for (tac_event_t *wait; (wait = waits_current(event)); waits_step(event)) {
    bool is_native = !event->held.needs_quiet && lane_can_wait_natively(lane, wait);
    if (!reach(lane, wait, is_native ? EVENT_SUBMITTED : EVENT_COMPLETE)) return false;
  }
  waits_rewind(event);
  return true;
}

static bool reach_previous(lane_t *lane, const tac_event_t *event) {
  tac_event_t *previous = ring_ref(&lane->ring, event->place.index - 1);
  bool has_ended = !previous || reach(lane, previous, EVENT_COMPLETE);
  event_unref(previous);  // The ring keeps it alive while the drain is parked on it.
  return has_ended;
}

// TAC_NOT_READY if the command must run with the lane quiet.
static tac_status_t run(lane_t *lane, tac_event_t *event) {
  TRY(waits_check_results(event));
  const command_t *command = event->held.kept.command;
  bool is_quiet = event->held.needs_quiet;
  if (command->native.kind != TAC_COMMAND_HOST_FUNCTION) {
    tac_status_t status = submit_record(
        event, &command->native, is_quiet ? TAC_SUBMIT_MAY_BLOCK : 0, TAC_SUBMIT_TIME_HOST_CLOCK);
    if (status != TAC_NOT_READY || !is_quiet) return status;
    return FAIL(TAC_ERROR_DRIVER, "the adapter of %s declined a command that it may block for",
                lane->device->info.id);
  }
  if (!is_quiet) return TAC_NOT_READY;
  TRY(device_check_alive(lane->device));
  running_lane = lane;
  uint64_t start_ns = process_now_ns();
  command->host.function(command->host.user_data);
  timeline_note_host_run(event, start_ns, process_now_ns());
  running_lane = NULL;
  event_note_on_host(event);
  return TAC_OK;
}

// Takes the record out of the backlog. Returns whether more are held.
static bool finish(lane_t *lane, tac_event_t *event) {
  if (event->status.failure.status != TAC_OK) {
    first_failure_note(lane->owner.failure, event_result(event));
    event_note_on_host(event);
  }
  ring_lock(&lane->ring);
  if (event->status.is_on_host) {
    progress_complete_first(lane, process_now_ns());
  } else {
    event_raise_state(event, EVENT_SUBMITTED);
  }
  bool has_more = ring_pass_held(&lane->ring);
  ring_unlock(&lane->ring);
  attention_notice(&lane->attention);
  if (lane->attention.watchers > 0) attention_hurry();
  return has_more;
}

static void drain(job_t *job) {
  lane_t *lane = CONTAINER_OF(job, lane_t, backlog.drain);
  for (;;) {
    ring_lock(&lane->ring);
    tac_event_t *event = first_held(lane);
    ring_unlock(&lane->ring);
    bool is_quiet = event->held.needs_quiet;
    if (!reach_waits(lane, event) || (is_quiet && !reach_previous(lane, event))) return;
    tac_status_t status = event->status.failure.status == TAC_OK ? run(lane, event) : TAC_OK;
    if (status != TAC_OK && status != TAC_NOT_READY) event_fail(event, status);
    if (status != TAC_OK && !is_quiet) {
      event->held.needs_quiet = true;  // A failure keeps its place in the order too.
    } else if (!finish(lane, event)) {
      return;
    }
  }
}

tac_status_t backlog_prepare(tac_event_t *event, const command_t *command) {
  event->held.needs_quiet = false;
  if (command->native.kind != TAC_COMMAND_HOST_FUNCTION) TRY(event_need_native(event));
  return command_keep(&event->held.kept, command);
}

OUT_OF_LINE void backlog_hold(tac_event_t *event) {
  lane_t *lane = event->lane;
  event_begin_in(event, EVENT_HELD);
  ring_lock(&lane->ring);
  if (ring_append_held(&lane->ring, event, lane_is_loose_before(lane, event->place.sequence))) {
    lane->backlog.drain.run = drain;
    worker_post(&lane->backlog.drain);
  }
  ring_unlock(&lane->ring);
}

OUT_OF_LINE bool backlog_is_gated(lane_t *lane) {
  bool is_gated = false;
  while (lane && !is_gated) {
    lane_t *next = NULL;
    ring_lock(&lane->ring);
    const tac_event_t *event = lane->ring.held > 0 ? first_held(lane) : NULL;
    for (uint32_t i = 0; event && i < event->waits.count; i++) {
      tac_event_t *wait = event->waits.items[i];
      if (event_state(wait) != EVENT_HELD) continue;
      is_gated |= wait->origin == ORIGIN_HOST;
      if (wait->origin == ORIGIN_COMMAND) next = wait->lane;
    }
    ring_unlock(&lane->ring);
    is_gated |= lane == running_lane;
    lane = next;
  }
  return is_gated;
}
