// `tactus report`: the summary of traces that were written earlier.
#include "commands.h"
#include "failure.h"
#include "output.h"
#include "summary.h"

static int report_main(int argc, char **argv) {
  bool json;
  char **paths = argv + options_parse(&report_command, (option_t[]){{0}}, argc, argv, &json);
  if (!*paths) die(EXIT_USAGE, "no trace to read; see 'tactus report --help'");
  contents_t contents;
  contents_init(&contents);
  for (; *paths; paths++) {
    if (contents_read(&contents, *paths, 0)) continue;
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
