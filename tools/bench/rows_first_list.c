// The first device list of a process, against the driver's own init. Each is timed in a fresh one.
#include <inttypes.h>
#include <stdlib.h>

#include "bench.h"
#include "commands.h"
#include "process.h"
#include "samples.h"

// Prints how long a list of the backend's devices takes.
static int first_list_main(int argc, char **argv) {
  if (argc != 2) die(EXIT_USAGE, "%s is for 'tactus bench' alone", argv[0]);
  char selector[256];
  snprintf(selector, sizeof selector, "%s:*", argv[1]);
  uint64_t start = tac_time_now_ns();
  uint32_t count = 0;
  if (!TRY(tac_device_list(selector, 0, NULL, &count))) die(EXIT_FAILED, "%s", failure_message());
  printf("%" PRIu64 "\n", tac_time_now_ns() - start);
  return count ? EXIT_OK : EXIT_FAILED;
}

// Prints how long the driver takes to start, and then what the first list adds to that.
static int driver_init_main(int argc, char **argv) {
  if (argc != 2) die(EXIT_USAGE, "%s is for 'tactus bench' alone", argv[0]);
  uint64_t start = tac_time_now_ns();
  const raw_backend_t *raw;
  if (!raw_load(argv[1], &raw) || !raw->list_devices()) die(EXIT_FAILED, "%s", failure_message());
  printf("%" PRIu64 " ", tac_time_now_ns() - start);
  return first_list_main(argc, argv);
}

const command_t first_list_command = {.name = "internal-first-list", .main = first_list_main};
const command_t driver_init_command = {.name = "internal-driver-init", .main = driver_init_main};

// Adds the child's numbers, one to each of `count` lists.
static bool sample_child(const command_t *command, const char *backend, samples_t *lists,
                         int count) {
  child_t child;
  if (!child_start(command->name, backend, &child)) return false;
  char line[256] = "";
  char *rest = fgets(line, sizeof line, child.channel);
  for (int i = 0; rest && i < count; i++) samples_add(&lists[i], strtod(rest, &rest));
  return child_finish(&child) && (rest || FAIL("a child process gave no time"));
}

static bool run_first_list(bench_t *bench, const row_t *row) {
  enum { TACTUS, RAW, ADDED };
  const char *backend = bench->fixture.info.backend;
  samples_t lists[3] = {0};
  samples_t ratios = {0};
  uint64_t deadline = tac_time_now_ns() + 3 * bench->budget_ns;
  uint32_t rounds = 0;
  bool ok = true;
  do {
    for (uint32_t turn = rounds; ok && turn < rounds + 2; turn++) {
      ok = turn % 2 ? sample_child(&first_list_command, backend, &lists[TACTUS], 1)
                    : !bench->raw || sample_child(&driver_init_command, backend, &lists[RAW], 2);
    }
    if (ok && bench->raw) {
      samples_add(&ratios, lists[TACTUS].values[rounds] / lists[RAW].values[rounds]);
    }
    rounds++;
  } while (ok && rounds < 100 && tac_time_now_ns() < deadline);

  measurement_t measurement = {.ratio_error = samples_median_error(&ratios), .rounds = rounds};
  measurement.ratio = samples_finish(&ratios);
  measurement.costs[0].caller_ns = samples_finish(&lists[TACTUS]);
  measurement.costs[1].caller_ns = samples_finish(&lists[RAW]);
  double added_ns = samples_finish(&lists[ADDED]);
  if (!ok) return false;
  report_measurement(bench, row->name, &measurement, (scale_t){"ns", 1, false},
                     bench->raw ? "open the driver, init, count devices" : NULL);
  if (bench->raw) report_value(bench, added_ns, "ns", "%s after the driver's init", row->name);
  return true;
}

const row_t first_list_row = {"first-list", "a fresh process's first list of the backend's devices",
                              ON_DEVICES, .run = run_first_list};
