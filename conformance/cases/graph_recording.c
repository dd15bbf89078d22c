// Building graphs: their shape, their states, and what is refused.

#include "support.h"

static void check_shape(tac_graph_t *graph, uint64_t nodes, uint64_t joins, uint64_t edges) {
  tac_graph_info_t info = graph_info(graph);
  CHECK_EQ(info.node_count, nodes);
  CHECK_EQ(info.join_count, joins);
  CHECK_EQ(info.edge_count, edges);
}

static void replay(tac_graph_t *graph) {
  REQUIRE_OK(wait_for(enqueue_graph(make_queue(graph_info(graph).device, 0), graph, NO_WAITS)));
}

DEVICE_CASE(recording, a_queue_that_runs_in_order_records_in_order, TAC_CAP_WRAP_NATIVE) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queues[2] = {make_queue(device, TAC_QUEUE_OUT_OF_ORDER)};
  tac_graph_t *graph = make_recording(queues[0]);
  for (uint32_t step = 0; step < 3; step++) enqueue_update(queues[0], word, step, NO_WAITS);
  REQUIRE_OK(tac_graph_end_recording(graph));
  CHECK_EQ(graph_info(graph).edge_count, 0);
  void *native = NULL;
  REQUIRE_OK(tac_queue_get_native(queues[0], &native));
  tac_queue_desc_t desc = {.struct_size = sizeof desc, .flags = TAC_QUEUE_OUT_OF_ORDER};
  REQUIRE_OK(tac_queue_wrap(device, native, &desc, &queues[1]));
  for (size_t i = 0; i < COUNT_OF(queues); i++) {
    graph = make_recording(queues[i]);
    for (uint32_t step = 0; step < 3; step++) enqueue_update(queues[i], word, step, NO_WAITS);
    CHECK_OK(tac_graph_finalize(graph));
    CHECK_EQ(graph_info(graph).edge_count, 2);
  }
  CHECK_OK(tac_queue_finish(queues[1]));
  CHECK_OK(tac_queue_release(queues[1]));
  CHECK_OK(tac_device_trim(device));
}

DEVICE_CASE(recording, two_queues_that_take_turns_make_one_chain, 0) {
  enum { COPIES = 400 };
  uint32_t *words = make_words(device, COPIES + 1);
  tac_queue_t *queues[] = {make_queue(device, 0), make_queue(device, 0)};
  tac_graph_t *graph = make_recording(queues[0]);
  REQUIRE_OK(tac_graph_begin_recording(graph, queues[1]));
  for (uint32_t i = 0; i < COPIES; i++) {
    REQUIRE_OK(tac_queue_copy(queues[i % 2], words + i + 1, words + i, 4, NO_WAITS, NULL));
    tac_event_t *copied = enqueue_barrier(queues[i % 2], NO_WAITS);
    REQUIRE_OK(tac_queue_barrier(queues[1 - i % 2], AFTER(copied), NULL));
  }
  REQUIRE_OK(tac_graph_finalize(graph));
  check_shape(graph, COPIES, 0, COPIES - 1);
  write_word(device, words, 42);
  replay(graph);
  CHECK_EQ(read_word(device, words + COPIES), 42);
}

