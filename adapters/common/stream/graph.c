#include "graph.h"

#include <stdlib.h>

#include "kernel.h"
#include "transfer.h"

#define DECLINE(what) \
  ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver's graphs cannot hold %s", what)

static tac_status_t create_native(tac_adapter_graph_t *graph) {
  RETURN_ON_DEVICE(graph->device, DRIVER_CALL(graph_create, &graph->native, 0));
}

tac_status_t graph_create(tac_adapter_device_t *device, tac_adapter_graph_t **out_graph) {
  tac_adapter_graph_t *graph = malloc(sizeof *graph);
  if (!graph) return ADAPTER_OUT_OF_MEMORY("a graph");
  *graph = (tac_adapter_graph_t){.device = device};
  const tac_status_t status = create_native(graph);
  if (status != TAC_OK) {
    free(graph);
    return status;
  }
  *out_graph = graph;
  return TAC_OK;
}

void graph_destroy(tac_adapter_graph_t *graph) {
  if (graph->executable) CLEAN_UP_ON_DEVICE(graph->device, executable_destroy, graph->executable);
  CLEAN_UP_ON_DEVICE(graph->device, graph_destroy, graph->native);
  free(graph);
}

static tac_status_t add_launch(const driver_place_t *place, const tac_adapter_launch_t *launch,
                               driver_node_t *out_node) {
  if (launch->flags & TAC_LAUNCH_COOPERATIVE) return DECLINE("a cooperative launch");
  kernel_call_t call;
  TRY(kernel_prepare(launch, &call));
  const driver_kernel_node_t node = vendor_kernel_node(&call.native);
  const driver_result_t result = driver.graph_add_kernel(
      out_node, place->graph, place->dependencies, place->dependency_count, &node);
  return result == DRIVER_SUCCESS ? TAC_OK
                                  : kernel_fail(launch, &call, result, &driver.graph_add_kernel);
}

// Its steps form a chain, and the last stands for the command.
static tac_status_t add_transfer(const tac_adapter_device_t *device, const driver_place_t *place,
                                 const tac_adapter_command_t *command, driver_node_t *out_node) {
  transfer_t transfer;
  TRY(transfer_prepare(device, command, &transfer));
  if (transfer.manner != TRANSFER_ASYNCHRONOUS) return DECLINE("a transfer that needs the host");
  transfer_target_t target = {.device = device, .place = *place};
  TRY(transfer_run(&transfer, &target));
  *out_node = target.last_node;
  return TAC_OK;
}

static tac_status_t add(const tac_adapter_graph_t *graph, const driver_place_t *place,
                        const tac_adapter_command_t *command, tac_adapter_node_t **out_node) {
  driver_node_t node = NULL;
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    TRY(add_launch(place, &command->as.launch, &node));
    break;
  case TAC_COMMAND_COPY:
  case TAC_COMMAND_FILL:
    TRY(add_transfer(graph->device, place, command, &node));
    break;
  case TAC_COMMAND_MARKER:
    TRY(DRIVER_CALL(graph_add_empty, &node, place->graph, place->dependencies,
                    place->dependency_count));
    break;
  default:
    return DECLINE("this kind of command");
  }
  *out_node = (tac_adapter_node_t *)node;
  return TAC_OK;
}

tac_status_t graph_add(tac_adapter_graph_t *graph, const tac_adapter_command_t *command,
                       uint32_t dependency_count, tac_adapter_node_t *const *dependencies,
                       tac_adapter_node_t **out_node) {
  if (++graph->command_count > DRIVER_MAX_GRAPH_COMMANDS) return DECLINE("this many commands");
  const driver_place_t place = {
      .graph = graph->native,
      .context = graph->device->context,
      .dependencies = dependency_count ? (const driver_node_t *)dependencies : NULL,
      .dependency_count = dependency_count};
  RETURN_ON_DEVICE(graph->device, add(graph, &place, command, out_node));
}

tac_status_t graph_finalize(tac_adapter_graph_t *graph) {
  RETURN_ON_DEVICE(graph->device,
                   DRIVER_CALL(graph_instantiate, &graph->executable, graph->native, 0));
}

static tac_status_t update(driver_executable_t executable, driver_node_t node,
                           const tac_adapter_launch_t *launch) {
  kernel_call_t call;
  TRY(kernel_prepare(launch, &call));
  const driver_kernel_node_t wanted = vendor_kernel_node(&call.native);
  const driver_result_t result = driver.executable_set_kernel(executable, node, &wanted);
  return result == DRIVER_SUCCESS
             ? TAC_OK
             : kernel_fail(launch, &call, result, &driver.executable_set_kernel);
}

tac_status_t graph_update(tac_adapter_graph_t *graph, tac_adapter_node_t *node,
                          const tac_adapter_command_t *command) {
  return graph_set_launches(graph, 1, &node, &command);
}

static tac_status_t set_launches(driver_executable_t executable, uint32_t count,
                                 tac_adapter_node_t *const *nodes,
                                 const tac_adapter_command_t *const *commands) {
  for (uint32_t i = 0; i < count; i++) {
    TRY(update(executable, (driver_node_t)nodes[i], &commands[i]->as.launch));
  }
  return TAC_OK;
}

tac_status_t graph_set_launches(tac_adapter_graph_t *graph, uint32_t count,
                                tac_adapter_node_t *const *nodes,
                                const tac_adapter_command_t *const *commands) {
  RETURN_ON_DEVICE(graph->device, set_launches(graph->executable, count, nodes, commands));
}
