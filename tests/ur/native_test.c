// Native code beside the CUDA plugin, on the simulated driver.
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "client.h"
#include "conformance/sim/sim.h"

#define QUOTE(name) #name
// A function of the driver that the plugin has loaded, under the name that cuda.h gives it.
#define CU(function) \
  ((__typeof__(&(function)))dlsym(dlopen("libcuda.so.1", RTLD_NOW), QUOTE(function)))

static ur_queue_handle_t create_queue(client_t *client, ur_queue_flags_t flags) {
  ur_queue_handle_t queue;
  OK(urQueueCreate(client->context, client->devices[0], &(ur_queue_properties_t){.flags = flags},
                   &queue));
  return queue;
}

// Shared, since the driver makes a copy from host to host wait.
static uint32_t *allocate_words(client_t *client, size_t count) {
  void *words;
  OK(urUSMSharedAlloc(client->context, client->devices[0], NULL, NULL, 4 * count, &words));
  return memset(words, 0, 4 * count);
}

static CUcontext current_context(void) {
  CUcontext context;
  REQUIRE_EQ(CU(cuCtxGetCurrent)(&context), CUDA_SUCCESS);
  return context;
}

static CUcontext context_of(ur_device_handle_t device) {
  ur_native_handle_t native;
  CUcontext context;
  OK(urDeviceGetNativeHandle(device, &native));
  REQUIRE_EQ(CU(cuDevicePrimaryCtxRetain)(&context, (CUdevice)native), CUDA_SUCCESS);
  REQUIRE_EQ(CU(cuDevicePrimaryCtxRelease)((CUdevice)native), CUDA_SUCCESS);
  return context;
}

// A library's work: copies one word, from a buffer if there is one.
typedef struct job_t {
  uint32_t *destination, *source;
  ur_mem_handle_t buffer;
  CUcontext context;  // that it found
  int call_count;
} job_t;

static void run_job(ur_queue_handle_t queue, void *data) {
  job_t *job = data;
  ur_native_handle_t stream;
  ur_native_handle_t source = (ur_native_handle_t)job->source;
  job->context = current_context();
  OK(urQueueGetNativeHandle(queue, NULL, &stream));
  if (job->buffer) OK(urMemGetNativeHandle(job->buffer, NULL, &source));
  CHECK_EQ(CU(cuMemcpyAsync)((CUdeviceptr)job->destination, source, 4, (CUstream)stream),
           CUDA_SUCCESS);
  job->call_count++;
}

static uint64_t time_of(ur_event_handle_t event, ur_profiling_info_t query) {
  return QUERY(uint64_t, urEventGetProfilingInfo, event, query);
}

TEST_CASE(native_command, follows_its_waits_without_waiting_and_has_times) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = create_queue(
      &client, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE | UR_QUEUE_FLAG_PROFILING_ENABLE);
  uint32_t *words = allocate_words(&client, 3);
  kernel_gate *gate = client_shut_gate(&client, queue, &words[0]);
  ur_event_handle_t opened;
  ur_event_handle_t done;
  OK(urEnqueueEventsWait(queue, 0, NULL, &opened));
  job_t job = {.destination = &words[1], .source = &words[0]};
  OK(urEnqueueNativeCommandExp(queue, run_job, &job, 0, NULL, NULL, 1, &opened, &done));
  CHECK(job.call_count == 1 && job.context == context_of(client.devices[0]));
  CHECK(!client_is_complete(done));
  CHECK_EQ(QUERY(ur_command_t, urEventGetInfo, done, UR_EVENT_INFO_COMMAND_TYPE),
           UR_COMMAND_ENQUEUE_NATIVE_EXP);

  // The queue is still out of order: this does not wait for the gate.
  OK(urEnqueueUSMMemcpy(queue, true, &words[2], &words[1], 4, 0, NULL, NULL));
  client_open_gate(&client, queue, gate);
  CHECK(words[1] == 42 && words[2] == 0);
  CHECK_LE(time_of(opened, UR_PROFILING_INFO_COMMAND_END),
           time_of(done, UR_PROFILING_INFO_COMMAND_START));
  OK(urEventRelease(opened));
  OK(urEventRelease(done));
  OK(urQueueRelease(queue));
  OK(urUSMFree(client.context, words));
  client_close(&client);
}

