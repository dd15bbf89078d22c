// Giving a graph's nodes new commands.
#include "support.h"

#define INVALID TAC_ERROR_INVALID_ARGUMENT

enum { WORDS = 4 };

static tac_status_t set_store(tac_graph_t *graph, tac_event_t *node, tac_kernel_t *kernel,
                              uint32_t *words, uint64_t count, uint32_t value) {
  tac_arg_t args[] = {tac_kernels_pointer(words), TAC_KERNELS_VALUE(uint32_t, value)};
  tac_launch_t launch = tac_kernels_launch(kernel, count, args, 2);
  return tac_graph_set_launch(graph, node, &launch);
}

static void replay(tac_queue_t *queue, tac_graph_t *graph) {
  REQUIRE_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
}

static bool is_native(tac_graph_t *graph) {
  return graph_info(graph).flags & TAC_GRAPH_NATIVE;
}

DEVICE_CASE(update, a_launch_takes_another_kernel_and_any_size, 0) {
  uint32_t *words = make_words(device, WORDS);
  tac_kernel_t *store = suite_kernel(device, "store");
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *node = enqueue_update(queue, words, 1, NO_WAITS);
  enqueue_update(queue, words, 2, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  bool was_native = is_native(graph);
  uint32_t expected[WORDS] = {0};
  static const uint32_t counts[] = {1, WORDS, 0, 0, 2, 2};
  for (uint32_t round = 0; round < COUNT_OF(counts); round++) {
    REQUIRE_OK(set_store(graph, node, store, words, counts[round], 10 + round));
    replay(queue, graph);
    for (uint32_t i = 0; i < counts[round]; i++) expected[i] = 10 + round;
    expected[0] = after_update(expected[0], 2);
    CHECK_BYTES(device, words, expected, sizeof expected);
    CHECK_EQ(is_native(graph), was_native);
  }
}

DEVICE_CASE(update, a_graph_keeps_the_program_of_a_new_kernel, 0) {
  uint32_t *words = make_words(device, WORDS);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *node = enqueue_update(queue, words, 1, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  for (uint32_t round = 0; round < 2; round++) {
    tac_program_t *program = NULL;
    tac_kernel_t *kernel = NULL;
    REQUIRE_EQ(tac_kernels_build(device, "suite", &program), TAC_OK);
    REQUIRE_OK(tac_kernel_create(program, "store", &kernel));
    CHECK_OK(set_store(graph, node, kernel, words + round, 1, 42));
    CHECK_OK(tac_kernel_release(kernel));
    CHECK_OK(tac_program_release(program));
    CHECK_OK(tac_device_trim(device));
    replay(queue, graph);
  }
  CHECK_BYTES(device, words, ((uint32_t[]){42, 42, 0}), 12);
}

GATED_CASE(update, earlier_replays_keep_what_they_were_enqueued_with, 0) {
  uint32_t *words = make_words(device, 2 * WORDS);
  tac_kernel_t *store = suite_kernel(device, "store");
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *node = enqueue_store(queue, words + 1, 1, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  replay(queue, graph);
  write_word(device, words + 1, 0);
  gate_t *gate = make_gate(device, gate_kind);
  launch_gated_store(queue, gate, words, 9, NULL);
  enqueue_graph(queue, graph, NO_WAITS);
  static const uint32_t counts[] = {2, 0, 1, 1};
  uint32_t *next = words + 2;
  for (uint32_t round = 0; round < COUNT_OF(counts); next += counts[round++]) {
    REQUIRE_OK(set_store(graph, node, store, next, counts[round], 2 + round));
    enqueue_graph(queue, graph, NO_WAITS);
  }
  gate_open(gate);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, words, ((uint32_t[]){9, 1, 2, 2, 4, 5, 0}), 28);
}

DEVICE_CASE(update, a_wrong_launch_changes_nothing, 0) {
  uint32_t *word = make_words(device, 1);
  tac_kernel_t *store = suite_kernel(device, "store");
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *fill = enqueue_fill(queue, word, 1, 1, NO_WAITS);
  tac_event_t *node = enqueue_store(queue, word, 2, NO_WAITS);
  CHECK_OK(set_store(graph, node, store, word, 1, 42));
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK_ERROR(set_store(graph, fill, store, word, 1, 7), INVALID, "launch node");
  CHECK_ERROR(set_store(make_graph(device), node, store, word, 1, 7), INVALID, "launch node");
  tac_launch_t flat = tac_kernels_launch(suite_kernel(device, "empty"), 1, NULL, 0);
  flat.dimensions = 0;
  CHECK_ERROR(tac_graph_set_launch(graph, node, &flat), TAC_ERROR_INVALID_LAUNCH, "dimensions");
  CHECK_ERROR(set_store(graph, node, NULL, word, 1, 7), TAC_ERROR_INVALID_HANDLE, "kernel");
  CHECK_ERROR(tac_graph_set_launch(graph, node, NULL), INVALID, "null");
  replay(queue, graph);
  CHECK_EQ(read_word(device, word), 42);
}

// Two branches that a barrier joins, through memory of the graph's own. It leaves
// after_update(value, step) in out[0], and `step` in out[1].
static tac_graph_t *record_steps(tac_queue_t *queue, uint32_t *out, uint32_t value, uint32_t step) {
  tac_graph_t *graph = NULL;
  uint32_t *scratch = NULL;
  tac_allocation_t allocation = {sizeof allocation, TAC_MEMORY_DEVICE, .bytes = 8};
  REQUIRE_OK(tac_graph_create(queue_device(queue), &graph));
  REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  REQUIRE_OK(tac_queue_allocate(queue, &allocation, (void **)&scratch, NO_WAITS, NULL));
  enqueue_update(queue, scratch, step, AFTER(enqueue_fill(queue, scratch, value, 1, NO_WAITS)));
  enqueue_store(queue, scratch + 1, step, NO_WAITS);
  enqueue_barrier(queue, NO_WAITS);
  enqueue_copy(queue, out, scratch, 8, NO_WAITS);
  REQUIRE_OK(tac_graph_end_recording(graph));
  return graph;
}

DEVICE_CASE(update, a_graph_takes_all_commands_from_its_twin, 0) {
  uint32_t *words = make_words(device, 8);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_graph_t *graph = record_steps(queue, words, 1, 2);
  CHECK_OK(tac_graph_finalize(graph));
  bool was_native = is_native(graph);
  uint32_t expected[8] = {after_update(1, 2), 2};
  enqueue_graph(queue, graph, NO_WAITS);
  for (uint32_t round = 1; round < 4; round++) {
    tac_graph_t *source = record_steps(queue, words + 2 * (size_t)round, round, 10 * round);
    if (round == 2) CHECK_OK(tac_graph_finalize(source));
    CHECK_OK(tac_graph_update(graph, source));
    CHECK_OK(tac_graph_release(source));
    CHECK_OK(tac_device_trim(device));
    enqueue_graph(queue, graph, NO_WAITS);
    expected[2 * (size_t)round] = after_update(round, 10 * round);
    expected[2 * (size_t)round + 1] = 10 * round;
  }
  CHECK_OK(tac_graph_update(graph, graph));
  CHECK_EQ(is_native(graph), was_native);
  CHECK_OK(tac_graph_release(graph));
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, words, expected, sizeof expected);
}

DEVICE_CASE(update, a_twin_may_differ_in_nothing_but_a_fills_pattern, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graphs[2];
  for (uint32_t i = 0; i < COUNT_OF(graphs); i++) {
    graphs[i] = make_recording(queue);
    enqueue_fill(queue, word, 41 + i, 1, NO_WAITS);
    REQUIRE_OK(tac_graph_finalize(graphs[i]));
  }
  REQUIRE_OK(tac_graph_update(graphs[0], graphs[1]));
  replay(queue, graphs[0]);
  CHECK_EQ(read_word(device, word), 42);
}

static void add_ten(void *counter) {
  *(atomic_uint *)counter += 10;
}

DEVICE_CASE(update, a_graph_takes_host_functions_and_keeps_its_tags, 0) {
  atomic_uint *counter = make_buffer(sizeof *counter);
  tac_graph_t *graphs[2];
  tac_event_t *tags[2];
  tac_queue_t *queue = make_queue(device, 0);
  for (int i = 0; i < 2; i++) {
    graphs[i] = make_recording(queue);
    enqueue_host_function(queue, i ? add_ten : count_call, counter, NO_WAITS);
    tags[i] = enqueue_tag(queue, NO_WAITS);
    REQUIRE_OK(tac_graph_finalize(graphs[i]));
  }
  REQUIRE_OK(tac_graph_update(graphs[0], graphs[1]));
  tac_event_t *replayed = enqueue_graph(queue, graphs[0], NO_WAITS);
  REQUIRE_OK(wait_for(replayed));
  CHECK_EQ(*counter, 10);
  CHECK_OK(tac_event_get_tag_times(replayed, tags[0],
                                   &(tac_times_t){.struct_size = sizeof(tac_times_t)}));
}

DEVICE_CASE(update, a_source_that_differs_is_refused_by_its_first_difference, 0) {
  static const char *const causes[] = {NULL, "node 1 differs: it is a launch, and its twin a fill",
                                       "node 2 differs: its twin follows other", "with 3 nodes"};
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_graph_t *graph = NULL;
  for (uint32_t i = 0; i < COUNT_OF(causes); i++) {
    tac_graph_t *source = make_recording(queue);
    tac_event_t *first = enqueue_store(queue, word, 1 + i, NO_WAITS);
    tac_event_t *second = i == 1 ? enqueue_fill(queue, word, 1, 1, AFTER(first))
                                 : enqueue_update(queue, word, 1, AFTER(first));
    enqueue_update(queue, word, 2, AFTER(i == 2 ? first : second));
    if (i == 3) enqueue_update(queue, word, 3, NO_WAITS);
    REQUIRE_OK(tac_graph_finalize(source));
    if (i == 0) graph = source;
    if (i > 0) CHECK_ERROR(tac_graph_update(graph, source), INVALID, causes[i]);
  }
  CHECK_ERROR(tac_graph_update(graph, NULL), TAC_ERROR_INVALID_HANDLE, "graph");
  replay(queue, graph);
  CHECK_EQ(read_word(device, word), after_update(after_update(1, 1), 2));
}
