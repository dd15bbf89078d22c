// Makes and releases a graph.
#include <stdlib.h>

#include "graph/native.h"

tac_status_t tac_graph_create(tac_device_t *device, tac_graph_t **out_graph) {
  static _Atomic uint64_t last_id;
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_POINTER(out_graph);
  tac_graph_t *graph = calloc(1, sizeof *graph);
  if (!graph) return OUT_OF_MEMORY("a graph");
  handle_init(&graph->handle, HANDLE_GRAPH, REF_USER);
  pthread_mutex_init(&graph->lock, NULL);
  graph->device = device;
  graph->id = ++last_id;
  *out_graph = graph;
  return TAC_OK;
}

tac_status_t tac_graph_retain(tac_graph_t *graph) {
  return handle_retain(graph, HANDLE_GRAPH);
}

// What the graph holds of its device goes after that device's work. Its recorded events may keep
// the rest alive for longer.
static void let_go(tac_graph_t *graph) {
  graph_stop_recording(graph);
  native_discard(graph);
  for (uint32_t i = 0; i < graph->node_count; i++) {
    if (graph->nodes[i]->owns_command) graph_free_command(graph->nodes[i]->command);
  }
  for (graph_kernel_t *kept = graph->kernels; kept; kept = kept->next) {
    (void)tac_kernel_release(kept->kernel);
  }
  holdings_unref(graph->holdings);
  holdings_unref_all(graph->borrowed);
  event_unref(graph->last_replay);
}

tac_status_t tac_graph_release(tac_graph_t *graph) {
  if (!graph) return TAC_OK;
  TRY(handle_check_release(graph, HANDLE_GRAPH));
  if (handle_trade_user_ref(&graph->handle)) {
    graph->handle.kind = HANDLE_RELEASED;
    pthread_mutex_lock(&graph->lock);
    let_go(graph);
    pthread_mutex_unlock(&graph->lock);
  }
  graph_unref(graph);
  return TAC_OK;
}
