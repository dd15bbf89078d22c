// Many launches, from the first until the work is done, with batching as the user has it.
#include <stdio.h>
#include <time.h>

#include "samples.h"
#include "script.h"

static bool run_bursts(bench_t *bench, const row_t *row) {
  (void)row;
  uint32_t length = bench->quick ? 100 : 10000;
  return script_compare(bench, "burst", (script_t){length, .repeats = 1}) &&
         script_compare(bench, "burst with events",
                        (script_t){length, 1, .events = SCRIPT_DROPPED_EVENTS}) &&
         script_compare(bench, "burst out of order",
                        (script_t){length, 1, .events = SCRIPT_CHAINED_EVENTS}) &&
         script_compare(bench, "burst at random", (script_t){length, 1, .is_random = true});
}

const row_t burst_row = {"burst", "10,000 launches that do real work, and a wait", ON_DEVICES,
                         run_bursts, .is_batched = true};

static bool run_short_bursts(bench_t *bench, const row_t *row) {
  static const uint32_t lengths[] = {1, 2, 8, 32};
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    char name[32];
    snprintf(name, sizeof name, "%s of %u", row->name, lengths[i]);
    if (!script_compare(bench, name, (script_t){lengths[i], .repeats = bench->quick ? 1 : 32})) {
      return false;
    }
  }
  return true;
}

const row_t short_bursts_row = {"short-bursts", "the same with 1, 2, 8 and 32 launches", ON_DEVICES,
                                run_short_bursts, .is_batched = true};

static bool run_steady(bench_t *bench, const row_t *row) {
  (void)row;
  uint32_t length = bench->quick ? 8 : 500;
  return script_compare(bench, "steady with kernels of 50 us",
                        (script_t){length, 1, .spin_ns = 50000}) &&
         script_compare(bench, "steady 20 us apart", (script_t){length, 1, .pace_ns = 20000}) &&
         script_compare(bench, "steady with every event kept",
                        (script_t){length, 1, .events = SCRIPT_KEPT_EVENTS});
}

const row_t steady_row = {"steady", "launches that batching cannot help, and must not hurt",
                          ON_DEVICES, run_steady, .is_batched = true};

// Kernels write it meanwhile. On a simulated device that is a thread, which the sanitizer sees.
__attribute__((no_sanitize("thread"), noinline)) static uint32_t peek(
    const volatile uint32_t *word) {
  return *word;
}

// Each launch stores its number in the host's memory.
static bool time_tail(work_t *work, uint32_t *word, uint32_t length, double *out_ns) {
  uint32_t number = peek(word);
  tac_arg_t args[] = {tac_kernels_pointer(word), {TAC_ARG_VALUE, sizeof number, &number}};
  tac_launch_t launch = fixture_launch(work->launch.kernel, args, COUNT_OF(args));
  for (uint32_t i = 0; i < length; i++) {
    number++;
    if (!TRY(tac_queue_launch(work->queue, &launch, 0, NULL, NULL))) return false;
  }
  uint64_t start_ns = tac_time_now_ns();
  while (peek(word) != number) {
    if (tac_time_now_ns() - start_ns > 20000000000) return FAIL("the last launch never ran");
  }
  *out_ns = (double)(tac_time_now_ns() - start_ns);
  return work_finish(work, 1);
}

static bool run_tail(bench_t *bench, const row_t *row) {
  fixture_t *fixture = &bench->fixture;
  // Elsewhere a driver may itself put work off until it is flushed.
  if (!bench->raw || !bench->raw->launch ||
      !(fixture->info.capabilities & TAC_CAP_CONCURRENT_HOST_ACCESS)) {
    return true;
  }
  work_t *work;
  uint32_t *word;
  if (!work_open(bench, 0, &work) || !fixture_kernel(fixture, "store", &work->launch.kernel) ||
      !fixture_memory(fixture, TAC_MEMORY_HOST, sizeof *word, (void **)&word)) {
    return false;
  }
  *word = 0;
  samples_t samples = {0};
  bool ok = true;
  for (uint32_t i = 0; ok && i < (bench->quick ? 2U : 400U); i++) {
    // Every other burst finds Tactus's threads asleep.
    if (i % 2) nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
    double ns = 0;
    ok = time_tail(work, word, 3 + i / 2 % 8, &ns);
    samples_add(&samples, ns);
  }
  static const size_t percents[] = {50, 95, 99};
  for (size_t i = 0; ok && i < COUNT_OF(percents); i++) {
    double ns = samples_percentile(&samples, percents[i]);
    report_value(bench, ns, "ns", "%s at %zu%%", row->name, percents[i]);
  }
  samples_finish(&samples);
  return ok;
}

const row_t burst_tail_row = {"burst-tail",
                              "from a burst's last call until that kernel has run, with no wait",
                              ON_DEVICES, run_tail, .is_batched = true};
