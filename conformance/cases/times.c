// The timeline's promises, under each submit-time strategy. Ageing and drift need a clock that can
// be bent, so the tests of the simulated drivers have those.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

// Checks an event that was enqueued after `before_ns`. Only the strategy that races may shift a
// time by more than its uncertainty.
static tac_times_t checked_times(tac_event_t *event, uint64_t before_ns,
                                 tac_submit_time_t strategy) {
  REQUIRE_OK(wait_for(event));
  uint64_t after_ns = tac_time_now_ns();
  tac_times_t times = times_of(event);
  CHECK_ORDERED(times, before_ns, after_ns);
  if (strategy != TAC_SUBMIT_TIME_SECONDARY_STREAM) CHECK_HONEST(times);
  TEST_END_UNLESS(!test_has_failed());
  return times;
}

// How much shorter than the truth the time between two stamps can read.
static uint64_t slack_ns(tac_device_t *device, uint64_t duration_ns, tac_times_t times) {
  return duration_ns / 1000 + times.uncertainty_ns + 2ULL * device_info(device).timer_resolution_ns;
}

static void check_kernels_between_tags(tac_device_t *device, tac_submit_time_t strategy,
                                       uint32_t rounds) {
  for (uint32_t flags = 0; flags <= (TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING); flags++) {
    tac_queue_t *queue = make_timed_queue(device, flags, strategy);
    for (uint32_t round = 0; round < rounds; round++) {
      uint64_t before = tac_time_now_ns();
      tac_event_t *opening = enqueue_tag(queue, NO_WAITS);
      tac_event_t *kernels[2];
      for (int i = 0; i < 2; i++) kernels[i] = enqueue_spin(queue, 10 * MICROSECONDS, NO_WAITS);
      tac_times_t last = checked_times(enqueue_tag(queue, NO_WAITS), before, strategy);
      tac_times_t first = checked_times(opening, before, strategy);
      CHECK(first.start_ns == first.end_ns && last.start_ns == last.end_ns);
      CHECK_LT(first.end_ns, last.start_ns);
      for (int i = 0; i < 2 && (flags & TAC_QUEUE_PROFILING); i++) {
        tac_times_t kernel = checked_times(kernels[i], before, strategy);
        CHECK_FOLLOWS(kernel, first, true);
        CHECK_FOLLOWS(last, kernel, true);
      }
    }
  }
}

TIMED_CASE(times, kernels_lie_between_their_tags_on_every_kind_of_queue, 0) {
  check_kernels_between_tags(device, strategy, suite_length(5));
}

// Shared between the case and those who load the device or the processor for it.
typedef struct {
  atomic_uint loading;
  atomic_bool stop;
} load_t;

CHILD_CASE(load_the_device) {
  const char *descriptor = getenv("TACTUS_CTS_LOAD");
  REQUIRE(descriptor != NULL);
  load_t *load = mmap(NULL, sizeof *load, PROT_READ | PROT_WRITE, MAP_SHARED,
                      (int)strtol(descriptor, NULL, 10), 0);
  REQUIRE(load != MAP_FAILED);
  tac_queue_t *queue = make_queue(find_device(NULL), 0);
  REQUIRE_OK(wait_for(enqueue_spin(queue, 0, NO_WAITS)));
  load->loading++;
  while (!load->stop) REQUIRE_OK(wait_for(enqueue_spin(queue, MILLISECONDS, NO_WAITS)));
}

typedef struct {
  tac_device_t *device;
  tac_submit_time_t strategy;
  load_t *load;
  char setting[32];
} loaded_run_t;

static void stop_load(void *load) {
  ((load_t *)load)->stop = true;
}

static void load_or_check_tags(void *context, uint32_t index) {
  loaded_run_t *run = context;
  if (index > 0) {
    run_child(run->device, "load_the_device", (const char *[]){run->setting, NULL});
    return;
  }
  pthread_cleanup_push(stop_load, run->load);
  REQUIRE_EVENTUALLY(run->load->loading == 2 || test_has_failed());
  for (run->strategy = TAC_SUBMIT_TIME_HOST_CLOCK; run->strategy <= last_strategy(run->device);
       run->strategy++) {
    check_kernels_between_tags(run->device, run->strategy, suite_length(2));
  }
  pthread_cleanup_pop(true);
}

