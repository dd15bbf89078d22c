#include "graph/graph.h"

#include <stdlib.h>

#include "queue/work.h"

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

void graph_unref(tac_graph_t *graph) {
  if (!handle_unref(&graph->handle, REF_INTERNAL)) return;
  for (uint32_t i = 0; i < graph->node_count; i++) {
    if (graph->nodes[i]->owns_command) free(graph->nodes[i]->command);
  }
  while (graph->chunks) {
    chunk_t *chunk = graph->chunks;
    graph->chunks = chunk->next;
    free(chunk);
  }
  free(graph->nodes);
  free(graph->wanted.items);
  free(graph->changed.items);
  pthread_mutex_destroy(&graph->lock);
  free(graph);
}

// What the graph holds of its device. Its recorded events may keep the rest alive for longer.
static void clean_up(job_t *job) {
  tac_graph_t *graph = CONTAINER_OF(job, tac_graph_t, clean_up);
  if (graph->native) graph->device->adapter->graph_destroy(graph->native);
  for (graph_kernel_t *kept = graph->kernels; kept; kept = kept->next) {
    (void)tac_kernel_release(kept->kernel);
  }
  holdings_unref(graph->holdings);
  event_unref(graph->last_replay);
  graph_unref(graph);
}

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
  graph->clean_up.run = clean_up;
  *out_graph = graph;
  return TAC_OK;
}

tac_status_t tac_graph_retain(tac_graph_t *graph) {
  return handle_retain(graph, HANDLE_GRAPH);
}

tac_status_t tac_graph_release(tac_graph_t *graph) {
  if (!graph) return TAC_OK;
  TRY(handle_check_release(graph, HANDLE_GRAPH));
  if (!handle_trade_user_ref(&graph->handle)) {
    graph_unref(graph);
    return TAC_OK;
  }
  graph->handle.kind = HANDLE_RELEASED;
  pthread_mutex_lock(&graph->lock);
  graph_stop_recording(graph);
  pthread_mutex_unlock(&graph->lock);
  if (graph->native) {
    device_clean_up_after_work(graph->device, &graph->clean_up);
  } else {
    clean_up(&graph->clean_up);
  }
  return TAC_OK;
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
  const node_t *own = graph_own_node(handle);
  bool is_tag = own && own->command && own->command->kind == TAC_COMMAND_TAG;
  if (is_tag) *out_number = own->tag_number;
  pthread_mutex_unlock(&handle->graph->lock);
  return is_tag;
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
