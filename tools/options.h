// A subcommand's options as one table, which gives both the parser and --help.
#ifndef TACTUS_TOOLS_OPTIONS_H_
#define TACTUS_TOOLS_OPTIONS_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Exactly one of `flag`, `text` and `number` is set. A table ends with an entry without a name.
typedef struct {
  const char *name;
  const char *value_name;  // For --help; NULL for a flag.
  const char *help;
  bool *flag;
  const char **text;
  uint64_t *number;
  uint64_t least, most;  // Of a number.
} option_t;

typedef struct {
  const char *name;
  const char *operands;   // What follows the options, or NULL if nothing may.
  bool options_anywhere;  // Otherwise the first operand ends them.
  const char *summary;
  void (*print_details)(void);  // Ends --help. Optional.
  int (*main)(int argc, char **argv);
} command_t;

#define OPTION_DEVICE(variable)                                                                  \
  {                                                                                              \
    "device", "SELECTOR", "such as cuda:0 or '*:gpu' (default: TACTUS_DEVICE_SELECTOR, or all)", \
        .text = (variable)                                                                       \
  }

// Parses the table's options and those of every subcommand, and returns the index of the first
// operand. Ends the process on --help, --version and wrong usage.
int options_parse(const command_t *command, const option_t *options, int argc, char **argv,
                  bool *out_json);

// Turns a list such as "launch, Tag" into one bit for each entry of a table, whose entries are
// `stride` bytes apart and start with their name. "all" names every one. Ends the process on an
// unknown name.
uint64_t options_choose(const char *option, const char *list, const void *table, size_t count,
                        size_t stride);

#define OPTIONS_CHOOSE(option, list, table) \
  options_choose(option, list, table, COUNT_OF(table), sizeof *(table))

void options_print_version(void);

#endif  // TACTUS_TOOLS_OPTIONS_H_
