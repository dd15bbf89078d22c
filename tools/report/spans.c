#include "spans.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "failure.h"
#include "process.h"

enum { RUN_SPANS = 1 << 18, READ_SPANS = 256 };

static int by_start(const void *left, const void *right) {
  int64_t a = ((const timed_span_t *)left)->start_ns;
  int64_t b = ((const timed_span_t *)right)->start_ns;
  return (a > b) - (a < b);
}

static void check(bool ok) {
  if (!ok)
    die(EXIT_FAILED, "cannot sort the trace in a temporary file (see TMPDIR): %s", strerror(errno));
}

static void store_run(spans_t *spans) {
  if (!spans->earlier) {
    char *path = process_temporary_file();
    check(path);
    spans->earlier = fopen(path, "w+e");
    unlink(path);
    free(path);
    check(spans->earlier);
  }
  qsort(spans->latest, RUN_SPANS, sizeof *spans->latest, by_start);
  check(fwrite(spans->latest, sizeof *spans->latest, RUN_SPANS, spans->earlier) == RUN_SPANS &&
        fflush(spans->earlier) == 0);
  spans->run_count++;
  spans->latest_count = 0;
}

void spans_add(spans_t *spans, timed_span_t span) {
  if (!spans->latest) spans->latest = allocated(malloc(RUN_SPANS * sizeof span));
  if (spans->latest_count == RUN_SPANS) store_run(spans);
  spans->latest[spans->latest_count++] = span;
}

// What is left of a run.
typedef struct {
  const timed_span_t *at, *end;
  size_t next, last;  // Its part of the file that has not been read, in spans.
  timed_span_t read[READ_SPANS];
} run_t;

static const timed_span_t *peek(const spans_t *spans, run_t *run) {
  if (run->at == run->end && run->next < run->last) {
    check(pread(fileno(spans->earlier), run->read, sizeof run->read,
                (off_t)(run->next * sizeof *run->read)) == sizeof run->read);
    run->next += READ_SPANS;
    run->at = run->read;
    run->end = run->read + READ_SPANS;
  }
  return run->at == run->end ? NULL : run->at;
}

void spans_visit(spans_t *spans, void (*visit)(void *state, const timed_span_t *span),
                 void *state) {
  if (!spans->latest) return;
  qsort(spans->latest, spans->latest_count, sizeof *spans->latest, by_start);
  size_t count = spans->run_count + 1;
  run_t *runs = allocated(calloc(count, sizeof *runs));
  for (size_t i = 0; i < spans->run_count; i++) {
    runs[i].next = i * RUN_SPANS;
    runs[i].last = runs[i].next + RUN_SPANS;
  }
  runs[count - 1].at = spans->latest;
  runs[count - 1].end = spans->latest + spans->latest_count;
  for (;;) {
    // Runs hardly overlap, so the earliest is taken from until another's turn comes.
    run_t *earliest = NULL;
    int64_t turn_ns = INT64_MAX;
    for (run_t *run = runs; run < runs + count; run++) {
      if (!peek(spans, run)) continue;
      const run_t *later = run;
      if (!earliest || run->at->start_ns < earliest->at->start_ns) {
        later = earliest;
        earliest = run;
      }
      if (later && later->at->start_ns < turn_ns) turn_ns = later->at->start_ns;
    }
    if (!earliest) break;
    while (peek(spans, earliest) && earliest->at->start_ns <= turn_ns) visit(state, earliest->at++);
  }
  free(runs);
}

void spans_free(spans_t *spans) {
  if (spans->earlier) fclose(spans->earlier);
  free(spans->latest);
  *spans = (spans_t){0};
}
