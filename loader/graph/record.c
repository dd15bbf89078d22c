// Turns the order of a recording queue, or an explicit list, into a node's dependencies.
#include <stdlib.h>

#include "engine/waits.h"
#include "graph/memory.h"

// A queue's place in a graph. Guarded by the queue's lock.
typedef struct recorder {
  tac_graph_t *graph;  // With a reference.
  uint64_t session;
  uint32_t barrier;   // What every later command follows, or NO_NODE.
  index_list_t open;  // Out of order: the nodes since then.
} recorder_t;

void graph_detach_recorder(tac_queue_t *queue) {
  recorder_t *recorder = queue->recorder;
  if (!recorder) return;
  queue->recorder = NULL;
  graph_unref(recorder->graph);
  free(recorder->open.items);
  free(recorder);
}

// Ending a recording does not visit its queues: each finds out here.
tac_graph_t *graph_recorded_by(tac_queue_t *queue) {
  const recorder_t *recorder = queue->recorder;
  if (recorder && recorder->session == recorder->graph->session) return recorder->graph;
  graph_detach_recorder(queue);
  return NULL;
}

// Hold both locks.
static tac_status_t attach(tac_graph_t *graph, tac_queue_t *queue) {
  if (queue->device != graph->device) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "a queue of the device %s cannot record a graph of %s",
                queue->device->info.id, graph->device->info.id);
  }
  recorder_t *recorder = malloc(sizeof *recorder);
  if (!recorder) return OUT_OF_MEMORY("a recording");
  *recorder = (recorder_t){.graph = graph, .session = graph->session, .barrier = NO_NODE};
  handle_ref(&graph->handle, REF_INTERNAL);
  queue->recorder = recorder;
  graph->is_recording = true;
  return TAC_OK;
}

tac_status_t tac_graph_begin_recording(tac_graph_t *graph, tac_queue_t *queue) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  TRY(handle_check(queue, HANDLE_QUEUE));
  lock_acquire(&queue->lock);
  tac_status_t status = TAC_OK;
  if (graph_recorded_by(queue)) {
    status = FAIL(TAC_ERROR_INVALID_STATE, "the queue is already recording");
  }
  pthread_mutex_lock(&graph->lock);
  if (status == TAC_OK) status = graph_check_open(graph);
  if (status == TAC_OK) status = attach(graph, queue);
  pthread_mutex_unlock(&graph->lock);
  lock_release(&queue->lock);
  return status;
}

tac_status_t tac_graph_end_recording(tac_graph_t *graph) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  pthread_mutex_lock(&graph->lock);
  graph_stop_recording(graph);
  pthread_mutex_unlock(&graph->lock);
  return TAC_OK;
}

// Starts graph->wanted from a wait list.
static tac_status_t want_waits(tac_graph_t *graph, uint32_t count, tac_event_t *const *waits) {
  graph->wanted.count = 0;
  for (uint32_t i = 0; i < count; i++) {
    const node_handle_t *node = (const node_handle_t *)waits[i];
    if (node->kind != HANDLE_NODE || node->graph != graph) {
      return FAIL(TAC_ERROR_INVALID_STATE,
                  "a recorded command can wait only for recorded events of its own graph, but item "
                  "%u of the wait list is %s",
                  i, node->kind == HANDLE_NODE ? "of another graph" : "an ordinary event");
    }
    TRY(index_list_add(&graph->wanted, node->index));
  }
  return TAC_OK;
}

