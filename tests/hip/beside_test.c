// Tactus beside a program's own use of HIP.
#include "rig.h"

// ---- The program's own streams.

static tac_queue_t *wrap_new_stream(hipStream_t *out_stream) {
  tac_queue_t *queue = NULL;
  suite_program(gpu());
  REQUIRE_EQ(HIP(hipStreamCreateWithPriority, out_stream, hipStreamNonBlocking, 0), hipSuccess);
  REQUIRE_OK(tac_queue_wrap(gpu(), *out_stream, NULL, &queue));
  return keep_queue(queue);
}

static void check_capture_ends_well(hipStream_t stream) {
  hipGraph_t captured = NULL;
  REQUIRE_EQ(HIP(hipStreamEndCapture, stream, &captured), hipSuccess);
  CHECK_EQ(HIP(hipGraphDestroy, captured), hipSuccess);
}

TEST_CASE(capture, refuses_a_tag_and_is_not_spoiled) {
  hipStream_t stream = NULL;
  tac_queue_t *queue = wrap_new_stream(&stream);
  REQUIRE_EQ(HIP(hipStreamBeginCapture, stream, hipStreamCaptureModeGlobal), hipSuccess);
  tac_event_t *tag = NULL;
  CHECK_ERROR(tac_queue_tag(queue, NO_WAITS, &tag), TAC_ERROR_INVALID_STATE, "captur");
  times_of(enqueue_tag(make_queue(gpu(), 0), NO_WAITS));
  check_capture_ends_well(stream);
  times_of(enqueue_tag(queue, NO_WAITS));
}

TEST_CASE(capture, is_not_spoiled_by_events_from_before_it) {
  hipStream_t stream = NULL;
  tac_queue_t *queue = wrap_new_stream(&stream);
  uint32_t *word = make_words(gpu(), 1);
  gate_t *gate = make_gate(gpu(), GATE_KERNEL);
  tac_queue_t *other = make_queue(gpu(), 0);
  tac_event_t *stored = enqueue_gated_store(queue, gate, word, 1);
  tac_event_t *tag = enqueue_tag(queue, NO_WAITS);
  REQUIRE_EQ(HIP(hipStreamBeginCapture, stream, hipStreamCaptureModeGlobal), hipSuccess);
  CHECK_PENDING(stored);
  CHECK_ERROR(launch_update(other, word, 2, AFTER(stored), NULL), TAC_ERROR_INVALID_STATE,
              "capturing");
  gate_open(gate);
  times_of(tag);
  CHECK_OK(wait_for(enqueue_update(other, word, 2, AFTER(stored))));
  check_capture_ends_well(stream);
  CHECK_EQ(read_word(gpu(), word), after_update(1, 2));
}

TEST_CASE(wrapping, takes_an_event_that_is_not_timed) {
  hipStream_t stream = NULL;
  hipEvent_t native = NULL;
  tac_event_t *event = NULL;
  tac_queue_t *queue = wrap_new_stream(&stream);
  gate_t *gate = make_gate(gpu(), GATE_KERNEL);
  enqueue_gated_store(queue, gate, make_words(gpu(), 1), 1);
  REQUIRE_EQ(HIP(hipEventCreateWithFlags, &native, hipEventDisableTiming), hipSuccess);
  REQUIRE_EQ(HIP(hipEventRecord, native, stream), hipSuccess);
  REQUIRE_OK(tac_event_wrap(gpu(), native, &event));
  CHECK_PENDING(keep_event(event));
  gate_open(gate);
  CHECK_OK(wait_for(event));
}

// ---- Its work, memory and kernels.

static tac_status_t set_word(const tac_native_target_t *target, void *word) {
  const hipError_t result = HIP(hipMemsetD32Async, word, 7, 1, target->queue);
  return result == hipSuccess ? TAC_OK : TAC_ERROR_DRIVER;
}

TEST_CASE(native, a_command_keeps_its_place_and_has_times) {
  uint32_t *word = make_words(gpu(), 1);
  gate_t *gate = make_gate(gpu(), GATE_KERNEL);
  tac_queue_t *queue = make_queue(gpu(), TAC_QUEUE_PROFILING);
  tac_event_t *stored = enqueue_gated_store(queue, gate, word, 1);
  tac_event_t *event = NULL;
  const tac_native_command_t command = {sizeof command, 0, set_word, word};
  REQUIRE_OK(tac_queue_native_command(queue, &command, NO_WAITS, &event));
  tac_event_t *updated = enqueue_update(queue, word, 2, NO_WAITS);
  CHECK_PENDING(keep_event(event));
  gate_open(gate);
  CHECK_LE(times_of(stored).end_ns, times_of(event).start_ns);
  CHECK_LE(times_of(event).end_ns, times_of(updated).start_ns);
  CHECK_EQ(read_word(gpu(), word), after_update(7, 2));
}

