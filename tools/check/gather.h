// `tactus check --report FILE`: all that there is to know of a machine's devices, in one file.
#ifndef TACTUS_TOOLS_CHECK_GATHER_H_
#define TACTUS_TOOLS_CHECK_GATHER_H_

#include <stdbool.h>

typedef struct {
  const char *path;
  const char *selector;
  const char *parts;             // as the option gives them
  char *const *check_arguments;  // of the `tactus check` for each device, ended by NULL
  bool quick, json;
} gather_t;

// Returns the exit code. This process calls no driver.
int gather_report(const gather_t *gather);

#endif  // TACTUS_TOOLS_CHECK_GATHER_H_
