// Copies between buffers, USM and host memory.
#ifndef TACTUS_UR_TRANSFER_H_
#define TACTUS_UR_TRANSFER_H_

#include "command.h"

// One end of a transfer: in a buffer, or else at a pointer. Pitches of 0 mean tightly packed.
typedef struct side_t {
  ur_mem_handle_t buffer;
  const void *pointer;
  ur_rect_offset_t origin;  // x in bytes
  size_t row_pitch, slice_pitch;
} side_t;

static inline side_t in_buffer(ur_mem_handle_t buffer, size_t offset) {
  return (side_t){.buffer = buffer, .origin.x = offset};
}

static inline side_t at_pointer(const void *pointer) {
  return (side_t){.pointer = pointer};
}

// `out_tactus` is optional, and as for command_enqueue().
ur_result_t transfer_copy(const target_t *target, side_t destination, side_t source, size_t bytes,
                          tac_event_t **out_tactus);

#endif  // TACTUS_UR_TRANSFER_H_
