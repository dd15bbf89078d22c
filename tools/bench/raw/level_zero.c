// The baselines of Level Zero. Where the driver has no lists that run in order, each launch is
// followed by the barrier that an in-order queue needs.
#include <level_zero/ze_api.h>
#include <string.h>

#include "raw.h"

// clang-format off
#define SYMBOLS(X)                                                                             \
  X(zeInit) X(zeDriverGet) X(zeDeviceGet) X(zeKernelSetGroupSize) X(zeEventPoolCreate)         \
  X(zeEventPoolDestroy) X(zeEventCreate) X(zeEventDestroy) X(zeEventHostReset)                 \
  X(zeEventHostSynchronize) X(zeEventQueryKernelTimestamp) X(zeCommandListAppendLaunchKernel)  \
  X(zeCommandListAppendBarrier) X(zeCommandListAppendMemoryCopy) X(zeCommandListCreate)        \
  X(zeCommandListClose) X(zeCommandListDestroy) X(zeCommandQueueCreate)                        \
  X(zeCommandQueueDestroy) X(zeCommandQueueExecuteCommandLists) X(zeCommandQueueSynchronize)   \
  X(zeDeviceGetCommandQueueGroupProperties) X(zeKernelCreate) X(zeKernelDestroy)               \
  X(zeDriverGetApiVersion) X(zeCommandListCreateImmediate)
// clang-format on

static struct { SYMBOLS(SYMBOL_FIELD) } driver;

enum { DONE = RAW_MAX_BATCH, EVENT_COUNT };  // The last event is the one that finish() waits for.

typedef struct {
  raw_setup_t setup;
  ze_kernel_handle_t kernel;  // Its own, since only one thread at a time may use one.
  ze_event_pool_handle_t pool;
  ze_event_handle_t events[EVENT_COUNT];
  uint32_t compute_group;
  bool is_in_order;  // The queue is.
  ze_command_list_handle_t graph;
  ze_command_queue_handle_t graph_queue;
} list_t;

static bool load(void) {
  static const symbol_t symbols[] = {SYMBOLS(RAW_SYMBOL)};
  return RAW_LOAD(symbols, "libze_loader.so.1");
}

static bool list_devices(void) {
  ze_driver_handle_t drivers[16];
  uint32_t count = 16;
  if (!CALL(zeInit, 0) || !CALL(zeDriverGet, &count, drivers)) return false;
  for (uint32_t i = 0; i < count; i++) {
    if (!CALL(zeDeviceGet, drivers[i], &(uint32_t){0}, NULL)) return false;
  }
  return true;
}

static bool append_launch(const list_t *list, ze_command_list_handle_t to,
                          ze_event_handle_t signal) {
  static const ze_group_count_t groups = {1, 1, 1};
  return CALL(zeCommandListAppendLaunchKernel, to, list->kernel, &groups, signal, 0, NULL) &&
         ((list->is_in_order && to == list->setup.queue) ||
          CALL(zeCommandListAppendBarrier, to, NULL, 0, NULL));
}

static bool launch(void *state, uint32_t index) {
  (void)index;
  const list_t *list = state;
  return append_launch(list, list->setup.queue, NULL);
}

static bool launch_with_event(void *state, uint32_t index) {
  const list_t *list = state;
  return CALL(zeEventHostReset, list->events[index]) &&
         append_launch(list, list->setup.queue, list->events[index]);
}

static bool barrier_with_event(void *state, uint32_t index) {
  const list_t *list = state;
  return CALL(zeEventHostReset, list->events[index]) &&
         CALL(zeCommandListAppendBarrier, list->setup.queue, list->events[index], 0, NULL);
}

static bool wait(const list_t *list, uint32_t index) {
  return CALL(zeEventHostSynchronize, list->events[index], UINT64_MAX);
}

static bool finish(void *state, uint32_t count) {
  (void)count;
  return barrier_with_event(state, DONE) && wait(state, DONE);
}

static bool prepare_times(void *state, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (!launch_with_event(state, i)) return false;
  }
  return finish(state, count);
}

static bool read_times(void *state, uint32_t index) {
  const list_t *list = state;
  ze_kernel_timestamp_result_t stamps;
  return CALL(zeEventQueryKernelTimestamp, list->events[index], &stamps);
}

static bool launch_and_wait(void *state, uint32_t index) {
  return launch_with_event(state, index) && wait(state, index);
}

static bool copy(const list_t *list, void *to, const void *from) {
  return CALL(zeEventHostReset, list->events[DONE]) &&
         CALL(zeCommandListAppendMemoryCopy, list->setup.queue, to, from, list->setup.bytes,
              list->events[DONE], 0, NULL) &&
         wait(list, DONE);
}

static bool upload(void *state, uint32_t index) {
  (void)index;
  const raw_setup_t *setup = state;
  return copy(state, setup->device_memory, setup->host_memory);
}

static bool download(void *state, uint32_t index) {
  (void)index;
  const raw_setup_t *setup = state;
  return copy(state, setup->host_memory, setup->device_memory);
}

static bool build_graph(void *state, uint32_t index) {
  (void)index;
  list_t *list = state;
  const tac_native_device_t *device = &list->setup.device;
  ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                 .commandQueueGroupOrdinal = list->compute_group};
  if (!CALL(zeCommandListCreate, device->context, device->device, &desc, &list->graph))
    return false;
  for (uint32_t i = 0; i < list->setup.graph_nodes; i++) {
    if (!append_launch(list, list->graph, NULL)) return false;
  }
  return CALL(zeCommandListClose, list->graph);
}

