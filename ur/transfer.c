// Copies, fills and memory hints, for queues and for command buffers.
#include "transfer.h"

#include <stdlib.h>
#include <string.h>

#include "allocation.h"
#include "buffer.h"
#include "command_buffer.h"
#include "device.h"
#include "queue.h"
#include "report.h"

static ur_rect_region_t line_of(size_t bytes) {
  return (ur_rect_region_t){bytes, 1, 1};
}

// The offset of the byte at `position`. False if it overflows.
static bool offset_of(const side_t *side, ur_rect_offset_t position, size_t *out_offset) {
  size_t rows;
  size_t slices;
  return !__builtin_mul_overflow(position.y, side->row_pitch, &rows) &&
         !__builtin_mul_overflow(position.z, side->slice_pitch, &slices) &&
         !__builtin_add_overflow(rows, slices, out_offset) &&
         !__builtin_add_overflow(*out_offset, position.x, out_offset);
}

// Checks a side against `region` and places its buffer. After that its pitches are explicit, and
// `origin.x` is its whole offset.
static ur_result_t prepare_side(const target_t *target, side_t *side, ur_rect_region_t region) {
  if (!region.width || !region.height || !region.depth) {
    return FAIL(INVALID_SIZE, "the region is empty");
  }
  if (!side->row_pitch) side->row_pitch = region.width;
  size_t slice_bytes;
  bool fits = !__builtin_mul_overflow(side->row_pitch, region.height, &slice_bytes);
  if (!side->slice_pitch) side->slice_pitch = slice_bytes;
  if (side->row_pitch < region.width || side->slice_pitch < slice_bytes) {
    return FAIL(INVALID_SIZE, "a pitch is less than the row or slice that it spans");
  }
  size_t offset;
  size_t bytes;
  ur_rect_offset_t end = {region.width, region.height - 1, region.depth - 1};
  if (!fits || !offset_of(side, side->origin, &offset) || !offset_of(side, end, &bytes)) {
    return FAIL(INVALID_SIZE, "the region is larger than the address space");
  }
  side->origin.x = offset;
  if (!side->buffer) {
    return allocation_check_range((const char *)side->pointer + offset, bytes);
  }
  RETURN_IF_FAILED(buffer_check_range(side->buffer, offset, bytes));
  return buffer_place(side->buffer, target->device,
                      target->queue ? BUFFER_FOR_TRANSFER : BUFFER_FOR_GOOD);
}

static char *side_address(const side_t *side) {
  return (side->buffer ? buffer_address(side->buffer) : (char *)side->pointer) + side->origin.x;
}

// As when a buffer that lives in its host pointer is read back to there.
static bool copies_onto_itself(const tac_copy_t *copy) {
  return copy->destination == copy->source &&
         (copy->rows == 1 || copy->destination_row_pitch == copy->source_row_pitch) &&
         (copy->slices == 1 || copy->destination_slice_pitch == copy->source_slice_pitch);
}

static ur_result_t copy_region(const target_t *target, side_t destination, side_t source,
                               ur_rect_region_t region, tac_event_t **out_tactus) {
  RETURN_IF_FAILED(prepare_side(target, &destination, region));
  RETURN_IF_FAILED(prepare_side(target, &source, region));
  bool has_buffer = destination.buffer || source.buffer;
  if (has_buffer) buffers_hold(target->context);
  tac_copy_t copy = {.struct_size = sizeof copy,
                     .destination = side_address(&destination),
                     .source = side_address(&source),
                     .row_bytes = region.width,
                     .rows = region.height,
                     .slices = region.depth,
                     .destination_row_pitch = destination.row_pitch,
                     .destination_slice_pitch = destination.slice_pitch,
                     .source_row_pitch = source.row_pitch,
                     .source_slice_pitch = source.slice_pitch};
  command_t command = {.kind = copies_onto_itself(&copy) ? TAC_COMMAND_MARKER : TAC_COMMAND_COPY,
                       .copy = &copy};
  ur_result_t result =
      out_tactus ? command_enqueue(target, command, out_tactus) : command_submit(target, command);
  if (has_buffer) buffers_let_go(target->context);
  return result;
}

static ur_result_t only_keep_order(const target_t *target) {
  return command_submit(target, (command_t){.kind = TAC_COMMAND_MARKER});
}

