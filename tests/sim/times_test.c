// The timeline's promises on clocks that are old, drift, wrap or lie, against the true times.
// CTest runs these once for each submit-time strategy that the backend has.
#include <stdlib.h>

#include "rig.h"

// A kernel whose enqueue has returned.
typedef struct launched {
  tac_event_t *event;
  uint64_t before_ns, after_ns;
} launched;

static launched launch_for(const rig *on, uint64_t duration_ns) {
  launched kernel = {.before_ns = sim_time_now_ns()};
  sim_device_set_kernel_duration(on->sim, duration_ns);
  rig_launch(on, on->queue, &kernel.event);
  sim_device_set_kernel_duration(on->sim, 0);
  kernel.after_ns = sim_time_now_ns();
  return kernel;
}

// Behind a gate, the stamps around a kernel do not depend on how fast the host enqueues them.
static launched launch_exactly(const rig *on, uint64_t duration_ns) {
  rig_close_gate(on, on->queue, NULL);
  const launched kernel = launch_for(on, duration_ns);
  rig_open_gate(on);
  return kernel;
}

static uint64_t duration_of(launched kernel) {
  const tac_times_t times = rig_take_times(kernel.event, kernel.before_ns);
  return times.end_ns - times.start_ns;
}

// Checks the times of the kernel that ended last against the truth. A driver may stamp the start
// at any point of the enqueue before the kernel, and the end at any point of it afterwards.
static tac_times_t check_against_truth(const rig *on, launched kernel) {
  const tac_times_t times = rig_take_times(kernel.event, kernel.before_ns);
  const sim_span truth = rig_last_kernel(on);
  const uint64_t latest_end_ns = truth.end_ns > kernel.after_ns ? truth.end_ns : kernel.after_ns;
  CHECK_LE(times.start_ns, truth.start_ns + times.uncertainty_ns);
  CHECK_LE(truth.end_ns, times.end_ns + times.uncertainty_ns);
  CHECK_LE(times.end_ns, latest_end_ns + times.uncertainty_ns);
  CHECK_LE(times.shift_ns, times.uncertainty_ns);
  return times;
}

static rig *open_warm(void) {
  rig *on = rig_open(0);
  check_against_truth(on, launch_for(on, MICROSECOND));
  return on;
}

SIM_CASE(times, the_strategy_is_the_one_asked_for) {
  static const char *const names[] = {[TAC_SUBMIT_TIME_HOST_CLOCK] = "host-clock",
                                      [TAC_SUBMIT_TIME_EVENT_DEPENDENCY] = "event-dependency",
                                      [TAC_SUBMIT_TIME_SECONDARY_STREAM] = "secondary-stream"};
  tac_queue_info_t info = {.struct_size = sizeof info};
  OK(tac_queue_get_info(rig_open(0)->queue, &info));
  const char *asked = getenv("TACTUS_SUBMIT_TIME");
  CHECK_STR_EQ(names[info.submit_time], asked ? asked : "host-clock");
}

// A launch's first command is the marker of its submit time.
SIM_CASE_ON("cuda hip", times, only_a_dependency_keeps_work_behind_a_late_submit_marker) {
  const rig *on = open_warm();
  tac_queue_info_t info = {.struct_size = sizeof info};
  OK(tac_queue_get_info(on->queue, &info));
  sim_thread_delay_next_command(HOUR);
  const launched kernel = launch_for(on, MICROSECOND);
  sim_device_wait(on->sim);
  const bool has_raced = rig_last_kernel(on).start_ns < kernel.before_ns + HOUR;
  sim_time_advance(HOUR);
  const tac_times_t times = rig_take_times(kernel.event, kernel.before_ns);
  CHECK_EQ(has_raced, info.submit_time == TAC_SUBMIT_TIME_SECONDARY_STREAM);
  CHECK_EQ(times.shift_ns > times.uncertainty_ns, has_raced);
}

// ---- Age.

