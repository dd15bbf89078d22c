// Every way that a fill or a copy is broken into the driver's steps, on a stream and in a graph.
// These cases use nothing of the simulation, and so also run on a real device.
#include <string.h>
#include <sys/mman.h>

#include "rig.h"

enum { BYTES = 1 << 19, BACKGROUND = 0xEE };

static unsigned char expected[BYTES];
static unsigned char found[BYTES];

static void run_as_graph(const tac_adapter_command_t *command, size_t *native_count) {
  const rig_t *rig = rig_get();
  tac_adapter_command_t replay = {.struct_size = sizeof replay, .kind = TAC_COMMAND_GRAPH};
  REQUIRE_OK(rig->adapter->graph_create(rig->device, &replay.as.graph));
  tac_adapter_node_t *node;
  const tac_status_t status = rig->adapter->graph_add(replay.as.graph, command, 0, NULL, &node);
  if (status == TAC_ERROR_UNSUPPORTED) {
    rig_run(command);
  } else {
    REQUIRE_OK(status);
    REQUIRE_OK(rig->adapter->graph_finalize(replay.as.graph));
    rig_run(&replay);
    ++*native_count;
  }
  rig->adapter->graph_destroy(replay.as.graph);
}

// Whether `command` turns the first bytes of a blank `memory` into `expected`.
static bool gives_expected(const tac_adapter_command_t *command, void *memory, size_t bytes,
                           size_t *native_count) {
  memset(found, BACKGROUND, bytes);
  const tac_adapter_command_t blank = rig_copy_command(memory, found, bytes);
  rig_run(&blank);
  if (native_count) {
    run_as_graph(command, native_count);
  } else {
    rig_run(command);
  }
  const tac_adapter_command_t download = rig_copy_command(found, memory, bytes);
  rig_run(&download);
  return memcmp(found, expected, bytes) == 0;
}

static void check_fill(unsigned char *memory, size_t pattern_bytes, size_t offset, size_t repeats,
                       size_t rows, size_t *native_count) {
  unsigned char pattern[256];
  for (size_t i = 0; i < pattern_bytes; i++) pattern[i] = (unsigned char)(i * 7 + 1);
  const size_t row_bytes = pattern_bytes * repeats;
  const size_t pitch = rows == 1 ? row_bytes : row_bytes + 4 + offset;
  const size_t bytes = offset + rows * pitch + 8;
  memset(expected, BACKGROUND, bytes);
  for (size_t i = 0; i < rows * row_bytes; i++) {
    expected[offset + i / row_bytes * pitch + i % row_bytes] = pattern[i % pattern_bytes];
  }
  const tac_adapter_command_t fill = {.struct_size = sizeof fill,
                                      .kind = TAC_COMMAND_FILL,
                                      .as.fill = {memory + offset, pattern, pattern_bytes,
                                                  row_bytes, rows, pitch, TAC_MEMORY_UNKNOWN, 0}};
  if (!gives_expected(&fill, memory, bytes, native_count)) {
    FAIL_CHECK("%zu rows of %zu x %zu bytes at offset %zu", rows, repeats, pattern_bytes, offset);
  }
}

static void check_fills(unsigned char *memory, size_t *native_count) {
  static const size_t sizes[] = {1, 2, 3, 4, 8, 24, 33, 256};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    for (size_t offset = 0; offset < 3; offset++) {
      check_fill(memory, sizes[i], offset, 37, 1, native_count);
      check_fill(memory, sizes[i], offset, 3, 7, native_count);
    }
  }
  check_fill(memory, 8, 0, 50001, 1, native_count);
}

static void check_fills_of(tac_memory_kind_t kind, size_t *native_count) {
  unsigned char *memory = rig_allocate(kind, BYTES);
  check_fills(memory, native_count);
  REQUIRE_OK(rig_get()->adapter->memory_free(rig_get()->device, kind, memory));
}

TEST_CASE(transfers, fills_of_device_memory) {
  check_fills_of(TAC_MEMORY_DEVICE, NULL);
}

TEST_CASE(transfers, fills_of_pinned_memory) {
  check_fills_of(TAC_MEMORY_HOST, NULL);
}

TEST_CASE(transfers, fills_of_shared_memory) {
  check_fills_of(TAC_MEMORY_SHARED, NULL);
}

TEST_CASE(transfers, fills_of_pageable_memory) {
  static unsigned char memory[BYTES];
  check_fills(memory, NULL);
}

