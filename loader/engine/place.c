#include "engine/place.h"

#include "engine/backlog.h"
#include "engine/event_state.h"
#include "engine/exact.h"
#include "engine/observer.h"
#include "engine/submit.h"
#include "engine/timeline.h"
#include "engine/waits.h"

void place_hand_out(tac_event_t *event, const lane_work_t *work) {
  observer_begin(event, work);
  handle_init(
      &event->handle, HANDLE_EVENT,
      REF_INTERNAL + (work->out_record ? REF_INTERNAL : 0) + (work->out_event ? REF_USER : 0));
  if (work->out_record) *work->out_record = event;
  if (work->out_event) *work->out_event = event;
}

// NOLINTBEGIN(misc-no-recursion): one level deep, since no adapter holds a marker back.

// A held command may have to wait on the host for the work before it, so that needs a record.
OUT_OF_LINE static tac_status_t prepare_to_hold(tac_event_t *event, const lane_work_t *work) {
  lane_t *lane = event->lane;
  uint64_t sequence = event->place.sequence;
  TRY(backlog_prepare(event, work->command, work->is_reported && event->is_timed));
  if (lane->ring.held > 0 || !lane->native || !lane_is_loose_before(lane, sequence)) return TAC_OK;
  return place_fence(lane, sequence - 1, NULL);
}

// What is known of a command's way.
typedef struct {
  bool is_ready;            // For the driver.
  backlog_runner_t runner;  // If it is not.
} route_t;

// Submits the command if it can be, or else gets it ready to be held.
static tac_status_t submit_or_prepare(tac_event_t *event, const lane_work_t *work, route_t *route) {
  if (work->wait_count > 0 || work->join_count > 0) TRY(waits_take(event, work, &route->is_ready));
  bool is_timed = work->has_times || work->is_reported;
  if (is_timed) exact_choose_source(event, work->command);
  // After the waits: one that was dropped as complete has then ended before this was submitted.
  timeline_begin(event, work->has_times, is_timed || work->replay ? process_now_ns() : 0);
  timeline_note_replay(event, work->replay);
  if (route->is_ready) {
    tac_submit_time_t strategy = work->has_times ? work->submit_time : TAC_SUBMIT_TIME_HOST_CLOCK;
    tac_status_t status = submit_record(event, &work->command->native, 0, strategy);
    if (status != TAC_NOT_READY) {
      if (strategy != TAC_SUBMIT_TIME_HOST_CLOCK) timeline_note_device_submit(event);
      return status;
    }
    *route = (route_t){false, BACKLOG_BY_WAITER};
  }
  return prepare_to_hold(event, work);
}

OUT_OF_LINE static void give_back(tac_event_t *event) {
  waits_let_go(event);
  event_pool_put(event);
}

static tac_status_t place_record(lane_t *lane, const lane_work_t *work, uint64_t sequence,
                                 route_t route) {
  TRY(ring_reserve(&lane->ring, 2));  // For the fence that may have to come before it too.
  tac_event_t *event = NULL;
  TRY(event_pool_take(lane, exact_needs_stamps(lane, work), &event));
  ring_number(event, sequence);
  tac_status_t status = submit_or_prepare(event, work, &route);
  if (status != TAC_OK) {
    give_back(event);
    return status;
  }
  place_hand_out(event, work);
  if (route.is_ready) {
    event_begin_in(event, EVENT_SUBMITTED);
    ring_append(&lane->ring, event, lane_is_loose_before(lane, sequence));
    attention_notice(&lane->attention);
  } else {
    if (work->out_held) *work->out_held = event_ref(event);
    if (work->needs_quiet) backlog_require_quiet(event);
    if (backlog_hold(event, route.runner) && work->out_is_callers) *work->out_is_callers = true;
  }
  return TAC_OK;
}

OUT_OF_LINE tac_status_t place_fence(lane_t *lane, uint64_t sequence, tac_event_t **out_record) {
  command_t marker;
  command_init(&marker, TAC_COMMAND_MARKER);
  lane_work_t work = {.command = &marker, .out_record = out_record};
  return place_record(lane, &work, sequence, (route_t){.is_ready = true});
}
// NOLINTEND(misc-no-recursion)

tac_status_t place_work(lane_t *lane, const lane_work_t *work, uint64_t sequence) {
  route_t route = {lane->ring.held == 0 && lane->native && !work->needs_quiet &&
                       !command_calls_program(work->command),
                   work->out_is_callers ? BACKLOG_BY_CALLER : BACKLOG_BY_WORKER};
  if (route.is_ready && !place_needs_record(lane, work)) {
    tac_status_t status = submit_loose(lane, &work->command->native, 0);
    if (status != TAC_NOT_READY) return status;
    route = (route_t){false, BACKLOG_BY_WAITER};
  }
  return place_record(lane, work, sequence, route);
}

bool place_needs_record(const lane_t *lane, const lane_work_t *work) {
  return work->out_event || work->out_record || work->is_reported || waits_matter(lane, work);
}

void place_failed(tac_event_t *event, uint64_t sequence) {
  lane_t *lane = event->lane;
  if (lane->ring.held == 0 && lane->ring.last_sequence < sequence) {
    (void)place_fence(lane, sequence, NULL);
  }
  ring_number(event, lane->ring.last_sequence);  // Without that fence, the lane stays loose.
  backlog_prepare_failed(event);
  backlog_hold(event, BACKLOG_BY_WORKER);
}
