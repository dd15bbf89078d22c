// Copies and fills, against the same done on the host.
#include "support.h"

enum { AREA = 4096 };

static void check_copy(tac_queue_t *queue, tac_memory_kind_t to, tac_memory_kind_t from,
                       tac_copy_t shape) {
  tac_device_t *device = queue_device(queue);
  uint8_t *expected = make_pattern(AREA, 1);
  const uint8_t *content = make_pattern(AREA, 2);
  uint8_t *destination = make_memory_with(device, to, expected, AREA);
  shape.struct_size = sizeof shape;
  shape.destination = destination + 3;
  shape.source = make_memory_with(device, from, content, AREA) + 5;
  REQUIRE_OK(tac_queue_copy_strided(queue, &shape, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_finish(queue));

  size_t to_row = shape.destination_row_pitch ? shape.destination_row_pitch : shape.row_bytes;
  size_t from_row = shape.source_row_pitch ? shape.source_row_pitch : shape.row_bytes;
  size_t to_slice =
      shape.destination_slice_pitch ? shape.destination_slice_pitch : to_row * shape.rows;
  size_t from_slice = shape.source_slice_pitch ? shape.source_slice_pitch : from_row * shape.rows;
  for (size_t slice = 0; slice < shape.slices; slice++) {
    for (size_t row = 0; row < shape.rows; row++) {
      memcpy(expected + 3 + slice * to_slice + row * to_row,
             content + 5 + slice * from_slice + row * from_row, shape.row_bytes);
    }
  }
  if (!CHECK_BYTES(device, destination, expected, AREA))
    FAIL_CHECK("From kind %d to kind %d", from, to);
}

static void check_copy_between_all_kinds(tac_device_t *device, tac_copy_t shape) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_memory_kind_t kinds[4];
  uint32_t count = list_memory_kinds(device, kinds);
  for (uint32_t i = 0; i < count * count; i++)
    check_copy(queue, kinds[i / count], kinds[i % count], shape);
}

DEVICE_CASE(copies, one_unaligned_row, 0) {
  check_copy_between_all_kinds(device, (tac_copy_t){.row_bytes = 1001, .rows = 1, .slices = 1});
}

DEVICE_CASE(copies, rows_with_pitches, 0) {
  check_copy_between_all_kinds(device, (tac_copy_t){.row_bytes = 13,
                                                    .rows = 7,
                                                    .slices = 1,
                                                    .destination_row_pitch = 17,
                                                    .source_row_pitch = 64});
}

DEVICE_CASE(copies, slices_into_a_packed_block, 0) {
  check_copy_between_all_kinds(device, (tac_copy_t){.row_bytes = 12,
                                                    .rows = 3,
                                                    .slices = 4,
                                                    .source_row_pitch = 16,
                                                    .source_slice_pitch = 80});
}

DEVICE_CASE(copies, slices_whose_pitch_is_no_multiple_of_the_row_pitch, 0) {
  check_copy_between_all_kinds(device, (tac_copy_t){.row_bytes = 5,
                                                    .rows = 3,
                                                    .slices = 3,
                                                    .destination_row_pitch = 7,
                                                    .destination_slice_pitch = 31,
                                                    .source_row_pitch = 9,
                                                    .source_slice_pitch = 29});
}

