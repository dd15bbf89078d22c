// Exact times through the API, over the simulated CUDA driver and CUPTI.
#include <dlfcn.h>
#include <stdlib.h>

#include "../sim/rig.h"

#define EXACT (TAC_QUEUE_PROFILING | TAC_QUEUE_EXACT_TIMES)
#define EXACT_CASE(name) SIM_CASE_ON("cuda", exact, name)

static tac_times_t time_a_launch(const rig *on, tac_queue_t *queue) {
  const uint64_t before_ns = tac_time_now_ns();
  tac_event_t *event = NULL;
  rig_launch(on, queue, &event);
  return rig_take_times(event, before_ns);
}

EXACT_CASE(cupti_is_taken_only_when_asked_for) {
  const rig *on = rig_open(0);
  CHECK_EQ(time_a_launch(on, on->queue).kind, TAC_TIME_BRACKET);
  CHECK_EQ(sim_call_count("cuptiSubscribe"), 0);
  CHECK_EQ(time_a_launch(on, rig_create_queue(on, EXACT)).kind, TAC_TIME_EXACT);
  CHECK_EQ(time_a_launch(on, on->queue).kind, TAC_TIME_BRACKET);
  setenv("TACTUS_EXACT_TIMES", "on", 1);
  CHECK_EQ(time_a_launch(on, rig_create_queue(on, TAC_QUEUE_PROFILING)).kind, TAC_TIME_EXACT);
  setenv("TACTUS_EXACT_TIMES", "off", 1);
  CHECK_EQ(time_a_launch(on, rig_create_queue(on, EXACT)).kind, TAC_TIME_BRACKET);
  CHECK_EQ(sim_call_count("cuptiSubscribe"), 1);
}

EXACT_CASE(fall_back_to_brackets_where_cupti_is_taken) {
  const rig *on = rig_open(0);
  sim_fault_arm("cuptiSubscribe", 0, 1, SIM_FAULT_DEFAULT);
  CHECK_EQ(time_a_launch(on, rig_create_queue(on, EXACT)).kind, TAC_TIME_BRACKET);
  CHECK_EQ(tac_device_check_exact_times(on->device), TAC_ERROR_UNAVAILABLE);
  CHECK_STR_CONTAINS(tac_error_message(), "CUPTI is taken");
}

EXACT_CASE(are_the_true_ones_on_an_old_and_drifting_clock) {
  sim_device_jump(rig_sim(1), 30 * DAY);
  sim_device_set_drift(rig_sim(1), 80);
  const rig *on = rig_open(1);
  tac_queue_t *queue = rig_create_queue(on, EXACT);
  sim_device_set_kernel_duration(on->sim, 10 * MICROSECOND);
  for (int i = 0; i < 6; i++) {
    const tac_times_t times = time_a_launch(on, queue);
    CHECK_EQ(times.kind, TAC_TIME_EXACT);
    CHECK_NEAR(times.start_ns, rig_last_kernel(on).start_ns, times.uncertainty_ns);
    CHECK_LE(times.shift_ns, times.uncertainty_ns);
    CHECK_NEAR(times.end_ns - times.start_ns, 10 * MICROSECOND, 600);
    sim_time_advance(i % 2 ? HOUR : SECOND);
  }
}

// Kernels and tags are on two calibrations of one clock.
EXACT_CASE(are_never_shifted_beyond_their_uncertainty_beside_tags) {
  const rig *on = rig_open(0);
  tac_queue_t *queue = rig_create_queue(on, EXACT);
  const uint64_t before_ns = tac_time_now_ns();
  tac_event_t *events[200];
  for (size_t i = 0; i < 200; i += 2) {
    rig_launch(on, queue, &events[i]);
    OK(tac_queue_tag(queue, 0, NULL, &events[i + 1]));
  }
  for (uint64_t i = 0, last_end_ns = 0; i < 200; i++) {
    const tac_times_t times = rig_take_times(events[i], before_ns);
    CHECK_LE(last_end_ns, times.start_ns);
    CHECK_LE(times.shift_ns, times.uncertainty_ns);
    last_end_ns = times.end_ns;
  }
}

