// Queues: making them, their order, finishing, and host functions.
#include <pthread.h>

#include "support.h"

DEVICE_CASE(queues, are_in_order_by_default, 0) {
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_create(device, NULL, &queue));
  tac_queue_info_t info = queue_info(keep_queue(queue));
  CHECK(info.device == device && !info.recording);
  CHECK_EQ(info.flags, 0);
  CHECK_EQ(info.priority, TAC_PRIORITY_NORMAL);
  CHECK_NE(info.submit_time, TAC_SUBMIT_TIME_DEFAULT);
  CHECK_LT(0, info.id);
  CHECK_NE(queue_info(make_queue(device, 0)).id, info.id);
  CHECK(queue_is_idle(queue));
  CHECK_OK(tac_queue_flush(queue));
  CHECK_OK(tac_queue_finish(queue));
}

DEVICE_CASE(queues, work_with_every_flag_and_priority, 0) {
  uint32_t *word = make_words(device, 1);
  for (uint32_t i = 0; i < 4 * 3; i++) {
    tac_queue_desc_t desc = {sizeof desc, .flags = i % 4, .priority = (tac_priority_t)(i / 4)};
    tac_queue_t *queue = NULL;
    REQUIRE_OK(tac_queue_create(device, &desc, &queue));
    CHECK_EQ(queue_info(keep_queue(queue)).flags, desc.flags);
    CHECK_EQ(queue_info(queue).priority, desc.priority);
    REQUIRE_OK(wait_for(enqueue_store(queue, word, i + 1, NO_WAITS)));
    CHECK_EQ(read_word(device, word), i + 1);
  }
}

static tac_status_t try_create(tac_device_t *device, tac_queue_desc_t desc) {
  tac_queue_t *queue = NULL;
  desc.struct_size = sizeof desc;
  tac_status_t status = tac_queue_create(device, &desc, &queue);
  if (queue) CHECK_EQ(queue_info(keep_queue(queue)).submit_time, desc.submit_time);
  return status;
}

DEVICE_CASE(queues, bad_descriptions_are_refused, 0) {
  CHECK_ERROR(try_create(device, (tac_queue_desc_t){.flags = 1U << 30}), TAC_ERROR_INVALID_ARGUMENT,
              "flag");
  CHECK_ERROR(try_create(device, (tac_queue_desc_t){.priority = 99}), TAC_ERROR_INVALID_ARGUMENT,
              "priority");
  CHECK_ERROR(try_create(device, (tac_queue_desc_t){.submit_time = 99}), TAC_ERROR_INVALID_ARGUMENT,
              "submit");
}

DEVICE_CASE(queues, submit_times_follow_the_capability, 0) {
  for (tac_submit_time_t strategy = TAC_SUBMIT_TIME_HOST_CLOCK;
       strategy <= TAC_SUBMIT_TIME_SECONDARY_STREAM; strategy++) {
    CHECK_STATUS(try_create(device, (tac_queue_desc_t){.submit_time = strategy}),
                 strategy <= last_strategy(device) ? TAC_OK : TAC_ERROR_UNSUPPORTED);
  }
}

static void update_on_the_host(void *word) {
  *(uint32_t *)word = after_update(*(uint32_t *)word, 9);
}

DEVICE_CASE(queues, in_order_across_every_kind_of_command, 0) {
  uint32_t *words = make_words(device, 2);
  uint32_t *on_host = make_buffer(sizeof *on_host);
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t expected = 5;
  REQUIRE_OK(tac_queue_fill(queue, words, &expected, 4, 4, NO_WAITS, NULL));
  for (uint32_t i = 0; i < 20; i++) {
    REQUIRE_OK(launch_update(queue, words, i, NO_WAITS, NULL));
    REQUIRE_OK(tac_queue_copy(queue, words + 1, words, 4, NO_WAITS, NULL));
    REQUIRE_OK(tac_queue_copy(queue, on_host, words + 1, 4, NO_WAITS, NULL));
    REQUIRE_OK(tac_queue_host_function(queue, update_on_the_host, on_host, NO_WAITS, NULL));
    REQUIRE_OK(tac_queue_copy(queue, words, on_host, 4, NO_WAITS, NULL));
    expected = after_update(after_update(expected, i), 9);
  }
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, words), expected);
}

GATED_CASE(queues, are_not_idle_while_work_is_pending, 0) {
  FOR_EACH_ORDER(flags) {
    uint32_t *word = make_words(device, 1);
    gate_t *gate = make_gate(device, gate_kind);
    tac_queue_t *queue = make_queue(device, flags);
    launch_gated_store(queue, gate, word, 42, NULL);
    CHECK_OK(tac_queue_flush(queue));
    CHECK(!queue_is_idle(queue));
    gate_open(gate);
    REQUIRE_EVENTUALLY(queue_is_idle(queue));
    CHECK_EQ(read_word(device, word), 42);
  }
}

GATED_CASE(queues, one_that_waits_holds_up_no_other, 0) {
  uint32_t *words = make_words(device, 2);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *free_queue = make_queue(device, 0);
  tac_event_t *held = enqueue_gated_store(make_queue(device, 0), gate, words, 42);
  if (gate_kind == GATE_KERNEL && !device_has(device, TAC_CAP_CONCURRENT_KERNELS)) {
    REQUIRE_OK(tac_queue_host_function(free_queue, count_call, make_buffer(4), NO_WAITS, NULL));
  } else {
    REQUIRE_OK(launch_update(free_queue, words + 1, 7, NO_WAITS, NULL));
  }
  REQUIRE_OK(wait_for(enqueue_marker(free_queue, NO_WAITS)));
  CHECK_OK(tac_queue_finish(free_queue));
  CHECK_PENDING(held);
}