static bool destroy_graph(void *state, uint32_t count) {
  (void)count;
  list_t *list = state;
  ze_command_list_handle_t graph = list->graph;
  list->graph = NULL;
  return !graph || CALL(zeCommandListDestroy, graph);
}

static bool prepare_replay(void *state, uint32_t count) {
  list_t *list = state;
  if (list->graph_queue) return true;
  const tac_native_device_t *device = &list->setup.device;
  ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                  .ordinal = list->compute_group,
                                  .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  return build_graph(state, count) &&
         CALL(zeCommandQueueCreate, device->context, device->device, &desc, &list->graph_queue);
}

static bool replay_graph(void *state, uint32_t index) {
  (void)index;
  list_t *list = state;
  return CALL(zeCommandQueueExecuteCommandLists, list->graph_queue, 1, &list->graph, NULL) &&
         CALL(zeCommandQueueSynchronize, list->graph_queue, UINT64_MAX);
}

static bool find_compute_group(list_t *list) {
  enum { CAPACITY = 16 };
  ze_command_queue_group_properties_t groups[CAPACITY] = {0};
  uint32_t count = CAPACITY;
  for (int i = 0; i < CAPACITY; i++) {
    groups[i].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
  }
  if (!CALL(zeDeviceGetCommandQueueGroupProperties, list->setup.device.device, &count, groups)) {
    return false;
  }
  for (; list->compute_group < count; list->compute_group++) {
    if (groups[list->compute_group].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
      return true;
  }
  return FAIL("the device has no queue group that runs kernels");
}

// Tactus's queue runs in order if any list can. The flag is of version 1.7, and an older driver has
// it if it has these events.
static bool can_run_in_order(const list_t *list) {
  enum { IN_ORDER = 1 << 1 };
  const tac_native_device_t *device = &list->setup.device;
  ze_api_version_t version = ZE_API_VERSION_1_0;
  driver.zeDriverGetApiVersion(device->platform, &version);
  const ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .ordinal = list->compute_group,
                                        .flags = IN_ORDER};
  ze_command_list_handle_t trial = NULL;
  return (version >= ZE_MAKE_VERSION(1, 7) ||
          strstr(list->setup.info->extensions, "ZE_experimental_event_pool_counter_based")) &&
         driver.zeCommandListCreateImmediate(device->context, device->device, &desc, &trial) ==
             ZE_RESULT_SUCCESS &&
         driver.zeCommandListDestroy(trial) == ZE_RESULT_SUCCESS;
}

static bool open_list(void *state) {
  list_t *list = state;
  ze_device_handle_t device = list->setup.device.device;
  ze_event_pool_desc_t pool = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                               .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                               .count = EVENT_COUNT};
  if (list->setup.profiling) pool.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  ze_kernel_desc_t kernel = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "empty"};
  bool ok = find_compute_group(list) &&
            CALL(zeKernelCreate, list->setup.program, &kernel, &list->kernel) &&
            CALL(zeKernelSetGroupSize, list->kernel, 1, 1, 1) &&
            CALL(zeEventPoolCreate, list->setup.device.context, &pool, 1, &device, &list->pool);
  list->is_in_order = ok && can_run_in_order(list);
  for (uint32_t i = 0; ok && i < EVENT_COUNT; i++) {
    ze_event_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                            .index = i,
                            .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                            .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    ok = CALL(zeEventCreate, list->pool, &desc, &list->events[i]);
  }
  return ok;
}

static void close_list(void *state) {
  list_t *list = state;
  if (list->events[DONE]) finish(state, 0);
  if (list->graph_queue) driver.zeCommandQueueDestroy(list->graph_queue);
  destroy_graph(state, 1);
  for (int i = 0; i < EVENT_COUNT && list->events[i]; i++) driver.zeEventDestroy(list->events[i]);
  if (list->pool) driver.zeEventPoolDestroy(list->pool);
  if (list->kernel) driver.zeKernelDestroy(list->kernel);
}

const raw_backend_t raw_level_zero = {
    .backend = "level_zero",
    .load = load,
    .list_devices = list_devices,
    .state_bytes = sizeof(list_t),
    .open = open_list,
    .close = close_list,
    .calls = {
        [RAW_LAUNCH] = {"launch", NULL, launch, finish},
        [RAW_EVENT] = {"reset, launch", NULL, launch_with_event, finish},
        [RAW_PROFILED] = {"reset, timed launch", NULL, launch_with_event, finish},
        [RAW_TAG] = {"reset, timed barrier", NULL, barrier_with_event, finish},
        [RAW_BARRIER] = {"reset, launch", NULL, launch_with_event, finish},
        [RAW_TIMES] = {"query timestamps", prepare_times, read_times, NULL},
        [RAW_WAIT] = {"reset, launch, synchronize", NULL, launch_and_wait, NULL},
        [RAW_EVENT_WAIT] = {"reset, launch, synchronize", NULL, launch_and_wait, NULL},
        [RAW_UPLOAD] = {"reset, copy, synchronize", NULL, upload, NULL},
        [RAW_DOWNLOAD] = {"reset, copy, synchronize", NULL, download, NULL},
        [RAW_GRAPH_BUILD] = {"fill a command list, close", NULL, build_graph, destroy_graph},
        [RAW_GRAPH_REPLAY] = {"execute, synchronize", prepare_replay, replay_graph, NULL},
    }};
