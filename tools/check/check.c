// `tactus check`: runs the scenarios on each device, under each submit-time strategy that it has.
#include <inttypes.h>

#include "commands.h"
#include "devices.h"
#include "gather.h"
#include "load.h"
#include "output.h"
#include "print.h"
#include "scenarios.h"

static const struct {
  const char *name;
  tac_submit_time_t value;
} strategies[] = {{"host-clock", TAC_SUBMIT_TIME_HOST_CLOCK},
                  {"event-dependency", TAC_SUBMIT_TIME_EVENT_DEPENDENCY},
                  {"secondary-stream", TAC_SUBMIT_TIME_SECONDARY_STREAM}};

typedef struct {
  const char *name;
  const char *help;
  bool (*run)(trial_t *trial);
  uint64_t events;  // By default; 0 for those that need --ageing.
} scenario_t;

static const scenario_t scenarios[] = {
    {"ordering", "kernels, copies and fills on a profiling queue", scenario_ordering, 50000},
    {"tags", "two kernels between tags, on all four kinds of queue", scenario_tags, 5000},
    {"barriers", "two queues that hand work back and forth", scenario_barriers, 5000},
    {"graph", "the same as a graph, which must be one chain", scenario_graph, 1000},
    {"overlap", "two independent kernels on an out-of-order queue", scenario_overlap, 100},
    {"witness", "times against what the host sees kernels do", scenario_witness, 400},
    {"durations", "kernels that spin for 1, 10 and 1,000 us by their own clock", scenario_durations,
     630},
    {"ageing-asleep", "a 10 us kernel before and after a sleep, and asked late",
     scenario_ageing_asleep, 0},
    {"ageing-busy", "a 10 us kernel, launched all the while", scenario_ageing_busy, 0}};

enum { DEFAULT_TRIAL_NS = 400000000 };

typedef struct {
  const char *selector, *report, *parts;
  const char *strategy_list, *scenario_list;
  uint64_t strategies, scenarios;  // A bit for each.
  uint64_t events, load, ageing_seconds;
  bool quick, json;
} settings_t;

typedef struct {
  settings_t settings;
  uint64_t events, exact_events, violations, errors;
} check_t;

static void print_scenarios(void) {
  puts("\nScenarios:");
  for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
    printf("  %-15s%s\n", scenarios[i].name, scenarios[i].help);
  }
  puts(
      "\nA violation is a broken promise of the timeline, or a wrong result. A shift is a time "
      "that\n"
      "Tactus moved to keep a promise; BEYOND counts those larger than the event's uncertainty.\n"
      "Those are violations too, except under secondary-stream, which races by design.");
}

static json_t *run_scenario(check_t *check, fixture_t *fixture, const char *strategy,
                            const scenario_t *scenario, json_t *device) {
  const settings_t *settings = &check->settings;
  char title[256];
  snprintf(title, sizeof title, "%s: %s, %s", fixture->info.id, strategy, scenario->name);
  progress_show("%s", title);
  trial_t trial = {.fixture = fixture,
                   .title = title,
                   .events = scenario->events,
                   .deadline_ns = tac_time_now_ns() + DEFAULT_TRIAL_NS,
                   .ageing_seconds = settings->ageing_seconds,
                   .result = allocated(json_pack("{ss}", "name", scenario->name))};
  trial.tally.allows_shifts = fixture->submit_time == TAC_SUBMIT_TIME_SECONDARY_STREAM;
  if (settings->events) {
    // The other scenarios keep their proportion to the first.
    trial.events = settings->events * scenario->events / scenarios[0].events;
    trial.deadline_ns = UINT64_MAX;
  }
  if (!scenario->run(&trial)) device_note_failure(device, title);
  fixture_clear(fixture);
  tally_describe(&trial.tally, trial.result);
  check->events += trial.tally.events;
  check->exact_events += trial.tally.exact;
  check->violations += trial.tally.violations;
  return trial.result;
}