DEVICE_CASE(queues, out_of_order_work_passes_work_that_is_held_back, 0) {
  for (gate_kind_t kind = GATE_HOST_EVENT; kind <= GATE_HOST_FUNCTION; kind++) {
    uint32_t *words = make_words(device, 2);
    gate_t *gate = make_gate(device, kind);
    tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
    tac_event_t *held = enqueue_gated_store(queue, gate, words, 42);
    // More than a queue has lanes, so that taking them in turn is not enough.
    for (uint32_t i = 1; i <= 20; i++)
      REQUIRE_OK(wait_for(enqueue_store(queue, words + 1, i, NO_WAITS)));
    CHECK_PENDING(held);
    CHECK_BYTES(device, words, ((uint32_t[]){0, 20}), 8);
    gate_open(gate);
  }
}

DEVICE_CASE(queues, out_of_order_kernels_overlap,
            TAC_CAP_CONCURRENT_KERNELS | TAC_CAP_CONCURRENT_HOST_ACCESS) {
  uint32_t *words = make_words(device, 2);
  gate_t *gates[] = {make_gate(device, GATE_KERNEL), make_gate(device, GATE_KERNEL)};
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING);
  tac_event_t *first = enqueue_gated_store(queue, gates[0], words, 1);
  tac_event_t *second = enqueue_gated_store(queue, gates[1], words + 1, 2);
  REQUIRE_EVENTUALLY(gate_is_reached(gates[0]) && gate_is_reached(gates[1]));
  gate_open(gates[0]);
  gate_open(gates[1]);
  CHECK_LT(times_of(first).start_ns, times_of(second).end_ns);
  CHECK_LT(times_of(second).start_ns, times_of(first).end_ns);
}

GATED_CASE(queues, out_of_order_work_follows_its_wait_list, 0) {
  uint32_t *words = make_words(device, 3);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *top = enqueue_gated_store(queue, gate, words, 42);
  tac_event_t *left = enqueue_copy(queue, words + 1, words, 4, AFTER(top));
  tac_event_t *right = enqueue_copy(queue, words + 2, words, 4, AFTER(top));
  tac_event_t *bottom = enqueue_update(queue, words, 1, AFTER(left, right, left));
  CHECK_PENDING(bottom);
  gate_open(gate);
  REQUIRE_OK(wait_for(bottom));
  CHECK_BYTES(device, words, ((uint32_t[]){after_update(42, 1), 42, 42}), 12);
}

typedef struct {
  tac_queue_t *queue;
  uint32_t *word;
  pthread_t caller;
} errand_t;

static void use_another_queue(void *context) {
  const errand_t *errand = context;
  CHECK(!pthread_equal(pthread_self(), errand->caller));
  CHECK_OK(launch_update(errand->queue, errand->word, 42, NO_WAITS, NULL));
  CHECK_OK(tac_queue_finish(errand->queue));
}

DEVICE_CASE(host_functions, may_enqueue_and_wait_elsewhere, 0) {
  errand_t *errand = make_buffer(sizeof *errand);
  *errand = (errand_t){
      .queue = make_queue(device, 0), .word = make_words(device, 1), .caller = pthread_self()};
  REQUIRE_OK(
      wait_for(enqueue_host_function(make_queue(device, 0), use_another_queue, errand, NO_WAITS)));
  CHECK_EQ(read_word(device, errand->word), 42);
}

static void wait_for_oneself(void *queue) {
  CHECK_ERROR(tac_queue_finish(queue), TAC_ERROR_INVALID_STATE, "host function");
  CHECK_ERROR(tac_device_trim(queue_device(queue)), TAC_ERROR_INVALID_STATE, "host function");
}

DEVICE_CASE(host_functions, cannot_wait_for_themselves, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  CHECK_OK(wait_for(enqueue_host_function(queue, wait_for_oneself, queue, NO_WAITS)));
}

DEVICE_CASE(host_functions, many_can_block_at_once, 0) {
  enum { COUNT = 12 };
  uint32_t *words = make_words(device, COUNT);
  gate_t *gates[COUNT];
  for (uint32_t i = 0; i < COUNT; i++) {
    gates[i] = make_gate(device, GATE_HOST_FUNCTION);
    launch_gated_store(make_queue(device, 0), gates[i], words + i, 1, NULL);
  }
  for (uint32_t i = 0; i < COUNT; i++) REQUIRE_EVENTUALLY(gate_is_reached(gates[i]));
  CHECK_BYTES(device, words, (uint32_t[COUNT]){0}, 4 * COUNT);
}

GATED_CASE(host_functions, run_once_after_earlier_work_with_nobody_waiting, 0) {
  atomic_uint *calls = make_buffer(sizeof *calls);
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  launch_gated_store(queue, gate, word, 42, NULL);
  REQUIRE_OK(tac_queue_host_function(queue, count_call, calls, NO_WAITS, NULL));
  sleep_ns(5 * MILLISECONDS);
  CHECK_EQ(*calls, 0);
  gate_open(gate);
  REQUIRE_EVENTUALLY(*calls > 0);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(*calls, 1);
}
