// Each call of the driver fails in turn.
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

// Releases what it makes, whether it succeeds or not.
typedef tac_status_t (*step_t)(const fixture_t *fixture);

static long settle(const fixture_t *fixture) {
  (void)tac_queue_finish(fixture->queue);  // Which may report a command that was held back.
  REQUIRE_OK(tac_device_trim(fixture->device));
  return layer.live_objects;
}

// A failure must name its call, unless the call was optional or was tried again. It must leave
// nothing behind, and the step must work afterwards.
static void fail_each_call(const fixture_t *fixture, step_t step) {
  tac_clock_info_t clock = {.struct_size = sizeof clock};
  REQUIRE_OK(tac_device_get_clock(fixture->device, &clock));
  REQUIRE_OK(step(fixture));
  long objects = settle(fixture);
  int failures = 0;
  // A step that polls makes any number of calls. Past this many they are all polls.
  for (long call = 1; call < 200; call++) {
    layer.failed_call = NULL;
    layer.calls_until_failure = call;
    tac_status_t status = step(fixture);
    bool reached = atomic_exchange(&layer.calls_until_failure, 0) <= 0;
    if (status != TAC_OK) {
      failures++;
      if (!layer.failed_call) REQUIRE_OK(status);
      CHECK_STR_CONTAINS(tac_error_message(), layer.failed_call);
    }
    // The clock keeps the event of its last probe, unless that was what failed.
    CHECK_LE(settle(fixture), objects);
    if (!reached) break;
  }
  CHECK_LT(0, failures);
  REQUIRE_OK(step(fixture));
}

static tac_status_t build_and_reload(const fixture_t *fixture) {
  tac_program_t *program = NULL;
  tac_program_t *reloaded = NULL;
  tac_program_desc_t desc = {.struct_size = sizeof desc, .format = TAC_IMAGE_NATIVE};
  tac_status_t status = fixture_build(fixture->device, "kernel void nothing(void) {}", 0, &program);
  if (status == TAC_OK) status = tac_program_get_binary(program, &desc.image, &desc.image_bytes);
  if (status == TAC_OK) status = tac_program_build(fixture->device, &desc, &reloaded);
  tac_program_release(reloaded);
  tac_program_release(program);
  return status;
}

static tac_status_t compile_and_link(const fixture_t *fixture) {
  tac_program_t *object = NULL;
  tac_program_t *program = NULL;
  tac_status_t status = fixture_build(fixture->device, "kernel void nothing(void) {}",
                                      TAC_PROGRAM_COMPILE_ONLY, &object);
  if (status == TAC_OK) status = tac_program_link(1, &object, NULL, &program);
  tac_program_release(program);
  tac_program_release(object);
  return status;
}

static tac_status_t wrap_everything(const fixture_t *fixture) {
  void *queue = NULL;
  void *program = NULL;
  void *kernel = NULL;
  tac_queue_t *wrapped_queue = NULL;
  tac_program_t *wrapped_program = NULL;
  tac_kernel_t *wrapped_kernel = NULL;
  REQUIRE_OK(tac_program_get_native(fixture->program, &program));
  REQUIRE_OK(tac_kernel_get_native(fixture->update, &kernel));
  tac_status_t status = tac_queue_get_native(fixture->queue, &queue);
  if (status == TAC_OK) status = tac_queue_wrap(fixture->device, queue, NULL, &wrapped_queue);
  if (status == TAC_OK) status = tac_program_wrap(fixture->device, program, &wrapped_program);
  if (status == TAC_OK)
    status = tac_kernel_wrap(wrapped_program, kernel, "update", &wrapped_kernel);
  tac_kernel_release(wrapped_kernel);
  tac_program_release(wrapped_program);
  tac_queue_release(wrapped_queue);
  return status;
}

static tac_status_t make_kernel_and_launch(const fixture_t *fixture) {
  fixture_t own = *fixture;
  own.update = NULL;
  tac_status_t status = tac_kernel_create(fixture->program, "update", &own.update);
  if (status == TAC_OK) status = fixture_update(&own, fixture->queue, 1, 1, NULL, NULL);
  tac_kernel_release(own.update);
  return status;
}

// Commands of several native ones, a wait between two queues, and a lane's change of queue.
static tac_status_t transfer(const fixture_t *fixture) {
  static uint8_t host[4];
  uint8_t *memory = (uint8_t *)fixture->word;
  tac_queue_t *other = NULL;
  tac_event_t *filled = NULL;
  tac_event_t *tag = NULL;
  tac_status_t status = tac_queue_create(fixture->device, NULL, &other);
  if (status == TAC_OK) status = tac_queue_fill(other, memory, "abc", 3, 3, 0, NULL, &filled);
  if (status == TAC_OK) status = tac_queue_tag(fixture->queue, 1, &filled, &tag);
  if (status == TAC_OK) status = tac_queue_copy(fixture->queue, host, memory, 3, 0, NULL, NULL);
  if (status == TAC_OK) status = tac_queue_finish(fixture->queue);
  if (status == TAC_OK) CHECK_EQ(memcmp(host, "abc", 3), 0);
  if (status == TAC_OK) status = tac_queue_get_native(other, &(void *){NULL});
  tac_event_release(tag);
  tac_event_release(filled);
  tac_queue_release(other);
  return status;
}

