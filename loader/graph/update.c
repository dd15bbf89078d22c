// Gives nodes new commands, for the replays that are enqueued from then on.
#include <stdlib.h>
#include <string.h>

#include "graph/native.h"

// A copy on the heap, with a reference to its kernel; or NULL.
static command_t *copy_command(const command_t *command) {
  command_t *copy = malloc(sizeof *copy + command_payload_bytes(command));
  if (!copy) return NULL;
  command_copy(copy, command, copy + 1);
  if (copy->kind == TAC_COMMAND_LAUNCH) (void)tac_kernel_retain(copy->kernel);
  return copy;
}

// Takes over such a copy. Needs room in graph->changed.
static void replace(tac_graph_t *graph, node_t *node, command_t *copy) {
  native_note_change(graph, node, copy);
  if (node->owns_command) graph_free_command(node->command);
  node->command = copy;
  node->owns_command = true;
}

// ---- One launch ----

// `launch` is NULL to change only the arguments.
typedef struct {
  const tac_launch_t *launch;
  uint32_t arg_count, arg_stride;
  const tac_arg_t *args;
} change_t;

static tac_status_t change_launch(tac_graph_t *graph, const node_handle_t *handle, change_t change,
                                  void **out_packed) {
  node_t *node =
      handle->kind == HANDLE_NODE && handle->graph == graph ? graph_own_node(handle) : NULL;
  if (!node || !node_is(node, TAC_COMMAND_LAUNCH)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "that is not a launch node of this graph");
  }
  command_t command = *node->command;
  TRY(change.launch ? command_from_launch(&command, graph->device, change.launch, out_packed)
                    : command_set_args(&command, change.arg_count, change.arg_stride, change.args,
                                       out_packed));
  TRY(index_list_reserve(&graph->changed, 1));
  command_t *copy = copy_command(&command);
  if (!copy) return OUT_OF_MEMORY("a node's arguments");
  replace(graph, node, copy);
  return TAC_OK;
}

static tac_status_t change_node(tac_graph_t *graph, tac_event_t *node, change_t change) {
  if (!handle_is(node, HANDLE_NODE)) TRY(handle_check(node, HANDLE_EVENT));
  void *packed = NULL;
  pthread_mutex_lock(&graph->lock);
  tac_status_t status = change_launch(graph, (node_handle_t *)node, change, &packed);
  pthread_mutex_unlock(&graph->lock);
  free(packed);
  return status;
}

tac_status_t tac_graph_set_args(tac_graph_t *graph, tac_event_t *node, uint32_t arg_count,
                                uint32_t arg_stride, const tac_arg_t *args) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  return change_node(graph, node, (change_t){NULL, arg_count, arg_stride, args});
}

tac_status_t tac_graph_set_launch(tac_graph_t *graph, tac_event_t *node,
                                  const tac_launch_t *launch) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  CHECK_POINTER(launch);
  return change_node(graph, node, (change_t){.launch = launch});
}

// ---- The whole graph ----

// As they were recorded, in any order. `scratch` has room for both lists.
static bool has_same_edges(const node_t *a, const node_t *b, uint32_t *scratch) {
  size_t count = a->recorded_count;
  if (count != b->recorded_count) return false;
  if (count == 0) return true;
  size_t bytes = count * sizeof *scratch;
  qsort(memcpy(scratch, node_recorded_dependencies(a), bytes), count, sizeof *scratch,
        index_compare);
  qsort(memcpy(scratch + count, node_recorded_dependencies(b), bytes), count, sizeof *scratch,
        index_compare);
  return memcmp(scratch, scratch + count, bytes) == 0;
}

