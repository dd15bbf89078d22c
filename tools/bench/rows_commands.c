// The cost of single commands.
#include <time.h>

#include "bench.h"

// Three driver calls for each stay well within the thousand or so that a stream takes without
// making the caller wait.
enum { BATCH = RAW_MAX_BATCH };

static bool run_enqueues(bench_t *bench, const row_t *row) {
  work_t *work;
  return work_open(bench, row->queue_flags, &work) &&
         work_compare(row, work, bench->quick ? 8 : BATCH, (scale_t){"ns", 1, false});
}

const row_t launch_row = {"launch",
                          "an empty kernel, in order, with no event",
                          ON_DEVICES | ON_LOADER,
                          run_enqueues,
                          .operation = work_launch,
                          .drain = work_finish,
                          .raw = RAW_LAUNCH};

static bool run_unbound(bench_t *bench, const row_t *row) {
  return !bench->raw || !bench->raw->calls[row->raw].operation || run_enqueues(bench, row);
}

const row_t launch_unbound_row = {"launch-unbound",
                                  "the same from a thread with no current CUDA context",
                                  ON_DEVICES,
                                  run_unbound,
                                  .operation = work_launch,
                                  .drain = work_finish,
                                  .raw = RAW_LAUNCH_UNBOUND};

const row_t event_row = {
    "event",         "a launch with an event, and its release", ON_DEVICES | ON_LOADER,
    run_enqueues,    .operation = work_launch_with_event,       .drain = work_finish,
    .raw = RAW_EVENT};

const row_t profiled_row = {"profiled",
                            "the same on a profiling queue",
                            ON_DEVICES | ON_LOADER,
                            run_enqueues,
                            TAC_QUEUE_PROFILING,
                            .operation = work_launch_with_event,
                            .drain = work_finish,
                            .raw = RAW_PROFILED};

static bool tag(void *state, uint32_t index) {
  (void)index;
  work_t *work = state;
  tac_event_t *event;
  return TRY(tac_queue_tag(work->queue, 0, NULL, &event)) && TRY(tac_event_release(event));
}

const row_t tag_row = {"tag",
                       "a timestamp tag, and its release",
                       ON_DEVICES | ON_LOADER,
                       run_enqueues,
                       .operation = tag,
                       .drain = work_finish,
                       .raw = RAW_TAG};

static bool launch_and_barrier(void *state, uint32_t index) {
  work_t *work = state;
  tac_event_t *event;
  return work_launch(state, index) && TRY(tac_queue_barrier(work->queue, 0, NULL, &event)) &&
         TRY(tac_event_release(event));
}

const row_t barrier_row = {"barrier",
                           "out of order: a launch, a barrier with an event, and its release",
                           ON_DEVICES | ON_LOADER,
                           run_enqueues,
                           TAC_QUEUE_OUT_OF_ORDER,
                           .operation = launch_and_barrier,
                           .drain = work_finish,
                           .raw = RAW_BARRIER};

static bool prepare_times(void *state, uint32_t count) {
  work_t *work = state;
  for (uint32_t i = 0; i < count; i++) {
    if (!TRY(tac_queue_launch(work->queue, &work->launch, 0, NULL, &work->events[i]))) return false;
  }
  return work_finish(state, count);
}

static bool read_times(void *state, uint32_t index) {
  work_t *work = state;
  tac_times_t times = {.struct_size = sizeof times};
  bool ok = TRY(tac_event_get_times(work->events[index], &times));
  tac_event_release(work->events[index]);
  work->events[index] = NULL;
  return ok;
}

const row_t times_row = {"times",
                         "the first read of a finished event's times, and its release",
                         ON_DEVICES | ON_LOADER,
                         run_enqueues,
                         TAC_QUEUE_PROFILING,
                         prepare_times,
                         read_times,
                         .raw = RAW_TIMES};

static bool run_waits(bench_t *bench, const row_t *row) {
  work_t *work;
  return work_open(bench, 0, &work) &&
         work_compare(row, work, bench->quick ? 2 : 32, (scale_t){"ns", 1, false});
}

static bool launch_and_finish(void *state, uint32_t index) {
  return work_launch(state, index) && work_finish(state, 1);
}

const row_t wait_row = {"wait",    "a launch, then finishing the queue", ON_DEVICES | ON_LOADER,
                        run_waits, .operation = launch_and_finish,       .raw = RAW_WAIT};

static bool launch_and_wait(void *state, uint32_t index) {
  (void)index;
  work_t *work = state;
  tac_event_t *event;
  if (!TRY(tac_queue_launch(work->queue, &work->launch, 0, NULL, &event))) return false;
  bool ok = TRY(tac_event_wait(1, &event, TAC_WAIT_FOREVER));
  tac_event_release(event);
  return ok;
}

const row_t event_wait_row = {
    "event-wait", "a launch, then waiting for its event", ON_DEVICES | ON_LOADER,
    run_waits,    .operation = launch_and_wait,           .raw = RAW_EVENT_WAIT};

static bool time_now(void *state, uint32_t index) {
  (void)state, (void)index;
  return tac_time_now_ns() != 0;
}

static bool read_clock(void *state, uint32_t index) {
  (void)index;
  return clock_gettime(CLOCK_MONOTONIC_RAW, state) == 0;
}

static bool run_now(bench_t *bench, const row_t *row) {
  struct timespec time;
  const side_t sides[2] = {{.operation = time_now}, {&time, .operation = read_clock}};
  measurement_t measurement;
  if (!measure(sides, 1024, bench->budget_ns, &measurement)) return FAIL("the clock failed");
  report_measurement(bench, row->name, &measurement, (scale_t){"ns", 1, false}, "clock_gettime");
  return true;
}

const row_t now_row = {"now", "the time now, on the clock of every device", ON_LOADER,
                       .run = run_now};
