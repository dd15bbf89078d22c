// The program's own OpenCL work, events, kernels and memory, beside those of Tactus.
#include <CL/cl_ext.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "fixture.h"

static tac_queue_t *make_queue(const fixture_t *fixture, uint32_t flags) {
  const tac_queue_desc_t desc = {.struct_size = sizeof desc, .flags = flags};
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, &desc, &queue));
  return queue;
}

// Time for work that ought to be held up to show that it is not.
static void give_work_a_chance(void) {
  nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

// ---- Native commands ----

typedef struct {
  const fixture_t *fixture;
  uint32_t *destination;
  void *queue;
  cl_event gate;
} native_copy_t;

static tac_status_t copy_behind_gate(const tac_native_target_t *target, void *user_data) {
  native_copy_t *copy = user_data;
  copy->queue = target->queue;
  copy->gate = fixture_block(copy->fixture, target->queue);
  cl_int error = clEnqueueSVMMemcpy(target->queue, CL_FALSE, copy->destination, copy->fixture->word,
                                    sizeof(uint32_t), 0, NULL, NULL);
  return error == CL_SUCCESS ? TAC_OK : TAC_ERROR_DRIVER;
}

static void check_native_command(uint32_t flags) {
  const fixture_t *fixture = fixture_shared();
  tac_queue_t *queue = make_queue(fixture, flags);
  tac_queue_t *other = make_queue(fixture, 0);
  native_copy_t copy = {.fixture = fixture};
  REQUIRE_OK(
      tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, 4, 0, (void **)&copy.destination));
  const tac_native_command_t command = {
      .struct_size = sizeof command, .function = copy_behind_gate, .user_data = &copy};
  void *native = NULL;
  tac_event_t *stored = NULL;
  tac_event_t *event = NULL;
  REQUIRE_OK(tac_queue_get_native(other, &native));
  cl_event first_gate = fixture_block(fixture, native);
  REQUIRE_OK(fixture_update(fixture, other, 0, 30 + flags, NULL, &stored));
  REQUIRE_OK(tac_queue_native_command(queue, &command, 1, &stored, &event));
  REQUIRE(copy.gate != NULL);
  fixture_unblock(copy.gate, CL_COMPLETE);
  REQUIRE_OK(tac_queue_flush(queue));
  give_work_a_chance();
  CHECK_EQ(tac_event_query(event), TAC_NOT_READY);
  fixture_unblock(first_gate, CL_COMPLETE);
  REQUIRE_OK(fixture_take_result(event));
  REQUIRE_OK(tac_event_release(stored));
  CHECK_EQ(fixture_read(fixture, copy.destination), 30 + flags);

  REQUIRE_OK(tac_queue_native_command(queue, &command, 0, NULL, &event));
  CHECK_EQ(tac_event_query(event), TAC_NOT_READY);
  give_work_a_chance();
  CHECK_EQ(tac_event_query(event), TAC_NOT_READY);
  uint64_t opened_ns = tac_time_now_ns();
  fixture_unblock(copy.gate, CL_COMPLETE);
  if (flags & TAC_QUEUE_PROFILING) {
    tac_times_t times = fixture_take_times(event);
    CHECK_LT(times.start_ns, times.end_ns);
    CHECK_LE(opened_ns, times.end_ns + times.uncertainty_ns);
  } else {
    REQUIRE_OK(fixture_take_result(event));
  }
  REQUIRE_OK(tac_queue_get_native(queue, &native));
  CHECK(native == copy.queue);
  REQUIRE_OK(tac_memory_free(copy.destination));
  REQUIRE_OK(tac_queue_release(other));
  REQUIRE_OK(tac_queue_release(queue));
}

TEST_CASE(native, commands_follow_their_waits_and_end_with_their_work) {
  check_native_command(0);
  check_native_command(TAC_QUEUE_PROFILING);
}

static tac_status_t refuse(const tac_native_target_t *target, void *user_data) {
  (void)target;
  (void)user_data;
  return TAC_ERROR_LIMIT;
}

TEST_CASE(native, a_function_that_fails_does_not_wait_for_the_queue) {
  const fixture_t *fixture = fixture_shared();
  const tac_native_command_t command = {.struct_size = sizeof command, .function = refuse};
  void *native = NULL;
  tac_event_t *event = NULL;
  REQUIRE_OK(tac_queue_get_native(fixture->queue, &native));
  cl_event gate = fixture_block(fixture, native);
  CHECK_EQ(tac_queue_native_command(fixture->queue, &command, 0, NULL, &event), TAC_ERROR_LIMIT);
  fixture_unblock(gate, CL_COMPLETE);
  REQUIRE_OK(tac_queue_finish(fixture->queue));
}

// ---- Queues and events ----

static bool is_idle(tac_queue_t *queue) {
  bool idle = false;
  REQUIRE_OK(tac_queue_is_idle(queue, &idle));
  return idle;
}

