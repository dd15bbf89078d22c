#include "graph.h"

#include <stdlib.h>

#include "command.h"
#include "detour.h"

enum {
  HANDOVER_START,   // The lane signals it, and the list waits for it.
  HANDOVER_END,     // The list signals it, and the lane waits for it.
  HANDOVER_PASSED,  // The lane signals it once it is past that wait.
  HANDOVER_COUNT
};

// Barriers cut the list into stages, whose commands may overlap. A node is just its stage's number.
enum { BEFORE_ANY_STAGE = 1, FIRST_STAGE };

struct tac_adapter_graph {
  list_t list;
  ze_command_queue_handle_t queue;
  slot_t handovers[HANDOVER_COUNT];
  uintptr_t stage;
};

static tac_status_t open_graph(tac_adapter_graph_t *graph) {
  tac_adapter_device_t *device = graph->list.device;
  ze_context_handle_t context = device->platform->context;
  const ze_command_queue_desc_t queue_desc =
      list_queue_desc(device->compute.ordinal, 0, TAC_PRIORITY_NORMAL);
  const ze_command_list_desc_t list_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                            .commandQueueGroupOrdinal = device->compute.ordinal};
  TRY(CALL(zeCommandQueueCreate, context, device->handle, &queue_desc, &graph->queue));
  TRY(CALL(zeCommandListCreate, context, device->handle, &list_desc, &graph->list.handle));
  for (size_t i = 0; i < HANDOVER_COUNT; i++) {
    TRY(slot_acquire(device, false, &graph->handovers[i]));
  }
  return list_barrier(&graph->list, sync_after(&graph->handovers[HANDOVER_START]));
}

tac_status_t graph_create(tac_adapter_device_t *device, tac_adapter_graph_t **out_graph) {
  tac_adapter_graph_t *graph = malloc(sizeof *graph);
  if (!graph) return ADAPTER_OUT_OF_MEMORY("a graph");
  *graph = (tac_adapter_graph_t){.list.device = device, .stage = FIRST_STAGE};
  const tac_status_t status = open_graph(graph);
  if (status != TAC_OK) {
    graph_destroy(graph);
    return status;
  }
  *out_graph = graph;
  return TAC_OK;
}

static tac_status_t check_fits(tac_adapter_device_t *device, const tac_adapter_command_t *command) {
  route_t route;
  TRY(detour_find_route(device, command, &route));
  if (route != ROUTE_DIRECT) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "a command list can hold only memory that its device reaches directly");
  }
  // Some of Intel's devices refuse a list that has both kinds of kernel.
  if (command->kind == TAC_COMMAND_LAUNCH && (command->as.launch.flags & TAC_LAUNCH_COOPERATIVE)) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "a command list cannot hold a cooperative launch");
  }
  return TAC_OK;
}

tac_status_t graph_add(tac_adapter_graph_t *graph, const tac_adapter_command_t *command,
                       uint32_t dependency_count, tac_adapter_node_t *const *dependencies,
                       tac_adapter_node_t **out_node) {
  uintptr_t stage = BEFORE_ANY_STAGE;
  for (uint32_t i = 0; i < dependency_count; i++) {
    if ((uintptr_t)dependencies[i] > stage) stage = (uintptr_t)dependencies[i];
  }
  if (command->kind != TAC_COMMAND_MARKER) {
    TRY(check_fits(graph->list.device, command));
    if (stage == graph->stage) {
      TRY(list_fence(&graph->list));
      graph->stage++;
    }
    TRY(command_append(&graph->list, command, NO_SYNC));
    stage = graph->stage;
  }
  *out_node = (tac_adapter_node_t *)stage;
  return TAC_OK;
}

tac_status_t graph_finalize(tac_adapter_graph_t *graph) {
  slot_t *end = &graph->handovers[HANDOVER_END];
  const tac_status_t status = list_barrier(&graph->list, (sync_t){.signal = end});
  end->armed = false;  // Not until the list is executed.
  TRY(status);
  return CALL(zeCommandListClose, graph->list.handle);
}

static tac_status_t check_wait(const char *function, ze_result_t result) {
  return result == ZE_RESULT_NOT_READY ? TAC_NOT_READY : driver_check(function, result);
}

tac_status_t graph_reclaim(tac_adapter_graph_t *graph, bool may_block) {
  const uint64_t timeout_ns = may_block ? UINT64_MAX : 0;
  slot_t *handovers = graph->handovers;
  if (handovers[HANDOVER_PASSED].armed) {
    TRY(check_wait("zeEventHostSynchronize",
                   driver.zeEventHostSynchronize(handovers[HANDOVER_PASSED].handle, timeout_ns)));
  }
  if (handovers[HANDOVER_END].armed) {
    TRY(check_wait("zeCommandQueueSynchronize",
                   driver.zeCommandQueueSynchronize(graph->queue, timeout_ns)));
  }
  for (size_t i = 0; i < HANDOVER_COUNT; i++) TRY(slot_reset(&handovers[i]));
  return TAC_OK;
}

// Each signal is submitted before the wait for it, so the lane and the queue may share an engine.
tac_status_t graph_replay(tac_adapter_graph_t *graph, list_t *lane) {
  slot_t *handovers = graph->handovers;
  TRY(list_barrier(lane, (sync_t){.signal = &handovers[HANDOVER_START]}));
  TRY(CALL(zeCommandQueueExecuteCommandLists, graph->queue, 1, &graph->list.handle, NULL));
  handovers[HANDOVER_END].armed = true;
  sync_t back = sync_after(&handovers[HANDOVER_END]);
  back.signal = &handovers[HANDOVER_PASSED];
  const tac_status_t status = list_barrier(lane, back);
  if (status != TAC_OK) driver.zeCommandQueueSynchronize(graph->queue, UINT64_MAX);
  return status;
}

void graph_destroy(tac_adapter_graph_t *graph) {
  // The last replay has ended, but the queue may not be quite done with the list.
  if (graph->handovers[HANDOVER_END].armed) {
    driver.zeCommandQueueSynchronize(graph->queue, UINT64_MAX);
  }
  if (graph->list.handle) driver.zeCommandListDestroy(graph->list.handle);
  if (graph->queue) driver.zeCommandQueueDestroy(graph->queue);
  for (size_t i = 0; i < HANDOVER_COUNT; i++) slot_release(&graph->handovers[i]);
  free(graph);
}
