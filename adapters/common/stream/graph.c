#include "graph.h"

#include <stdlib.h>

#include "event.h"
#include "kernel.h"
#include "native.h"
#include "transfer.h"

#define DECLINE(what) \
  ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver's graphs cannot hold %s", what)

// A node that records an event. Each makes a launch of its graph dearer by as much as a whole
// graph, so those at the ends of a chain are taken out, and recorded on the stream.
typedef struct {
  driver_node_t node;     // NULL once it is taken out
  driver_event_t unread;  // what it is set to between launches
} tag_t;

struct tac_adapter_graph {
  tac_adapter_device_t *device;
  driver_executable_t executable;
  driver_graph_t native;  // kept after it is final, because updates name its nodes
  driver_node_t first_node, last_node;
  bool has_branches;
  bool may_print;
  size_t command_count;  // each step of a transfer counts as one
  tag_t *tags;
  size_t tag_count, tag_capacity;
  bool opens_with_tag;             // that was taken out; any other such closes it
  bool keeps_lent_event;           // a tag may still be set to an event of the last launch
  driver_stream_t capture_stream;  // kept, because a library's handle may still name it
};

// ---- Lifetime.

void graph_destroy(tac_adapter_graph_t *graph) {
  const tac_adapter_device_t *device = graph->device;
  if (graph->executable) CLEAN_UP_ON_DEVICE(device, executable_destroy, graph->executable);
  if (graph->native) CLEAN_UP_ON_DEVICE(device, graph_destroy, graph->native);
  if (graph->capture_stream) CLEAN_UP_ON_DEVICE(device, stream_destroy, graph->capture_stream);
  for (size_t i = 0; i < graph->tag_count; i++) {
    CLEAN_UP_ON_DEVICE(device, event_destroy, graph->tags[i].unread);
  }
  free(graph->tags);
  free(graph);
}

static tac_status_t instantiate(tac_adapter_graph_t *graph) {
  return DRIVER_CALL(graph_instantiate, &graph->executable, graph->native, 0);
}

// In relaxed mode, so that the capture forbids nothing to other threads, nor a library's first
// allocation to this one.
static tac_status_t capture_stream(tac_adapter_graph_t *graph, const tac_adapter_native_t *native) {
  TRY(DRIVER_CALL(capture_begin, graph->capture_stream, DRIVER_CAPTURE_RELAXED));
  const tac_status_t status = native_call(graph->device, native, graph->capture_stream, NULL);
  if (status != TAC_OK) {
    CLEAN_UP_ON_DEVICE(graph->device, capture_end, graph->capture_stream, &graph->native);
    return status;
  }
  const driver_result_t result = driver.capture_end(graph->capture_stream, &graph->native);
  if (result != DRIVER_CAPTURE_SPOILED) return driver_check(result, &driver.capture_end);
  return adapter_loader->fail(TAC_ERROR_INVALID_STATE, result,
                              "the native function made a call that cannot be recorded, such as a "
                              "wait for its queue: %s",
                              driver_describe(result, &driver.capture_end).text);
}

static tac_status_t capture(tac_adapter_graph_t *graph, const tac_adapter_native_t *native) {
  TRY(DRIVER_CALL(stream_create, &graph->capture_stream, DRIVER_STREAM_NON_BLOCKING, 0));
  if (native->flags & TAC_NATIVE_BUILDS_GRAPH) {
    TRY(DRIVER_CALL(graph_create, &graph->native, 0));
    TRY(native_call(graph->device, native, graph->capture_stream, graph->native));
  } else {
    TRY(capture_stream(graph, native));
  }
  return instantiate(graph);
}

static tac_status_t create_natives(tac_adapter_graph_t *graph, const tac_adapter_native_t *native) {
  RETURN_ON_DEVICE(graph->device,
                   native ? capture(graph, native) : DRIVER_CALL(graph_create, &graph->native, 0));
}

// With no `native`, the graph is empty and open.
tac_status_t graph_capture(tac_adapter_device_t *device, const tac_adapter_native_t *native,
                           tac_adapter_graph_t **out_graph) {
  tac_adapter_graph_t *graph = malloc(sizeof *graph);
  if (!graph) return ADAPTER_OUT_OF_MEMORY("a graph");
  *graph = (tac_adapter_graph_t){.device = device, .may_print = native != NULL};
  const tac_status_t status = create_natives(graph, native);
  if (status != TAC_OK) {
    graph_destroy(graph);
    return status;
  }
  *out_graph = graph;
  return TAC_OK;
}

tac_status_t graph_create(tac_adapter_device_t *device, tac_adapter_graph_t **out_graph) {
  return graph_capture(device, NULL, out_graph);
}

// ---- Adding. The device is current.

