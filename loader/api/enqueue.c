// The tac_queue_* commands. Each is checked (command.h), then recorded or scheduled on a lane.
#include <stdlib.h>

#include "engine/backlog.h"
#include "engine/enqueue.h"
#include "engine/observer.h"
#include "engine/pressure.h"
#include "engine/waits.h"
#include "graph/graph.h"
#include "queue/roster.h"
#include "queue/schedule.h"

static lane_work_t work_for(const tac_queue_t *queue, const command_t *command, uint32_t wait_count,
                            tac_event_t *const *waits, tac_event_t **out_event) {
  bool is_profiled = (queue->desc.flags & TAC_QUEUE_PROFILING) || command->kind == TAC_COMMAND_TAG;
  return (lane_work_t){.command = command,
                       .waits = waits,
                       .wait_count = wait_count,
                       .has_times = out_event && is_profiled,
                       .submit_time = queue->desc.submit_time,
                       .out_event = out_event};
}

// Hold the queue's lock. `graph` is the one to replay, or NULL.
OUT_OF_LINE static tac_status_t record_or_schedule(tac_queue_t *queue, lane_work_t work,
                                                   tac_graph_t *graph, lane_t **out_lane) {
  bool has_nodes = false;
  if (work.wait_count > 0) TRY(waits_check_list(work.wait_count, work.waits, &has_nodes));
  work.is_reported = observer_is_watching();
  bool is_recorded = false;
  if (queue->recorder || has_nodes) TRY(graph_record(queue, &work, &is_recorded));
  if (is_recorded) return TAC_OK;
  return graph ? graph_replay(graph, queue, &work, out_lane)
               : queue_schedule(queue, &work, out_lane);
}

static tac_status_t enqueue(tac_queue_t *queue, const command_t *command, tac_graph_t *graph,
                            uint32_t wait_count, tac_event_t *const *waits,
                            tac_event_t **out_event) {
  tac_status_t status = TAC_OK;
  lock_acquire(&queue->lock);
  lane_t *lane = queue->order.current;
  if (UNLIKELY(wait_count > 0 || graph || !queue->order.has_one_lane || queue->recorder ||
               !roster_is_active(queue) || lane->ring.held > 0 || observer_is_watching())) {
    lane_t *chosen = lane;
    status = record_or_schedule(queue, work_for(queue, command, wait_count, waits, out_event),
                                graph, &chosen);
    lane = chosen;
  } else {
    lane_work_t work = work_for(queue, command, 0, NULL, out_event);
    status = lane_enqueue(lane, &work);
  }
  lock_release(&queue->lock);
  if (status == TAC_OK) pressure_keep_up(lane);
  return status;
}

HOT_PATH tac_status_t tac_queue_launch(tac_queue_t *queue, const tac_launch_t *launch,
                                       uint32_t wait_count, tac_event_t *const *waits,
                                       tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  command_t command;
  void *packed = NULL;
  tac_status_t status = command_from_launch(&command, queue->device, launch, &packed);
  if (status == TAC_OK) status = enqueue(queue, &command, NULL, wait_count, waits, out_event);
  if (UNLIKELY(packed)) free(packed);
  return status;
}

tac_status_t tac_queue_copy_strided(tac_queue_t *queue, const tac_copy_t *copy, uint32_t wait_count,
                                    tac_event_t *const *waits, tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  command_t command;
  TRY(command_from_copy(&command, queue->device, copy));
  return enqueue(queue, &command, NULL, wait_count, waits, out_event);
}

tac_status_t tac_queue_copy(tac_queue_t *queue, void *destination, const void *source, size_t bytes,
                            uint32_t wait_count, tac_event_t *const *waits,
                            tac_event_t **out_event) {
  tac_copy_t copy = {.struct_size = sizeof copy,
                     .destination = destination,
                     .source = source,
                     .row_bytes = bytes,
                     .rows = 1,
                     .slices = 1};
  return tac_queue_copy_strided(queue, &copy, wait_count, waits, out_event);
}

