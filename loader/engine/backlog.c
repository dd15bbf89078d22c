#include "engine/backlog.h"

#include "engine/progress.h"
#include "engine/service.h"

// Polling this long for a command that is about to end is quicker than a trip through the service.
#define BRIEF_WAIT_NS (50 * NS_PER_US)

static _Thread_local const lane_t *running_lane;

const lane_t *backlog_running_lane(void) {
  return running_lane;
}

static tac_event_t *first_held(const lane_t *lane) {
  return lane_record(lane, lane->tail - lane->held);
}

// False if the drain had to be parked.
static bool reach(lane_t *lane, tac_event_t *event, event_state_t state) {
  if (state == EVENT_COMPLETE && event_state(event) == EVENT_SUBMITTED) {
    (void)progress_wait(event, progress_deadline(BRIEF_WAIT_NS));
  }
  return event_state(event) >= state || !event_park(event, state, &lane->drain);
}

static bool reach_waits(lane_t *lane, tac_event_t *event) {
  for (; event->use.cursor < event->use.wait_count; event->use.cursor++) {
    tac_event_t *wait = event->waits[event->use.cursor];
    bool is_native = !event->use.needs_quiet && lane_can_wait_natively(lane, wait);
    if (!reach(lane, wait, is_native ? EVENT_SUBMITTED : EVENT_COMPLETE)) return false;
  }
  event->use.cursor = 0;
  return true;
}

static bool reach_previous(lane_t *lane, const tac_event_t *event) {
  uint64_t index = event->index;
  pthread_mutex_lock(&lane->lock);
  tac_event_t *previous = lane->completed < index ? event_ref(lane_record(lane, index - 1)) : NULL;
  pthread_mutex_unlock(&lane->lock);
  bool has_ended = !previous || reach(lane, previous, EVENT_COMPLETE);
  event_unref(previous);  // The ring keeps it alive while the drain is parked on it.
  return has_ended;
}

tac_status_t backlog_check_waits(const tac_event_t *event) {
  for (uint32_t i = 0; i < event->use.strict_count; i++) {
    if (!event_has_failed(event->waits[i])) continue;
    // Along a chain of cancelled commands, keep the first cause.
    if (failure_raise(&event->waits[i]->failure) == TAC_ERROR_CANCELLED) return TAC_ERROR_CANCELLED;
    return FAIL(TAC_ERROR_CANCELLED,
                "the command was not run, since an event it waits for failed: %s",
                tac_error_message());
  }
  return TAC_OK;
}

// TAC_NOT_READY if the command must run with the lane quiet.
static tac_status_t run(lane_t *lane, tac_event_t *event) {
  TRY(backlog_check_waits(event));
  const command_t *command = event->held;
  bool is_quiet = event->use.needs_quiet;
  if (command->native.kind != TAC_COMMAND_HOST_FUNCTION) {
    tac_status_t status = lane_submit(lane, event, command, is_quiet ? TAC_SUBMIT_MAY_BLOCK : 0,
                                      TAC_SUBMIT_TIME_HOST_CLOCK);
    if (status != TAC_NOT_READY || !is_quiet) return status;
    return FAIL(TAC_ERROR_DRIVER, "the adapter of %s declined a command that it may block for",
                lane->device->info.id);
  }
  if (!is_quiet) return TAC_NOT_READY;
  TRY(device_check_alive(lane->device));
  running_lane = lane;
  event->times.start_ns = process_now_ns();
  command->host.function(command->host.user_data);
  event->times.end_ns = process_now_ns();
  running_lane = NULL;
  return TAC_OK;
}

// Takes the record out of the backlog. Returns whether more are held.
static bool finish(lane_t *lane, tac_event_t *event) {
  bool has_failed = event->failure.status != TAC_OK;
  pthread_mutex_lock(&lane->lock);
  if (has_failed && lane->failure.status == TAC_OK) {
    failure_capture(&lane->failure, failure_raise(&event->failure));
  }
  if (has_failed || event->held->native.kind == TAC_COMMAND_HOST_FUNCTION) {
    event->use.is_on_host = true;
    progress_complete_first(lane, process_now_ns());
  } else {
    event_raise_state(event, EVENT_SUBMITTED);
  }
  bool has_more = --lane->held > 0;
  pthread_mutex_unlock(&lane->lock);
  service_notice(lane);
  if (lane->watchers > 0) service_hurry();
  return has_more;
}

void backlog_drain(job_t *job) {
  lane_t *lane = CONTAINER_OF(job, lane_t, drain);
  for (;;) {
    pthread_mutex_lock(&lane->lock);
    tac_event_t *event = first_held(lane);
    pthread_mutex_unlock(&lane->lock);
    bool is_quiet = event->use.needs_quiet;
    if (!reach_waits(lane, event) || (is_quiet && !reach_previous(lane, event))) return;
    tac_status_t status = event->failure.status == TAC_OK ? run(lane, event) : TAC_OK;
    if (status != TAC_OK && status != TAC_NOT_READY) failure_capture(&event->failure, status);
    if (status != TAC_OK && !is_quiet) {
      event->use.needs_quiet = true;  // A failure keeps its place in the order too.
    } else if (!finish(lane, event)) {
      return;
    }
  }
}

OUT_OF_LINE bool backlog_is_gated(lane_t *lane) {
  bool is_gated = false;
  while (lane && !is_gated) {
    lane_t *next = NULL;
    pthread_mutex_lock(&lane->lock);
    const tac_event_t *event = lane->held > 0 ? first_held(lane) : NULL;
    for (uint32_t i = 0; event && i < event->use.wait_count; i++) {
      tac_event_t *wait = event->waits[i];
      if (event_state(wait) != EVENT_HELD) continue;
      is_gated |= wait->origin == ORIGIN_HOST;
      if (wait->origin == ORIGIN_COMMAND) next = wait->lane;
    }
    pthread_mutex_unlock(&lane->lock);
    is_gated |= lane == running_lane;
    lane = next;
  }
  return is_gated;
}
