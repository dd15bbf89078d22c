// Native graphs, built node by node or captured. A tac_adapter_node_t is the native node itself.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_GRAPH_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_GRAPH_H_

#include "device.h"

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
tac_status_t graph_capture(tac_adapter_device_t *device, const tac_adapter_native_t *native,
                           tac_adapter_graph_t **out_graph);
void graph_destroy(tac_adapter_graph_t *graph);

// The device is current. `tags` is as in a submit.
tac_status_t graph_launch(tac_adapter_graph_t *graph, tac_adapter_event_t *const *tags,
                          driver_stream_t stream);
bool graph_may_print(const tac_adapter_graph_t *graph);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_GRAPH_H_
