// Buffer objects as pointers, and pointers as buffer objects.
#include "fixture.h"

// PART is aligned for a sub-buffer on any device.
enum { WORDS = 4096, BYTES = WORDS * sizeof(uint32_t), PART = 1024 };

typedef struct {
  cl_mem native;
  tac_buffer_t *buffer;
  uint32_t *words;
} wrapped_t;

// Takes over the caller's reference.
static wrapped_t wrap(const fixture_t *fixture, cl_mem native, size_t expected_bytes) {
  wrapped_t wrapped = {.native = native};
  size_t bytes = 0;
  REQUIRE_OK(tac_buffer_wrap(fixture->device, native, &wrapped.buffer));
  CHECK_EQ(clReleaseMemObject(native), CL_SUCCESS);
  REQUIRE_OK(tac_buffer_get_memory(wrapped.buffer, (void **)&wrapped.words, &bytes));
  CHECK_EQ(bytes, expected_bytes);
  return wrapped;
}

// Each word holds its index.
static wrapped_t wrap_counting(const fixture_t *fixture) {
  static uint32_t counting[WORDS];
  for (uint32_t i = 0; i < WORDS; i++) counting[i] = i;
  return wrap(fixture,
              clCreateBuffer(fixture->context, CL_MEM_COPY_HOST_PTR, BYTES, counting, NULL), BYTES);
}

static uint32_t read_natively(const fixture_t *fixture, cl_mem native, size_t index) {
  void *queue = NULL;
  uint32_t value = 0;
  REQUIRE_OK(tac_queue_get_native(fixture->queue, &queue));
  CHECK_EQ(clEnqueueReadBuffer(queue, native, CL_TRUE, index * sizeof value, sizeof value, &value,
                               0, NULL, NULL),
           CL_SUCCESS);
  return value;
}

static tac_status_t update(const fixture_t *fixture, uint32_t *word, uint32_t a, uint32_t b) {
  fixture_t own = *fixture;
  own.word = word;
  return fixture_update(&own, fixture->queue, a, b, NULL, NULL);
}

TEST_CASE(buffer, wrapped_is_a_kernel_argument_at_its_start_and_inside) {
  const fixture_t *fixture = fixture_shared();
  wrapped_t wrapped = wrap_counting(fixture);
  REQUIRE_OK(update(fixture, wrapped.words, 1, 5));
  for (size_t round = 0; round < 2; round++) {
    REQUIRE_OK(update(fixture, wrapped.words + PART, 2, 0));
    REQUIRE_OK(update(fixture, wrapped.words + 2 * PART, 1, 1));
  }
  CHECK_EQ(read_natively(fixture, wrapped.native, 0), 5);
  CHECK_EQ(read_natively(fixture, wrapped.native, PART), 4 * PART);
  CHECK_EQ(read_natively(fixture, wrapped.native, 2 * PART), 2 * PART + 2);

  const cl_buffer_region region = {PART * sizeof(uint32_t), BYTES / 2};
  wrapped_t part = wrap(
      fixture, clCreateSubBuffer(wrapped.native, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL),
      region.size);
  REQUIRE_OK(update(fixture, part.words + PART, 0, 9));
  REQUIRE_OK(tac_buffer_release(part.buffer));
  CHECK_EQ(read_natively(fixture, wrapped.native, 2 * PART), 9);
  REQUIRE_OK(tac_buffer_release(wrapped.buffer));
}

