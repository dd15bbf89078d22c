// Reads a trace one event at a time, in memory that does not grow with it.
#ifndef TACTUS_TOOLS_REPORT_READER_H_
#define TACTUS_TOOLS_REPORT_READER_H_

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  bool is_cut_off;         // Its closing bracket is missing.
  uint64_t damaged_lines;  // Before its end; they are passed over.
} trace_condition_t;

// Calls `visit` for each event but the submits and their arrows, and shows progress if that takes
// long. The path "-" is standard input. Fails if the file cannot be read or is not a trace.
bool trace_read(const char *path, void (*visit)(void *state, const json_t *event), void *state,
                trace_condition_t *out_condition);

#endif  // TACTUS_TOOLS_REPORT_READER_H_