static void check_ten_microseconds(launched kernel) {
  const uint64_t duration_ns = duration_of(kernel);
  CHECK_NEAR(duration_ns, 10 * MICROSECOND, MICROSECOND);
}

static const uint64_t ages_ns[] = {135 * SECOND, HOUR, DAY, 30 * DAY};

SIM_CASE(times, a_clock_that_starts_old_is_precise) {
  sim_device_jump(rig_sim(0), 30 * DAY);
  check_ten_microseconds(launch_exactly(rig_open(0), 10 * MICROSECOND));
}

SIM_CASE(times, durations_do_not_age) {
  const rig *on = open_warm();
  for (size_t i = 0; i < sizeof ages_ns / sizeof *ages_ns; i++) {
    sim_time_advance(ages_ns[i]);
    check_ten_microseconds(launch_exactly(on, 10 * MICROSECOND));
    check_against_truth(on, launch_for(on, 10 * MICROSECOND));
  }
}

SIM_CASE(times, asking_late_loses_nothing) {
  const rig *on = open_warm();
  for (size_t i = 0; i < sizeof ages_ns / sizeof *ages_ns; i++) {
    const launched kernel = launch_exactly(on, 10 * MICROSECOND);
    sim_device_wait(on->sim);
    sim_time_advance(ages_ns[i]);
    const tac_times_t times = check_against_truth(on, kernel);
    CHECK_NEAR(times.end_ns - times.start_ns, 10 * MICROSECOND, MICROSECOND);
  }
}

// ---- Drift.

static int compare_times(const void *first, const void *second) {
  const uint64_t a = *(const uint64_t *)first;
  const uint64_t b = *(const uint64_t *)second;
  return (a > b) - (a < b);
}

static void check_ten_minutes(double ppm) {
  enum { SECONDS = 600 };
  sim_device_set_drift(rig_sim(0), ppm);
  const rig *on = rig_open(0);
  uint64_t uncertainties_ns[SECONDS];
  for (size_t i = 0; i < SECONDS; i++) {
    uncertainties_ns[i] = check_against_truth(on, launch_for(on, 10 * MICROSECOND)).uncertainty_ns;
    REQUIRE(!test_has_failed());
    sim_time_advance(SECOND);
  }
  // A clock that was never renewed would be honest too, and 30 ms off by the middle.
  qsort(uncertainties_ns, SECONDS, sizeof *uncertainties_ns, compare_times);
  CHECK_LE(uncertainties_ns[SECONDS / 2], 500 * MICROSECOND);

  tac_clock_info_t clock = {.struct_size = sizeof clock};
  OK(tac_device_get_clock(on->device, &clock));
  CHECK_LE(llabs(clock.drift_ppb - (int64_t)(ppm * 1000)), clock.drift_uncertainty_ppb + 100);
}

SIM_CASE(times, a_fast_clock_stays_within_the_uncertainty) {
  check_ten_minutes(100);
}

SIM_CASE(times, a_slow_clock_stays_within_the_uncertainty) {
  check_ten_minutes(-100);
}

SIM_CASE(times, drift_that_reverses_stays_within_the_uncertainty) {
  const rig *on = open_warm();
  for (int i = 0; i < 120 && !test_has_failed(); i++) {
    if (i % 30 == 0) sim_device_set_drift(on->sim, i % 60 ? -50 : 50);
    sim_time_advance(SECOND);
    check_against_truth(on, launch_for(on, 10 * MICROSECOND));
  }
}

// As across a suspend, which CLOCK_MONOTONIC_RAW leaves out.
SIM_CASE(times, a_clock_that_jumps_keeps_order_and_recovers) {
  const rig *on = open_warm();
  sim_device_jump(on->sim, 3 * DAY + 7 * SECOND);
  duration_of(launch_exactly(on, 10 * MICROSECOND));
  for (int i = 0; i < 3; i++) {
    sim_time_advance(SECOND);
    duration_of(launch_for(on, 10 * MICROSECOND));
  }
  sim_time_advance(SECOND);
  CHECK_LE(check_against_truth(on, launch_for(on, MICROSECOND)).uncertainty_ns, 100 * MILLISECOND);
  check_ten_microseconds(launch_exactly(on, 10 * MICROSECOND));
}

