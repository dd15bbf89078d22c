// Whether a 10 us kernel reads the same after a long time as at the start.
#include <inttypes.h>
#include <unistd.h>

#include "output.h"
#include "samples.h"
#include "scenarios.h"

enum { KERNELS = 200, KERNEL_NS = 10000 };

typedef struct {
  trial_t *trial;
  batch_t *batch;
  tac_queue_t *queue;
  spin_t spin;
} ageing_t;

static bool enqueue(ageing_t *ageing) {
  for (int i = 0; i < KERNELS; i++) {
    tac_event_t **event = batch_next(ageing->batch);
    if (!TRY(tac_queue_launch(ageing->queue, &ageing->spin.launch, 0, NULL, event))) return false;
  }
  return true;
}

// Stores the median duration under `key`.
static bool collect(ageing_t *ageing, const char *key) {
  tally_t *tally = &ageing->trial->tally;
  if (!batch_collect_chain(ageing->batch, tally, false)) return false;
  samples_t durations = {0};
  for (int i = 0; i < KERNELS; i++) {
    const tac_times_t *times = &ageing->batch->times[i];
    tally_expect(tally, times->end_ns > times->start_ns, "a 10 us kernel has a duration of 0");
    samples_add(&durations, (double)(times->end_ns - times->start_ns));
  }
  json_object_set_new(ageing->trial->result, key, json_real(samples_finish(&durations)));
  return true;
}

static bool measure(ageing_t *ageing, const char *key) {
  return enqueue(ageing) && collect(ageing, key);
}

static bool start(trial_t *trial, ageing_t *ageing) {
  ageing->trial = trial;
  ageing->batch = batch_create(trial->fixture);
  json_object_set_new(trial->result, "seconds", json_integer((json_int_t)trial->ageing_seconds));
  bool ok = spin_prepare(trial->fixture, KERNEL_NS, &ageing->spin) &&
            fixture_queue(trial->fixture, TAC_QUEUE_PROFILING, &ageing->queue);
  // The first round only warms up.
  for (int round = 0; ok && round < 2; round++) ok = measure(ageing, "median_at_start_ns");
  return ok;
}

// Kernels that were enqueued before the sleep are first waited for and read after it.
bool scenario_ageing_asleep(trial_t *trial) {
  ageing_t ageing;
  if (!start(trial, &ageing) || !enqueue(&ageing) || !TRY(tac_queue_flush(ageing.queue)))
    return false;
  for (uint64_t left = trial->ageing_seconds; left > 0; left--) {
    if (left % 10 == 0) progress_show("%s: %" PRIu64 " s left", trial->title, left);
    sleep(1);
  }
  return collect(&ageing, "median_asked_late_ns") && measure(&ageing, "median_at_end_ns");
}

bool scenario_ageing_busy(trial_t *trial) {
  ageing_t ageing;
  bool ok = start(trial, &ageing);
  trial->events = UINT64_MAX;
  trial->deadline_ns = tac_time_now_ns() + trial->ageing_seconds * 1000000000;
  while (ok && trial_goes_on(trial)) ok = measure(&ageing, "median_at_end_ns");
  return ok;
}