TEST_CASE(native, work_keeps_a_queue_from_being_idle) {
  const fixture_t *fixture = fixture_shared();
  cl_command_queue native = fixture_native_queue(fixture, 0);
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_wrap(fixture->device, native, NULL, &queue));
  CHECK_EQ(clReleaseCommandQueue(native), CL_SUCCESS);  // The adapter has a reference of its own.
  for (int round = 0; round < 3; round++) {
    cl_event gate = fixture_block(fixture, native);
    CHECK(!is_idle(queue));
    CHECK(!is_idle(queue));
    fixture_unblock(gate, CL_COMPLETE);
    CHECK_EQ(clFinish(native), CL_SUCCESS);  // Which ends what those queries have left there.
  }
  uint64_t deadline_ns = tac_time_now_ns() + FIXTURE_PATIENCE_NS;
  while (!is_idle(queue)) REQUIRE_LT(tac_time_now_ns(), deadline_ns);
  REQUIRE_OK(tac_queue_release(queue));
}

static void check_user_event(cl_int result, bool ends_first) {
  const fixture_t *fixture = fixture_shared();
  tac_queue_t *queue = make_queue(fixture, 0);
  cl_event native = clCreateUserEvent(fixture->context, NULL);
  tac_event_t *wrapped = NULL;
  tac_event_t *dependent = NULL;
  tac_event_t *marker = NULL;
  tac_event_t *later = NULL;
  REQUIRE_OK(tac_event_wrap(fixture->device, native, &wrapped));
  if (ends_first) fixture_unblock(native, result);
  REQUIRE_OK(fixture_update(fixture, queue, 0, 1, NULL, NULL));
  REQUIRE_OK(fixture_update(fixture, queue, 10, 2, wrapped, &dependent));
  REQUIRE_OK(tac_queue_marker(queue, 1, &wrapped, &marker));
  REQUIRE_OK(fixture_update(fixture, queue, 10, 3, NULL, &later));
  if (!ends_first) {
    CHECK_EQ(tac_event_query(later), TAC_NOT_READY);
    fixture_unblock(native, result);
  }

  bool fails = result != CL_COMPLETE;
  CHECK_EQ(fixture_take_result(later), TAC_OK);
  CHECK_EQ(fixture_take_result(marker), fails ? TAC_ERROR_CANCELLED : TAC_OK);
  CHECK_EQ(fixture_take_result(dependent), fails ? TAC_ERROR_CANCELLED : TAC_OK);
  CHECK_EQ(fixture_take_result(wrapped), fails ? TAC_ERROR_DRIVER : TAC_OK);
  CHECK_EQ(fixture_read(fixture, fixture->word), fails ? 13 : 123);
  REQUIRE_OK(tac_queue_release(queue));
}

TEST_CASE(native, a_user_event_holds_up_what_waits_for_it) {
  check_user_event(CL_COMPLETE, false);
  check_user_event(CL_COMPLETE, true);
}

TEST_CASE(native, a_user_event_that_fails_cancels_only_what_waits_for_it) {
  check_user_event(CL_OUT_OF_RESOURCES, false);
  check_user_event(CL_OUT_OF_RESOURCES, true);
}

// ---- Kernels ----

TEST_CASE(native, a_kernel_is_wrapped_with_its_name_and_program) {
  const fixture_t *fixture = fixture_shared();
  void *program = NULL;
  REQUIRE_OK(tac_program_get_native(fixture->program, &program));
  cl_kernel native = clCreateKernel(program, "update", NULL);
  fixture_t own = *fixture;
  REQUIRE_OK(tac_device_wrap_kernel(fixture->device, native, &own.update));
  CHECK_EQ(clReleaseKernel(native), CL_SUCCESS);
  tac_kernel_info_t info = {.struct_size = sizeof info};
  void *its_program = NULL;
  REQUIRE_OK(tac_kernel_get_info(own.update, &info));
  REQUIRE_OK(tac_program_get_native(info.program, &its_program));
  CHECK_STR_EQ(info.name, "update");
  CHECK(its_program == program);
  REQUIRE_OK(fixture_update(&own, fixture->queue, 0, 42, NULL, NULL));
  REQUIRE_OK(tac_kernel_release(own.update));
  CHECK_EQ(fixture_read(fixture, fixture->word), 42);
}

TEST_CASE(native, any_pointer_argument_may_be_null_at_any_launch) {
  const fixture_t *fixture = fixture_shared();
  for (uint32_t round = 0; round < 8; round++)
    CHECK_EQ(fixture_pass_nulls(fixture, round % 4), round % 4);
}

