// Commands, on a driver that holds the adapter to the letter of the specification.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fixture.h"

static void poll_until_done(tac_event_t *event) {
  uint64_t deadline_ns = tac_time_now_ns() + FIXTURE_PATIENCE_NS;
  while (tac_event_query(event) == TAC_NOT_READY && tac_time_now_ns() < deadline_ns) {
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
  }
  REQUIRE_OK(tac_event_query(event));
  REQUIRE_OK(tac_event_release(event));
}

TEST_CASE(command, polling_starts_a_queue_and_those_it_waits_for) {
  layer.starts_only_when_flushed = true;
  const fixture_t *fixture = fixture_open();
  tac_queue_t *other = NULL;
  tac_event_t *first = NULL;
  tac_event_t *second = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, NULL, &other));
  REQUIRE_OK(fixture_update(fixture, other, 0, 5, NULL, &first));
  REQUIRE_OK(fixture_update(fixture, fixture->queue, 3, 1, first, &second));
  poll_until_done(second);
  CHECK_EQ(fixture_read(fixture, fixture->word), 16);
  REQUIRE_OK(tac_event_release(first));
  REQUIRE_OK(tac_queue_release(other));
}

TEST_CASE(command, a_wait_for_another_queue_is_a_barrier_after_a_flush_of_that) {
  layer.starts_only_when_flushed = true;
  const fixture_t *fixture = fixture_open();
  tac_queue_t *other = NULL;
  void *native = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, NULL, &other));
  REQUIRE_OK(tac_queue_get_native(fixture->queue, &native));
  cl_event gate = fixture_block(fixture, native);
  long barriers = layer.barriers;
  for (int round = 0; round < 10; round++) {  // Tactus's own thread may flush it first.
    tac_event_t *event = NULL;
    REQUIRE_OK(fixture_update(fixture, fixture->queue, 0, 5, NULL, &event));
    REQUIRE_OK(tac_queue_marker(other, 1, &event, NULL));
    REQUIRE_OK(tac_event_release(event));
  }
  CHECK_EQ(layer.barriers, barriers + 10);
  CHECK_EQ(layer.waits_for_unflushed, 0);
  fixture_unblock(gate, CL_COMPLETE);
  REQUIRE_OK(tac_queue_finish(other));
  REQUIRE_OK(tac_queue_release(other));
}

TEST_CASE(command, a_gpu_gets_pageable_memory_only_when_its_queue_is_quiet) {
  layer.as_gpu = true;
  const fixture_t *fixture = fixture_open();
  void *native = NULL;
  uint32_t value = 1;
  REQUIRE_OK(tac_queue_get_native(fixture->queue, &native));
  cl_event gate = fixture_block(fixture, native);
  layer.copy_error = CL_INVALID_OPERATION;
  REQUIRE_OK(tac_queue_copy(fixture->queue, fixture->word, &value, sizeof value, 0, NULL, NULL));
  layer.copy_error = CL_SUCCESS;
  fixture_unblock(gate, CL_COMPLETE);
  CHECK_EQ(fixture_read(fixture, fixture->word), 1);

  // The driver may read the pattern at any time until the copy ends, and it is the loader's.
  long finishes = layer.finishes;
  REQUIRE_OK(tac_queue_fill(fixture->queue, &value, "\2", 1, sizeof value, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_finish(fixture->queue));
  CHECK_EQ(value, 0x02020202);
  CHECK_EQ(layer.finishes, finishes + 1);
}

static bool is_profiled(tac_event_t *event) {
  void *native = NULL;
  cl_ulong end = 0;
  REQUIRE_OK(tac_event_wait(1, &event, FIXTURE_PATIENCE_NS));
  REQUIRE_OK(tac_event_get_native(event, &native));
  cl_int error = clGetEventProfilingInfo(native, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  REQUIRE_OK(tac_event_release(event));
  return error == CL_SUCCESS;
}

TEST_CASE(command, a_queue_profiles_only_from_its_first_tag_which_follows_its_work) {
  layer.starts_only_when_flushed = true;
  const fixture_t *fixture = fixture_open();
  tac_queue_t *queue = NULL;
  tac_event_t *tag = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, NULL, &queue));
  tac_event_t *before = fixture_spin(fixture, queue);
  REQUIRE_OK(fixture_update(fixture, queue, 0, 5, NULL, NULL));
  REQUIRE_OK(tac_queue_tag(queue, 0, NULL, &tag));
  poll_until_done(tag);
  CHECK_EQ(fixture_read(fixture, fixture->word), 5);
  CHECK(!is_profiled(before));
  CHECK(is_profiled(fixture_spin(fixture, queue)));
  REQUIRE_OK(tac_queue_release(queue));
}

static void store_through_hidden_pointer(const fixture_t *fixture, uint32_t *word, uint32_t value) {
  const tac_arg_t args[] = {TAC_KERNELS_VALUE(uint64_t, (uintptr_t)word),
                            TAC_KERNELS_VALUE(uint32_t, value)};
  const tac_launch_t launch = tac_kernels_launch(fixture->follow, 1, args, 2);
  REQUIRE_OK(tac_queue_launch(fixture->queue, &launch, 0, NULL, NULL));
  CHECK_EQ(fixture_read(fixture, word), value);
}

