// What is particular to the Level Zero adapter, on the simulated driver. The rest is in the
// conformance suite.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "simulated.h"

TEST_CASE(devices, are_described_from_their_properties) {
  const tac_device_info_t first = device_info(device_number("0"));
  const tac_device_info_t part = device_info(device_number("0.1"));
  CHECK_STR_EQ(first.driver_version, driver_is_current() ? "1.15.1000+1" : "1.3.1000");
  CHECK_STR_CONTAINS(first.platform_name, "Level-Zero");
  CHECK_STR_EQ(first.device_version, driver_is_current() ? "12.55.8" : "1.4");
  CHECK_STR_EQ(first.pci_address, "0000:3a:00.0");
  CHECK_EQ(first.timer_resolution_ns, 53);
  CHECK_EQ(first.compute_units, 64);
  CHECK(memcmp(first.sub_group_sizes, (uint32_t[]){8, 16, 32, 0}, 4 * sizeof(uint32_t)) == 0);
  CHECK_EQ(first.slice_count, 1);
  CHECK_EQ(first.subslices_per_slice, 4);
  CHECK_EQ(first.units_per_subslice, 16);
  CHECK_EQ(first.threads_per_unit, 7);
  CHECK_EQ(first.unit_simd_width, 8);
  CHECK(!device_has(device_number("0"), TAC_CAP_ROUNDED_DIVIDE));
  CHECK(device_has(device_number("1"), TAC_CAP_ROUNDED_DIVIDE));
  CHECK_EQ(device_has(device_number("0"), TAC_CAP_VIRTUAL_MEMORY), driver_is_current());
  CHECK(part.parent == device_number("0"));
  CHECK_EQ(part.memory_bytes, first.memory_bytes / 2);
  CHECK(!device_has(device_number("0"), TAC_CAP_ATOMIC_FLOAT64));
  CHECK(device_has(device_number("1"), TAC_CAP_ATOMIC_FLOAT64));
}

TEST_CASE(devices, tell_their_free_memory_through_sysman) {
  tac_device_t *device = device_number("0");
  uint64_t before = 0;
  uint64_t after = 0;
  unsetenv("ZES_ENABLE_SYSMAN");
  if (!driver_is_current() || !dlsym(RTLD_DEFAULT, "zesInit")) {
    CHECK_ERROR(tac_device_get_free_memory(device, &before), TAC_ERROR_UNSUPPORTED,
                "ZES_ENABLE_SYSMAN=1");
    setenv("ZES_ENABLE_SYSMAN", "1", 1);
  }
  CHECK_OK(tac_device_get_free_memory(device, &before));
  make_memory(device, TAC_MEMORY_DEVICE, 1 << 30);
  CHECK_OK(tac_device_get_free_memory(device, &after));
  CHECK_EQ(before - after, 1 << 30);
  CHECK_OK(tac_device_get_free_memory(device_number("0.0"), &before));
  CHECK_EQ(before, after / 2);
}

TEST_CASE(devices, are_not_lost_because_their_timer_could_not_be_read) {
  tac_device_t *device = device_number("1");
  tac_clock_info_t clock = {.struct_size = sizeof clock};
  sim_fault_arm("zeDeviceGetGlobalTimestamps", 0, SIM_FAULT_FOREVER, ZE_RESULT_ERROR_DEVICE_LOST);
  CHECK_ERROR(tac_device_get_clock(device, &clock), TAC_ERROR_DRIVER, "timer");
  sim_fault_disarm();
  CHECK_OK(tac_device_get_clock(device, &clock));
}

TEST_CASE(lanes, take_no_event_for_a_launch_and_a_barrier_only_on_an_old_driver) {
  enum { COUNT = 200 };
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *word = make_words(device, 1);
  uint32_t expected = after_update(0, 0);
  REQUIRE_OK(launch_update(queue, word, 0, NO_WAITS, NULL));
  const uint64_t barriers = sim_call_count("zeCommandListAppendBarrier");
  const uint64_t events = sim_object_created_count(SIM_OBJECT_EVENT);
  for (uint32_t i = 0; i < COUNT; i++) {
    REQUIRE_OK(launch_update(queue, word, i, NO_WAITS, NULL));
    expected = after_update(expected, i);
  }
  CHECK_LE(sim_call_count("zeCommandListAppendBarrier") - barriers,
           lists_run_in_order() ? 1 : COUNT + 1);
  CHECK_LE(sim_object_created_count(SIM_OBJECT_EVENT) - events, 1);
  finish(queue);
  CHECK_EQ(read_word(device, word), expected);
}

