#include "print.h"

#include "devices.h"
#include "failure.h"
#include "output.h"

static void add_row(table_t *table, const json_t *strategy, const json_t *scenario) {
  table_add(table, "%s", text_at(strategy, "submit_time"));
  table_add(table, "%s", text_at(scenario, "name"));
  table_add(table, "%.0f", number_at(scenario, "events"));
  table_add(table, "%.0f", number_at(scenario, "violations"));
  table_add(table, "%.3f%%", 100 * number_at(scenario, "shifted_share"));
  table_add_duration(table, number_at(scenario, "largest_shift_ns"));
  table_add(table, "%.0f", number_at(scenario, "shifted_beyond_uncertainty"));
  table_add_duration(table, number_at(scenario, "mean_uncertainty_ns"));
  table_add_duration(table, number_at(scenario, "largest_uncertainty_ns"));
}

static void print_findings(const char *strategy, const json_t *scenario) {
  const char *name = text_at(scenario, "name");
  if (json_object_get(scenario, "overlap_share")) {
    printf("%s: two independent kernels overlap by %.0f%%\n", strategy,
           100 * number_at(scenario, "overlap_share"));
  }
  if (json_object_get(scenario, "median_at_end_ns")) {
    printf("%s, %s: a 10 us kernel reads %.3f us at the start and %.3f us after %.0f s", strategy,
           name, number_at(scenario, "median_at_start_ns") / 1000,
           number_at(scenario, "median_at_end_ns") / 1000, number_at(scenario, "seconds"));
    if (json_object_get(scenario, "median_asked_late_ns")) {
      printf(", and %.3f us asked that late", number_at(scenario, "median_asked_late_ns") / 1000);
    }
    putchar('\n');
  }
  if (*text_at(scenario, "note")) printf("%s, %s: %s\n", strategy, name, text_at(scenario, "note"));
  if (*text_at(scenario, "first_violation")) {
    printf("VIOLATION: %s, %s: %s\n", strategy, name, text_at(scenario, "first_violation"));
  }
}

static void print_strategy(const json_t *strategy) {
  const char *name = text_at(strategy, "submit_time");
  const json_t *clock = json_object_get(strategy, "clock");
  if (clock) {
    printf("%s: clock uncertainty %.2f us, drift %.3f +/- %.3f ppm, %.0f calibrations so far\n",
           name, number_at(clock, "uncertainty_ns") / 1000, number_at(clock, "drift_ppb") / 1000,
           number_at(clock, "drift_uncertainty_ppb") / 1000, number_at(clock, "calibration_count"));
  }
  size_t index;
  json_t *scenario;
  json_array_foreach(json_object_get(strategy, "scenarios"), index, scenario) {
    print_findings(name, scenario);
  }
}

static void add_durations(table_t *table, const json_t *strategy, const json_t *scenario) {
  const json_t *durations = json_object_get(scenario, "durations");
  if (!json_array_size(durations)) return;
  const double exact = number_at(scenario, "exact");
  const char *kind = exact == number_at(scenario, "events") ? "exact" : "mixed";
  table_add(table, "%s", text_at(strategy, "submit_time"));
  table_add(table, "%s", exact ? kind : "bracket");
  size_t index;
  json_t *duration;
  json_array_foreach(durations, index, duration) {
    table_add(table, "%+.2f us", number_at(duration, "idle_error_ns") / 1000);
    table_add(table, "%+.2f us", number_at(duration, "busy_error_ns") / 1000);
  }
}

// Has `add` make the rows for each scenario of each strategy.
static void add_rows(table_t *table, const json_t *strategies,
                     void (*add)(table_t *table, const json_t *strategy, const json_t *scenario)) {
  size_t index;
  json_t *strategy;
  json_array_foreach(strategies, index, strategy) {
    size_t position;
    json_t *scenario;
    json_array_foreach(json_object_get(strategy, "scenarios"), position, scenario) {
      add(table, strategy, scenario);
    }
  }
}

static void print_durations(const json_t *strategies) {
  table_t table =
      table_start("llrrrrrr", (const char *[]){"SUBMIT TIME", "TIMES", "1 us IDLE", "BUSY",
                                               "10 us IDLE", "BUSY", "1000 us IDLE", "BUSY"});
  const size_t headings = json_array_size(table.cells);
  add_rows(&table, strategies, add_durations);
  if (json_array_size(table.cells) == headings) {
    json_decref(table.cells);
    return;
  }
  puts("\nHow far a kernel that spins for so long, by its own clock, reads from that (median):");
  table_finish(&table, stdout);
  putchar('\n');
}

void check_print(const json_t *device) {
  device_print_heading(device);
  json_t *exact = json_object_get(device, "exact_times");
  json_t *strategies = allocated(json_array());
  json_array_extend(strategies, json_object_get(device, "strategies"));
  if (json_object_get(exact, "scenarios")) json_array_append(strategies, exact);
  table_t table = table_start(
      "llrrrrrrr", (const char *[]){"SUBMIT TIME", "SCENARIO", "EVENTS", "VIOLATIONS", "SHIFTED",
                                    "MAX SHIFT", "BEYOND", "UNCERTAINTY", "MAX"});
  add_rows(&table, strategies, add_row);
  table_finish(&table, stdout);
  print_durations(strategies);
  size_t index;
  json_t *strategy;
  json_array_foreach(strategies, index, strategy) print_strategy(strategy);
  json_decref(strategies);
  if (*text_at(exact, "unavailable")) printf("No exact times: %s\n", text_at(exact, "unavailable"));
  device_print_errors(device);
}
