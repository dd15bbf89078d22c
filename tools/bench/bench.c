// `tactus bench`: runs the chosen rows on each device, and on the loader alone.
#include "bench.h"

#include "base/settings.h"
#include "commands.h"
#include "devices.h"
#include "output.h"
#include "process.h"

static const row_t *const rows[] = {&launch_row,
                                    &launch_unbound_row,
                                    &event_row,
                                    &profiled_row,
                                    &traced_row,
                                    &traced_wait_row,
                                    &tag_row,
                                    &barrier_row,
                                    &times_row,
                                    &now_row,
                                    &wait_row,
                                    &event_wait_row,
                                    &upload_row,
                                    &download_row,
                                    &pageable_row,
                                    &burst_row,
                                    &short_bursts_row,
                                    &steady_row,
                                    &burst_tail_row,
                                    &long_wait_row,
                                    &ordered_memory_row,
                                    &plain_memory_row,
                                    &threads_row,
                                    &first_list_row,
                                    &graph_finalize_row,
                                    &graph_replay_row,
                                    &graph_tags_row,
                                    &graph_scale_row,
                                    &long_run_row,
                                    &wait_list_row,
                                    &queues_row};

typedef struct {
  const char *selector, *rows;
  char *batch;      // The user's own value of the variable.
  uint64_t chosen;  // A bit for each row.
  uint64_t milliseconds;
  bool quick, json, only_loader;
} settings_t;

static void print_rows(void) {
  puts(
      "\nRows (those marked * run on the loader alone, and on devices only if --rows names them):");
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    printf("%c %-16s%s\n", rows[i]->where & ON_DEVICES_IF_ASKED ? '*' : ' ', rows[i]->name,
           rows[i]->help);
  }
  puts(
      "\nTACTUS and RAW are the caller's median times. RATIO is the first over the second, with "
      "its\n"
      "95% confidence. DRAINED includes waiting for the work and cleaning up, and BACKGROUND is "
      "the\n"
      "CPU time of the process's other threads.");
}

// Sets up the baselines. A device without them is measured alone.
static bool find_baselines(bench_t *bench, json_t *result) {
  bench->native.struct_size = sizeof bench->native;
  if (!raw_load(bench->fixture.info.backend, &bench->raw)) {
    json_object_set_new(result, "note", json_text(failure_message()));
    return true;
  }
  json_object_set_new(result, "note", json_string(bench->raw->thread_state));
  return TRY(tac_device_get_native(bench->fixture.device, &bench->native)) &&
         (!bench->raw->bind || bench->raw->bind(&bench->native));
}

static uint64_t rows_for(const settings_t *settings, unsigned where) {
  uint64_t chosen = 0;
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    if (rows[i]->where & where) chosen |= settings->chosen & 1ULL << i;
  }
  return chosen;
}

// Returns the device's result, and clears *ok if any row failed.
static json_t *run_device(const settings_t *settings, tac_device_t *device, uint64_t chosen,
                          bool *ok) {
  bench_t bench = {.quick = settings->quick,
                   .budget_ns = settings->quick ? 0 : settings->milliseconds * 1000000,
                   .results = json_array()};
  json_t *result = device_describe(device);
  json_t *errors = json_array();
  json_object_set_new(result, "errors", errors);
  bool ready = fixture_open(&bench.fixture, device) && find_baselines(&bench, result);
  if (!ready) device_note_failure(result, "set-up");
  for (size_t i = 0; ready && i < COUNT_OF(rows); i++) {
    if (!(chosen >> i & 1)) continue;
    progress_show("%s: %s", bench.fixture.info.id, rows[i]->name);
    setenv(SETTING_BATCH, rows[i]->is_batched ? settings->batch : "off", 1);
    if (!rows[i]->run(&bench, rows[i])) device_note_failure(result, rows[i]->name);
    fixture_clear(&bench.fixture);
  }
  if (ready && bench.raw && bench.raw->bind) bench.raw->bind(NULL);
  fixture_close(&bench.fixture);
  progress_clear();

  if (json_array_size(errors)) *ok = false;
  json_object_set_new(result, "rows", bench.results);
  if (!settings->json) report_print(result);
  return result;
}

// The loader reads TACTUS_ADAPTER_PATH at its first use, which this must be. Child processes get
// the user's own value.
static tac_device_t *find_loader_device(void) {
  const char *inherited = getenv(SETTING_ADAPTER_PATH);
  char *saved = allocated(strdup(inherited ? inherited : ""));
  char *folder = process_library_path("tactus/bench");
  process_prepend_variable(SETTING_ADAPTER_PATH, folder, ':');
  tac_device_t *device = NULL;
  if (tac_device_get_best("null:*", &device) != TAC_OK) {
    die(EXIT_FAILED, "cannot load the do-nothing adapter from %s: %s", folder, tac_error_message());
  }
  setenv(SETTING_ADAPTER_PATH, saved, 1);
  free(saved);
  free(folder);
  return device;
}

static settings_t parse(int argc, char **argv) {
  settings_t settings = {.milliseconds = 500};
  const option_t options[] = {
      OPTION_DEVICE(&settings.selector),
      {"rows", "LIST", "only these rows, separated by commas", .text = &settings.rows},
      {"milliseconds", "N", "how long to measure each row (default: 500)",
       .number = &settings.milliseconds, .least = 1, .most = 3600000},
      {"quick", NULL, "tiny sizes: shows that the rows run, not what they cost",
       .flag = &settings.quick},
      {"only-loader", NULL, "measure the loader alone, and no device",
       .flag = &settings.only_loader},
      {0}};
  options_parse(&bench_command, options, argc, argv, &settings.json);
  const char *names[COUNT_OF(rows)];
  for (size_t i = 0; i < COUNT_OF(rows); i++) names[i] = rows[i]->name;
  settings.chosen = OPTIONS_CHOOSE("rows", settings.rows ? settings.rows : "all", names);
  return settings;
}

static int bench_main(int argc, char **argv) {
  settings_t settings = parse(argc, argv);
  uint64_t device_rows =
      rows_for(&settings, ON_DEVICES | (settings.rows ? ON_DEVICES_IF_ASKED : 0));
  uint64_t loader_rows = rows_for(&settings, ON_LOADER);
  if (settings.only_loader && !loader_rows) die(EXIT_USAGE, "those rows need a device");
  // A trace would slow every row, and take gigabytes. The traced rows have a process of their own.
  unsetenv(SETTING_TRACE);
  settings.batch = allocated(strdup(setting_get_whole(SETTING_BATCH)));
  tac_device_t *loader = find_loader_device();

  bool ok = true;
  json_t *results = json_array();
  if (device_rows && !settings.only_loader) {
    tac_device_t **devices = devices_select(settings.selector);
    for (size_t i = 0; devices[i]; i++) {
      if (devices[i] == loader) continue;
      json_array_append_new(results, run_device(&settings, devices[i], device_rows, &ok));
    }
    free(devices);
    if (!json_array_size(results)) devices_die_of_none(settings.selector);
  }
  json_t *result = allocated(
      json_pack("{ss so so}", "version", tac_version(), "devices", results, "loader",
                loader_rows ? run_device(&settings, loader, loader_rows, &ok) : json_null()));
  if (settings.json) output_json(stdout, result);
  json_decref(result);
  free(settings.batch);
  return ok ? EXIT_OK : EXIT_FAILED;
}

const command_t bench_command = {
    .name = "bench",
    .summary = "Time Tactus and the raw driver calls side by side",
    .print_details = print_rows,
    .main = bench_main,
};