static tac_status_t add_launch(tac_adapter_graph_t *graph, const driver_place_t *place,
                               const tac_adapter_launch_t *launch, driver_node_t *out_node) {
  if (launch->flags & TAC_LAUNCH_COOPERATIVE) return DECLINE("a cooperative launch");
  kernel_call_t call;
  TRY(kernel_prepare(launch, &call));
  graph->may_print |= call.may_print;
  const driver_kernel_node_t node = vendor_kernel_node(&call.native);
  const driver_result_t result = driver.graph_add_kernel(
      out_node, place->graph, place->dependencies, place->dependency_count, &node);
  return result == DRIVER_SUCCESS ? TAC_OK
                                  : kernel_fail(launch, &call, result, &driver.graph_add_kernel);
}

// Its steps form a chain, and the last stands for the command.
static tac_status_t add_transfer(tac_adapter_graph_t *graph, const driver_place_t *place,
                                 const tac_adapter_command_t *command, driver_node_t *out_node) {
  transfer_t transfer;
  TRY(transfer_prepare(graph->device, command, NULL, &transfer));
  if (transfer.manner != TRANSFER_ASYNCHRONOUS) return DECLINE("a transfer that needs the host");
  transfer_target_t target = {.device = graph->device, .place = *place};
  TRY(transfer_run(&transfer, &target));
  graph->command_count += target.node_count - 1;
  *out_node = target.last_node;
  return TAC_OK;
}

static tac_status_t add_tag(tac_adapter_graph_t *graph, const driver_place_t *place,
                            driver_node_t *out_node) {
  if (!(graph->device->desc.flags & TAC_ADAPTER_GRAPH_TAGS)) return DECLINE("a tag");
  if (graph->tag_count == graph->tag_capacity) {
    const size_t capacity = graph->tag_capacity * 2 + 4;
    tag_t *grown = realloc(graph->tags, capacity * sizeof *grown);
    if (!grown) return ADAPTER_OUT_OF_MEMORY("a graph's tags");
    graph->tags = grown;
    graph->tag_capacity = capacity;
  }
  tag_t *tag = &graph->tags[graph->tag_count];
  *tag = (tag_t){0};
  TRY(DRIVER_CALL(event_create, &tag->unread, DRIVER_EVENT_TIMED));
  graph->tag_count++;
  TRY(DRIVER_ADD_NODE(graph_add_record, &tag->node, place, tag->unread));
  *out_node = tag->node;
  return TAC_OK;
}

static tac_status_t add(tac_adapter_graph_t *graph, const driver_place_t *place,
                        const tac_adapter_command_t *command, tac_adapter_node_t **out_node) {
  driver_node_t node = NULL;
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    TRY(add_launch(graph, place, &command->as.launch, &node));
    break;
  case TAC_COMMAND_COPY:
  case TAC_COMMAND_FILL:
    TRY(add_transfer(graph, place, command, &node));
    break;
  case TAC_COMMAND_TAG:
    TRY(add_tag(graph, place, &node));
    break;
  case TAC_COMMAND_GRAPH:
    if (!DRIVER_GRAPHS_BRANCH) return DECLINE("another graph");
    if (command->as.graph->tag_count > 0) return DECLINE("a graph that has tags");
    graph->may_print |= command->as.graph->may_print;
    TRY(DRIVER_ADD_NODE(graph_add_child, &node, place, command->as.graph->native));
    break;
  case TAC_COMMAND_MARKER:
    TRY(DRIVER_CALL(graph_add_empty, &node, place->graph, place->dependencies,
                    place->dependency_count));
    break;
  default:
    return DECLINE("this kind of command");
  }
  if (!graph->first_node) graph->first_node = node;
  graph->last_node = node;
  *out_node = (tac_adapter_node_t *)node;
  return TAC_OK;
}

static tac_status_t check_size(const tac_adapter_graph_t *graph) {
  return graph->command_count > DRIVER_MAX_GRAPH_COMMANDS ? DECLINE("this many commands") : TAC_OK;
}

tac_status_t graph_add(tac_adapter_graph_t *graph, const tac_adapter_command_t *command,
                       uint32_t dependency_count, tac_adapter_node_t *const *dependencies,
                       tac_adapter_node_t **out_node) {
  graph->command_count++;
  TRY(check_size(graph));
  const driver_place_t place = {
      .graph = graph->native,
      .context = graph->device->context,
      .dependencies = dependency_count ? (const driver_node_t *)dependencies : NULL,
      .dependency_count = dependency_count};
  const bool extends_chain =
      dependency_count == 1 ? place.dependencies[0] == graph->last_node : !graph->last_node;
  graph->has_branches |= !extends_chain;
  if (!DRIVER_GRAPHS_BRANCH && !extends_chain) return DECLINE("more than a chain of commands");
  RETURN_ON_DEVICE(graph->device, add(graph, &place, command, out_node));
}

