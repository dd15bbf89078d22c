// What is kept of the events of one or more traces.
#ifndef TACTUS_TOOLS_REPORT_CONTENTS_H_
#define TACTUS_TOOLS_REPORT_CONTENTS_H_

#include <jansson.h>
#include <stdbool.h>

#include "spans.h"
#include "spread.h"

typedef enum { GROUP_KERNEL, GROUP_COPY, GROUP_RANGE, GROUP_OTHER } group_kind_t;

// The spans of one kernel, of copies in one direction, of ranges of one name, or of another kind.
typedef struct {
  group_kind_t kind;
  char *name;
  char *full_name;  // Of a kernel.
  uint64_t count;   // 0 if another file's group has taken its spans.
  uint64_t exact_count, bracket_count;
  double total_ns, bytes;
  spread_t durations, queued;
} group_t;

enum { NO_DEVICE = -1 };

typedef struct {
  int64_t pid;
  int device;  // In `devices`; or NO_DEVICE, for a thread.
} track_t;

typedef struct {
  json_t *traces;   // For each file: its path, counts and condition.
  json_t *devices;  // Their ids.
  json_t *notes;    // Each is a key: why times are brackets, or work is missing.
  group_t *groups;
  size_t group_count;
  track_t *tracks;
  size_t track_count;
  spans_t spans;  // Those that keep a device busy, and ranges.
} contents_t;

void contents_init(contents_t *contents);

typedef struct {
  double since_ns, until_ns;
} period_t;

// Adds a trace's spans that start in the period. Fails as trace_read does.
bool contents_read(contents_t *contents, const char *path, period_t period);

// After the last: takes each kernel's, copy's and range's groups together, and gives every kernel a
// short name of its own.
void contents_finish(contents_t *contents);

void contents_free(contents_t *contents);

#endif  // TACTUS_TOOLS_REPORT_CONTENTS_H_