// The specification has no empty hints, and no empty commands in a command buffer, but the SYCL
// runtime passes them on. Here and below they only keep order.
ur_result_t transfer_copy(const target_t *target, side_t destination, side_t source, size_t bytes,
                          tac_event_t **out_tactus) {
  bool may_be_empty = destination.buffer || source.buffer || !target->queue;
  if (bytes == 0 && !out_tactus && may_be_empty) return only_keep_order(target);
  return copy_region(target, destination, source, line_of(bytes), out_tactus);
}

static ur_result_t fail_pattern(size_t bytes, size_t pattern_bytes) {
  return FAIL(INVALID_SIZE, "%zu bytes are not a multiple of the pattern's %zu", bytes,
              pattern_bytes);
}

static ur_result_t fill_region(const target_t *target, side_t destination, ur_rect_region_t region,
                               const void *pattern, size_t pattern_bytes) {
  if (region.width == 0 && !target->queue) return only_keep_order(target);
  RETURN_IF_FAILED(prepare_side(target, &destination, region));
  if (destination.row_pitch == region.width) {
    region = line_of(region.width * region.height);
    destination.row_pitch = region.width;
  }
  if (!pattern_bytes || region.width % pattern_bytes)
    return fail_pattern(region.width, pattern_bytes);
  if (destination.buffer) buffers_hold(target->context);
  tac_fill_t fill = {.struct_size = sizeof fill,
                     .destination = side_address(&destination),
                     .pattern = pattern,
                     .pattern_bytes = pattern_bytes,
                     .row_bytes = region.width,
                     .rows = region.height,
                     .row_pitch = destination.row_pitch};
  ur_result_t result = command_submit(target, (command_t){.kind = TAC_COMMAND_FILL, .fill = &fill});
  if (destination.buffer) buffers_let_go(target->context);
  return result;
}

// For a pattern that runs on from one row into the next, which Tactus's fills cannot do.
static ur_result_t fill_by_copy(const target_t *target, side_t destination, ur_rect_region_t region,
                                const void *pattern, size_t pattern_bytes) {
  RETURN_IF_FAILED(prepare_side(target, &destination, region));
  size_t bytes = region.width * region.height;
  if (bytes % pattern_bytes) return fail_pattern(bytes, pattern_bytes);
  char *rows = malloc(bytes);
  if (!rows) return OUT_OF_MEMORY("the rows of a fill");
  for (size_t at = 0; at < bytes; at += pattern_bytes) memcpy(rows + at, pattern, pattern_bytes);
  tac_event_t *copy = NULL;
  ur_result_t result = copy_region(target, destination, at_pointer(rows), region, &copy);
  command_free_after(copy, rows);
  return result;
}

static ur_result_t prefetch(const target_t *target, const void *pointer, size_t bytes) {
  if (bytes == 0) return only_keep_order(target);
  side_t side = at_pointer(pointer);
  RETURN_IF_FAILED(prepare_side(target, &side, line_of(bytes)));
  return command_submit(target, (command_t){.kind = TAC_COMMAND_PREFETCH,
                                            .prefetch = &(struct prefetch_t){pointer, bytes}});
}

// Advice takes effect at once, since it changes no data. What a driver refuses is ignored.
static ur_result_t advise(const target_t *target, const void *pointer, size_t bytes,
                          ur_usm_advice_flags_t flags) {
  // Tactus takes advice back only as a whole.
  static const struct {
    ur_usm_advice_flags_t flags;
    tac_advice_t advice;
  } meanings[] = {
      {UR_USM_ADVICE_FLAG_DEFAULT | UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY |
           UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION |
           UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION_HOST |
           UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_DEVICE,
       TAC_ADVICE_DEFAULT},
      {UR_USM_ADVICE_FLAG_SET_READ_MOSTLY, TAC_ADVICE_READ_MOSTLY},
      {UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION, TAC_ADVICE_PREFER_DEVICE},
      {UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION_HOST, TAC_ADVICE_PREFER_HOST},
      {UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_DEVICE, TAC_ADVICE_ACCESSED_BY_DEVICE},
  };
  if (bytes == 0) return only_keep_order(target);
  side_t side = at_pointer(pointer);
  RETURN_IF_FAILED(prepare_side(target, &side, line_of(bytes)));
  for (size_t i = 0; i < COUNT_OF(meanings); i++) {
    if (flags & meanings[i].flags) {
      tac_memory_advise(target->device->tactus, pointer, bytes, meanings[i].advice);
    }
  }
  return only_keep_order(target);
}