SIM_CASE(times, submit_is_not_start) {
  const rig *on = open_warm();
  tac_event_t *gated;
  const uint64_t before_ns = sim_time_now_ns();
  rig_close_gate(on, on->queue, &gated);
  const launched behind = launch_for(on, MICROSECOND);
  sim_time_advance(101 * MILLISECOND);
  rig_open_gate(on);
  const tac_times_t second = rig_take_times(behind.event, behind.before_ns);
  const tac_times_t first = rig_take_times(gated, before_ns);
  CHECK_LT(second.submit_ns, first.end_ns);
  CHECK_LE(first.end_ns, second.start_ns);
  CHECK_LE(100 * MILLISECOND, second.start_ns - second.submit_ns + second.uncertainty_ns);
}

// ---- A poor first calibration, as on a busy machine.

// The middle of each sample's window is late. Read so, they would all end after they were seen to.
SIM_CASE_ON("cuda", times, kernels_that_end_together_keep_their_durations_on_a_poor_clock) {
  sim_thread_delay_calls("cuEventQuery", 100 * MILLISECOND);
  const rig *on = rig_open(0);
  sim_thread_delay_calls(NULL, 0);
  launched kernels[4];
  rig_close_gate(on, on->queue, NULL);
  sim_device_set_kernel_duration(on->sim, 10 * MICROSECOND);
  for (size_t i = 0; i < 4; i++) {
    kernels[i].before_ns = sim_time_now_ns();
    rig_launch(on, on->queue, &kernels[i].event);
  }
  OK(tac_queue_flush(on->queue));
  rig_open_gate(on);
  OK(tac_queue_finish(on->queue));
  for (size_t i = 0; i < 4; i++) check_ten_microseconds(kernels[i]);
}

// Checks the times of a kernel that waits behind a gate from before a good one until long after.
static void check_across_a_correction(bool is_gate_timed) {
  sim_thread_delay_calls("cuEventRecord", 10 * MILLISECOND);
  const rig *on = rig_open(0);
  sim_thread_delay_calls(NULL, 0);
  launched gated = {.before_ns = sim_time_now_ns()};
  rig_close_gate(on, on->queue, is_gate_timed ? &gated.event : NULL);
  const launched behind = launch_for(on, MICROSECOND);
  tac_clock_info_t clock = {.struct_size = sizeof clock};
  OK(tac_device_get_clock(on->device, &clock));
  sim_time_advance(SECOND);
  rig_open_gate(on);
  sim_device_wait(on->sim);
  sim_time_advance(10 * MILLISECOND);
  check_against_truth(on, behind);
  if (is_gate_timed) duration_of(gated);
}

SIM_CASE_ON("cuda", times, the_uncertainty_covers_a_submit_from_before_a_correction) {
  check_across_a_correction(false);
}

SIM_CASE_ON("cuda", times, and_the_end_of_a_predecessor_that_began_before_one) {
  check_across_a_correction(true);
}

// ---- Wrong stamps.

// Launches a kernel of a millisecond for which the driver reports `start` and `end`.
static launched launch_scripted(const rig *on, sim_stamp_rule start, sim_stamp_rule end) {
  sim_device_script_stamps(on->sim, rig_last_kernel(on).stream_id, (sim_stamp_rule[]){start, end},
                           2);
  return launch_for(on, MILLISECOND);
}

static const sim_stamp_rule true_stamp = {SIM_STAMP_SHIFTED, 0};
static const sim_stamp_rule no_stamp = {SIM_STAMP_MISSING, 0};

