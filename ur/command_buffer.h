// A command buffer: a Tactus graph whose nodes are numbered by sync points.
#ifndef TACTUS_UR_COMMAND_BUFFER_H_
#define TACTUS_UR_COMMAND_BUFFER_H_

#include <pthread.h>

#include "command_record.h"

struct ur_exp_command_buffer_handle_t_ {
  handle_t handle;
  ur_context_handle_t context;
  ur_device_handle_t device;
  ur_exp_command_buffer_desc_t desc;
  tac_graph_t *graph;
  pthread_mutex_t lock;  // guards the rest
  bool is_final;
  tac_event_t **nodes;  // by sync point; dropped when it is finalized
  uint32_t node_count, node_capacity;
  command_record_t *records;  // of the commands whose handles were asked for
  tac_event_t *last_replay;   // replays run one after another, so this one ends last
};

// The parameters that end every urCommandBufferAppend*, and the target that they make.
#define APPEND_PARAMETERS                                                                         \
  uint32_t sync_point_count, const sync_point_t *sync_points, uint32_t wait_count,                \
      const ur_event_handle_t *waits, sync_point_t *out_sync_point, ur_event_handle_t *out_event, \
      ur_exp_command_buffer_command_handle_t *out_command
#define APPEND_TARGET(commands)                      \
  (&(target_t){.context = (commands)->context,       \
               .device = (commands)->device,         \
               .wait_count = wait_count,             \
               .waits = waits,                       \
               .out_event = out_event,               \
               .command_buffer = (commands),         \
               .sync_point_count = sync_point_count, \
               .sync_points = sync_points,           \
               .out_sync_point = out_sync_point,     \
               .out_command = out_command})

ur_result_t command_buffer_append(const target_t *target, command_t command);

// For either kind of target.
static inline ur_result_t command_submit(const target_t *target, command_t command) {
  return target->queue ? command_enqueue(target, command, NULL)
                       : command_buffer_append(target, command);
}

#endif  // TACTUS_UR_COMMAND_BUFFER_H_
