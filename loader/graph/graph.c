#include "graph/graph.h"

#include <stdlib.h>

enum { FIRST_CHUNK_BYTES = 4096, LARGEST_CHUNK_BYTES = 1 << 20 };

typedef struct graph_chunk {
  struct graph_chunk *next;
  size_t bytes;
  char memory[];
} chunk_t;

void *graph_allocate(tac_graph_t *graph, size_t bytes) {
  bytes = (bytes + 7) / 8 * 8;
  if (!graph->chunks || bytes > graph->chunks->bytes - graph->chunk_used) {
    size_t size = MIN(MAX(graph->memory_bytes / 16, FIRST_CHUNK_BYTES), LARGEST_CHUNK_BYTES);
    size = MAX(size, bytes);
    chunk_t *chunk = malloc(sizeof *chunk + size);
    if (!chunk) return NULL;
    *chunk = (chunk_t){graph->chunks, size};
    graph->chunks = chunk;
    graph->chunk_used = 0;
    graph->memory_bytes += size;
  }
  void *memory = graph->chunks->memory + graph->chunk_used;
  graph->chunk_used += bytes;
  return memory;
}

tac_status_t index_list_reserve(index_list_t *list, size_t more) {
  if (more <= list->capacity - list->count) return TAC_OK;
  size_t capacity = (list->count + more) * 2;
  uint32_t *items = capacity <= UINT32_MAX ? realloc(list->items, capacity * sizeof *items) : NULL;
  if (!items) return OUT_OF_MEMORY("a graph's edges");
  list->items = items;
  list->capacity = (uint32_t)capacity;
  return TAC_OK;
}

int index_compare(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left;
  uint32_t b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

void graph_free_command(command_t *command) {
  if (command->kind == TAC_COMMAND_LAUNCH) (void)tac_kernel_release(command->kernel);
  free(command);
}

const char *node_kind_name(const node_t *node) {
  static const char *const names[] = {
      [TAC_COMMAND_LAUNCH] = "launch",
      [TAC_COMMAND_COPY] = "copy",
      [TAC_COMMAND_FILL] = "fill",
      [TAC_COMMAND_PREFETCH] = "prefetch",
      [TAC_COMMAND_TAG] = "tag",
      [TAC_COMMAND_HOST_FUNCTION] = "host function",
      [TAC_COMMAND_NATIVE] = "native command",
  };
  return node->command ? names[node->command->kind] : "join";
}

void graph_unref(tac_graph_t *graph) {
  if (!handle_unref(&graph->handle, REF_INTERNAL)) return;
  while (graph->chunks) {
    chunk_t *chunk = graph->chunks;
    graph->chunks = chunk->next;
    free(chunk);
  }
  free(graph->nodes);
  free(graph->tags.items);
  free(graph->wanted.items);
  free(graph->changed.items);
  pthread_mutex_destroy(&graph->lock);
  free(graph);
}

tac_status_t graph_retain_node(tac_event_t *node) {
  TRY(process_check());
  handle_ref(&((node_handle_t *)node)->graph->handle, REF_INTERNAL);
  return TAC_OK;
}

tac_status_t graph_release_node(tac_event_t *node) {
  TRY(process_check());
  graph_unref(((node_handle_t *)node)->graph);
  return TAC_OK;
}

node_t *graph_own_node(const node_handle_t *handle) {
  node_t *node = handle->index == NO_NODE ? NULL : handle->graph->nodes[handle->index];
  return node && &node->handle == handle ? node : NULL;
}

bool graph_find_tag(tac_event_t *node, uint64_t graph_id, uint32_t *out_number) {
  const node_handle_t *handle = (node_handle_t *)node;
  if (handle->graph->id != graph_id) return false;
  pthread_mutex_lock(&handle->graph->lock);
  const index_list_t *tags = &handle->graph->tags;
  const uint32_t *found = NULL;
  if (graph_own_node(handle) && tags->count > 0) {
    found = bsearch(&handle->index, tags->items, tags->count, sizeof *found, index_compare);
  }
  if (found) *out_number = (uint32_t)(found - tags->items);
  pthread_mutex_unlock(&handle->graph->lock);
  return found != NULL;
}

void graph_stop_recording(tac_graph_t *graph) {
  graph->is_recording = false;
  graph->session++;
}

tac_status_t graph_check_open(const tac_graph_t *graph) {
  return graph->is_final ? FAIL(TAC_ERROR_INVALID_STATE, "the graph is already final") : TAC_OK;
}

tac_status_t tac_graph_get_info(tac_graph_t *graph, tac_graph_info_t *out_info) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  CHECK_OUTPUT(out_info);
  pthread_mutex_lock(&graph->lock);
  tac_graph_info_t info = {
      .flags = (graph->is_final ? TAC_GRAPH_FINAL : 0) | (graph->is_native ? TAC_GRAPH_NATIVE : 0),
      .device = graph->device,
      .memory_bytes = sizeof *graph + graph->memory_bytes +
                      graph->node_capacity * sizeof(node_t *) +
                      graph->wanted.capacity * sizeof(uint32_t)};
  for (uint32_t i = 0; i < graph->node_count; i++) {
    const node_t *node = graph->nodes[i];
    if (node->is_removed) continue;
    info.node_count++;
    info.join_count += node->command == NULL;
    info.edge_count += node->dependency_count;
  }
  pthread_mutex_unlock(&graph->lock);
  struct_write(out_info, &info, sizeof info);
  return TAC_OK;
}
