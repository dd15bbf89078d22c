#include "gather.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/settings.h"
#include "failure.h"
#include "options.h"
#include "output.h"
#include "part.h"
#include "print.h"
#include "suite_run.h"

static const char kind[] = "tactus check report";

// ---- The file. It is written after each part, so an interrupted run keeps what it has.

static bool is_stream(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static void refuse_other_file(const char *path) {
  FILE *file = is_stream(path) ? NULL : fopen(path, "re");
  if (!file) return;
  char start[64] = "";
  const size_t bytes = fread(start, 1, sizeof start, file);
  fclose(file);
  if (bytes > 0 && !memmem(start, bytes, kind, strlen(kind))) {
    die(EXIT_USAGE, "%s exists and is not a report, so it is left alone; name another file", path);
  }
}

static void save(const char *path, const json_t *report) {
  if (is_stream(path) && !json_is_true(json_object_get(report, "complete"))) return;
  FILE *file = fopen(path, "we");
  if (file) output_json(file, report);
  if (!file || ferror(file) || fclose(file) != 0) {
    die(EXIT_FAILED, "cannot write the report to '%s': %s", path, strerror(errno));
  }
}

// ---- The parts. Each gives an object with "passed" and "ending".

static json_t *run_tactus(char *const *arguments) {
  part_t part = part_run("/proc/self/exe", arguments, false);
  json_t *result = json_loads(part.output, 0, NULL);
  const bool passed = part.succeeded && result;
  json_t *outcome =
      allocated(json_pack("{sb so so? so}", "passed", passed, "ending", json_text(part.ending),
                          "result", result, "last_output", part_tail(passed ? "" : part.errors)));
  part_free(&part);
  return outcome;
}

static json_t *run_check(const gather_t *gather) {
  json_t *outcome = run_tactus(gather->check_arguments);
  const json_t *devices = json_object_get(json_object_get(outcome, "result"), "devices");
  progress_clear();
  if (!gather->json && json_array_size(devices)) check_print(json_array_get(devices, 0));
  return outcome;
}

static json_t *run_suite(const gather_t *gather) {
  (void)gather;
  return suite_run();
}

static json_t *run_bench(const gather_t *gather) {
  char *length = gather->quick ? "--quick" : "--milliseconds=200";
  return run_tactus((char *[]){"tactus", "bench", "--json", length, NULL});
}

static const struct {
  const char *name;
  json_t *(*run)(const gather_t *gather);
} parts[] = {{"check", run_check}, {"suite", run_suite}, {"bench", run_bench}};

static void print_outcome(const char *id, const char *name, const json_t *outcome) {
  const bool passed = json_is_true(json_object_get(outcome, "passed"));
  const json_t *failed = json_object_get(outcome, "failed_cases");
  printf("%s, %s: %s", id, name, passed ? "passed" : "FAILED");
  if (failed) {
    printf(" (%.0f cases passed, %zu skipped, %zu failed)", number_at(outcome, "passed_cases"),
           json_array_size(json_object_get(outcome, "skipped_cases")), json_object_size(failed));
  }
  if (!passed && !json_object_size(failed)) printf(": %s", text_at(outcome, "ending"));
  putchar('\n');
}

// Returns whether all passed.
static bool run_parts(const gather_t *gather, uint64_t chosen, const char *id, json_t *report) {
  json_t *results = allocated(json_pack("{ss}", "id", id));
  json_array_append_new(json_object_get(report, "results"), results);
  setenv(SETTING_SELECTOR, id, 1);
  bool passed = true;
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    if (!(chosen >> i & 1)) continue;
    progress_show("%s: %s", id, parts[i].name);
    json_t *outcome = parts[i].run(gather);
    json_object_set_new(results, parts[i].name, outcome);
    passed = passed && json_is_true(json_object_get(outcome, "passed"));
    progress_clear();
    if (!gather->json) print_outcome(id, parts[i].name, outcome);
    save(gather->path, report);
  }
  return passed;
}

static json_t *list_devices(const char *selector) {
  json_t *listing = run_tactus(
      (char *[]){"tactus", "ls", "--json", selector ? "--device" : NULL, (char *)selector, NULL});
  if (strcmp(text_at(listing, "ending"), "exit code 2") == 0) {
    fputs(text_at(listing, "last_output"), stderr);
    exit(EXIT_USAGE);
  }
  return listing;
}

// Nothing that names the machine or its user.
static json_t *describe_system(void) {
  struct utsname system = {0};
  uname(&system);
  return json_pack("{so so so sI}", "name", json_text(system.sysname), "release",
                   json_text(system.release), "machine", json_text(system.machine), "processors",
                   (json_int_t)sysconf(_SC_NPROCESSORS_ONLN));
}

int gather_report(const gather_t *gather) {
  const uint64_t chosen = OPTIONS_CHOOSE("parts", gather->parts, parts);
  refuse_other_file(gather->path);
  unsetenv(SETTING_TRACE);  // Each part would replace the last one's trace.
  json_t *listing = list_devices(gather->selector);
  json_t *report = allocated(json_pack("{ss ss sb sb so so s[]}", "kind", kind, "version",
                                       tac_version(), "complete", false, "passed", false, "system",
                                       describe_system(), "ls", listing, "results"));
  save(gather->path, report);
  const json_t *devices = json_object_get(json_object_get(listing, "result"), "devices");
  bool passed = json_array_size(devices) > 0;
  for (size_t i = 0; i < json_array_size(devices); i++) {
    passed &= run_parts(gather, chosen, text_at(json_array_get(devices, i), "id"), report);
  }
  json_object_set_new(report, "complete", json_true());
  json_object_set_new(report, "passed", json_boolean(passed));
  save(gather->path, report);
  if (gather->json) {
    output_json(stdout, report);
  } else {
    if (!json_array_size(devices)) puts("No device matches the selector; the report says why.");
    printf("%s: the report is in %s\n", passed ? "PASSED" : "FAILED", gather->path);
  }
  json_decref(report);
  return passed ? EXIT_OK : EXIT_FAILED;
}
