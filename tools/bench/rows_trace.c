// What tracing adds to a profiled launch. Both sides must share a process to take turns, so the
// trace module's writer is linked in, and observes only while its side runs.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "trace/writer.h"

// Long enough that finished launches are read and written while later ones are enqueued.
enum { BATCH = 8192 };

typedef struct {
  work_t *work;
  trace_writer_t *writer;
  tac_observer_t *observer;
} traced_t;

static bool start_observing(void *state, uint32_t count) {
  (void)count;
  traced_t *traced = state;
  return TRY(tac_observer_create(trace_writer_observe, traced->writer, &traced->observer));
}

static bool launch(void *state, uint32_t index) {
  return work_launch_with_event(((traced_t *)state)->work, index);
}

static bool stop_observing(void *state, uint32_t count) {
  traced_t *traced = state;
  bool ok = work_finish(traced->work, count);
  tac_observer_release(traced->observer);
  traced->observer = NULL;
  trace_writer_flush(traced->writer);  // Or the other side would meet what is left of the work.
  return ok;
}

static bool run_traced(bench_t *bench, const row_t *row) {
  traced_t traced = {0};
  work_t *plain;
  if (!work_open(bench, row->queue_flags, &traced.work) ||
      !work_open(bench, row->queue_flags, &plain)) {
    return false;
  }
  const char *folder = getenv("TMPDIR");
  char *path = text_format("%s/tactus-bench-XXXXXX", folder && *folder ? folder : P_tmpdir);
  int file = mkstemp(path);
  if (file >= 0) traced.writer = trace_writer_open(path, NULL);
  bool ok = traced.writer || FAIL("cannot write a trace to %s: %s", path, strerror(errno));
  if (file >= 0) {
    unlink(path);
    close(file);
  }
  free(path);
  if (!ok) return false;

  const side_t sides[2] = {{&traced, start_observing, launch, stop_observing},
                           work_side(row, plain)};
  measurement_t measurement;
  ok = measure(sides, bench->quick ? 8 : BATCH, 2 * bench->budget_ns, &measurement);
  tac_observer_release(traced.observer);
  int error = trace_writer_close(traced.writer);
  if (error) return FAIL("cannot write the trace: %s", strerror(error));
  if (ok) {
    report_measurement(bench, row->name, &measurement, (scale_t){"ns", 1, false},
                       "Tactus's profiled launch");
  }
  return ok;
}

const row_t traced_row = {"traced",
                          "a profiled launch while a trace is written to a temporary file",
                          ON_DEVICES | ON_LOADER,
                          run_traced,
                          TAC_QUEUE_PROFILING,
                          .operation = work_launch_with_event,
                          .drain = work_finish};
