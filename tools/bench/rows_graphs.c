// Graphs: against the driver's own, and as they grow.
#include <stdio.h>

#include "bench.h"
#include "samples.h"

static bool release_graph(void *state, uint32_t count) {
  (void)count;
  work_t *work = state;
  tac_graph_t *graph = work->graph;
  work->graph = NULL;
  return TRY(tac_graph_release(graph));
}

static bool begin_graph(work_t *work) {
  return TRY(tac_graph_create(work->bench->fixture.device, &work->graph)) &&
         TRY(tac_graph_begin_recording(work->graph, work->queue));
}

static bool record_chain(void *state, uint32_t count) {
  (void)count;
  work_t *work = state;
  bool ok = begin_graph(work);
  for (uint32_t i = 0; ok && i < work->graph_nodes; i++) ok = work_launch(work, i);
  return ok;
}

static bool finalize(void *state, uint32_t index) {
  (void)index;
  work_t *work = state;
  return TRY(tac_graph_finalize(work->graph));
}

static bool build_once(void *state, uint32_t count) {
  work_t *work = state;
  return work->graph || (record_chain(state, count) && finalize(state, 0));
}

static bool replay(void *state, uint32_t index) {
  work_t *work = state;
  return TRY(tac_queue_launch_graph(work->queue, work->graph, 0, NULL, NULL)) &&
         work_finish(state, index);
}

static bool run_chain(bench_t *bench, const row_t *row) {
  work_t *work;
  if (!work_open(bench, 0, &work)) return false;
  work->graph_nodes = bench->quick ? 10 : 1000;
  return work_compare(row, work, 1, (scale_t){"ns/node", work->graph_nodes, false});
}

const row_t graph_finalize_row = {"graph-finalize",
                                  "finalizing a recorded chain of 1,000 empty kernels",
                                  ON_DEVICES,
                                  run_chain,
                                  .prepare = record_chain,
                                  .operation = finalize,
                                  .drain = release_graph,
                                  .raw = RAW_GRAPH_BUILD};

const row_t graph_replay_row = {"graph-replay",         "replaying that chain to its end",
                                ON_DEVICES | ON_LOADER, run_chain,
                                .prepare = build_once,  .operation = replay,
                                .raw = RAW_GRAPH_REPLAY};

// ---- Tags ----

// Tags stand at both ends, and evenly between them.
static bool build_with_tags(work_t *work, uint32_t tag_count) {
  bool ok = begin_graph(work);
  for (uint32_t i = 0; ok && i <= work->graph_nodes; i++) {
    if (tag_count > 0 && i % (work->graph_nodes / (tag_count - 1)) == 0) {
      tac_event_t *tag;
      ok = TRY(tac_queue_tag(work->queue, 0, NULL, &tag)) && TRY(tac_event_release(tag));
    }
    if (ok && i < work->graph_nodes) ok = work_launch(work, i);
  }
  return ok && finalize(work, 0);
}

// The event is what keeps the times of a replay's tags.
static bool replay_with_event(void *state, uint32_t index) {
  work_t *work = state;
  return TRY(tac_queue_launch_graph(work->queue, work->graph, 0, NULL, &work->events[index]));
}

static bool finish_replays(void *state, uint32_t count) {
  work_t *work = state;
  bool ok = work_finish(state, count);
  for (uint32_t i = 0; i < count; i++) {
    ok = TRY(tac_event_release(work->events[i])) && ok;
    work->events[i] = NULL;
  }
  return ok;
}

static bool run_tags(bench_t *bench, const row_t *row) {
  static const uint32_t tag_counts[] = {2, 5, 11};
  for (size_t i = 0; i < (bench->quick ? 1 : COUNT_OF(tag_counts)); i++) {
    side_t sides[2];
    for (size_t side = 0; side < 2; side++) {
      work_t *work;
      if (!work_open(bench, 0, &work)) return false;
      work->graph_nodes = 20;
      if (!build_with_tags(work, side == 0 ? tag_counts[i] : 0)) return false;
      sides[side] = work_side(row, work);
    }
    measurement_t measurement;
    if (!measure(sides, 8, bench->budget_ns, &measurement)) return false;
    char name[48];
    snprintf(name, sizeof name, "%s %u", row->name, tag_counts[i]);
    report_measurement(bench, name, &measurement, (scale_t){"ns", 1, false},
                       "the same graph without tags");
  }
  return true;
}

