// What the host adapter promises beyond the conformance suite, checked from the loader's place.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "conformance/kernels/kernels.h"
#include "files.h"
#include "harness.h"
#include "tactus/adapter.h"

static atomic_uint allocations, threads;

#define COUNT_CALLS(counter, result, name, parameters, arguments) \
  result __real_##name parameters;                                \
  result __wrap_##name parameters {                               \
    (counter)++;                                                  \
    return __real_##name arguments;                               \
  }
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
COUNT_CALLS(allocations, void *, malloc, (size_t a), (a))
COUNT_CALLS(allocations, void *, calloc, (size_t a, size_t b), (a, b))
COUNT_CALLS(allocations, int, posix_memalign, (void **a, size_t b, size_t c), (a, b, c))
COUNT_CALLS(allocations, void *, mmap, (void *a, size_t b, int c, int d, int e, off_t f),
            (a, b, c, d, e, f))
COUNT_CALLS(threads, int, pthread_create,
            (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d), (a, b, c, d))
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

static const tac_adapter_t *adapter;
static tac_adapter_device_t *device;
static tac_adapter_kernel_t *gate_kernel, *update_kernel;

static tac_status_t fail(tac_status_t status, int64_t code, const char *format, ...) {
  (void)code, (void)format;
  return status;
}

static void log_line(const char *format, ...) {
  FAIL_CHECK("the adapter logged: %s", format);
}

static uint64_t time_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void open_adapter(void) {
  static const tac_adapter_loader_t loader = {sizeof loader, TAC_ADAPTER_ABI_VERSION, fail,
                                              log_line, time_now_ns};
  static tac_adapter_program_desc_t program;
  const tac_adapter_device_desc_t *const *devices = NULL;
  uint32_t count = 0;
  adapter = tac_adapter_handshake(&loader);
  REQUIRE_EQ(adapter->enumerate(&devices, &count), TAC_OK);
  device = devices[0]->device;
  file_t image = file_read(SUITE);
  tac_program_desc_t desc = {
      .struct_size = sizeof desc, .image = image.data, .image_bytes = image.bytes};
  REQUIRE_EQ(adapter->program_build(device, &desc, &program), TAC_OK);
  free(image.data);
  tac_adapter_kernel_desc_t kernel = {0};
  REQUIRE_EQ(adapter->kernel_create(program.program, "gate", NULL, &kernel), TAC_OK);
  gate_kernel = kernel.kernel;
  REQUIRE_EQ(adapter->kernel_create(program.program, "update", NULL, &kernel), TAC_OK);
  update_kernel = kernel.kernel;
}

static tac_adapter_lane_t *new_lane(void) {
  if (!adapter) open_adapter();
  tac_adapter_lane_t *lane = NULL;
  void *native = NULL;
  REQUIRE_EQ(adapter->lane_create(device, &(tac_adapter_lane_desc_t){0}, &lane, &native), TAC_OK);
  return lane;
}

static void finish(tac_adapter_lane_t *lane) {
  while (adapter->lane_query(lane) == TAC_NOT_READY) usleep(100);
}

static void destroy(tac_adapter_lane_t *lane) {
  finish(lane);
  adapter->lane_destroy(lane);
}

// Launches `items` work-groups of one item, with three arguments.
static tac_status_t launch(tac_adapter_lane_t *lane, tac_adapter_kernel_t *kernel, uint64_t items,
                           const tac_arg_t *args, tac_adapter_submit_t submit) {
  submit.command = &(tac_adapter_command_t){.kind = TAC_COMMAND_LAUNCH,
                                            .as.launch = {.kernel = kernel,
                                                          .args = args,
                                                          .arg_count = 3,
                                                          .dimensions = 1,
                                                          .global_size = {items, 1, 1},
                                                          .local_size = {1, 1, 1}}};
  return adapter->submit(lane, &submit);
}

static void update(tac_adapter_lane_t *lane, uint32_t *x, uint64_t items, uint32_t b,
                   tac_adapter_submit_t submit) {
  tac_arg_t args[] = {tac_kernels_pointer(x), TAC_KERNELS_VALUE(uint32_t, 3),
                      TAC_KERNELS_VALUE(uint32_t, b)};
  REQUIRE_EQ(launch(lane, update_kernel, items, args, submit), TAC_OK);
}

static const tac_adapter_submit_t plain = {0};

// Returns once the kernel is running.
static void shut(tac_adapter_lane_t *lane, kernel_gate *gate, tac_adapter_event_t *signal) {
  tac_arg_t args[] = {tac_kernels_pointer(gate), tac_kernels_pointer(NULL),
                      TAC_KERNELS_VALUE(uint32_t, 0)};
  REQUIRE_EQ(launch(lane, gate_kernel, 1, args, (tac_adapter_submit_t){.signal = signal}), TAC_OK);
  while (!__atomic_load_n(&gate->started, __ATOMIC_ACQUIRE)) usleep(100);
}

static void open_gate(kernel_gate *gate) {
  __atomic_store_n(&gate->open, 1, __ATOMIC_RELEASE);
}

