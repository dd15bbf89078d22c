// The scenarios on one queue.
#include "scenarios.h"

#include <inttypes.h>
#include <math.h>

#include "output.h"
#include "samples.h"

bool trial_goes_on(trial_t *trial) {
  uint64_t now = tac_time_now_ns();
  if (now >= trial->next_progress_ns) {
    if (trial->next_progress_ns) {
      progress_show("%s: %" PRIu64 " events", trial->title, trial->tally.events);
    }
    trial->next_progress_ns = now + 2000000000;
  }
  return !trial->tally.events || (trial->tally.events < trial->events && now < trial->deadline_ns);
}

void trial_note(trial_t *trial, const char *note) {
  json_object_set_new(trial->result, "note", json_string(note));
}

bool spin_prepare(fixture_t *fixture, uint64_t duration_ns, spin_t *out_spin) {
  out_spin->duration_ns = duration_ns;
  out_spin->arg = (tac_arg_t){TAC_ARG_VALUE, sizeof duration_ns, &out_spin->duration_ns};
  out_spin->launch = fixture_launch(NULL, &out_spin->arg, 1);
  return fixture_kernel(fixture, "spin", &out_spin->launch.kernel);
}

// Kernels, copies and fills. Batches of one meet an idle device, where start is closest to submit;
// long ones fill the queue.
bool scenario_ordering(trial_t *trial) {
  static const uint32_t sizes[] = {1, 1, 2, 64, 1, 5, 16, 1, 3, 128, 1, 33};
  fixture_t *fixture = trial->fixture;
  batch_t *batch = batch_create(fixture);
  tac_launch_t launch = fixture_launch(NULL, NULL, 0);
  tac_queue_t *queue;
  char *memory;
  bool ok = fixture_queue(fixture, TAC_QUEUE_PROFILING, &queue) &&
            fixture_kernel(fixture, "empty", &launch.kernel) &&
            fixture_memory(fixture, TAC_MEMORY_DEVICE, 512, (void **)&memory);
  tac_times_t last = {0};
  for (uint32_t round = 0, step = 0; ok && trial_goes_on(trial); round++) {
    uint64_t left = trial->events - trial->tally.events;
    uint32_t size = sizes[round % (sizeof sizes / sizeof *sizes)];
    if (size > left) size = (uint32_t)left;
    for (uint32_t i = 0; ok && i < size; i++, step++) {
      tac_event_t **event = batch_next(batch);
      ok = TRY(step % 7 == 0   ? tac_queue_fill(queue, memory, &step, 4, 256, 0, NULL, event)
               : step % 7 == 3 ? tac_queue_copy(queue, memory + 256, memory, 256, 0, NULL, event)
                               : tac_queue_launch(queue, &launch, 0, NULL, event));
    }
    if (!ok || !batch_collect_chain(batch, &trial->tally, round % 5 == 0)) return false;
    tally_follows(&trial->tally, &last, &batch->times[0]);
    last = batch->times[size - 1];
  }
  return ok;
}

// A tag, two kernels, a tag. Only on a profiling queue have the kernels times of their own.
static bool tag_round(trial_t *trial, batch_t *batch, tac_queue_t *queue, uint32_t flags,
                      const spin_t *spin) {
  tally_t *tally = &trial->tally;
  bool profiling = flags & TAC_QUEUE_PROFILING;
  bool ok = TRY(tac_queue_tag(queue, 0, NULL, batch_next(batch)));
  for (int i = 0; ok && i < 2; i++) {
    ok = TRY(tac_queue_launch(queue, &spin->launch, 0, NULL, profiling ? batch_next(batch) : NULL));
  }
  if (!ok || !TRY(tac_queue_tag(queue, 0, NULL, batch_next(batch))) ||
      !batch_collect(batch, tally, false)) {
    return false;
  }
  const tac_times_t *first = &batch->times[0];
  const tac_times_t *last = &batch->times[profiling ? 3 : 1];
  tally_expect(tally, first->start_ns == first->end_ns && last->start_ns == last->end_ns,
               "a tag's start and end differ");
  tally_follows(tally, first, last);
  for (const tac_times_t *kernel = first + 1; kernel < last; kernel++) {
    tally_follows(tally, first, kernel);
    tally_follows(tally, kernel, last);
  }
  // Half of one kernel, since a kernel's own timer may be coarse.
  tally_expect(tally,
               !tac_kernels_have_timer(trial->fixture->device) ||
                   last->end_ns - first->end_ns >= spin->duration_ns / 2,
               "tags round kernels of %" PRIu64 " ns are %" PRIu64 " ns apart", spin->duration_ns,
               last->end_ns - first->end_ns);
  return true;
}

bool scenario_tags(trial_t *trial) {
  enum { KINDS = (TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING) + 1 };
  batch_t *batch = batch_create(trial->fixture);
  tac_queue_t *queues[KINDS];
  spin_t spin;
  bool ok = spin_prepare(trial->fixture, 20000, &spin);
  for (uint32_t flags = 0; ok && flags < KINDS; flags++) {
    ok = fixture_queue(trial->fixture, flags, &queues[flags]);
  }
  while (ok && trial_goes_on(trial)) {
    for (uint32_t flags = 0; ok && flags < KINDS; flags++) {
      ok = tag_round(trial, batch, queues[flags], flags, &spin);
    }
  }
  return ok;
}

// The share of the shorter of two independent kernels during which the other ran too.
bool scenario_overlap(trial_t *trial) {
  batch_t *batch = batch_create(trial->fixture);
  tac_queue_t *queue;
  spin_t spin;
  samples_t shares = {0};
  bool ok = spin_prepare(trial->fixture, 2000000, &spin) &&
            fixture_queue(trial->fixture, TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING, &queue);
  while (ok && shares.count < 9 && trial_goes_on(trial)) {
    for (int i = 0; ok && i < 2; i++) {
      ok = TRY(tac_queue_launch(queue, &spin.launch, 0, NULL, batch_next(batch)));
    }
    ok = ok && batch_collect(batch, &trial->tally, false);
    const tac_times_t *a = &batch->times[0];
    const tac_times_t *b = &batch->times[1];
    uint64_t start = a->start_ns > b->start_ns ? a->start_ns : b->start_ns;
    uint64_t end = a->end_ns < b->end_ns ? a->end_ns : b->end_ns;
    double shorter = fmin((double)(a->end_ns - a->start_ns), (double)(b->end_ns - b->start_ns));
    samples_add(&shares, end > start ? (double)(end - start) / shorter : 0);
  }
  double share = samples_finish(&shares);
  if (ok) json_object_set_new(trial->result, "overlap_share", json_real(share));
  return ok;
}
