// Events: host events, waiting, callbacks, and how a failure spreads.
#include <pthread.h>
#include <time.h>

#include "support.h"

DEVICE_CASE(events, a_host_event_is_pending_until_signalled_once, 0) {
  uint64_t before = tac_time_now_ns();
  tac_event_t *event = make_host_event();
  uint64_t created = tac_time_now_ns();
  CHECK_STATUS(tac_event_query(event), TAC_NOT_READY);
  REQUIRE_OK(tac_event_signal(event, TAC_OK));
  CHECK_OK(tac_event_query(event));
  tac_times_t times = times_of(event);
  CHECK_ORDERED(times, before, tac_time_now_ns());
  CHECK(times.submit_ns <= created && created <= times.start_ns && times.start_ns == times.end_ns);
  CHECK_ERROR(tac_event_signal(event, TAC_ERROR_DRIVER), TAC_ERROR_INVALID_STATE, "signal");
  CHECK_OK(wait_for(enqueue_barrier(make_queue(device, 0), AFTER(event))));
}

typedef struct {
  tac_event_t *_Atomic event;
  atomic_bool is_over;
} hand_over_t;

static void wait_or_signal(void *context, uint32_t index) {
  hand_over_t *hand_over = context;
  uint64_t until_ns = tac_time_now_ns() + suite_length(100) * MILLISECONDS;
  while (!hand_over->is_over) {
    tac_event_t *event = NULL;
    if (index == 0) {
      CHECK_OK(tac_event_create(&event));
      CHECK_OK(tac_event_retain(event));
      hand_over->event = event;
      hand_over->is_over = !CHECK_OK(wait_for(event)) || tac_time_now_ns() > until_ns;
    } else if ((event = atomic_exchange(&hand_over->event, NULL))) {
      CHECK_OK(tac_event_signal(event, TAC_OK));
    }
    CHECK_OK(tac_event_release(event));
  }
}

DEVICE_CASE(events, a_signal_may_come_at_any_moment_of_a_wait, 0) {
  (void)device;
  run_threads(2, wait_or_signal, make_buffer(sizeof(hand_over_t)));
}

DEVICE_CASE(events, only_a_host_event_can_be_signalled_and_only_with_an_outcome, 0) {
  tac_event_t *host_event = make_host_event();
  tac_event_t *marker = enqueue_marker(make_queue(device, 0), AFTER(host_event));
  CHECK_ERROR(tac_event_signal(marker, TAC_OK), TAC_ERROR_INVALID_STATE, "host event");
  CHECK_ERROR(tac_event_signal(host_event, TAC_NOT_READY), TAC_ERROR_INVALID_ARGUMENT, "");
  CHECK_PENDING(marker);
}

GATED_CASE(events, polling_alone_completes_them, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  launch_gated_store(queue, gate, word, 42, NULL);
  tac_event_t *event = enqueue_update(queue, word, 1, NO_WAITS);
  CHECK_STATUS(tac_event_query(event), TAC_NOT_READY);
  gate_open(gate);
  REQUIRE_EVENTUALLY(tac_event_query(event) == TAC_OK);
  CHECK_EQ(read_word(device, word), after_update(42, 1));
}

static uint64_t thread_time_ns(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return (uint64_t)used.tv_sec * SECONDS + (uint64_t)used.tv_nsec;
}

GATED_CASE(events, a_wait_needs_all_of_them_and_sleeps_until_its_time_out, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *done = enqueue_marker(queue, NO_WAITS);
  tac_event_t *held = enqueue_gated_store(queue, gate, word, 42);
  CHECK_OK(tac_event_wait(NO_WAITS, 0));
  CHECK_STATUS(tac_event_wait(AFTER(done, held), 0), TAC_NOT_READY);
  uint64_t before = tac_time_now_ns();
  uint64_t used_before = thread_time_ns();
  CHECK_STATUS(tac_event_wait(AFTER(done, held, done), 60 * MILLISECONDS), TAC_NOT_READY);
  CHECK_LT(thread_time_ns() - used_before, 40 * MILLISECONDS);
  CHECK_LE(59 * MILLISECONDS, tac_time_now_ns() - before);
  gate_open(gate);
  CHECK_OK(tac_event_wait(AFTER(done, held), TAC_WAIT_FOREVER));
}

