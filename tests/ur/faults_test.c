// Failing allocations, failing driver calls and a lost device, over the CUDA plugin. A leak shows
// under AddressSanitizer.
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "client.h"
#include "conformance/kernels/kernels.h"
#include "conformance/sim/sim.h"
#include "tests/sim/allocations.h"

// All that one run of the workload makes.
typedef struct objects_t {
  ur_context_handle_t context;
  ur_queue_handle_t queues[2];
  ur_program_handle_t object, program;
  ur_kernel_handle_t kernel;
  ur_mem_handle_t buffer, part;
  ur_exp_command_buffer_handle_t commands;
  ur_event_handle_t events[2];
  void *usm;
  uint32_t words[4];
} objects_t;

#define TRY(call)                                     \
  do {                                                \
    ur_result_t result_ = (call);                     \
    if (result_ != UR_RESULT_SUCCESS) return result_; \
  } while (0)

static ur_result_t make_kernel(client_t *client, objects_t *made) {
  static void *image;
  static size_t bytes;
  if (!image) REQUIRE_EQ(tac_kernels_read("suite", TAC_IMAGE_HOST_OBJECT, &image, &bytes), TAC_OK);
  ur_program_metadata_t limit = {
      "update@max_linear_work_group_size", UR_PROGRAM_METADATA_TYPE_UINT32, 2, {.data32 = 2}};
  TRY(urProgramCreateWithBinary(made->context, 2, client->devices, (size_t[]){bytes, bytes},
                                (const uint8_t *[]){image, image},
                                &(ur_program_properties_t){.count = 1, .pMetadatas = &limit},
                                &made->object));
  TRY(urProgramLink(made->context, 1, &made->object, "", &made->program));
  TRY(urKernelCreate(made->program, "update", &made->kernel));
  TRY(urKernelSetArgValue(made->kernel, 1, sizeof(uint32_t), NULL, &(uint32_t){10}));
  TRY(urKernelSetArgValue(made->kernel, 2, sizeof(uint32_t), NULL, &(uint32_t){3}));
  return urKernelSetArgMemObj(made->kernel, 0, NULL, made->part);
}

// Takes words[3] from 1 to 1334 through both devices, a command buffer and a mapping.
static ur_result_t work(client_t *client, objects_t *made) {
  ur_queue_handle_t *queues = made->queues;
  ur_event_handle_t *events = made->events;
  size_t items = 2;
  TRY(urContextCreate(2, client->devices, NULL, &made->context));
  for (int i = 0; i < 2; i++) {
    TRY(urQueueCreate(made->context, client->devices[i],
                      &(ur_queue_properties_t){.flags = UR_QUEUE_FLAG_PROFILING_ENABLE},
                      &queues[i]));
  }
  TRY(urUSMDeviceAlloc(made->context, client->devices[0], NULL, NULL, 2 << 20, &made->usm));
  TRY(urEnqueueUSMFill2D(queues[0], made->usm, 5, 2, "xy", 3, 2, 0, NULL, NULL));
  TRY(urMemBufferCreate(made->context, UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, sizeof made->words,
                        &(ur_buffer_properties_t){.pHost = made->words}, &made->buffer));
  TRY(urMemBufferPartition(made->buffer, 0, UR_BUFFER_CREATE_TYPE_REGION,
                           &(ur_buffer_region_t){.origin = 8, .size = 8}, &made->part));
  TRY(make_kernel(client, made));
  TRY(urEnqueueKernelLaunch(queues[1], made->kernel, 1, NULL, &items, NULL, 0, NULL, 0, NULL,
                            &events[0]));
  TRY(urEnqueueKernelLaunch(queues[0], made->kernel, 1, NULL, &items, NULL, 0, NULL, 1, events,
                            NULL));
  TRY(urCommandBufferCreateExp(made->context, client->devices[0],
                               &(ur_exp_command_buffer_desc_t){0}, &made->commands));
  TRY(urCommandBufferAppendKernelLaunchExp(made->commands, made->kernel, 1, NULL, &items, NULL, 0,
                                           NULL, 0, NULL, 0, NULL, NULL, NULL, NULL));
  TRY(urCommandBufferFinalizeExp(made->commands));
  TRY(urEnqueueCommandBufferExp(queues[0], made->commands, 0, NULL, NULL));
  uint32_t *mapped;
  TRY(urEnqueueMemBufferMap(queues[0], made->part, true, UR_MAP_FLAG_READ | UR_MAP_FLAG_WRITE, 4, 4,
                            0, NULL, NULL, (void **)&mapped));
  ++*mapped;
  TRY(urEnqueueMemUnmap(queues[0], made->part, mapped, 0, NULL, NULL));
  TRY(urEnqueueMemBufferRead(queues[0], made->buffer, false, 0, sizeof made->words, made->words, 0,
                             NULL, NULL));
  TRY(urEnqueueTimestampRecordingExp(queues[0], true, 0, NULL, &events[1]));
  TRY(urEventGetProfilingInfo(events[1], UR_PROFILING_INFO_COMMAND_END, 8, &(uint64_t){0}, NULL));
  TRY(urQueueFinish(queues[1]));
  return urQueueFinish(queues[0]);
}

