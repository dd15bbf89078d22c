// Native graphs, built node by node. A tac_adapter_node_t is the native node itself.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_GRAPH_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_GRAPH_H_

#include "device.h"

struct tac_adapter_graph {
  tac_adapter_device_t *device;
  driver_graph_t native;  // kept after it is final, because updates name its nodes
  driver_executable_t executable;
  size_t command_count;
};

tac_status_t graph_create(tac_adapter_device_t *device, tac_adapter_graph_t **out_graph);
tac_status_t graph_add(tac_adapter_graph_t *graph, const tac_adapter_command_t *command,
                       uint32_t dependency_count, tac_adapter_node_t *const *dependencies,
                       tac_adapter_node_t **out_node);
tac_status_t graph_finalize(tac_adapter_graph_t *graph);
tac_status_t graph_update(tac_adapter_graph_t *graph, tac_adapter_node_t *node,
                          const tac_adapter_command_t *command);
tac_status_t graph_set_launches(tac_adapter_graph_t *graph, uint32_t count,
                                tac_adapter_node_t *const *nodes,
                                const tac_adapter_command_t *const *commands);
void graph_destroy(tac_adapter_graph_t *graph);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_GRAPH_H_