TEST_CASE(native, a_cpu_takes_more_bytes_of_arguments_than_its_driver_says) {
  enum { WORDS = (TAC_MAX_ARG_BYTES - sizeof(void *)) / sizeof(uint32_t) };
  const fixture_t *fixture = fixture_shared();
  if (fixture->info.type != TAC_DEVICE_CPU) SKIP("a GPU's limit is real");
  char source[256];
  snprintf(source, sizeof source,
           "typedef struct { uint words[%d]; } block;\n"
           "kernel void sum(global uint *out, block in) {\n"
           "  *out = 0;\n"
           "  for (int i = 0; i < %d; i++) *out += in.words[i];\n"
           "}\n",
           WORDS, WORDS);
  static uint32_t words[WORDS];
  for (uint32_t i = 0; i < WORDS; i++) words[i] = i;
  tac_program_t *program = NULL;
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(fixture_build(fixture->device, source, 0, &program));
  REQUIRE_OK(tac_kernel_create(program, "sum", &kernel));
  const tac_arg_t args[] = {tac_kernels_pointer(fixture->word),
                            {TAC_ARG_VALUE, sizeof words, words}};
  const tac_launch_t launch = tac_kernels_launch(kernel, 1, args, 2);
  REQUIRE_OK(tac_queue_launch(fixture->queue, &launch, 0, NULL, NULL));
  CHECK_EQ(fixture_read(fixture, fixture->word), WORDS * (WORDS - 1) / 2);
  REQUIRE_OK(tac_kernel_release(kernel));
  REQUIRE_OK(tac_program_release(program));
}

// ---- Memory ----

enum { ROWS = 300, FOREIGN_BYTES = ROWS * 16 };

// Every fill and copy, with a kernel in between. Each row of 16 bytes ends up the same.
static void check_transfers(const fixture_t *fixture, char *memory) {
  static char host[FOREIGN_BYTES];
  tac_queue_t *queue = fixture->queue;
  const tac_fill_t fill = {.struct_size = sizeof fill,
                           .destination = memory + 1,
                           .pattern = "abc",
                           .pattern_bytes = 3,
                           .row_bytes = 6,
                           .rows = ROWS,
                           .row_pitch = 16};
  const tac_copy_t copy = {.struct_size = sizeof copy,
                           .destination = memory + 9,
                           .source = memory + 2,
                           .row_bytes = 5,
                           .rows = ROWS,
                           .slices = 1,
                           .destination_row_pitch = 16,
                           .source_row_pitch = 16};
  REQUIRE_OK(tac_queue_fill(queue, memory, "-.", 2, FOREIGN_BYTES, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_fill_strided(queue, &fill, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_copy_strided(queue, &copy, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_copy(queue, host, memory, sizeof host, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_finish(queue));
  for (size_t row = 0; row < ROWS; row++)
    REQUIRE_EQ(memcmp(&host[row * 16], "-abcabc.-bcabc-.", 16), 0);

  fixture_t own = *fixture;
  own.word = (uint32_t *)memory + 1;
  REQUIRE_OK(fixture_update(fixture, queue, 0, 6, NULL, NULL));
  REQUIRE_OK(tac_queue_copy(queue, own.word, fixture->word, 4, 0, NULL, NULL));
  REQUIRE_OK(fixture_update(&own, queue, 7, 0, NULL, NULL));
  CHECK_EQ(fixture_read(fixture, own.word), 42);
}

TEST_CASE(native, svm_works_in_every_transfer) {
  const fixture_t *fixture = fixture_shared();
  char *memory = clSVMAlloc(fixture->context, CL_MEM_READ_WRITE, FOREIGN_BYTES, 0);
  REQUIRE(memory != NULL);
  check_transfers(fixture, memory);
  clSVMFree(fixture->context, memory);
}

#define FIND(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(native.platform, #name))

TEST_CASE(native, usm_is_recognised_and_works_in_every_transfer) {
  const fixture_t *fixture = fixture_shared();
  if (!strstr(fixture->info.extensions, "cl_intel_unified_shared_memory")) SKIP("it has no USM");
  tac_native_device_t native = {.struct_size = sizeof native};
  REQUIRE_OK(tac_device_get_native(fixture->device, &native));
  cl_context context = fixture->context;
  char *const memory[] = {
      [TAC_MEMORY_DEVICE] =
          FIND(clDeviceMemAllocINTEL)(context, fixture->id, NULL, FOREIGN_BYTES, 0, NULL),
      [TAC_MEMORY_HOST] = FIND(clHostMemAllocINTEL)(context, NULL, FOREIGN_BYTES, 0, NULL),
      [TAC_MEMORY_SHARED] =
          FIND(clSharedMemAllocINTEL)(context, fixture->id, NULL, FOREIGN_BYTES, 0, NULL)};
  tac_memory_info_t info = {.struct_size = sizeof info};
  for (int kind = TAC_MEMORY_DEVICE; kind <= TAC_MEMORY_SHARED; kind++) {
    REQUIRE_OK(tac_device_get_memory_info(fixture->device, memory[kind] + 100, &info));
    CHECK_EQ(info.kind, kind);
    CHECK(info.base == memory[kind] && info.bytes == FOREIGN_BYTES &&
          info.device == fixture->device);
    check_transfers(fixture, memory[kind]);
    CHECK_EQ(FIND(clMemFreeINTEL)(context, memory[kind]), CL_SUCCESS);
  }
  REQUIRE_OK(tac_device_get_memory_info(fixture->device, &info, &info));
  CHECK_EQ(info.kind, TAC_MEMORY_UNKNOWN);
}