TEST_CASE(native, the_default_stream_is_a_queue) {
  uint32_t *word = make_words(gpu(), 1);
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_device_make_current(gpu(), 0));
  REQUIRE_OK(tac_queue_wrap(gpu(), NULL, NULL, &queue));
  tac_event_t *first = enqueue_tag(keep_queue(queue), NO_WAITS);
  REQUIRE_EQ(HIP(hipMemsetD32Async, word, 7, 1, NULL), hipSuccess);
  enqueue_update(queue, word, 2, NO_WAITS);
  CHECK_LE(times_of(first).end_ns, times_of(enqueue_tag(queue, NO_WAITS)).start_ns);
  CHECK_EQ(read_word(gpu(), word), after_update(7, 2));
}

enum { OWN_BYTES = 8192 };

static void check_own_memory(uint8_t *memory, tac_memory_kind_t kind) {
  tac_memory_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_device_get_memory_info(gpu(), memory + 100, &info));
  CHECK_EQ(info.kind, kind);
  CHECK(info.base == memory);
  CHECK_EQ(info.bytes, OWN_BYTES);
  tac_queue_t *queue = make_queue(gpu(), 0);
  const tac_fill_t fill = {sizeof fill, 0, memory, "*", 1, 4, 3, 64};
  REQUIRE_OK(tac_queue_fill_strided(queue, &fill, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(gpu(), (uint32_t *)(memory + 128)), 0x2A2A2A2A);
}

TEST_CASE(native, memory_of_each_kind_is_described_and_filled) {
  void *memory = NULL;
  suite_program(gpu());
  REQUIRE_EQ(HIP(hipMalloc, &memory, OWN_BYTES), hipSuccess);
  check_own_memory(memory, TAC_MEMORY_DEVICE);
  REQUIRE_EQ(HIP(hipHostMalloc, &memory, OWN_BYTES, 0), hipSuccess);
  check_own_memory(memory, TAC_MEMORY_HOST);
  REQUIRE_EQ(HIP(hipMallocManaged, &memory, OWN_BYTES, hipMemAttachGlobal), hipSuccess);
  check_own_memory(memory, TAC_MEMORY_SHARED);
  tac_memory_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_device_get_memory_info(gpu(), &info, &info));
  CHECK_EQ(info.kind, TAC_MEMORY_UNKNOWN);
}

TEST_CASE(bare, a_kernel_is_named_and_runs) {
  void *native = NULL;
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(tac_kernel_get_native(suite_kernel(gpu(), "store"), &native));
  REQUIRE_OK(tac_device_wrap_kernel(gpu(), native, &kernel));
  tac_kernel_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_kernel_get_info(keep_kernel(kernel), &info));
  CHECK_STR_EQ(info.name, "store");
  uint32_t *word = make_words(gpu(), 1);
  const tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, 42)};
  const tac_launch_t launch = tac_kernels_launch(kernel, 1, args, 2);
  REQUIRE_OK(wait_for(enqueue_launch(make_queue(gpu(), 0), launch, NO_WAITS)));
  CHECK_EQ(read_word(gpu(), word), 42);
}

// ---- A reset, which ends the device for the process. So these run alone.

static void check_reset(bool allocates_again) {
  tac_device_t *device = gpu();
  tac_queue_t *queue = NULL;
  tac_event_t *event = NULL;
  void *memory = NULL;
  const tac_queue_desc_t desc = {sizeof desc, TAC_QUEUE_PROFILING, 0, 0};
  REQUIRE_OK(tac_queue_create(device, &desc, &queue));
  REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 4096, 0, &memory));
  REQUIRE_OK(tac_queue_fill(queue, memory, "", 1, 4096, NO_WAITS, &event));
  REQUIRE_OK(tac_queue_finish(queue));
  REQUIRE_EQ(((hipError_t(*)(void))hip_function("hipDeviceReset"))(), hipSuccess);
  for (int i = 0; allocates_again && i < 8; i++) {
    REQUIRE_EQ(HIP(hipMalloc, &(void *){NULL}, 1), hipSuccess);
  }
  tac_event_t *tag = NULL;
  CHECK_ERROR(tac_queue_tag(queue, AFTER(event), &tag), TAC_ERROR_DEVICE_LOST, "hipDeviceReset");
  CHECK_OK(tac_event_release(event));
  CHECK_OK(tac_queue_release(queue));
  CHECK_OK(tac_memory_free(memory));
}

TEST_CASE(reset, is_an_error_and_no_crash) {
  check_reset(false);
}

TEST_CASE(reset, so_it_is_once_the_program_has_allocated_again) {
  check_reset(true);
}