static ur_result_t find_in_global(ur_queue_handle_t queue, ur_program_handle_t program,
                                  const char *name, size_t offset, size_t bytes, side_t *out_side) {
  void *pointer;
  size_t size;
  RETURN_IF_FAILED(
      urProgramGetGlobalVariablePointer(queue->device, program, name, &size, &pointer));
  if (offset > size || bytes > size - offset) {
    return FAIL(INVALID_VALUE, "%zu bytes at offset %zu do not fit the %zu of the global %s", bytes,
                offset, size, name);
  }
  *out_side = at_pointer((char *)pointer + offset);
  return UR_RESULT_SUCCESS;
}

// The parameters of a rectangular copy, and the two sides that they describe.
#define RECT_PARAMETERS                                                                   \
  ur_rect_offset_t first_origin, ur_rect_offset_t second_origin, ur_rect_region_t region, \
      size_t first_row_pitch, size_t first_slice_pitch, size_t second_row_pitch,          \
      size_t second_slice_pitch
#define FIRST_SIDE(buffer) \
  ((side_t){buffer, NULL, first_origin, first_row_pitch, first_slice_pitch})
#define SECOND_SIDE(buffer, pointer) \
  ((side_t){buffer, pointer, second_origin, second_row_pitch, second_slice_pitch})

ur_result_t urEnqueueUSMMemcpy(ur_queue_handle_t queue, bool blocking, void *destination,
                               const void *source, size_t bytes, ENQUEUE_PARAMETERS) {
  return transfer_copy(QUEUE_TARGET(queue, USM_MEMCPY, blocking), at_pointer(destination),
                       at_pointer(source), bytes, NULL);
}

ur_result_t urCommandBufferAppendUSMMemcpyExp(ur_exp_command_buffer_handle_t commands,
                                              void *destination, const void *source, size_t bytes,
                                              APPEND_PARAMETERS) {
  return transfer_copy(APPEND_TARGET(commands), at_pointer(destination), at_pointer(source), bytes,
                       NULL);
}

ur_result_t urEnqueueUSMFill(ur_queue_handle_t queue, void *destination, size_t pattern_bytes,
                             const void *pattern, size_t bytes, ENQUEUE_PARAMETERS) {
  return fill_region(QUEUE_TARGET(queue, USM_FILL, false), at_pointer(destination), line_of(bytes),
                     pattern, pattern_bytes);
}

ur_result_t urCommandBufferAppendUSMFillExp(ur_exp_command_buffer_handle_t commands,
                                            void *destination, const void *pattern,
                                            size_t pattern_bytes, size_t bytes, APPEND_PARAMETERS) {
  return fill_region(APPEND_TARGET(commands), at_pointer(destination), line_of(bytes), pattern,
                     pattern_bytes);
}

ur_result_t urEnqueueUSMPrefetch(ur_queue_handle_t queue, const void *pointer, size_t bytes,
                                 UNUSED ur_usm_migration_flags_t flags, ENQUEUE_PARAMETERS) {
  return prefetch(QUEUE_TARGET(queue, USM_PREFETCH, false), pointer, bytes);
}

ur_result_t urCommandBufferAppendUSMPrefetchExp(ur_exp_command_buffer_handle_t commands,
                                                const void *pointer, size_t bytes,
                                                UNUSED ur_usm_migration_flags_t flags,
                                                APPEND_PARAMETERS) {
  return prefetch(APPEND_TARGET(commands), pointer, bytes);
}

ur_result_t urEnqueueMemBufferRead(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking,
                                   size_t offset, size_t bytes, void *destination,
                                   ENQUEUE_PARAMETERS) {
  return transfer_copy(QUEUE_TARGET(queue, MEM_BUFFER_READ, blocking), at_pointer(destination),
                       in_buffer(buffer, offset), bytes, NULL);
}

ur_result_t urCommandBufferAppendMemBufferReadExp(ur_exp_command_buffer_handle_t commands,
                                                  ur_mem_handle_t buffer, size_t offset,
                                                  size_t bytes, void *destination,
                                                  APPEND_PARAMETERS) {
  return transfer_copy(APPEND_TARGET(commands), at_pointer(destination), in_buffer(buffer, offset),
                       bytes, NULL);
}