DEVICE_CASE(events, outlive_their_queue, 0) {
  tac_queue_desc_t desc = {sizeof desc, .flags = TAC_QUEUE_PROFILING};
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_create(device, &desc, &queue));
  uint64_t before = tac_time_now_ns();
  tac_event_t *event = enqueue_spin(queue, MILLISECONDS, NO_WAITS);
  CHECK_OK(tac_queue_release(queue));
  CHECK_OK(tac_event_retain(event));
  CHECK_OK(tac_event_release(event));
  tac_times_t later = times_of(enqueue_tag(make_queue(device, 0), AFTER(event)));
  CHECK_ORDERED(times_of(event), before, later.start_ns);
}

typedef struct {
  atomic_uint calls;
  tac_status_t result;
  tac_status_t queried;
  pthread_t thread;
} notice_t;

static void take_notice(tac_event_t *event, tac_status_t result, void *context) {
  notice_t *notice = context;
  notice->result = result;
  notice->queried = tac_event_query(event);
  notice->thread = pthread_self();
  notice->calls++;
}

static notice_t *watch(tac_event_t *event) {
  notice_t *notice = make_buffer(sizeof *notice);
  REQUIRE_OK(tac_event_on_complete(event, take_notice, notice));
  return notice;
}

static void check_noticed(notice_t *notice, tac_status_t result) {
  REQUIRE_EVENTUALLY(notice->calls > 0);
  CHECK_EQ(notice->calls, 1);
  CHECK_EQ(notice->result, result);
  CHECK_EQ(notice->queried, result);
  CHECK(!pthread_equal(notice->thread, pthread_self()));
}

GATED_CASE(callbacks, each_comes_once_even_if_the_event_was_released, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_event_t *event = NULL;
  launch_gated_store(make_queue(device, 0), gate, word, 42, &event);
  notice_t *notices[] = {watch(event), watch(event)};
  CHECK_PENDING(event);
  CHECK_OK(tac_event_release(event));
  CHECK_EQ(notices[0]->calls + notices[1]->calls, 0);
  gate_open(gate);
  check_noticed(notices[0], TAC_OK);
  check_noticed(notices[1], TAC_OK);
  CHECK_EQ(read_word(device, word), 42);
}

DEVICE_CASE(callbacks, come_for_an_event_that_has_ended, 0) {
  tac_event_t *event = enqueue_spin(make_queue(device, 0), 0, NO_WAITS);
  REQUIRE_OK(wait_for(event));
  check_noticed(watch(event), TAC_OK);
}

DEVICE_CASE(callbacks, are_told_of_a_failure, 0) {
  tac_event_t *cause = make_host_event();
  notice_t *of_cause = watch(cause);
  notice_t *of_effect = watch(enqueue_spin(make_queue(device, 0), 0, AFTER(cause)));
  REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
  check_noticed(of_cause, TAC_ERROR_DRIVER);
  check_noticed(of_effect, TAC_ERROR_CANCELLED);
}

static void relay_signal(tac_event_t *event, tac_status_t result, void *events) {
  tac_event_t **pair = events;
  CHECK_OK(tac_event_signal(pair[0], result));
  CHECK_OK(wait_for(pair[1]));
  CHECK_OK(tac_event_query(event));
  CHECK_OK(tac_event_signal(pair[2], TAC_OK));
}

DEVICE_CASE(callbacks, may_block_on_work_that_they_set_off, 0) {
  tac_event_t **events = make_buffer(3 * sizeof *events);
  events[0] = make_host_event();
  events[1] = enqueue_spin(make_queue(device, 0), 0, AFTER(events[0]));
  events[2] = make_host_event();
  REQUIRE_OK(tac_event_on_complete(enqueue_spin(make_queue(device, 0), 0, NO_WAITS), relay_signal,
                                   events));
  CHECK_OK(wait_for(events[2]));
}