SIM_CASE(times, a_start_before_the_submit_is_shifted_and_reported) {
  const rig *on = open_warm();
  sim_time_advance(10 * MILLISECOND);
  const sim_stamp_rule early = {SIM_STAMP_AT, (int64_t)sim_time_now_ns() - (1000000 - 663125)};
  const launched kernel =
      launch_scripted(on, early, (sim_stamp_rule){SIM_STAMP_AFTER_PREVIOUS, 674375 - 663125});
  const tac_times_t times = rig_take_times(kernel.event, kernel.before_ns);
  CHECK_NEAR(times.end_ns - times.start_ns, 11250, 110);  // two ticks of the coarsest counter
  CHECK_LE(1000000 - 663125, times.shift_ns + times.uncertainty_ns);
  CHECK_LT(0, times.shift_ns);
  // One lie does not bend the clock for what follows.
  check_against_truth(on, launch_for(on, MICROSECOND));
}

SIM_CASE(times, equal_ticks_are_a_duration_of_zero) {
  const rig *on = open_warm();
  CHECK_EQ(
      duration_of(launch_scripted(on, true_stamp, (sim_stamp_rule){SIM_STAMP_AFTER_PREVIOUS, 0})),
      0);
}

SIM_CASE(times, a_negative_interval_ends_at_its_start) {
  const rig *on = open_warm();
  const sim_stamp_rule earlier = {SIM_STAMP_AFTER_PREVIOUS, -5000};
  CHECK_EQ(duration_of(launch_scripted(on, true_stamp, earlier)), 0);
}

static void check_unavailable(const rig *on, launched kernel) {
  tac_times_t times = {.struct_size = sizeof times};
  OK(tac_event_wait(1, &kernel.event, TAC_WAIT_FOREVER));
  CHECK_EQ(tac_event_get_times(kernel.event, &times), TAC_ERROR_UNAVAILABLE);
  OK(tac_event_release(kernel.event));
  check_against_truth(on, launch_for(on, MICROSECOND));
}

SIM_CASE(times, a_stamp_that_was_not_written_is_unavailable) {
  for (unsigned index = 0; index < 2; index++) {
    const rig *on = rig_open(index);
    check_against_truth(on, launch_for(on, MICROSECOND));
    check_unavailable(on, launch_scripted(on, no_stamp, no_stamp));
    check_unavailable(on, launch_scripted(on, true_stamp, no_stamp));
  }
}

// A CUDA or HIP event is defined to follow the work before it; only Intel's markers do not.
SIM_CASE_ON("level_zero", times, tags_bracket_a_kernel_when_markers_are_stamped_early) {
  const rig *on = open_warm();
  sim_device_set_early_markers(on->sim, true);
  tac_event_t *tags[2];
  const uint64_t before_ns = sim_time_now_ns();
  sim_device_hold(on->sim, true);
  OK(tac_queue_tag(on->queue, 0, NULL, &tags[0]));
  sim_device_set_kernel_duration(on->sim, 5 * MILLISECOND);
  rig_launch(on, on->queue, NULL);
  OK(tac_queue_tag(on->queue, 0, NULL, &tags[1]));
  sim_device_hold(on->sim, false);
  const tac_times_t second = rig_take_times(tags[1], before_ns);
  const tac_times_t first = rig_take_times(tags[0], before_ns);
  CHECK_LE(5 * MILLISECOND, second.start_ns - first.end_ns + second.uncertainty_ns);
}

// ---- Counters. Only Level Zero hands out raw ticks.

enum { RATE = 19200000 };

// Early on, the quickest call so far can be an interrupted one.
SIM_CASE_ON("level_zero", times, an_interrupted_pair_stays_within_the_uncertainty) {
  enum { PAIRS = 8, CALIBRATIONS = 6 };
  sim_device_interrupt_pairs(rig_sim(0), PAIRS, MILLISECOND);
  const rig *on = open_warm();
  for (int i = 0; i < 2 * CALIBRATIONS; i++) {
    if (i == CALIBRATIONS) sim_device_interrupt_pairs(on->sim, PAIRS, MILLISECOND);
    sim_time_advance(SECOND);
    check_against_truth(on, launch_for(on, MICROSECOND));
  }
}