TEST_CASE(buffer, wrapped_works_in_copies_and_fills) {
  const fixture_t *fixture = fixture_shared();
  tac_queue_t *queue = fixture->queue;
  wrapped_t first = wrap_counting(fixture);
  wrapped_t second = wrap_counting(fixture);
  const uint32_t values[] = {70, 71, 72};
  REQUIRE_OK(tac_queue_copy(queue, second.words + 1, first.words + 100, 4, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_copy(queue, second.words + 2, values, 4, 0, NULL, NULL));
  uint32_t *svm = clSVMAlloc(fixture->context, CL_MEM_READ_WRITE, 4, 0);
  uint32_t *const between[] = {fixture->word, svm};
  for (size_t i = 0; i < 2; i++) {
    REQUIRE_OK(tac_queue_copy(queue, between[i], second.words + 3, 4, 0, NULL, NULL));
    REQUIRE_OK(update(fixture, between[i], 10, 1));
    REQUIRE_OK(tac_queue_copy(queue, second.words + 3, between[i], 4, 0, NULL, NULL));
  }
  REQUIRE_OK(tac_queue_fill(queue, second.words + 4, &values[1], 4, 8, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_fill(queue, second.words + 7, values, 12, 24, 0, NULL, NULL));
  const uint32_t expected[] = {0, 100, 70, 311, 71, 71, 6, 70, 71, 72, 70, 71, 72, 13};
  for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
    CHECK_EQ(fixture_read(fixture, second.words + i), expected[i]);
  }

  clSVMFree(fixture->context, svm);

  // So many short rows would go to a kernel, which cannot take a buffer at such an offset.
  const tac_copy_t rows = {.struct_size = sizeof rows,
                           .destination = first.words + 1,
                           .source = second.words + 1001,
                           .row_bytes = 4,
                           .rows = 300,
                           .slices = 1,
                           .destination_row_pitch = 8};
  REQUIRE_OK(tac_queue_copy_strided(queue, &rows, 0, NULL, NULL));
  CHECK_EQ(read_natively(fixture, first.native, 598), 598);
  CHECK_EQ(read_natively(fixture, first.native, 599), 1300);
  REQUIRE_OK(tac_buffer_release(first.buffer));
  REQUIRE_OK(tac_buffer_release(second.buffer));
}

TEST_CASE(buffer, wrapped_is_device_memory_with_bounds) {
  const fixture_t *fixture = fixture_shared();
  wrapped_t wrapped = wrap_counting(fixture);
  uint32_t *last = wrapped.words + WORDS - 1;
  tac_memory_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_device_get_memory_info(fixture->device, last, &info));
  CHECK_EQ(info.kind, TAC_MEMORY_DEVICE);
  CHECK(info.base == wrapped.words && info.bytes == BYTES && info.device == fixture->device);
  CHECK_EQ(fixture_read(fixture, last), WORDS - 1);
  CHECK_EQ(tac_queue_fill(fixture->queue, last, "a", 1, 5, 0, NULL, NULL),
           TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "past the end");
  CHECK_EQ(update(fixture, last, 0, 0), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "not aligned");
  REQUIRE_OK(tac_buffer_release(wrapped.buffer));
}

TEST_CASE(buffer, outlives_its_release_for_a_command_that_is_held_back) {
  const fixture_t *fixture = fixture_shared();
  wrapped_t wrapped = wrap_counting(fixture);
  tac_event_t *gate = NULL;
  REQUIRE_OK(tac_event_create(&gate));
  REQUIRE_OK(tac_queue_copy(fixture->queue, fixture->word, wrapped.words + 33, 4, 1, &gate, NULL));
  REQUIRE_OK(tac_buffer_retain(wrapped.buffer));
  REQUIRE_OK(tac_buffer_release(wrapped.buffer));
  REQUIRE_OK(tac_buffer_release(wrapped.buffer));
  REQUIRE_OK(tac_event_signal(gate, TAC_OK));
  REQUIRE_OK(tac_event_release(gate));
  CHECK_EQ(fixture_read(fixture, fixture->word), 33);
}

static void check_shares_storage(const fixture_t *fixture, uint32_t *words) {
  tac_buffer_t *buffer = NULL;
  void *native = NULL;
  void *queue = NULL;
  const uint32_t value = 20;
  REQUIRE_OK(tac_buffer_create(fixture->device, words, BYTES / 2, &buffer));
  REQUIRE_OK(tac_buffer_get_native(buffer, &native));
  REQUIRE_OK(tac_queue_get_native(fixture->queue, &queue));
  CHECK_EQ(clEnqueueFillBuffer(queue, native, &value, 4, 0, BYTES / 2, 0, NULL, NULL), CL_SUCCESS);
  REQUIRE_OK(update(fixture, words, 2, 2));
  CHECK_EQ(fixture_read(fixture, words + WORDS / 2 - 1), 20);
  CHECK_EQ(read_natively(fixture, native, 0), 42);
  REQUIRE_OK(tac_buffer_release(buffer));
}

TEST_CASE(buffer, made_over_a_pointer_is_the_same_memory) {
  const fixture_t *fixture = fixture_shared();
  uint32_t *words = NULL;
  REQUIRE_OK(tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, BYTES, 0, (void **)&words));
  check_shares_storage(fixture, words);
  check_shares_storage(fixture, words + PART);
  wrapped_t wrapped = wrap_counting(fixture);
  check_shares_storage(fixture, wrapped.words + PART);
  REQUIRE_OK(tac_buffer_release(wrapped.buffer));

  tac_buffer_t *buffer = NULL;
  CHECK_EQ(tac_buffer_create(fixture->device, words + 1, BYTES, &buffer),
           TAC_ERROR_INVALID_ARGUMENT);
  CHECK_EQ(tac_buffer_create(fixture->device, words, 0, &buffer), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_EQ(tac_buffer_wrap(fixture->device, NULL, &buffer), TAC_ERROR_INVALID_ARGUMENT);
  tac_device_t *host = NULL;
  REQUIRE_OK(tac_device_get_best("host:*", &host));
  CHECK_EQ(tac_buffer_create(host, words, BYTES, &buffer), TAC_ERROR_UNSUPPORTED);
  REQUIRE_OK(tac_memory_free(words));
}
