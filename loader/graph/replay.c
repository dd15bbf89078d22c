// Replays a graph, through the driver or command by command.
#include "engine/replay.h"
#include "engine/enqueue.h"
#include "graph/native.h"
#include "queue/schedule.h"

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
  tac_event_t **tag = replay->tags;
  for (uint32_t i = 0; i < graph->node_count; i++) {
    const node_t *node = graph->nodes[i];
    if (!node->command) continue;
    bool is_read = node->command->kind == TAC_COMMAND_TAG && work->out_event;
    lane_work_t step = {.command = node->command,
                        .has_times = is_read,
                        .is_reported = work->is_reported,
                        .submit_time = work->submit_time,
                        .out_event = is_read ? tag++ : NULL};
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
  replay_t *replay = NULL;
  TRY(replay_create(graph->id, graph->tags.count, &replay));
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

// Tags that nobody can read get no events.
static tac_status_t replay_in_driver(const tac_graph_t *graph, tac_queue_t *queue, lane_work_t work,
                                     lane_t **out_lane) {
  if (graph->tags.count == 0 || !work.out_event) return queue_schedule(queue, &work, out_lane);
  TRY(replay_create(graph->id, graph->tags.count, &work.replay));
  tac_status_t status = replay_take_tags(work.replay, queue->order.current);
  if (status == TAC_OK) status = queue_schedule(queue, &work, out_lane);
  if (status != TAC_OK) replay_abandon(work.replay);
  return status;
}

static tac_status_t replay(tac_graph_t *graph, tac_queue_t *queue, lane_work_t work,
                           lane_t **out_lane) {
  if (!graph->is_final) {
    return FAIL(TAC_ERROR_INVALID_STATE, "the graph is not final; finalize it before a replay");
  }
  tac_adapter_graph_t *native = NULL;
  // Observers are told of tags, which takes a record for each.
  if (graph->tags.count == 0 || !work.is_reported) TRY(native_prepare(graph, &native));
  tac_event_t *record = NULL;
  work.joins = &graph->last_replay;
  work.join_count = graph->last_replay != NULL;
  work.out_record = &record;
  command_t command;
  command_init(&command, TAC_COMMAND_GRAPH);
  work.command = &command;
  if (native) {
    command.native.kind = TAC_COMMAND_GRAPH;
    command.native.as.graph = native;
  }
  tac_status_t status = native ? replay_in_driver(graph, queue, work, out_lane)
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
