#include "engine/backlog.h"

#include "base/host_call.h"
#include "engine/chain.h"
#include "engine/event_state.h"
#include "engine/progress.h"
#include "engine/submit.h"
#include "engine/timeline.h"
#include "engine/waits.h"

// Polling this long for a command that is about to end is quicker than a trip through the service.
#define BRIEF_WAIT_NS (50 * NS_PER_US)
// How long a command is left for a waiter.
#define WAITER_GRACE_NS (10 * NS_PER_US)
#define REMAINS_NAP_NS (200 * NS_PER_US)

static _Thread_local const lane_t *running_lane;

const lane_t *backlog_running_lane(void) {
  return running_lane;
}

static tac_event_t *first_held(const lane_t *lane) {
  return ring_at(&lane->ring, ring_first_held(&lane->ring));
}

// ---- Waiting for a command's turn. These give false if the drain had to be parked. ----

typedef struct {
  lane_t *lane;
  uint64_t patience_ns;  // For each event that is with the driver.
} turn_t;

static bool reach(turn_t turn, tac_event_t *event, event_state_t state) {
  if (state == EVENT_COMPLETE && event_state(event) == EVENT_SUBMITTED) {
    (void)progress_wait(event, progress_deadline(turn.patience_ns));
  }
  return event_state(event) >= state || !event_park(event, state, &turn.lane->backlog.drain);
}

static bool reach_turn(turn_t turn, tac_event_t *event) {
  bool is_quiet = event->held.needs_quiet;
  for (tac_event_t *wait; (wait = waits_current(event)); waits_step(event)) {
    bool is_native = !is_quiet && lane_can_wait_natively(turn.lane, wait);
    if (!reach(turn, wait, is_native ? EVENT_SUBMITTED : EVENT_COMPLETE)) return false;
  }
  waits_rewind(event);
  tac_event_t *previous = is_quiet ? ring_ref(&turn.lane->ring, event->place.index - 1) : NULL;
  bool has_ended = !previous || reach(turn, previous, EVENT_COMPLETE);
  event_unref(previous);  // The ring keeps it alive while the drain is parked on it.
  return has_ended;
}

// ---- Running one ----

// TAC_NOT_READY if the command must run with the lane quiet.
static tac_status_t submit(tac_event_t *event, const tac_adapter_command_t *command) {
  bool is_quiet = event->held.needs_quiet;
  tac_status_t status = submit_record(event, command, is_quiet ? TAC_SUBMIT_MAY_BLOCK : 0,
                                      TAC_SUBMIT_TIME_HOST_CLOCK);
  if (status != TAC_OK && status != TAC_NOT_READY) event->held.remains = REMAINS_LOOSE;
  if (status != TAC_NOT_READY || !is_quiet) return status;
  return FAIL(TAC_ERROR_DRIVER, "the adapter of %s declined a command that it may block for",
              event->device->info.id);
}

static tac_status_t run_on_host(tac_event_t *event, const command_t *command) {
  TRY(device_check_alive(event->device));
  uint64_t start_ns = process_now_ns();
  uint64_t end_ns = start_ns;
  if (command->native.kind == TAC_COMMAND_HOST_FUNCTION) {
    command->host.function(command->host.user_data);
    end_ns = process_now_ns();
  }
  timeline_note_host_run(event, start_ns, end_ns);
  event_note_on_host(event);
  return TAC_OK;
}

static tac_status_t run(tac_event_t *event) {
  TRY(waits_check_results(event));
  const command_t *command = event->held.kept.command;
  if (event->held.runs_on_host) return run_on_host(event, command);
  if (command->native.kind != TAC_COMMAND_NATIVE) {
    TRY(submit(event, &command->native));
    chain_note_taken(command);
    return TAC_OK;
  }
  native_call_t call;
  command_begin_native(&call, command);
  return command_native_result(&call, submit(event, &call.command));
}

static bool is_to_run(const tac_event_t *event) {
  return event->status.failure.status == TAC_OK;
}

static bool calls_program(const tac_event_t *event) {
  return is_to_run(event) && command_calls_program(event->held.kept.command);
}

// A failed record ends on the host, but not before the part of its command that the driver took:
// its memory could be used again. A driver that cannot tell is not asked twice.
static bool have_remains_ended(tac_event_t *event) {
  tac_device_t *device = event->device;
  if (event->held.remains == REMAINS_NONE) return true;
  if (event->held.remains == REMAINS_LOOSE && submit(event, &submit_marker) != TAC_OK) return true;
  event->held.remains = REMAINS_MARKED;
  if (device->is_lost ||
      device_note(device, device->adapter->event_query(event->native)) != TAC_NOT_READY) {
    return true;
  }
  process_sleep(REMAINS_NAP_NS);
  return false;
}

