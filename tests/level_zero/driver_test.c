// The simulated driver under the real loader: it is as loose as the specification allows, and
// catches what that forbids.
#include <level_zero/ze_api.h>

#include "harness.h"
#include "sim.h"

#define OK(call) REQUIRE_EQ(call, ZE_RESULT_SUCCESS)
#define CHECK_MISUSE(call)                       \
  do {                                           \
    const uint64_t misuses = sim_misuse_count(); \
    CHECK_NE(call, ZE_RESULT_SUCCESS);           \
    CHECK_EQ(sim_misuse_count(), misuses + 1);   \
  } while (0)

enum { COMPUTE_GROUP = 1, POOL_SIZE = 64 };

static const ze_command_queue_desc_t queue_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                                   .ordinal = COMPUTE_GROUP};

// Shared by the cases, and never destroyed.
static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_event_pool_handle_t pool;
static ze_command_list_handle_t list;

static void open_device(void) {
  if (device) return;
  ze_driver_handle_t driver;
  OK(zeInit(0));
  OK(zeDriverGet(&(uint32_t){1}, &driver));
  OK(zeDeviceGet(driver, &(uint32_t){1}, &device));
  OK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC},
                     &context));
  const ze_event_pool_desc_t desc = {
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
      .count = POOL_SIZE};
  OK(zeEventPoolCreate(context, &desc, 1, &device, &pool));
  OK(zeCommandListCreateImmediate(context, device, &queue_desc, &list));
}

static ze_event_handle_t make_event_with_scope(ze_event_scope_flags_t scope) {
  static uint32_t used;
  open_device();
  const ze_event_desc_t desc = {
      .stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = used++, .signal = scope};
  ze_event_handle_t event;
  OK(zeEventCreate(pool, &desc, &event));
  return event;
}

static ze_event_handle_t make_event(void) {
  return make_event_with_scope(ZE_EVENT_SCOPE_FLAG_HOST);
}

static void *make_memory(size_t bytes) {
  open_device();
  const ze_host_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *pointer;
  OK(zeMemAllocHost(context, &desc, bytes, 0, &pointer));
  return pointer;
}

static void drain(void) {
  ze_event_handle_t done = make_event();
  OK(zeCommandListAppendBarrier(list, done, 0, NULL));
  OK(zeEventHostSynchronize(done, UINT64_MAX));
}

static ze_kernel_timestamp_data_t stamps_of(ze_event_handle_t event) {
  ze_kernel_timestamp_result_t stamps;
  OK(zeEventQueryKernelTimestamp(event, &stamps));
  return stamps.global;
}

// Appends a long fill and then a barrier, with or without a wait list, while the device is held.
// Returns how many ticks after the end of the fill the barrier was passed.
static int64_t barrier_after_fill(uint32_t wait_count) {
  enum { BYTES = 4 << 20 };
  void *memory = make_memory(BYTES);
  ze_event_handle_t filled = make_event();
  ze_event_handle_t passed = make_event();
  ze_event_handle_t signalled = make_event();
  OK(zeEventHostSignal(signalled));
  sim_device_hold(sim_device_get("level_zero", 0), true);
  OK(zeCommandListAppendMemoryFill(list, memory, "x", 1, BYTES, filled, 0, NULL));
  OK(zeCommandListAppendBarrier(list, passed, wait_count, wait_count ? &signalled : NULL));
  sim_device_hold(sim_device_get("level_zero", 0), false);
  drain();
  OK(zeMemFree(context, memory));
  return (int64_t)stamps_of(passed).kernelEnd - (int64_t)stamps_of(filled).kernelEnd;
}

TEST_CASE(order, only_a_barrier_with_no_wait_list_waits_for_earlier_work) {
  CHECK_LE(0, barrier_after_fill(0));
  CHECK_LT(barrier_after_fill(1), 0);
}

TEST_CASE(order, commands_start_in_order) {
  char *memory = make_memory(2);
  ze_event_handle_t gate = make_event();
  ze_event_handle_t second = make_event();
  OK(zeCommandListAppendMemoryFill(list, memory, "a", 1, 1, NULL, 1, &gate));
  OK(zeCommandListAppendMemoryFill(list, memory + 1, "b", 1, 1, second, 0, NULL));
  CHECK_EQ(zeEventHostSynchronize(second, 2000000), ZE_RESULT_NOT_READY);
  OK(zeEventHostSignal(gate));
  drain();
  CHECK(memory[0] == 'a' && memory[1] == 'b');
}

