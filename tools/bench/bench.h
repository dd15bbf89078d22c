// What the rows of `tactus bench` share.
#ifndef TACTUS_TOOLS_BENCH_BENCH_H_
#define TACTUS_TOOLS_BENCH_BENCH_H_

#include <jansson.h>

#include "bench/raw/raw.h"
#include "fixture.h"
#include "options.h"

// One device's run.
typedef struct {
  fixture_t fixture;         // Cleared after each row.
  const raw_backend_t *raw;  // Or NULL. Its thread state holds on the main thread, for both sides.
  tac_native_device_t native;
  bool quick;          // Small sizes and the fewest rounds.
  uint64_t budget_ns;  // Of one measurement.
  json_t *results;
} bench_t;

// The state of Tactus's side of a row. The fixture owns it.
typedef struct {
  bench_t *bench;
  tac_queue_t *queue;
  tac_launch_t launch;  // Of the empty kernel.
  tac_event_t *events[RAW_MAX_BATCH];
  void *host_memory, *device_memory;
  size_t bytes;
  tac_graph_t *graph;
  uint32_t graph_nodes;
} work_t;

typedef struct row row_t;
struct row {
  const char *name;
  const char *help;
  enum {
    ON_DEVICES = 1,
    ON_LOADER = 2,
    // Too slow for a default run: on devices only when --rows names it.
    ON_DEVICES_IF_ASKED = 4
  } where;
  bool (*run)(bench_t *bench, const row_t *row);  // Adds to the results.
  uint32_t queue_flags;
  operation_t prepare, operation, drain;  // On a work_t.
  raw_call_id_t raw;
  bool is_batched;  // The other rows show the cost of one command at a time, with batching off.
};

// How one operation's time becomes a figure.
typedef struct {
  const char *unit;  // "ns" and "ns/...", or for a rate its own.
  double amount;     // Of an operation: its time is divided by this, or for a rate divides it.
  bool is_rate;
} scale_t;

// ---- work.c ----

bool work_open(bench_t *bench, uint32_t queue_flags, work_t **out_work);
side_t work_side(const row_t *row, work_t *work);

// The baseline of the row for that work, or a side without an operation where there is none.
bool work_raw_side(const row_t *row, const work_t *work, side_t *out_side);

// Measures the row over that work against its baseline, and reports it.
bool work_compare(const row_t *row, work_t *work, uint32_t batch, scale_t scale);

bool work_launch(void *state, uint32_t index);
bool work_launch_with_event(void *state, uint32_t index);
bool work_finish(void *state, uint32_t count);

// ---- report.c ----

// `baseline` describes the second side. Without one it is NULL.
void report_measurement(bench_t *bench, const char *name, const measurement_t *measurement,
                        scale_t scale, const char *baseline);
__attribute__((format(printf, 4, 5))) void report_value(bench_t *bench, double value,
                                                        const char *unit, const char *name, ...);
void report_print(const json_t *device);

// ---- The rows ----

extern const row_t launch_row, launch_unbound_row, event_row, profiled_row, tag_row, barrier_row,
    times_row, wait_row, event_wait_row, upload_row, download_row, now_row;
extern const row_t burst_row, short_bursts_row, steady_row, burst_tail_row, long_wait_row,
    pageable_row;
extern const row_t traced_row, traced_wait_row, threads_row, first_list_row;
extern const row_t graph_finalize_row, graph_replay_row, graph_tags_row, graph_scale_row;
extern const row_t ordered_memory_row, plain_memory_row;
extern const row_t long_run_row, wait_list_row, queues_row;

#endif  // TACTUS_TOOLS_BENCH_BENCH_H_
