// Graphs built node by node. An executable graph spreads its nodes over a few streams of its own,
// so that branches overlap. Graph objects are not thread-safe, here as in the real driver.
#include <stdlib.h>
#include <string.h>

#include "driver.h"

enum { LANE_COUNT = 8 };

// Dependencies are always earlier nodes, so the order of a graph's nodes is a topological one.
typedef struct node {
  CUgraphNode handle;
  CUgraph graph;
  size_t index;
  work *action;  // NULL for an empty node, and for one that records an event
  CUevent event;
  context *owner;  // of a kernel node, else NULL
  size_t dependency_count;
  size_t dependencies[];
} node;

typedef struct graph {
  node **nodes;
  size_t count, capacity;
} graph;

typedef struct step {
  node *copy;  // with a reference of its own to the action
  size_t lane;
  bool awaited;  // by a step of another lane
} step;

typedef struct executable {
  context *owner;
  step *steps;
  size_t count;
  sim_stream *lanes[LANE_COUNT];  // NULL where unused
  sim_signal *last_launch_ended;
} executable;

static size_t node_size(size_t dependency_count) {
  return sizeof(node) + dependency_count * sizeof(size_t);
}

static void free_node(node *freed) {
  work_release(freed->action);
  free(freed);
}

CUgraph graph_create(void) {
  return sim_handle_create(SIM_OBJECT_GRAPH, "graph", sim_allocate(sizeof(graph)));
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags) {
  BEGIN(NEEDS_INIT);
  VALID(phGraph && flags == 0);
  *phGraph = graph_create();
  return CUDA_SUCCESS;
}

void graph_destroy(CUgraph handle) {
  graph *found = sim_handle_destroy(handle, "graph");
  for (size_t i = 0; i < found->count; i++) {
    if (found->nodes[i]->handle) sim_handle_destroy(found->nodes[i]->handle, "graph node");
    free_node(found->nodes[i]);
  }
  free(found->nodes);
  free(found);
}

CUresult cuGraphDestroy(CUgraph hGraph) {
  BEGIN(NEEDS_INIT);
  VALID(sim_handle_get(hGraph, "graph"));
  graph_destroy(hGraph);
  return CUDA_SUCCESS;
}

static int compare_indices(const void *first, const void *second) {
  const size_t a = *(const size_t *)first;
  const size_t b = *(const size_t *)second;
  return (a > b) - (a < b);
}

// Each dependency must be a node of the same graph, and be named once.
static CUresult read_dependencies(node *added, const CUgraphNode *handles) {
  VALID(handles || added->dependency_count == 0);
  for (size_t i = 0; i < added->dependency_count; i++) {
    const node *dependency = sim_handle_get(handles[i], "graph node");
    VALID(dependency && dependency->graph == added->graph);
    added->dependencies[i] = dependency->index;
  }
  qsort(added->dependencies, added->dependency_count, sizeof(size_t), compare_indices);
  for (size_t i = 1; i < added->dependency_count; i++) {
    VALID(added->dependencies[i - 1] != added->dependencies[i]);
  }
  return CUDA_SUCCESS;
}

static void append(graph *home, node *added) {
  if (home->count == home->capacity) {
    home->capacity = home->capacity * 2 + 16;
    home->nodes = sim_reallocate(home->nodes, home->capacity * sizeof(node *));
  }
  added->index = home->count;
  added->handle = sim_handle_create(SIM_OBJECT_ANY, "graph node", added);
  home->nodes[home->count++] = added;
}

// Takes over `action`, also on failure.
static CUresult add_node(CUgraphNode *out_handle, CUgraph graph_handle,
                         const CUgraphNode *dependencies, size_t count, work *action,
                         context *owner) {
  node *added = sim_allocate(node_size(count));
  *added =
      (node){.graph = graph_handle, .action = action, .owner = owner, .dependency_count = count};
  graph *home = sim_handle_get(graph_handle, "graph");
  if (!home || !out_handle || read_dependencies(added, dependencies) != CUDA_SUCCESS) {
    free_node(added);
    return CUDA_ERROR_INVALID_VALUE;
  }
  append(home, added);
  *out_handle = added->handle;
  return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                             const CUgraphNode *dependencies, size_t numDependencies) {
  BEGIN(NEEDS_INIT);
  return add_node(phGraphNode, hGraph, dependencies, numDependencies, NULL, NULL);
}

CUresult graph_extend(CUgraph handle, work *action, context *owner, CUgraphNode *last) {
  return add_node(last, handle, last, *last != NULL, action, owner);
}

CUresult cuGraphAddEventRecordNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                                   const CUgraphNode *dependencies, size_t numDependencies,
                                   CUevent event) {
  BEGIN(NEEDS_INIT);
  TRY(event_check(event));
  TRY(add_node(phGraphNode, hGraph, dependencies, numDependencies, NULL, NULL));
  ((node *)sim_handle_get(*phGraphNode, "graph node"))->event = event;
  return CUDA_SUCCESS;
}

