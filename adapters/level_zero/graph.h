// A graph is a regular command list with a queue of its own. Version 1.4 cannot put that list on a
// lane, so a replay hands over by events: from the lane to the list, and back.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_GRAPH_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_GRAPH_H_

#include "list.h"

tac_status_t graph_create(tac_adapter_device_t *device, tac_adapter_graph_t **out_graph);
tac_status_t graph_add(tac_adapter_graph_t *graph, const tac_adapter_command_t *command,
                       uint32_t dependency_count, tac_adapter_node_t *const *dependencies,
                       tac_adapter_node_t **out_node);
tac_status_t graph_finalize(tac_adapter_graph_t *graph);
tac_status_t graph_capture(tac_adapter_device_t *device, const tac_adapter_native_t *native,
                           tac_adapter_graph_t **out_graph);
void graph_destroy(tac_adapter_graph_t *graph);

// Readies the graph for a replay on `lane`. A list cannot be executed while it runs: until the last
// replay has ended this gives TAC_NOT_READY, or waits if it may.
tac_status_t graph_reclaim(tac_adapter_graph_t *graph, const list_t *lane, bool may_block);

// Runs a reclaimed graph after the earlier commands of `lane`, and before its later ones.
tac_status_t graph_replay(tac_adapter_graph_t *graph, list_t *lane);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_GRAPH_H_
