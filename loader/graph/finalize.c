// Removes the joins that have fewer than two successors, and hands the rest to the driver.
#include "graph/native.h"

// Counts in `number` each node's successors, leaving out the joins that lead to no command.
static void count_successors(tac_graph_t *graph) {
  for (uint32_t i = 0; i < graph->node_count; i++) graph->nodes[i]->number = 0;
  for (uint32_t i = graph->node_count; i-- > 0;) {
    const node_t *node = graph->nodes[i];
    if (!node->command && node->number == 0) continue;
    for (uint32_t j = 0; j < node->dependency_count; j++)
      graph->nodes[node->dependencies[j]]->number++;
  }
}

static bool is_needless(const node_t *node) {
  return !node->command && node->number < 2;
}

// Gives the node the dependencies of the needless joins before it. Each of those has no other
// successor, so all of this takes linear time.
static tac_status_t absorb_joins(tac_graph_t *graph, node_t *node) {
  bool has_any = false;
  for (uint32_t i = 0; i < node->dependency_count; i++) {
    has_any |= is_needless(graph->nodes[node->dependencies[i]]);
  }
  if (!has_any) return TAC_OK;
  index_list_t *wanted = &graph->wanted;
  wanted->count = 0;
  TRY(index_list_add(wanted, node->handle.index));
  for (uint32_t at = 0; at < wanted->count;) {
    const node_t *next = graph->nodes[wanted->items[at]];
    if (next != node && !is_needless(next)) {
      at++;
      continue;
    }
    wanted->items[at] = wanted->items[--wanted->count];
    for (uint32_t i = 0; i < next->dependency_count; i++)
      TRY(index_list_add(wanted, next->dependencies[i]));
  }
  graph_reduce_wanted(graph);
  uint32_t *dependencies = graph_allocate(graph, wanted->count * sizeof *dependencies);
  if (!dependencies) return OUT_OF_MEMORY("a graph's edges");
  for (uint32_t i = 0; i < wanted->count; i++) dependencies[i] = wanted->items[i];
  node->dependencies = dependencies;
  node->dependency_count = wanted->count;
  return TAC_OK;
}

static tac_status_t bypass_needless_joins(tac_graph_t *graph) {
  count_successors(graph);
  for (uint32_t i = 0; i < graph->node_count; i++) {
    node_t *node = graph->nodes[i];
    node->is_removed = is_needless(node);
    if (!node->is_removed) TRY(absorb_joins(graph, node));
  }
  return TAC_OK;
}

static void renumber(tac_graph_t *graph) {
  uint32_t number = 0;
  for (uint32_t i = 0; i < graph->node_count; i++) {
    node_t *node = graph->nodes[i];
    node->is_removed &= graph->is_final;
    if (!node->is_removed) node->number = number++;
  }
}

// A failure leaves a graph with the same order, to which nodes can still be added.
static tac_status_t finalize(tac_graph_t *graph) {
  TRY(graph_check_open(graph));
  if (graph->borrower_id != 0) {
    return FAIL(TAC_ERROR_INVALID_STATE,
                "the graph's native commands have gone to a graph that was updated from it");
  }
  graph_stop_recording(graph);
  tac_status_t status = graph->has_joins ? bypass_needless_joins(graph) : TAC_OK;
  if (status == TAC_OK) status = native_build(graph);
  graph->is_final = status == TAC_OK;
  if (graph->has_joins) renumber(graph);
  return status;
}

tac_status_t tac_graph_finalize(tac_graph_t *graph) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  pthread_mutex_lock(&graph->lock);
  tac_status_t status = finalize(graph);
  pthread_mutex_unlock(&graph->lock);
  return status;
}