// Tactus holds back a copy to pageable memory on a busy queue, and all that follows it.
TEST_CASE(native_command, is_called_before_the_call_returns_even_if_it_is_held_back) {
  client_t client = client_open(1);
  static uint32_t pageable[1 << 20];
  uint32_t *words = allocate_words(&client, 2);
  void *device;
  OK(urUSMDeviceAlloc(client.context, client.devices[0], NULL, NULL, sizeof pageable, &device));
  ur_kernel_handle_t spin = client_kernel(&client, "spin");
  OK(urKernelSetArgValue(spin, 0, sizeof(uint64_t), NULL, &(uint64_t){20000000}));
  client_launch(client.queues[0], spin, 1, NULL);
  OK(urEnqueueUSMMemcpy(client.queues[0], false, pageable, device, sizeof pageable, 0, NULL, NULL));
  OK(urEnqueueUSMFill(client.queues[0], words, 4, &(uint32_t){7}, 4, 0, NULL, NULL));
  job_t job = {.destination = &words[1], .source = &words[0]};
  ur_event_handle_t done;
  OK(urEnqueueNativeCommandExp(client.queues[0], run_job, &job, 0, NULL, NULL, 0, NULL, &done));
  CHECK_EQ(job.call_count, 1);
  OK(urEventWait(1, &done));
  CHECK_EQ(words[1], 7);
  OK(urEventRelease(done));
  OK(urUSMFree(client.context, device));
  OK(urUSMFree(client.context, words));
  client_close(&client);
}

TEST_CASE(native_command, gets_its_buffers_in_the_memory_of_its_device) {
  client_t client = client_open(2);
  job_t job = {.destination = allocate_words(&client, 1)};
  OK(urMemBufferCreate(client.context, UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, 4,
                       &(ur_buffer_properties_t){.pHost = &(uint32_t){5}}, &job.buffer));
  for (int i = 1; i >= 0; i--) {
    uint64_t managed = sim_call_count("cuMemAllocManaged");
    ur_event_handle_t done;
    *job.destination = 0;
    OK(urEnqueueNativeCommandExp(client.queues[i], run_job, &job, 1, &job.buffer, NULL, 0, NULL,
                                 &done));
    OK(urEventWait(1, &done));
    OK(urEventRelease(done));
    CHECK_EQ(*job.destination, 5);
    if (i == 1) CHECK_EQ(sim_call_count("cuMemAllocManaged"), managed);
  }
  OK(urMemRelease(job.buffer));
  OK(urUSMFree(client.context, job.destination));
  client_close(&client);
}

static void use_scratch_memory(ur_queue_handle_t queue, void *data) {
  const client_t *client = data;
  CHECK(queue == client->queues[0]);
  for (int i = 0; i < 8; i++) {
    void *scratch;
    OK(urUSMDeviceAlloc(client->context, client->devices[0], NULL, NULL, 48 << 20, &scratch));
    OK(urUSMFree(client->context, scratch));
  }
}

// More than the pool lets wait for earlier work, which here includes the command itself.
TEST_CASE(native_command, may_allocate_and_free) {
  client_t client = client_open(1);
  ur_event_handle_t done;
  client_launch(client.queues[0], client_kernel(&client, "empty"), 1, NULL);
  OK(urEnqueueNativeCommandExp(client.queues[0], use_scratch_memory, &client, 0, NULL, NULL, 0,
                               NULL, &done));
  OK(urEventWait(1, &done));
  OK(urEventRelease(done));
  client_close(&client);
}

static void run_job_and_use_the_queue(ur_queue_handle_t queue, void *data) {
  job_t *job = data;
  run_job(queue, job);
  OK(urEnqueueUSMMemcpy(queue, true, job->destination + 1, job->destination, 4, 0, NULL, NULL));
}

