// Mapping a buffer: in place where the host can reach its memory, else through a copy.
#include <stdlib.h>

#include "buffer.h"
#include "pool.h"
#include "queue.h"
#include "report.h"
#include "transfer.h"

struct mapping_t {
  mapping_t *next;
  char *pointer;
  void *staging;         // `pointer` if it was allocated for this mapping, else null
  size_t offset, bytes;  // within the whole buffer
  bool writes_back;
};

static void free_mapping(mapping_t *mapping) {
  free(mapping->staging);
  free(mapping);
}

void mappings_free(mapping_t *mappings) {
  while (mappings) {
    mapping_t *next = mappings->next;
    free_mapping(mappings);
    mappings = next;
  }
}

static void add_mapping(ur_mem_handle_t whole, mapping_t *mapping) {
  pthread_mutex_lock(&whole->context->lock);
  mapping->next = whole->mappings;
  whole->mappings = mapping;
  pthread_mutex_unlock(&whole->context->lock);
}

static mapping_t *take_mapping(ur_mem_handle_t whole, const void *pointer) {
  pthread_mutex_lock(&whole->context->lock);
  mapping_t **link = &whole->mappings;
  while (*link && (*link)->pointer != pointer) link = &(*link)->next;
  mapping_t *mapping = *link;
  if (mapping) *link = mapping->next;
  pthread_mutex_unlock(&whole->context->lock);
  return mapping;
}

static mapping_t *create_mapping(ur_mem_handle_t whole, size_t offset, size_t bytes) {
  mapping_t *mapping = calloc(1, sizeof *mapping);
  if (!mapping) return NULL;
  mapping->offset = offset;
  mapping->bytes = bytes;
  char *host = whole->host_can_access ? whole->memory : whole->host_pointer;
  if (!host && posix_memalign(&mapping->staging, POOL_ALIGNMENT, bytes) != 0) {
    free(mapping);
    return NULL;
  }
  mapping->pointer = host ? host + offset : mapping->staging;
  return mapping;
}

ur_result_t urEnqueueMemBufferMap(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking,
                                  ur_map_flags_t flags, size_t offset, size_t bytes,
                                  ENQUEUE_PARAMETERS, void **out_pointer) {
  if (bytes == 0) return FAIL(INVALID_SIZE, "a mapping cannot be empty");
  RETURN_IF_FAILED(buffer_check_range(buffer, offset, bytes));
  ur_mem_handle_t whole = buffer->whole;
  mapping_t *mapping = create_mapping(whole, buffer->offset + offset, bytes);
  if (!mapping) return OUT_OF_MEMORY("a mapping");
  mapping->writes_back = !whole->host_can_access && flags != UR_MAP_FLAG_READ;

  const target_t *target = QUEUE_TARGET(queue, MEM_BUFFER_MAP, blocking);
  bool reads = !whole->host_can_access && flags != UR_MAP_FLAG_WRITE_INVALIDATE_REGION;
  ur_result_t result = reads ? transfer_copy(target, at_pointer(mapping->pointer),
                                             in_buffer(buffer, offset), bytes, NULL)
                             : command_submit(target, (command_t){.kind = TAC_COMMAND_MARKER});
  if (result != UR_RESULT_SUCCESS) {
    free_mapping(mapping);
    return result;
  }
  *out_pointer = mapping->pointer;
  add_mapping(whole, mapping);
  return UR_RESULT_SUCCESS;
}

ur_result_t urEnqueueMemUnmap(ur_queue_handle_t queue, ur_mem_handle_t buffer, void *pointer,
                              ENQUEUE_PARAMETERS) {
  ur_mem_handle_t whole = buffer->whole;
  mapping_t *mapping = take_mapping(whole, pointer);
  if (!mapping) return FAIL(INVALID_MEM_OBJECT, "%p is not a mapping of the buffer", pointer);

  const target_t *target = QUEUE_TARGET(queue, MEM_UNMAP, false);
  tac_event_t *event;
  ur_result_t result =
      mapping->writes_back
          ? transfer_copy(target, in_buffer(whole, mapping->offset), at_pointer(pointer),
                          mapping->bytes, &event)
          : command_enqueue(target, (command_t){.kind = TAC_COMMAND_MARKER}, &event);
  if (result != UR_RESULT_SUCCESS) {
    add_mapping(whole, mapping);
    return result;
  }
  command_free_after(event, mapping->staging);
  free(mapping);
  return UR_RESULT_SUCCESS;
}
