// Large allocations, shared memory, and memory that the program got from the driver.
#include "simulated.h"

#define LARGE_BYTES ((size_t)5 << 30)

static tac_status_t launch_on(tac_queue_t *queue, tac_kernel_t *kernel, void *pointer) {
  const tac_arg_t arg = tac_kernels_pointer(pointer);
  const tac_launch_t launch = tac_kernels_launch(kernel, 1, &arg, 1);
  return tac_queue_launch(queue, &launch, NO_WAITS, NULL);
}

// No page is touched but the last.
TEST_CASE(large, allocations_pass_the_drivers_usual_limit) {
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, 0);
  void *pointer = NULL;
  if (!driver_is_current()) {
    CHECK_LT(device_info(device).max_allocation_bytes, LARGE_BYTES);
    CHECK_STATUS(tac_memory_allocate(device, TAC_MEMORY_DEVICE, LARGE_BYTES, 0, &pointer),
                 TAC_ERROR_OUT_OF_DEVICE_MEMORY);
    return;
  }
  CHECK_EQ(device_info(device).max_allocation_bytes, device_info(device).memory_bytes);
  tac_program_t *program = build(spirv_of(PRINTER, 0));
  uint32_t *small = make_words(device, 1);
  for (tac_memory_kind_t kind = TAC_MEMORY_DEVICE; kind <= TAC_MEMORY_SHARED; kind++) {
    REQUIRE_OK(tac_memory_allocate(device, kind, LARGE_BYTES, 0, &pointer));
    uint32_t *last = (uint32_t *)((char *)pointer + LARGE_BYTES) - 1;
    CHECK_OK(launch_on(queue, kernel_of(program, "wide"), last));
    CHECK_ERROR(launch_on(queue, kernel_of(program, "narrow"), last), TAC_ERROR_UNSUPPORTED,
                "greater-than-4GB");
    CHECK_OK(launch_on(queue, kernel_of(program, "narrow"), small));
    finish(queue);
    CHECK_EQ(read_word(device, last), 2);
    REQUIRE_OK(tac_memory_free(pointer));
  }
}

// Returns what the host then sees of a kernel's store.
static uint32_t store_while_the_host_writes(unsigned index, uint32_t *stored, uint32_t *written) {
  tac_queue_t *queue = make_queue(device_number(index ? "1" : "0"), 0);
  *stored = *written = 0;
  hold_device(index);
  tac_event_t *event = enqueue_store(queue, stored, 42, NO_WAITS);
  *written = 7;
  let_device_go(index);
  REQUIRE_OK(wait_for(event));
  return *stored;
}

static uint32_t *make_shared_word(unsigned index) {
  return make_memory(device_number(index ? "1" : "0"), TAC_MEMORY_SHARED, sizeof(uint32_t));
}

TEST_CASE(shared, allocations_do_not_take_each_other_along) {
  for (unsigned index = 0; index < 2; index++) {
    CHECK_EQ(store_while_the_host_writes(index, make_shared_word(index), make_shared_word(index)),
             42);
  }
  finish(make_queue(device_number("0"), 0));
}

TEST_CASE(misuse, of_an_allocation_that_migrates_whole_gives_stale_data) {
  uint32_t *words = make_memory(device_number("0"), TAC_MEMORY_SHARED, 1 << 16);
  expect_misuses(1);
  CHECK_EQ(store_while_the_host_writes(0, words, words + 8192), 0);
  finish(make_queue(device_number("0"), 0));
}

TEST_CASE(pageable, a_fill_by_the_host_follows_the_stamp_of_its_start) {
  tac_queue_t *queue = make_queue(device_number("0"), TAC_QUEUE_PROFILING);
  uint32_t *word = make_buffer(sizeof *word);
  REQUIRE_OK(wait_for(enqueue_tag(queue, NO_WAITS)));
  hold_device(0);
  tac_event_t *filled = enqueue_fill(queue, word, 42, 1, NO_WAITS);
  CHECK_PENDING(filled);
  CHECK_EQ(__atomic_load_n(word, __ATOMIC_RELAXED), 0);
  let_device_go(0);
  finish(queue);
  CHECK_EQ(*word, 42);
}

TEST_CASE(shared, advice_does_not_wait_for_a_busy_engine) {
  tac_device_t *device = device_number("0");
  void *pointer = NULL;
  REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_SHARED, 64, 0, &pointer));
  const uint64_t advised = sim_call_count("zeCommandListAppendMemAdvise");
  const uint64_t blocked = sim_thread_blocking_count();
  hold_device(0);
  CHECK_OK(tac_memory_advise(device, pointer, 64, TAC_ADVICE_READ_MOSTLY));
  CHECK_OK(tac_memory_advise(device_number("0.1"), pointer, 64, TAC_ADVICE_PREFER_DEVICE));
  CHECK_EQ(sim_thread_blocking_count(), blocked);
  CHECK_EQ(sim_call_count("zeCommandListAppendMemAdvise") - advised, 4);
  const uint64_t lists = sim_object_live_count(SIM_OBJECT_STREAM);
  let_device_go(0);
  REQUIRE_OK(tac_memory_free(pointer));
  REQUIRE_OK(tac_device_trim(device));
  CHECK_LE(sim_object_live_count(SIM_OBJECT_STREAM), lists - 2);
  finish(make_queue(device, 0));
}