static tac_graph_t *make_two_layers(tac_device_t *device, uint32_t before, uint32_t after) {
  uint32_t *words = make_words(device, before + after + 1);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_graph_t *graph = make_recording(queue);
  for (uint32_t i = 0; i < before; i++) enqueue_store(queue, words + i, 1, NO_WAITS);
  REQUIRE_OK(tac_queue_barrier(queue, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_barrier(queue, NO_WAITS, NULL));
  for (uint32_t i = 0; i < after; i++) enqueue_store(queue, words + before + i, 1, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  replay(graph);
  for (uint32_t i = 0; i < before + after; i++) CHECK_EQ(read_word(device, words + i), 1);
  return graph;
}

DEVICE_CASE(recording, a_barrier_between_many_and_many_is_one_join, 0) {
  check_shape(make_two_layers(device, 20, 30), 20 + 30 + 1, 1, 20 + 30);
}

DEVICE_CASE(recording, a_barrier_beside_one_command_leaves_no_node, 0) {
  check_shape(make_two_layers(device, 1, 5), 6, 0, 5);
  check_shape(make_two_layers(device, 5, 1), 6, 0, 5);
}

DEVICE_CASE(recording, a_barrier_may_come_first_last_or_alone, 0) {
  check_shape(make_two_layers(device, 0, 3), 3, 0, 0);
  check_shape(make_two_layers(device, 3, 0), 3, 0, 0);
  check_shape(make_two_layers(device, 0, 0), 0, 0, 0);
}

DEVICE_CASE(recording, two_in_turn_on_one_queue_share_no_edge, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graphs[2];
  for (uint32_t i = 0; i < 2; i++) {
    graphs[i] = make_recording(queue);
    CHECK(queue_info(queue).recording == graphs[i]);
    enqueue_update(queue, word, i + 1, NO_WAITS);
    REQUIRE_OK(tac_graph_end_recording(graphs[i]));
    CHECK(queue_info(queue).recording == NULL);
  }
  for (int i = 1; i >= 0; i--) {
    REQUIRE_OK(tac_graph_finalize(graphs[i]));
    check_shape(graphs[i], 1, 0, 0);
    replay(graphs[i]);
  }
  CHECK_EQ(read_word(device, word), after_update(2, 1));
}

DEVICE_CASE(recording, a_queue_joins_by_waiting_for_a_recorded_event, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *first = make_queue(device, 0);
  tac_queue_t *second = make_queue(device, 0);
  tac_graph_t *graph = make_recording(first);
  enqueue_update(second, word, 2, AFTER(enqueue_update(first, word, 1, NO_WAITS)));
  CHECK(queue_info(second).recording == graph);
  enqueue_update(second, word, 3, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK(!queue_info(first).recording && !queue_info(second).recording);
  check_shape(graph, 3, 0, 2);
  CHECK_EQ(read_word(device, word), 0);
  replay(graph);
  CHECK_EQ(read_word(device, word), after_update(after_update(1, 2), 3));
}

DEVICE_CASE(recording, runs_nothing_until_the_replay, 0) {
  const uint32_t ones[] = {1, 1, 1, 1, 1};
  uint32_t *words = (uint32_t *)make_memory_with(device, TAC_MEMORY_DEVICE, ones, sizeof ones);
  uint32_t *two = make_buffer(sizeof *two);
  atomic_uint *calls = make_buffer(sizeof *calls);
  *two = 2;
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_copy_t copy = {
      sizeof copy, .destination = words + 3, .source = two, .row_bytes = 2, .rows = 2, .slices = 1};
  tac_fill_t fill = {sizeof fill,        .destination = words + 4, .pattern = two,
                     .pattern_bytes = 4, .row_bytes = 4,           .rows = 1};
  enqueue_store(queue, words, 2, NO_WAITS);
  enqueue_copy(queue, words + 1, two, 4, NO_WAITS);
  enqueue_fill(queue, words + 2, 2, 1, NO_WAITS);
  REQUIRE_OK(tac_queue_copy_strided(queue, &copy, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_fill_strided(queue, &fill, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_prefetch(queue, words, 4, NO_WAITS, NULL));
  enqueue_host_function(queue, count_call, calls, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, words, ones, sizeof ones);
  CHECK_EQ(*calls, 0);
  replay(graph);
  CHECK_BYTES(device, words, ((uint32_t[]){2, 2, 2, 2, 2}), sizeof ones);
  CHECK_EQ(*calls, 1);
}

DEVICE_CASE(recording, goes_on_after_waits_allocations_and_outside_events, 0) {
  const tac_status_t not_now = TAC_ERROR_INVALID_STATE;
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *outside = enqueue_spin(queue, MILLISECONDS, NO_WAITS);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *node = enqueue_update(queue, word, 1, NO_WAITS);
  CHECK_OK(wait_for(outside));
  CHECK_ERROR(tac_queue_finish(queue), not_now, "record");
  CHECK_ERROR(wait_for(node), not_now, "record");
  CHECK_ERROR(tac_event_query(node), not_now, "record");
  CHECK_ERROR(launch_update(queue, word, 5, AFTER(outside), NULL), not_now, "record");
  void *memory = NULL;
  CHECK_OK(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 64, 0, &memory));
  CHECK_OK(tac_memory_free(memory));
  enqueue_update(queue, word, 2, NO_WAITS);
  CHECK_OK(tac_graph_end_recording(graph));
  REQUIRE_OK(tac_graph_finalize(graph));
  replay(graph);
  CHECK_EQ(read_word(device, word), after_update(1, 2));
}

DEVICE_CASE(recording, a_node_is_of_no_use_outside_its_graph, 0) {
  const tac_status_t not_now = TAC_ERROR_INVALID_STATE;
  tac_queue_t *queue = make_queue(device, 0);
  tac_queue_t *other = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *node = enqueue_spin(queue, 0, NO_WAITS);
  CHECK_ERROR(tac_graph_add_barrier(make_recording(other), AFTER(node), NULL), not_now, "graph");
  CHECK_ERROR(tac_queue_barrier(other, AFTER(node), NULL), not_now, "graph");
  CHECK_ERROR(tac_event_signal(node, TAC_OK), not_now, "");
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK_ERROR(tac_queue_barrier(queue, AFTER(node), NULL), not_now, "graph");
  CHECK(queue_info(queue).recording == NULL);
}

DEVICE_CASE(recording, steps_out_of_turn_are_refused, 0) {
  const tac_status_t not_now = TAC_ERROR_INVALID_STATE;
  tac_queue_t *queue = make_queue(device, 0);
  tac_queue_t *other = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  CHECK_EQ(graph_info(graph).flags, 0);
  CHECK_ERROR(tac_graph_begin_recording(make_graph(device), queue), not_now, "record");
  CHECK_ERROR(tac_queue_launch_graph(other, graph, NO_WAITS, NULL), not_now, "final");
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK(graph_info(graph).flags & TAC_GRAPH_FINAL);
  CHECK_ERROR(tac_graph_finalize(graph), not_now, "final");
  CHECK_ERROR(tac_graph_begin_recording(graph, queue), not_now, "final");
  CHECK_ERROR(tac_graph_add_barrier(graph, NO_WAITS, NULL), not_now, "final");
  make_recording(other);
  CHECK_ERROR(tac_queue_launch_graph(other, graph, NO_WAITS, NULL), not_now, "record");
}

DEVICE_CASE(recording, a_bad_command_is_refused_and_leaves_no_node, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "empty"), 12, NULL, 0);
  launch.local_size[0] = 5;
  CHECK_ERROR(tac_queue_launch(queue, &launch, NO_WAITS, NULL), TAC_ERROR_INVALID_LAUNCH, "divide");
  CHECK_ERROR(tac_graph_add_launch(graph, &launch, NO_WAITS, NULL), TAC_ERROR_INVALID_LAUNCH,
              "divide");
  check_shape(graph, 0, 0, 0);
}

DEVICE_CASE(recording, nodes_can_be_added_with_their_dependencies, 0) {
  uint32_t *words = make_words(device, 4);
  atomic_uint *calls = make_buffer(sizeof *calls);
  tac_graph_t *graph = make_graph(device);
  tac_fill_t fill = {sizeof fill,        .destination = words, .pattern = &(uint32_t){21},
                     .pattern_bytes = 4, .row_bytes = 4,       .rows = 1};
  tac_copy_t copy = {sizeof copy, .source = words, .row_bytes = 4, .rows = 1, .slices = 1};
  tac_arg_t args[] = {tac_kernels_pointer(words + 3), tac_kernels_pointer(words + 1),
                      tac_kernels_pointer(words + 2)};
  tac_launch_t add = tac_kernels_launch(suite_kernel(device, "add"), 1, args, 3);
  tac_event_t *nodes[6] = {NULL};
  CHECK_OK(tac_graph_add_fill(graph, &fill, NO_WAITS, &nodes[0]));
  for (int i = 1; i <= 2; i++) {
    copy.destination = words + i;
    CHECK_OK(tac_graph_add_copy(graph, &copy, AFTER(nodes[0], nodes[0]), &nodes[i]));
  }
  CHECK_OK(tac_graph_add_barrier(graph, AFTER(nodes[1], nodes[2]), &nodes[3]));
  CHECK_OK(tac_graph_add_launch(graph, &add, AFTER(nodes[3]), &nodes[4]));
  CHECK_OK(tac_graph_add_tag(graph, AFTER(nodes[4]), &nodes[5]));
  CHECK_OK(tac_graph_add_host_function(graph, count_call, calls, AFTER(nodes[5]), NULL));
  for (size_t i = 0; i < COUNT_OF(nodes); i++) CHECK_OK(tac_event_release(nodes[i]));
  REQUIRE_OK(tac_graph_finalize(graph));
  check_shape(graph, 6, 0, 6);
  replay(graph);
  CHECK_EQ(read_word(device, words + 3), 42);
  CHECK_EQ(*calls, 1);
}

static bool refuse_text(const char *text, size_t bytes, void *calls) {
  (void)text, (void)bytes;
  count_call(calls);
  return false;
}

DEVICE_CASE(recording, is_written_as_dot, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  enqueue_fill(queue, word, 1, 1, NO_WAITS);
  enqueue_update(queue, word, 1, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  const char *const parts[] = {"digraph", "n0 [label=\"", "n1 [label=\"",
                               "update",  "n0 -> n1;",    "}"};
  for (size_t i = 0; i < COUNT_OF(parts); i++) CHECK_STR_CONTAINS(dot_of(graph), parts[i]);
  atomic_uint calls = 0;
  CHECK_ERROR(tac_graph_write_dot(graph, refuse_text, &calls), TAC_ERROR_CANCELLED, "");
  CHECK_EQ(calls, 1);
}

static void record_own_chain(void *graph, uint32_t index) {
  (void)index;
  tac_queue_t *queue = make_queue(graph_info(graph).device, 0);
  REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  for (int i = 0; i < 100; i++) enqueue_spin(queue, 0, NO_WAITS);
}

DEVICE_CASE(recording, from_many_threads_at_once, 0) {
  tac_graph_t *graph = make_graph(device);
  suite_kernel(device, "spin");
  run_threads(4, record_own_chain, graph);
  REQUIRE_OK(tac_graph_finalize(graph));
  check_shape(graph, 4 * 100, 0, 4 * 99);
}

enum { CHAIN_LINKS = 4000, BARRIERS_PER_LINK = 25 };

static void *record_deep_chain(void *queue) {
  tac_device_t *device = queue_device(queue);
  uint32_t *word = make_words(device, 1);
  uint32_t expected = 0;
  tac_graph_t *graph = make_recording(queue);
  for (uint32_t i = 0; i < CHAIN_LINKS; i++) {
    REQUIRE_OK(launch_update(queue, word, i, NO_WAITS, NULL));
    for (int j = 0; j < BARRIERS_PER_LINK; j++)
      REQUIRE_OK(tac_queue_barrier(queue, NO_WAITS, NULL));
    expected = after_update(expected, i);
  }
  REQUIRE_OK(tac_graph_finalize(graph));
  check_shape(graph, CHAIN_LINKS, 0, CHAIN_LINKS - 1);
  CHECK_LE(graph_info(graph).memory_bytes, 300 * CHAIN_LINKS * (1 + BARRIERS_PER_LINK));
  CHECK_STR_CONTAINS(dot_of(graph), "->");
  replay(graph);
  CHECK_EQ(read_word(device, word), expected);
  return NULL;
}

DEVICE_CASE(recording, a_deep_chain_needs_no_deep_stack, 0) {
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  REQUIRE_OK(wait_for(enqueue_update(queue, make_words(device, 1), 0, NO_WAITS)));
  run_on_small_stack(256 * 1024, record_deep_chain, queue);
}
