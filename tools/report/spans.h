// Spans in the order of their starts. A trace has them in the order in which they were noticed, and
// may have more than memory holds; those go to a temporary file, in sorted runs.
#ifndef TACTUS_TOOLS_REPORT_SPANS_H_
#define TACTUS_TOOLS_REPORT_SPANS_H_

#include <stdint.h>
#include <stdio.h>

typedef struct {
  int64_t submit_ns, start_ns, end_ns;
  uint32_t track, group;  // The caller's own numbers.
} timed_span_t;

// Starts as zeros.
typedef struct {
  timed_span_t *latest;
  size_t latest_count;
  FILE *earlier;
  size_t run_count;
} spans_t;

// These end the process if the temporary file fails.
void spans_add(spans_t *spans, timed_span_t span);
void spans_visit(spans_t *spans, void (*visit)(void *state, const timed_span_t *span), void *state);

void spans_free(spans_t *spans);

#endif  // TACTUS_TOOLS_REPORT_SPANS_H_
