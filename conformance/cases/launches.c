// Launches: their geometry, their arguments, and what is refused.
#include "support.h"

static void run(tac_device_t *device, tac_launch_t launch) {
  REQUIRE_OK(wait_for(enqueue_launch(make_queue(device, 0), launch, NO_WAITS)));
}

static tac_status_t try_launch(tac_device_t *device, tac_launch_t launch) {
  return tac_queue_launch(make_queue(device, 0), &launch, NO_WAITS, NULL);
}

static void check_item(const tac_launch_t *launch, uint64_t index, const kernel_ids *ids) {
  for (uint32_t d = 0; d < 3; d++) {
    bool used = d < launch->dimensions;
    uint64_t size = used ? launch->global_size[d] : 1;
    REQUIRE(size > 0);
    uint64_t position = index % size;
    index /= size;
    REQUIRE_EQ(ids->global_size[d], size);
    REQUIRE_EQ(ids->global_id[d], position + (used ? launch->global_offset[d] : 0));
    REQUIRE_EQ(ids->group_id[d] * ids->local_size[d] + ids->local_id[d], position);
    REQUIRE_LT(ids->local_id[d], ids->local_size[d]);
    if (used && launch->local_size[d]) REQUIRE_EQ(ids->local_size[d], launch->local_size[d]);
  }
}

static void check_geometry(tac_device_t *device, tac_launch_t shape) {
  uint64_t items = 1;
  for (uint32_t d = 0; d < shape.dimensions; d++) items *= shape.global_size[d];
  size_t bytes = items * sizeof(kernel_ids);
  kernel_ids *ids = make_buffer(bytes);
  tac_arg_t out = tac_kernels_pointer(make_memory_with(device, TAC_MEMORY_DEVICE, ids, bytes));
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "ids"), 0, &out, 1);
  launch.dimensions = shape.dimensions;
  memcpy(launch.global_size, shape.global_size, sizeof shape.global_size);
  memcpy(launch.global_offset, shape.global_offset, sizeof shape.global_offset);
  memcpy(launch.local_size, shape.local_size, sizeof shape.local_size);
  run(device, launch);
  copy_now(device, ids, out.value, bytes);
  for (uint64_t i = 0; i < items; i++) check_item(&launch, i, &ids[i]);
}

DEVICE_CASE(launches, in_three_dimensions, 0) {
  check_geometry(
      device, (tac_launch_t){.dimensions = 3, .global_size = {8, 6, 4}, .local_size = {4, 3, 2}});
}

DEVICE_CASE(launches, ignore_entries_past_their_dimensions, 0) {
  check_geometry(device, (tac_launch_t){.dimensions = 2,
                                        .global_size = {8, 6, 0},
                                        .local_size = {4, 2, 77},
                                        .global_offset = {0, 0, 9}});
}

DEVICE_CASE(launches, choose_a_local_size_even_for_a_prime, 0) {
  check_geometry(device, (tac_launch_t){.dimensions = 1, .global_size = {4099}});
  check_geometry(device, (tac_launch_t){.dimensions = 2, .global_size = {30, 14}});
}

DEVICE_CASE(launches, with_an_offset, 0) {
  check_geometry(device, (tac_launch_t){.dimensions = 3,
                                        .global_size = {8, 6, 4},
                                        .local_size = {4, 3, 2},
                                        .global_offset = {100, 7, 1}});
}

DEVICE_CASE(launches, with_the_largest_group, 0) {
  uint32_t size = kernel_info(suite_kernel(device, "ids")).max_group_size;
  uint32_t extent = device_info(device).max_group_extent[0];
  if (size > extent) size = extent;
  check_geometry(
      device, (tac_launch_t){.dimensions = 1, .global_size = {2ULL * size}, .local_size = {size}});
}

DEVICE_CASE(launches, compute_over_many_groups, 0) {
  enum { ITEMS = 1 << 16 };
  const size_t bytes = ITEMS * sizeof(uint32_t);
  uint32_t *a = (uint32_t *)make_pattern(bytes, 1);
  const uint32_t *b = (uint32_t *)make_pattern(bytes, 2);
  tac_arg_t args[] = {tac_kernels_pointer(make_words(device, ITEMS)),
                      tac_kernels_pointer(make_memory_with(device, TAC_MEMORY_DEVICE, a, bytes)),
                      tac_kernels_pointer(make_memory_with(device, TAC_MEMORY_DEVICE, b, bytes))};
  run(device, tac_kernels_launch(suite_kernel(device, "add"), ITEMS, args, 3));
  for (size_t i = 0; i < ITEMS; i++) a[i] += b[i];
  CHECK_BYTES(device, args[0].value, a, bytes);
}