TEST_CASE(misuse, of_events) {
  ze_event_handle_t gate = make_event();
  ze_event_handle_t event = make_event();
  OK(zeCommandListAppendBarrier(list, event, 1, &gate));
  CHECK_MISUSE(zeEventHostReset(gate));
  CHECK_MISUSE(zeEventDestroy(event));
  CHECK_MISUSE(zeCommandListDestroy(list));
  OK(zeEventHostSignal(gate));
  drain();
  CHECK_MISUSE(zeCommandListAppendBarrier(list, event, 0, NULL));
  CHECK_MISUSE(zeEventPoolDestroy(pool));
  OK(zeEventDestroy(event));
  CHECK_MISUSE(zeEventQueryStatus(event));
  CHECK_MISUSE(zeEventQueryStatus(make_event_with_scope(ZE_EVENT_SCOPE_FLAG_DEVICE)));
}

TEST_CASE(misuse, of_an_event_whose_list_is_gone) {
  ze_event_handle_t events[] = {make_event(), make_event(), make_event()};
  ze_command_list_handle_t brief;
  OK(zeCommandListCreateImmediate(context, device, &queue_desc, &brief));
  for (size_t i = 0; i < 3; i++) OK(zeCommandListAppendBarrier(brief, events[i], 0, NULL));
  OK(zeEventHostSynchronize(events[2], UINT64_MAX));
  OK(zeCommandListDestroy(brief));
  CHECK_MISUSE(zeEventHostReset(events[0]));
  CHECK_MISUSE(zeEventQueryStatus(events[1]));
  OK(zeEventHostReset(events[2]));
}

TEST_CASE(misuse, of_a_regular_list) {
  ze_event_handle_t gate = make_event();
  const ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                       .commandQueueGroupOrdinal = COMPUTE_GROUP};
  ze_command_list_handle_t regular;
  ze_command_queue_handle_t queue;
  OK(zeCommandListCreate(context, device, &desc, &regular));
  OK(zeCommandQueueCreate(context, device, &queue_desc, &queue));
  OK(zeCommandListAppendWaitOnEvents(regular, 1, &gate));
  CHECK_MISUSE(zeCommandQueueExecuteCommandLists(queue, 1, &regular, NULL));
  OK(zeCommandListClose(regular));
  CHECK_MISUSE(zeCommandListAppendBarrier(regular, NULL, 0, NULL));
  OK(zeCommandQueueExecuteCommandLists(queue, 1, &regular, NULL));
  CHECK_MISUSE(zeCommandQueueExecuteCommandLists(queue, 1, &regular, NULL));
  OK(zeEventHostSignal(gate));
  OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
  OK(zeCommandQueueExecuteCommandLists(queue, 1, &regular, NULL));
}

TEST_CASE(misuse, of_memory) {
  static const char pattern[256];
  char pageable[4];
  char *memory = make_memory(768);
  CHECK_MISUSE(zeCommandListAppendMemoryFill(list, memory, pattern, 3, 768, NULL, 0, NULL));
  CHECK_MISUSE(zeCommandListAppendMemoryFill(list, memory, pattern, 256, 768, NULL, 0, NULL));
  CHECK_MISUSE(zeCommandListAppendMemoryFill(list, memory, pattern, 1, 769, NULL, 0, NULL));
  CHECK_MISUSE(zeCommandListAppendMemoryFill(list, pageable, pattern, 1, 4, NULL, 0, NULL));
  CHECK_MISUSE(zeCommandListAppendMemoryCopy(list, memory, memory + 1, 2, NULL, 0, NULL));

  ze_event_handle_t gate = make_event();
  OK(zeCommandListAppendMemoryFill(list, memory, pattern, 1, 768, NULL, 1, &gate));
  const uint64_t misuses = sim_misuse_count();
  OK(zeMemFree(context, memory));
  OK(zeEventHostSignal(gate));
  drain();
  CHECK_EQ(sim_misuse_count(), misuses + 1);
}

TEST_CASE(misuse, of_a_structure_type) {
  open_device();
  ze_device_compute_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  CHECK_NE(zeDeviceGetComputeProperties(device, &properties), ZE_RESULT_SUCCESS);
}

TEST_CASE(timer, the_structure_type_sets_the_unit) {
  open_device();
  ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  OK(zeDeviceGetProperties(device, &properties));
  CHECK_EQ(properties.timerResolution, 52);
  properties.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  OK(zeDeviceGetProperties(device, &properties));
  CHECK_EQ(properties.timerResolution, 19200000);
  CHECK_EQ(properties.timestampValidBits, 36);
  CHECK_EQ(properties.kernelTimestampValidBits, 32);
}