// What stays is an empty node with no handle and no dependencies, which orders nothing.
CUresult cuGraphDestroyNode(CUgraphNode hNode) {
  BEGIN(NEEDS_INIT);
  node *found = sim_handle_destroy(hNode, "graph node");
  VALID(found);
  work_release(found->action);
  *found = (node){.graph = found->graph, .index = found->index};
  return CUDA_SUCCESS;
}

// Copies of the child's nodes go between two empty ones, and the second stands for them all.
CUresult cuGraphAddChildGraphNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                                  const CUgraphNode *dependencies, size_t numDependencies,
                                  CUgraph childGraph) {
  BEGIN(NEEDS_INIT);
  const graph *child = sim_handle_get(childGraph, "graph");
  VALID(child && childGraph != hGraph);
  TRY(add_node(phGraphNode, hGraph, dependencies, numDependencies, NULL, NULL));
  graph *home = sim_handle_get(hGraph, "graph");
  const size_t opening = home->count - 1;
  node *closing = sim_allocate(node_size(child->count + 1));
  *closing = (node){.graph = hGraph, .dependency_count = child->count + 1};
  closing->dependencies[child->count] = opening;
  for (size_t i = 0; i < child->count; i++) {
    const node *source = child->nodes[i];
    const size_t count = source->dependency_count;
    node *copy = sim_allocate(node_size(count + 1));
    *copy = *source;
    copy->graph = hGraph;
    work_retain(copy->action);
    for (size_t d = 0; d < count; d++)
      copy->dependencies[d] = opening + 1 + source->dependencies[d];
    if (count == 0) copy->dependencies[copy->dependency_count++] = opening;
    append(home, copy);
    closing->dependencies[i] = copy->index;
  }
  append(home, closing);
  *phGraphNode = closing->handle;
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes) {
  BEGIN(NEEDS_INIT);
  const graph *found = sim_handle_get(hGraph, "graph");
  VALID(found && numNodes);
  if (!nodes || *numNodes > found->count) *numNodes = found->count;
  for (size_t i = 0; nodes && i < *numNodes; i++) nodes[i] = found->nodes[i]->handle;
  return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode *phGraphNode, CUgraph hGraph,
                                 const CUgraphNode *dependencies, size_t numDependencies,
                                 const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  BEGIN(NEEDS_CONTEXT);
  work *action;
  context *owner;
  VALID(nodeParams);
  TRY(work_create_launch(nodeParams, false, &action, &owner));
  return add_node(phGraphNode, hGraph, dependencies, numDependencies, action, owner);
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode hNode, CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  BEGIN(NEEDS_INIT);
  const node *found = sim_handle_get(hNode, "graph node");
  return work_describe_launch(found ? found->action : NULL, nodeParams);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_MEMCPY3D *copyParams, CUcontext ctx) {
  BEGIN(NEEDS_INIT);
  work *action;
  context *owner;
  VALID(copyParams);
  TRY(context_get(ctx, &owner));
  TRY(work_create_copy(copyParams, &action));
  return add_node(phGraphNode, hGraph, dependencies, numDependencies, action, NULL);
}

CUresult cuGraphAddMemsetNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_MEMSET_NODE_PARAMS *memsetParams, CUcontext ctx) {
  BEGIN(NEEDS_INIT);
  work *action;
  context *owner;
  VALID(memsetParams);
  TRY(context_get(ctx, &owner));
  TRY(work_create_fill(memsetParams, &action));
  return add_node(phGraphNode, hGraph, dependencies, numDependencies, action, NULL);
}