DEVICE_CASE(launches, pass_values_of_every_size_and_alignment, 0) {
  const uint64_t expected[] = {0xab, 0x1122334455667788, 0xcdef, 3, 0x8877665544332211, 5, 6, 7};
  tac_arg_t args[] = {tac_kernels_pointer(make_words(device, 16)),
                      TAC_KERNELS_VALUE(uint8_t, 0xab),
                      TAC_KERNELS_VALUE(uint64_t, expected[1]),
                      TAC_KERNELS_VALUE(uint16_t, 0xcdef),
                      TAC_KERNELS_VALUE(kernel_record, 3, expected[4], 5),
                      TAC_KERNELS_VALUE(float, 6.5F),
                      TAC_KERNELS_VALUE(uint32_t, 7)};
  run(device, tac_kernels_launch(suite_kernel(device, "arguments"), 1, args, COUNT_OF(args)));
  CHECK_BYTES(device, args[0].value, expected, sizeof expected);
}

DEVICE_CASE(launches, give_each_local_argument_its_own_block, 0) {
  enum { GROUP = 17, ITEMS = 3 * GROUP };
  const uint32_t *before = (uint32_t *)make_pattern(ITEMS * 4, 1);
  uint32_t expected[ITEMS];
  for (uint32_t i = 0; i < ITEMS; i++)
    expected[i] = before[i / GROUP * GROUP + GROUP - 1 - i % GROUP];
  tac_arg_t args[] = {
      tac_kernels_pointer(make_memory_with(device, TAC_MEMORY_DEVICE, before, ITEMS * 4)),
      tac_kernels_local(GROUP * 4), tac_kernels_local(GROUP * 8)};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "reverse"), ITEMS, args, 3);
  launch.local_size[0] = GROUP;
  run(device, launch);
  CHECK_BYTES(device, args[0].value, expected, sizeof expected);
  args[2].bytes = (uint32_t)device_info(device).local_memory_bytes;
  CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_LAUNCH, "local");
}

DEVICE_CASE(launches, follow_the_stride_of_their_arguments, 0) {
  uint32_t *word = make_words(device, 1);
  struct {
    tac_arg_t known;
    uint64_t future;
  } args[] = {{tac_kernels_pointer(word), 0}, {TAC_KERNELS_VALUE(uint32_t, 42), 0}};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "store"), 1, &args[0].known, 2);
  launch.arg_stride = sizeof args[0];
  run(device, launch);
  CHECK_EQ(read_word(device, word), 42);
  launch.arg_stride = sizeof(tac_arg_t) - 1;
  CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_ARGUMENT, "stride");
}

GATED_CASE(launches, copy_their_arguments_at_the_call, 0) {
  uint32_t *words = make_words(device, 4);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  launch_gated_store(queue, gate, words, 42, NULL);
  uint32_t value = 0;
  tac_arg_t args[] = {tac_kernels_pointer(NULL), {TAC_ARG_VALUE, sizeof value, &value}};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "store"), 1, args, 2);
  for (value = 1; value < 4; value++) {
    args[0].value = words + value;
    REQUIRE_OK(tac_queue_launch(queue, &launch, NO_WAITS, NULL));
  }
  gate_open(gate);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, words, ((uint32_t[]){42, 1, 2, 3}), 16);
}

GATED_CASE(launches, of_no_items_run_nothing_but_keep_order, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *written = enqueue_gated_store(queue, gate, word, 42);
  tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, 7)};
  tac_event_t *nothing = enqueue_launch(
      queue, tac_kernels_launch(suite_kernel(device, "store"), 0, args, 2), AFTER(written));
  CHECK_PENDING(nothing);
  gate_open(gate);
  REQUIRE_OK(wait_for(nothing));
  CHECK_EQ(read_word(device, word), 42);
}

