// Whether time stays linear, and memory flat, as the work grows.
#include <malloc.h>
#include <stdio.h>

#include "bench.h"

// What the process has from malloc, the drivers' share included.
static double heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return (double)(heap.uordblks + heap.hblkhd);
}

// ---- Commands without a finish ----

// The first tenth fills the pools, so growth is counted from its end.
static bool run_long(bench_t *bench, const row_t *row) {
  const uint32_t tenth = bench->quick ? 100 : 1000000;
  work_t *work;
  if (!work_open(bench, TAC_QUEUE_OUT_OF_ORDER, &work)) return false;
  double settled_bytes = 0;
  for (uint32_t part = 1; part <= 10; part++) {
    uint64_t start = tac_time_now_ns();
    for (uint32_t i = 0; i < tenth; i += 4) {
      if (!work_launch(work, i) || !work_launch_with_event(work, i) || !work_launch(work, i) ||
          !TRY(tac_queue_barrier(work->queue, 0, NULL, NULL))) {
        return false;
      }
    }
    if (part == 1 || part == 10) {
      report_value(bench, (double)(tac_time_now_ns() - start) / tenth, "ns/command", "%s at %u",
                   row->name, part * tenth);
    }
    if (part == 1) settled_bytes = heap_bytes();
  }
  report_value(bench, heap_bytes() - settled_bytes, "bytes", "%s heap growth", row->name);
  return work_finish(work, 0);
}

const row_t long_run_row = {"long-run",
                            "10,000,000 launches and barriers, out of order, with no finish",
                            ON_LOADER | ON_DEVICES_IF_ASKED, .run = run_long};

// ---- Many events and many queues ----

typedef struct {
  work_t *work;
  uint32_t count;
  void **items;  // Null where there is none.
  double bytes_each;
} crowd_t;

// Measures the row on a crowd of a hundredth, a tenth and all of `most`.
static bool run_crowds(bench_t *bench, const row_t *row, uint32_t most, const char *unit) {
  crowd_t crowd = {0};
  if (!work_open(bench, 0, &crowd.work) ||
      !fixture_memory(&bench->fixture, TAC_MEMORY_UNKNOWN, most * sizeof(void *),
                      (void **)&crowd.items)) {
    return false;
  }
  const side_t sides[2] = {{&crowd, row->prepare, row->operation, row->drain}};
  for (crowd.count = most / 100; crowd.count <= most; crowd.count *= 10) {
    measurement_t measurement;
    if (!measure(sides, 1, bench->budget_ns / 3, &measurement)) {
      row->drain(&crowd, 1);
      return false;
    }
    char name[64];
    snprintf(name, sizeof name, "%s %u", row->name, crowd.count);
    report_measurement(bench, name, &measurement, (scale_t){unit, crowd.count, false}, NULL);
  }
  if (crowd.bytes_each > 0)
    report_value(bench, crowd.bytes_each, "bytes/queue", "%s memory", row->name);
  return true;
}

static bool create_events(void *state, uint32_t count) {
  (void)count;
  crowd_t *crowd = state;
  bool ok = true;
  for (uint32_t i = 0; ok && i < crowd->count; i++) {
    ok = TRY(tac_event_create((tac_event_t **)&crowd->items[i]));
  }
  return ok;
}

// The events are pending when the launch is enqueued, so that none can simply be dropped.
static bool wait_for_events(void *state, uint32_t index) {
  crowd_t *crowd = state;
  work_t *work = crowd->work;
  bool ok = TRY(tac_queue_launch(work->queue, &work->launch, crowd->count,
                                 (tac_event_t **)crowd->items, NULL));
  for (uint32_t i = 0; ok && i < crowd->count; i++)
    ok = TRY(tac_event_signal(crowd->items[i], TAC_OK));
  return ok && work_finish(work, index);
}

static bool release_events(void *state, uint32_t count) {
  (void)count;
  crowd_t *crowd = state;
  for (uint32_t i = 0; i < crowd->count; i++) {
    tac_event_release(crowd->items[i]);
    crowd->items[i] = NULL;
  }
  return true;
}

static bool run_wait_list(bench_t *bench, const row_t *row) {
  return run_crowds(bench, row, bench->quick ? 100 : 100000, "ns/event");
}

const row_t wait_list_row = {
    "wait-list",
    "a launch that waits for up to 100,000 pending events, signalled one by one",
    ON_LOADER | ON_DEVICES_IF_ASKED,
    run_wait_list,
    .prepare = create_events,
    .operation = wait_for_events,
    .drain = release_events};

static bool use_queues(void *state, uint32_t index) {
  (void)index;
  crowd_t *crowd = state;
  const work_t *work = crowd->work;
  tac_queue_t **queues = (tac_queue_t **)crowd->items;
  bool ok = true;
  for (uint32_t i = 0; ok && i < crowd->count; i++) {
    ok = TRY(tac_queue_create(work->bench->fixture.device, NULL, &queues[i])) &&
         TRY(tac_queue_launch(queues[i], &work->launch, 0, NULL, NULL));
  }
  for (uint32_t i = 0; ok && i < crowd->count; i++) ok = TRY(tac_queue_finish(queues[i]));
  return ok;
}

static bool release_queues(void *state, uint32_t count) {
  (void)count;
  crowd_t *crowd = state;
  double held_bytes = heap_bytes();
  for (uint32_t i = 0; i < crowd->count; i++) {
    tac_queue_release(crowd->items[i]);
    crowd->items[i] = NULL;
  }
  bool ok = TRY(tac_device_trim(crowd->work->bench->fixture.device));
  crowd->bytes_each = (held_bytes - heap_bytes()) / crowd->count;
  return ok;
}

static bool run_queues(bench_t *bench, const row_t *row) {
  return run_crowds(bench, row, bench->quick ? 100 : 10000, "ns/queue");
}

const row_t queues_row = {"queues",
                          "up to 10,000 queues at once: each is made, launched on and finished",
                          ON_LOADER | ON_DEVICES_IF_ASKED,
                          run_queues,
                          .operation = use_queues,
                          .drain = release_queues};