DEVICE_CASE(times, hold_while_two_other_processes_load_the_device, 0) {
  int descriptor = memfd_create("load", 0);
  REQUIRE(descriptor >= 0 && ftruncate(descriptor, sizeof(load_t)) == 0);
  loaded_run_t run = {
      .device = device,
      .load = mmap(NULL, sizeof(load_t), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)};
  REQUIRE(run.load != MAP_FAILED);
  snprintf(run.setting, sizeof run.setting, "TACTUS_CTS_LOAD=%d", descriptor);
  run_threads(3, load_or_check_tags, &run);
  munmap(run.load, sizeof(load_t));
  close(descriptor);
}

static tac_event_t *enqueue_one_of_each(tac_queue_t *queue, uint32_t *words, uint32_t *on_host,
                                        uint32_t i) {
  switch (i % 8) {
  case 0:
    return enqueue_copy(queue, words + 1, words, 4, NO_WAITS);
  case 1:
    return enqueue_fill(queue, words, i, 2, NO_WAITS);
  case 2:
    return enqueue_copy(queue, on_host, words, 4, NO_WAITS);
  case 3:
    return enqueue_host_function(queue, count_call, on_host, NO_WAITS);
  case 4:
    return i % 16 < 8 ? enqueue_barrier(queue, NO_WAITS) : enqueue_marker(queue, NO_WAITS);
  case 5:
    return enqueue_tag(queue, NO_WAITS);
  default:
    return enqueue_update(queue, words, i, NO_WAITS);
  }
}

// Bursts of every length up to BURST, so that the device is met both idle and behind.
static void check_long_loop(tac_device_t *device, tac_submit_time_t strategy) {
  enum { BURST = 20 };
  tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  uint32_t *words = make_words(device, 2);
  uint32_t *on_host = make_buffer(4);
  tac_times_t previous = {0};
  for (uint32_t round = 0, command = 0; round < suite_length(BURST); round++) {
    tac_event_t *events[BURST];
    uint64_t clocks[BURST + 1] = {tac_time_now_ns()};
    for (uint32_t i = 0; i <= round % BURST; i++) {
      events[i] = enqueue_one_of_each(queue, words, on_host, command++);
      clocks[i + 1] = tac_time_now_ns();
    }
    for (uint32_t i = 0; i <= round % BURST; i++) {
      tac_times_t times = checked_times(events[i], clocks[i], strategy);
      CHECK_FOLLOWS(times, previous, true);
      if (strategy == TAC_SUBMIT_TIME_HOST_CLOCK) CHECK_LE(times.submit_ns, clocks[i + 1]);
      previous = times;
    }
  }
}

static void load_or_check_loop(void *context, uint32_t index) {
  loaded_run_t *run = context;
  if (index > 0) {
    while (!run->load->stop) continue;
    return;
  }
  pthread_cleanup_push(stop_load, run->load);
  check_long_loop(run->device, run->strategy);
  pthread_cleanup_pop(true);
}

TIMED_CASE(times, hold_for_every_kind_of_command_under_processor_load, 0) {
  loaded_run_t run = {.device = device, .strategy = strategy, .load = make_buffer(sizeof(load_t))};
  run_threads(2, load_or_check_loop, &run);
}

TIMED_CASE(times, submit_is_not_start, 0) {
  const gate_kind_t kinds[] = {GATE_HOST_EVENT, last_gate_kind(device)};
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    uint32_t *word = make_words(device, 1);
    gate_t *gate = make_gate(device, kinds[i]);
    tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
    uint64_t before = tac_time_now_ns();
    tac_event_t *gated = enqueue_gated_store(queue, gate, word, 42);
    tac_event_t *behind = enqueue_update(queue, word, 1, NO_WAITS);
    sleep_ns(101 * MILLISECONDS);
    gate_open(gate);
    tac_times_t second = checked_times(behind, before, strategy);
    CHECK_LT(second.submit_ns, checked_times(gated, before, strategy).end_ns);
    // A submit time from the device is that of a marker, which a busy device runs a little late.
    uint64_t least = (strategy == TAC_SUBMIT_TIME_HOST_CLOCK ? 100 : 20) * MILLISECONDS;
    CHECK_LE(least, second.start_ns - second.submit_ns + second.uncertainty_ns);
  }
}

// The host knows two moments at which the kernel was running, whatever any shift says.
TIMED_CASE(times, are_true_within_their_uncertainty, TAC_CAP_CONCURRENT_HOST_ACCESS) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  uint64_t before = tac_time_now_ns();
  tac_event_t *event = enqueue_gated_store(queue, gate, word, 42);
  REQUIRE_EVENTUALLY(gate_is_reached(gate));
  uint64_t running = tac_time_now_ns();
  sleep_ns(5 * MILLISECONDS);
  uint64_t still_running = tac_time_now_ns();
  gate_open(gate);
  tac_times_t times = checked_times(event, before, strategy);
  CHECK_LE(times.start_ns, running + times.uncertainty_ns + times.shift_ns);
  CHECK_LE(still_running, times.end_ns + times.uncertainty_ns + times.shift_ns);
}

