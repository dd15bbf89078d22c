// Command lists, command queues, and the commands that only wait and signal.
#include <pthread.h>

#include "driver.h"

typedef struct command_queue {
  const context *owner;
  const device *target;
  uint32_t ordinal;
  pthread_mutex_t lock;  // guards the engine
  engine *runs_on;
} command_queue;

// Intel's extension, from before the flag.
#define COPY_OFFLOAD_TYPE ((ze_structure_type_t)0x3001b)

static ze_result_t check_queue_desc(const device *target, const ze_command_queue_desc_t *desc,
                                    uint32_t later_flags) {
  ze_command_queue_group_properties_t group;
  TYPED(desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  TRY(device_queue_group(target, desc->ordinal, desc->index, &group));
  DEMAND(desc->index == 0 || (desc->flags & ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY), INVALID_ARGUMENT,
         "a queue index other than 0 needs EXPLICIT_ONLY");
  DEMAND(!(desc->flags & ~(ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY | later_flags)) &&
             (later_flags || !desc->pNext),
         INVALID_ARGUMENT, "Intel's driver would ignore a flag or an extension here");
  VALID(desc->mode != ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS, UNSUPPORTED_ENUMERATION);
  VALID(!sim_device_is_lost(target->hardware), DEVICE_LOST);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_list(ze_context_handle_t hContext, command_list wanted, bool immediate,
                               ze_command_list_handle_t *out_handle) {
  GET(context, owner, hContext);
  wanted.references = 1;
  wanted.owner = owner;
  TRY(device_queue_group(wanted.target, wanted.ordinal, 0, &wanted.group));
  if (immediate) {
    wanted.immediate = engine_create(wanted.target);
    wanted.is_gone = sim_signal_create();
  }
  *out_handle = sim_handle_create(immediate ? SIM_OBJECT_STREAM : SIM_OBJECT_GRAPH, "command_list",
                                  sim_duplicate(&wanted, sizeof wanted));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                const ze_command_list_desc_t *desc,
                                ze_command_list_handle_t *phCommandList) {
  BEGIN();
  GET(device, target, hDevice);
  TYPED(desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
  const command_list wanted = {.target = target,
                               .ordinal = desc->commandQueueGroupOrdinal,
                               .is_in_order = desc->flags & LIST_IN_ORDER};
  DEMAND(!wanted.is_in_order || driver_is_current(), INVALID_ARGUMENT,
         "Intel's driver would ignore a flag here");
  return create_list(hContext, wanted, false, phCommandList);
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                         const ze_command_queue_desc_t *altdesc,
                                         ze_command_list_handle_t *phCommandList) {
  BEGIN();
  GET(device, target, hDevice);
  TRY(check_queue_desc(target, altdesc,
                       driver_is_current() ? QUEUE_IN_ORDER | QUEUE_COPY_OFFLOAD : 0));
  bool wants_offload = altdesc->flags & QUEUE_COPY_OFFLOAD;
  const ze_base_desc_t *hint = altdesc->pNext;
  if (hint) {
    TYPED(hint, COPY_OFFLOAD_TYPE);
    wants_offload = *(const ze_bool_t *)(hint + 1);
  }
  const bool is_in_order = altdesc->flags & QUEUE_IN_ORDER;
  const command_list wanted = {.target = target,
                               .ordinal = altdesc->ordinal,
                               .is_in_order = is_in_order,
                               .offloads_copies = wants_offload && is_in_order};
  return create_list(hContext, wanted, true, phCommandList);
}

void list_release(command_list *released) {
  if (--released->references > 0) return;
  sim_signal_release(released->is_gone);
  free(released->printed);
  free(released);
}

static ze_result_t check_not_running(const command_list *list) {
  DEMAND(list->references == 1 || sim_device_is_lost(list->target->hardware), HANDLE_OBJECT_IN_USE,
         "the command list is still running");
  return ZE_RESULT_SUCCESS;
}

static void forget_commands(command_list *list) {
  for (size_t i = 0; i < list->count; i++) command_release(list->commands[i]);
  list->count = 0;
  list->closed = false;
}

ze_result_t zeCommandListReset(ze_command_list_handle_t hCommandList) {
  BEGIN();
  GET(command_list, list, hCommandList);
  TRY(check_not_running(list));
  forget_commands(list);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t hCommandList) {
  BEGIN();
  GET(command_list, list, hCommandList);
  TRY(check_not_running(list));
  sim_handle_destroy(hCommandList, "command_list");
  if (list->immediate) {
    engine_destroy(list->immediate);
    sim_signal_set(list->is_gone);
  }
  forget_commands(list);
  free(list->commands);
  list_release(list);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListClose(ze_command_list_handle_t hCommandList) {
  BEGIN();
  GET(command_list, list, hCommandList);
  DEMAND(!list->immediate, INVALID_COMMAND_LIST_TYPE, "an immediate list cannot be closed");
  list->closed = true;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t attach_events(const command_list *list, command *to, ze_event_handle_t signal,
                                 uint32_t wait_count, ze_event_handle_t *waits) {
  VALID(wait_count == 0 || waits, INVALID_SIZE);
  if (signal) TRY(event_take(signal, list->owner, list->target, &to->signal));
  if (wait_count > 0) to->waits = sim_allocate(wait_count * sizeof *to->waits);
  for (; to->wait_count < wait_count; to->wait_count++) {
    TRY(event_take(waits[to->wait_count], list->owner, list->target, &to->waits[to->wait_count]));
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t add(command_list *list, command *added) {
  if (list->immediate) {
    TRY(engine_submit(list->immediate, list, added));
    return added->blocks_host ? engine_wait(list->immediate, SIM_WAIT_FOREVER) : ZE_RESULT_SUCCESS;
  }
  DEMAND(!list->closed, INVALID_ARGUMENT, "the command list is closed");
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 8;
    list->commands = sim_reallocate(list->commands, list->capacity * sizeof *list->commands);
  }
  added->references++;
  list->commands[list->count++] = added;
  return ZE_RESULT_SUCCESS;
}

ze_result_t list_append(command_list *list, command *appended, ze_event_handle_t signal,
                        uint32_t wait_count, ze_event_handle_t *waits) {
  ze_result_t result = attach_events(list, appended, signal, wait_count, waits);
  if (result == ZE_RESULT_SUCCESS) result = exclusive_begin(&list->in_use, "command list");
  if (result == ZE_RESULT_SUCCESS) {
    result = add(list, appended);
    exclusive_end(&list->in_use);
  }
  command_release(appended);
  return result;
}

static ze_result_t append_marker(ze_command_list_handle_t handle, bool joins,
                                 ze_event_handle_t signal, uint32_t wait_count,
                                 ze_event_handle_t *waits) {
  GET(command_list, list, handle);
  command *marker = command_create(sizeof *marker, SIM_COMMAND_MARKER, NULL);
  marker->joins = joins;
  return list_append(list, marker, signal, wait_count, waits);
}

// With a wait list, it waits for those events alone, unless the list is in order.
ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t hCommandList,
                                       ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                       ze_event_handle_t *phWaitEvents) {
  BEGIN();
  return append_marker(hCommandList, numWaitEvents == 0, hSignalEvent, numWaitEvents, phWaitEvents);
}

ze_result_t zeCommandListAppendWaitOnEvents(ze_command_list_handle_t hCommandList,
                                            uint32_t numEvents, ze_event_handle_t *phEvents) {
  BEGIN();
  return append_marker(hCommandList, false, NULL, numEvents, phEvents);
}

ze_result_t zeCommandListAppendEventReset(ze_command_list_handle_t hCommandList,
                                          ze_event_handle_t hEvent) {
  BEGIN();
  GET(command_list, list, hCommandList);
  event *reset = NULL;
  TRY(event_take(hEvent, list->owner, list->target, &reset));
  command *marker = command_create(sizeof *marker, SIM_COMMAND_MARKER, NULL);
  marker->reset = reset;
  return list_append(list, marker, NULL, 0, NULL);
}

ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t hCommandList, uint64_t timeout) {
  BEGIN();
  VALID(driver_is_current(), UNSUPPORTED_FEATURE);
  GET(command_list, list, hCommandList);
  DEMAND(list->immediate, INVALID_ARGUMENT, "only an immediate list can be waited for");
  TRY(engine_wait(list->immediate, timeout));
  list->pattern_count = 0;
  printed_write(&list->printed);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                 const ze_command_queue_desc_t *desc,
                                 ze_command_queue_handle_t *phCommandQueue) {
  BEGIN();
  GET(context, owner, hContext);
  GET(device, target, hDevice);
  TRY(check_queue_desc(target, desc, 0));
  command_queue *queue = sim_allocate(sizeof *queue);
  *queue = (command_queue){
      .owner = owner, .target = target, .ordinal = desc->ordinal, .runs_on = engine_create(target)};
  pthread_mutex_init(&queue->lock, NULL);
  *phCommandQueue = sim_handle_create(SIM_OBJECT_STREAM, "command_queue", queue);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t hCommandQueue) {
  BEGIN();
  GET(command_queue, queue, hCommandQueue);
  DEMAND(engine_wait(queue->runs_on, 0) != ZE_RESULT_NOT_READY, HANDLE_OBJECT_IN_USE,
         "the command queue is still running");
  engine_destroy(queue->runs_on);
  pthread_mutex_destroy(&queue->lock);
  free(sim_handle_destroy(hCommandQueue, "command_queue"));
  return ZE_RESULT_SUCCESS;
}

static ze_result_t execute(const command_queue *queue, ze_command_list_handle_t handle) {
  GET(command_list, list, handle);
  DEMAND(!list->immediate && list->closed, INVALID_COMMAND_LIST_TYPE,
         "only a closed, regular list can be executed");
  DEMAND(list->owner == queue->owner && device_covers(list->target, queue->target) &&
             list->ordinal == queue->ordinal,
         INVALID_COMMAND_LIST_TYPE, "the list is of another context, device or group");
  TRY(check_not_running(list));
  for (size_t i = 0; i < list->count; i++)
    TRY(engine_submit(queue->runs_on, list, list->commands[i]));
  return ZE_RESULT_SUCCESS;
}

// It has no fences.
ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t hCommandQueue,
                                              uint32_t numCommandLists,
                                              ze_command_list_handle_t *phCommandLists,
                                              ze_fence_handle_t hFence) {
  BEGIN();
  GET(command_queue, queue, hCommandQueue);
  VALID(!hFence, INVALID_SYNCHRONIZATION_OBJECT);
  ze_result_t result = numCommandLists ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_SIZE;
  pthread_mutex_lock(&queue->lock);
  for (uint32_t i = 0; i < numCommandLists && result == ZE_RESULT_SUCCESS; i++) {
    result = execute(queue, phCommandLists[i]);
  }
  pthread_mutex_unlock(&queue->lock);
  return result;
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t hCommandQueue, uint64_t timeout) {
  BEGIN();
  GET(command_queue, queue, hCommandQueue);
  pthread_mutex_lock(&queue->lock);
  const ze_result_t result = engine_wait(queue->runs_on, timeout);
  pthread_mutex_unlock(&queue->lock);
  return result;
}
