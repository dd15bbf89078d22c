#include "graph/native.h"

#include <stdlib.h>
#include <string.h>

#include "command/kernel.h"
#include "queue/work.h"

typedef struct native_graph {
  tac_adapter_graph_t *graph;
  tac_device_t *device;
  job_t clean_up;
} native_graph_t;

// ---- Building ----

// A tag also follows the one before it, as in a replay by the loader, so their times are in order.
static uint32_t list_dependencies(const tac_graph_t *graph, const node_t *node,
                                  const node_t *last_tag, tac_adapter_node_t **dependencies) {
  bool follows_tag = !last_tag || last_tag->chain == node->chain;
  uint32_t count = 0;
  for (; count < node->dependency_count; count++) {
    const node_t *dependency = graph->nodes[node->dependencies[count]];
    dependencies[count] = dependency->native;
    follows_tag |= dependency == last_tag;
  }
  if (!follows_tag) dependencies[count++] = last_tag->native;
  return count;
}

static tac_status_t add_nodes(tac_graph_t *graph, tac_adapter_graph_t *native,
                              tac_adapter_node_t **dependencies) {
  static const tac_adapter_command_t join = {.struct_size = sizeof join,
                                             .kind = TAC_COMMAND_MARKER};
  static const tac_adapter_command_t tag = {.struct_size = sizeof tag, .kind = TAC_COMMAND_TAG};
  const tac_adapter_t *adapter = graph->device->adapter;
  const node_t *last_tag = NULL;
  for (uint32_t i = 0; i < graph->node_count; i++) {
    node_t *node = graph->nodes[i];
    if (node->is_removed) continue;
    const tac_adapter_command_t *command = node->command ? &node->command->native : &join;
    bool is_tag = node_is(node, TAC_COMMAND_TAG);
    uint32_t count = list_dependencies(graph, node, is_tag ? last_tag : NULL, dependencies);
    TRY(adapter->graph_add(native, is_tag ? &tag : command, count, dependencies, &node->native));
    if (is_tag) last_tag = node;
  }
  return adapter->graph_finalize(native);
}

static tac_status_t make(tac_graph_t *graph, tac_adapter_graph_t **out_native) {
  tac_device_t *device = graph->device;
  size_t most_dependencies = 0;
  for (uint32_t i = 0; i < graph->node_count; i++) {
    most_dependencies = MAX(most_dependencies, graph->nodes[i]->dependency_count);
  }
  tac_adapter_node_t **dependencies =
      malloc((most_dependencies + 1) * sizeof(tac_adapter_node_t *));
  if (!dependencies) return OUT_OF_MEMORY("a graph's edges");
  tac_status_t status = device->adapter->graph_create(device->native, out_native);
  if (status == TAC_OK) {
    status = add_nodes(graph, *out_native, dependencies);
    if (status != TAC_OK) device->adapter->graph_destroy(*out_native);
  }
  free(dependencies);
  return device_note(device, status);
}

static bool is_possible(const tac_graph_t *graph) {
  const tac_device_t *device = graph->device;
  const tac_adapter_t *adapter = device->adapter;
  return device_has(device, TAC_CAP_NATIVE_GRAPHS) && adapter->graph_create && adapter->graph_add &&
         adapter->graph_finalize && adapter->graph_destroy && graph->node_count > 0 &&
         (graph->tags.count == 0 || (device->desc.flags & TAC_ADAPTER_GRAPH_TAGS)) &&
         !graph->has_host_functions;
}

static void destroy(job_t *job) {
  native_graph_t *native = CONTAINER_OF(job, native_graph_t, clean_up);
  native->device->adapter->graph_destroy(native->graph);
  free(native);
}

tac_status_t native_build(tac_graph_t *graph) {
  if (!is_possible(graph)) return TAC_OK;
  TRY(device_open(graph->device));
  native_graph_t *native = malloc(sizeof *native);
  if (!native) return OUT_OF_MEMORY("a graph");
  *native = (native_graph_t){.device = graph->device, .clean_up.run = destroy};
  tac_status_t status = make(graph, &native->graph);
  if (status == TAC_OK) {
    graph->native = native;
  } else {
    free(native);
  }
  if (status != TAC_ERROR_UNSUPPORTED) TRY(status);
  graph->is_native = status == TAC_OK;
  return TAC_OK;
}