TIMED_CASE(times, tags_around_a_kernel_are_as_far_apart_as_it_is_long, 0) {
  const uint64_t duration = 5 * MILLISECONDS;
  FOR_EACH_ORDER(flags) {
    tac_queue_t *queue = make_timed_queue(device, flags, strategy);
    uint64_t before = tac_time_now_ns();
    tac_event_t *opening = enqueue_tag(queue, NO_WAITS);
    enqueue_spin(queue, duration, NO_WAITS);
    tac_times_t last = checked_times(enqueue_tag(queue, NO_WAITS), before, strategy);
    tac_times_t first = checked_times(opening, before, strategy);
    uint64_t least = tac_kernels_have_timer(device) ? duration : duration / 20;
    CHECK_LE(least,
             last.start_ns - first.end_ns + slack_ns(device, duration, last) + first.shift_ns);
  }
}

TIMED_CASE(times, a_short_kernel_has_its_duration, 0) {
  tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  uint64_t least = tac_kernels_have_timer(device) ? 9 * MICROSECONDS : 1;
  for (uint32_t i = 0; i < suite_length(20); i++) {
    uint64_t before = tac_time_now_ns();
    tac_times_t times =
        checked_times(enqueue_spin(queue, 10 * MICROSECONDS, NO_WAITS), before, strategy);
    CHECK_LE(least, times.end_ns - times.start_ns + times.shift_ns);
  }
}

static void nap(void *moments) {
  ((uint64_t *)moments)[0] = tac_time_now_ns();
  sleep_ns(2 * MILLISECONDS);
  ((uint64_t *)moments)[1] = tac_time_now_ns();
}

TIMED_CASE(times, a_host_function_is_timed_around_its_call, 0) {
  uint64_t *moments = make_buffer(2 * sizeof *moments);
  tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  uint64_t before = tac_time_now_ns();
  tac_times_t times =
      checked_times(enqueue_host_function(queue, nap, moments, NO_WAITS), before, strategy);
  CHECK_LE(times.start_ns, moments[0]);
  CHECK_LE(moments[1], times.end_ns);
}

TIMED_CASE(times, cause_precedes_effect_across_queues_in_any_order_of_asking, 0) {
  enum { LINKS = 60 };
  tac_queue_t *queues[] = {
      make_timed_queue(device, TAC_QUEUE_PROFILING, strategy),
      make_timed_queue(device, TAC_QUEUE_PROFILING | TAC_QUEUE_OUT_OF_ORDER, strategy),
      make_timed_queue(device, TAC_QUEUE_PROFILING, TAC_SUBMIT_TIME_HOST_CLOCK)};
  uint64_t before = tac_time_now_ns();
  tac_event_t *chain[LINKS] = {enqueue_tag(queues[0], NO_WAITS)};
  for (int i = 1; i < LINKS; i++) chain[i] = enqueue_spin(queues[i % 3], 0, AFTER(chain[i - 1]));
  // A shift that one strategy is allowed carries over to whatever follows it.
  tac_times_t times[LINKS];
  for (int i = LINKS - 1; i >= 0; i--) times[i] = checked_times(chain[i], before, strategy);
  for (int i = 1; i < LINKS; i++) CHECK_FOLLOWS(times[i], times[i - 1], true);
}

TIMED_CASE(times, cause_precedes_effect_through_commands_without_times, 0) {
  tac_queue_t *timed = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  tac_queue_t *untimed = make_queue(device, 0);
  tac_queue_t *tagged = make_timed_queue(device, 0, strategy);
  for (int i = 0; i < 20; i++) {
    tac_event_t *cause = enqueue_spin(timed, 0, NO_WAITS);
    tac_event_t *link = enqueue_marker(untimed, AFTER(cause));
    tac_times_t effect = times_of(enqueue_tag(tagged, AFTER(link)));
    CHECK_FOLLOWS(effect, times_of(cause), true);
  }
}

TIMED_CASE(times, work_starts_after_the_host_event_that_it_waited_for, 0) {
  tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  for (int i = 0; i < 20; i++) {
    uint64_t before = tac_time_now_ns();
    tac_event_t *cause = make_host_event();
    tac_event_t *effect = enqueue_spin(queue, 0, AFTER(cause));
    REQUIRE_OK(tac_event_signal(cause, TAC_OK));
    tac_times_t times = checked_times(effect, before, strategy);
    CHECK_FOLLOWS(times, times_of(cause), true);
  }
}

