// Transfers of gigabytes reach the driver in pieces. A fill of 2^31 bytes hangs NVIDIA's.
#include "fixture.h"

#define GIB ((size_t)1 << 30)

static tac_queue_t *queue;

static char *allocate_hollow(size_t bytes) {
  layer.hollow = true;
  LAYER_ANSWER(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, 64 * GIB);
  LAYER_ANSWER(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, 64 * GIB);
  tac_device_info_t info;
  tac_device_t *device = fixture_device(&info);
  void *memory = NULL;
  REQUIRE_OK(tac_queue_create(device, NULL, &queue));
  REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_DEVICE, bytes, 0, &memory));
  return memory;
}

// Counts the pieces, which must adjoin from the last call's `next_start` up to `end`.
static long take_pieces(const char *end, const char *next_start) {
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(layer.gaps, 0);
  CHECK(atomic_exchange(&layer.pieces_end, next_start) == end);
  CHECK_LT(layer.largest_piece_bytes, 2 * GIB);
  return atomic_exchange(&layer.pieces, 0);
}

TEST_CASE(pieces, of_fills_and_copies_are_under_2_gib_and_adjoin) {
  char *memory = allocate_hollow(12 * GIB);
  layer.pieces_end = memory;
  REQUIRE_OK(tac_queue_fill(queue, memory, "a", 1, GIB, 0, NULL, NULL));
  CHECK_EQ(take_pieces(memory + GIB, memory), 1);
  REQUIRE_OK(tac_queue_fill(queue, memory, "a", 1, 2 * GIB, 0, NULL, NULL));
  CHECK_EQ(take_pieces(memory + 2 * GIB, memory + 8), 2);
  REQUIRE_OK(tac_queue_fill(queue, memory + 8, "abcdefgh", 8, 4 * GIB + 8, 0, NULL, NULL));
  CHECK_EQ(take_pieces(memory + 4 * GIB + 16, memory), 5);
  REQUIRE_OK(tac_queue_copy(queue, memory, memory + 6 * GIB, 5 * GIB + 1, 0, NULL, NULL));
  CHECK_EQ(take_pieces(memory + 5 * GIB + 1, memory), 6);
  CHECK(layer.sources_end == memory + 11 * GIB + 1);

  // No driver has this pattern, so it is doubled by copies.
  REQUIRE_OK(tac_queue_fill(queue, memory, "abc", 3, 12 * GIB, 0, NULL, NULL));
  CHECK_LT(take_pieces(memory + 12 * GIB, memory), 50);
  const tac_fill_t rows = {.struct_size = sizeof rows,
                           .destination = memory,
                           .pattern = "ab",
                           .pattern_bytes = 2,
                           .row_bytes = 3 * GIB,
                           .rows = 2,
                           .row_pitch = 4 * GIB};
  REQUIRE_OK(tac_queue_fill_strided(queue, &rows, 0, NULL, NULL));
  layer.gaps--;  // Between the rows.
  CHECK_EQ(take_pieces(memory + 7 * GIB, NULL), 6);
}
