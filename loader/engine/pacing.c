#include "engine/pacing.h"

#include <string.h>

#include "engine/progress.h"

// The driver has at most PACING_MARKS + 1 periods of load.
enum { PERIOD = 128 };

// A lane that takes longer than this for a period counts as stuck.
#define PATIENCE_NS (20 * NS_PER_MS)
// The device has far more than this to do, and spinning would slow other threads' driver calls.
#define NAP_NS (50 * NS_PER_US)

static void begin_period(lane_t *lane) {
  lane->pacing.due = lane->load + PERIOD;
}

bool pacing_applies(lane_t *lane, const lane_work_t *work) {
  // The program's own work on a shared lane would overtake what is held back.
  if (!(lane->device->desc.flags & TAC_ADAPTER_SHALLOW_LANES) || lane->is_shared || !lane->native) {
    begin_period(lane);
    return false;
  }
  if (lane->ring.held > 0) {
    uint64_t load = 1 + work->wait_count + work->join_count;
    if (work->has_times || work->is_reported) load += 2;
    lane->pacing.due -= MIN(load, lane->pacing.due);
  }
  return lane->load >= lane->pacing.due;
}

bool pacing_await_room(lane_t *lane) {
  uint64_t oldest_mark = lane->pacing.marks[lane->pacing.turn];
  if (lane_has_passed(lane, oldest_mark)) return true;
  progress_poll(lane);
  uint64_t deadline = progress_deadline(PATIENCE_NS);
  while (!lane_has_passed(lane, oldest_mark) && lane->ring.held == 0 &&
         process_uptime_ns() < deadline) {
    process_sleep(NAP_NS);
    progress_poll(lane);
  }
  return lane_has_passed(lane, oldest_mark);
}

void pacing_mark(lane_t *lane) {
  pacing_t *pacing = &lane->pacing;
  pacing->marks[pacing->turn] = lane->ring.last_sequence;
  pacing->turn = (pacing->turn + 1) % PACING_MARKS;
  begin_period(lane);
}

void pacing_start_afresh(lane_t *lane) {
  memset(lane->pacing.marks, 0, sizeof lane->pacing.marks);
  begin_period(lane);
}