const row_t graph_tags_row = {
    "graph-tags",
    "enqueueing a replay of 20 kernels with 2, 5 and 11 tags, and with none",
    ON_DEVICES,
    run_tags,
    .operation = replay_with_event,
    .drain = finish_replays,
    .is_batched = true};

// ---- Two queues that hand work back and forth ----

enum { BUILD, BARRIER, BYTES, FIGURE_COUNT };

// Each launch is followed by a barrier on its queue, and one on the other queue that waits for it.
static bool record_turn(const tac_launch_t *launch, tac_queue_t *from, tac_queue_t *to) {
  tac_event_t *handover;
  if (!TRY(tac_queue_launch(from, launch, 0, NULL, NULL)) ||
      !TRY(tac_queue_barrier(from, 0, NULL, &handover))) {
    return false;
  }
  bool ok = TRY(tac_queue_barrier(to, 1, &handover, NULL));
  tac_event_release(handover);
  return ok;
}

static double nanoseconds_each(uint64_t start, uint32_t count) {
  return (double)(tac_time_now_ns() - start) / count;
}

// A barrier's cost is what the two add to recording the launch alone.
static bool sample_ping_pong(work_t *work, tac_queue_t *other, samples_t *figures) {
  uint32_t count = work->graph_nodes;
  uint64_t start = tac_time_now_ns();
  if (!record_chain(work, 1)) return false;
  double plain_ns = nanoseconds_each(start, count);
  if (!TRY(tac_graph_end_recording(work->graph)) || !release_graph(work, 1)) return false;

  tac_queue_t *queues[2] = {work->queue, other};
  start = tac_time_now_ns();
  bool ok = begin_graph(work) && TRY(tac_graph_begin_recording(work->graph, other));
  for (uint32_t i = 0; ok && i < count; i++) {
    ok = record_turn(&work->launch, queues[i % 2], queues[1 - i % 2]);
  }
  double record_ns = nanoseconds_each(start, count);
  ok = ok && finalize(work, 0);
  double build_ns = nanoseconds_each(start, count);
  tac_graph_info_t info = {.struct_size = sizeof info};
  if (!ok || !TRY(tac_graph_get_info(work->graph, &info))) return false;

  samples_add(&figures[BUILD], build_ns);
  samples_add(&figures[BARRIER], (record_ns - plain_ns) / 2);
  samples_add(&figures[BYTES], (double)info.memory_bytes / (double)info.node_count);
  return release_graph(work, 1);
}

static bool run_size(work_t *work, tac_queue_t *other) {
  static const char *const labels[FIGURE_COUNT][2] = {
      {"record and finalize", "ns/node"}, {"record", "ns/barrier"}, {"memory", "bytes/node"}};
  samples_t figures[FIGURE_COUNT] = {0};
  uint64_t deadline = tac_time_now_ns() + work->bench->budget_ns / 2;
  bool ok = true;
  do {
    ok = sample_ping_pong(work, other, figures);
  } while (ok && tac_time_now_ns() < deadline);
  for (int i = 0; i < FIGURE_COUNT; i++) {
    double median = samples_finish(&figures[i]);
    if (!ok) continue;
    report_value(work->bench, median, labels[i][1], "graph-scale %u %s", work->graph_nodes,
                 labels[i][0]);
  }
  return ok;
}

static bool run_scale(bench_t *bench, const row_t *row) {
  (void)row;
  fixture_t *fixture = &bench->fixture;
  work_t *work;
  tac_queue_t *other;
  tac_kernel_t *store;
  void *memory;
  if (!work_open(bench, 0, &work) || !fixture_queue(fixture, 0, &other) ||
      !fixture_kernel(fixture, "store", &store) ||
      !fixture_memory(fixture, TAC_MEMORY_DEVICE, sizeof(uint32_t), &memory)) {
    return false;
  }
  const tac_arg_t args[] = {tac_kernels_pointer(memory), TAC_KERNELS_VALUE(uint32_t, 1)};
  work->launch = fixture_launch(store, args, 2);
  for (uint32_t nodes = 1000; nodes <= (bench->quick ? 1000 : 1000000); nodes *= 10) {
    work->graph_nodes = nodes;
    if (!run_size(work, other)) return false;
  }
  return true;
}

const row_t graph_scale_row = {
    "graph-scale", "1,000 to 1,000,000 launches that two queues hand over with two barriers each",
    ON_LOADER | ON_DEVICES_IF_ASKED, .run = run_scale};