// The SYCL runtime runs host tasks so.
TEST_CASE(native_command, without_events_has_its_device_current_and_may_wait_for_its_queue) {
  client_t client = client_open(2);
  uint32_t *words = allocate_words(&client, 3);
  for (uint32_t i = 0; i < 2; i++) {
    job_t job = {.destination = &words[1], .source = &words[0]};
    words[0] = 10 + i;
    OK(urEnqueueNativeCommandExp(client.queues[i], run_job_and_use_the_queue, &job, 0, NULL, NULL,
                                 0, NULL, NULL));
    CHECK(job.context == context_of(client.devices[i]));
    CHECK_EQ(words[2], 10 + i);
  }
  OK(urUSMFree(client.context, words));
  client_close(&client);
}

typedef struct recording_t {
  ur_exp_command_buffer_handle_t commands;
  uint32_t *word;
  int call_count;
} recording_t;

static void add_memset_node(void *data) {
  recording_t *recording = data;
  ur_native_handle_t graph;
  CUgraphNode node;
  const CUDA_MEMSET_NODE_PARAMS set = {
      .dst = (CUdeviceptr)recording->word, .value = 4, .elementSize = 4, .width = 1, .height = 1};
  OK(urCommandBufferGetNativeHandleExp(recording->commands, &graph));
  CHECK_EQ(CU(cuGraphAddMemsetNode)(&node, (CUgraph)graph, NULL, 0, &set, current_context()),
           CUDA_SUCCESS);
  recording->call_count++;
}

TEST_CASE(native_command, is_recorded_once_and_replayed_in_order) {
  client_t client = client_open(1);
  recording_t recording = {.word = allocate_words(&client, 1)};
  OK(urCommandBufferCreateExp(client.context, client.devices[0],
                              &(ur_exp_command_buffer_desc_t){.isInOrder = true},
                              &recording.commands));
  ur_native_handle_t graph;
  FAILS(urCommandBufferGetNativeHandleExp(recording.commands, &graph), UNSUPPORTED_FEATURE);
  OK(urCommandBufferAppendNativeCommandExp(recording.commands, add_memset_node, &recording, NULL, 0,
                                           NULL, NULL));
  ur_kernel_handle_t update = client_kernel(&client, "update");
  OK(urKernelSetArgPointer(update, 0, NULL, recording.word));
  OK(urKernelSetArgValue(update, 1, 4, NULL, &(uint32_t){10}));
  OK(urKernelSetArgValue(update, 2, 4, NULL, &(uint32_t){2}));
  OK(urCommandBufferAppendKernelLaunchExp(recording.commands, update, 1, NULL, &(size_t){1}, NULL,
                                          0, NULL, 0, NULL, 0, NULL, NULL, NULL, NULL));
  OK(urCommandBufferFinalizeExp(recording.commands));
  CHECK_EQ(*recording.word, 0);
  for (int i = 0; i < 2; i++) {
    OK(urEnqueueCommandBufferExp(client.queues[0], recording.commands, 0, NULL, NULL));
  }
  OK(urCommandBufferReleaseExp(recording.commands));
  CHECK(*recording.word == 42 && recording.call_count == 1);
  OK(urUSMFree(client.context, recording.word));
  client_close(&client);
}

static void *enqueue_on_both_devices(void *data) {
  client_t *client = data;
  CHECK(current_context() == NULL);
  for (int i = 1; i >= 0; i--) {
    OK(urEnqueueEventsWait(client->queues[i], 0, NULL, NULL));
    CHECK(current_context() == context_of(client->devices[1]));
    OK(urQueueFinish(client->queues[i]));
  }
  CHECK(current_context() == context_of(client->devices[1]));
  REQUIRE_EQ(CU(cuCtxSetCurrent)(NULL), CUDA_SUCCESS);
  OK(urQueueFinish(client->queues[0]));
  CHECK(current_context() == context_of(client->devices[0]));
  return NULL;
}

