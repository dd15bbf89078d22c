// `tactus report`: the summary of traces that were written earlier.
#include <math.h>

#include "commands.h"
#include "failure.h"
#include "output.h"
#include "reader.h"
#include "summary.h"

typedef struct {
  const char *name;
  period_t period;
} search_t;

static void widen_to_range(void *state, const json_t *event) {
  search_t *search = state;
  if (strcmp(text_at(event, "cat"), "range") != 0 ||
      strcmp(text_at(event, "name"), search->name) != 0)
    return;
  double start_ns = number_at(event, "ts") * 1000;
  search->period.since_ns = fmin(search->period.since_ns, start_ns);
  search->period.until_ns =
      fmax(search->period.until_ns, start_ns + number_at(event, "dur") * 1000);
}

static period_t find_period(char **paths, const char *range) {
  if (!range) return (period_t){-INFINITY, INFINITY};
  search_t search = {range, {INFINITY, -INFINITY}};
  for (trace_condition_t condition; *paths; paths++) {
    if (strcmp(*paths, "-") == 0)
      die(EXIT_USAGE, "--range reads a trace twice, so it needs a file");
    if (!trace_read(*paths, widen_to_range, &search, &condition))
      die(EXIT_USAGE, "%s", failure_message());
  }
  if (search.period.since_ns > search.period.until_ns)
    die(EXIT_USAGE, "the trace has no range '%s'", range);
  return search.period;
}

static int report_main(int argc, char **argv) {
  const char *range = NULL;
  bool json;
  const option_t options[] = {
      {"range", "NAME", "only from the first range of that name to the end of the last",
       .text = &range},
      {0}};
  char **paths = argv + options_parse(&report_command, options, argc, argv, &json);
  if (!*paths) die(EXIT_USAGE, "no trace to read; see 'tactus report --help'");
  period_t period = find_period(paths, range);
  contents_t contents;
  contents_init(&contents);
  for (; *paths; paths++) {
    if (contents_read(&contents, *paths, period)) continue;
    contents_free(&contents);
    die(EXIT_USAGE, "%s", failure_message());
  }
  json_t *result = allocated(json_object());
  summary_describe(&contents, result);
  if (json) {
    output_json(stdout, result);
  } else {
    summary_print(result, "", stdout);
  }
  json_decref(result);
  return EXIT_OK;
}

static void print_details(void) {
  puts(
      "\nSeveral files are taken together, and '-' is standard input. QUEUED is the median time "
      "from\n"
      "submit to start. A device is idle because the HOST was LATE until the next command is\n"
      "submitted; from then on the WORK was WAITING, for a dependency or for the driver.");
}

const command_t report_command = {
    .name = "report",
    .operands = "FILE...",
    .options_anywhere = true,
    .summary = "Summarize a trace: kernels, copies, and why each device was idle",
    .print_details = print_details,
    .main = report_main,
};