static void release(objects_t *made) {
  for (int i = 0; i < 2; i++) {
    if (made->queues[i]) urQueueFinish(made->queues[i]);  // may report the fault
    if (made->queues[i]) OK(urQueueRelease(made->queues[i]));
    if (made->events[i]) OK(urEventRelease(made->events[i]));
  }
  if (made->commands) OK(urCommandBufferReleaseExp(made->commands));
  if (made->kernel) OK(urKernelRelease(made->kernel));
  if (made->program) OK(urProgramRelease(made->program));
  if (made->object) OK(urProgramRelease(made->object));
  if (made->part) OK(urMemRelease(made->part));
  if (made->buffer) OK(urMemRelease(made->buffer));
  if (made->usm) OK(urUSMFree(made->context, made->usm));
  if (made->context) OK(urContextRelease(made->context));
}

static _Thread_local char cause[256];

static void keep_cause(__attribute__((unused)) ur_logger_level_t level, const char *message,
                       __attribute__((unused)) void *user_data) {
  snprintf(cause, sizeof cause, "%s", message);
}

// Whether the workload failed. If so it has given a cause, and if not the right result.
static bool run(client_t *client) {
  objects_t made = {.words[3] = 1};
  cause[0] = '\0';
  bool failed = work(client, &made) != UR_RESULT_SUCCESS;
  sim_fault_disarm();
  if (failed) {
    CHECK(cause[0] != '\0');
  } else {
    CHECK_EQ(made.words[3], 1334);
  }
  release(&made);
  return failed;
}

static client_t open_and_warm_up(void) {
  client_t client = client_open(2);
  OK(urAdapterSetLoggerCallback(client.adapter, keep_cause, NULL, UR_LOGGER_LEVEL_WARN));
  REQUIRE(!run(&client));
  return client;
}

TEST_CASE(faults, each_allocation_in_turn) {
  client_t client = open_and_warm_up();
  allocations_watch(ALLOCATIONS_NEVER_FAIL);
  CHECK(!run(&client));
  uint64_t count = allocations_count();
  int failures = 0;
  for (uint64_t i = 0; i < count && !test_has_failed(); i++) {
    allocations_watch(i);
    failures += run(&client);
  }
  allocations_watch(ALLOCATIONS_NEVER_FAIL);
  CHECK_LE(30, failures);
  CHECK(!run(&client));
  client_close(&client);
}

TEST_CASE(faults, each_driver_call_in_turn) {
  enum { MORE_THAN_A_RUN_MAKES = 300 };
  client_t client = open_and_warm_up();
  int failures = 0;
  for (uint64_t i = 0; i < MORE_THAN_A_RUN_MAKES && !test_has_failed(); i++) {
    sim_fault_arm(NULL, i, 1, SIM_FAULT_DEFAULT);
    failures += run(&client);
  }
  CHECK_LE(30, failures);
  CHECK(!run(&client));
  client_close(&client);
}

// Last, since the device stays lost.
TEST_CASE(faults, a_lost_device_fails_its_events_and_the_other_goes_on) {
  client_t client = open_and_warm_up();
  sim_device *device = sim_device_get("cuda", 1);
  ur_event_handle_t event;
  void *memory;
  OK(urUSMDeviceAlloc(client.context, client.devices[1], NULL, NULL, 8, &memory));
  sim_device_hold(device, true);
  OK(urEnqueueUSMFill(client.queues[1], memory, 1, "x", 8, 0, NULL, &event));
  sim_device_lose(device);
  while (!client_is_complete(event)) sched_yield();
  CHECK_STR_CONTAINS(cause, "Tactus has lost a device: ");
  ur_bool_t is_empty = false;
  ur_result_t polled = urQueueGetInfo(client.queues[1], UR_QUEUE_INFO_EMPTY, 1, &is_empty, NULL);
  CHECK(is_empty || polled == UR_RESULT_ERROR_DEVICE_LOST);
  FAILS(urEventWait(1, &event), DEVICE_LOST);
  FAILS(urQueueFinish(client.queues[1]), DEVICE_LOST);
  OK(urEventRelease(event));
  OK(urUSMFree(client.context, memory));
  OK(urQueueRelease(client.queues[1]));
  client.device_count = 1;

  // The pool must not wait for the lost device before it uses memory again.
  uint64_t created = sim_object_created_count(SIM_OBJECT_MEMORY);
  for (int i = 0; i < 200; i++) {
    char seen = 0;
    OK(urUSMDeviceAlloc(client.context, client.devices[0], NULL, NULL, 1 << 19, &memory));
    OK(urEnqueueUSMFill(client.queues[0], memory, 1, &(char){(char)i}, 1, 0, NULL, NULL));
    OK(urEnqueueUSMMemcpy(client.queues[0], true, &seen, memory, 1, 0, NULL, NULL));
    CHECK_EQ(seen, (char)i);
    OK(urUSMFree(client.context, memory));
  }
  CHECK_LE(sim_object_created_count(SIM_OBJECT_MEMORY) - created, 25);
  client_close(&client);
}