// The first host time at which the device's counter reads `ticks`.
static uint64_t time_of_ticks(sim_device *device, uint64_t ticks) {
  uint64_t time_ns = sim_time_now_ns();
  for (uint64_t step_ns = 1ULL << 40; step_ns > 0; step_ns /= 2) {
    if (sim_device_ticks_at(device, time_ns + step_ns) < ticks) time_ns += step_ns;
  }
  return time_ns + 1;
}

SIM_CASE_ON("level_zero", times, a_kernel_across_a_wrap_takes_its_ticks) {
  sim_device_set_counter(rig_sim(0), (sim_counter){RATE, 32, 32});
  sim_device_set_ticks(rig_sim(0), 0xFFFFFFF0 - 100ULL * RATE);
  const rig *on = open_warm();
  const uint64_t start_ns = time_of_ticks(on->sim, 0xFFFFFFF0);
  const sim_stamp_rule rules[] = {{SIM_STAMP_AT, (int64_t)start_ns},
                                  {SIM_STAMP_AT, (int64_t)time_of_ticks(on->sim, 0x100000010)}};
  sim_device_script_stamps(on->sim, rig_last_kernel(on).stream_id, rules, 2);
  sim_time_advance(start_ns - 30 * SECOND - sim_time_now_ns());
  const launched kernel = launch_for(on, 31 * SECOND);
  const tac_times_t times = rig_take_times(kernel.event, kernel.before_ns);
  CHECK_NEAR(times.end_ns - times.start_ns, 32 * SECOND / RATE, 2);
  CHECK_NEAR(times.start_ns, start_ns, times.uncertainty_ns);
}

static void check_wraps(unsigned global_bits, unsigned kernel_bits) {
  sim_device_set_counter(rig_sim(0), (sim_counter){RATE, global_bits, kernel_bits});
  sim_device_set_ticks(rig_sim(0), 0 - 300ULL * RATE);
  sim_device_set_drift(rig_sim(0), 20);
  const rig *on = open_warm();
  // 32 bits wrap in 224 s, and 36 in an hour.
  static const uint64_t pauses_s[] = {100, 112, 223, 224, 800, 3579, 12000, 1, 86400};
  for (size_t i = 0; i < sizeof pauses_s / sizeof *pauses_s; i++) {
    sim_time_advance(pauses_s[i] * SECOND);
    const tac_times_t times = check_against_truth(on, launch_for(on, 10 * MICROSECOND));
    CHECK_LE(times.uncertainty_ns, 100 * MILLISECOND);
  }
}

SIM_CASE_ON("level_zero", times, many_wraps_of_32_bits) {
  check_wraps(32, 32);
}

SIM_CASE_ON("level_zero", times, many_wraps_of_36_and_32_bits) {
  check_wraps(36, 32);
}

SIM_CASE_ON("level_zero", times, a_wrap_of_64_bits) {
  check_wraps(64, 64);
}

// The stamps cannot tell how often the counter wrapped. That the kernel was seen running does.
SIM_CASE_ON("level_zero", times, a_kernel_that_outlasts_several_wraps_and_one_behind_it) {
  sim_device_set_counter(rig_sim(0), (sim_counter){RATE, 36, 32});
  const rig *on = open_warm();
  launched gated = {.before_ns = sim_time_now_ns()};
  rig_close_gate(on, on->queue, &gated.event);
  const launched behind = launch_for(on, 10 * MICROSECOND);
  for (int i = 0; i < 10; i++) {
    sim_time_advance(100 * SECOND);
    CHECK_EQ(tac_event_query(gated.event), TAC_NOT_READY);
  }
  rig_open_gate(on);
  const tac_times_t times = check_against_truth(on, behind);
  CHECK_NEAR(times.end_ns - times.start_ns, 10 * MICROSECOND, MICROSECOND);
  const uint64_t duration_ns = duration_of(gated);
  CHECK_NEAR(duration_ns, times.start_ns - gated.before_ns, 10 * SECOND);
}

