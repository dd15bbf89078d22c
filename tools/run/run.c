// `tactus run`: runs a command with the UR plugins in place, and traces it if asked.
#include <sys/wait.h>
#include <unistd.h>

#include "base/settings.h"
#include "commands.h"
#include "failure.h"
#include "output.h"
#include "plugins.h"
#include "process.h"
#include "report/summary.h"
#include "supervise.h"
#include "traces.h"

// CUDA's driver and NVTX each load the library that their variable names into any program. One that
// is set already belongs to another tool, such as Nsight.
static void inject_trace_module(void) {
  static const char *const variables[] = {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"};
  char *module = process_library_path("libtactus_trace.so");
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    const char *other = setting_get_whole(variables[i]);
    if (!*other) {
      setenv(variables[i], module, 1);
    } else if (strcmp(other, module) != 0) {
      fprintf(stderr, "tactus: %s is set, so the trace lacks what goes to %s\n", variables[i],
              other);
    }
  }
  free(module);
}

static void print_result(const json_t *result, bool json) {
  if (json) {
    output_json(stdout, result);
    return;
  }
  if (!json_array_size(json_object_get(result, "traces"))) {
    fputs("tactus: the trace is empty: no command ran on Tactus or on CUDA\n", stderr);
  }
  summary_print(result, "tactus: ", stderr);
}

// `traces` is NULL if there is no trace.
static int run_and_summarize(char **command, traces_t *traces, bool json) {
  supervised_t child = supervise_start(command);
  if (traces) traces_begin(traces, child.has_started);
  int status = supervise_wait(&child);
  json_t *result =
      allocated(WIFEXITED(status) ? json_pack("{si sn}", "exit_code", WEXITSTATUS(status), "signal")
                                  : json_pack("{sn si}", "exit_code", "signal", WTERMSIG(status)));
  json_object_update_new(result, json_pack("{s[] s[]}", "traces", "kernels"));
  if (traces) traces_finish(traces, result);
  if (json || (traces && traces->has_begun)) print_result(result, json);
  json_decref(result);
  return supervise_end_likewise(status);
}

static int run_main(int argc, char **argv) {
  const char *name = NULL;
  bool all_backends = false;
  bool json;
  const option_t options[] = {
      {"trace", "FILE", "write a Chrome trace; %p is the process id (default: TACTUS_TRACE)",
       .text = &name},
      {"all-backends", NULL, "use Tactus in place of Intel's adapters too; --trace implies it",
       .flag = &all_backends},
      {0}};
  char **command = argv + options_parse(&run_command, options, argc, argv, &json);
  if (!*command) die(EXIT_USAGE, "no command to run; see 'tactus run --help'");

  bool wants_trace = name || setting_is_on(SETTING_TRACE);
  traces_t traces;
  bool is_tracing = wants_trace && traces_prepare(&traces, name ? setting_trim(span_of(name))
                                                                : setting_get(SETTING_TRACE));
  if (is_tracing) {
    setenv(SETTING_TRACE, traces.pattern, 1);
    inject_trace_module();
  } else {
    unsetenv(SETTING_TRACE);
  }
  if (!setting_get(SETTING_EXACT_TIMES).length) setenv(SETTING_EXACT_TIMES, "on", 1);
  if (!plugins_place(all_backends || wants_trace) && !wants_trace) return EXIT_FAILED;
  if (!is_tracing && !json) supervise_exec(command);
  return run_and_summarize(command, is_tracing ? &traces : NULL, json);
}

static void print_details(void) {
  puts(
      "\nAfter a trace, what 'tactus report' prints goes to standard error. With --json it "
      "follows\n"
      "the command's own standard output instead.\n"
      "The exit status is the command's, or 127 if it is not found and 126 if it cannot be run.");
}

const command_t run_command = {
    .name = "run",
    .operands = "-- COMMAND [ARGUMENT...]",
    .summary = "Run a SYCL program on Tactus; trace one, or any CUDA program, if asked",
    .print_details = print_details,
    .main = run_main,
};