// CUPTI returns records in order, and would keep these behind the gated kernel's.
static void check_beside_a_gate(bool reads_earlier_first) {
  const rig *on = rig_open(0);
  tac_queue_t *gated_queue = rig_create_queue(on, EXACT);
  tac_queue_t *queue = rig_create_queue(on, EXACT);
  const uint64_t before_ns = tac_time_now_ns();
  tac_event_t *earlier = NULL;
  tac_event_t *gated = NULL;
  for (int i = 0; i < 100; i++) {  // By now they share their buffers.
    tac_event_release(earlier);
    rig_launch(on, gated_queue, &earlier);
  }
  rig_close_gate(on, gated_queue, &gated);
  if (reads_earlier_first) {
    sim_time_advance(SECOND);
    CHECK_EQ(rig_take_times(earlier, before_ns).kind, TAC_TIME_EXACT);
  }
  for (int i = 0; i < 100; i++) CHECK_EQ(time_a_launch(on, queue).kind, TAC_TIME_EXACT);
  CHECK_EQ(tac_event_query(gated), TAC_NOT_READY);
  rig_open_gate(on);
  CHECK_EQ(rig_take_times(gated, before_ns).kind, TAC_TIME_EXACT);
}

EXACT_CASE(do_not_wait_for_a_kernel_of_another_queue) {
  check_beside_a_gate(false);
}

EXACT_CASE(do_not_wait_for_a_later_kernel_of_their_own_queue) {
  check_beside_a_gate(true);
}

typedef struct {
  uint64_t count, last_end_ns;
} tally_t;

static void count_exact(const tac_command_record_t *record, void *user_data) {
  tally_t *tally = user_data;
  if (record->kind != TAC_COMMAND_LAUNCH || !CHECK_EQ(record->result, TAC_OK)) return;
  CHECK_EQ(record->times->kind, TAC_TIME_EXACT);
  CHECK(!record->bracket_reason);
  CHECK_LE(tally->last_end_ns, record->times->start_ns);
  *tally = (tally_t){tally->count + 1, record->times->end_ns};
}

static void check_stays_batched(bool is_held_back) {
  enum { LAUNCHES = 600 };
  static tally_t tally;
  setenv("TACTUS_BATCH", "random", 1);
  const rig *on = rig_open(0);
  const tac_observer_desc_t desc = {sizeof desc, TAC_OBSERVE_EXACT_TIMES, count_exact,
                                    .user_data = &tally};
  tac_observer_t *observer = NULL;
  OK(tac_observer_attach(&desc, &observer));
  tac_queue_t *queue = rig_create_queue(on, 0);
  tac_event_t *gate = NULL;
  OK(tac_event_create(&gate));
  if (is_held_back) OK(tac_queue_barrier(queue, 1, &gate, NULL));
  for (int i = 0; i < LAUNCHES; i++) rig_launch(on, queue, NULL);
  OK(tac_event_signal(gate, TAC_OK));
  OK(tac_event_release(gate));
  OK(tac_queue_finish(queue));
  OK(tac_observer_release(observer));
  CHECK_EQ(tally.count, LAUNCHES);
  CHECK_EQ(sim_device_kernel_count(on->sim), LAUNCHES);
  CHECK_LT(0, sim_call_count("cuGraphLaunch"));
  CHECK_LT(sim_call_count("cuLaunchKernel"), LAUNCHES / 2);
}

EXACT_CASE(keep_observed_launches_batched) {
  check_stays_batched(false);
}

EXACT_CASE(keep_them_batched_when_they_are_held_back) {
  check_stays_batched(true);
}

static void lend_nothing(void) {}

EXACT_CASE(give_way_to_a_client_that_takes_cupti_without_asking) {
  const rig *on = rig_open(0);
  tac_queue_t *queue = rig_create_queue(on, EXACT);
  CHECK_EQ(time_a_launch(on, queue).kind, TAC_TIME_EXACT);
  int (*take)(void *, void *) =
      dlsym(dlopen("libcupti.so.13", RTLD_LAZY), "cuptiActivityRegisterCallbacks");
  REQUIRE_EQ(take(lend_nothing, lend_nothing), 0);
  tac_event_t *events[4];
  for (size_t i = 0; i < 4; i++) rig_launch(on, queue, &events[i]);
  OK(tac_queue_finish(queue));
  for (size_t i = 0; i < 4; i++) {
    tac_times_t times = {.struct_size = sizeof times};
    CHECK_EQ(tac_event_get_times(events[i], &times), TAC_ERROR_UNAVAILABLE);
  }
  CHECK_STR_CONTAINS(tac_error_message(), "another profiler");
  CHECK_EQ(time_a_launch(on, queue).kind, TAC_TIME_BRACKET);
}
