// The way from an entry point to Tactus. Each kind of command is described once, and then goes to a
// target: a queue or a command buffer.
#ifndef TACTUS_UR_COMMAND_H_
#define TACTUS_UR_COMMAND_H_

#include "api.h"

// A command that has no tac_command_kind_t, and goes only to queues, enqueues itself.
#define COMMAND_OTHER ((tac_command_kind_t)0)

typedef struct other_command_t {
  tac_status_t (*enqueue)(tac_queue_t *queue, void *data, uint32_t wait_count,
                          tac_event_t *const *waits, tac_event_t **out_event);
  void *data;
} other_command_t;

typedef struct command_t {
  tac_command_kind_t kind;
  union {  // for the kinds that need one
    const tac_launch_t *launch;
    const tac_copy_t *copy;
    const tac_fill_t *fill;
    const struct prefetch_t {
      const void *pointer;
      size_t bytes;
    } * prefetch;
    tac_graph_t *graph;
    const tac_native_command_t *native;
    const other_command_t *other;
  };
} command_t;

typedef ur_exp_command_buffer_sync_point_t sync_point_t;

// A launch as the client appended it, which later updates start from.
typedef struct launch_source_t {
  ur_kernel_handle_t kernel;
  uint32_t dimensions;
  const size_t *offset, *global, *local;  // the first and the last are optional
  uint32_t alternative_count;
  const ur_kernel_handle_t *alternatives;
} launch_source_t;

// Where a command goes, what it follows, and what the caller wants back.
typedef struct target_t {
  ur_context_handle_t context;
  ur_device_handle_t device;
  uint32_t wait_count;
  const ur_event_handle_t *waits;
  ur_event_handle_t *out_event;

  ur_queue_handle_t queue;  // null for a command buffer
  ur_command_t type;        // for the event
  bool blocking;

  ur_exp_command_buffer_handle_t command_buffer;
  uint32_t sync_point_count;
  const sync_point_t *sync_points;
  sync_point_t *out_sync_point;
  ur_exp_command_buffer_command_handle_t *out_command;
  const launch_source_t *source;  // of a launch
} target_t;

// The parameters that every urEnqueue* has side by side, and the target that they make.
#define ENQUEUE_PARAMETERS \
  uint32_t wait_count, const ur_event_handle_t *waits, ur_event_handle_t *out_event
#define QUEUE_TARGET(queue_handle, command, is_blocking) \
  (&(target_t){.context = (queue_handle)->context,       \
               .device = (queue_handle)->device,         \
               .wait_count = wait_count,                 \
               .waits = waits,                           \
               .out_event = out_event,                   \
               .queue = (queue_handle),                  \
               .type = UR_COMMAND_##command,             \
               .blocking = (is_blocking)})

// For a queue. It also hands out Tactus's event, retained, unless `out_tactus` is null.
ur_result_t command_enqueue(const target_t *target, command_t command, tac_event_t **out_tactus);

// Frees `memory` (optional) once `event` has ended, or now if that is null, and releases the event.
void command_free_after(tac_event_t *event, void *memory);

#endif  // TACTUS_UR_COMMAND_H_