DEVICE_CASE(copies, megabytes_there_and_back_in_order, 0) {
  const size_t bytes = (3 << 20) + 1;
  const uint8_t *content = make_pattern(bytes, 3);
  uint8_t *first = make_memory(device, TAC_MEMORY_DEVICE, bytes);
  uint8_t *second = make_memory(device, TAC_MEMORY_DEVICE, bytes);
  uint8_t *result = make_buffer(bytes);
  tac_queue_t *queue = make_queue(device, 0);
  REQUIRE_OK(tac_queue_copy(queue, first, content, bytes, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_copy(queue, second, first, bytes, NO_WAITS, NULL));
  REQUIRE_OK(wait_for(enqueue_copy(queue, result, second, bytes, NO_WAITS)));
  CHECK_EQ(memcmp(result, content, bytes), 0);
}

DEVICE_CASE(copies, columns_of_one_block_may_interleave, 0) {
  uint8_t *block = make_memory_with(device, TAC_MEMORY_DEVICE, "ab..cd..ef..", 12);
  tac_queue_t *queue = make_queue(device, 0);
  tac_copy_t copy = {
      sizeof copy, .destination = block + 2,   .source = block,      .row_bytes = 2, .rows = 3,
      .slices = 1, .destination_row_pitch = 4, .source_row_pitch = 4};
  REQUIRE_OK(tac_queue_copy_strided(queue, &copy, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, block, "ababcdcdefef", 12);
  copy.destination = block + 1;
  CHECK_ERROR(tac_queue_copy_strided(queue, &copy, NO_WAITS, NULL), TAC_ERROR_INVALID_ARGUMENT,
              "overlap");
}

DEVICE_CASE(copies, bad_ranges_are_refused, 0) {
  uint8_t *memory = (uint8_t *)make_words(device, 16);
  uint8_t *buffer = make_buffer(256);
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *event = NULL;
  const tac_status_t invalid = TAC_ERROR_INVALID_ARGUMENT;
  CHECK_ERROR(tac_queue_copy(queue, memory + 4, memory, 8, NO_WAITS, &event), invalid, "overlap");
  CHECK_ERROR(tac_queue_copy(queue, memory + 1, buffer, 64, NO_WAITS, &event), invalid,
              "allocation");
  CHECK_ERROR(tac_queue_copy(queue, buffer, memory + 60, 5, NO_WAITS, &event), invalid,
              "allocation");
  CHECK_ERROR(tac_queue_copy(queue, buffer, memory, SIZE_MAX, NO_WAITS, &event), invalid, "");
  tac_copy_t copy = {sizeof copy, .destination = memory, .source = buffer,          .row_bytes = 8,
                     .rows = 4,   .slices = 1,           .destination_row_pitch = 7};
  CHECK_ERROR(tac_queue_copy_strided(queue, &copy, NO_WAITS, &event), invalid, "pitch");
  copy.destination_row_pitch = 19;
  CHECK_ERROR(tac_queue_copy_strided(queue, &copy, NO_WAITS, &event), invalid, "allocation");
  copy.destination_row_pitch = SIZE_MAX / 3 + 1;  // Three of these wrap round to 2.
  CHECK_ERROR(tac_queue_copy_strided(queue, &copy, NO_WAITS, &event), invalid, "");
  copy = (tac_copy_t){sizeof copy, .destination = memory, .source = buffer, .row_bytes = 8};
  CHECK_ERROR(tac_queue_copy_strided(queue, &copy, NO_WAITS, &event), invalid, "`rows` is 0");
  copy.rows = 2;
  CHECK_ERROR(tac_queue_copy_strided(queue, &copy, NO_WAITS, &event), invalid, "`slices` is 0");
  CHECK(event == NULL);
}

GATED_CASE(copies, of_pageable_memory_neither_block_nor_read_early, 0) {
  uint32_t *words = make_words(device, 2);
  uint32_t *relay = make_buffer(sizeof *relay);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  launch_gated_store(queue, gate, words, 42, NULL);
  REQUIRE_OK(tac_queue_copy(queue, relay, words, 4, NO_WAITS, NULL));
  tac_event_t *back = enqueue_copy(queue, words + 1, relay, 4, NO_WAITS);
  CHECK_PENDING(back);
  gate_open(gate);
  REQUIRE_OK(wait_for(back));
  CHECK_EQ(read_word(device, words + 1), 42);
}

GATED_CASE(copies, and_fills_of_no_bytes_keep_order, 0) {
  uint32_t *words = make_words(device, 2);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *written = enqueue_gated_store(queue, gate, words, 42);
  tac_event_t *copied = enqueue_copy(queue, words + 1, words, 0, AFTER(written));
  tac_event_t *filled = enqueue_fill(queue, words, 7, 0, AFTER(copied));
  CHECK_PENDING(filled);
  gate_open(gate);
  REQUIRE_OK(wait_for(filled));
  CHECK_BYTES(device, words, ((uint32_t[]){42, 0}), 8);
}

// Fills three patterns into each row, from `offset` on, in each kind of memory.
static void check_fill(tac_device_t *device, size_t pattern_bytes, size_t offset, size_t rows,
                       size_t gap) {
  tac_queue_t *queue = make_queue(device, 0);
  const uint8_t *pattern = make_pattern(pattern_bytes, 4);
  const uint8_t *before = make_pattern(AREA, 5);
  uint8_t *expected = make_pattern(AREA, 5);
  tac_fill_t fill = {sizeof fill, .pattern = pattern, .pattern_bytes = pattern_bytes,
                     .row_bytes = 3 * pattern_bytes, .rows = rows};
  fill.row_pitch = gap ? fill.row_bytes + gap : 0;
  for (size_t i = 0; i < rows * 3; i++) {
    memcpy(expected + offset + i * pattern_bytes + i / 3 * gap, pattern, pattern_bytes);
  }
  tac_memory_kind_t kinds[4];
  for (uint32_t i = 0, count = list_memory_kinds(device, kinds); i < count; i++) {
    uint8_t *memory = make_memory_with(device, kinds[i], before, AREA);
    fill.destination = memory + offset;
    REQUIRE_OK(tac_queue_fill_strided(queue, &fill, NO_WAITS, NULL));
    REQUIRE_OK(tac_queue_finish(queue));
    if (!CHECK_BYTES(device, memory, expected, AREA))
      FAIL_CHECK("A pattern of %zu bytes, kind %d", pattern_bytes, kinds[i]);
  }
}

DEVICE_CASE(fills, patterns_of_a_power_of_two, 0) {
  for (size_t bytes = 1; bytes <= 256; bytes *= 2) check_fill(device, bytes, 256, 2, 0);
}

DEVICE_CASE(fills, patterns_of_any_size, 0) {
  for (size_t bytes = 3; bytes < 1200; bytes = bytes * 4 - 1) check_fill(device, bytes, 0, 1, 0);
}

DEVICE_CASE(fills, unaligned_destinations, 0) {
  for (size_t bytes = 2; bytes <= 16; bytes *= 2) check_fill(device, bytes, 1, 1, 0);
}

DEVICE_CASE(fills, each_row_starts_the_pattern_anew, 0) {
  check_fill(device, 1, 1, 5, 2);
  check_fill(device, 4, 0, 5, 4);
  check_fill(device, 4, 0, 5, 1);
  check_fill(device, 7, 2, 5, 3);
}

DEVICE_CASE(fills, a_megabyte_with_an_odd_pattern, 0) {
  const size_t bytes = 12 * 87383;
  uint8_t *memory = make_memory(device, TAC_MEMORY_DEVICE, bytes);
  uint8_t *expected = make_pattern(bytes, 6);
  for (size_t i = 12; i < bytes; i++) expected[i] = expected[i - 12];
  tac_queue_t *queue = make_queue(device, 0);
  REQUIRE_OK(tac_queue_fill(queue, memory, expected, 12, bytes, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, memory, expected, bytes);
}

GATED_CASE(fills, the_pattern_is_copied_at_the_call, 0) {
  uint32_t *words = make_words(device, 7);
  uint32_t *pattern = make_buffer(3 * sizeof *pattern);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  launch_gated_store(queue, gate, words, 42, NULL);
  memcpy(pattern, (uint32_t[]){1, 2, 3}, 12);
  REQUIRE_OK(tac_queue_fill(queue, words + 1, pattern, 12, 24, NO_WAITS, NULL));
  memset(pattern, 0xff, 12);
  gate_open(gate);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, words, ((uint32_t[]){42, 1, 2, 3, 1, 2, 3}), 28);
}

DEVICE_CASE(fills, bad_sizes_are_refused, 0) {
  uint32_t *words = make_words(device, 4);
  tac_queue_t *queue = make_queue(device, 0);
  const tac_status_t invalid = TAC_ERROR_INVALID_ARGUMENT;
  CHECK_ERROR(tac_queue_fill(queue, words, "abcd", 0, 16, NO_WAITS, NULL), invalid, "pattern");
  CHECK_ERROR(tac_queue_fill(queue, words, "abcd", 3, 16, NO_WAITS, NULL), invalid, "multiple");
  CHECK_ERROR(tac_queue_fill(queue, words, "abcd", 4, 20, NO_WAITS, NULL), invalid, "allocation");
  tac_fill_t fill = {sizeof fill,        .destination = words, .pattern = "abcd",
                     .pattern_bytes = 4, .row_bytes = 8,       .rows = 2,
                     .row_pitch = 4};
  CHECK_ERROR(tac_queue_fill_strided(queue, &fill, NO_WAITS, NULL), invalid, "pitch");
  fill.rows = 0;
  CHECK_ERROR(tac_queue_fill_strided(queue, &fill, NO_WAITS, NULL), invalid, "`rows` is 0");
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, words, (uint32_t[4]){0}, 16);
}
