// Devices, queues, events and kernels, over the CUDA plugin on the simulated driver.
#include <malloc.h>
#include <semaphore.h>
#include <stdio.h>

#include "client.h"
#include "conformance/sim/sim.h"

static ur_queue_handle_t create_queue(client_t *client, ur_queue_flags_t flags) {
  ur_queue_handle_t queue;
  OK(urQueueCreate(client->context, client->devices[0], &(ur_queue_properties_t){.flags = flags},
                   &queue));
  return queue;
}

static uint64_t time_of(ur_event_handle_t event, ur_profiling_info_t which) {
  return QUERY(uint64_t, urEventGetProfilingInfo, event, which);
}

// Any answer has the size that was announced, and a smaller room is refused.
TEST_CASE(device, answers_every_query_consistently) {
  client_t client = client_open(1);
  int answered = 0;
  for (ur_device_info_t query = 0; query <= UR_DEVICE_INFO_MEMORY_EXPORT_EXPORTABLE_DEVICE_MEM_EXP;
       query++) {
    char value[4096];
    size_t announced;
    size_t given;
    ur_result_t result = urDeviceGetInfo(client.devices[0], query, 0, NULL, &announced);
    if (result == UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION) continue;
    OK(result);
    OK(urDeviceGetInfo(client.devices[0], query, sizeof value, value, &given));
    CHECK_EQ(given, announced);
    if (given > 1)
      FAILS(urDeviceGetInfo(client.devices[0], query, given - 1, value, NULL), INVALID_SIZE);
    answered++;
  }
  CHECK_LE(150, answered);
  CHECK(!QUERY(ur_bool_t, urDeviceGetInfo, client.devices[0], UR_DEVICE_INFO_IMAGE_SUPPORT));
  // The SYCL runtime needs this one to explain a launch that lacks resources.
  CHECK_EQ(QUERY(uint32_t, urDeviceGetInfo, client.devices[0],
                 UR_DEVICE_INFO_MAX_REGISTERS_PER_WORK_GROUP),
           65536);
  ur_sampler_handle_t sampler;
  FAILS(urSamplerCreate(client.context, &(ur_sampler_desc_t){0}, &sampler), UNSUPPORTED_FEATURE);
  client_close(&client);
}

static void keep_message(ur_logger_level_t level, const char *message, void *user_data) {
  if (level == UR_LOGGER_LEVEL_ERROR) snprintf(user_data, 256, "%s", message);
}

TEST_CASE(adapter, names_the_cause_of_a_failure) {
  client_t client = client_open(1);
  char logged[256] = "";
  const char *message;
  int32_t code;
  void *pointer;
  OK(urAdapterSetLoggerCallback(client.adapter, keep_message, logged, UR_LOGGER_LEVEL_WARN));
  sim_fault_arm("cuMemAlloc", 0, 1, SIM_FAULT_DEFAULT);
  FAILS(urUSMDeviceAlloc(client.context, client.devices[0], NULL, NULL, 300 << 20, &pointer),
        ADAPTER_SPECIFIC);
  sim_fault_disarm();
  FAILS(urAdapterGetLastError(client.adapter, &message, &code), ADAPTER_SPECIFIC);
  CHECK_STR_CONTAINS(message, "cuMemAlloc");
  CHECK_STR_CONTAINS(logged, "cuMemAlloc");
  CHECK_NE(code, 0);
  OK(urAdapterSetLoggerCallback(client.adapter, NULL, NULL, UR_LOGGER_LEVEL_QUIET));
  client_close(&client);
}

