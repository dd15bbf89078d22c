#include "idle.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "failure.h"

enum { GAPS_SHOWN = 5 };

typedef struct {
  timed_span_t before, after;
  timed_span_t during;  // The shortest range of the same process's threads that covers most of it.
  bool has_during;
} gap_t;

typedef struct {
  bool has_work;
  int64_t first_ns, idle_ns, host_late_ns;
  timed_span_t last;           // Of all so far, the one that ends last.
  gap_t gaps[GAPS_SHOWN + 1];  // Longest first.
  size_t gap_count;
} device_use_t;

typedef struct {
  const contents_t *contents;
  device_use_t *devices;
} idle_t;

static int64_t length_of(const gap_t *gap) {
  return gap->after.start_ns - gap->before.end_ns;
}

// The part of it before the command that ended it was submitted.
static int64_t host_late_ns(const gap_t *gap) {
  return MAX(gap->after.submit_ns - gap->before.end_ns, 0);
}

static void add_gap(device_use_t *device, gap_t gap) {
  device->idle_ns += length_of(&gap);
  device->host_late_ns += host_late_ns(&gap);
  size_t at = device->gap_count;
  for (; at > 0 && length_of(&device->gaps[at - 1]) < length_of(&gap); at--) {
    device->gaps[at] = device->gaps[at - 1];
  }
  device->gaps[at] = gap;
  if (device->gap_count < GAPS_SHOWN) device->gap_count++;
}

static void visit_work(void *state, const timed_span_t *span) {
  const idle_t *idle = state;
  int index = idle->contents->tracks[span->track].device;
  if (index == NO_DEVICE || idle->contents->groups[span->group].kind == GROUP_RANGE) return;
  device_use_t *device = &idle->devices[index];
  if (!device->has_work)
    *device = (device_use_t){.has_work = true, .first_ns = span->start_ns, .last = *span};
  if (span->start_ns > device->last.end_ns)
    add_gap(device, (gap_t){.before = device->last, .after = *span});
  if (span->end_ns >= device->last.end_ns) device->last = *span;
}

static void visit_range(void *state, const timed_span_t *range) {
  const idle_t *idle = state;
  const track_t *tracks = idle->contents->tracks;
  if (tracks[range->track].device != NO_DEVICE) return;
  for (size_t index = 0; index < json_array_size(idle->contents->devices); index++) {
    device_use_t *device = &idle->devices[index];
    for (gap_t *gap = device->gaps; gap < device->gaps + device->gap_count; gap++) {
      int64_t overlap_ns =
          MIN(range->end_ns, gap->after.start_ns) - MAX(range->start_ns, gap->before.end_ns);
      bool is_closer = !gap->has_during ||
                       range->end_ns - range->start_ns < gap->during.end_ns - gap->during.start_ns;
      if (overlap_ns > length_of(gap) / 2 && is_closer &&
          tracks[range->track].pid == tracks[gap->after.track].pid) {
        gap->during = *range;
        gap->has_during = true;
      }
    }
  }
}

static json_t *describe_gap(const contents_t *contents, const gap_t *gap) {
  const group_t *groups = contents->groups;
  return json_pack("{sI sI ss sI ss ss ss?}", "start_ns", (json_int_t)gap->before.end_ns,
                   "duration_ns", (json_int_t)length_of(gap), "cause",
                   host_late_ns(gap) > length_of(gap) / 2 ? "host late" : "work waiting",
                   "host_late_ns", (json_int_t)host_late_ns(gap), "after",
                   groups[gap->before.group].name, "before", groups[gap->after.group].name, "range",
                   gap->has_during ? groups[gap->during.group].name : NULL);
}

static json_t *describe_device(const contents_t *contents, json_t *id, const device_use_t *device) {
  json_t *gaps = json_array();
  for (size_t i = 0; i < device->gap_count; i++)
    json_array_append_new(gaps, describe_gap(contents, &device->gaps[i]));
  json_int_t span_ns = device->last.end_ns - device->first_ns;
  json_int_t busy_ns = span_ns - device->idle_ns;
  return json_pack("{sO sI sI sI sf sI sI so}", "id", id, "start_ns", (json_int_t)device->first_ns,
                   "span_ns", span_ns, "busy_ns", busy_ns, "busy_fraction",
                   span_ns ? (double)busy_ns / (double)span_ns : 1.0, "host_late_ns",
                   (json_int_t)device->host_late_ns, "work_waiting_ns",
                   (json_int_t)(device->idle_ns - device->host_late_ns), "gaps", gaps);
}

json_t *idle_describe(contents_t *contents) {
  size_t count = json_array_size(contents->devices);
  idle_t idle = {contents, allocated(calloc(count + 1, sizeof(device_use_t)))};
  spans_visit(&contents->spans, visit_work, &idle);
  spans_visit(&contents->spans, visit_range, &idle);
  json_t *devices = json_array();
  for (size_t i = 0; i < count; i++) {
    if (!idle.devices[i].has_work) continue;
    json_array_append_new(
        devices, describe_device(contents, json_array_get(contents->devices, i), &idle.devices[i]));
  }
  free(idle.devices);
  return devices;
}
