#include "command_buffer.h"

#include <stdlib.h>

#include "context.h"
#include "device.h"
#include "queue.h"
#include "report.h"
#include "wait_list.h"

ur_result_t urCommandBufferCreateExp(ur_context_handle_t context, ur_device_handle_t device,
                                     const ur_exp_command_buffer_desc_t *desc,
                                     ur_exp_command_buffer_handle_t *out_commands) {
  RETURN_IF_FAILED(context_check_device(context, device));
  tac_graph_t *graph;
  RETURN_IF_FAILED(from_tactus(tac_graph_create(device->tactus, &graph)));
  ur_exp_command_buffer_handle_t commands = calloc(1, sizeof *commands);
  if (!commands) {
    tac_graph_release(graph);
    return OUT_OF_MEMORY("a command buffer");
  }
  handle_init(&commands->handle);
  urContextRetain(context);
  commands->context = context;
  commands->device = device;
  commands->desc = *desc;
  commands->desc.pNext = NULL;
  commands->graph = graph;
  pthread_mutex_init(&commands->lock, NULL);
  *out_commands = commands;
  return UR_RESULT_SUCCESS;
}

static void drop_nodes(ur_exp_command_buffer_handle_t commands) {
  while (commands->node_count) tac_event_release(commands->nodes[--commands->node_count]);
  free(commands->nodes);
  commands->nodes = NULL;
}

ur_result_t urCommandBufferRetainExp(ur_exp_command_buffer_handle_t commands) {
  return handle_retain(&commands->handle);
}

ur_result_t urCommandBufferReleaseExp(ur_exp_command_buffer_handle_t commands) {
  if (!handle_release(&commands->handle)) return UR_RESULT_SUCCESS;
  // Tactus has no need of this wait, but the specification promises it.
  if (commands->last_replay) tac_event_wait(1, &commands->last_replay, TAC_WAIT_FOREVER);
  tac_event_release(commands->last_replay);
  drop_nodes(commands);
  command_records_destroy(commands->records);
  tac_graph_release(commands->graph);
  pthread_mutex_destroy(&commands->lock);
  urContextRelease(commands->context);
  free(commands);
  return UR_RESULT_SUCCESS;
}

static tac_status_t add_node(tac_graph_t *graph, command_t command, uint32_t count,
                             tac_event_t *const *waits, tac_event_t **out_node) {
  switch (command.kind) {
  case TAC_COMMAND_LAUNCH:
    return tac_graph_add_launch(graph, command.launch, count, waits, out_node);
  case TAC_COMMAND_COPY:
    return tac_graph_add_copy(graph, command.copy, count, waits, out_node);
  case TAC_COMMAND_FILL:
    return tac_graph_add_fill(graph, command.fill, count, waits, out_node);
  case TAC_COMMAND_NATIVE:
    return tac_graph_add_native_command(graph, command.native, count, waits, out_node);
  default:  // a hint or a marker, which only keeps order
    return tac_graph_add_barrier(graph, count, waits, out_node);
  }
}

static ur_result_t reserve_node(ur_exp_command_buffer_handle_t commands) {
  if (commands->node_count < commands->node_capacity) return UR_RESULT_SUCCESS;
  uint32_t capacity = 2 * commands->node_capacity + 16;
  tac_event_t **nodes = reallocarray(commands->nodes, capacity, sizeof *nodes);
  if (!nodes) return OUT_OF_MEMORY("a command buffer's nodes");
  commands->nodes = nodes;
  commands->node_capacity = capacity;
  return UR_RESULT_SUCCESS;
}

// Needs the lock.
static ur_result_t append(const target_t *target, command_t command) {
  ur_exp_command_buffer_handle_t commands = target->command_buffer;
  if (commands->is_final) return FAIL(INVALID_OPERATION, "the command buffer is finalized");
  uint32_t count = target->sync_point_count;
  const sync_point_t *sync_points = target->sync_points;
  sync_point_t previous = commands->node_count - 1;
  if (commands->desc.isInOrder) {
    count = commands->node_count ? 1 : 0;
    sync_points = &previous;
  }
  if (count && !sync_points) {
    return FAIL(INVALID_COMMAND_BUFFER_SYNC_POINT_WAIT_LIST_EXP, "the sync point list is null");
  }
  for (uint32_t i = 0; i < count; i++) {
    if (sync_points[i] < commands->node_count) continue;
    return FAIL(INVALID_COMMAND_BUFFER_SYNC_POINT_EXP, "there is no sync point %u", sync_points[i]);
  }
  wait_list_t waits;
  RETURN_IF_FAILED(reserve_node(commands));
  RETURN_IF_FAILED(wait_list_reserve(&waits, count));
  for (uint32_t i = 0; i < count; i++) waits.events[i] = commands->nodes[sync_points[i]];
  ur_result_t result = from_tactus(add_node(commands->graph, command, count, waits.events,
                                            &commands->nodes[commands->node_count]));
  wait_list_free(&waits);
  RETURN_IF_FAILED(result);
  if (target->out_sync_point) *target->out_sync_point = commands->node_count;
  commands->node_count++;
  return UR_RESULT_SUCCESS;
}

ur_result_t command_buffer_append(const target_t *target, command_t command) {
  if (target->wait_count || target->out_event) {
    return FAIL(UNSUPPORTED_FEATURE, "the commands of a command buffer take and give no events");
  }
  ur_exp_command_buffer_handle_t commands = target->command_buffer;
  command_record_t *record = NULL;
  if (target->out_command) {
    if (!commands->desc.isUpdatable) {
      return FAIL(INVALID_OPERATION, "the command buffer is not updatable");
    }
    RETURN_IF_FAILED(command_record_create(target, command, &record));
  }
  pthread_mutex_lock(&commands->lock);
  ur_result_t result = append(target, command);
  if (result == UR_RESULT_SUCCESS && record) {
    command_record_attach(record, commands->nodes[commands->node_count - 1], &commands->records);
    *target->out_command = record;
    record = NULL;
  }
  pthread_mutex_unlock(&commands->lock);
  command_records_destroy(record);
  return result;
}

ur_result_t urCommandBufferFinalizeExp(ur_exp_command_buffer_handle_t commands) {
  pthread_mutex_lock(&commands->lock);
  ur_result_t result = from_tactus(tac_graph_finalize(commands->graph));
  if (result == UR_RESULT_SUCCESS) {
    commands->is_final = true;
    drop_nodes(commands);
  }
  pthread_mutex_unlock(&commands->lock);
  return result;
}

ur_result_t urCommandBufferGetInfoExp(ur_exp_command_buffer_handle_t commands,
                                      ur_exp_command_buffer_info_t query, size_t capacity,
                                      void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  switch (query) {
  case UR_EXP_COMMAND_BUFFER_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, commands->handle.references);
  case UR_EXP_COMMAND_BUFFER_INFO_DESCRIPTOR:
    return answer_bytes(answer, &commands->desc, sizeof commands->desc);
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urEnqueueCommandBufferExp(ur_queue_handle_t queue,
                                      ur_exp_command_buffer_handle_t commands, ENQUEUE_PARAMETERS) {
  pthread_mutex_lock(&commands->lock);
  tac_event_t *previous = commands->last_replay;
  ur_result_t result = command_enqueue(
      QUEUE_TARGET(queue, ENQUEUE_COMMAND_BUFFER_EXP, false),
      (command_t){.kind = TAC_COMMAND_GRAPH, .graph = commands->graph}, &commands->last_replay);
  if (result == UR_RESULT_SUCCESS) tac_event_release(previous);
  pthread_mutex_unlock(&commands->lock);
  return result;
}
