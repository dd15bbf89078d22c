// The `tactus` command: picks the subcommand.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "failure.h"
#include "sycl/flags.h"

static const command_t *const commands[] = {
    &ls_command,          &run_command,        &report_command, &check_command,
    &bench_command,       &sycl_flags_command, &load_command,   &first_list_command,
    &driver_init_command, &traced_work_command};

static void print_usage(FILE *file) {
  fputs("Usage: tactus COMMAND [OPTION...]\n\n", file);
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (commands[i]->summary) fprintf(file, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
  }
  fputs(
      "\nEvery command takes --help, --version and --json.\n"
      "Exit status: 0 on success, 1 on a failure or a violation, 2 on wrong usage.\n",
      file);
}

// A result that was not written must not look like success.
static void check_output(void) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return;
  fprintf(stderr, "tactus: cannot write the output: %s\n", strerror(errno));
  _exit(EXIT_FAILED);
}

int main(int argc, char **argv) {
  atexit(check_output);
  if (argc < 2) {
    print_usage(stderr);
    return EXIT_USAGE;
  }
  if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
      strcmp(argv[1], "help") == 0) {
    print_usage(stdout);
    return EXIT_OK;
  }
  if (strcmp(argv[1], "--version") == 0) {
    options_print_version();
    return EXIT_OK;
  }
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (strcmp(argv[1], commands[i]->name) == 0) return commands[i]->main(argc - 1, argv + 1);
  }
  die(EXIT_USAGE, "'%s' is not a command; see 'tactus --help'", argv[1]);
}