TEST_CASE(command, kernels_are_told_of_svm_allocations_when_those_change) {
  const fixture_t *fixture = fixture_open();
  store_through_hidden_pointer(fixture, fixture->word, 1);
  store_through_hidden_pointer(fixture, fixture->word, 2);
  CHECK_EQ(layer.exposed_lists, 1);
  long pointers = layer.exposed_pointers;

  void *words[100];  // Each too large to share an allocation of the driver.
  for (size_t i = 0; i < 100; i++) {
    REQUIRE_OK(
        tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, (1 << 20) + 1, 0, &words[i]));
  }
  store_through_hidden_pointer(fixture, words[37], 3);
  CHECK_EQ(layer.exposed_pointers, pointers + 100);
  for (size_t i = 0; i < 100; i++) REQUIRE_OK(tac_memory_free(words[i * 7 % 100]));
  REQUIRE_OK(tac_device_trim(fixture->device));
  store_through_hidden_pointer(fixture, fixture->word, 4);
  CHECK_EQ(layer.exposed_pointers, pointers);
  CHECK_EQ(layer.exposed_lists, 3);
}

TEST_CASE(command, arguments_of_another_kind_are_converted_or_refused) {
  const fixture_t *fixture = fixture_open();
  tac_arg_t args[] = {TAC_KERNELS_VALUE(uint32_t *, fixture->word), TAC_KERNELS_VALUE(uint32_t, 0),
                      TAC_KERNELS_VALUE(uint32_t, 9)};
  const tac_launch_t launch = tac_kernels_launch(fixture->update, 1, args, 3);
  REQUIRE_OK(tac_queue_launch(fixture->queue, &launch, 0, NULL, NULL));
  CHECK_EQ(fixture_read(fixture, fixture->word), 9);

  args[2] = tac_kernels_pointer(fixture->word);
  CHECK_EQ(tac_queue_launch(fixture->queue, &launch, 0, NULL, NULL), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "argument 2 of kernel \"update\"");
  args[0] = tac_kernels_local(8);
  CHECK_EQ(tac_queue_launch(fixture->queue, &launch, 0, NULL, NULL), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "must be a pointer, not local memory");
}

TEST_CASE(command, a_gpu_keeps_one_native_kernel_for_each_set_of_null_arguments) {
  layer.as_gpu = true;
  const fixture_t *fixture = fixture_open();
  long objects[2];
  for (size_t round = 0; round < 2; round++) {
    for (uint32_t which = 0; which < 4; which++)
      CHECK_EQ(fixture_pass_nulls(fixture, which), which);
    REQUIRE_OK(tac_device_trim(fixture->device));
    objects[round] = layer.live_objects;
  }
  CHECK_LE(objects[1], objects[0] + 2);  // The clock may have got its queue and a probe.
}

static void *trim(void *pool) {
  CHECK_EQ(tac_pool_trim(pool, 0), TAC_OK);
  return NULL;
}

// Either would crash NVIDIA's driver.
TEST_CASE(command, a_gpu_frees_nothing_that_a_pending_launch_or_a_native_kernel_was_told_of) {
  layer.as_gpu = true;
  const fixture_t *fixture = fixture_open();
  tac_pool_t *pool = NULL;
  void *memory = NULL;
  void *native = NULL;
  REQUIRE_OK(tac_device_get_pool(fixture->device, TAC_MEMORY_DEVICE, &pool));
  REQUIRE_OK(tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, 4 << 20, 0, &memory));
  REQUIRE_OK(tac_memory_free(memory));
  REQUIRE_OK(tac_queue_get_native(fixture->queue, &native));
  cl_event gate = fixture_block(fixture, native);
  REQUIRE_OK(fixture_update(fixture, fixture->queue, 0, 1, NULL, NULL));
  REQUIRE_OK(tac_kernel_get_native(fixture->update, &native));
  CHECK(layer.exposed_kernel != NULL && layer.exposed_kernel != native);

  pthread_t thread;
  REQUIRE_EQ(pthread_create(&thread, NULL, trim, pool), 0);
  nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);  // Time for a free that does not wait.
  CHECK_EQ(layer.svm_frees, 0);
  fixture_unblock(gate, CL_COMPLETE);
  pthread_join(thread, NULL);
  REQUIRE_OK(tac_device_trim(fixture->device));
  CHECK_EQ(layer.svm_frees, 1);
  REQUIRE_OK(tac_pool_release(pool));
}

enum { ROWS = 5000, ROW_BYTES = 39, PITCH = 43, REGION_BYTES = ROWS * PITCH };