// A buffer over a pointer, wrapped again, and a part of that.
static tac_status_t use_buffers(const fixture_t *fixture) {
  enum { BYTES = 1024, HALF = BYTES / 2 };
  static char *memory;
  if (!memory)
    REQUIRE_OK(tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, BYTES, 0, (void **)&memory));
  tac_buffer_t *buffers[3] = {0};
  void *native = NULL;
  void *pointer = NULL;
  size_t bytes = 0;
  fixture_t own = *fixture;
  tac_status_t status = tac_buffer_create(fixture->device, memory, BYTES, &buffers[0]);
  if (status == TAC_OK) status = tac_buffer_get_native(buffers[0], &native);
  if (status == TAC_OK) status = tac_buffer_wrap(fixture->device, native, &buffers[1]);
  if (status == TAC_OK) status = tac_buffer_get_memory(buffers[1], &pointer, &bytes);
  if (status == TAC_OK) own.word = (uint32_t *)pointer + HALF / sizeof(uint32_t);
  if (status == TAC_OK) status = tac_buffer_create(fixture->device, own.word, HALF, &buffers[2]);
  if (status == TAC_OK) status = fixture_update(&own, fixture->queue, 0, 1, NULL, NULL);
  if (status == TAC_OK)
    status = tac_queue_copy(fixture->queue, pointer, own.word, 4, 0, NULL, NULL);
  if (status == TAC_OK) status = tac_queue_finish(fixture->queue);
  for (size_t i = 3; i-- > 0;) tac_buffer_release(buffers[i]);
  return status;
}

// The loader's pool tries again.
TEST_CASE(fault, in_an_allocation) {
  const fixture_t *fixture = fixture_open();
  long objects = settle(fixture);
  void *memory = NULL;
  layer.calls_until_failure = 1;
  REQUIRE_OK(tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, 64 << 20, 0, &memory));
  CHECK_STR_EQ(layer.failed_call, "clSVMAlloc");
  REQUIRE_OK(tac_memory_free(memory));
  CHECK_LE(settle(fixture), objects);
}

TEST_CASE(fault, in_buffers) {
  fail_each_call(fixture_open(), use_buffers);
}

TEST_CASE(fault, in_kernels) {
  const fixture_t *fixture = fixture_open();
  fail_each_call(fixture, make_kernel_and_launch);
  fail_each_call(fixture, wrap_everything);
}

TEST_CASE(fault, in_programs) {
  const fixture_t *fixture = fixture_open();
  fail_each_call(fixture, build_and_reload);
  fail_each_call(fixture, compile_and_link);
}

TEST_CASE(fault, in_transfers) {
  fail_each_call(fixture_open(), transfer);
}

TEST_CASE(fault, in_calibration) {
  layer.timer = TIMER_FAILS;
  layer.clock_offset_ns = INT64_C(1) << 50;
  const fixture_t *fixture = fixture_open();
  for (long call = 1; call < 30; call++) {
    tac_clock_info_t clock = {.struct_size = sizeof clock};
    layer.calls_until_failure = call;
    if (tac_device_get_clock(fixture->device, &clock) != TAC_OK) {
      CHECK_STR_CONTAINS(tac_error_message(), "CL_OUT_OF_RESOURCES");
    }
  }
  layer.calls_until_failure = 0;
  tac_times_t times = fixture_take_times(fixture_spin(fixture, fixture->queue));
  CHECK_LE(times.shift_ns, times.uncertainty_ns);
}

enum { SURVIVED = 10, FAILED_WITH_REASON, CALL_NOT_REACHED, MISBEHAVED };

// Lists the devices and opens one, as a process does once.
static int start_up(long failing_call) {
  uint32_t count = 0;
  tac_device_t *device = NULL;
  tac_native_device_t native = {.struct_size = sizeof native};
  layer.calls_until_failure = failing_call;
  if (tac_device_list("opencl:*", 1, &device, &count) != TAC_OK) return MISBEHAVED;
  if (count == 0) {
    return strstr(fixture_unavailable_reason(), layer.failed_call) ? FAILED_WITH_REASON
                                                                   : MISBEHAVED;
  }
  if (tac_device_get_native(device, &native) == TAC_OK) {
    return layer.failed_call ? SURVIVED : CALL_NOT_REACHED;
  }
  bool named = strstr(tac_error_message(), layer.failed_call);
  return named && tac_device_get_native(device, &native) == TAC_OK ? FAILED_WITH_REASON
                                                                   : MISBEHAVED;
}

TEST_CASE(fault, in_start_up) {
  // Loads the runtime once for all the children. It starts no thread until asked for devices.
  cl_uint platforms = 0;
  REQUIRE_EQ(clGetPlatformIDs(0, NULL, &platforms), CL_SUCCESS);
  int failures = 0;
  for (long call = 1;; call++) {
    int status = 0;
    pid_t child = fork();
    if (child == 0) _exit(start_up(call));
    REQUIRE_EQ(waitpid(child, &status, 0), child);
    int outcome = WIFEXITED(status) ? WEXITSTATUS(status) : MISBEHAVED;
    if (outcome == CALL_NOT_REACHED) break;
    if (outcome != SURVIVED && outcome != FAILED_WITH_REASON) {
      FAIL_CHECK("with call %ld failing, the wait status was %#x", call, (unsigned)status);
      break;
    }
    failures += outcome == FAILED_WITH_REASON;
  }
  CHECK_LT(20, failures);
}
