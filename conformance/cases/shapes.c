// Graphs of the shapes and commands that drivers have got wrong.

#include "support.h"

static tac_event_t *add_increment(tac_graph_t *graph, tac_device_t *device, uint32_t *word,
                                  uint32_t wait_count, tac_event_t *const *waits) {
  const tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, 1),
                            TAC_KERNELS_VALUE(uint32_t, 1)};
  const tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "update"), 1, args, 3);
  tac_event_t *node = NULL;
  REQUIRE_OK(tac_graph_add_launch(graph, &launch, wait_count, waits, &node));
  return keep_event(node);
}

static void run_once(tac_device_t *device, tac_graph_t *graph) {
  REQUIRE_OK(wait_for(enqueue_graph(make_queue(device, 0), graph, NO_WAITS)));
}

static void check_words(tac_device_t *device, const uint32_t *words, size_t count, uint32_t value) {
  uint32_t *expected = make_buffer(count * sizeof *expected);
  for (size_t i = 0; i < count; i++) expected[i] = value;
  CHECK_BYTES(device, words, expected, count * sizeof *expected);
}

// Each child copies what a gate stores. The first few also follow a second root.
DEVICE_CASE(shapes, every_child_of_a_wide_fan_waits_for_its_parent,
            TAC_CAP_CONCURRENT_HOST_ACCESS) {
  enum { CHILDREN = 24, JOINED = 4, VALUE = 42 };
  uint32_t *words = make_words(device, CHILDREN + 2);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_graph_t *graph = make_recording(queue);
  const tac_arg_t args[] = {tac_kernels_pointer(&words[CHILDREN + 1]),
                            TAC_KERNELS_VALUE(uint32_t, 1)};
  tac_event_t *roots[] = {
      enqueue_gated_store(queue, gate, &words[CHILDREN], VALUE),
      enqueue_launch(queue, tac_kernels_launch(suite_kernel(device, "store"), 1, args, 2),
                     NO_WAITS)};
  for (uint32_t i = 0; i < CHILDREN; i++) {
    enqueue_copy(queue, &words[i], &words[CHILDREN], sizeof *words, i < JOINED ? 2 : 1, roots);
  }
  REQUIRE_OK(tac_graph_finalize(graph));
  tac_event_t *replay = enqueue_graph(queue, graph, NO_WAITS);
  REQUIRE_OK(tac_queue_flush(queue));
  REQUIRE_EVENTUALLY(gate_is_reached(gate));
  CHECK_PENDING(replay);
  gate_open(gate);
  REQUIRE_OK(wait_for(replay));
  check_words(device, words, CHILDREN, VALUE);
}

// Two roots share the middle one of the second's three children, and a row of diamonds follows.
DEVICE_CASE(shapes, diamonds_below_two_roots_run_each_node_once, 0) {
  enum { DIAMONDS = 5 };
  uint32_t *once = make_words(device, 5);
  uint32_t *each = make_words(device, 3);
  tac_graph_t *graph = make_graph(device);
  tac_event_t *pair[2];
  for (int i = 0; i < 2; i++) pair[i] = add_increment(graph, device, &once[i], NO_WAITS);
  add_increment(graph, device, &once[2], AFTER(pair[1]));
  tac_event_t *top = add_increment(graph, device, &once[3], 2, pair);
  add_increment(graph, device, &once[4], AFTER(pair[1]));
  for (int n = 0; n < DIAMONDS; n++) {
    for (int i = 0; i < 2; i++) pair[i] = add_increment(graph, device, &each[i], AFTER(top));
    top = add_increment(graph, device, &each[2], 2, pair);
  }
  REQUIRE_OK(tac_graph_finalize(graph));
  run_once(device, graph);
  check_words(device, once, 5, 1);
  check_words(device, each, 3, DIAMONDS);
}