TEST_CASE(command, many_rows_take_few_commands) {
  const fixture_t *fixture = fixture_open();
  static uint8_t host[REGION_BYTES];
  uint8_t *packed = NULL;
  uint8_t *spread = NULL;
  REQUIRE_OK(
      tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, sizeof host, 0, (void **)&packed));
  REQUIRE_OK(
      tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, sizeof host, 0, (void **)&spread));
  for (size_t i = 0; i < sizeof host; i++) host[i] = (uint8_t)(i % 251);
  REQUIRE_OK(tac_queue_copy(fixture->queue, packed, host, sizeof host, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_fill(fixture->queue, spread, "-", 1, sizeof host, 0, NULL, NULL));

  // Slices of 50 rows go to the start of each row, and a pattern to three bytes of what is left.
  const tac_copy_t copy = {.struct_size = sizeof copy,
                           .destination = spread,
                           .source = packed + 1,
                           .row_bytes = ROW_BYTES,
                           .rows = 50,
                           .slices = ROWS / 50,
                           .destination_row_pitch = PITCH,
                           .source_slice_pitch = 50 * ROW_BYTES + 2};
  const tac_fill_t fill = {.struct_size = sizeof fill,
                           .destination = spread + ROW_BYTES,
                           .pattern = "abc",
                           .pattern_bytes = 3,
                           .row_bytes = 3,
                           .rows = ROWS,
                           .row_pitch = PITCH};
  REQUIRE_OK(tac_queue_copy_strided(fixture->queue, &copy, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_fill_strided(fixture->queue, &fill, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_copy(fixture->queue, host, spread, sizeof host, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_finish(fixture->queue));
  CHECK_LT(layer.commands, ROWS / 10);
  for (size_t row = 0; row < ROWS; row++) {
    size_t origin = 1 + row * ROW_BYTES + row / 50 * 2;
    for (size_t x = 0; x < ROW_BYTES; x++) REQUIRE_EQ(host[row * PITCH + x], (origin + x) % 251);
    REQUIRE_EQ(memcmp(&host[row * PITCH + ROW_BYTES], "abc-", 4), 0);
  }
  REQUIRE_OK(tac_memory_free(packed));
  REQUIRE_OK(tac_memory_free(spread));
}

TEST_CASE(interop, a_queue_without_profiling_has_order_but_no_times) {
  const fixture_t *fixture = fixture_open();
  cl_command_queue native = fixture_native_queue(fixture, 0);
  tac_queue_t *queue = NULL;
  tac_event_t *tag = NULL;
  tac_times_t times = {.struct_size = sizeof times};
  REQUIRE_OK(tac_queue_wrap(fixture->device, native, NULL, &queue));
  REQUIRE_OK(fixture_update(fixture, queue, 0, 7, NULL, NULL));
  REQUIRE_OK(tac_queue_tag(queue, 0, NULL, &tag));
  REQUIRE_OK(tac_event_wait(1, &tag, FIXTURE_PATIENCE_NS));
  CHECK_EQ(tac_event_get_times(tag, &times), TAC_ERROR_UNAVAILABLE);
  CHECK_EQ(fixture_read(fixture, fixture->word), 7);
  REQUIRE_OK(tac_event_release(tag));
  REQUIRE_OK(tac_queue_release(queue));
  CHECK_EQ(clReleaseCommandQueue(native), CL_SUCCESS);
}

TEST_CASE(interop, an_unflushed_native_event_completes_by_polling) {
  layer.starts_only_when_flushed = true;
  const fixture_t *fixture = fixture_open();
  cl_command_queue queue = fixture_native_queue(fixture, 0);
  const uint32_t value = 11;
  cl_event native = NULL;
  tac_event_t *event = NULL;
  REQUIRE_EQ(clEnqueueSVMMemFill(queue, fixture->word, &value, 4, 4, 0, NULL, &native), CL_SUCCESS);
  REQUIRE_OK(tac_event_wrap(fixture->device, native, &event));
  poll_until_done(event);
  CHECK_EQ(fixture_read(fixture, fixture->word), value);
  CHECK_EQ(clReleaseEvent(native), CL_SUCCESS);
  CHECK_EQ(clReleaseCommandQueue(queue), CL_SUCCESS);
}

TEST_CASE(interop, unfit_native_objects_are_refused) {
  const fixture_t *fixture = fixture_open();
  cl_command_queue unordered =
      fixture_native_queue(fixture, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  tac_queue_t *queue = NULL;
  CHECK_EQ(tac_queue_wrap(fixture->device, unordered, NULL, &queue), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "out of order");
  CHECK_EQ(clReleaseCommandQueue(unordered), CL_SUCCESS);

  cl_context context = clCreateContext(NULL, 1, &fixture->id, NULL, NULL, NULL);
  cl_event foreign = clCreateUserEvent(context, NULL);
  tac_event_t *event = NULL;
  CHECK_EQ(tac_event_wrap(fixture->device, foreign, &event), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "another cl_context");
  cl_mem foreign_buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
  tac_buffer_t *buffer = NULL;
  CHECK_EQ(tac_buffer_wrap(fixture->device, foreign_buffer, &buffer), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "another cl_context");
  clReleaseMemObject(foreign_buffer);
  clSetUserEventStatus(foreign, CL_COMPLETE);
  clReleaseEvent(foreign);
  clReleaseContext(context);
}