TEST_CASE(queue, is_not_empty_while_work_without_an_event_runs) {
  client_t client = client_open(2);
  uint32_t *words = client_allocate_words(&client, 2);
  ur_queue_handle_t first = create_queue(&client, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  ur_queue_handle_t second = client.queues[1];
  kernel_gate *gate = client_shut_gate(&client, first, words);
  CHECK(!QUERY(ur_bool_t, urQueueGetInfo, first, UR_QUEUE_INFO_EMPTY));

  ur_event_handle_t barrier;
  ur_event_handle_t copy;
  ur_event_handle_t waits[100];
  OK(urEnqueueEventsWaitWithBarrier(first, 0, NULL, &barrier));
  for (size_t i = 0; i < 100; i++) waits[i] = barrier;
  OK(urEnqueueEventsWaitWithBarrier(second, 100, waits, NULL));
  OK(urEnqueueUSMMemcpy(second, false, words + 1, words, sizeof *words, 0, NULL, &copy));
  CHECK(!client_is_complete(barrier) && !client_is_complete(copy));
  client_open_gate(&client, first, gate);
  CHECK(QUERY(ur_bool_t, urQueueGetInfo, first, UR_QUEUE_INFO_EMPTY));
  OK(urQueueRelease(first));
  OK(urEventWait(1, &copy));
  CHECK_EQ(words[1], 42);
  CHECK(client_is_complete(barrier));
  CHECK_EQ(QUERY(ur_command_t, urEventGetInfo, copy, UR_EVENT_INFO_COMMAND_TYPE),
           UR_COMMAND_USM_MEMCPY);
  FAILS(urEventGetProfilingInfo(copy, UR_PROFILING_INFO_COMMAND_END, 8, &(uint64_t){0}, NULL),
        PROFILING_INFO_NOT_AVAILABLE);
  OK(urEventRelease(barrier));
  OK(urEventRelease(copy));
  OK(urUSMFree(client.context, words));
  client_close(&client);
}

TEST_CASE(event, times_are_on_the_clock_of_the_global_timestamps) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = client.queues[0];
  uint64_t device_ns;
  uint64_t before_ns;
  uint64_t gated_ns;
  uint64_t after_ns;
  ur_event_handle_t tag;
  kernel_gate *gate = client_shut_gate(&client, queue, NULL);
  uint64_t calls = sim_thread_call_count();
  OK(urDeviceGetGlobalTimestamps(client.devices[0], &device_ns, &before_ns));
  CHECK_EQ(sim_thread_call_count(), calls);
  CHECK_EQ(device_ns, before_ns);
  OK(urEnqueueTimestampRecordingExp(queue, false, 0, NULL, &tag));
  uint64_t submit_ns = time_of(tag, UR_PROFILING_INFO_COMMAND_SUBMIT);
  OK(urDeviceGetGlobalTimestamps(client.devices[0], NULL, &gated_ns));
  client_open_gate(&client, queue, gate);
  uint64_t start_ns = time_of(tag, UR_PROFILING_INFO_COMMAND_START);
  OK(urDeviceGetGlobalTimestamps(client.devices[0], &after_ns, NULL));
  CHECK(before_ns <= submit_ns && submit_ns <= gated_ns);
  CHECK(submit_ns <= start_ns && start_ns <= after_ns);
  CHECK_EQ(time_of(tag, UR_PROFILING_INFO_COMMAND_END), start_ns);
  OK(urEventRelease(tag));
  client_close(&client);
}

TEST_CASE(event, submit_is_not_start_and_a_released_tag_leaves_the_next_alone) {
  enum { PAUSE_NS = 100000000 };
  client_t client = client_open(1);
  ur_queue_handle_t queue = client.queues[0];
  ur_event_handle_t tag;
  kernel_gate *gate = client_shut_gate(&client, queue, NULL);
  OK(urEnqueueTimestampRecordingExp(queue, false, 0, NULL, &tag));
  OK(urEventRelease(tag));
  uint64_t between_ns = sim_time_now_ns();
  OK(urEnqueueTimestampRecordingExp(queue, false, 0, NULL, &tag));
  uint64_t submit_ns = time_of(tag, UR_PROFILING_INFO_COMMAND_SUBMIT);
  sim_time_advance(2 * PAUSE_NS);
  CHECK(!client_is_complete(tag));
  client_open_gate(&client, queue, gate);
  CHECK_LE(between_ns, submit_ns);
  CHECK_LE(submit_ns + PAUSE_NS, time_of(tag, UR_PROFILING_INFO_COMMAND_START));
  OK(urEventRelease(tag));
  client_close(&client);
}

TEST_CASE(event, tags_never_block_and_leave_no_native_event) {
  client_t client = client_open(1);
  uint64_t live = 0;
  for (int round = 0; round < 4; round++) {
    uint64_t blocked = sim_thread_blocking_count();
    for (int i = 0; i < 1000; i++) {
      ur_event_handle_t tag;
      OK(urEnqueueTimestampRecordingExp(client.queues[0], false, 0, NULL, &tag));
      time_of(tag, UR_PROFILING_INFO_COMMAND_SUBMIT);
      OK(urEventRelease(tag));
    }
    CHECK_EQ(sim_thread_blocking_count(), blocked);
    OK(urQueueFinish(client.queues[0]));
    if (round == 0) live = sim_object_live_count(SIM_OBJECT_EVENT);
  }
  CHECK_LE(sim_object_live_count(SIM_OBJECT_EVENT), live + 1000);
  client_close(&client);
}

