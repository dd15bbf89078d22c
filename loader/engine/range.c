#include "engine/range.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/process.h"

typedef struct {
  uint32_t lane;
  uint64_t start_ns, end_ns;
} stretch_t;

struct range {
  range_t *outer;
  _Atomic size_t holders;  // Its opener, its commands and its inner ranges.
  uint32_t depth;
  tac_range_record_t record;
  stretch_t *stretches;  // One for each lane that ran any of its commands.
  size_t stretch_count;
  char name[];
};

// Guards the stretches. Taken after a lane's lock and a queue's, and before the observers'.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

tac_status_t range_push(range_t **innermost, const char *name, tac_device_t *device,
                        uint64_t queue_id) {
  range_t *outer = *innermost;
  if (outer && outer->depth == TAC_MAX_RANGE_DEPTH) {
    return FAIL(TAC_ERROR_LIMIT, "%u ranges are open already; is a pop missing?",
                TAC_MAX_RANGE_DEPTH);
  }
  size_t bytes = strlen(name) + 1;
  range_t *range = malloc(sizeof *range + bytes);
  if (!range) return OUT_OF_MEMORY("a range");
  *range = (range_t){.outer = range_enter(outer),
                     .holders = 1,
                     .depth = outer ? outer->depth + 1 : 1,
                     .record = {.struct_size = sizeof range->record,
                                .name = range->name,
                                .thread_id = process_thread_id(),
                                .queue_id = queue_id,
                                .device = device,
                                .start_ns = process_now_ns()}};
  memcpy(range->name, name, bytes);
  *innermost = range;
  return TAC_OK;
}

range_t *range_enter(range_t *range) {
  if (range) range->holders++;
  return range;
}

// A lane's commands come in order, but an inner range's may come after later ones.
static void stretch(range_t *range, stretch_t more) {
  stretch_t *known = range->stretches;
  for (size_t i = 0; i < range->stretch_count; i++) {
    if (known[i].lane != more.lane) continue;
    known[i] = (stretch_t){more.lane, MIN(known[i].start_ns, more.start_ns),
                           MAX(known[i].end_ns, more.end_ns)};
    return;
  }
  known = realloc(known, (range->stretch_count + 1) * sizeof *known);
  if (!known) return;
  known[range->stretch_count++] = more;
  range->stretches = known;
}

// Hold the lock.
static void let_go(range_t *range, range_report_t report) {
  while (range && --range->holders == 0) {
    range_t *outer = range->outer;
    tac_range_record_t *record = &range->record;
    if (!record->device) report(record);
    for (size_t i = 0; i < range->stretch_count; i++) {
      record->lane = range->stretches[i].lane;
      record->start_ns = range->stretches[i].start_ns;
      record->end_ns = range->stretches[i].end_ns;
      report(record);
      if (outer) stretch(outer, range->stretches[i]);
    }
    free(range->stretches);
    free(range);
    range = outer;
  }
}

tac_status_t range_pop(range_t **innermost, range_report_t report) {
  range_t *range = *innermost;
  if (!range) return FAIL(TAC_ERROR_INVALID_STATE, "no range is open");
  *innermost = range->outer;
  uint64_t now_ns = process_now_ns();
  pthread_mutex_lock(&lock);
  range->record.end_ns = now_ns;
  let_go(range, report);
  pthread_mutex_unlock(&lock);
  return TAC_OK;
}

void range_leave(range_t *range, uint32_t lane, const tac_times_t *times, range_report_t report) {
  pthread_mutex_lock(&lock);
  if (times) stretch(range, (stretch_t){lane, times->start_ns, times->end_ns});
  let_go(range, report);
  pthread_mutex_unlock(&lock);
}
