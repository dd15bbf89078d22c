// Adds a node, in time that grows only with its own dependencies.
#include <stdlib.h>
#include <string.h>

#include "graph/graph.h"

// A dependency with up to this many of its own is searched for others that it makes needless.
enum { SEARCHED_DEPENDENCIES = 8 };

static node_t *chain_of(const tac_graph_t *graph, uint32_t index) {
  return graph->nodes[graph->nodes[index]->chain];
}

// Leaves the last of each chain, and notes it in the chain's first node.
static void keep_last_of_chains(tac_graph_t *graph) {
  index_list_t *wanted = &graph->wanted;
  uint32_t visit = ++graph->visit;
  uint32_t count = 0;
  for (uint32_t i = 0; i < wanted->count; i++) {
    uint32_t index = wanted->items[i];
    node_t *chain = chain_of(graph, index);
    if (chain->visit != visit) {
      chain->visit = visit;
      chain->last = index;
      wanted->items[count++] = index;
    }
    chain->last = MAX(chain->last, index);
  }
  wanted->count = count;
  for (uint32_t i = 0; i < count; i++) wanted->items[i] = chain_of(graph, wanted->items[i])->last;
}

void graph_reduce_wanted(tac_graph_t *graph) {
  index_list_t *wanted = &graph->wanted;
  if (wanted->count < 2) return;
  keep_last_of_chains(graph);
  for (uint32_t i = 0; i < wanted->count; i++) {
    const node_t *node = graph->nodes[wanted->items[i]];
    if (node->dependency_count > SEARCHED_DEPENDENCIES) continue;
    for (uint32_t j = 0; j < node->dependency_count; j++) {
      node_t *chain = chain_of(graph, node->dependencies[j]);
      if (chain->visit == graph->visit && chain->last <= node->dependencies[j])
        chain->last = NO_NODE;
    }
  }
  uint32_t count = 0;
  for (uint32_t i = 0; i < wanted->count; i++) {
    if (chain_of(graph, wanted->items[i])->last != NO_NODE)
      wanted->items[count++] = wanted->items[i];
  }
  wanted->count = count;
}

bool graph_wanted_follows(const tac_graph_t *graph, uint32_t index) {
  for (uint32_t i = 0; index != NO_NODE && i < graph->wanted.count; i++) {
    uint32_t wanted = graph->wanted.items[i];
    if (wanted >= index && chain_of(graph, wanted) == chain_of(graph, index)) return true;
  }
  return index == NO_NODE;
}

static tac_status_t make_room(tac_graph_t *graph) {
  if (graph->node_count == TAC_MAX_GRAPH_NODES) {
    return FAIL(TAC_ERROR_LIMIT, "the graph is at its limit of %u nodes", TAC_MAX_GRAPH_NODES);
  }
  if (graph->node_count < graph->node_capacity) return TAC_OK;
  uint32_t capacity = MAX(graph->node_capacity * 2, 64);
  node_t **nodes = realloc(graph->nodes, capacity * sizeof(node_t *));
  if (!nodes) return OUT_OF_MEMORY("a graph's nodes");
  graph->nodes = nodes;
  graph->node_capacity = capacity;
  return TAC_OK;
}

static tac_status_t keep_kernel(tac_graph_t *graph, tac_kernel_t *kernel) {
  enum { SEARCHED_KERNELS = 8 };
  graph_kernel_t *kept = graph->kernels;
  for (int i = 0; kept && i < SEARCHED_KERNELS; i++, kept = kept->next) {
    if (kept->kernel == kernel) return TAC_OK;
  }
  kept = graph_allocate(graph, sizeof *kept);
  if (!kept) return OUT_OF_MEMORY("a graph's kernels");
  *kept = (graph_kernel_t){kernel, graph->kernels};
  graph->kernels = kept;
  return tac_kernel_retain(kernel);
}