// Returns whether the command is over. If not, its turn must come again, with the lane quiet.
static bool attempt(tac_event_t *event) {
  if (!is_to_run(event)) return have_remains_ended(event);
  const lane_t *outer = running_lane;
  running_lane = event->lane;
  tac_status_t status = run(event);
  running_lane = outer;
  if (status == TAC_OK) return true;
  if (status != TAC_NOT_READY) event_fail(event, status);
  event->held.needs_quiet = true;  // A failure keeps its place in the order too.
  return false;
}

// Takes the record out of the backlog. Returns whether more are held.
static bool finish(lane_t *lane, tac_event_t *event) {
  if (!is_to_run(event)) {
    if (!event->held.is_told) first_failure_note(lane->owner.failure, event_result(event));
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

// ---- Running launches together, as they would have been in a batch ----

// Those at the front that nobody waits for, and that wait for nothing but their lane.
static void find_run(lane_t *lane, chain_run_t *run) {
  ring_lock(&lane->ring);
  uint64_t first = ring_first_held(&lane->ring);
  for (run->count = 0; run->count < MIN(lane->ring.held, CHAIN_MAX_LENGTH); run->count++) {
    tac_event_t *event = ring_at(&lane->ring, first + run->count);
    const command_t *command = event->held.kept.command;
    bool is_plain = event->held.may_be_chained && event_is_forgotten(event) &&
                    !event->held.needs_quiet && !event->status.parked;
    run->shapes[run->count] = is_plain ? chain_shape_of(command) : 0;
    if (run->shapes[run->count] == 0) break;
    run->commands[run->count] = command;
    run->sequence = event->place.sequence;
    run->events[run->count] = event;
  }
  ring_unlock(&lane->ring);
}

// Returns the record that is to be finished next, or NULL if no chain was launched.
static tac_event_t *run_chain(lane_t *lane) {
  chain_run_t run;
  find_run(lane, &run);
  tac_event_t **events = run.events;
  uint32_t count = chains_launch(lane, &run);
  if (count == 0 || count > run.count) return NULL;  // The second is for the static analyzer.
  tac_event_t *last = events[count - 1];
  if (submit(last, &submit_marker) != TAC_OK) {  // All that is left to them is their order.
    for (uint32_t i = 0; i < count; i++)
      command_init(events[i]->held.kept.command, TAC_COMMAND_LAUNCH);
    return NULL;
  }
  ring_lock(&lane->ring);
  for (uint32_t i = 0; i + 1 < count; i++) {
    ring_note_signal(events[i], last);
    event_raise_state(events[i], EVENT_SUBMITTED);
    ring_pass_held(&lane->ring);
  }
  ring_unlock(&lane->ring);
  return last;
}

// ---- Running them in order ----

static tac_event_t *next_held(lane_t *lane) {
  ring_lock(&lane->ring);
  tac_event_t *event = first_held(lane);
  ring_unlock(&lane->ring);
  return event;
}

// Returns whether to go on. `is_counted` says whether it has not yet ended its housekeeping.
static bool take_turn(lane_t *lane, bool *is_counted) {
  tac_event_t *event = next_held(lane);
  tac_event_t *chained = event->held.may_be_chained ? run_chain(lane) : NULL;
  if (chained) return finish(lane, chained);
  if (!reach_turn((turn_t){lane, BRIEF_WAIT_NS}, event)) return false;
  if (!calls_program(event)) return !attempt(event) || finish(lane, event);
  process_end_housekeeping();  // An exit does not wait for the program's own code.
  *is_counted = false;
  if (!host_call_begin(&lane->backlog.drain, event->held.signal_mask)) return false;
  bool is_over = attempt(event);
  host_call_end();
  return !is_over || finish(lane, event);
}

static void drain(job_t *job) {
  lane_t *lane = CONTAINER_OF(job, lane_t, backlog.drain);
  for (bool goes_on = true; goes_on;) {
    while (!process_begin_work()) process_sleep(NS_PER_MS);
    bool is_counted = true;
    goes_on = take_turn(lane, &is_counted);
    if (is_counted) process_end_housekeeping();
  }
}

static bool claim(lane_t *lane) {
  if (!lane->backlog.is_unclaimed || !atomic_exchange(&lane->backlog.is_unclaimed, false)) {
    return false;
  }
  deadline_clear(&lane->backlog.deadline);
  return true;
}

void backlog_start(lane_t *lane) {
  if (claim(lane)) worker_post(&lane->backlog.drain);
}

static void start_late(deadline_t *deadline) {
  backlog_start(CONTAINER_OF(deadline, lane_t, backlog.deadline));
}

void backlog_run_until(const tac_event_t *event) {
  lane_t *lane = event->lane;
  if (!claim(lane)) return;
  for (;;) {
    tac_event_t *next = next_held(lane);
    if (next->place.index > event->place.index || calls_program(next)) break;
    if (!reach_turn((turn_t){lane, TAC_WAIT_FOREVER}, next)) return;
    if (attempt(next) && !finish(lane, next)) return;
  }
  worker_post(&lane->backlog.drain);
}

tac_status_t backlog_run_native(tac_event_t *event) {
  lane_t *lane = event->lane;
  if (!reach_turn((turn_t){lane, 0}, event)) return TAC_OK;
  bool is_over = attempt(event);
  tac_status_t status = event_result(event);
  // As with any other command, it is the event that tells of a cancellation.
  if (status != TAC_OK && waits_check_results(event) != TAC_OK) status = TAC_OK;
  event->held.is_told = status != TAC_OK;
  if (!is_over || finish(lane, event)) worker_post(&lane->backlog.drain);
  return status;
}

// ---- Holding one ----

tac_status_t backlog_prepare(tac_event_t *event, const command_t *command, bool needs_stamps) {
  event_held_t *held = &event->held;
  held->runs_on_host = command->native.kind == TAC_COMMAND_HOST_FUNCTION || !event->lane->native;
  held->needs_quiet = held->runs_on_host;
  held->is_told = false;
  held->remains = REMAINS_NONE;
  held->may_be_chained = event->lane->batch.mode != BATCH_OFF && !event->lane->is_shared &&
                         command->native.kind == TAC_COMMAND_LAUNCH && event->waits.count == 0 &&
                         !needs_stamps;
  if (command_calls_program(command)) {
    TRY(host_call_check_room());
    held->signal_mask = process_signal_mask();
  }
  if (!held->runs_on_host && !held->may_be_chained) TRY(event_need_native(event));
  return command_keep(&held->kept, command);
}

void backlog_require_quiet(tac_event_t *event) {
  event->held.needs_quiet = true;
}

void backlog_prepare_failed(tac_event_t *event) {
  event->held.needs_quiet = event->held.is_told = true;
  event->held.may_be_chained = false;
  event->held.remains = REMAINS_NONE;
}

OUT_OF_LINE bool backlog_hold(tac_event_t *event, backlog_runner_t runner) {
  lane_t *lane = event->lane;
  event->held.needs_quiet |= runner == BACKLOG_BY_WAITER;
  ring_lock(&lane->ring);
  event_raise_state(event, EVENT_HELD);
  bool is_first =
      ring_append_held(&lane->ring, event, lane_is_loose_before(lane, event->place.sequence));
  if (is_first) lane->backlog.drain.run = drain;
  if (is_first && runner == BACKLOG_BY_WAITER && !process_is_exiting()) {
    deadline_set(&lane->backlog.deadline, process_now_ns() + WAITER_GRACE_NS, start_late);
    lane->backlog.is_unclaimed = true;
  } else if (is_first && runner != BACKLOG_BY_CALLER) {
    worker_post(&lane->backlog.drain);
  }
  ring_unlock(&lane->ring);
  return is_first;
}

void backlog_note_wait(tac_event_t *event) {
  if (!running_lane) return;
  bool is_held = event && event_state(event) < EVENT_SUBMITTED;
  ((lane_t *)running_lane)->backlog.awaited = is_held ? event->lane : NULL;
}

// Lanes whose host functions wait for each other form a ring, which moves no more than a gate does.
OUT_OF_LINE bool backlog_is_gated(lane_t *lane) {
  enum { MOST_STEPS = 1 << 16 };
  bool is_gated = false;
  for (int step = 1; lane && !is_gated; step++) {
    lane_t *next = lane->backlog.awaited;
    ring_lock(&lane->ring);
    const tac_event_t *event = lane->ring.held > 0 ? first_held(lane) : NULL;
    for (uint32_t i = 0; event && i < event->waits.count; i++) {
      tac_event_t *wait = event->waits.items[i];
      if (event_state(wait) != EVENT_HELD) continue;
      is_gated |= wait->origin == ORIGIN_HOST;
      next = wait->origin == ORIGIN_COMMAND ? wait->lane : wait->status.awaited;
    }
    ring_unlock(&lane->ring);
    // Only the lane of host events has no device.
    is_gated |= lane == running_lane || !lane->device || step == MOST_STEPS;
    lane = next;
  }
  return is_gated;
}