// `memory` is that of an allocation or a free, else NULL.
static tac_status_t record(const tac_queue_t *queue, const lane_work_t *work,
                           recorded_memory_t *memory) {
  recorder_t *recorder = queue->recorder;
  tac_graph_t *graph = recorder->graph;
  tac_command_kind_t kind = work->command->kind;
  if (kind == TAC_COMMAND_GRAPH) {
    return FAIL(TAC_ERROR_INVALID_STATE, "a queue cannot replay a graph while it is recording");
  }
  bool is_barrier =
      queue->order.has_one_lane || kind == TAC_COMMAND_BARRIER || kind == TAC_COMMAND_TAG;
  bool follows_all = is_barrier || (kind == TAC_COMMAND_MARKER && work->wait_count == 0);
  TRY(want_waits(graph, work->wait_count, work->waits));
  // Whatever is open already follows the last barrier.
  uint32_t open_count = follows_all ? recorder->open.count : 0;
  if (open_count == 0) TRY(index_list_add(&graph->wanted, recorder->barrier));
  for (uint32_t i = 0; i < open_count; i++)
    TRY(index_list_add(&graph->wanted, recorder->open.items[i]));
  if (!is_barrier) TRY(index_list_reserve(&recorder->open, 1));

  uint32_t index = NO_NODE;
  TRY(memory ? graph_add_memory(graph, memory, &index, work->out_event)
             : graph_add_node(graph, work->command, &index, work->out_event));
  if (follows_all) recorder->open.count = 0;
  if (!is_barrier) return index_list_add(&recorder->open, index);
  recorder->barrier = index;
  return TAC_OK;
}

static tac_graph_t *graph_of_waits(const lane_work_t *work) {
  for (uint32_t i = 0; i < work->wait_count; i++) {
    if (handle_is(work->waits[i], HANDLE_NODE)) return ((node_handle_t *)work->waits[i])->graph;
  }
  return NULL;
}

static tac_status_t join_and_record(tac_graph_t *graph, tac_queue_t *queue, const lane_work_t *work,
                                    recorded_memory_t *memory) {
  if (!graph->is_recording) {
    return FAIL(TAC_ERROR_INVALID_STATE,
                "the wait list holds a recorded event of a graph that is not being recorded");
  }
  TRY(attach(graph, queue));
  tac_status_t status = record(queue, work, memory);
  if (status != TAC_OK) graph_detach_recorder(queue);  // The wait's reference keeps the graph.
  return status;
}

static tac_status_t record_if_due(tac_queue_t *queue, const lane_work_t *work,
                                  recorded_memory_t *memory, bool *out_is_recorded) {
  tac_status_t status = TAC_OK;
  while (!*out_is_recorded) {
    tac_graph_t *graph = graph_recorded_by(queue);
    if (!graph) graph = graph_of_waits(work);
    if (!graph) break;
    pthread_mutex_lock(&graph->lock);
    // Another thread may have just ended the recording.
    *out_is_recorded = !queue->recorder || queue->recorder->session == graph->session;
    if (*out_is_recorded) {
      status = queue->recorder ? record(queue, work, memory)
                               : join_and_record(graph, queue, work, memory);
    }
    pthread_mutex_unlock(&graph->lock);
  }
  return status;
}

// Calls a native command's function, and makes the command the graph that it has left. Hold no
// lock.
static tac_status_t capture(tac_device_t *device, command_t *command) {
  bool can = device_has(device, TAC_CAP_RECORDED_NATIVE_COMMANDS) &&
             device->adapter->graph_capture && device->adapter->graph_destroy;
  TRY(device_require(device, can, "native commands in graphs"));
  TRY(device_open(device));
  native_call_t call;
  command_begin_native(&call, command);
  tac_adapter_graph_t *left = NULL;
  tac_status_t status =
      device->adapter->graph_capture(device->native, &call.command.as.native, &left);
  TRY(command_native_result(&call, device_note(device, status)));
  command->native.kind = TAC_COMMAND_GRAPH;
  command->native.as.graph = left;
  return TAC_OK;
}

static tac_status_t capture_and_record(tac_queue_t *queue, lane_work_t work) {
  command_t command = *work.command;
  work.command = &command;
  lock_release(&queue->lock);
  tac_status_t status = capture(queue->device, &command);
  lock_acquire(&queue->lock);
  TRY(status);
  bool is_recorded = false;
  status = record_if_due(queue, &work, NULL, &is_recorded);
  if (!is_recorded) {
    status = FAIL(TAC_ERROR_INVALID_STATE, "the recording ended while the native function ran");
  }
  if (status != TAC_OK) queue->device->adapter->graph_destroy(command.native.as.graph);
  return status;
}