ur_result_t urEnqueueMemBufferWrite(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking,
                                    size_t offset, size_t bytes, const void *source,
                                    ENQUEUE_PARAMETERS) {
  return transfer_copy(QUEUE_TARGET(queue, MEM_BUFFER_WRITE, blocking), in_buffer(buffer, offset),
                       at_pointer(source), bytes, NULL);
}

ur_result_t urCommandBufferAppendMemBufferWriteExp(ur_exp_command_buffer_handle_t commands,
                                                   ur_mem_handle_t buffer, size_t offset,
                                                   size_t bytes, const void *source,
                                                   APPEND_PARAMETERS) {
  return transfer_copy(APPEND_TARGET(commands), in_buffer(buffer, offset), at_pointer(source),
                       bytes, NULL);
}

ur_result_t urEnqueueMemBufferCopy(ur_queue_handle_t queue, ur_mem_handle_t source,
                                   ur_mem_handle_t destination, size_t source_offset,
                                   size_t destination_offset, size_t bytes, ENQUEUE_PARAMETERS) {
  return transfer_copy(QUEUE_TARGET(queue, MEM_BUFFER_COPY, false),
                       in_buffer(destination, destination_offset), in_buffer(source, source_offset),
                       bytes, NULL);
}

ur_result_t urCommandBufferAppendMemBufferCopyExp(ur_exp_command_buffer_handle_t commands,
                                                  ur_mem_handle_t source,
                                                  ur_mem_handle_t destination, size_t source_offset,
                                                  size_t destination_offset, size_t bytes,
                                                  APPEND_PARAMETERS) {
  return transfer_copy(APPEND_TARGET(commands), in_buffer(destination, destination_offset),
                       in_buffer(source, source_offset), bytes, NULL);
}

ur_result_t urEnqueueMemBufferReadRect(ur_queue_handle_t queue, ur_mem_handle_t buffer,
                                       bool blocking, RECT_PARAMETERS, void *destination,
                                       ENQUEUE_PARAMETERS) {
  return copy_region(QUEUE_TARGET(queue, MEM_BUFFER_READ_RECT, blocking),
                     SECOND_SIDE(NULL, destination), FIRST_SIDE(buffer), region, NULL);
}

ur_result_t urCommandBufferAppendMemBufferReadRectExp(ur_exp_command_buffer_handle_t commands,
                                                      ur_mem_handle_t buffer, RECT_PARAMETERS,
                                                      void *destination, APPEND_PARAMETERS) {
  return copy_region(APPEND_TARGET(commands), SECOND_SIDE(NULL, destination), FIRST_SIDE(buffer),
                     region, NULL);
}

ur_result_t urEnqueueMemBufferWriteRect(ur_queue_handle_t queue, ur_mem_handle_t buffer,
                                        bool blocking, RECT_PARAMETERS, void *source,
                                        ENQUEUE_PARAMETERS) {
  return copy_region(QUEUE_TARGET(queue, MEM_BUFFER_WRITE_RECT, blocking), FIRST_SIDE(buffer),
                     SECOND_SIDE(NULL, source), region, NULL);
}

ur_result_t urCommandBufferAppendMemBufferWriteRectExp(ur_exp_command_buffer_handle_t commands,
                                                       ur_mem_handle_t buffer, RECT_PARAMETERS,
                                                       void *source, APPEND_PARAMETERS) {
  return copy_region(APPEND_TARGET(commands), FIRST_SIDE(buffer), SECOND_SIDE(NULL, source), region,
                     NULL);
}

ur_result_t urEnqueueMemBufferCopyRect(ur_queue_handle_t queue, ur_mem_handle_t source,
                                       ur_mem_handle_t destination, RECT_PARAMETERS,
                                       ENQUEUE_PARAMETERS) {
  return copy_region(QUEUE_TARGET(queue, MEM_BUFFER_COPY_RECT, false),
                     SECOND_SIDE(destination, NULL), FIRST_SIDE(source), region, NULL);
}

ur_result_t urCommandBufferAppendMemBufferCopyRectExp(ur_exp_command_buffer_handle_t commands,
                                                      ur_mem_handle_t source,
                                                      ur_mem_handle_t destination, RECT_PARAMETERS,
                                                      APPEND_PARAMETERS) {
  return copy_region(APPEND_TARGET(commands), SECOND_SIDE(destination, NULL), FIRST_SIDE(source),
                     region, NULL);
}

