// Barriers, markers and tags as means of order.
#include "support.h"

#define TIMED_OUT_OF_ORDER (TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING)

GATED_CASE(barriers, carry_order_from_one_queue_to_another, 0) {
  FOR_EACH_ORDER(flags) {
    uint32_t *words = make_words(device, 2);
    gate_t *gate = make_gate(device, gate_kind);
    tac_queue_t *writer = make_queue(device, flags);
    tac_queue_t *reader = make_queue(device, flags);
    launch_gated_store(writer, gate, words, 42, NULL);
    tac_event_t *written = enqueue_barrier(writer, NO_WAITS);
    REQUIRE_OK(tac_queue_barrier(reader, AFTER(written), NULL));
    tac_event_t *read = enqueue_copy(reader, words + 1, words, 4, NO_WAITS);
    CHECK_PENDING(read);
    gate_open(gate);
    REQUIRE_OK(wait_for(read));
    CHECK_EQ(read_word(device, words + 1), 42);
  }
}

typedef tac_event_t *(*enqueue_t)(tac_queue_t *queue, uint32_t wait_count,
                                  tac_event_t *const *waits);

static void check_waits_for_work_without_an_event(tac_device_t *device, gate_kind_t gate_kind,
                                                  enqueue_t enqueue) {
  FOR_EACH_ORDER(flags) {
    uint32_t *word = make_words(device, 1);
    gate_t *gate = make_gate(device, gate_kind);
    tac_queue_t *queue = make_queue(device, flags);
    launch_gated_store(queue, gate, word, 42, NULL);
    tac_event_t *first = enqueue(queue, NO_WAITS);
    tac_event_t *second = enqueue(queue, NO_WAITS);
    CHECK_PENDING(second);
    CHECK_STATUS(tac_event_query(first), TAC_NOT_READY);
    gate_open(gate);
    REQUIRE_OK(wait_for(second));
    CHECK_EQ(read_word(device, word), 42);
  }
}

GATED_CASE(barriers, wait_for_work_that_made_no_event, 0) {
  check_waits_for_work_without_an_event(device, gate_kind, enqueue_barrier);
}

GATED_CASE(barriers, so_do_markers, 0) {
  check_waits_for_work_without_an_event(device, gate_kind, enqueue_marker);
}

GATED_CASE(barriers, so_do_tags, 0) {
  check_waits_for_work_without_an_event(device, gate_kind, enqueue_tag);
}

GATED_CASE(barriers, wait_for_work_that_a_marker_has_waited_for, 0) {
  uint32_t *words = make_words(device, 2);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  launch_gated_store(queue, gate, words, 42, NULL);
  enqueue_marker(queue, NO_WAITS);
  enqueue_store(queue, words + 1, 7, NO_WAITS);
  tac_event_t *barrier = enqueue_barrier(queue, NO_WAITS);
  CHECK_PENDING(barrier);
  gate_open(gate);
  REQUIRE_OK(wait_for(barrier));
  CHECK_EQ(read_word(device, words), 42);
}

TIMED_CASE(barriers, on_an_idle_queue_give_a_real_event, 0) {
  FOR_EACH_ORDER(flags) {
    tac_queue_t *queue = make_timed_queue(device, flags | TAC_QUEUE_PROFILING, strategy);
    tac_queue_t *other = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
    uint64_t before = tac_time_now_ns();
    tac_event_t *barrier = enqueue_barrier(queue, NO_WAITS);
    tac_times_t later = times_of(enqueue_spin(other, 0, AFTER(barrier)));
    CHECK_ORDERED(times_of(barrier), before, later.start_ns);
  }
}

GATED_CASE(barriers, join_three_commands_whichever_ends_last, 0) {
  for (uint32_t last = 0; last < 3; last++) {
    uint32_t *words = make_words(device, 4);
    gate_t *gates[3];
    tac_event_t *gated[3];
    tac_queue_t *queue = make_queue(device, TIMED_OUT_OF_ORDER);
    for (uint32_t i = 0; i < 3; i++) gates[i] = make_gate(device, gate_kind);
    for (uint32_t i = 0; i < 3; i++) gated[i] = enqueue_gated_store(queue, gates[i], words + i, 1);
    REQUIRE_OK(tac_queue_barrier(queue, NO_WAITS, NULL));
    tac_event_t *after = enqueue_store(queue, words + 3, 1, NO_WAITS);
    gate_open(gates[(last + 1) % 3]);
    gate_open(gates[(last + 2) % 3]);
    CHECK_PENDING(after);
    gate_open(gates[last]);
    tac_times_t times = times_of(after);
    for (uint32_t i = 0; i < 3; i++) CHECK_FOLLOWS(times, times_of(gated[i]), true);
    CHECK_HONEST(times);
  }
}

