#include "graph/memory.h"

// How many freed blocks an allocation looks at for one whose free it follows.
enum { SEARCHED_BLOCKS = 16 };

// In graph->freed, by pool and size.
typedef struct {
  tree_node_t node;
  block_t *block;
  uint32_t index;  // What stands for the free.
} freed_t;

static tac_status_t add_marker(tac_graph_t *graph, uint32_t *out_index, tac_event_t **out_event) {
  command_t marker;
  command_init(&marker, TAC_COMMAND_MARKER);
  return graph_add_node(graph, &marker, out_index, out_event);
}

static freed_t *find_freed(const tac_graph_t *graph, const request_t *request) {
  tree_key_t key = TREE_KEY((uintptr_t)request->pool, request->demand.need.bytes);
  for (int i = 0; i < SEARCHED_BLOCKS; i++) {
    tree_node_t *node = tree_first_from(&graph->freed, key);
    if (!node || node->key.words[0] != key.words[0]) break;
    freed_t *freed = CONTAINER_OF(node, freed_t, node);
    if (graph_wanted_follows(graph, freed->index)) return freed;
    key = node->key;
    key.words[2]++;
  }
  return NULL;
}

static tac_status_t add_allocation(tac_graph_t *graph, recorded_memory_t *memory,
                                   uint32_t *out_index, tac_event_t **out_event) {
  freed_t *freed = find_freed(graph, memory->request);
  if (!freed && !memory->block) return TAC_NOT_READY;
  TRY(add_marker(graph, out_index, out_event));
  block_t *block = freed ? freed->block : memory->block;
  if (freed) {
    tree_remove(&graph->freed, &freed->node);
  } else {
    holdings_add_block(graph->holdings, block);
    memory->block = NULL;
  }
  memory->pointer = allocate_publish(block, memory->request, graph->holdings);
  return TAC_OK;
}

// Memory from outside the graph becomes the graph's, since each replay uses it. It may hold their
// input, so nothing else is put there.
static tac_status_t add_free(tac_graph_t *graph, void *pointer, uint32_t *out_index,
                             tac_event_t **out_event) {
  if (!pointer) return add_marker(graph, out_index, out_event);
  freed_t *freed = graph_allocate(graph, sizeof *freed);
  if (!freed) return OUT_OF_MEMORY("a recorded free");
  block_t *block = NULL;
  TRY(allocate_claim(pointer, graph->device, graph->holdings, &block));
  tac_status_t status = add_marker(graph, out_index, out_event);
  if (status != TAC_OK) {
    (void)registry_add(&block->entry);
  } else if (block->entry.keeper) {
    allocate_disown(block);
    *freed = (freed_t){.block = block, .index = *out_index};
    // The latest first, which an allocation is likeliest to follow.
    tree_add(
        &graph->freed, &freed->node,
        TREE_KEY((uintptr_t)block->slab->pool, block->bytes, UINT64_MAX - ++graph->free_count));
  } else {
    holdings_add_block(graph->holdings, block);
  }
  return status;
}

tac_status_t graph_add_memory(tac_graph_t *graph, recorded_memory_t *memory, uint32_t *out_index,
                              tac_event_t **out_event) {
  TRY(holdings_reserve(&graph->holdings, graph->device));
  return memory->request ? add_allocation(graph, memory, out_index, out_event)
                         : add_free(graph, memory->pointer, out_index, out_event);
}