TEST_CASE(native_context, is_given_to_a_thread_that_has_none_and_never_replaced) {
  client_t client = client_open(2);
  pthread_t thread;
  REQUIRE_EQ(pthread_create(&thread, NULL, enqueue_on_both_devices, &client), 0);
  pthread_join(thread, NULL);
  client_close(&client);
}

TEST_CASE(native_memory, is_recognised_copied_filled_and_wrapped) {
  client_t client = client_open(2);
  ur_context_handle_t context = client.context;
  CUdeviceptr address;
  REQUIRE_EQ(CU(cuCtxSetCurrent)(context_of(client.devices[1])), CUDA_SUCCESS);
  REQUIRE_EQ(CU(cuMemAlloc)(&address, 12), CUDA_SUCCESS);
  char *pointer = (char *)address;
  CHECK_EQ(QUERY(ur_usm_type_t, urUSMGetMemAllocInfo, context, pointer + 3, UR_USM_ALLOC_INFO_TYPE),
           UR_USM_TYPE_DEVICE);
  CHECK(QUERY(ur_device_handle_t, urUSMGetMemAllocInfo, context, pointer,
              UR_USM_ALLOC_INFO_DEVICE) == client.devices[1]);
  char seen[13] = "";
  ur_mem_handle_t buffer;
  OK(urEnqueueUSMFill(client.queues[1], pointer, 3, "...", 12, 0, NULL, NULL));
  OK(urEnqueueUSMMemcpy2D(client.queues[1], false, pointer, 4, "abcd", 2, 2, 2, 0, NULL, NULL));
  OK(urMemBufferCreateWithNativeHandle(address, context, NULL, &buffer));
  OK(urEnqueueMemBufferRead(client.queues[1], buffer, true, 0, 12, seen, 0, NULL, NULL));
  CHECK_STR_EQ(seen, "ab..cd......");
  OK(urMemRelease(buffer));
  FAILS(urUSMFree(context, pointer), INVALID_MEM_OBJECT);
  CHECK_EQ(CU(cuMemFree)(address), CUDA_SUCCESS);
  client_close(&client);
}

TEST_CASE(native_queue, on_the_default_stream_keeps_order_with_it) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = create_queue(&client, UR_QUEUE_FLAG_USE_DEFAULT_STREAM);
  uint32_t *words = allocate_words(&client, 2);
  kernel_gate *gate = client_shut_gate(&client, queue, &words[0]);
  REQUIRE_EQ(CU(cuCtxSetCurrent)(context_of(client.devices[0])), CUDA_SUCCESS);
  CHECK_EQ(CU(cuMemcpyAsync)((CUdeviceptr)&words[1], (CUdeviceptr)&words[0], 4, NULL),
           CUDA_SUCCESS);
  client_open_gate(&client, queue, gate);
  CHECK_EQ(words[1], 42);
  OK(urQueueRelease(queue));
  OK(urUSMFree(client.context, words));
  client_close(&client);
}

TEST_CASE(native_event, that_comes_back_has_its_queue_and_times) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = create_queue(&client, UR_QUEUE_FLAG_PROFILING_ENABLE);
  ur_event_handle_t event;
  ur_event_handle_t twin;
  ur_native_handle_t native;
  client_launch(queue, client_kernel(&client, "empty"), 1, &event);
  OK(urEventGetNativeHandle(event, &native));
  OK(urEventCreateWithNativeHandle(native, client.context, NULL, &twin));
  uint64_t end_ns = time_of(event, UR_PROFILING_INFO_COMMAND_END);
  OK(urEventRelease(event));
  CHECK(QUERY(ur_queue_handle_t, urEventGetInfo, twin, UR_EVENT_INFO_COMMAND_QUEUE) == queue);
  CHECK_EQ(time_of(twin, UR_PROFILING_INFO_COMMAND_END), end_ns);
  OK(urEventRelease(twin));
  OK(urQueueRelease(queue));
  client_close(&client);
}