// A step goes on the lane of a dependency that is still that lane's last, else on the next lane.
static void assign_lanes(executable *self) {
  size_t last_on_lane[LANE_COUNT] = {0};
  size_t next_lane = 0;
  for (size_t i = 0; i < self->count; i++) {
    step *each = &self->steps[i];
    each->lane = LANE_COUNT;
    for (size_t d = 0; d < each->copy->dependency_count; d++) {
      const size_t dependency = each->copy->dependencies[d];
      const size_t lane = self->steps[dependency].lane;
      if (each->lane == LANE_COUNT && last_on_lane[lane] == dependency) each->lane = lane;
    }
    if (each->lane == LANE_COUNT) each->lane = next_lane++ % LANE_COUNT;
    last_on_lane[each->lane] = i;
    if (!self->lanes[each->lane]) self->lanes[each->lane] = sim_stream_create(self->owner->device);
    for (size_t d = 0; d < each->copy->dependency_count; d++) {
      step *dependency = &self->steps[each->copy->dependencies[d]];
      dependency->awaited |= dependency->lane != each->lane;
    }
  }
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags) {
  BEGIN(NEEDS_CONTEXT);
  const graph *source = sim_handle_get(hGraph, "graph");
  VALID(source && phGraphExec && !(flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
  executable *created = sim_allocate(sizeof *created);
  created->owner = context_current();
  created->count = source->count;
  created->steps = sim_allocate(source->count * sizeof(step));
  for (size_t i = 0; i < source->count; i++) {
    const node *each = source->nodes[i];
    created->steps[i].copy = sim_duplicate(each, node_size(each->dependency_count));
    work_retain(each->action);
  }
  assign_lanes(created);
  *phGraphExec = sim_handle_create(SIM_OBJECT_GRAPH, "executable graph", created);
  return CUDA_SUCCESS;
}

// Launches that are in flight still run.
CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  BEGIN(NEEDS_INIT);
  executable *found = sim_handle_destroy(hGraphExec, "executable graph");
  VALID(found);
  for (size_t i = 0; i < found->count; i++) free_node(found->steps[i].copy);
  for (size_t i = 0; i < LANE_COUNT && found->lanes[i]; i++) sim_stream_destroy(found->lanes[i]);
  sim_signal_release(found->last_launch_ended);
  free(found->steps);
  free(found);
  return CUDA_SUCCESS;
}

// The executable graph's own copy of a node, whose graph must still exist. A change to it affects
// only later launches.
static CUresult find_copy(CUgraphExec executable_handle, CUgraphNode handle, node **out_copy) {
  const executable *found = sim_handle_get(executable_handle, "executable graph");
  const node *original = sim_handle_get(handle, "graph node");
  VALID(found && original && original->index < found->count);
  *out_copy = found->steps[original->index].copy;
  VALID((*out_copy)->handle == handle);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec hGraphExec, CUgraphNode hNode,
                                            CUevent event) {
  BEGIN(NEEDS_INIT);
  node *changed;
  TRY(find_copy(hGraphExec, hNode, &changed));
  // The real driver looks at the event that is replaced, too.
  VALID(changed->event && event_check(changed->event) == CUDA_SUCCESS);
  TRY(event_check(event));
  changed->event = event;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec hGraphExec, CUgraphNode hNode,
                                           const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  BEGIN(NEEDS_CONTEXT);
  node *changed;
  TRY(find_copy(hGraphExec, hNode, &changed));
  VALID(nodeParams);
  work *action;
  context *owner;
  TRY(work_create_launch(nodeParams, false, &action, &owner));
  const bool same_owner = owner == changed->owner;
  work_release(same_owner ? changed->action : action);
  VALID(same_owner);
  changed->action = action;
  return CUDA_SUCCESS;
}

static void submit_steps(const executable *self) {
  sim_signal **ended = sim_allocate(self->count * sizeof(sim_signal *));
  for (size_t i = 0; i < self->count; i++) {
    const step *each = &self->steps[i];
    sim_stream *lane = self->lanes[each->lane];
    for (size_t d = 0; d < each->copy->dependency_count; d++) {
      const size_t dependency = each->copy->dependencies[d];
      if (self->steps[dependency].lane != each->lane) queue_wait(lane, ended[dependency]);
    }
    if (each->copy->action) work_submit(work_retain(each->copy->action), lane, true);
    if (each->copy->event) (void)event_record(each->copy->event, self->owner, lane, true);
    if (each->awaited) ended[i] = queue_mark(lane);
  }
  for (size_t i = 0; i < self->count; i++) sim_signal_release(ended[i]);
  free(ended);
}

// Launches of one executable graph run one after the other, whichever streams they go to.
CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  stream *target;
  TRY(stream_get_current(hStream, &target));
  executable *found = sim_handle_get(hGraphExec, "executable graph");
  VALID(found && found->owner == target->owner);
  TRY(stream_use(target));

  // The one command of a launch that counts towards the stream's depth.
  sim_signal *started = sim_signal_create();
  sim_stream_submit(target->queue, &(sim_command){.kind = SIM_COMMAND_TRANSFER,
                                                  .wait = found->last_launch_ended,
                                                  .signal = started});
  for (size_t i = 0; i < LANE_COUNT && found->lanes[i]; i++) queue_wait(found->lanes[i], started);
  sim_signal_release(started);
  submit_steps(found);
  for (size_t i = 0; i < LANE_COUNT && found->lanes[i]; i++) {
    sim_signal *lane_ended = queue_mark(found->lanes[i]);
    queue_wait(target->queue, lane_ended);
    sim_signal_release(lane_ended);
  }
  sim_signal_release(found->last_launch_ended);
  found->last_launch_ended = queue_mark(target->queue);
  return CUDA_SUCCESS;
}
