// Mapping a buffer: in place where the host can reach its memory, else through a copy.
#include <stdlib.h>

#include "buffer.h"
#include "queue.h"
#include "report.h"
#include "transfer.h"

ur_result_t urEnqueueMemBufferMap(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking,
                                  ur_map_flags_t flags, size_t offset, size_t bytes,
                                  ENQUEUE_PARAMETERS, void **out_pointer) {
  if (bytes == 0) return FAIL(INVALID_SIZE, "a mapping cannot be empty");
  RETURN_IF_FAILED(buffer_check_range(buffer, offset, bytes));
  ur_mem_handle_t whole = buffer->whole;
  mapping_t *mapping = mapping_create(whole->host_can_access ? whole->memory : whole->host_pointer,
                                      buffer->offset + offset, bytes,
                                      !whole->host_can_access && flags != UR_MAP_FLAG_READ);
  if (!mapping) return OUT_OF_MEMORY("a mapping");

  const target_t *target = QUEUE_TARGET(queue, MEM_BUFFER_MAP, blocking);
  bool reads = !whole->host_can_access && flags != UR_MAP_FLAG_WRITE_INVALIDATE_REGION;
  ur_result_t result = reads
                           ? transfer_copy(target, at_pointer(mapping->pointer),
                                           in_buffer(buffer, offset), bytes, NULL)
                           : command_enqueue(target, (command_t){.kind = TAC_COMMAND_MARKER}, NULL);
  if (result != UR_RESULT_SUCCESS) {
    free(mapping);
    return result;
  }
  *out_pointer = mapping->pointer;
  buffer_add_mapping(whole, mapping);
  return UR_RESULT_SUCCESS;
}

ur_result_t urEnqueueMemUnmap(ur_queue_handle_t queue, ur_mem_handle_t buffer, void *pointer,
                              ENQUEUE_PARAMETERS) {
  ur_mem_handle_t whole = buffer->whole;
  mapping_t *mapping = buffer_take_mapping(whole, pointer);
  if (!mapping) return FAIL(INVALID_MEM_OBJECT, "%p is not a mapping of the buffer", pointer);

  const target_t *target = QUEUE_TARGET(queue, MEM_UNMAP, false);
  tac_event_t *event;
  ur_result_t result =
      mapping->writes_back
          ? transfer_copy(target, in_buffer(whole, mapping->offset), at_pointer(pointer),
                          mapping->bytes, &event)
          : command_enqueue(target, (command_t){.kind = TAC_COMMAND_MARKER}, &event);
  if (result != UR_RESULT_SUCCESS) {
    buffer_add_mapping(whole, mapping);
    return result;
  }
  command_free_after(event, mapping);
  return UR_RESULT_SUCCESS;
}
