// libtactus_trace.so, which the loader opens when TACTUS_TRACE is set, and never closes.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file.h"
#include "writer.h"

static struct {
  char *path;
  pid_t pid;
  trace_writer_t *writer;
  tac_observer_t *observer;
} trace;

// No call is left to return the failure from, and a trace that silently stops would mislead.
static void report_failure(int error) {
  fprintf(stderr, "tactus: the trace '%s' is incomplete: %s\n", trace.path, strerror(error));
}

static void finish(void) {
  // In the child of a fork, what is unwritten is the parent's to write.
  if (getpid() != trace.pid) return;
  tac_observer_release(trace.observer);
  trace_writer_close(trace.writer);
}

// Returns NULL, or why there will be no trace. The loader calls it once.
TAC_API const char *tac_trace_start(const char *pattern) {
  static char message[PATH_MAX + 512];
  trace.pid = getpid();
  char process[16];
  snprintf(process, sizeof process, "%d", trace.pid);
  trace.path = trace_path_expand(pattern, process);
  trace.writer = trace.path ? trace_writer_open(trace.path, report_failure) : NULL;
  if (trace.writer &&
      tac_observer_create(trace_writer_observe, trace.writer, &trace.observer) == TAC_OK) {
    atexit(finish);
    return NULL;
  }
  snprintf(message, sizeof message, "cannot write the trace '%s': %s",
           trace.path ? trace.path : pattern, trace.writer ? tac_error_message() : strerror(errno));
  if (trace.writer) trace_writer_close(trace.writer);
  return message;
}
