// Holds times against what the host sees kernels do. Unlike the order of the times among
// themselves, that does not depend on any clock of the device.
#include <inttypes.h>
#include <sched.h>
#include <time.h>

#include "scenarios.h"

enum { KERNELS = 2, HOLD_NS = 300000 };
static const uint64_t patience_ns = 20000000000;

// What the host knows of a command: it started within the first interval, and ended in the second.
typedef struct {
  uint64_t not_started_ns, started_ns;
  uint64_t not_ended_ns, ended_ns;
} sighting_t;

static void hold(void) {
  nanosleep(&(struct timespec){.tv_nsec = HOLD_NS}, NULL);
}

static void expect_within(tally_t *tally, const char *what, uint64_t time_ns, uint64_t slack_ns,
                          uint64_t earliest_ns, uint64_t latest_ns) {
  tally_expect(tally, time_ns + slack_ns >= earliest_ns,
               "a kernel's %s is %" PRIu64 " ns before the host let that happen", what,
               earliest_ns - time_ns);
  tally_expect(tally, time_ns <= slack_ns || time_ns - slack_ns <= latest_ns,
               "a kernel's %s is %" PRIu64 " ns after the host had seen that", what,
               time_ns - latest_ns);
}

static bool collect(trial_t *trial, batch_t *batch, const sighting_t *seen, uint32_t count) {
  if (!batch_collect_chain(batch, &trial->tally, false)) return false;
  for (uint32_t i = 0; i < count; i++) {
    const tac_times_t *times = &batch->times[i];
    // A shift that is allowed moves the time away from the truth, and says so.
    const uint64_t slack_ns =
        times->uncertainty_ns + (trial->tally.allows_shifts ? times->shift_ns : 0);
    expect_within(&trial->tally, "start", times->start_ns, slack_ns, seen[i].not_started_ns,
                  seen[i].started_ns);
    expect_within(&trial->tally, "end", times->end_ns, slack_ns, seen[i].not_ended_ns,
                  seen[i].ended_ns);
  }
  return true;
}

static bool await_start(const kernel_gate *gate) {
  const uint64_t deadline_ns = tac_time_now_ns() + patience_ns;
  while (!__atomic_load_n(&gate->started, __ATOMIC_ACQUIRE)) {
    if (tac_time_now_ns() > deadline_ns) return FAIL("the host never saw a kernel start");
    sched_yield();
  }
  return true;
}

// Kernels in a row, each of which says that it runs, and ends only when the host lets it.
static bool watch_gates(trial_t *trial, batch_t *batch, tac_queue_t *queue, tac_kernel_t *kernel,
                        kernel_gate *gates) {
  bool ok = true;
  for (int i = 0; i < KERNELS; i++) gates[i] = (kernel_gate){0};
  for (int i = 0; ok && i < KERNELS; i++) {
    const tac_arg_t args[] = {tac_kernels_pointer(&gates[i]), tac_kernels_pointer(NULL),
                              TAC_KERNELS_VALUE(uint32_t, 0)};
    const tac_launch_t launch = fixture_launch(kernel, args, 3);
    ok = TRY(tac_queue_launch(queue, &launch, 0, NULL, batch_next(batch)));
  }
  ok = ok && TRY(tac_queue_flush(queue));
  sighting_t seen[KERNELS];
  for (int i = 0; i < KERNELS; i++) {
    ok = ok && await_start(&gates[i]);
    seen[i] = (sighting_t){.started_ns = tac_time_now_ns(), .ended_ns = UINT64_MAX};
    if (i > 0) {
      seen[i].not_started_ns = seen[i - 1].not_ended_ns;
      seen[i - 1].ended_ns = seen[i].started_ns;
    }
    hold();
    seen[i].not_ended_ns = tac_time_now_ns();
    __atomic_store_n(&gates[i].open, 1, __ATOMIC_RELEASE);
  }
  return ok && collect(trial, batch, seen, KERNELS);
}

// Where the host cannot see a running kernel's memory, it knows only when it let one start.
static bool watch_release(trial_t *trial, batch_t *batch, tac_queue_t *queue,
                          tac_kernel_t *kernel) {
  tac_event_t *release = NULL;
  if (!TRY(tac_event_create(&release))) return false;
  const tac_launch_t launch = fixture_launch(kernel, NULL, 0);
  bool ok = TRY(tac_queue_launch(queue, &launch, 1, &release, batch_next(batch)));
  hold();
  const uint64_t released_ns = tac_time_now_ns();
  ok = TRY(tac_event_signal(release, TAC_OK)) && ok;
  tac_event_release(release);
  const sighting_t seen = {released_ns, UINT64_MAX, released_ns, UINT64_MAX};
  return ok && collect(trial, batch, &seen, 1);
}

bool scenario_witness(trial_t *trial) {
  fixture_t *fixture = trial->fixture;
  const bool sees = fixture->info.capabilities & TAC_CAP_CONCURRENT_HOST_ACCESS;
  if (!sees) trial_note(trial, "the host cannot watch a kernel here, only hold back its start");
  batch_t *batch = batch_create(fixture);
  tac_queue_t *queue;
  tac_kernel_t *kernel;
  kernel_gate *gates = NULL;
  bool ok =
      fixture_queue(fixture, TAC_QUEUE_PROFILING, &queue) &&
      fixture_kernel(fixture, sees ? "gate" : "empty", &kernel) &&
      (!sees || fixture_memory(fixture, TAC_MEMORY_HOST, KERNELS * sizeof *gates, (void **)&gates));
  while (ok && trial_goes_on(trial)) {
    ok = sees ? watch_gates(trial, batch, queue, kernel, gates)
              : watch_release(trial, batch, queue, kernel);
  }
  return ok;
}