static json_t *run_strategy(check_t *check, fixture_t *fixture, const char *name, json_t *device) {
  json_t *results = json_array();
  for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
    if (!(check->settings.scenarios >> i & 1)) continue;
    json_array_append_new(results, run_scenario(check, fixture, name, &scenarios[i], device));
  }
  json_t *result = allocated(json_pack("{ss so}", "submit_time", name, "scenarios", results));
  tac_clock_info_t clock = {.struct_size = sizeof clock};
  if (!TRY(tac_device_get_clock(fixture->device, &clock))) {
    device_note_failure(device, "calibration");
    return result;
  }
  json_object_set_new(result, "clock",
                      json_pack("{sI sI sI sI}", "uncertainty_ns", (json_int_t)clock.uncertainty_ns,
                                "drift_ppb", (json_int_t)clock.drift_ppb, "drift_uncertainty_ppb",
                                (json_int_t)clock.drift_uncertainty_ppb, "calibration_count",
                                (json_int_t)clock.calibration_count));
  return result;
}

// For a device that gives exact times only when asked. It comes last, since asking may take a
// profiler's place in the process for good.
static json_t *run_exact(check_t *check, fixture_t *fixture, json_t *device) {
  if (tac_device_check_exact_times(fixture->device) != TAC_OK) {
    return json_pack("{so}", "unavailable", json_text(tac_error_message()));
  }
  fixture->submit_time = TAC_SUBMIT_TIME_HOST_CLOCK;
  fixture->wants_exact_times = true;
  return run_strategy(check, fixture, "host-clock+exact", device);
}

static json_t *run_device(check_t *check, tac_device_t *device) {
  const settings_t *settings = &check->settings;
  json_t *result = device_describe(device);
  json_t *results = json_array();
  json_object_set_new(result, "strategies", results);
  json_object_set_new(result, "errors", json_array());
  fixture_t fixture;
  load_t load = {0};
  progress_show("%s: building the kernels", text_at(result, "id"));
  bool ready = fixture_open(&fixture, device);
  uint64_t chosen = settings->strategies;
  if (!(fixture.info.capabilities & TAC_CAP_DEVICE_SUBMIT_TIME)) chosen &= 1;
  ready = ready && (chosen || FAIL("its only submit-time strategy is host-clock")) &&
          load_start(&load, fixture.info.id, (uint32_t)settings->load);
  if (!ready) device_note_failure(result, "set-up");
  const uint64_t exact_before = check->exact_events;
  for (size_t i = 0; ready && i < COUNT_OF(strategies); i++) {
    if (!(chosen >> i & 1)) continue;
    fixture.submit_time = strategies[i].value;
    json_array_append_new(results, run_strategy(check, &fixture, strategies[i].name, result));
  }
  // The ageing scenarios are long enough once.
  if (ready && chosen & 1 && check->exact_events == exact_before && !settings->ageing_seconds) {
    json_object_set_new(result, "exact_times", run_exact(check, &fixture, result));
  }
  if (!load_stop(&load)) device_note_failure(result, "load");
  fixture_close(&fixture);
  progress_clear();
  check->errors += json_array_size(json_object_get(result, "errors"));
  if (!settings->json) check_print(result);
  return result;
}