void native_discard(tac_graph_t *graph) {
  if (graph->native) device_clean_up_after_work(graph->device, &graph->native->clean_up);
  graph->native = NULL;
  while (graph->changed.count > 0) {
    graph->nodes[graph->changed.items[--graph->changed.count]]->is_changed = false;
  }
}

// ---- Changing ----

static bool has_same_sizes(const tac_adapter_launch_t *a, const tac_adapter_launch_t *b) {
  return a->dimensions == b->dimensions && a->shared_block_bytes == b->shared_block_bytes &&
         memcmp(a->global_size, b->global_size, sizeof a->global_size) == 0 &&
         memcmp(a->global_offset, b->global_offset, sizeof a->global_offset) == 0 &&
         memcmp(a->local_size, b->local_size, sizeof a->local_size) == 0;
}

// The driver's graph goes on naming a node's first kernel, so that one's program has to stay.
static bool can_update(const tac_device_t *device, const command_t *old, const command_t *next) {
  const tac_adapter_launch_t *a = &old->native.as.launch;
  const tac_adapter_launch_t *b = &next->native.as.launch;
  if (!device->adapter->graph_update || a->flags != b->flags) return false;
  if (old->kernel == next->kernel && has_same_sizes(a, b)) return true;
  return (device->desc.flags & TAC_ADAPTER_UPDATES_LAUNCH) &&
         old->kernel->info.program == next->kernel->info.program;
}

static bool is_same_fill(const tac_adapter_fill_t *a, const tac_adapter_fill_t *b) {
  return a->destination == b->destination && a->destination_kind == b->destination_kind &&
         a->row_bytes == b->row_bytes && a->rows == b->rows && a->row_pitch == b->row_pitch &&
         a->pattern_bytes == b->pattern_bytes &&
         memcmp(a->pattern, b->pattern, a->pattern_bytes) == 0;
}

// For two of one kind, other than launches.
static bool is_same(const tac_adapter_command_t *a, const tac_adapter_command_t *b) {
  switch (a->kind) {
  case TAC_COMMAND_COPY:
    return memcmp(&a->as.copy, &b->as.copy, sizeof a->as.copy) == 0;
  case TAC_COMMAND_FILL:
    return is_same_fill(&a->as.fill, &b->as.fill);
  case TAC_COMMAND_PREFETCH:
    return memcmp(&a->as.prefetch, &b->as.prefetch, sizeof a->as.prefetch) == 0;
  case TAC_COMMAND_GRAPH:
    return a->as.graph == b->as.graph;
  default:
    return true;
  }
}

void native_note_change(tac_graph_t *graph, node_t *node, const command_t *next) {
  if (!graph->native) return;
  const command_t *old = node->command;
  bool is_launch = next->native.kind == TAC_COMMAND_LAUNCH;
  if (old->native.kind != next->native.kind ||
      !(is_launch ? can_update(graph->device, old, next) : is_same(&old->native, &next->native))) {
    native_discard(graph);
  } else if (is_launch && !node->is_changed) {
    node->is_changed = true;
    graph->changed.items[graph->changed.count++] = node->handle.index;
  }
}

static tac_status_t update_changed(tac_graph_t *graph) {
  tac_device_t *device = graph->device;
  index_list_t *changed = &graph->changed;
  for (; changed->count > 0; changed->count--) {
    node_t *node = graph->nodes[changed->items[changed->count - 1]];
    TRY(device_note(device, device->adapter->graph_update(graph->native->graph, node->native,
                                                          &node->command->native)));
    node->is_changed = false;
  }
  return TAC_OK;
}

tac_status_t native_prepare(tac_graph_t *graph, tac_adapter_graph_t **out_native) {
  *out_native = NULL;
  if (graph->changed.count > 0) {
    // A replay that is still held back must get the launches that it was enqueued with.
    if (graph->last_replay && event_state(graph->last_replay) < EVENT_SUBMITTED) return TAC_OK;
    tac_status_t status = update_changed(graph);
    if (status != TAC_ERROR_UNSUPPORTED) TRY(status);
    if (status != TAC_OK) native_discard(graph);
  }
  if (graph->is_native && !graph->native) TRY(native_build(graph));
  if (graph->native) *out_native = graph->native->graph;
  return TAC_OK;
}