SIM_CASE_ON("level_zero", times, a_device_that_stamps_no_kernels_runs_them_and_says_so) {
  sim_device_set_counter(rig_sim(0), (sim_counter){RATE, 64, 0});
  const rig *on = rig_open(0);
  tac_event_t *events[2];
  rig_launch(on, on->queue, &events[0]);
  OK(tac_queue_tag(on->queue, 0, NULL, &events[1]));
  OK(tac_event_wait(2, events, TAC_WAIT_FOREVER));
  CHECK_EQ(sim_device_kernel_count(on->sim), 1);
  for (size_t i = 0; i < 2; i++) {
    tac_times_t times = {.struct_size = sizeof times};
    CHECK_EQ(tac_event_get_times(events[i], &times), TAC_ERROR_UNAVAILABLE);
    OK(tac_event_release(events[i]));
  }
}

// Whole nanoseconds per tick would give 998,400,000.
SIM_CASE(times, a_second_of_ticks_is_a_second) {
  sim_device_set_counter(rig_sim(0), (sim_counter){RATE, 36, 32});
  const uint64_t duration_ns = duration_of(launch_exactly(open_warm(), SECOND));
  CHECK_NEAR(duration_ns, SECOND, 500 * MICROSECOND);
}

// ---- Cost.

SIM_CASE(times, a_pending_tag_that_is_released_keeps_its_native_event) {
  const rig *on = open_warm();
  tac_event_t *tag;
  void *natives[2];
  rig_close_gate(on, on->queue, NULL);
  OK(tac_queue_tag(on->queue, 0, NULL, &tag));
  OK(tac_event_get_native(tag, &natives[0]));
  OK(tac_event_release(tag));
  const uint64_t before_ns = sim_time_now_ns();
  OK(tac_queue_tag(on->queue, 0, NULL, &tag));
  OK(tac_event_get_native(tag, &natives[1]));
  CHECK(natives[0] != natives[1]);
  sim_time_advance(SECOND);
  rig_open_gate(on);
  const tac_times_t times = rig_take_times(tag, before_ns);
  CHECK_LE(before_ns + SECOND, times.start_ns + times.uncertainty_ns);
}

// Makes a thousand tags while another process has the device, and then reads them.
static void tag_on_a_busy_device(const rig *on) {
  enum { COUNT = 1000 };
  tac_event_t *tags[COUNT];
  const uint64_t before_ns = sim_time_now_ns();
  const uint64_t blocking = sim_thread_blocking_count();
  sim_device_hold(on->sim, true);
  for (size_t i = 0; i < COUNT; i++) OK(tac_queue_tag(on->queue, 0, NULL, &tags[i]));
  CHECK_EQ(sim_thread_blocking_count(), blocking);
  sim_device_hold(on->sim, false);
  uint64_t previous_ns = 0;
  for (size_t i = 0; i < COUNT; i++) {
    const tac_times_t times = rig_take_times(tags[i], before_ns);
    REQUIRE_LE(previous_ns, times.start_ns);
    previous_ns = times.end_ns;
  }
  OK(tac_device_trim(on->device));
}

SIM_CASE(times, tags_neither_block_nor_leak) {
  const rig *on = open_warm();
  OK(tac_device_trim(on->device));
  const uint64_t events = sim_object_live_count(SIM_OBJECT_EVENT);
  tag_on_a_busy_device(on);
  tag_on_a_busy_device(on);
  // Calibration may keep a few.
  CHECK_LE(sim_object_live_count(SIM_OBJECT_EVENT), events + 100);
}

SIM_CASE(times, the_time_now_needs_no_driver) {
  open_warm();
  const uint64_t calls = sim_thread_call_count();
  for (int i = 0; i < 1000; i++) {
    const uint64_t before_ns = sim_time_now_ns();
    const uint64_t now_ns = tac_time_now_ns();
    REQUIRE(before_ns <= now_ns && now_ns <= sim_time_now_ns());
  }
  CHECK_EQ(sim_thread_call_count(), calls);
}
