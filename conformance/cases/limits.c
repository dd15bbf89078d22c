// Large numbers of things, and the stated limits.
#include "support.h"

enum { LONG_LIST = 100000 };

DEVICE_CASE(limits, a_wait_list_of_100000_host_events, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t **events = make_buffer(LONG_LIST * sizeof *events);
  for (uint32_t i = 0; i < LONG_LIST; i++) events[i] = make_host_event();
  tac_event_t *store = enqueue_store(queue, word, 42, LONG_LIST, events);
  for (uint32_t i = 0; i < LONG_LIST; i++) {
    if (i != LONG_LIST / 2) REQUIRE_OK(tac_event_signal(events[i], TAC_OK));
  }
  CHECK_PENDING(store);
  CHECK_STATUS(tac_event_wait(LONG_LIST, events, 0), TAC_NOT_READY);
  REQUIRE_OK(tac_event_signal(events[LONG_LIST / 2], TAC_OK));
  CHECK_OK(tac_event_wait(LONG_LIST, events, PATIENCE_NS));
  REQUIRE_OK(wait_for(store));
  CHECK_EQ(read_word(device, word), 42);
}

GATED_CASE(limits, a_wait_list_of_100000_entries_from_queues, 0) {
  enum { DISTINCT = 90 };
  uint32_t *words = make_words(device, DISTINCT + 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queues[] = {make_queue(device, 0), make_queue(device, 0), make_queue(device, 0),
                           make_queue(device, 0)};
  tac_event_t **events = make_buffer(LONG_LIST * sizeof *events);
  tac_event_t *gated = enqueue_gated_store(queues[0], gate, words + DISTINCT, 42);
  for (uint32_t i = 0; i < LONG_LIST; i++) {
    events[i] = i < DISTINCT ? enqueue_store(queues[i % 3], words + i, 1, AFTER(gated))
                             : events[i % DISTINCT];
  }
  tac_event_t *barrier = enqueue_barrier(queues[3], LONG_LIST, events);
  CHECK_PENDING(barrier);
  gate_open(gate);
  REQUIRE_OK(wait_for(barrier));
  for (uint32_t i = 0; i < DISTINCT; i++) CHECK_OK(tac_event_query(events[i]));
}

DEVICE_CASE(limits, ten_thousand_queues, 0) {
  enum { QUEUES = 10000, STRIDE = 100 };
  uint32_t *word = make_words(device, 1);
  tac_queue_t **queues = make_buffer(QUEUES * sizeof *queues);
  for (uint32_t i = 0; i < QUEUES; i++) {
    REQUIRE_OK(tac_queue_create(
        device, &(tac_queue_desc_t){sizeof(tac_queue_desc_t), .flags = i % 3}, &queues[i]));
  }
  uint32_t expected = 0;
  tac_event_t *last = enqueue_marker(make_queue(device, 0), NO_WAITS);
  for (uint32_t i = 0; i < QUEUES; i += STRIDE) {
    last = enqueue_update(queues[i], word, i, AFTER(last));
    expected = after_update(expected, i);
  }
  tac_event_t *marker = NULL;
  CHECK_OK(tac_device_marker(device, &marker));
  for (uint32_t i = 0; i < QUEUES; i++) CHECK_OK(tac_queue_release(queues[i]));
  REQUIRE_OK(wait_for(keep_event(marker)));
  CHECK_EQ(read_word(device, word), expected);
}

// The arrays are far shorter than the counts say: a refusal must not read them.
DEVICE_CASE(limits, too_many_waits_or_arguments_are_refused_at_once, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *event = make_host_event();
  CHECK_ERROR(tac_queue_barrier(queue, TAC_MAX_WAIT_COUNT + 1, &event, NULL), TAC_ERROR_LIMIT,
              "1048576");
  CHECK_ERROR(tac_event_wait(TAC_MAX_WAIT_COUNT + 1, &event, 0), TAC_ERROR_LIMIT, "1048576");
  CHECK_ERROR(tac_graph_add_barrier(make_graph(device), TAC_MAX_WAIT_COUNT + 1, &event, NULL),
              TAC_ERROR_LIMIT, "1048576");
  tac_arg_t arg = {TAC_ARG_VALUE, TAC_MAX_ARG_BYTES + 1, &event};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "spin"), 1, &arg, 1);
  tac_status_t status = tac_queue_launch(queue, &launch, NO_WAITS, NULL);
  // Where the argument's own size is known, that is the better thing to name.
  if (status != TAC_ERROR_INVALID_ARGUMENT) CHECK_ERROR(status, TAC_ERROR_LIMIT, "bytes");
  launch.arg_count = TAC_MAX_ARG_COUNT + 1;
  CHECK_ERROR(tac_queue_launch(queue, &launch, NO_WAITS, NULL), TAC_ERROR_LIMIT, "1024");
  CHECK(queue_is_idle(queue));
}