tac_status_t graph_record(tac_queue_t *queue, const lane_work_t *work, bool *out_is_recorded) {
  if (work->command->kind == TAC_COMMAND_NATIVE) {
    *out_is_recorded = graph_recorded_by(queue) || graph_of_waits(work);
    return *out_is_recorded ? capture_and_record(queue, *work) : TAC_OK;
  }
  return record_if_due(queue, work, NULL, out_is_recorded);
}

tac_status_t graph_record_memory(tac_queue_t *queue, const lane_work_t *work,
                                 recorded_memory_t *memory) {
  return record_if_due(queue, work, memory, &memory->is_recorded);
}

// ---- Explicit nodes ----

// Without a command, only checks.
static tac_status_t add(tac_graph_t *graph, const command_t *command, uint32_t wait_count,
                        tac_event_t *const *waits, tac_event_t **out_node) {
  bool has_nodes = false;
  TRY(waits_check_list(wait_count, waits, &has_nodes));
  uint32_t index = NO_NODE;
  pthread_mutex_lock(&graph->lock);
  tac_status_t status = graph_check_open(graph);
  if (status == TAC_OK) status = want_waits(graph, wait_count, waits);
  if (status == TAC_OK && command) status = graph_add_node(graph, command, &index, out_node);
  pthread_mutex_unlock(&graph->lock);
  return status;
}

tac_status_t tac_graph_add_launch(tac_graph_t *graph, const tac_launch_t *launch,
                                  uint32_t wait_count, tac_event_t *const *waits,
                                  tac_event_t **out_node) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  command_t command;
  void *packed = NULL;
  tac_status_t status = command_from_launch(&command, graph->device, launch, &packed);
  if (status == TAC_OK) status = add(graph, &command, wait_count, waits, out_node);
  free(packed);
  return status;
}

tac_status_t tac_graph_add_copy(tac_graph_t *graph, const tac_copy_t *copy, uint32_t wait_count,
                                tac_event_t *const *waits, tac_event_t **out_node) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  command_t command;
  TRY(command_from_copy(&command, graph->device, copy));
  return add(graph, &command, wait_count, waits, out_node);
}

tac_status_t tac_graph_add_fill(tac_graph_t *graph, const tac_fill_t *fill, uint32_t wait_count,
                                tac_event_t *const *waits, tac_event_t **out_node) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  command_t command;
  TRY(command_from_fill(&command, graph->device, fill));
  return add(graph, &command, wait_count, waits, out_node);
}

tac_status_t tac_graph_add_host_function(tac_graph_t *graph, tac_host_function_t function,
                                         void *user_data, uint32_t wait_count,
                                         tac_event_t *const *waits, tac_event_t **out_node) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  command_t command;
  TRY(command_from_host_function(&command, function, user_data));
  return add(graph, &command, wait_count, waits, out_node);
}

tac_status_t tac_graph_add_native_command(tac_graph_t *graph, const tac_native_command_t *command,
                                          uint32_t wait_count, tac_event_t *const *waits,
                                          tac_event_t **out_node) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  command_t checked;
  TRY(command_from_native(&checked, graph->device, command));
  TRY(add(graph, NULL, wait_count, waits, NULL));  // So that no function runs in vain.
  TRY(capture(graph->device, &checked));
  tac_status_t status = add(graph, &checked, wait_count, waits, out_node);
  if (status != TAC_OK) graph->device->adapter->graph_destroy(checked.native.as.graph);
  return status;
}

tac_status_t tac_graph_add_barrier(tac_graph_t *graph, uint32_t wait_count,
                                   tac_event_t *const *waits, tac_event_t **out_node) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  command_t command;
  command_init(&command, TAC_COMMAND_BARRIER);
  return add(graph, &command, wait_count, waits, out_node);
}

tac_status_t tac_graph_add_tag(tac_graph_t *graph, uint32_t wait_count, tac_event_t *const *waits,
                               tac_event_t **out_node) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  CHECK_POINTER(out_node);
  command_t command;
  command_init(&command, TAC_COMMAND_TAG);
  return add(graph, &command, wait_count, waits, out_node);
}