tac_status_t tac_queue_fill_strided(tac_queue_t *queue, const tac_fill_t *fill, uint32_t wait_count,
                                    tac_event_t *const *waits, tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  command_t command;
  TRY(command_from_fill(&command, queue->device, fill));
  return enqueue(queue, &command, NULL, wait_count, waits, out_event);
}

tac_status_t tac_queue_fill(tac_queue_t *queue, void *destination, const void *pattern,
                            size_t pattern_bytes, size_t bytes, uint32_t wait_count,
                            tac_event_t *const *waits, tac_event_t **out_event) {
  tac_fill_t fill = {.struct_size = sizeof fill,
                     .destination = destination,
                     .pattern = pattern,
                     .pattern_bytes = pattern_bytes,
                     .row_bytes = bytes,
                     .rows = 1};
  return tac_queue_fill_strided(queue, &fill, wait_count, waits, out_event);
}

tac_status_t tac_queue_prefetch(tac_queue_t *queue, const void *pointer, size_t bytes,
                                uint32_t wait_count, tac_event_t *const *waits,
                                tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  command_t command;
  TRY(command_from_prefetch(&command, queue->device, pointer, bytes));
  return enqueue(queue, &command, NULL, wait_count, waits, out_event);
}

tac_status_t tac_queue_host_function(tac_queue_t *queue, tac_host_function_t function,
                                     void *user_data, uint32_t wait_count,
                                     tac_event_t *const *waits, tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  command_t command;
  TRY(command_from_host_function(&command, function, user_data));
  return enqueue(queue, &command, NULL, wait_count, waits, out_event);
}

// The function is the program's, so it runs with no lock held: as a command that is held back, and
// that the caller then runs itself.
tac_status_t tac_queue_native_command(tac_queue_t *queue, const tac_native_command_t *command,
                                      uint32_t wait_count, tac_event_t *const *waits,
                                      tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  command_t checked;
  TRY(command_from_native(&checked, queue->device, command));
  tac_event_t *event = NULL;
  tac_event_t *held = NULL;
  bool is_callers = false;
  lane_work_t work = work_for(queue, &checked, wait_count, waits, out_event ? &event : NULL);
  work.out_held = &held;
  work.out_is_callers = &is_callers;
  lane_t *lane = NULL;
  lock_acquire(&queue->lock);
  tac_status_t status = record_or_schedule(queue, work, NULL, &lane);
  lock_release(&queue->lock);
  if (is_callers) status = backlog_run_native(held);
  event_unref(held);
  if (status != TAC_OK) {
    event_release(event);
    return status;
  }
  if (lane) pressure_keep_up(lane);
  if (out_event) *out_event = event;
  return TAC_OK;
}

HOT_PATH static tac_status_t enqueue_plain(tac_queue_t *queue, tac_command_kind_t kind,
                                           tac_graph_t *graph, uint32_t wait_count,
                                           tac_event_t *const *waits, tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  if (kind == TAC_COMMAND_TAG) CHECK_POINTER(out_event);
  if (kind == TAC_COMMAND_GRAPH) TRY(handle_check(graph, HANDLE_GRAPH));
  command_t command;
  command_init(&command, kind);
  return enqueue(queue, &command, graph, wait_count, waits, out_event);
}

tac_status_t tac_queue_marker(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits,
                              tac_event_t **out_event) {
  return enqueue_plain(queue, TAC_COMMAND_MARKER, NULL, wait_count, waits, out_event);
}

tac_status_t tac_queue_barrier(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits,
                               tac_event_t **out_event) {
  return enqueue_plain(queue, TAC_COMMAND_BARRIER, NULL, wait_count, waits, out_event);
}

tac_status_t tac_queue_tag(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits,
                           tac_event_t **out_event) {
  return enqueue_plain(queue, TAC_COMMAND_TAG, NULL, wait_count, waits, out_event);
}

tac_status_t tac_queue_launch_graph(tac_queue_t *queue, tac_graph_t *graph, uint32_t wait_count,
                                    tac_event_t *const *waits, tac_event_t **out_event) {
  return enqueue_plain(queue, TAC_COMMAND_GRAPH, graph, wait_count, waits, out_event);
}