TEST_CASE(queue, out_of_order_work_stays_behind_barriers_and_tags) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = create_queue(&client, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  for (int use_tag = 0; use_tag < 2; use_tag++) {
    uint32_t *words = client_allocate_words(&client, 3);
    uint32_t seen[3] = {0};
    kernel_gate *gates[3];
    ur_event_handle_t fence;
    ur_event_handle_t copy;
    for (int i = 0; i < 3; i++) gates[i] = client_shut_gate(&client, queue, &words[i]);
    OK(use_tag ? urEnqueueTimestampRecordingExp(queue, false, 0, NULL, &fence)
               : urEnqueueEventsWaitWithBarrier(queue, 0, NULL, &fence));
    OK(urEnqueueUSMMemcpy(queue, false, seen, words, sizeof seen, 0, NULL, &copy));
    for (int i = 2; i >= 0; i--) {
      CHECK(!client_is_complete(fence) && !client_is_complete(copy));
      __atomic_store_n(&gates[i]->open, 1, __ATOMIC_SEQ_CST);
    }
    for (int i = 0; i < 3; i++) client_open_gate(&client, queue, gates[i]);
    CHECK(seen[0] == 42 && seen[1] == 42 && seen[2] == 42);
    OK(urEventRelease(fence));
    OK(urEventRelease(copy));
    OK(urUSMFree(client.context, words));
  }
  OK(urQueueRelease(queue));
  client_close(&client);
}

