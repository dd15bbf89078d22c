#include "options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "failure.h"

enum { MAX_OPTIONS = 16, FIRST_CODE = 256 };  // getopt_long's codes, clear of all letters.

void options_print_version(void) {
  printf("tactus %s\n", tac_version());
}

static void print_help(const command_t *command, const option_t *options) {
  printf("Usage: tactus %s [OPTION...]%s%s\n\n%s.\n\n", command->name, command->operands ? " " : "",
         command->operands ? command->operands : "", command->summary);
  for (const option_t *option = options; option->name; option++) {
    int width = printf("  --%s %s", option->name, option->value_name ? option->value_name : "");
    printf("%*s%s\n", 23 - width, "", option->help);
  }
  if (command->print_details) command->print_details();
}

static void store(const option_t *option, const char *value) {
  if (option->flag) *option->flag = true;
  if (option->text) *option->text = value;
  if (!option->number) return;
  char *end = NULL;
  intmax_t number = strtoimax(value, &end, 10);
  if (end == value || end[strspn(end, " \t\r\n")] || number < (intmax_t)option->least ||
      number > (intmax_t)option->most) {
    die(EXIT_USAGE, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
        option->name, option->least, option->most, value);
  }
  *option->number = (uint64_t)number;
}

int options_parse(const command_t *command, const option_t *options, int argc, char **argv,
                  bool *out_json) {
  bool help = false;
  bool version = false;
  option_t all[MAX_OPTIONS] = {0};
  int count = 0;
  for (; options[count].name; count++) all[count] = options[count];
  *out_json = false;
  all[count++] = (option_t){"json", NULL, "print the result as one JSON object", .flag = out_json};
  all[count++] = (option_t){"help", NULL, "print this help", .flag = &help};
  all[count++] = (option_t){"version", NULL, "print the version", .flag = &version};

  struct option table[MAX_OPTIONS] = {0};
  for (int i = 0; i < count; i++) {
    table[i] = (struct option){all[i].name, all[i].flag ? no_argument : required_argument, NULL,
                               FIRST_CODE + i};
  }
  argv[0] = "tactus";  // getopt_long starts its own messages with this.
  for (int code; (code = getopt_long(argc, argv, command->options_anywhere ? "h" : "+h", table,
                                     NULL)) != -1;) {
    if (code == '?') die(EXIT_USAGE, "see 'tactus %s --help'", command->name);
    if (code == 'h') help = true;
    if (code >= FIRST_CODE) store(&all[code - FIRST_CODE], optarg);
  }
  if (help) print_help(command, all);
  if (version && !help) options_print_version();
  if (help || version) exit(EXIT_OK);
  if (optind < argc && !command->operands) {
    die(EXIT_USAGE, "unexpected argument '%s'; see 'tactus %s --help'", argv[optind],
        command->name);
  }
  return optind;
}

uint64_t options_choose(const char *option, const char *list, const void *table, size_t count,
                        size_t stride) {
  uint64_t chosen = 0;
  char *copy = allocated(strdup(list));
  char *rest = copy;
  for (const char *word; (word = strtok_r(rest, ", \t\r\n", &rest));) {
    uint64_t matches = 0;
    char known[1024] = "all";
    for (size_t i = 0; i < count; i++) {
      const char *name = *(const char *const *)((const char *)table + i * stride);
      if (strcasecmp(word, name) == 0 || strcasecmp(word, "all") == 0) matches |= 1ULL << i;
      snprintf(known + strlen(known), sizeof known - strlen(known), ", %s", name);
    }
    if (!matches) die(EXIT_USAGE, "--%s has no '%s'; it takes %s", option, word, known);
    chosen |= matches;
  }
  free(copy);
  if (!chosen) die(EXIT_USAGE, "--%s names nothing", option);
  return chosen;
}
