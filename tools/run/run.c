// `tactus run`: runs a command with the UR plugins in place, and traces it if asked.
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/settings.h"
#include "commands.h"
#include "failure.h"
#include "output.h"
#include "plugins.h"
#include "summary.h"
#include "supervise.h"
#include "trace/file.h"

// Absolute, since the command may change its folder.
static char *absolute_pattern(span_t name) {
  int length = (int)name.length;
  if (length == 0 || (length == 1 && *name.text == '-'))
    die(EXIT_USAGE, "the trace needs a file name");
  if (*name.text == '/') return text_format("%.*s", length, name.text);
  char *folder = getcwd(NULL, 0);
  if (!folder) die(EXIT_FAILED, "cannot find the working folder: %s", strerror(errno));
  char *escaped = allocated(calloc(2, strlen(folder) + 1));
  for (char *from = folder, *to = escaped; *from; *to++ = *from++) {
    if (*from == '%') *to++ = '%';
  }
  char *pattern = text_format("%s/%.*s", escaped, length, name.text);
  free(escaped);
  free(folder);
  return pattern;
}

// Shows that the trace can be written. A file without "%p" stays open, so that all the command's
// processes add to it, also one after another; its descriptor is returned, else -1.
static int open_trace(const char *pattern) {
  char *process = text_format("%d", getpid());
  char *path = allocated(trace_path_expand(pattern, process));
  char *shown = allocated(trace_path_expand(pattern, "%p"));
  int file = trace_file_open(path);
  if (file < 0) {
    die(EXIT_USAGE, "cannot write the trace '%s': %s", shown,
        errno == ESPIPE ? "it must be a file, not a pipe or a terminal" : strerror(errno));
  }
  if (strcmp(path, shown) != 0) {
    unlink(path);
    close(file);
    file = -1;
  }
  free(shown);
  free(path);
  free(process);
  return file;
}

static int run_main(int argc, char **argv) {
  const char *name = NULL;
  bool json;
  bool all_backends = false;
  const option_t options[] = {
      {"trace", "FILE", "write a Chrome trace; %p is the process id (default: TACTUS_TRACE)",
       .text = &name},
      {"all-backends", NULL, "run SYCL on Tactus in place of Intel's adapters too; a trace does",
       .flag = &all_backends},
      {0}};
  char **command = argv + options_parse(&run_command, options, argc, argv, &json);
  if (!*command) die(EXIT_USAGE, "no command to run; see 'tactus run --help'");
  char *pattern = NULL;
  if (name) {
    pattern = absolute_pattern(setting_trim((span_t){name, strlen(name)}));
  } else if (setting_is_on(SETTING_TRACE)) {
    pattern = absolute_pattern(setting_get(SETTING_TRACE));
  }

  int trace = pattern ? open_trace(pattern) : -1;
  if (pattern) setenv(SETTING_TRACE, pattern, 1);
  if (!plugins_place(all_backends || pattern) && !pattern) exit(EXIT_FAILED);
  if (!pattern && !json) supervise_exec(command);

  uint64_t start_ns = tac_time_now_ns();
  int status = supervise_wait(command);
  if (trace >= 0) trace_file_append(trace, (char[TRACE_END_BYTES]){0}, 0);
  json_t *result =
      allocated(WIFEXITED(status) ? json_pack("{si sn}", "exit_code", WEXITSTATUS(status), "signal")
                                  : json_pack("{sn si}", "exit_code", "signal", WTERMSIG(status)));
  summary_read(pattern, start_ns, result);
  if (json) {
    output_json(stdout, result);
  } else {
    summary_print(result, stderr);
  }
  json_decref(result);
  free(pattern);
  return supervise_end_likewise(status);
}

static void print_details(void) {
  puts(
      "\nAfter a trace, a table per kernel goes to standard error; QUEUED is the median time from "
      "submit\n"
      "to start. With --json it follows the command's own standard output instead.\n"
      "The exit status is the command's, or 127 if it is not found and 126 if it cannot be run.");
}

const command_t run_command = {
    .name = "run",
    .operands = "-- COMMAND [ARGUMENT...]",
    .summary = "Run a program, such as a SYCL one, on Tactus, and trace it if asked",
    .print_details = print_details,
    .main = run_main,
};