TEST_CASE(transfers, fills_of_another_device) {
  const rig_t *rig = rig_get();
  if (rig->device_count < 2) SKIP("there is one device");
  tac_adapter_device_t *other = rig->descs[1]->device;
  tac_native_device_t native = {.struct_size = sizeof native};
  REQUIRE_OK(rig->adapter->device_open(other, &native));
  void *memory;
  REQUIRE_OK(rig->adapter->memory_allocate(other, TAC_MEMORY_DEVICE, BYTES, 1, &memory));
  check_fills(memory, NULL);
  REQUIRE_OK(rig->adapter->memory_free(other, TAC_MEMORY_DEVICE, memory));
}

TEST_CASE(transfers, graphs_hold_all_fills_but_those_of_long_patterns) {
  if (!(rig_get()->descs[0]->info->capabilities & TAC_CAP_NATIVE_GRAPHS)) SKIP("no native graphs");
  size_t native_count = 0;
  check_fills_of(TAC_MEMORY_DEVICE, &native_count);
  // HIP's hold no strided copy, and so of the fills of several rows only those of one byte.
  CHECK_EQ(native_count, rig_get()->is_cuda ? 6 * 6 + 1 : 6 * 3 + 3 + 1);
}

// With a gap between the slices of either side, the driver cannot take the copy whole.
static void check_copy(unsigned char *to, unsigned char *from, size_t slices, size_t to_gap,
                       size_t from_gap, size_t *native_count) {
  enum { WIDTH = 13, ROWS = 5, TO_PITCH = 19, FROM_PITCH = 23, SPAN = 1024 };
  for (size_t i = 0; i < SPAN; i++) found[i] = (unsigned char)(i % 199);
  const tac_adapter_command_t upload = rig_copy_command(from, found, SPAN);
  rig_run(&upload);
  const size_t to_slice = TO_PITCH * (ROWS + 1) + to_gap;
  const size_t from_slice = FROM_PITCH * ROWS + from_gap;
  memset(expected, BACKGROUND, SPAN);
  for (size_t i = 0; i < slices * ROWS; i++) {
    memcpy(&expected[3 + i / ROWS * to_slice + i % ROWS * TO_PITCH],
           &found[1 + i / ROWS * from_slice + i % ROWS * FROM_PITCH], WIDTH);
  }
  const tac_adapter_command_t copy = {
      .struct_size = sizeof copy,
      .kind = TAC_COMMAND_COPY,
      .as.copy = {to + 3, from + 1, WIDTH, ROWS, slices, TO_PITCH, to_slice, FROM_PITCH, from_slice,
                  TAC_MEMORY_UNKNOWN, TAC_MEMORY_UNKNOWN}};
  CHECK(gives_expected(&copy, to, SPAN, native_count));
}

TEST_CASE(transfers, strided_copies_between_all_kinds_of_memory) {
  static unsigned char pageable[2048];
  unsigned char *memories[4] = {pageable};
  for (tac_memory_kind_t kind = 1; kind < 4; kind++) memories[kind] = rig_allocate(kind, 2048);
  const bool has_graphs = rig_get()->descs[0]->info->capabilities & TAC_CAP_NATIVE_GRAPHS;
  size_t native_count = 0;
  for (size_t i = 0; i < 16; i++) {
    unsigned char *to = memories[i / 4];
    unsigned char *from = memories[i % 4] + 1024;
    check_copy(to, from, 1, 0, 0, NULL);
    check_copy(to, from, 3, 0, 0, NULL);
    check_copy(to, from, 3, 5, 0, NULL);
    check_copy(to, from, 3, 0, 5, NULL);
    if (has_graphs) check_copy(to, from, 3, 0, 0, &native_count);
  }
  // Not with pageable memory, nor within the host's; and on HIP not at all.
  if (has_graphs) CHECK_EQ(native_count, rig_get()->is_cuda ? 8 : 0);
  for (tac_memory_kind_t kind = 1; kind < 4; kind++) {
    REQUIRE_OK(rig_get()->adapter->memory_free(rig_get()->device, kind, memories[kind]));
  }
}

TEST_CASE(transfers, a_pitch_past_the_drivers_limit_goes_row_by_row) {
  const size_t pitch = (size_t)1 << 31;
  char *wide = mmap(NULL, pitch + 2, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(wide != MAP_FAILED);
  char *device = rig_allocate(TAC_MEMORY_DEVICE, 4);
  tac_adapter_command_t command = rig_copy_command(device, "abcd", 4);
  rig_run(&command);
  command.as.copy = (tac_adapter_copy_t){wide, device, 2, 2, 1, pitch, 2 * pitch, 2, 4, 0, 0};
  rig_run(&command);
  CHECK(memcmp(wide, "ab", 2) == 0 && memcmp(wide + pitch, "cd", 2) == 0);
  munmap(wide, pitch + 2);
  REQUIRE_OK(rig_get()->adapter->memory_free(rig_get()->device, TAC_MEMORY_DEVICE, device));
}