TEST_CASE(lanes, keep_native_work_in_order) {
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  uint32_t *word = make_words(device, 1);
  uint32_t *copies = make_memory(device, TAC_MEMORY_HOST, 2 * sizeof *copies);
  copies[0] = copies[1] = 0;
  void *list = NULL;
  // Once with work from before the handle was handed out, and once with work from after.
  for (uint32_t i = 0; i < 2; i++) {
    gate_t *gate = make_gate(device, GATE_KERNEL);
    tac_event_t *stored = enqueue_gated_store(queue, gate, word, 41 + i);
    if (!list) REQUIRE_OK(tac_queue_get_native(queue, &list));
    REQUIRE_EQ(zeCommandListAppendMemoryCopy(list, &copies[i], word, sizeof *word, NULL, 0, NULL),
               ZE_RESULT_SUCCESS);
    CHECK_PENDING(enqueue_store(queue, word, 7, NO_WAITS));
    gate_open(gate);
    finish(queue);
    CHECK_EQ(copies[i], 41 + i);
    CHECK_LT(times_of(stored).start_ns, times_of(stored).end_ns);
  }
}

TEST_CASE(transfers, fill_with_every_pattern_size_at_every_alignment) {
  enum { LONGEST = 260, REPEATS = 5, BYTES = LONGEST * REPEATS + 8 };
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, 0);
  uint8_t *memory = make_memory(device, TAC_MEMORY_HOST, BYTES);
  uint8_t pattern[LONGEST];
  uint8_t expected[BYTES];
  for (size_t i = 0; i < LONGEST; i++) pattern[i] = (uint8_t)(1 + i % 251);
  static const size_t sizes[] = {1, 2, 3, 4, 7, 8, 12, 128, 129, 256, LONGEST};
  for (size_t i = 0; i < COUNT_OF(sizes) * 4; i++) {
    const size_t size = sizes[i / 4];
    const size_t offset = i % 4;
    memset(memory, 0, BYTES);
    memset(expected, 0, BYTES);
    for (size_t j = 0; j < REPEATS; j++) memcpy(expected + offset + j * size, pattern, size);
    REQUIRE_OK(
        tac_queue_fill(queue, memory + offset, pattern, size, size * REPEATS, NO_WAITS, NULL));
    finish(queue);
    if (memcmp(memory, expected, BYTES) != 0) FAIL_CHECK("%zu bytes at offset %zu", size, offset);
  }
}

static void fill_with_counts(tac_queue_t *queue, uint32_t *word, uint32_t count) {
  for (uint32_t i = 1; i <= count; i++) {
    REQUIRE_OK(tac_queue_fill(queue, word, &i, sizeof i, sizeof i, NO_WAITS, NULL));
  }
  finish(queue);
  CHECK_EQ(read_word(queue_device(queue), word), count);
}

TEST_CASE(transfers, do_not_pile_up_patterns_in_the_driver) {
  enum { COUNT = 5000 };
  tac_device_t *device = device_number("1");
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *word = make_words(device, 1);
  const uint64_t fills = sim_call_count("zeCommandListAppendMemoryFill");
  const uint64_t lists = sim_object_live_count(SIM_OBJECT_STREAM);
  fill_with_counts(queue, word, COUNT);
  CHECK_EQ(sim_call_count("zeCommandListAppendMemoryFill") - fills, COUNT);
  CHECK_LE(sim_object_live_count(SIM_OBJECT_STREAM), lists + 1);
  REQUIRE_OK(tac_queue_get_native(queue, &(void *){NULL}));
  fill_with_counts(queue, word, COUNT);
}

TEST_CASE(lanes, that_changed_lists_hand_out_one_that_follows_their_work) {
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *word = make_words(device, 1);
  uint32_t *copy = make_memory(device, TAC_MEMORY_HOST, sizeof *copy);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  fill_with_counts(queue, word, 600);
  launch_gated_store(queue, gate, word, 42, NULL);
  void *list = NULL;
  REQUIRE_OK(tac_queue_get_native(queue, &list));
  REQUIRE_EQ(zeCommandListAppendMemoryCopy(list, copy, word, sizeof *word, NULL, 0, NULL),
             ZE_RESULT_SUCCESS);
  CHECK_PENDING(enqueue_marker(queue, NO_WAITS));
  gate_open(gate);
  finish(queue);
  CHECK_EQ(*copy, 42);
}