static tac_status_t take_out_if(tag_t *tag, driver_node_t end) {
  if (tag->node != end) return TAC_OK;
  TRY(DRIVER_CALL(graph_destroy_node, end));
  tag->node = NULL;
  return TAC_OK;
}

static tac_status_t finalize(tac_adapter_graph_t *graph) {
  if (graph->tag_count > 0 && !graph->has_branches) {
    TRY(take_out_if(&graph->tags[0], graph->first_node));
    graph->opens_with_tag = !graph->tags[0].node;
    TRY(take_out_if(&graph->tags[graph->tag_count - 1], graph->last_node));
  }
  return instantiate(graph);
}

tac_status_t graph_finalize(tac_adapter_graph_t *graph) {
  TRY(check_size(graph));
  RETURN_ON_DEVICE(graph->device, finalize(graph));
}

// ---- Updates and launches. A launch in flight keeps the arguments and events that it had.

static tac_status_t update(tac_adapter_graph_t *graph, driver_node_t node,
                           const tac_adapter_launch_t *launch) {
  kernel_call_t call;
  TRY(kernel_prepare(launch, &call));
  graph->may_print |= call.may_print;
  const driver_kernel_node_t wanted = vendor_kernel_node(&call.native);
  const driver_result_t result = driver.executable_set_kernel(graph->executable, node, &wanted);
  return result == DRIVER_SUCCESS
             ? TAC_OK
             : kernel_fail(launch, &call, result, &driver.executable_set_kernel);
}

tac_status_t graph_update(tac_adapter_graph_t *graph, tac_adapter_node_t *node,
                          const tac_adapter_command_t *command) {
  return graph_set_launches(graph, 1, &node, &command);
}

static tac_status_t set_launches(tac_adapter_graph_t *graph, uint32_t count,
                                 tac_adapter_node_t *const *nodes,
                                 const tac_adapter_command_t *const *commands) {
  for (uint32_t i = 0; i < count; i++) {
    TRY(update(graph, (driver_node_t)nodes[i], &commands[i]->as.launch));
  }
  return TAC_OK;
}

tac_status_t graph_set_launches(tac_adapter_graph_t *graph, uint32_t count,
                                tac_adapter_node_t *const *nodes,
                                const tac_adapter_command_t *const *commands) {
  if (!DRIVER_UPDATES_GRAPHS) return DECLINE("a launch that changes");
  device_scope_t scope;
  TRY(device_enter(graph->device, &scope));
  return device_leave(&scope, set_launches(graph, count, nodes, commands));
}

static tac_status_t launch_with_tags(const tac_adapter_graph_t *graph,
                                     tac_adapter_event_t *const *tags, driver_stream_t stream) {
  const size_t last = graph->tag_count - 1;
  for (size_t i = 0; i <= last; i++) {
    driver_node_t node = graph->tags[i].node;
    event_reuse(tags[i]);
    if (node) TRY(DRIVER_CALL(executable_set_event, graph->executable, node, tags[i]->end));
  }
  if (graph->opens_with_tag) TRY(DRIVER_CALL(event_record, tags[0]->end, stream));
  TRY(DRIVER_CALL(executable_launch, graph->executable, stream));
  const bool closes_with_tag = !graph->tags[last].node && !(last == 0 && graph->opens_with_tag);
  return closes_with_tag ? DRIVER_CALL(event_record, tags[last]->end, stream) : TAC_OK;
}

static tac_status_t take_back_events(const tac_adapter_graph_t *graph) {
  for (size_t i = 0; i < graph->tag_count; i++) {
    const tag_t *tag = &graph->tags[i];
    if (!tag->node) continue;
    TRY(DRIVER_CALL(executable_set_event, graph->executable, tag->node, tag->unread));
  }
  return TAC_OK;
}

// The events are taken back at once: a node whose event is destroyed can never be given another.
tac_status_t graph_launch(tac_adapter_graph_t *graph, tac_adapter_event_t *const *tags,
                          driver_stream_t stream) {
  if (graph->keeps_lent_event) TRY(take_back_events(graph));
  if (!tags || graph->tag_count == 0)
    return DRIVER_CALL(executable_launch, graph->executable, stream);
  const tac_status_t status = launch_with_tags(graph, tags, stream);
  // The launch has happened, so a failure here is left for the next to report.
  graph->keeps_lent_event = take_back_events(graph) != TAC_OK;
  return status;
}

bool graph_may_print(const tac_adapter_graph_t *graph) {
  return graph->may_print;
}