DEVICE_CASE(limits, the_longest_wait_list_is_taken, 0) {
  tac_event_t **events = make_buffer(TAC_MAX_WAIT_COUNT * sizeof *events);
  events[0] = make_host_event();
  REQUIRE_OK(tac_event_signal(events[0], TAC_OK));
  for (uint32_t i = 1; i < TAC_MAX_WAIT_COUNT; i++) events[i] = events[0];
  CHECK_OK(wait_for(enqueue_marker(make_queue(device, 0), TAC_MAX_WAIT_COUNT, events)));
}

DEVICE_CASE(limits, a_full_queue_behind_a_host_event_refuses_and_loses_nothing, 0) {
  atomic_uint *calls = make_buffer(sizeof *calls);
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *start = make_host_event();
  REQUIRE_OK(tac_queue_barrier(queue, AFTER(start), NULL));
  for (uint32_t i = 1; i < TAC_MAX_QUEUE_DEPTH; i++)
    REQUIRE_OK(tac_queue_host_function(queue, count_call, calls, NO_WAITS, NULL));
  CHECK_ERROR(tac_queue_host_function(queue, count_call, calls, NO_WAITS, NULL), TAC_ERROR_LIMIT,
              "host event");
  REQUIRE_OK(tac_event_signal(start, TAC_OK));
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(*calls, TAC_MAX_QUEUE_DEPTH - 1);
  CHECK_OK(wait_for(enqueue_spin(queue, 0, NO_WAITS)));
}

typedef struct {
  tac_queue_t *queue;
  gate_t *gate;
  atomic_uint enqueued;
  atomic_uint calls;
} flood_t;

enum { FLOOD = TAC_MAX_QUEUE_DEPTH + 100 };

static void flood_or_open(void *context, uint32_t index) {
  flood_t *flood = context;
  if (index == 0) {
    for (; flood->enqueued < FLOOD; flood->enqueued++) {
      REQUIRE_OK(tac_queue_host_function(flood->queue, count_call, &flood->calls, NO_WAITS, NULL));
    }
    return;
  }
  REQUIRE_EVENTUALLY(flood->enqueued >= TAC_MAX_QUEUE_DEPTH - 2 || test_has_failed());
  sleep_ns(5 * MILLISECONDS);
  CHECK_LE(flood->enqueued, TAC_MAX_QUEUE_DEPTH);
  gate_open(flood->gate);
}

DEVICE_CASE(limits, a_full_queue_behind_running_work_makes_the_caller_wait, 0) {
  flood_t *flood = make_buffer(sizeof *flood);
  flood->queue = make_queue(device, 0);
  flood->gate = make_gate(device, last_gate_kind(device));
  launch_gated_store(flood->queue, flood->gate, make_words(device, 1), 42, NULL);
  run_threads(2, flood_or_open, flood);
  REQUIRE_OK(tac_queue_finish(flood->queue));
  CHECK_EQ(flood->calls, FLOOD);
}