static size_t heap_bytes(void) {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// The waits keep the queue short, so that 16 bytes kept for each command would pass the bound.
TEST_CASE(queue, launches_and_barriers_without_a_finish_take_flat_memory) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = create_queue(&client, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  ur_kernel_handle_t empty = client_kernel(&client, "empty");
  size_t before = 0;
  for (int i = 0; i < 40000; i++) {
    ur_event_handle_t events[2];
    if (i == 4000) before = heap_bytes();
    client_launch(queue, empty, 1, &events[0]);
    OK(urEnqueueEventsWaitWithBarrier(queue, 0, NULL, &events[1]));
    if (i % 100 == 0) OK(urEventWait(1, &events[1]));
    for (int j = 0; j < 2; j++) OK(urEventRelease(events[j]));
  }
  CHECK_LE(heap_bytes(), before + (1 << 20));
  OK(urQueueRelease(queue));
  client_close(&client);
}

static void post_if_complete(ur_event_handle_t event, ur_execution_info_t status, void *semaphore) {
  CHECK(status == UR_EXECUTION_INFO_COMPLETE && client_is_complete(event));
  sem_post(semaphore);
}

TEST_CASE(event, calls_back_after_its_release) {
  client_t client = client_open(1);
  static sem_t called;
  sem_init(&called, 0, 0);
  ur_event_handle_t event;
  kernel_gate *gate = client_shut_gate(&client, client.queues[0], NULL);
  OK(urEnqueueEventsWait(client.queues[0], 0, NULL, &event));
  OK(urEventSetCallback(event, UR_EXECUTION_INFO_COMPLETE, post_if_complete, &called));
  OK(urEventRelease(event));
  CHECK_NE(sem_trywait(&called), 0);
  client_open_gate(&client, client.queues[0], gate);
  sem_wait(&called);
  client_close(&client);
}

TEST_CASE(kernel, launches_make_no_events_unasked_and_reuse_those_asked_for) {
  client_t client = client_open(1);
  ur_kernel_handle_t empty = client_kernel(&client, "empty");
  uint64_t launches = sim_device_kernel_count(sim_device_get("cuda", 0));
  uint64_t records = sim_call_count("cuEventRecord");
  for (int i = 0; i < 1000; i++) client_launch(client.queues[0], empty, 1, NULL);
  OK(urQueueFinish(client.queues[0]));
  CHECK_EQ(sim_device_kernel_count(sim_device_get("cuda", 0)) - launches, 1000);
  CHECK_LE(sim_call_count("cuEventRecord") - records, 100);  // batches take a few

  ur_event_handle_t events[2];
  for (int i = 0; i < 2; i++) {
    client_launch(client.queues[0], empty, 1, &events[i]);
    OK(urEventRelease(events[i]));
  }
  CHECK(events[0] == events[1]);
  client_close(&client);
}

static ur_result_t launch_groups(client_t *client, ur_kernel_handle_t kernel, size_t group) {
  return urEnqueueKernelLaunch(client->queues[0], kernel, 1, NULL, &(size_t){96}, &group, 0, NULL,
                               0, NULL, NULL);
}

TEST_CASE(kernel, obeys_its_metadata) {
  struct __attribute__((packed)) {
    uint64_t bits;
    uint32_t x;
  } size = {32, 12};
  struct __attribute__((packed)) {
    uint64_t bits;
    char text[7];
  } symbol = {56, "counter"};
  ur_program_metadata_t items[] = {
      {"store@reqd_work_group_size",
       UR_PROGRAM_METADATA_TYPE_BYTE_ARRAY,
       sizeof size,
       {.pData = &size}},
      {"ids@max_linear_work_group_size", UR_PROGRAM_METADATA_TYPE_UINT32, 20, {.data32 = 20}},
      {"_Z7counter@global_id_mapping",
       UR_PROGRAM_METADATA_TYPE_BYTE_ARRAY,
       sizeof symbol,
       {.pData = &symbol}},
      {"store@of_a_later_release", UR_PROGRAM_METADATA_TYPE_STRING, 0, {0}}};
  ur_program_properties_t properties = {.count = 4, .pMetadatas = items};
  client_t client = client_open(1);
  ur_program_handle_t object = client_create_suite(&client, &properties);
  OK(urProgramLink(client.context, 1, &object, NULL, &client.suite));
  OK(urProgramRelease(object));

  size_t local;
  ur_kernel_handle_t store = client_kernel(&client, "store");
  ur_kernel_handle_t ids = client_kernel(&client, "ids");
  OK(urKernelGetSuggestedLocalWorkSize(store, client.queues[0], 1, &(size_t){0}, &(size_t){96},
                                       &local));
  CHECK_EQ(local, 12);
  OK(urKernelGetSuggestedLocalWorkSize(ids, client.queues[0], 1, &(size_t){0}, &(size_t){96},
                                       &local));
  CHECK_EQ(local, 16);
  FAILS(launch_groups(&client, store, 6), INVALID_WORK_GROUP_SIZE);
  FAILS(launch_groups(&client, ids, 24), INVALID_WORK_GROUP_SIZE);

  uint32_t counter;
  OK(urEnqueueDeviceGlobalVariableRead(client.queues[0], client.suite, "_Z7counter", true, 4, 0,
                                       &counter, 0, NULL, NULL));
  CHECK_EQ(counter, KERNEL_COUNTER_START);
  FAILS(urEnqueueDeviceGlobalVariableRead(client.queues[0], client.suite, "_Z7counter", true, 4, 1,
                                          &counter, 0, NULL, NULL),
        INVALID_VALUE);
  items[0].size--;
  FAILS(urProgramCreateWithIL(client.context, "x", 1, &properties, &object), INVALID_VALUE);
  client_close(&client);
}

TEST_CASE(kernel, refuses_what_it_cannot_run) {
  client_t client = client_open(1);
  ur_kernel_handle_t reverse = client_kernel(&client, "reverse");
  ur_kernel_handle_t missing;
  FAILS(urKernelCreate(client.suite, "missing", &missing), INVALID_KERNEL_NAME);
  FAILS(urKernelSetArgPointer(reverse, 5000, NULL, NULL), INVALID_KERNEL_ARGUMENT_INDEX);
  FAILS(launch_groups(&client, reverse, 8), INVALID_VALUE);
  OK(urKernelSetArgPointer(reverse, 0, NULL, NULL));
  OK(urKernelSetArgLocal(reverse, 1, 64, NULL));
  OK(urKernelSetArgLocal(reverse, 2, 64, NULL));
  FAILS(launch_groups(&client, reverse, 7), INVALID_WORK_GROUP_SIZE);
  OK(urKernelSetArgLocal(reverse, 2, 1 << 30, NULL));
  FAILS(launch_groups(&client, reverse, 8), OUT_OF_RESOURCES);
  client_close(&client);
}

static void set_flag(void *flag) {
  *(bool *)flag = true;
}

TEST_CASE(context, lives_until_its_last_object_is_released) {
  client_t client = client_open(1);
  bool deleted = false;
  ur_event_handle_t event;
  OK(urContextSetExtendedDeleter(client.context, set_flag, &deleted));
  client_launch(client.queues[0], client_kernel(&client, "empty"), 1, &event);
  client_close(&client);
  CHECK(!deleted && client_is_complete(event));
  OK(urEventRelease(event));
  CHECK(deleted);
  CHECK_EQ(sim_misuse_count(), 0);
}

TEST_CASE(adapter, logs_the_queries_that_it_refuses) {
  client_t client = client_open(1);
  char message[256] = "";
  size_t bytes;
  OK(urAdapterSetLoggerCallback(client.adapter, keep_message, message, UR_LOGGER_LEVEL_ERROR));
  FAILS(urDeviceGetInfo(client.devices[0], UR_DEVICE_INFO_GPU_EU_COUNT, 0, NULL, &bytes),
        UNSUPPORTED_ENUMERATION);
  CHECK_STR_CONTAINS(message, "urDeviceGetInfo has no answer to the query");
  FAILS(urContextGetInfo(client.context, 1000, 0, NULL, &bytes), UNSUPPORTED_ENUMERATION);
  CHECK_STR_EQ(message, "urContextGetInfo has no answer to the query 1000");
  OK(urAdapterSetLoggerCallback(client.adapter, NULL, NULL, UR_LOGGER_LEVEL_QUIET));
  client_close(&client);
}
