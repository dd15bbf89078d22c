// What a long wait costs.
#include <time.h>

#include "bench.h"
#include "samples.h"

static double thread_cpu_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

typedef struct {
  work_t *work;
  uint64_t duration_ns;
  void *raw_state, *native;
  double cpu_ns, wall_ns;
} waiter_t;

static bool wait_in_tactus(void *state, uint32_t index) {
  waiter_t *waiter = state;
  double cpu_ns = thread_cpu_ns();
  uint64_t start_ns = tac_time_now_ns();
  bool ok = work_launch(waiter->work, index) && work_finish(waiter->work, 1);
  waiter->wall_ns += (double)(tac_time_now_ns() - start_ns);
  waiter->cpu_ns += thread_cpu_ns() - cpu_ns;
  return ok;
}

static bool wait_in_driver(void *state, uint32_t index) {
  waiter_t *waiter = state;
  const raw_backend_t *raw = waiter->work->bench->raw;
  raw_launch_t launch = {waiter->native, 1, 1, (void *[]){&waiter->duration_ns}};
  return raw->launch(waiter->raw_state, &launch) &&
         raw->calls[RAW_LAUNCH].drain(waiter->raw_state, index);
}

static bool run_long_wait(bench_t *bench, const row_t *row) {
  if (!bench->raw || !bench->raw->launch || !tac_kernels_have_timer(bench->fixture.device)) {
    return true;
  }
  waiter_t waiter = {.duration_ns = bench->quick ? 1000000 : 100000000};
  tac_arg_t duration = {TAC_ARG_VALUE, sizeof waiter.duration_ns, &waiter.duration_ns};
  tac_kernel_t *spin;
  side_t raw;
  if (!work_open(bench, 0, &waiter.work) || !work_raw_side(&launch_row, waiter.work, &raw) ||
      !fixture_kernel(&bench->fixture, "spin", &spin) ||
      !TRY(tac_kernel_get_native(spin, &waiter.native))) {
    return false;
  }
  waiter.raw_state = raw.state;
  waiter.work->launch = fixture_launch(spin, &duration, 1);
  const side_t sides[2] = {{&waiter, .operation = wait_in_tactus},
                           {&waiter, .operation = wait_in_driver}};
  measurement_t measurement;
  if (!measure(sides, 1, 4 * bench->budget_ns, &measurement)) return false;
  report_value(bench, measurement.costs[0].caller_ns - measurement.costs[1].caller_ns, "ns",
               "%s later than raw", row->name);
  report_value(bench, waiter.cpu_ns / waiter.wall_ns, "cores", "%s load", row->name);
  return true;
}

const row_t long_wait_row = {"long-wait", "how late a wait returns after a kernel of 100 ms",
                             ON_DEVICES, run_long_wait, .is_batched = true};