DEVICE_CASE(launches, honour_the_size_that_a_kernel_requires, 0) {
  uint32_t *words = make_words(device, 4 * KERNEL_FIXED_SIZE);
  tac_arg_t out = tac_kernels_pointer(words);
  tac_launch_t launch =
      tac_kernels_launch(suite_kernel(device, "fixed_size"), 4 * KERNEL_FIXED_SIZE, &out, 1);
  run(device, launch);
  CHECK_EQ(read_word(device, words), KERNEL_FIXED_SIZE);
  launch.local_size[0] = 2 * KERNEL_FIXED_SIZE;
  CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_LAUNCH, "32");
}

DEVICE_CASE(launches, bad_sizes_are_refused, 0) {
  const tac_launch_t good = tac_kernels_launch(suite_kernel(device, "empty"), 12, NULL, 0);
  tac_launch_t launch = good;
  for (launch.dimensions = 0; launch.dimensions <= 4; launch.dimensions += 4) {
    CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_LAUNCH, "dimensions");
  }
  launch = good;
  launch.local_size[0] = 5;
  CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_LAUNCH, "divide");
  launch.local_size[0] = 2 * device_info(device).max_group_size;
  launch.global_size[0] = launch.local_size[0];
  CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_LAUNCH, "size");

  launch = good;
  launch.dimensions = 2;
  launch.global_size[1] = 4;
  launch.local_size[0] = 4;  // And none for the second dimension.
  CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_LAUNCH, "size");
  launch.local_size[1] = 1;
  launch.global_size[0] = launch.global_size[1] = 1ULL << 62;
  CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_LAUNCH, "");
}

DEVICE_CASE(launches, bad_arguments_are_refused, 0) {
  uint32_t *word = make_words(device, 1);
  tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, 42),
                      TAC_KERNELS_VALUE(uint32_t, 43)};
  tac_kernel_t *kernel = suite_kernel(device, "store");
  const tac_launch_t launch = tac_kernels_launch(kernel, 1, args, 2);
  const tac_status_t invalid = TAC_ERROR_INVALID_ARGUMENT;
  CHECK_ERROR(try_launch(device, tac_kernels_launch(kernel, 1, NULL, 2)), invalid, "null");
  if (kernel_info(kernel).arg_count != TAC_UNKNOWN_COUNT) {
    CHECK_ERROR(try_launch(device, tac_kernels_launch(kernel, 1, args, 1)), invalid, "2 arguments");
    CHECK_ERROR(try_launch(device, tac_kernels_launch(kernel, 1, args, 3)), invalid, "2 arguments");
    args[1] = TAC_KERNELS_VALUE(uint64_t, 42);
    CHECK_ERROR(try_launch(device, launch), invalid, "argument 1");
  }
  args[1] = (tac_arg_t){TAC_ARG_VALUE, 4, NULL};
  CHECK_ERROR(try_launch(device, launch), invalid, "argument 1");
  args[1] = (tac_arg_t){(tac_arg_kind_t)99, 4, word};
  CHECK_ERROR(try_launch(device, launch), invalid, "argument 1");
  CHECK_EQ(read_word(device, word), 0);
}

DEVICE_CASE(launches, cooperative_ones_follow_the_capability, 0) {
  tac_kernel_t *kernel = suite_kernel(device, "store");
  uint32_t groups = 1;
  tac_status_t status = tac_kernel_get_max_cooperative_groups(kernel, 32, 0, &groups);
  bool supported = device_has(device, TAC_CAP_COOPERATIVE_LAUNCH);
  CHECK_STATUS(status, supported ? TAC_OK : TAC_ERROR_UNSUPPORTED);
  REQUIRE_LT(0, groups);
  size_t items = 32 * (size_t)groups;
  uint32_t *words = make_words(device, items + 32);
  tac_arg_t args[] = {tac_kernels_pointer(words), TAC_KERNELS_VALUE(uint32_t, 42)};
  tac_launch_t launch = tac_kernels_launch(kernel, items, args, 2);
  launch.flags = TAC_LAUNCH_COOPERATIVE;
  launch.local_size[0] = 32;
  if (!supported) {
    CHECK_ERROR(try_launch(device, launch), TAC_ERROR_UNSUPPORTED, "cooperative");
    return;
  }
  run(device, launch);
  CHECK_EQ(read_word(device, words + items - 1), 42);
  launch.global_size[0] += 32;
  CHECK_ERROR(try_launch(device, launch), TAC_ERROR_INVALID_LAUNCH, "cooperative");
}
