// Launches in quick succession, which Tactus may batch. Nothing but their speed may show that.
#include "support.h"

enum { BURST = 100 };

// Returns what the word will be.
static uint32_t launch_burst(tac_queue_t *queue, uint32_t *word, uint32_t value, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    REQUIRE_OK(launch_update(queue, word, i, NO_WAITS, NULL));
    value = after_update(value, i);
  }
  return value;
}

DEVICE_CASE(bursts, keep_their_order_and_arguments_among_other_commands, 0) {
  uint64_t state = suite_seed();
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *words = make_words(device, 2);
  uint32_t *seen = make_buffer(sizeof *seen);
  uint32_t expected = 0;
  for (uint32_t round = 0; round < suite_length(30); round++) {
    expected = launch_burst(queue, words, expected, random_below(&state, BURST));
    switch (random_below(&state, 4)) {
    case 0:
      REQUIRE_OK(tac_queue_copy(queue, seen, words, 4, NO_WAITS, NULL));
      REQUIRE_OK(tac_queue_finish(queue));
      REQUIRE_EQ(*seen, expected);
      break;
    case 1:  // What follows a host function is held back.
      REQUIRE_OK(tac_queue_host_function(queue, count_call, make_buffer(4), NO_WAITS, NULL));
      break;
    case 2:
      enqueue_copy(queue, words + 1, words, 4, NO_WAITS);
      break;
    default:
      REQUIRE_EVENTUALLY(queue_is_idle(queue));
      REQUIRE_EQ(read_word(device, words), expected);
    }
  }
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, words), expected);
}

DEVICE_CASE(bursts, follow_their_events_from_queue_to_queue, 0) {
  uint64_t state = suite_seed();
  tac_queue_t *queues[] = {make_queue(device, 0), make_queue(device, TAC_QUEUE_OUT_OF_ORDER)};
  uint32_t *word = make_words(device, 1);
  uint32_t expected = 0;
  tac_event_t *last = NULL;
  for (uint32_t i = 0, current = 0; i < suite_length(500); i++) {
    if (random_below(&state, 20) == 0) current = !current;
    tac_event_t *before = last;
    REQUIRE_OK(launch_update(queues[current], word, i, before != NULL, &before, &last));
    CHECK_OK(tac_event_release(before));
    expected = after_update(expected, i);
  }
  REQUIRE_OK(wait_for(keep_event(last)));
  CHECK_EQ(read_word(device, word), expected);
}

DEVICE_CASE(bursts, an_event_ends_with_its_own_launch_though_a_later_one_waits,
            TAC_CAP_CONCURRENT_HOST_ACCESS) {
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *words = make_words(device, 2);
  for (int round = 0; round < 3; round++) {
    gate_t *gate = make_gate(device, GATE_KERNEL);
    launch_burst(queue, words, 0, 9);
    tac_event_t *kept = enqueue_update(queue, words, 1, NO_WAITS);
    launch_gated_store(queue, gate, words + 1, 42, NULL);
    launch_burst(queue, words, 0, 9);
    REQUIRE_OK(wait_for(kept));
    gate_open(gate);
    REQUIRE_OK(tac_queue_finish(queue));
  }
}

DEVICE_CASE(bursts, an_event_that_is_kept_has_the_times_of_its_own_launch, 0) {
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  tac_event_t *spins[2];
  for (uint32_t i = 0; i < 2 * BURST; i++) {
    tac_event_t *event = NULL;
    uint64_t duration_ns = i % BURST == BURST / 2 ? 0 : 100 * MICROSECONDS;
    tac_arg_t arg = {TAC_ARG_VALUE, sizeof duration_ns, &duration_ns};
    tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "spin"), 1, &arg, 1);
    REQUIRE_OK(tac_queue_launch(queue, &launch, NO_WAITS, &event));
    if (duration_ns == 0) spins[i / BURST] = keep_event(event);
    if (duration_ns > 0) CHECK_OK(tac_event_release(event));
  }
  tac_times_t first = times_of(spins[0]);
  tac_times_t second = times_of(spins[1]);
  CHECK_HONEST(second);
  CHECK_LE(first.submit_ns, second.submit_ns);
  CHECK_LT(first.end_ns, second.start_ns);
  if (tac_kernels_have_timer(device)) {
    CHECK_LE((BURST - 2) * 100 * MICROSECONDS, second.start_ns - first.end_ns);
  }
}

DEVICE_CASE(bursts, a_wrong_launch_is_refused_by_its_own_call, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *word = make_words(device, 1);
  tac_launch_t wrong = tac_kernels_launch(suite_kernel(device, "empty"), 3, NULL, 0);
  wrong.local_size[0] = 2;
  uint32_t expected = launch_burst(queue, word, 0, BURST);
  CHECK_STATUS(tac_queue_launch(queue, &wrong, NO_WAITS, NULL), TAC_ERROR_INVALID_LAUNCH);
  expected = launch_burst(queue, word, expected, BURST);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, word), expected);
}

DEVICE_CASE(bursts, run_after_their_queue_is_released, 0) {
  tac_queue_t *queue = NULL;
  uint32_t *word = make_words(device, 1);
  REQUIRE_OK(tac_queue_create(device, NULL, &queue));
  uint32_t expected = launch_burst(queue, word, 0, BURST);
  REQUIRE_OK(tac_queue_release(queue));
  tac_event_t *marker = NULL;
  REQUIRE_OK(tac_device_marker(device, &marker));
  REQUIRE_OK(wait_for(keep_event(marker)));
  CHECK_EQ(read_word(device, word), expected);
}
