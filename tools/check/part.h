// A part of a report, run as a process of its own: a driver that crashes or hangs costs only that.
#ifndef TACTUS_TOOLS_CHECK_PART_H_
#define TACTUS_TOOLS_CHECK_PART_H_

#include <jansson.h>
#include <stdbool.h>

typedef struct {
  bool succeeded;  // It exited with 0.
  bool exited;     // by itself, with any code
  char ending[96];
  char *output, *errors;  // `errors` is empty if they went to `output`.
} part_t;

// Runs `path` to its end, and kills it if it stays silent for minutes.
part_t part_run(const char *path, char *const *arguments, bool joins_streams);
void part_free(part_t *part);

// The last few thousand bytes of a text, as a JSON string.
json_t *part_tail(const char *text);

#endif  // TACTUS_TOOLS_CHECK_PART_H_