TEST_CASE(host_lane, ten_thousand_idle_lanes_have_no_threads_and_no_rings) {
  enum { LANES = 10000 };
  static tac_adapter_lane_t *lanes[LANES];
  destroy(new_lane());
  allocations = threads = 0;
  for (int i = 0; i < LANES; i++) lanes[i] = new_lane();
  CHECK_EQ(allocations, LANES);
  CHECK_EQ(threads, 0);
  for (int i = 0; i < LANES; i++) destroy(lanes[i]);
}

TEST_CASE(host_lane, submitting_allocates_nothing) {
  tac_adapter_lane_t *lane = new_lane();
  uint32_t x = 0;
  update(lane, &x, 1, 0, plain);
  finish(lane);
  allocations = threads = 0;
  for (int i = 0; i < 20000; i++) update(lane, &x, 1, 1, plain);
  destroy(lane);
  CHECK_EQ(allocations, 0);
  CHECK_LE(threads, 8);  // One starts whenever all are between two jobs.
}

TEST_CASE(host_lane, waiting_lanes_hold_no_thread) {
  enum { LANES = 200 };
  tac_adapter_lane_t *first = new_lane();
  tac_adapter_lane_t *lanes[LANES];
  uint32_t x[LANES] = {0};
  kernel_gate gate = {0};
  tac_adapter_event_t *event = NULL;
  REQUIRE_EQ(adapter->event_create(device, false, &event), TAC_OK);
  shut(first, &gate, event);
  threads = 0;
  for (int i = 0; i < LANES; i++) {
    lanes[i] = new_lane();
    update(lanes[i], &x[i], 1, 9, (tac_adapter_submit_t){.waits = &event, .wait_count = 1});
  }
  CHECK_LE(threads, 8);
  for (int i = 0; i < LANES; i++) CHECK_EQ(x[i], 0);
  open_gate(&gate);
  for (int i = 0; i < LANES; i++) {
    destroy(lanes[i]);
    CHECK_EQ(x[i], 9);
  }
  destroy(first);
  adapter->event_destroy(event);
}

TEST_CASE(host_lane, more_lanes_than_cores_run_at_once) {
  enum { LANES = 24 };
  tac_adapter_lane_t *lanes[LANES];
  kernel_gate gates[LANES] = {0};
  for (int i = 0; i < LANES; i++) shut(lanes[i] = new_lane(), &gates[i], NULL);
  for (int i = LANES - 1; i >= 0; i--) {
    open_gate(&gates[i]);
    destroy(lanes[i]);
    CHECK_EQ(gates[i].gave_up, 0);
  }
}

enum { FLOOD = 20000, FLOOD_ITEMS = 5 };
static uint32_t flood_values[FLOOD_ITEMS];
static atomic_uint flood_count;

static void *flood(void *lane) {
  for (uint32_t i = 0; i < FLOOD; i++, flood_count++) {
    update(lane, flood_values, FLOOD_ITEMS, i, plain);
  }
  return NULL;
}

TEST_CASE(host_lane, a_full_lane_holds_the_caller_back_and_keeps_order) {
  tac_adapter_lane_t *lane = new_lane();
  kernel_gate gate = {0};
  pthread_t thread;
  memset(flood_values, 0, sizeof flood_values);
  flood_count = 0;
  shut(lane, &gate, NULL);
  REQUIRE_EQ(pthread_create(&thread, NULL, flood, lane), 0);
  // A loaded machine can only end this early, which makes the check weaker but not wrong.
  for (unsigned seen = 0; seen < 4096 || seen != flood_count; usleep(10000)) seen = flood_count;
  CHECK_LT(flood_count, FLOOD);
  open_gate(&gate);
  pthread_join(thread, NULL);
  destroy(lane);
  uint32_t expected = 0;
  for (uint32_t i = 0; i < FLOOD; i++) expected = expected * 3 + i;
  for (int i = 0; i < FLOOD_ITEMS; i++) CHECK_EQ(flood_values[i], expected);
}

TEST_CASE(host_lane, local_memory_is_no_substitute_for_a_value) {
  tac_adapter_lane_t *lane = new_lane();
  uint32_t x = 1;
  tac_arg_t args[] = {tac_kernels_pointer(&x), tac_kernels_local(4),
                      TAC_KERNELS_VALUE(uint32_t, 0)};
  CHECK_EQ(launch(lane, update_kernel, 1, args, plain), TAC_ERROR_INVALID_ARGUMENT);
  destroy(lane);
  CHECK_EQ(x, 1);
}

TEST_CASE(host_lane, a_huge_pattern_is_filled_by_a_thread_that_may_block) {
  enum { BYTES = 1024 * 1024 + 1 };
  static uint8_t pattern[BYTES];
  static uint8_t out[3][BYTES];
  for (int i = 0; i < BYTES; i++) pattern[i] = (uint8_t)(i % 251);
  tac_adapter_lane_t *lane = new_lane();
  tac_adapter_command_t command = {
      .kind = TAC_COMMAND_FILL,
      .as.fill = {out, pattern, BYTES, sizeof out, 1, .row_pitch = sizeof out}};
  tac_adapter_submit_t submit = {.command = &command};
  CHECK_EQ(adapter->submit(lane, &submit), TAC_NOT_READY);
  submit.flags = TAC_SUBMIT_MAY_BLOCK;
  CHECK_EQ(adapter->submit(lane, &submit), TAC_OK);
  destroy(lane);
  for (int i = 0; i < 3; i++) CHECK_EQ(memcmp(out[i], pattern, BYTES), 0);
}