static tac_status_t check_twins(tac_graph_t *graph, const tac_graph_t *source) {
  graph->wanted.count = 0;
  uint32_t shared_count = MIN(graph->node_count, source->node_count);
  for (uint32_t i = 0; i < shared_count; i++) {
    const node_t *node = graph->nodes[i];
    const node_t *twin = source->nodes[i];
    if (node->command ? !node_is(twin, node->command->kind) : twin->command != NULL) {
      return FAIL(TAC_ERROR_INVALID_ARGUMENT, "node %u differs: it is a %s, and its twin a %s",
                  node->number, node_kind_name(node), node_kind_name(twin));
    }
    TRY(index_list_reserve(&graph->wanted, 2 * (size_t)node->recorded_count));
    if (!has_same_edges(node, twin, graph->wanted.items)) {
      return FAIL(TAC_ERROR_INVALID_ARGUMENT, "node %u differs: its twin follows other nodes",
                  node->number);
    }
  }
  if (graph->node_count == source->node_count) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT,
              "node %u differs: the graph was recorded with %u nodes, and the source with %u",
              shared_count, graph->node_count, source->node_count);
}

// What a native command left can run in only one replay at a time, so one graph alone replays it.
static tac_status_t check_can_lend(const tac_graph_t *source, const tac_graph_t *graph) {
  if (!source->has_captures) return TAC_OK;
  if (!source->is_final && !source->borrows_captures &&
      (source->borrower_id == 0 || source->borrower_id == graph->id)) {
    return TAC_OK;
  }
  return FAIL(TAC_ERROR_INVALID_STATE,
              "the source has native commands, so it must be a recording that is not final and "
              "that has updated no other graph");
}

// All that the source's commands may use, with a NULL at its end; or NULL.
static holdings_t **list_holdings(const tac_graph_t *source, const holdings_t *except) {
  size_t count = 0;
  while (source->borrowed && source->borrowed[count]) count++;
  holdings_t **list = calloc(count + 2, sizeof(holdings_t *));
  for (size_t i = 0, listed = 0; list && i <= count; i++) {
    holdings_t *holdings = i < count ? source->borrowed[i] : source->holdings;
    if (holdings && holdings != except) list[listed++] = holdings_ref(holdings);
  }
  return list;
}

static bool copy_commands(const tac_graph_t *source, command_t **copies) {
  for (uint32_t i = 0; i < source->node_count; i++) {
    if (!source->nodes[i]->command) continue;
    copies[i] = copy_command(source->nodes[i]->command);
    if (!copies[i]) return false;
  }
  return true;
}

// Nothing changes unless all of it can.
static tac_status_t update(tac_graph_t *graph, tac_graph_t *source) {
  TRY(check_twins(graph, source));
  TRY(check_can_lend(source, graph));
  TRY(index_list_reserve(&graph->changed, graph->node_count - graph->changed.count));
  command_t **copies = calloc(graph->node_count + 1, sizeof(command_t *));
  holdings_t **borrowed = list_holdings(source, graph->holdings);
  bool can = copies && borrowed && copy_commands(source, copies);
  for (uint32_t i = 0; copies && i < graph->node_count; i++) {
    if (copies[i] && can) replace(graph, graph->nodes[i], copies[i]);
    if (copies[i] && !can) graph_free_command(copies[i]);
  }
  free(copies);
  holdings_unref_all(can ? graph->borrowed : borrowed);
  if (!can) return OUT_OF_MEMORY("a graph's commands");
  graph->borrowed = borrowed;
  graph->borrows_captures = source->has_captures;
  if (source->has_captures) source->borrower_id = graph->id;
  return TAC_OK;
}

tac_status_t tac_graph_update(tac_graph_t *graph, tac_graph_t *source) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  TRY(handle_check(source, HANDLE_GRAPH));
  if (source->device != graph->device) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the source is of another device: %s, not %s",
                source->device->info.id, graph->device->info.id);
  }
  if (source == graph) return TAC_OK;
  tac_graph_t *older = graph->id < source->id ? graph : source;
  tac_graph_t *newer = older == graph ? source : graph;
  pthread_mutex_lock(&older->lock);
  pthread_mutex_lock(&newer->lock);
  tac_status_t status = update(graph, source);
  pthread_mutex_unlock(&newer->lock);
  pthread_mutex_unlock(&older->lock);
  return status;
}