DEVICE_CASE(failures, cancel_every_kind_of_command_that_waits, 0) {
  FOR_EACH_ORDER(flags) {
    uint32_t *words = make_words(device, 3);
    atomic_uint *calls = make_buffer(sizeof *calls);
    tac_queue_t *queue = make_queue(device, flags);
    tac_event_t *cause = make_host_event();
    tac_event_t *effects[] = {enqueue_store(queue, words, 1, AFTER(cause)),
                              enqueue_fill(queue, words + 1, 1, 1, AFTER(cause)),
                              enqueue_copy(queue, words + 2, "abcd", 4, AFTER(cause)),
                              enqueue_host_function(queue, count_call, calls, AFTER(cause)),
                              enqueue_marker(queue, AFTER(cause)),
                              enqueue_barrier(queue, AFTER(cause)),
                              enqueue_tag(queue, AFTER(cause))};
    REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
    for (size_t i = 0; i < COUNT_OF(effects); i++)
      CHECK_ERROR(wait_for(effects[i]), TAC_ERROR_CANCELLED, "");
    CHECK_BYTES(device, words, (uint32_t[3]){0}, 12);
    CHECK_EQ(*calls, 0);
  }
}

DEVICE_CASE(failures, spare_later_commands_and_are_reported_once_by_finish, 0) {
  FOR_EACH_ORDER(flags) {
    uint32_t *words = make_words(device, 2);
    tac_queue_t *queue = make_queue(device, flags);
    tac_event_t *cause = make_host_event();
    REQUIRE_OK(launch_update(queue, words, 1, AFTER(cause), NULL));
    tac_event_t *later = enqueue_store(queue, words + 1, 2, NO_WAITS);
    REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
    CHECK_OK(wait_for(later));
    CHECK_ERROR(tac_queue_finish(queue), TAC_ERROR_CANCELLED, "");
    CHECK_OK(tac_queue_finish(queue));
    CHECK_BYTES(device, words, ((uint32_t[]){0, 2}), 8);
  }
}

DEVICE_CASE(failures, spread_along_a_long_chain_over_two_queues, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queues[] = {make_queue(device, 0), make_queue(device, TAC_QUEUE_OUT_OF_ORDER)};
  tac_event_t *cause = make_host_event();
  tac_event_t *last = cause;
  for (uint32_t i = 0; i < 1000; i++) last = enqueue_update(queues[i % 2], word, 1, AFTER(last));
  REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
  CHECK_STATUS(wait_for(last), TAC_ERROR_CANCELLED);
  CHECK_EQ(read_word(device, word), 0);
}

DEVICE_CASE(failures, an_event_that_has_already_failed_cancels_too, 0) {
  uint32_t *word = make_words(device, 1);
  tac_event_t *cause = make_host_event();
  REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_LIMIT));
  tac_event_t *effect =
      enqueue_store(make_queue(device, TAC_QUEUE_PROFILING), word, 1, AFTER(cause));
  CHECK_STATUS(tac_event_wait(AFTER(cause, effect), PATIENCE_NS), TAC_ERROR_LIMIT);
  CHECK_STATUS(tac_event_wait(AFTER(effect, cause), PATIENCE_NS), TAC_ERROR_CANCELLED);
  CHECK_ERROR(tac_event_query(effect), TAC_ERROR_CANCELLED, "");
  tac_times_t times = {.struct_size = sizeof times};
  CHECK_STATUS(tac_event_get_times(effect, &times), TAC_ERROR_CANCELLED);
  CHECK_EQ(read_word(device, word), 0);
}

DEVICE_CASE(failures, releasing_a_host_event_unsignalled_cancels_its_waiters, 0) {
  tac_event_t *cause = NULL;
  REQUIRE_OK(tac_event_create(&cause));
  tac_event_t *effect = enqueue_spin(make_queue(device, 0), 0, AFTER(cause));
  CHECK_OK(tac_event_release(cause));
  CHECK_STATUS(wait_for(effect), TAC_ERROR_CANCELLED);
}

GATED_CASE(failures, a_cancelled_command_lets_nothing_overtake, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *cause = make_host_event();
  launch_gated_store(queue, gate, word, 42, NULL);
  enqueue_update(queue, word, 1, AFTER(cause));
  tac_event_t *later = enqueue_update(queue, word, 2, NO_WAITS);
  REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
  CHECK_PENDING(later);
  gate_open(gate);
  REQUIRE_OK(wait_for(later));
  CHECK_EQ(read_word(device, word), after_update(42, 2));
}

DEVICE_CASE(failures, do_not_fail_a_device_marker, 0) {
  tac_event_t *cause = make_host_event();
  enqueue_spin(make_queue(device, 0), 0, AFTER(cause));
  tac_event_t *marker = NULL;
  REQUIRE_OK(tac_device_marker(device, &marker));
  REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
  CHECK_OK(wait_for(keep_event(marker)));
}