TEST_CASE(lanes, that_fail_to_change_lists_can_try_again) {
  tac_device_t *device = device_number("0");
  uint32_t *word = make_words(device, 1);
  for (uint64_t turn = 0; turn < (lists_run_in_order() ? 2 : 3); turn++) {
    tac_queue_t *queue = make_queue(device, 0);
    const uint64_t lists = sim_call_count("zeCommandListCreateImmediate");
    for (uint32_t i = 0; i < 600; i++) enqueue_fill(queue, word, 0x01020304, 1, NO_WAITS);
    finish(queue);
    if (sim_call_count("zeCommandListCreateImmediate") == lists) SKIP("The lane keeps its list");
    sim_fault_arm("zeCommandListAppendBarrier", turn, 1, SIM_FAULT_DEFAULT);
    CHECK_ERROR(tac_queue_get_native(queue, &(void *){NULL}), TAC_ERROR_DRIVER, "Barrier");
    sim_fault_disarm();
    fill_with_counts(queue, word, 2);
    CHECK_OK(tac_queue_get_native(queue, &(void *){NULL}));
    fill_with_counts(queue, word, 3);
  }
}

TEST_CASE(transfers, split_a_region_that_32_bits_cannot_span) {
  const size_t pitch = (size_t)900 << 20;
  tac_device_t *device = device_number("1");
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  char *wide = make_memory(device, TAC_MEMORY_HOST, 2 * pitch + 2);
  char *packed = make_memory(device, TAC_MEMORY_HOST, 7);
  memcpy(packed, "abcdef", 7);
  const tac_copy_t copy = {.struct_size = sizeof copy,
                           .destination = wide,
                           .source = packed,
                           .row_bytes = 2,
                           .rows = 3,
                           .slices = 1,
                           .destination_row_pitch = pitch};
  tac_event_t *copied = NULL;
  const uint64_t before_ns = tac_time_now_ns();
  REQUIRE_OK(tac_queue_copy_strided(queue, &copy, NO_WAITS, &copied));
  const tac_times_t times = times_of(keep_event(copied));
  CHECK_ORDERED(times, before_ns, tac_time_now_ns());
  for (size_t row = 0; row < 3; row++) CHECK(memcmp(wide + row * pitch, packed + row * 2, 2) == 0);
  finish(queue);
}

TEST_CASE(transfers, reach_a_device_that_is_no_peer) {
  tac_device_t *owner = device_number("0");
  tac_device_t *device = device_number("1");
  bool can_access = true;
  REQUIRE_OK(tac_device_can_access_peer(device, owner, &can_access));
  REQUIRE(!can_access);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  uint32_t *far = make_words(owner, 2);
  uint32_t *shared = make_memory(owner, TAC_MEMORY_SHARED, sizeof *shared);
  uint32_t *near = make_words(device, 1);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  enqueue_gated_store(queue, gate, near, 42);
  tac_event_t *sent = enqueue_copy(queue, far, near, sizeof *far, NO_WAITS);
  enqueue_fill(queue, far + 1, 0x01020304, 1, NO_WAITS);
  enqueue_copy(queue, near, far + 1, sizeof *far, NO_WAITS);
  enqueue_copy(queue, shared, far, sizeof *far, NO_WAITS);
  REQUIRE_OK(tac_queue_prefetch(queue, shared, sizeof *shared, NO_WAITS, NULL));
  CHECK_PENDING(sent);
  gate_open(gate);
  finish(queue);
  CHECK_EQ(*shared, 42);
  CHECK_EQ(read_word(device, near), 0x01020304);
  CHECK_LT(times_of(sent).start_ns, times_of(sent).end_ns);
}

TEST_CASE(graphs, are_one_list_that_is_never_replayed_while_it_runs) {
  tac_device_t *device = device_number("0.1");
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_graph(device);
  uint32_t *word = make_words(device, 1);
  REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  for (uint32_t i = 0; i < 3; i++) REQUIRE_OK(launch_update(queue, word, i, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(graph));

  gate_t *gate = make_gate(device, GATE_KERNEL);
  launch_gated_store(queue, gate, word, 5, NULL);
  const uint64_t launches = sim_call_count("zeCommandListAppendLaunchKernel");
  const uint64_t blocked = sim_thread_blocking_count();
  uint32_t expected = 5;
  for (uint32_t i = 0; i < 4 * 3; i++) expected = after_update(expected, i % 3);
  for (uint32_t i = 0; i < 4; i++) enqueue_graph(queue, graph, NO_WAITS);
  CHECK_EQ(sim_thread_blocking_count(), blocked);
  gate_open(gate);
  finish(queue);
  CHECK_EQ(read_word(device, word), expected);
  CHECK_EQ(sim_call_count("zeCommandListAppendLaunchKernel"), launches);
}