ur_result_t urEnqueueMemBufferFill(ur_queue_handle_t queue, ur_mem_handle_t buffer,
                                   const void *pattern, size_t pattern_bytes, size_t offset,
                                   size_t bytes, ENQUEUE_PARAMETERS) {
  return fill_region(QUEUE_TARGET(queue, MEM_BUFFER_FILL, false), in_buffer(buffer, offset),
                     line_of(bytes), pattern, pattern_bytes);
}

ur_result_t urCommandBufferAppendMemBufferFillExp(ur_exp_command_buffer_handle_t commands,
                                                  ur_mem_handle_t buffer, const void *pattern,
                                                  size_t pattern_bytes, size_t offset, size_t bytes,
                                                  APPEND_PARAMETERS) {
  return fill_region(APPEND_TARGET(commands), in_buffer(buffer, offset), line_of(bytes), pattern,
                     pattern_bytes);
}

ur_result_t urEnqueueUSMAdvise(ur_queue_handle_t queue, const void *pointer, size_t bytes,
                               ur_usm_advice_flags_t flags, ur_event_handle_t *out_event) {
  const uint32_t wait_count = 0;
  const ur_event_handle_t *waits = NULL;
  return advise(QUEUE_TARGET(queue, USM_ADVISE, false), pointer, bytes, flags);
}

ur_result_t urCommandBufferAppendUSMAdviseExp(ur_exp_command_buffer_handle_t commands,
                                              const void *pointer, size_t bytes,
                                              ur_usm_advice_flags_t flags, APPEND_PARAMETERS) {
  return advise(APPEND_TARGET(commands), pointer, bytes, flags);
}

ur_result_t urEnqueueUSMMemcpy2D(ur_queue_handle_t queue, bool blocking, void *destination,
                                 size_t destination_pitch, const void *source, size_t source_pitch,
                                 size_t width, size_t height, ENQUEUE_PARAMETERS) {
  if (!destination_pitch || !source_pitch) return FAIL(INVALID_SIZE, "a pitch is 0");
  return copy_region(QUEUE_TARGET(queue, USM_MEMCPY_2D, blocking),
                     (side_t){.pointer = destination, .row_pitch = destination_pitch},
                     (side_t){.pointer = source, .row_pitch = source_pitch},
                     (ur_rect_region_t){width, height, 1}, NULL);
}

ur_result_t urEnqueueUSMFill2D(ur_queue_handle_t queue, void *destination, size_t pitch,
                               size_t pattern_bytes, const void *pattern, size_t width,
                               size_t height, ENQUEUE_PARAMETERS) {
  if (!pitch) return FAIL(INVALID_SIZE, "the pitch is 0");
  bool runs_on = pattern_bytes && width % pattern_bytes && pitch != width;
  return (runs_on ? fill_by_copy : fill_region)(
      QUEUE_TARGET(queue, USM_FILL_2D, false), (side_t){.pointer = destination, .row_pitch = pitch},
      (ur_rect_region_t){width, height, 1}, pattern, pattern_bytes);
}

ur_result_t urEnqueueDeviceGlobalVariableWrite(ur_queue_handle_t queue, ur_program_handle_t program,
                                               const char *name, bool blocking, size_t bytes,
                                               size_t offset, const void *source,
                                               ENQUEUE_PARAMETERS) {
  side_t global;
  RETURN_IF_FAILED(find_in_global(queue, program, name, offset, bytes, &global));
  return transfer_copy(QUEUE_TARGET(queue, DEVICE_GLOBAL_VARIABLE_WRITE, blocking), global,
                       at_pointer(source), bytes, NULL);
}

ur_result_t urEnqueueDeviceGlobalVariableRead(ur_queue_handle_t queue, ur_program_handle_t program,
                                              const char *name, bool blocking, size_t bytes,
                                              size_t offset, void *destination,
                                              ENQUEUE_PARAMETERS) {
  side_t global;
  RETURN_IF_FAILED(find_in_global(queue, program, name, offset, bytes, &global));
  return transfer_copy(QUEUE_TARGET(queue, DEVICE_GLOBAL_VARIABLE_READ, blocking),
                       at_pointer(destination), global, bytes, NULL);
}
