// The test equipment itself: the other tests here only mean something if it does what sim.h says.
#include <cuda.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"
#include "sim_driver.h"

#define SECOND 1000000000ULL

static void count_run(void *payload) {
  ++**(int **)payload;
}

static void submit_kernel(sim_stream *stream, void *runs) {
  sim_stream_submit(stream, &(sim_command){.kind = SIM_COMMAND_KERNEL,
                                           .run = count_run,
                                           .payload = &runs,
                                           .payload_size = sizeof runs});
}

static void *drain(void *device) {
  CHECK_EQ(sim_device_drain(device), SIM_WAIT_DONE);
  return NULL;
}

static atomic_bool has_seen_stall;

static void *mark_until_stalled(void *stream) {
  for (; !has_seen_stall; usleep(100)) sim_stream_submit(stream, &(sim_command){0});
  return NULL;
}

TEST_CASE(sim, a_drain_stalls_the_submits_of_other_threads) {
  sim_device *device = sim_device_get("drained", 0);
  sim_stream *waiting = sim_stream_create(device);
  sim_stream *idle = sim_stream_create(device);
  sim_signal *signal = sim_signal_create();
  sim_stream_submit(waiting, &(sim_command){.wait = signal});
  pthread_t threads[2];
  REQUIRE_EQ(pthread_create(&threads[0], NULL, drain, device), 0);
  REQUIRE_EQ(pthread_create(&threads[1], NULL, mark_until_stalled, idle), 0);
  for (int i = 0; i < 100000 && !sim_device_holds_up_a_submit(device); i++) usleep(100);
  CHECK(sim_device_holds_up_a_submit(device));
  has_seen_stall = true;
  sim_signal_set(signal);
  for (size_t i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  sim_signal_release(signal);
  sim_stream_destroy(waiting);
  sim_stream_destroy(idle);
}

TEST_CASE(sim, time_passes_for_the_host_and_a_drifting_device) {
  sim_device *device = sim_device_get("test", 0);
  sim_device_set_counter(device, (sim_counter){19200000, 36, 32});
  sim_device_set_drift(device, 100);
  const uint64_t start_ns = sim_time_now_ns();
  sim_time_advance(1000 * SECOND);
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  CHECK_LE(start_ns / SECOND + 1000, now.tv_sec);
  const uint64_t ticks =
      sim_device_ticks_at(device, start_ns + 1000 * SECOND) - sim_device_ticks_at(device, start_ns);
  CHECK_LE(ticks - (19200000000 + 1920000 - 1), 2);
}

TEST_CASE(sim, held_kernels_run_back_to_back_for_exactly_their_duration) {
  sim_device *device = sim_device_get("test", 1);
  sim_stream *stream = sim_stream_create(device);
  int runs = 0;
  sim_device_set_kernel_duration(device, 3600 * SECOND);
  sim_device_hold(device, true);
  submit_kernel(stream, &runs);
  submit_kernel(stream, &runs);
  CHECK_EQ(sim_stream_wait(stream, 1000000), SIM_WAIT_TIMED_OUT);
  sim_device_hold(device, false);
  CHECK_EQ(sim_device_wait(device), SIM_WAIT_DONE);
  sim_stream_destroy(stream);

  sim_span first;
  sim_span second;
  REQUIRE(sim_device_kernel_span(device, 0, &first) && sim_device_kernel_span(device, 1, &second));
  CHECK_EQ(runs, 2);
  CHECK_EQ(first.end_ns - first.start_ns, 3600 * SECOND);
  CHECK_EQ(second.start_ns, first.end_ns);
  CHECK_LE(second.end_ns, sim_time_now_ns());
}

TEST_CASE(sim, ten_thousand_streams_stall_on_one_signal) {
  enum { COUNT = 10000 };
  static int runs[COUNT];
  sim_device *device = sim_device_get("test", 2);
  sim_signal *start = sim_signal_create();
  for (size_t i = 0; i < COUNT; i++) {
    sim_stream *stream = sim_stream_create(device);
    sim_stream_submit(stream, &(sim_command){.wait = start});
    submit_kernel(stream, &runs[i]);
    sim_stream_destroy(stream);
  }
  CHECK_EQ(sim_signal_waiter_count(start), COUNT);
  CHECK_EQ(sim_device_kernel_count(device), 0);
  sim_signal_set(start);
  sim_signal_release(start);
  CHECK_EQ(sim_device_wait(device), SIM_WAIT_DONE);
  CHECK_EQ(sim_device_kernel_count(device), COUNT);
}

static void crash(void *payload) {
  (void)payload;
  __builtin_trap();
}

TEST_CASE(sim, a_crashing_kernel_loses_only_its_device) {
  sim_device *device = sim_device_get("test", 3);
  sim_stream *stream = sim_stream_create(device);
  sim_stream_submit(stream, &(sim_command){.kind = SIM_COMMAND_KERNEL, .run = crash});
  CHECK_EQ(sim_stream_wait(stream, SIM_WAIT_FOREVER), SIM_WAIT_LOST);
  CHECK(!sim_device_is_lost(sim_device_get("test", 0)));
  sim_stream_destroy(stream);
}

TEST_CASE(sim, a_fault_hits_the_calls_that_it_names) {
  int version;
  sim_fault_arm("cuDriverGetVersion", 1, 1, CUDA_ERROR_OUT_OF_MEMORY);
  CHECK_EQ(cuInit(0), CUDA_SUCCESS);
  CHECK_EQ(cuDriverGetVersion(&version), CUDA_SUCCESS);
  CHECK_EQ(cuDriverGetVersion(&version), CUDA_ERROR_OUT_OF_MEMORY);
  CHECK_EQ(cuDriverGetVersion(&version), CUDA_SUCCESS);
  CHECK_STR_EQ(sim_fault_disarm(), "cuDriverGetVersion");
  CHECK_EQ(sim_call_count("cuDriverGetVersion"), 3);
}

static void check_misuse(CUresult result, const char *text) {
  static uint64_t seen;
  CHECK_NE(result, CUDA_SUCCESS);
  CHECK_STR_CONTAINS(sim_misuse_text(seen), text);
  CHECK_EQ(sim_misuse_count(), ++seen);
}

TEST_CASE(sim, misuse_of_cuda_is_logged) {
  CUcontext contexts[2];
  CUstream stream;
  CUevent event;
  REQUIRE_EQ(cuInit(0), CUDA_SUCCESS);
  check_misuse(cuStreamCreate(&stream, 0), "no current context");
  for (int i = 0; i < 2; i++) REQUIRE_EQ(cuDevicePrimaryCtxRetain(&contexts[i], i), CUDA_SUCCESS);
  cuCtxSetCurrent(contexts[0]);
  REQUIRE_EQ(cuStreamCreate(&stream, 0), CUDA_SUCCESS);
  cuCtxSetCurrent(contexts[1]);
  REQUIRE_EQ(cuEventCreate(&event, 0), CUDA_SUCCESS);
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_EVENT), 1);
  check_misuse(cuEventRecord(event, stream), "different contexts");
  check_misuse(cuMemsetD8Async(0, 0, 0, stream), "not of the current context");
  check_misuse(cuStreamQuery((CUstream)event), "is no stream");
  cuEventDestroy(event);
  check_misuse(cuEventQuery(event), "was destroyed");
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_EVENT), 0);
  sim_capture_begin();
  check_misuse(cuStreamQuery(stream), "spoils");
}
