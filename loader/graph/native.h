// The driver's copy of a final graph. All of this needs the graph's lock.
#ifndef TACTUS_LOADER_GRAPH_NATIVE_H_
#define TACTUS_LOADER_GRAPH_NATIVE_H_

#include "graph/graph.h"

// Builds it, or leaves the graph to the loader's replay if the driver cannot have it.
tac_status_t native_build(tac_graph_t *graph);

// Destroys it, if there is one, after the device's work. The next replay builds another.
void native_discard(tac_graph_t *graph);

// Call before the node's command becomes `next`, with room for one more in graph->changed.
void native_note_change(tac_graph_t *graph, node_t *node, const command_t *next);

// Brings it up to date for a replay and gives it, or NULL if this replay cannot use one.
tac_status_t native_prepare(tac_graph_t *graph, tac_adapter_graph_t **out_native);

#endif  // TACTUS_LOADER_GRAPH_NATIVE_H_