static settings_t parse(int argc, char **argv) {
  settings_t settings = {.scenario_list = "all"};
  const option_t options[] = {
      OPTION_DEVICE(&settings.selector),
      {"scenarios", "LIST", "only these scenarios, separated by commas",
       .text = &settings.scenario_list},
      {"submit-time", "LIST", "only these of host-clock, event-dependency, secondary-stream",
       .text = &settings.strategy_list},
      {"events", "N", "exactly N events in ordering, and fewer elsewhere, however long it takes",
       .number = &settings.events, .least = 1, .most = 1000000000000},
      {"load", "N", "have N other processes load the device meanwhile", .number = &settings.load,
       .most = LOAD_MAX_PROCESSES},
      {"ageing", "SECONDS",
       "add the ageing scenarios, each that long; by default for host-clock only",
       .number = &settings.ageing_seconds, .least = 1, .most = 366 * 86400},
      {"report", "FILE", "also run the suite and the benchmark, and write it all to FILE",
       .text = &settings.report},
      {"parts", "LIST", "of a report, only these of check, suite, bench", .text = &settings.parts},
      {"quick", NULL, "in a report, only show that the benchmark runs", .flag = &settings.quick},
      {0}};
  options_parse(&check_command, options, argc, argv, &settings.json);
  if (settings.parts && !settings.report) die(EXIT_USAGE, "--parts needs --report");
  if (settings.quick && !settings.report) die(EXIT_USAGE, "--quick needs --report");
  if (settings.report && !*settings.report) die(EXIT_USAGE, "--report names no file");
  if (!settings.strategy_list)
    settings.strategy_list = settings.ageing_seconds ? "host-clock" : "all";
  settings.strategies = OPTIONS_CHOOSE("submit-time", settings.strategy_list, strategies);
  settings.scenarios = OPTIONS_CHOOSE("scenarios", settings.scenario_list, scenarios);
  bool all = settings.scenarios + 1 == 1ULL << COUNT_OF(scenarios);
  for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
    if (scenarios[i].events || settings.ageing_seconds || !(settings.scenarios >> i & 1)) continue;
    if (!all) die(EXIT_USAGE, "the scenario %s needs --ageing", scenarios[i].name);
    settings.scenarios &= ~(1ULL << i);
  }
  return settings;
}

// Passes the settings on to the check of each device.
static int write_report(const settings_t *settings) {
  char *arguments[9] = {text_format("tactus"),
                        text_format("check"),
                        text_format("--json"),
                        text_format("--scenarios=%s", settings->scenario_list),
                        text_format("--submit-time=%s", settings->strategy_list),
                        text_format("--load=%" PRIu64, settings->load)};
  size_t count = 6;
  if (settings->events) arguments[count++] = text_format("--events=%" PRIu64, settings->events);
  if (settings->ageing_seconds) {
    arguments[count++] = text_format("--ageing=%" PRIu64, settings->ageing_seconds);
  }
  const int code = gather_report(&(gather_t){settings->report, settings->selector,
                                             settings->parts ? settings->parts : "all", arguments,
                                             settings->quick, settings->json});
  while (count) free(arguments[--count]);
  return code;
}

static int check_main(int argc, char **argv) {
  check_t check = {.settings = parse(argc, argv)};
  if (check.settings.report) return write_report(&check.settings);
  tac_device_t **devices = devices_select(check.settings.selector);
  if (!devices[0]) devices_die_of_none(check.settings.selector);
  json_t *results = json_array();
  for (size_t i = 0; devices[i]; i++)
    json_array_append_new(results, run_device(&check, devices[i]));
  free(devices);

  bool passed = !check.violations && !check.errors;
  json_t *result = allocated(json_pack("{ss sb sI sI sI so}", "version", tac_version(), "passed",
                                       passed, "events", (json_int_t)check.events, "violations",
                                       (json_int_t)check.violations, "loading_processes",
                                       (json_int_t)check.settings.load, "devices", results));
  if (check.settings.json) {
    output_json(stdout, result);
  } else {
    printf("%s: %" PRIu64 " violations and %" PRIu64 " errors in %" PRIu64 " events (Tactus %s)\n",
           passed ? "PASSED" : "FAILED", check.violations, check.errors, check.events,
           tac_version());
  }
  json_decref(result);
  return passed ? EXIT_OK : EXIT_FAILED;
}

const command_t check_command = {
    .name = "check",
    .summary = "Check that this machine's devices keep the timeline's promises",
    .print_details = print_scenarios,
    .main = check_main,
};
