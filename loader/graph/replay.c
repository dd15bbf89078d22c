// Replays a graph, through the driver or command by command, and changes its arguments.
#include <stdlib.h>

#include "engine/enqueue.h"
#include "engine/replay.h"
#include "graph/graph.h"
#include "queue/schedule.h"

// Brings the native graph up to date, and says whether this replay can use it.
static tac_status_t prepare_native(tac_graph_t *graph, bool *out_is_usable) {
  const tac_adapter_t *adapter = graph->device->adapter;
  index_list_t *changed = &graph->changed;
  // A replay that is still held back must get the arguments that it was enqueued with.
  bool is_needed_as_is = graph->last_replay && event_state(graph->last_replay) == EVENT_HELD;
  while (graph->is_native && changed->count > 0 && !is_needed_as_is) {
    node_t *node = graph->nodes[changed->items[changed->count - 1]];
    tac_status_t status = TAC_ERROR_UNSUPPORTED;
    if (adapter->graph_update) {
      status = adapter->graph_update(graph->native, node->native, &node->command->native);
    }
    graph->is_native = status != TAC_ERROR_UNSUPPORTED;
    if (graph->is_native) TRY(device_note(graph->device, status));
    node->is_changed = false;
    changed->count--;
  }
  *out_is_usable = graph->is_native && changed->count == 0;
  return TAC_OK;
}

// Only a command that is held back can fail after its enqueue. So each waits for the last such one,
// and at first for the opening: a failure then cancels the rest of the replay, and its event.
static tac_status_t enqueue_step(lane_t *lane, lane_work_t step, tac_event_t **last_held) {
  tac_event_t *held = NULL;
  step.waits = last_held;
  step.wait_count = 1;
  step.out_held = &held;
  TRY(lane_enqueue(lane, &step));
  if (held) {
    event_unref(*last_held);
    *last_held = held;
  }
  return TAC_OK;
}

static tac_status_t enqueue_steps(const tac_graph_t *graph, lane_t *lane, const lane_work_t *work,
                                  replay_t *replay, tac_event_t **last_held) {
  for (uint32_t i = 0; i < graph->node_count; i++) {
    const node_t *node = graph->nodes[i];
    if (!node->command) continue;
    bool is_read = node->command->kind == TAC_COMMAND_TAG && work->out_event;
    lane_work_t step = {.command = node->command,
                        .has_times = is_read,
                        .is_reported = work->is_reported,
                        .submit_time = work->submit_time,
                        .out_event = is_read ? &replay->tags[node->tag_number] : NULL};
    TRY(enqueue_step(lane, step, last_held));
  }
  lane_work_t closing = {.command = work->command,
                         .has_times = work->has_times,
                         .submit_time = TAC_SUBMIT_TIME_HOST_CLOCK,
                         .replay = replay,
                         .out_event = work->out_event,
                         .out_record = work->out_record};
  return enqueue_step(lane, closing, last_held);
}

// The commands run in the order of recording, on one lane, between two markers.
static tac_status_t replay_in_loader(const tac_graph_t *graph, tac_queue_t *queue,
                                     const lane_work_t *work, lane_t **out_lane) {
  replay_t *replay = calloc(1, sizeof *replay + graph->tag_count * sizeof(tac_event_t *));
  if (!replay) return OUT_OF_MEMORY("a replay");
  replay->graph_id = graph->id;
  replay->tag_count = graph->tag_count;
  lane_work_t opening = *work;
  opening.is_reported = false;
  opening.out_event = &replay->opening;
  opening.out_record = NULL;
  tac_status_t status = queue_schedule(queue, &opening, out_lane);
  if (status == TAC_OK) {
    tac_event_t *last_held = event_ref(replay->opening);
    status = enqueue_steps(graph, *out_lane, work, replay, &last_held);
    event_unref(last_held);
    // What a failed replay has begun still runs, and the next must follow it.
    if (status != TAC_OK) (void)lane_fence(*out_lane, work->out_record);
  }
  if (status != TAC_OK) replay_free(replay);
  return status;
}

static tac_status_t replay(tac_graph_t *graph, tac_queue_t *queue, lane_work_t work,
                           lane_t **out_lane) {
  if (!graph->is_final) {
    return FAIL(TAC_ERROR_INVALID_STATE, "the graph is not final; finalize it before a replay");
  }
  bool is_native = false;
  TRY(prepare_native(graph, &is_native));
  tac_event_t *record = NULL;
  work.joins = &graph->last_replay;
  work.join_count = graph->last_replay != NULL;
  work.out_record = &record;
  command_t command;
  command_init(&command, TAC_COMMAND_GRAPH);
  work.command = &command;
  if (is_native) {
    command.native.kind = TAC_COMMAND_GRAPH;
    command.native.as.graph = graph->native;
  }
  tac_status_t status = is_native ? queue_schedule(queue, &work, out_lane)
                                  : replay_in_loader(graph, queue, &work, out_lane);
  if (record) {
    event_unref(graph->last_replay);
    graph->last_replay = record;
  }
  return status;
}

tac_status_t graph_replay(tac_graph_t *graph, tac_queue_t *queue, const lane_work_t *work,
                          lane_t **out_lane) {
  if (graph->device != queue->device) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the graph is of another device: %s, not %s",
                graph->device->info.id, queue->device->info.id);
  }
  TRY(device_check_alive(graph->device));
  pthread_mutex_lock(&graph->lock);
  tac_status_t status = replay(graph, queue, *work, out_lane);
  pthread_mutex_unlock(&graph->lock);
  return status;
}

static tac_status_t set_args(tac_graph_t *graph, const node_handle_t *handle, uint32_t count,
                             uint32_t stride, const tac_arg_t *args, void **out_packed) {
  node_t *node =
      handle->kind == HANDLE_NODE && handle->graph == graph ? graph_own_node(handle) : NULL;
  if (!node || !node->command || node->command->kind != TAC_COMMAND_LAUNCH) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "that is not a launch node of this graph");
  }
  command_t command = *node->command;
  TRY(command_set_args(&command, count, stride, args, out_packed));
  if (command.native.kind != TAC_COMMAND_LAUNCH) return TAC_OK;  // It has no work-items.
  TRY(index_list_reserve(&graph->changed, 1));
  command_t *copy = malloc(sizeof *copy + command_payload_bytes(&command));
  if (!copy) return OUT_OF_MEMORY("a node's arguments");
  command_copy(copy, &command, copy + 1);
  if (node->owns_command) free(node->command);
  node->command = copy;
  node->owns_command = true;
  if (!graph->is_native || node->is_changed) return TAC_OK;
  node->is_changed = true;
  return index_list_add(&graph->changed, handle->index);
}

tac_status_t tac_graph_set_args(tac_graph_t *graph, tac_event_t *node, uint32_t arg_count,
                                uint32_t arg_stride, const tac_arg_t *args) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  if (!handle_is(node, HANDLE_NODE)) TRY(handle_check(node, HANDLE_EVENT));
  void *packed = NULL;
  pthread_mutex_lock(&graph->lock);
  tac_status_t status =
      set_args(graph, (node_handle_t *)node, arg_count, arg_stride, args, &packed);
  pthread_mutex_unlock(&graph->lock);
  free(packed);
  return status;
}
