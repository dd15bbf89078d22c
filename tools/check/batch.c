#include "batch.h"

#include <stdlib.h>
#include <string.h>

static void empty(batch_t *batch) {
  for (uint32_t i = 0; i < batch->count; i++) tac_event_release(batch->events[i]);
  batch->count = 0;
}

static void destroy(void *batch) {
  empty(batch);
  free(batch);
}

batch_t *batch_create(fixture_t *fixture) {
  batch_t *batch = allocated(calloc(1, sizeof *batch));
  fixture_adopt(fixture, batch, destroy);
  return batch;
}

tac_event_t **batch_next(batch_t *batch) {
  uint32_t index = batch->count++;
  batch->events[index] = NULL;
  batch->before_ns[index] = tac_time_now_ns();
  return &batch->events[index];
}

static bool read_times(tac_event_t *event, tac_times_t *out_times) {
  *out_times = (tac_times_t){.struct_size = sizeof *out_times};
  return TRY(tac_event_get_times(event, out_times));
}

bool batch_collect(batch_t *batch, tally_t *tally, bool last_first) {
  // Each event has its own wait, for the earliest "after" that a caller could see.
  uint64_t after_ns[BATCH_CAPACITY];
  uint32_t count = batch->count;
  for (uint32_t i = 0; i < count; i++) {
    if (!TRY(tac_event_wait(1, &batch->events[i], TAC_WAIT_FOREVER))) return false;
    after_ns[i] = tac_time_now_ns();
  }
  for (uint32_t i = 0; i < count; i++) {
    uint32_t index = last_first ? count - 1 - i : i;
    if (!read_times(batch->events[index], &batch->times[index])) return false;
  }
  for (uint32_t i = 0; i < count; i++) {
    tac_times_t again;
    if (!read_times(batch->events[i], &again)) return false;
    tally_expect(tally, memcmp(&again, &batch->times[i], sizeof again) == 0,
                 "an event's times changed between two reads");
    tally_event(tally, &again, batch->before_ns[i], after_ns[i]);
  }
  empty(batch);
  return true;
}

bool batch_collect_chain(batch_t *batch, tally_t *tally, bool last_first) {
  uint32_t count = batch->count;
  if (!batch_collect(batch, tally, last_first)) return false;
  for (uint32_t i = 1; i < count; i++) tally_follows(tally, &batch->times[i - 1], &batch->times[i]);
  return true;
}
