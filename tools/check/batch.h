// Commands that are enqueued together, then waited for and held against the promises together.
#ifndef TACTUS_TOOLS_CHECK_BATCH_H_
#define TACTUS_TOOLS_CHECK_BATCH_H_

#include "fixture.h"
#include "tally.h"

enum { BATCH_CAPACITY = 256 };

typedef struct {
  uint32_t count;
  tac_event_t *events[BATCH_CAPACITY];
  uint64_t before_ns[BATCH_CAPACITY];
  tac_times_t times[BATCH_CAPACITY];
} batch_t;

// The fixture owns the batch.
batch_t *batch_create(fixture_t *fixture);

// Reads the clock, and returns the `out_event` for the next command:
//
//   TRY(tac_queue_tag(queue, 0, NULL, batch_next(batch)))
tac_event_t **batch_next(batch_t *batch);

// Waits, reads each event's times into `times`, counts them, and empties the batch. With
// `last_first` it reads from the end, which must not matter.
bool batch_collect(batch_t *batch, tally_t *tally, bool last_first);

// The same for commands that each follow the one before.
bool batch_collect_chain(batch_t *batch, tally_t *tally, bool last_first);

#endif  // TACTUS_TOOLS_CHECK_BATCH_H_