// Continues the chain of the newest dependency that ends one, or starts a chain.
static void join_chain(tac_graph_t *graph, node_t *node) {
  node_t *previous = NULL;
  for (uint32_t i = 0; i < node->dependency_count; i++) {
    node_t *dependency = graph->nodes[node->dependencies[i]];
    if (dependency->ends_chain &&
        (!previous || dependency->handle.index > previous->handle.index)) {
      previous = dependency;
    }
  }
  if (previous) previous->ends_chain = false;
  node->chain = previous ? previous->chain : node->handle.index;
  node->ends_chain = true;
}

static tac_status_t prepare_for(tac_graph_t *graph, const command_t *command) {
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    return keep_kernel(graph, command->kernel);
  case TAC_COMMAND_TAG:
    return index_list_reserve(&graph->tags, 1);
  case TAC_COMMAND_NATIVE:
    return holdings_reserve(&graph->holdings, graph->device);
  default:
    return TAC_OK;
  }
}

// For that of the next node.
static void note_command(tac_graph_t *graph, const command_t *command) {
  if (command->kind == TAC_COMMAND_TAG) graph->tags.items[graph->tags.count++] = graph->node_count;
  if (command->kind == TAC_COMMAND_HOST_FUNCTION) graph->has_host_functions = true;
  if (command->kind == TAC_COMMAND_NATIVE) {
    holdings_add_capture(graph->holdings, command->native.as.graph);
    graph->has_captures = true;
  }
}

// `command` is NULL for a join.
static tac_status_t append(tac_graph_t *graph, const command_t *command, node_t **out_node) {
  TRY(make_room(graph));
  if (command) TRY(prepare_for(graph, command));
  size_t edge_bytes = (graph->wanted.count * sizeof(uint32_t) + 7) / 8 * 8;
  size_t command_bytes = command ? sizeof *command + command_payload_bytes(command) : 0;
  node_t *node = graph_allocate(graph, sizeof *node + edge_bytes + command_bytes);
  if (!node) return OUT_OF_MEMORY("a graph's node");
  *node = (node_t){.handle = {HANDLE_NODE, graph->node_count, graph},
                   .dependencies = (uint32_t *)(node + 1),
                   .dependency_count = graph->wanted.count,
                   .number = graph->node_count,
                   .recorded_count = graph->wanted.count & (2 * TAC_MAX_GRAPH_NODES - 1)};
  for (uint32_t i = 0; i < graph->wanted.count; i++) node->dependencies[i] = graph->wanted.items[i];
  if (command) {
    node->command = (command_t *)((char *)(node + 1) + edge_bytes);
    command_copy(node->command, command, node->command + 1);
    note_command(graph, command);
  } else {
    graph->has_joins = true;
  }
  join_chain(graph, node);
  *out_node = graph->nodes[graph->node_count++] = node;
  return TAC_OK;
}

tac_status_t graph_add_node(tac_graph_t *graph, const command_t *command, uint32_t *out_index,
                            tac_event_t **out_event) {
  graph_reduce_wanted(graph);
  bool only_orders = command->kind == TAC_COMMAND_MARKER || command->kind == TAC_COMMAND_BARRIER;
  node_handle_t *handle = NULL;
  if (only_orders && graph->wanted.count < 2) {
    *out_index = graph->wanted.count == 1 ? graph->wanted.items[0] : NO_NODE;
    if (!out_event) return TAC_OK;
    handle = graph_allocate(graph, sizeof *handle);
    if (!handle) return OUT_OF_MEMORY("a recorded event");
    *handle = (node_handle_t){HANDLE_NODE, *out_index, graph};
  } else {
    node_t *node = NULL;
    TRY(append(graph, only_orders ? NULL : command, &node));
    handle = &node->handle;
    *out_index = handle->index;
  }
  if (out_event) {
    handle_ref(&graph->handle, REF_INTERNAL);
    *out_event = (tac_event_t *)handle;
  }
  return TAC_OK;
}
