// What only AMD's own runtime shows.
#include <stdlib.h>
#include <string.h>

#include "conformance/sim/sim.h"
#include "rig.h"

TEST_CASE(runtime, is_the_release_that_was_asked_for) {
  const char *version = device_info(gpu()).driver_version;
  const char *wanted = getenv("TACTUS_TEST_RELEASE");
  REQUIRE(wanted != NULL);
  CHECK_EQ(version[0], wanted[0]);
}

TEST_CASE(kernels, of_a_fixed_size_are_bounded) {
  tac_kernel_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_kernel_get_info(suite_kernel(gpu(), "fixed_size"), &info));
  CHECK_EQ(info.max_group_size, KERNEL_FIXED_SIZE);
}

// ---- Hardware queues: four for each priority, which its streams share.

TEST_CASE(clock, is_calibrated_while_lanes_of_every_priority_fill_their_hardware_queues) {
  enum { EACH = 5, COUNT = 3 * EACH };
  static const tac_priority_t priorities[] = {TAC_PRIORITY_HIGH, TAC_PRIORITY_NORMAL,
                                              TAC_PRIORITY_LOW};
  uint32_t *word = make_words(gpu(), 1);
  gate_t *gate = make_gate(gpu(), GATE_KERNEL);
  tac_queue_t *queues[COUNT];
  for (int i = 0; i < COUNT; i++) {
    const tac_queue_desc_t desc = {sizeof desc, TAC_QUEUE_PROFILING, priorities[i / EACH], 0};
    REQUIRE_OK(tac_queue_create(gpu(), &desc, &queues[i]));
    keep_queue(queues[i]);
  }
  for (int i = 0; i < COUNT; i++) enqueue_gated_store(queues[i], gate, word, 1);
  tac_clock_info_t first = {.struct_size = sizeof first};
  tac_clock_info_t now = first;
  REQUIRE_OK(tac_device_get_clock(gpu(), &first));
  REQUIRE_EVENTUALLY(tac_device_get_clock(gpu(), &now) == TAC_OK &&
                     now.calibration_count > first.calibration_count + 1);
}

// Leaves the runtime one hardware queue that is less used than the others, whichever that is.
TEST_CASE(lanes, two_new_ones_overlap_after_any_others_have_gone) {
  enum { COUNT = 12, HARDWARE_QUEUES = 4 };
  uint32_t *words = make_words(gpu(), 2);
  for (int gone = 0; gone < HARDWARE_QUEUES; gone++) {
    gate_t *gate = make_gate(gpu(), GATE_KERNEL);
    tac_queue_t *others[COUNT];
    for (int i = 0; i < COUNT; i++) {
      REQUIRE_OK(tac_queue_create(gpu(), NULL, &others[i]));
      REQUIRE_OK(launch_update(others[i], words, 1, NO_WAITS, NULL));
      REQUIRE_OK(tac_queue_finish(others[i]));
    }
    for (int i = 0; i < COUNT; i++) {
      if (i % HARDWARE_QUEUES == gone) {
        REQUIRE_OK(tac_queue_release(others[i]));
      } else {
        keep_queue(others[i]);
      }
    }
    REQUIRE_OK(tac_device_trim(gpu()));
    tac_queue_t *queue = make_queue(gpu(), TAC_QUEUE_OUT_OF_ORDER);
    tac_event_t *gated = enqueue_gated_store(queue, gate, words, 1);
    REQUIRE_OK(wait_for(enqueue_store(queue, words + 1, 2, NO_WAITS)));
    gate_open(gate);
    REQUIRE_OK(wait_for(gated));
  }
}

static int priority_of(tac_priority_t priority) {
  const tac_queue_desc_t desc = {sizeof desc, 0, priority, 0};
  tac_queue_t *queue = NULL;
  void *stream = NULL;
  int native = 0;
  REQUIRE_OK(tac_queue_create(gpu(), &desc, &queue));
  REQUIRE_OK(tac_queue_get_native(keep_queue(queue), &stream));
  REQUIRE_EQ(HIP(hipStreamGetPriority, stream, &native), hipSuccess);
  return native;
}

TEST_CASE(priorities, a_high_lane_still_goes_first) {
  CHECK_LT(priority_of(TAC_PRIORITY_HIGH), priority_of(TAC_PRIORITY_NORMAL));
  CHECK_LE(priority_of(TAC_PRIORITY_NORMAL), priority_of(TAC_PRIORITY_LOW));
}

// ---- Graphs.

