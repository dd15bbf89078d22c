// What tracing costs. CUPTI slows every launch of the process that has it, raw ones too, so the
// traced side is a child process, which does a whole batch each time that it is asked.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/settings.h"
#include "bench.h"
#include "commands.h"
#include "process.h"

// Long enough that finished launches are read and written while later ones are enqueued.
enum { BURST = 10000, WAITS = 200, QUICK = 8 };

typedef struct {
  uint32_t bursts, length;  // Each burst ends with a wait.
} order_t;

static bool launch_and_wait(const side_t *side, order_t order) {
  for (uint32_t burst = 0; burst < order.bursts; burst++) {
    for (uint32_t i = 0; i < order.length; i++) {
      if (!side->operation(side->state, i)) return false;
    }
    if (!side->drain(side->state, order.length)) return false;
  }
  return true;
}

// ---- The child ----

static bool serve(const char *device_id, const char *trace) {
  bench_t bench = {0};
  tac_device_t *device = NULL;
  work_t *work = NULL;
  bool ok = TRY(tac_device_get_best(device_id, &device)) && fixture_open(&bench.fixture, device) &&
            work_open(&bench, 0, &work);
  unlink(trace);
  const side_t side = {work, NULL, work_launch, work_finish};
  for (order_t order; ok && fread(&order, sizeof order, 1, stdin) == 1;) {
    ok = launch_and_wait(&side, order) && putchar('.') != EOF && fflush(stdout) == 0;
  }
  fixture_close(&bench.fixture);
  return ok;
}

static int traced_work_main(int argc, char **argv) {
  char *trace = argc == 2 ? process_temporary_file() : NULL;
  if (!trace) die(EXIT_FAILED, "cannot write a trace to TMPDIR: %s", strerror(errno));
  char *folder = process_library_path("tactus/bench");
  process_prepend_variable(SETTING_ADAPTER_PATH, folder, ':');
  setenv(SETTING_TRACE, trace, 1);
  bool ok = serve(argv[1], trace);
  free(folder);
  free(trace);
  if (!ok) die(EXIT_FAILED, "%s", failure_message());
  return EXIT_OK;
}

const command_t traced_work_command = {.name = "traced-work", .main = traced_work_main};

// ---- The rows ----

// One operation is a whole order, waits included.
typedef struct {
  order_t order;
  child_t child;
  side_t baseline;
} comparison_t;

static bool ask_child(void *state, uint32_t index) {
  (void)index;
  const comparison_t *comparison = state;
  FILE *channel = comparison->child.channel;
  bool is_sent =
      send(fileno(channel), &comparison->order, sizeof(order_t), MSG_NOSIGNAL) == sizeof(order_t);
  return (is_sent && fgetc(channel) == '.') || FAIL("the traced process failed");
}

static bool run_baseline(void *state, uint32_t index) {
  (void)index;
  const comparison_t *comparison = state;
  return launch_and_wait(&comparison->baseline, comparison->order);
}

static bool compare(bench_t *bench, const row_t *row, comparison_t *comparison,
                    const char *baseline) {
  if (!comparison->baseline.operation) baseline = NULL;
  if (!child_start(traced_work_command.name, bench->fixture.info.id, &comparison->child))
    return false;
  const side_t sides[2] = {{comparison, .operation = ask_child},
                           {comparison, .operation = baseline ? run_baseline : NULL}};
  measurement_t measurement;
  bool ok = ask_child(comparison, 0) && measure(sides, 1, bench->budget_ns, &measurement);
  if (!child_finish(&comparison->child) || !ok) return false;
  measurement.costs[0].drained_ns = 0;  // Nor is the child's CPU time known.
  scale_t scale = {"ns", comparison->order.bursts * comparison->order.length, false};
  report_measurement(bench, row->name, &measurement, scale, baseline);
  return true;
}

static bool run_traced(bench_t *bench, const row_t *row) {
  comparison_t comparison = {.order = {1, bench->quick ? QUICK : BURST}};
  work_t *work = NULL;
  return work_open(bench, 0, &work) && work_raw_side(row, work, &comparison.baseline) &&
         compare(bench, row, &comparison,
                 "raw launches and a wait, in a process that is not traced");
}

static bool run_traced_wait(bench_t *bench, const row_t *row) {
  work_t *work = NULL;
  if (!work_open(bench, 0, &work)) return false;
  comparison_t comparison = {.order = {bench->quick ? QUICK : WAITS, 1},
                             .baseline = {work, NULL, work_launch, work_finish}};
  return compare(bench, row, &comparison,
                 "the same through Tactus, in a process that is not traced");
}

const row_t traced_row = {"traced",
                          "each of 10,000 launches and a wait, traced to a temporary file",
                          ON_DEVICES | ON_LOADER,
                          run_traced,
                          .raw = RAW_LAUNCH,
                          .is_batched = true};

const row_t traced_wait_row = {"traced-wait", "a launch and a wait, after which it is in that file",
                               ON_DEVICES | ON_LOADER, run_traced_wait, .is_batched = true};
