#include "graph.h"

#include <stdlib.h>

#include "command.h"
#include "detour.h"
#include "kernel.h"

// Barriers cut the list into stages, whose commands may overlap. A node is just its stage's number.
enum { BEFORE_ANY_STAGE = 1, FIRST_STAGE };

struct tac_adapter_graph {
  list_t list;
  ze_command_queue_handle_t queue;
  // The lane signals it, and the list waits for it. The list also resets it, since the host cannot
  // once that lane is gone, and no other event can take its place in a closed list.
  slot_t *start;
  slot_t *end;     // The list signals it, and the lane waits for it.
  slot_t *passed;  // The lane signals it once it is past that wait.
  uintptr_t stage;
};

static tac_status_t open_graph(tac_adapter_graph_t *graph, tac_adapter_device_t *device,
                               bool wants_order) {
  const ze_command_queue_desc_t desc =
      list_queue_desc(device->compute.ordinal, 0, TAC_PRIORITY_NORMAL);
  TRY(CALL(zeCommandQueueCreate, device->platform->context, device->handle, &desc, &graph->queue));
  TRY(list_open_regular(device, wants_order, &graph->list));
  TRY(slot_acquire(device, false, &graph->start));
  TRY(slot_acquire(device, false, &graph->end));
  TRY(slot_acquire(device, false, &graph->passed));
  TRY(list_barrier(&graph->list, SYNC_AFTER(graph->start)));
  return CALL(zeCommandListAppendEventReset, graph->list.handle, slot_handle(graph->start));
}

// A regular list only records, so what the function puts on it is the graph, whatever its flags.
static tac_status_t capture(tac_adapter_graph_t *graph, const tac_adapter_native_t *native) {
  const tac_native_target_t target = {
      .struct_size = sizeof target,
      .queue = graph->list.handle,
      .graph = native->flags & TAC_NATIVE_BUILDS_GRAPH ? graph->list.handle : NULL};
  TRY(native->function(&target, native->user_data));
  return graph_finalize(graph);
}

// With `native`, which may be NULL, the graph is its work.
tac_status_t graph_capture(tac_adapter_device_t *device, const tac_adapter_native_t *native,
                           tac_adapter_graph_t **out_graph) {
  tac_adapter_graph_t *graph = malloc(sizeof *graph);
  if (!graph) return ADAPTER_OUT_OF_MEMORY("a graph");
  *graph = (tac_adapter_graph_t){.stage = FIRST_STAGE};
  tac_status_t status = open_graph(graph, device, native != NULL);
  if (status == TAC_OK && native) status = capture(graph, native);
  if (status != TAC_OK) {
    graph_destroy(graph);
    return status;
  }
  *out_graph = graph;
  return TAC_OK;
}

tac_status_t graph_create(tac_adapter_device_t *device, tac_adapter_graph_t **out_graph) {
  return graph_capture(device, NULL, out_graph);
}

static tac_status_t check_fits(tac_adapter_device_t *device, const tac_adapter_command_t *command) {
  route_t route;
  TRY(detour_find_route(device, command, &route));
  if (route != ROUTE_DIRECT) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "a command list can hold only memory that its device reaches directly");
  }
  if (command->kind != TAC_COMMAND_LAUNCH) return TAC_OK;
  if (kernel_prints(command->as.launch.kernel)) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "a command list keeps what a kernel prints too long");
  }
  // Some of Intel's devices refuse a list that has both kinds of kernel.
  if (command->as.launch.flags & TAC_LAUNCH_COOPERATIVE) {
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
  TRY(CALL(zeCommandListAppendBarrier, graph->list.handle, slot_handle(graph->end), 0, NULL));
  return CALL(zeCommandListClose, graph->list.handle);
}

// TAC_OK unless the queue may still have the list.
static tac_status_t wait_for_queue(const tac_adapter_graph_t *graph, uint64_t timeout_ns) {
  if (!slot_is_armed(graph->end)) return TAC_OK;
  return driver_check_wait("zeCommandQueueSynchronize",
                           driver.zeCommandQueueSynchronize(graph->queue, timeout_ns));
}

tac_status_t graph_reclaim(tac_adapter_graph_t *graph, const list_t *lane, bool may_block) {
  const uint64_t timeout_ns = may_block ? UINT64_MAX : 0;
  if (slot_is_armed(graph->passed)) TRY(slot_wait(graph->passed, timeout_ns));
  TRY(wait_for_queue(graph, timeout_ns));
  TRY(slot_renew(&graph->end, NULL));
  return slot_renew(&graph->passed, lane->trail);
}

// Each signal is submitted before the wait for it, so the lane and the queue may share an engine.
tac_status_t graph_replay(tac_adapter_graph_t *graph, list_t *lane) {
  TRY(CALL(zeCommandListAppendBarrier, lane->handle, slot_handle(graph->start), 0, NULL));
  tac_status_t status =
      CALL(zeCommandQueueExecuteCommandLists, graph->queue, 1, &graph->list.handle, NULL);
  if (status != TAC_OK) {
    if (list_drain(lane) == TAC_OK) driver.zeEventHostReset(slot_handle(graph->start));
    return status;
  }
  slot_arm(graph->end, NULL);
  sync_t back = SYNC_AFTER(graph->end);
  back.signal = graph->passed;
  status = list_barrier(lane, back);
  if (status != TAC_OK) driver.zeCommandQueueSynchronize(graph->queue, UINT64_MAX);
  return status;
}

void graph_destroy(tac_adapter_graph_t *graph) {
  // The last replay has ended, but the queue may not be quite done with the list.
  if (slot_is_armed(graph->end)) driver.zeCommandQueueSynchronize(graph->queue, UINT64_MAX);
  if (graph->list.handle) driver.zeCommandListDestroy(graph->list.handle);
  if (graph->queue) driver.zeCommandQueueDestroy(graph->queue);
  slot_release(graph->start);
  slot_release(graph->end);
  slot_release(graph->passed);
  free(graph);
}