static tac_graph_t *make_chain(uint32_t *word, tac_event_t **out_last) {
  tac_queue_t *queue = make_queue(gpu(), 0);
  tac_graph_t *graph = make_graph(gpu());
  REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  enqueue_fill(queue, word, 1, 1, NO_WAITS);
  *out_last = enqueue_store(queue, word, 2, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  return graph;
}

static bool is_native(tac_graph_t *graph) {
  tac_graph_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_graph_get_info(graph, &info));
  return info.flags & TAC_GRAPH_NATIVE;
}

static void check_chain_with_updates(void) {
  uint32_t *word = make_words(gpu(), 1);
  tac_event_t *node = NULL;
  tac_graph_t *graph = make_chain(word, &node);
  tac_queue_t *queue = make_queue(gpu(), 0);
  for (uint32_t value = 2; value < 5; value++) {
    REQUIRE_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
    CHECK_EQ(read_word(gpu(), word), value);
    CHECK_EQ(is_native(graph), device_has(gpu(), TAC_CAP_NATIVE_GRAPHS));
    const tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, value + 1)};
    REQUIRE_OK(tac_graph_set_args(graph, node, 2, sizeof *args, args));
  }
}

TEST_CASE(graphs, a_chain_stays_the_runtimes_through_updates) {
  check_chain_with_updates();
}

// AMD's runtime leaks the arguments of each node that it updates.
TEST_CASE(forwarded, an_updated_graph_is_made_anew) {
  check_chain_with_updates();
  __typeof__(&sim_call_count) count =
      dlsym(dlopen("libtactus_sim.so", RTLD_LAZY | RTLD_NOLOAD), "sim_call_count");
  REQUIRE(count != NULL);
  CHECK_EQ(count("cuGraphInstantiateWithFlags"), 3);
}

// ---- Virtual memory, where the runtime keeps an object for each mapping.

enum { MAPPINGS = 3 };

static uint8_t *map_in_pieces(size_t granule) {
  uint8_t *base = NULL;
  REQUIRE_OK(tac_virtual_reserve(gpu(), NULL, MAPPINGS * granule, (void **)&base));
  for (size_t i = 0; i < MAPPINGS; i++) {
    tac_physical_t *physical = NULL;
    REQUIRE_OK(tac_physical_create(gpu(), granule, &physical));
    REQUIRE_OK(tac_virtual_map(base + i * granule, granule, keep_physical(physical), 0,
                               TAC_ACCESS_READ_WRITE));
  }
  return base;
}

// Rows from `offset` in the first mapping into the last: filled, and then copied.
static void check_span(void *from, uint8_t *second, size_t granule, size_t pattern_bytes,
                       size_t rows, bool in_graph) {
  uint8_t *first = from;
  const size_t bytes = MAPPINGS * granule;
  const size_t offset = granule / 2;
  const size_t row_bytes = rows == 1 ? 2 * granule / 12 * 12 : 60;
  tac_queue_t *queue = make_queue(gpu(), 0);
  uint8_t *expected = make_buffer(bytes);
  copy_now(gpu(), second, expected, bytes);
  for (size_t i = 0; i < rows * row_bytes; i++) {
    expected[offset + i / row_bytes * granule + i % row_bytes] =
        (uint8_t) "abcd"[i % pattern_bytes];
  }
  const size_t pitch = rows == 1 ? 0 : granule;
  const tac_fill_t fill = {sizeof fill,   0,         first + offset, "abcd",
                           pattern_bytes, row_bytes, rows,           pitch};
  const tac_copy_t copy = {
      sizeof copy, 0, second + offset, first + offset, row_bytes, rows, 1, pitch, 0, pitch, 0};
  tac_graph_t *graph = make_graph(gpu());
  if (in_graph) REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  REQUIRE_OK(tac_queue_fill_strided(queue, &fill, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_copy_strided(queue, &copy, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(graph));
  REQUIRE_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
  uint8_t *found = make_buffer(bytes);
  copy_now(gpu(), found, second, bytes);
  CHECK_EQ(memcmp(found, expected, bytes), 0);
}

TEST_CASE(virtual, transfers_of_every_form_span_several_mappings) {
  if (!device_has(gpu(), TAC_CAP_VIRTUAL_MEMORY)) SKIP("this release has no virtual memory");
  size_t granule = 0;
  REQUIRE_OK(tac_virtual_get_granularity(gpu(), &granule, &(size_t){0}));
  uint8_t *first = map_in_pieces(granule);
  uint8_t *second = map_in_pieces(granule);
  for (size_t pattern_bytes = 1; pattern_bytes <= 4; pattern_bytes++) {
    for (int form = 0; form < 4; form++) {
      check_span(first, second, granule, pattern_bytes, form % 2 ? MAPPINGS : 1, form / 2);
    }
  }
}
