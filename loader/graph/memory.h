// Allocations and frees that are recorded. They only order their neighbours: the graph takes the
// memory as it records, and keeps it to its end.
#ifndef TACTUS_LOADER_GRAPH_MEMORY_H_
#define TACTUS_LOADER_GRAPH_MEMORY_H_

#include "graph/graph.h"

typedef struct {
  const request_t *request;  // NULL for a free.
  block_t *block;            // Optional: one for that request. Cleared if the graph takes it.
  void *pointer;             // What was allocated, or is to be freed.
  bool is_recorded;
} recorded_memory_t;

// As graph_record. An allocation gives TAC_NOT_READY, and changes nothing, if it needs a block.
tac_status_t graph_record_memory(tac_queue_t *queue, const lane_work_t *work,
                                 recorded_memory_t *memory);

// As graph_add_node, for that.
tac_status_t graph_add_memory(tac_graph_t *graph, recorded_memory_t *memory, uint32_t *out_index,
                              tac_event_t **out_event);

#endif  // TACTUS_LOADER_GRAPH_MEMORY_H_