GATED_CASE(barriers, hold_back_all_later_work, 0) {
  enum { LATER = 12 };  // More than a queue has lanes.
  uint32_t *words = make_words(device, 1 + LATER);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  launch_gated_store(queue, gate, words, 42, NULL);
  REQUIRE_OK(tac_queue_barrier(queue, NO_WAITS, NULL));
  tac_event_t *copies[LATER];
  for (uint32_t i = 0; i < LATER; i++)
    copies[i] = enqueue_copy(queue, words + 1 + i, words, 4, NO_WAITS);
  CHECK_PENDING(copies[0]);
  for (uint32_t i = 0; i < LATER; i++) CHECK_STATUS(tac_event_query(copies[i]), TAC_NOT_READY);
  gate_open(gate);
  REQUIRE_OK(tac_queue_finish(queue));
  for (uint32_t i = 0; i < LATER; i++) CHECK_EQ(read_word(device, words + 1 + i), 42);
}

GATED_CASE(barriers, with_a_wait_list_still_wait_for_their_own_queue, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *elsewhere = enqueue_spin(make_queue(device, 0), 0, NO_WAITS);
  launch_gated_store(queue, gate, word, 42, NULL);
  tac_event_t *barrier = enqueue_barrier(queue, AFTER(elsewhere));
  CHECK_PENDING(barrier);
  gate_open(gate);
  CHECK_OK(wait_for(barrier));
}

DEVICE_CASE(barriers, a_marker_with_a_wait_list_waits_for_that_alone_and_blocks_nothing, 0) {
  uint32_t *words = make_words(device, 2);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *held = enqueue_marker(queue, AFTER(make_host_event()));
  tac_event_t *free_work = enqueue_store(queue, words, 1, NO_WAITS);
  CHECK_OK(wait_for(enqueue_marker(queue, AFTER(free_work))));
  CHECK_EQ(read_word(device, words), 1);
  CHECK_PENDING(held);
}

GATED_CASE(barriers, a_tag_stands_between_out_of_order_commands, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TIMED_OUT_OF_ORDER);
  tac_event_t *first = enqueue_gated_store(queue, gate, word, 42);
  tac_event_t *tag = enqueue_tag(queue, NO_WAITS);
  tac_event_t *second = enqueue_update(queue, word, 1, NO_WAITS);
  CHECK_PENDING(second);
  gate_open(gate);
  tac_times_t times[] = {times_of(first), times_of(tag), times_of(second)};
  CHECK_FOLLOWS(times[1], times[0], true);
  CHECK_FOLLOWS(times[2], times[1], true);
  for (size_t i = 0; i < COUNT_OF(times); i++) CHECK_HONEST(times[i]);
  CHECK_EQ(read_word(device, word), after_update(42, 1));
}

// Pinned memory, where there is any, sends the copy to the driver's copy engine at once.
static void check_order_across_engines(tac_device_t *device, gate_kind_t gate_kind,
                                       bool fill_first) {
  enum { WORDS = 1 << 18 };
  uint32_t *words = make_words(device, WORDS + 1);
  uint32_t *on_host = device_has(device, TAC_CAP_HOST_MEMORY)
                          ? make_memory(device, TAC_MEMORY_HOST, 4 * WORDS)
                          : make_buffer(4 * WORDS);
  memset(on_host, 0xff, 4 * WORDS);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *opened = enqueue_gated_store(make_queue(device, 0), gate, words + WORDS, 1);
  if (fill_first)
    enqueue_fill(queue, words, 42, WORDS, AFTER(opened));
  else
    enqueue_copy(queue, on_host, words, 4 * WORDS, AFTER(opened));
  REQUIRE_OK(tac_queue_barrier(queue, NO_WAITS, NULL));
  tac_event_t *second = fill_first ? enqueue_copy(queue, on_host, words, 4 * WORDS, NO_WAITS)
                                   : enqueue_fill(queue, words, 42, WORDS, NO_WAITS);
  CHECK_PENDING(second);
  gate_open(gate);
  REQUIRE_OK(wait_for(second));
  for (size_t i = 0; i < WORDS; i++) REQUIRE_EQ(on_host[i], fill_first ? 42 : 0);
  CHECK_EQ(read_word(device, words + WORDS - 1), 42);
}

GATED_CASE(barriers, order_a_fill_before_a_copy_to_the_host, 0) {
  check_order_across_engines(device, gate_kind, true);
}

GATED_CASE(barriers, order_a_copy_to_the_host_before_a_fill, 0) {
  check_order_across_engines(device, gate_kind, false);
}