// A driver may need many nodes for a fill with an odd pattern.
static void *run_chains(void *device) {
  enum { FILL_BYTES = 31 * 64 };
  const uint8_t *pattern = make_pattern(31, 1);
  uint8_t *filled = make_memory(device, TAC_MEMORY_DEVICE, FILL_BYTES);
  for (uint32_t length = 16; length <= 1024; length *= 2) {
    uint32_t *word = make_words(device, 1);
    tac_queue_t *queue = make_queue(device, 0);
    tac_graph_t *graph = make_recording(queue);
    const bool has_fills = length <= 64;
    uint32_t expected = 0;
    for (uint32_t i = 0; i < length; i++) {
      if (has_fills && i % 2) {
        REQUIRE_OK(tac_queue_fill(queue, filled, pattern, 31, FILL_BYTES, NO_WAITS, NULL));
      } else {
        REQUIRE_OK(launch_update(queue, word, i, NO_WAITS, NULL));
        expected = after_update(expected, i);
      }
    }
    REQUIRE_OK(tac_graph_finalize(graph));
    run_once(device, graph);
    CHECK_EQ(read_word(device, word), expected);
  }
  CHECK_BYTES(device, filled + FILL_BYTES - 31, pattern, 31);
  return NULL;
}

DEVICE_CASE(shapes, chains_of_any_length_fit_a_small_stack, 0) {
  // What a driver compiles at first use, it compiles here.
  uint32_t *words = make_words(device, 16);
  tac_queue_t *queue = make_queue(device, 0);
  REQUIRE_OK(tac_queue_fill(queue, words + 1, make_pattern(31, 1), 31, 31, NO_WAITS, NULL));
  REQUIRE_OK(wait_for(enqueue_update(queue, words, 0, NO_WAITS)));
  run_on_small_stack(128 * 1024, run_chains, device);
}

enum { ROW = 64, PITCH = 2 * ROW, AREA = PITCH * 8, SLICE = AREA / 2 };

// With no `from`, a fill. It runs at a replay and not before, and a copy reads its source then.
static void check_transfer(tac_device_t *device, tac_memory_kind_t to,
                           const tac_memory_kind_t *from, size_t rows, size_t slices) {
  uint8_t *expected = make_buffer(AREA);
  uint8_t *destination = make_memory_with(device, to, expected, AREA);
  uint8_t *source = from ? make_memory_with(device, *from, make_pattern(AREA, 1), AREA) : NULL;
  const uint8_t *content = from ? make_pattern(AREA, 2) : memset(make_buffer(AREA), 7, AREA);
  const tac_copy_t copy = {sizeof copy, 0,     destination, source, ROW,  rows,
                           slices,      PITCH, SLICE,       PITCH,  SLICE};
  const tac_fill_t fill = {sizeof fill, 0, destination, content, 1, ROW, rows, PITCH};
  tac_graph_t *graph = make_graph(device);
  REQUIRE_OK(from ? tac_graph_add_copy(graph, &copy, NO_WAITS, NULL)
                  : tac_graph_add_fill(graph, &fill, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(graph));
  bool held = CHECK_BYTES(device, destination, expected, AREA);
  if (from) copy_now(device, source, content, AREA);
  run_once(device, graph);
  for (size_t i = 0; i < rows * slices; i++) {
    const size_t offset = i / rows * SLICE + i % rows * PITCH;
    memcpy(expected + offset, content + offset, ROW);
  }
  held &= CHECK_BYTES(device, destination, expected, AREA);
  if (held) return;
  FAIL_CHECK("%zu rows of %zu slices, to kind %d from %d", rows, slices, to,
             from ? (int)*from : -1);
}

DEVICE_CASE(shapes, transfers_between_all_kinds_run_at_the_replay_and_not_before, 0) {
  tac_memory_kind_t kinds[4];
  const uint32_t count = list_memory_kinds(device, kinds);
  for (uint32_t to = 0; to < count; to++) {
    for (size_t rows = 1; rows <= 3; rows += 2) {
      check_transfer(device, kinds[to], NULL, rows, 1);
      for (uint32_t from = 0; from < count; from++) {
        check_transfer(device, kinds[to], &kinds[from], rows, 1);
        check_transfer(device, kinds[to], &kinds[from], rows, 2);
      }
    }
  }
}
