// Two devices, of one backend or of two: waits, data and objects between them.
#include "support.h"

static bool share_a_platform(tac_device_t *device, tac_device_t *other) {
  return strcmp(device_info(device).backend, device_info(other).backend) == 0 &&
         device_info(device).platform_index == device_info(other).platform_index;
}

PAIR_CASE(pairs, a_wait_is_honoured_without_blocking_the_caller, 0) {
  uint32_t *theirs = make_words(other, 1);
  uint32_t *ours = make_words(device, 1);
  gate_t *gate = make_gate(other, last_gate_kind(other));
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  REQUIRE_OK(wait_for(enqueue_update(queue, ours, 0, NO_WAITS)));
  tac_event_t *cause = enqueue_gated_store(make_queue(other, TAC_QUEUE_PROFILING), gate, theirs, 1);
  tac_event_t *effect = enqueue_update(queue, ours, 42, AFTER(cause));
  CHECK_PENDING(effect);
  gate_open(gate);
  tac_times_t times = times_of(effect);
  CHECK_OK(tac_event_query(cause));
  CHECK_FOLLOWS(times, times_of(cause), device == other || !share_a_platform(device, other));
  CHECK_HONEST(times);
  CHECK_EQ(read_word(device, ours), 42);
}

PAIR_CASE(pairs, hand_data_back_and_forth_with_nobody_waiting, 0) {
  tac_queue_t *queues[] = {make_queue(device, 0), make_queue(other, 0)};
  uint32_t *words[] = {make_words(device, 1), make_words(other, 1)};
  uint32_t *relay = make_buffer(sizeof *relay);
  atomic_uint *ended = make_buffer(sizeof *ended);
  uint32_t expected = 0;
  tac_event_t *last = enqueue_marker(queues[1], NO_WAITS);
  for (uint32_t i = 0; i < 10; i++) {
    tac_queue_t *queue = queues[i % 2];
    REQUIRE_OK(tac_queue_barrier(queue, AFTER(last), NULL));
    REQUIRE_OK(tac_queue_copy(queue, words[i % 2], relay, 4, NO_WAITS, NULL));
    REQUIRE_OK(launch_update(queue, words[i % 2], i, NO_WAITS, NULL));
    last = enqueue_copy(queue, relay, words[i % 2], 4, NO_WAITS);
    expected = after_update(expected, i);
  }
  enqueue_host_function(queues[0], count_call, ended, AFTER(last));
  REQUIRE_EVENTUALLY(*ended == 1);
  CHECK_EQ(*relay, expected);
}

PAIR_CASE(pairs, a_failure_crosses_over, 0) {
  tac_event_t *cause = make_host_event();
  tac_event_t *theirs = enqueue_spin(make_queue(other, 0), 0, AFTER(cause));
  tac_event_t *ours = enqueue_spin(make_queue(device, 0), 0, AFTER(theirs));
  REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
  CHECK_STATUS(wait_for(ours), TAC_ERROR_CANCELLED);
}

PAIR_CASE(pairs, device_memory_is_copied_only_within_a_platform, 0) {
  uint32_t *ours = make_words(device, 1);
  uint32_t *theirs = make_words(other, 1);
  tac_queue_t *queue = make_queue(device, 0);
  write_word(other, theirs, 42);
  tac_status_t status = tac_queue_copy(queue, ours, theirs, 4, NO_WAITS, NULL);
  if (!share_a_platform(device, other)) {
    CHECK_ERROR(status, TAC_ERROR_UNSUPPORTED, device_info(other).id);
    return;
  }
  CHECK_OK(status);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, ours), 42);
}

PAIR_CASE(pairs, host_memory_is_copied_by_any_device, 0) {
  const uint8_t *content = make_pattern(100, 1);
  tac_memory_kind_t kind =
      device_has(other, TAC_CAP_HOST_MEMORY) ? TAC_MEMORY_HOST : TAC_MEMORY_UNKNOWN;
  uint8_t *theirs = make_memory_with(other, kind, content, 100);
  CHECK_BYTES(device, make_memory_with(device, TAC_MEMORY_DEVICE, theirs, 100), content, 100);
}

PAIR_CASE(pairs, peer_access_is_what_the_query_says, 0) {
  bool can_access = false;
  REQUIRE_OK(tac_device_can_access_peer(device, other, &can_access));
  if (!share_a_platform(device, other)) CHECK(!can_access);
  if (!can_access) {
    CHECK_ERROR(tac_device_set_peer_access(device, other, true), TAC_ERROR_UNSUPPORTED, "");
    return;
  }
  uint32_t *theirs = make_words(other, 1);
  for (int i = 0; i < 2; i++) REQUIRE_OK(tac_device_set_peer_access(device, other, true));
  CHECK_OK(wait_for(enqueue_store(make_queue(device, 0), theirs, 42, NO_WAITS)));
  CHECK_EQ(read_word(other, theirs), 42);
  for (int i = 0; i < 2; i++) CHECK_OK(tac_device_set_peer_access(device, other, false));
}

PAIR_CASE(pairs, kernels_and_graphs_belong_to_one_device, 0) {
  tac_status_t expected = device == other ? TAC_OK : TAC_ERROR_INVALID_ARGUMENT;
  tac_queue_t *queue = make_queue(device, 0);
  tac_launch_t launch = tac_kernels_launch(suite_kernel(other, "empty"), 1, NULL, 0);
  CHECK_STATUS(tac_queue_launch(queue, &launch, NO_WAITS, NULL), expected);
  CHECK_STATUS(tac_graph_add_launch(make_graph(device), &launch, NO_WAITS, NULL), expected);
  tac_graph_t *graph = make_graph(other);
  CHECK_STATUS(tac_graph_begin_recording(graph, queue), expected);
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK_STATUS(tac_queue_launch_graph(queue, graph, NO_WAITS, NULL), expected);
}
