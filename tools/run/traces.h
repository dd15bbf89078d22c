// The trace files of a run: made ready before it, and read after it.
#ifndef TACTUS_TOOLS_RUN_TRACES_H_
#define TACTUS_TOOLS_RUN_TRACES_H_

#include <jansson.h>
#include <stdint.h>

#include "base/span.h"
#include "trace/file.h"

typedef struct {
  char *pattern;  // Absolute, since the command may change its folder.
  char *path;     // Of the file that all processes share, while it is open; else NULL.
  trace_file_t file;
  uint64_t start_ns;
  bool has_begun;  // Otherwise the command did not start, or there is no room.
} traces_t;

// Shows that the trace can be written, or ends the process. No file is changed yet. Returns false,
// after a message, if there is no room for one.
bool traces_prepare(traces_t *traces, span_t name);

// Call once the command has started, or could not be. Its processes wait for this.
void traces_begin(traces_t *traces, bool has_started);

// Adds the summary of what was traced since then to `result`, and frees the rest.
void traces_finish(traces_t *traces, json_t *result);

#endif  // TACTUS_TOOLS_RUN_TRACES_H_
