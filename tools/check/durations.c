// How far a kernel that spins for a time, by its own clock, reads from that.
#include <inttypes.h>

#include "samples.h"
#include "scenarios.h"

enum {
  IDLE_KERNELS = 3,  // one at a time; the first may find the host cold, after a long wait
  BUSY_KERNELS = 4,
  // A kernel that keeps the device busy until those are all enqueued.
  LEAD_NS = 300000,
  // The coarsest step of a kernel's own clock, which is that of NVIDIA's before Hopper.
  STEP_NS = 1024,
};

static const uint64_t lengths_ns[] = {1000, 10000, 1000000};
enum { LENGTH_COUNT = sizeof lengths_ns / sizeof *lengths_ns };

typedef struct {
  trial_t *trial;
  batch_t *batch;
  tac_queue_t *queue;
  spin_t lead;
} rig_t;

// Adds how much longer than `spin` each of its launches reads.
static bool measure(rig_t *rig, const spin_t *spin, bool is_busy, samples_t *errors) {
  const int count = is_busy ? BUSY_KERNELS : 1;
  bool ok = !is_busy || TRY(tac_queue_launch(rig->queue, &rig->lead.launch, 0, NULL, NULL));
  for (int i = 0; ok && i < count; i++) {
    ok = TRY(tac_queue_launch(rig->queue, &spin->launch, 0, NULL, batch_next(rig->batch)));
  }
  if (!ok || !batch_collect_chain(rig->batch, &rig->trial->tally, false)) return false;
  for (int i = 0; i < count; i++) {
    const tac_times_t *times = &rig->batch->times[i];
    samples_add(errors, (double)(times->end_ns - times->start_ns) - (double)spin->duration_ns);
  }
  return true;
}

// A kernel may read longer than it ran, but not shorter by more than two clocks can differ.
static json_t *describe(trial_t *trial, uint64_t length_ns, double idle_ns, double busy_ns) {
  const double least_ns = idle_ns < busy_ns ? idle_ns : busy_ns;
  const uint64_t slack_ns = STEP_NS + trial->fixture->info.timer_resolution_ns + length_ns / 1000;
  tally_expect(&trial->tally, least_ns >= -(double)slack_ns,
               "a kernel that ran for %" PRIu64 " ns reads %.0f ns less", length_ns, -least_ns);
  return json_pack("{sI sf sf}", "kernel_ns", (json_int_t)length_ns, "idle_error_ns", idle_ns,
                   "busy_error_ns", busy_ns);
}

bool scenario_durations(trial_t *trial) {
  fixture_t *fixture = trial->fixture;
  if (!tac_kernels_have_timer(fixture->device)) {
    trial_note(trial, "not measured, since the kernels have no clock of their own here");
    return true;
  }
  rig_t rig = {.trial = trial, .batch = batch_create(fixture)};
  spin_t spins[LENGTH_COUNT];
  samples_t idle[LENGTH_COUNT] = {0};
  samples_t busy[LENGTH_COUNT] = {0};
  // The first launch loads the kernel.
  bool ok = fixture_queue(fixture, TAC_QUEUE_PROFILING, &rig.queue) &&
            spin_prepare(fixture, LEAD_NS, &rig.lead) &&
            TRY(tac_queue_launch(rig.queue, &rig.lead.launch, 0, NULL, NULL)) &&
            TRY(tac_queue_finish(rig.queue));
  for (int i = 0; ok && i < LENGTH_COUNT; i++) ok = spin_prepare(fixture, lengths_ns[i], &spins[i]);
  while (ok && trial_goes_on(trial)) {
    for (int i = 0; ok && i < LENGTH_COUNT; i++) {
      for (int j = 0; ok && j < IDLE_KERNELS; j++) ok = measure(&rig, &spins[i], false, &idle[i]);
      ok = ok && measure(&rig, &spins[i], true, &busy[i]);
    }
  }
  json_t *results = json_array();
  for (int i = 0; i < LENGTH_COUNT; i++) {
    const double idle_ns = samples_finish(&idle[i]);
    const double busy_ns = samples_finish(&busy[i]);
    if (ok) json_array_append_new(results, describe(trial, lengths_ns[i], idle_ns, busy_ns));
  }
  json_object_set_new(trial->result, "durations", results);
  return ok;
}
