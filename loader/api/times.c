// Reading an event's times.
#include "engine/replay.h"
#include "engine/settle.h"
#include "graph/graph.h"

static tac_status_t check_has_times(tac_event_t *event) {
  TRY(handle_check(event, HANDLE_EVENT));
  if (event->timing.has_times) return TAC_OK;
  return FAIL(TAC_ERROR_UNAVAILABLE,
              "the event has no times: they are taken for tags, and on queues made with "
              "TAC_QUEUE_PROFILING");
}

// `timing` is the event's own, or that of a tag that is fixed with it.
static tac_status_t read_times(tac_event_t *event, const event_timing_t *timing,
                               tac_times_t *out_times) {
  TRY(tac_event_query(event));
  if (event_state(event) < EVENT_SETTLED) settle_event(event, SETTLE_ALL);
  TRY(failure_raise(&timing->failure));
  struct_write(out_times, &timing->times, sizeof timing->times);
  return TAC_OK;
}

tac_status_t tac_event_get_times(tac_event_t *event, tac_times_t *out_times) {
  TRY(handle_check(event, HANDLE_EVENT));
  CHECK_OUTPUT(out_times);
  TRY(check_has_times(event));
  return read_times(event, &event->timing, out_times);
}

tac_status_t tac_event_get_submit_time(tac_event_t *event, uint64_t *out_submit_ns) {
  TRY(check_has_times(event));
  CHECK_POINTER(out_submit_ns);
  const replay_t *replay = event->timing.replay;
  const tac_event_t *first = replay && replay->opening ? replay->opening : event;
  tac_times_t times = {.struct_size = sizeof times, .submit_ns = first->timing.submit_ns};
  if (first->timing.has_device_submit) TRY(tac_event_get_times(event, &times));
  *out_submit_ns = times.submit_ns;
  return TAC_OK;
}

tac_status_t tac_event_get_tag_times(tac_event_t *replay, tac_event_t *tag,
                                     tac_times_t *out_times) {
  TRY(handle_check(replay, HANDLE_EVENT));
  if (!handle_is(tag, HANDLE_NODE)) TRY(handle_check(tag, HANDLE_EVENT));
  const replay_t *kept = replay->timing.replay;
  uint32_t number = 0;
  if (!kept || !handle_is(tag, HANDLE_NODE) || !graph_find_tag(tag, kept->graph_id, &number)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "that is not a recorded tag of a graph that this event replayed");
  }
  if (!kept->native_tags) return tac_event_get_times(kept->tags[number], out_times);
  CHECK_OUTPUT(out_times);
  return read_times(replay, &kept->tags[number]->timing, out_times);
}
