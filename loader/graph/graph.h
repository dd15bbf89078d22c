// A graph of commands. Nodes are kept in the order of recording, which is a topological one.
//
//   graph.c     its memory, its recorded events and its info
//   lifetime.c  making and releasing it
//   node.c      adding a node, with no needless edge
//   record.c    the order that queues give to what they record; the tac_graph_add_* calls
//   memory.c    recorded allocations and frees
//   holdings.c  the memory and the captured work that its commands use
//   finalize.c  removing needless joins
//   native.c    the driver's copy of the graph
//   replay.c    replaying
//   update.c    giving nodes new commands
//   dot.c       writing DOT
#ifndef TACTUS_LOADER_GRAPH_GRAPH_H_
#define TACTUS_LOADER_GRAPH_GRAPH_H_

#include "graph/holdings.h"
#include "queue/queue.h"

#define NO_NODE UINT32_MAX

// A recorded event. One that is not the start of its node stands for a barrier that needed no node
// of its own: for all up to that node, or for nothing with NO_NODE. It lives in the graph's memory,
// and a reference to it is an internal one to the graph.
typedef struct {
  handle_kind_t kind;
  uint32_t index;
  tac_graph_t *graph;
} node_handle_t;

typedef struct {
  node_handle_t handle;
  command_t *command;  // NULL for a join.
  uint32_t *dependencies;
  uint32_t dependency_count;
  // Nodes are split into chains, in each of which a node follows the one before. Of several
  // dependencies on one chain, only the last needs an edge.
  uint32_t chain;        // The index of its chain's first node.
  uint32_t visit, last;  // Scratch, in a chain's first node: its last among some dependencies.
  uint32_t number;       // Among the nodes that are not removed; while finalizing, its successors.
  // How many it was recorded with. They stay right after the node.
  uint32_t recorded_count : 28;
  bool ends_chain : 1;
  bool is_removed : 1;
  bool is_changed : 1;    // Its launch differs from the native graph's.
  bool owns_command : 1;  // It is on the heap, with a reference to its kernel.
  tac_adapter_node_t *native;
} node_t;

static inline bool node_is(const node_t *node, tac_command_kind_t kind) {
  return node->command && node->command->kind == kind;
}

static inline const uint32_t *node_recorded_dependencies(const node_t *node) {
  return (const uint32_t *)(node + 1);
}

// Such as "copy" or "join".
const char *node_kind_name(const node_t *node);

typedef struct {
  uint32_t *items;
  uint32_t count, capacity;
} index_list_t;

typedef struct graph_kernel {
  tac_kernel_t *kernel;  // With a reference.
  struct graph_kernel *next;
} graph_kernel_t;

struct tac_graph {
  handle_t handle;
  tac_device_t *device;
  uint64_t id;

  pthread_mutex_t lock;      // Guards the rest.
  _Atomic uint64_t session;  // Rises when recording ends; a recorder of an earlier one is stale.
  bool is_recording;
  bool is_final;
  bool is_native;  // Also while `native` waits to be built again.
  struct graph_chunk *chunks;
  size_t chunk_used, memory_bytes;
  node_t **nodes;
  uint32_t node_count, node_capacity;
  index_list_t tags;
  bool has_joins, has_host_functions, has_captures;
  uint32_t visit;
  graph_kernel_t *kernels;
  holdings_t *holdings;   // With a reference; NULL until it has any.
  holdings_t **borrowed;  // Those of the graph that it was last updated from, up to a NULL.
  bool borrows_captures;  // Its native commands are among those.
  uint64_t borrower_id;   // The graph that replays this one's native commands, or 0.
  tree_t freed;           // Blocks that a recorded free has left for later recorded allocations.
  uint64_t free_count;
  index_list_t wanted;   // Scratch: the dependencies of the node being made.
  index_list_t changed;  // The nodes with is_changed.
  struct native_graph *native;
  tac_event_t *last_replay;  // With a reference.
};

tac_status_t index_list_reserve(index_list_t *list, size_t more);
int index_compare(const void *left, const void *right);  // For qsort and bsearch.

static inline tac_status_t index_list_add(index_list_t *list, uint32_t index) {
  if (index == NO_NODE) return TAC_OK;
  if (list->count == list->capacity) TRY(index_list_reserve(list, 1));
  list->items[list->count++] = index;
  return TAC_OK;
}

// ---- For events and queues ----

tac_status_t graph_retain_node(tac_event_t *node);
OUT_OF_LINE tac_status_t graph_release_node(tac_event_t *node);
// False unless the node is a tag of that graph.
bool graph_find_tag(tac_event_t *node, uint64_t graph_id, uint32_t *out_number);

// These need the queue's lock.
tac_graph_t *graph_recorded_by(tac_queue_t *queue);  // Or NULL.
void graph_detach_recorder(tac_queue_t *queue);
// Records the work if the queue is recording, or joins a recording by waiting for one of its nodes.
// It lets go of the lock while it calls a native command's function.
tac_status_t graph_record(tac_queue_t *queue, const lane_work_t *work, bool *out_is_recorded);
tac_status_t graph_replay(tac_graph_t *graph, tac_queue_t *queue, const lane_work_t *work,
                          lane_t **out_lane);

// ---- Within the graph's files. All but the first need the graph's lock. ----

void graph_unref(tac_graph_t *graph);

// Memory that lives as long as the graph, aligned to 8 bytes; or NULL.
void *graph_allocate(tac_graph_t *graph, size_t bytes);

// For one that a node owns.
void graph_free_command(command_t *command);

void graph_stop_recording(tac_graph_t *graph);
tac_status_t graph_check_open(const tac_graph_t *graph);

// The node that a recorded event names, or NULL if it is a barrier's without a node.
node_t *graph_own_node(const node_handle_t *handle);

// Drops from graph->wanted the repeats, and what others in it are known to follow.
void graph_reduce_wanted(tac_graph_t *graph);

// Whether a node after graph->wanted is known to follow that node, which may be NO_NODE.
bool graph_wanted_follows(const tac_graph_t *graph, uint32_t index);

// Adds a command after graph->wanted. A marker or barrier gets a node only if it has several
// dependencies. Gives the index that stands for it, and its recorded event if `out_event` asks.
// A native command must have been captured, and the graph takes that over unless this fails.
tac_status_t graph_add_node(tac_graph_t *graph, const command_t *command, uint32_t *out_index,
                            tac_event_t **out_event);

#endif  // TACTUS_LOADER_GRAPH_GRAPH_H_
