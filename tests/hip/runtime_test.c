// Tactus beside a program's own use of AMD's runtime, and what only that runtime shows.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

// Calls a function of the runtime that Tactus has loaded.
#define HIP(name, ...) ((__typeof__(&(name)))hip_function(#name))(__VA_ARGS__)

static void *hip_function(const char *name) {
  void *runtime = dlopen("libamdhip64.so.7", RTLD_LAZY | RTLD_NOLOAD);
  if (!runtime) runtime = dlopen("libamdhip64.so.6", RTLD_LAZY | RTLD_NOLOAD);
  void *function = runtime ? dlsym(runtime, name) : NULL;
  REQUIRE(function != NULL);
  return function;
}

static tac_device_t *gpu(void) {
  return find_device("hip:0");
}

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

static uint64_t resident_kb(void) {
  char text[128] = "";
  FILE *file = fopen("/proc/self/statm", "re");
  REQUIRE(file && fgets(text, sizeof text, file));
  fclose(file);
  return strtoull(strchr(text, ' '), NULL, 10) * 4;
}

// The runtime's own updates leak 128 bytes each.
TEST_CASE(graphs, new_arguments_keep_memory_flat) {
  enum { WARM_UP = 1000, ROUNDS = 100000, BOUND_KB = 4096 };
  uint32_t *word = make_words(gpu(), 1);
  tac_event_t *node = NULL;
  tac_graph_t *graph = make_chain(word, &node);
  tac_queue_t *queue = make_queue(gpu(), 0);
  uint64_t before_kb = 0;
  for (uint32_t i = 1; i <= ROUNDS; i++) {
    const tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, i)};
    REQUIRE_OK(tac_graph_set_args(graph, node, 2, sizeof *args, args));
    if (i % WARM_UP) continue;
    REQUIRE_OK(tac_queue_launch_graph(queue, graph, NO_WAITS, NULL));
    REQUIRE_OK(tac_queue_finish(queue));
    if (i == WARM_UP) before_kb = resident_kb();
  }
  CHECK_LE(resident_kb(), before_kb + BOUND_KB);
  CHECK_EQ(read_word(gpu(), word), ROUNDS);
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
static void check_span(uint8_t *first, uint8_t *second, size_t granule, size_t pattern_bytes,
                       size_t rows, bool in_graph) {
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

// ---- The program's own streams.

static tac_queue_t *wrap_new_stream(hipStream_t *out_stream) {
  tac_queue_t *queue = NULL;
  suite_program(gpu());
  REQUIRE_EQ(HIP(hipStreamCreateWithPriority, out_stream, hipStreamNonBlocking, 0), hipSuccess);
  REQUIRE_OK(tac_queue_wrap(gpu(), *out_stream, NULL, &queue));
  return keep_queue(queue);
}

static void check_capture_ends_well(hipStream_t stream) {
  hipGraph_t captured = NULL;
  REQUIRE_EQ(HIP(hipStreamEndCapture, stream, &captured), hipSuccess);
  CHECK_EQ(HIP(hipGraphDestroy, captured), hipSuccess);
}

TEST_CASE(capture, refuses_a_tag_and_is_not_spoiled) {
  hipStream_t stream = NULL;
  tac_queue_t *queue = wrap_new_stream(&stream);
  REQUIRE_EQ(HIP(hipStreamBeginCapture, stream, hipStreamCaptureModeGlobal), hipSuccess);
  tac_event_t *tag = NULL;
  CHECK_ERROR(tac_queue_tag(queue, NO_WAITS, &tag), TAC_ERROR_INVALID_STATE, "captur");
  times_of(enqueue_tag(make_queue(gpu(), 0), NO_WAITS));
  check_capture_ends_well(stream);
  times_of(enqueue_tag(queue, NO_WAITS));
}

TEST_CASE(capture, is_not_spoiled_by_events_from_before_it) {
  hipStream_t stream = NULL;
  tac_queue_t *queue = wrap_new_stream(&stream);
  uint32_t *word = make_words(gpu(), 1);
  gate_t *gate = make_gate(gpu(), GATE_KERNEL);
  tac_queue_t *other = make_queue(gpu(), 0);
  tac_event_t *stored = enqueue_gated_store(queue, gate, word, 1);
  tac_event_t *tag = enqueue_tag(queue, NO_WAITS);
  REQUIRE_EQ(HIP(hipStreamBeginCapture, stream, hipStreamCaptureModeGlobal), hipSuccess);
  CHECK_PENDING(stored);
  CHECK_ERROR(launch_update(other, word, 2, AFTER(stored), NULL), TAC_ERROR_INVALID_STATE,
              "capturing");
  gate_open(gate);
  times_of(tag);
  CHECK_OK(wait_for(enqueue_update(other, word, 2, AFTER(stored))));
  check_capture_ends_well(stream);
  CHECK_EQ(read_word(gpu(), word), after_update(1, 2));
}

TEST_CASE(wrapping, takes_an_event_that_is_not_timed) {
  hipStream_t stream = NULL;
  hipEvent_t native = NULL;
  tac_event_t *event = NULL;
  tac_queue_t *queue = wrap_new_stream(&stream);
  gate_t *gate = make_gate(gpu(), GATE_KERNEL);
  enqueue_gated_store(queue, gate, make_words(gpu(), 1), 1);
  REQUIRE_EQ(HIP(hipEventCreateWithFlags, &native, hipEventDisableTiming), hipSuccess);
  REQUIRE_EQ(HIP(hipEventRecord, native, stream), hipSuccess);
  REQUIRE_OK(tac_event_wrap(gpu(), native, &event));
  CHECK_PENDING(keep_event(event));
  gate_open(gate);
  CHECK_OK(wait_for(event));
}

// ---- A reset, which ends the device for the process. So these run alone.

static void check_reset(bool allocates_again) {
  tac_device_t *device = gpu();
  tac_queue_t *queue = NULL;
  tac_event_t *event = NULL;
  void *memory = NULL;
  const tac_queue_desc_t desc = {sizeof desc, TAC_QUEUE_PROFILING, 0, 0};
  REQUIRE_OK(tac_queue_create(device, &desc, &queue));
  REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 4096, 0, &memory));
  REQUIRE_OK(tac_queue_fill(queue, memory, "", 1, 4096, NO_WAITS, &event));
  REQUIRE_OK(tac_queue_finish(queue));
  REQUIRE_EQ(((hipError_t(*)(void))hip_function("hipDeviceReset"))(), hipSuccess);
  for (int i = 0; allocates_again && i < 8; i++) {
    REQUIRE_EQ(HIP(hipMalloc, &(void *){NULL}, 1), hipSuccess);
  }
  tac_event_t *tag = NULL;
  CHECK_ERROR(tac_queue_tag(queue, AFTER(event), &tag), TAC_ERROR_DEVICE_LOST, "hipDeviceReset");
  CHECK_OK(tac_event_release(event));
  CHECK_OK(tac_queue_release(queue));
  CHECK_OK(tac_memory_free(memory));
}

TEST_CASE(reset, is_an_error_and_no_crash) {
  check_reset(false);
}

TEST_CASE(reset, so_it_is_once_the_program_has_allocated_again) {
  check_reset(true);
}