TIMED_CASE(times, read_the_same_whenever_asked, 0) {
  tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  uint64_t before = tac_time_now_ns();
  tac_event_t *asked_late = enqueue_spin(queue, 0, NO_WAITS);
  tac_event_t *asked_twice = enqueue_spin(queue, 0, NO_WAITS);
  REQUIRE_OK(tac_queue_finish(queue));
  uint64_t finished = tac_time_now_ns();
  tac_times_t first = times_of(asked_twice);
  for (int i = 0; i < 3; i++) {
    sleep_ns(2 * MILLISECONDS);
    REQUIRE_OK(
        tac_device_get_clock(device, &(tac_clock_info_t){.struct_size = sizeof(tac_clock_info_t)}));
    times_of(enqueue_tag(queue, NO_WAITS));
  }
  tac_times_t again = times_of(asked_twice);
  CHECK_EQ(memcmp(&first, &again, sizeof first), 0);
  CHECK_ORDERED(again, before, finished);
  CHECK_ORDERED(times_of(asked_late), before, first.start_ns);
}

TIMED_CASE(times, are_not_made_up_while_pending, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, last_gate_kind(device));
  tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  tac_event_t *event = enqueue_gated_store(queue, gate, word, 42);
  tac_times_t times = {.struct_size = sizeof times, .start_ns = 7};
  CHECK_STATUS(tac_event_get_times(event, &times), TAC_NOT_READY);
  CHECK_EQ(times.start_ns, 7);
  uint64_t early = 0;
  tac_status_t status = tac_event_get_submit_time(event, &early);
  if (strategy == TAC_SUBMIT_TIME_HOST_CLOCK) CHECK_OK(status);
  gate_open(gate);
  times = times_of(event);
  if (status != TAC_NOT_READY) CHECK_EQ(early, times.submit_ns);
  uint64_t late = 0;
  CHECK_OK(tac_event_get_submit_time(event, &late));
  CHECK_EQ(late, times.submit_ns);
}

DEVICE_CASE(times, are_not_made_up_where_none_were_taken, 0) {
  tac_event_t *events[] = {enqueue_spin(make_queue(device, 0), 0, NO_WAITS), NULL};
  REQUIRE_OK(tac_device_marker(device, &events[1]));
  keep_event(events[1]);
  for (size_t i = 0; i < COUNT_OF(events); i++) {
    REQUIRE_OK(wait_for(events[i]));
    tac_times_t times = {.struct_size = sizeof times};
    CHECK_ERROR(tac_event_get_times(events[i], &times), TAC_ERROR_UNAVAILABLE, "time");
    CHECK_ERROR(tac_event_get_submit_time(events[i], &times.submit_ns), TAC_ERROR_UNAVAILABLE,
                "time");
  }
}

GATED_CASE(times, a_tag_released_while_pending_does_not_spoil_the_next, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  launch_gated_store(queue, gate, word, 42, NULL);
  tac_event_t *released = NULL;
  REQUIRE_OK(tac_queue_tag(queue, NO_WAITS, &released));
  CHECK_OK(tac_event_release(released));
  uint64_t before = tac_time_now_ns();
  tac_event_t *tag = enqueue_tag(queue, NO_WAITS);
  CHECK_PENDING(tag);
  uint64_t opened = tac_time_now_ns();
  gate_open(gate);
  tac_times_t times = checked_times(tag, before, queue_info(queue).submit_time);
  CHECK_LE(opened, times.start_ns + times.uncertainty_ns);
}

// With the gate shut, any of these calls that waited for the device would never return. A driver's
// own queue may be full at a few hundred commands, so the rest come after it opens.
GATED_CASE(times, a_thousand_tags_never_wait_and_never_go_back, 0) {
  enum { TAGS = 1000, WHILE_SHUT = 100 };
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t **tags = make_buffer(TAGS * sizeof *tags);
  tac_event_t *gated = enqueue_gated_store(queue, gate, word, 42);
  uint64_t before = tac_time_now_ns();
  for (int i = 0; i < TAGS; i++) {
    if (i == WHILE_SHUT) {
      CHECK_STATUS(tac_event_query(gated), TAC_NOT_READY);
      gate_open(gate);
    }
    tags[i] = enqueue_tag(queue, NO_WAITS);
  }
  tac_times_t previous = {0};
  for (int i = 0; i < TAGS; i++) {
    tac_times_t times = checked_times(tags[i], before, queue_info(queue).submit_time);
    CHECK_FOLLOWS(times, previous, true);
    previous = times;
  }
}
