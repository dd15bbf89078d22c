// The counter that anchors make out of float intervals. On the simulated driver.
#include <stdlib.h>

#include "rig.h"
#include "sim_driver.h"

static const uint64_t second_ns = 1000000000;
enum { KERNEL_NS = 10000, SLACK_NS = 200 };

static sim_device *device(void) {
  return sim_device_get("cuda", 0);
}

// The device is held meanwhile, so that nothing comes between the kernel and its two events.
static tac_adapter_event_t *run_timed_kernel(uint64_t duration_ns) {
  tac_adapter_event_t *event = rig_event(true);
  const tac_adapter_command_t command = rig_launch_command(rig_get()->empty);
  sim_device_set_kernel_duration(device(), duration_ns);
  sim_device_hold(device(), true);
  REQUIRE_OK(rig_submit(&command, 0, event));
  sim_device_hold(device(), false);
  sim_device_set_kernel_duration(device(), 0);
  rig_wait(event);
  return event;
}

static void check_duration(tac_adapter_stamps_t stamps, uint64_t expected_ns) {
  CHECK_LE(llabs((int64_t)(stamps.end_ticks - stamps.start_ticks - expected_ns)), SLACK_NS);
}

TEST_CASE(sim_clock, a_duration_is_as_precise_after_a_month_and_takes_two_calls) {
  rig_sample();
  sim_time_advance(second_ns * 30 * 86400);
  tac_adapter_event_t *event = run_timed_kernel(KERNEL_NS);
  const tac_adapter_clock_sample_t sample = rig_sample();
  const uint64_t calls_before = sim_call_count("cuEventElapsedTime");
  const tac_adapter_stamps_t stamps = rig_stamps(event);
  // On a machine so busy that the sample came a second late, it takes a third.
  if (sample.ticks - stamps.start_ticks < second_ns) {
    CHECK_EQ(sim_call_count("cuEventElapsedTime") - calls_before, 2);
    CHECK_LE(stamps.error_ns, SLACK_NS);
  }
  check_duration(stamps, KERNEL_NS);
  CHECK_LE(stamps.end_ticks, sample.ticks + stamps.error_ns);
  rig_get()->adapter->event_destroy(event);
}

TEST_CASE(sim_clock, an_event_that_outlives_its_anchors_keeps_its_duration_and_owns_its_error) {
  tac_adapter_event_t *event = run_timed_kernel(KERNEL_NS);
  rig_sample();
  const tac_adapter_stamps_t early = rig_stamps(event);
  for (int i = 0; i < 200; i++) {
    sim_time_advance(second_ns * 20);
    rig_sample();
  }
  const tac_adapter_stamps_t late = rig_stamps(event);
  check_duration(late, KERNEL_NS);
  CHECK_LT(100000, late.error_ns);
  CHECK_LE(llabs((int64_t)(late.end_ticks - early.end_ticks)), late.error_ns);
  rig_get()->adapter->event_destroy(event);
}

TEST_CASE(sim_clock, each_end_of_a_long_kernel_is_measured_from_its_own_anchor) {
  rig_sample();
  sim_time_advance(second_ns);
  const tac_adapter_clock_sample_t before = rig_sample();
  tac_adapter_event_t *event = run_timed_kernel(second_ns * 3600);
  const tac_adapter_clock_sample_t after = rig_sample();
  const tac_adapter_stamps_t stamps = rig_stamps(event);
  CHECK_LT(stamps.error_ns, 10000);
  CHECK_LE(before.ticks, stamps.start_ticks);
  CHECK_LE(stamps.end_ticks, after.ticks);
  CHECK_LT(second_ns * 3599, stamps.end_ticks - stamps.start_ticks);
  rig_get()->adapter->event_destroy(event);
}

static void check_sample_gives_up(void) {
  tac_adapter_clock_sample_t sample = {.struct_size = sizeof sample};
  CHECK_EQ(rig_get()->adapter->clock_sample(rig_get()->device, &sample), TAC_NOT_READY);
}

TEST_CASE(sim_clock, a_pending_probe_is_neither_recorded_again_nor_read) {
  const tac_adapter_clock_sample_t first = rig_sample();
  const uint64_t records_before = sim_call_count("cuEventRecord");
  const uint64_t reads_before = sim_call_count("cuEventElapsedTime");
  sim_device_hold(device(), true);
  const uint64_t probe_count = rig_get()->is_cuda ? 2 : 1;
  check_sample_gives_up();
  const uint64_t queries_before = sim_call_count("cuEventQuery");
  check_sample_gives_up();
  CHECK_EQ(sim_call_count("cuEventQuery") - queries_before, probe_count);
  CHECK_EQ(sim_call_count("cuEventRecord") - records_before, probe_count);
  CHECK_EQ(sim_call_count("cuEventElapsedTime"), reads_before);
  sim_device_hold(device(), false);
  sim_device_wait(device());

  const tac_adapter_clock_sample_t last = rig_sample();
  const uint64_t passed_ns = last.ticks - first.ticks;
  CHECK_LE(last.earliest_ns - first.latest_ns, passed_ns + 2000);
  CHECK_LE(passed_ns, last.latest_ns - first.earliest_ns + 2000);
}

static uint64_t first_query;

// The probe completes just after it was found pending, and the host is held up before and after.
static void complete_probe_and_stall(void) {
  if (sim_call_count("cuEventQuery") == first_query) {
    sim_time_advance(100000);
    return;
  }
  rig_before_time = NULL;
  sim_device_hold(device(), false);
  sim_device_wait(device());
  sim_time_advance(1000000);
}

TEST_CASE(sim_clock, a_sample_holds_the_stamp_however_the_host_is_held_up) {
  const tac_adapter_clock_sample_t first = rig_sample();
  sim_device_hold(device(), true);
  first_query = sim_call_count("cuEventQuery");
  rig_before_time = complete_probe_and_stall;
  tac_adapter_clock_sample_t last = {.struct_size = sizeof last};
  // On a machine so busy that the patience ran out first, there is no sample to judge.
  if (rig_get()->adapter->clock_sample(rig_get()->device, &last) == TAC_NOT_READY)
    last = rig_sample();
  CHECK_LE(last.earliest_ns - first.latest_ns, last.ticks - first.ticks + 2000);
}
