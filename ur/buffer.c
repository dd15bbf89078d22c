#include "buffer.h"

#include <stdlib.h>
#include <string.h>

#include "allocation.h"
#include "device.h"
#include "ownership.h"
#include "platform.h"
#include "report.h"

#define ACCESS_FLAGS (UR_MEM_FLAG_READ_WRITE | UR_MEM_FLAG_READ_ONLY | UR_MEM_FLAG_WRITE_ONLY)

static bool all_devices_have(ur_context_handle_t context, uint64_t capabilities) {
  for (uint32_t i = 0; i < context->device_count; i++) {
    if (!device_has(context->devices[i], capabilities)) return false;
  }
  return true;
}

// Gives a whole buffer new memory, filled from `contents` (optional).
static ur_result_t allocate(ur_mem_handle_t buffer, ur_device_handle_t device,
                            tac_memory_kind_t kind, const void *contents) {
  void *memory;
  RETURN_IF_FAILED(allocation_create(device, kind, buffer->bytes, 0, &memory));
  ur_result_t result =
      contents ? device_copy_now(device, memory, contents, buffer->bytes) : UR_RESULT_SUCCESS;
  void *unwanted = memory;
  if (result == UR_RESULT_SUCCESS) {
    unwanted = buffer->memory;
    buffer->memory = memory;
    buffer->home = kind == TAC_MEMORY_DEVICE ? device : NULL;
    buffer->owns_memory = true;
  }
  if (unwanted) allocation_free(unwanted);
  return result;
}

// Needs the context's lock.
static ur_result_t place(ur_mem_handle_t buffer, ur_device_handle_t device, buffer_use_t use) {
  ur_context_handle_t context = buffer->context;
  tac_memory_kind_t common = device_shares_across(device) ? TAC_MEMORY_SHARED : TAC_MEMORY_HOST;
  if (!buffer->memory) {
    RETURN_IF_FAILED(allocate(buffer, device, use == BUFFER_FOR_GOOD ? common : TAC_MEMORY_DEVICE,
                              buffer->first_contents));
    free(buffer->first_contents);
    buffer->first_contents = NULL;
  }
  if (!buffer->home || use == BUFFER_FOR_TRANSFER) return UR_RESULT_SUCCESS;
  if (use == BUFFER_FOR_KERNEL && buffer->home == device) return UR_RESULT_SUCCESS;

  // UR has no host events, so the work that this waits for needs none of the locked-out threads.
  pthread_rwlock_wrlock(&context->buffer_lock);
  ur_result_t result = platform_wait(context->platform);
  if (result == UR_RESULT_SUCCESS) result = allocate(buffer, device, common, buffer->memory);
  pthread_rwlock_unlock(&context->buffer_lock);
  return result;
}

ur_result_t buffer_place(ur_mem_handle_t buffer, ur_device_handle_t device, buffer_use_t use) {
  if (device->platform != buffer->context->platform) {
    return FAIL(INVALID_MEM_OBJECT, "the buffer is of another platform");
  }
  if (!buffers_can_move(buffer->context)) return UR_RESULT_SUCCESS;
  pthread_mutex_lock(&buffer->context->lock);
  ur_result_t result = place(buffer->whole, device, use);
  pthread_mutex_unlock(&buffer->context->lock);
  return result;
}

void buffers_hold(ur_context_handle_t context) {
  if (buffers_can_move(context)) pthread_rwlock_rdlock(&context->buffer_lock);
}

void buffers_let_go(ur_context_handle_t context) {
  if (buffers_can_move(context)) pthread_rwlock_unlock(&context->buffer_lock);
}

ur_result_t buffer_check_range(ur_mem_handle_t buffer, size_t offset, size_t bytes) {
  if (offset <= buffer->bytes && bytes <= buffer->bytes - offset) return UR_RESULT_SUCCESS;
  return FAIL(INVALID_SIZE, "%zu bytes at offset %zu do not fit a buffer of %zu", bytes, offset,
              buffer->bytes);
}

void buffer_add_mapping(ur_mem_handle_t whole, mapping_t *mapping) {
  pthread_mutex_lock(&whole->context->lock);
  mappings_add(&whole->mappings, mapping);
  pthread_mutex_unlock(&whole->context->lock);
}

mapping_t *buffer_take_mapping(ur_mem_handle_t whole, const void *pointer) {
  pthread_mutex_lock(&whole->context->lock);
  mapping_t *mapping = mappings_take(&whole->mappings, pointer);
  pthread_mutex_unlock(&whole->context->lock);
  return mapping;
}

static ur_result_t create(ur_context_handle_t context, ur_mem_flags_t flags, size_t bytes,
                          ur_mem_handle_t *out_buffer) {
  ur_mem_handle_t buffer = calloc(1, sizeof *buffer);
  if (!buffer) return OUT_OF_MEMORY("a buffer");
  handle_init(&buffer->handle);
  urContextRetain(context);
  buffer->context = context;
  buffer->whole = buffer;
  buffer->bytes = bytes;
  buffer->flags = flags;
  *out_buffer = buffer;
  return UR_RESULT_SUCCESS;
}

static ur_result_t provide_memory(ur_mem_handle_t buffer, void *host) {
  ur_context_handle_t context = buffer->context;
  if (buffer->flags & UR_MEM_FLAG_USE_HOST_POINTER) {
    buffer->host_pointer = host;
    if (all_devices_have(context, TAC_CAP_SYSTEM_MEMORY | TAC_CAP_UNIFIED_MEMORY)) {
      buffer->memory = host;
      buffer->host_can_access = true;
      return UR_RESULT_SUCCESS;
    }
  } else if ((buffer->flags & UR_MEM_FLAG_ALLOC_HOST_POINTER) &&
             all_devices_have(context, TAC_CAP_HOST_MEMORY)) {
    buffer->host_can_access = true;
    return allocate(buffer, context_any_device(context), TAC_MEMORY_HOST, host);
  }
  if (!buffers_can_move(context)) {
    return allocate(buffer, context->devices[0], TAC_MEMORY_DEVICE, host);
  }
  if (!host) return UR_RESULT_SUCCESS;
  buffer->first_contents = malloc(buffer->bytes);
  if (!buffer->first_contents) return OUT_OF_MEMORY("a buffer's contents");
  memcpy(buffer->first_contents, host, buffer->bytes);
  return UR_RESULT_SUCCESS;
}

ur_result_t urMemBufferCreate(ur_context_handle_t context, ur_mem_flags_t flags, size_t bytes,
                              const ur_buffer_properties_t *properties,
                              ur_mem_handle_t *out_buffer) {
  void *host = properties ? properties->pHost : NULL;
  bool needs_host = flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER);
  if (bytes == 0) return FAIL(INVALID_BUFFER_SIZE, "a buffer cannot be empty");
  if (needs_host != (host != NULL)) {
    return FAIL(INVALID_HOST_PTR, "the flags %s a host pointer", host ? "do not take" : "need");
  }
  ur_mem_handle_t buffer;
  RETURN_IF_FAILED(create(context, flags, bytes, &buffer));
  ur_result_t result = provide_memory(buffer, host);
  if (result == UR_RESULT_SUCCESS) {
    *out_buffer = buffer;
  } else {
    urMemRelease(buffer);
  }
  return result;
}

ur_result_t buffer_create_over(ur_context_handle_t context, const foreign_memory_t *foreign,
                               ur_mem_handle_t *out_buffer) {
  RETURN_IF_FAILED(create(context, UR_MEM_FLAG_READ_WRITE, foreign->bytes, out_buffer));
  (*out_buffer)->memory = foreign->memory;
  (*out_buffer)->owns_memory = foreign->owns_memory;
  (*out_buffer)->object = foreign->object;
  (*out_buffer)->owned_object = foreign->owned_object;
  return UR_RESULT_SUCCESS;
}

ur_result_t buffer_get_object(ur_mem_handle_t buffer, ur_device_handle_t device,
                              tac_buffer_t **out_object) {
  if (!buffer->object) {
    tac_buffer_t *object;
    tac_buffer_t *none = NULL;
    RETURN_IF_FAILED(from_tactus(
        tac_buffer_create(device->tactus, buffer_address(buffer), buffer->bytes, &object)));
    if (!atomic_compare_exchange_strong(&buffer->object, &none, object)) tac_buffer_release(object);
  }
  *out_object = buffer->object;
  return UR_RESULT_SUCCESS;
}

ur_result_t urMemBufferPartition(ur_mem_handle_t buffer, ur_mem_flags_t flags,
                                 UNUSED ur_buffer_create_type_t type,
                                 const ur_buffer_region_t *region, ur_mem_handle_t *out_part) {
  if (region->size == 0) return FAIL(INVALID_BUFFER_SIZE, "a sub-buffer cannot be empty");
  if (buffer_check_range(buffer, region->origin, region->size) != UR_RESULT_SUCCESS) {
    return UR_RESULT_ERROR_INVALID_BUFFER_SIZE;
  }
  ur_mem_flags_t limit = buffer->flags & (UR_MEM_FLAG_READ_ONLY | UR_MEM_FLAG_WRITE_ONLY);
  if (limit && (flags & ACCESS_FLAGS & ~limit)) {
    return FAIL(INVALID_VALUE, "a sub-buffer cannot allow more access than its buffer");
  }
  RETURN_IF_FAILED(create(buffer->context, flags | limit, region->size, out_part));
  (*out_part)->whole = buffer->whole;
  (*out_part)->offset = buffer->offset + region->origin;
  return urMemRetain(buffer->whole);
}

ur_result_t urMemRetain(ur_mem_handle_t buffer) {
  return handle_retain(&buffer->handle);
}

static void destroy(ur_mem_handle_t buffer) {
  tac_buffer_release(buffer->object);
  native_give_up(NATIVE_BUFFER, buffer->owned_object);
  if (buffer->owns_memory) allocation_free(buffer->memory);
  mappings_free(buffer->mappings);
  free(buffer->first_contents);
  urContextRelease(buffer->context);
  free(buffer);
}

ur_result_t urMemRelease(ur_mem_handle_t buffer) {
  if (!handle_release(&buffer->handle)) return UR_RESULT_SUCCESS;
  ur_mem_handle_t whole = buffer->whole != buffer ? buffer->whole : NULL;
  destroy(buffer);
  if (whole && handle_release(&whole->handle)) destroy(whole);
  return UR_RESULT_SUCCESS;
}

ur_result_t urMemGetInfo(ur_mem_handle_t buffer, ur_mem_info_t query, size_t capacity,
                         void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  switch (query) {
  case UR_MEM_INFO_SIZE:
    return ANSWER(answer, size_t, buffer->bytes);
  case UR_MEM_INFO_CONTEXT:
    return ANSWER(answer, ur_context_handle_t, buffer->context);
  case UR_MEM_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, buffer->handle.references);
  default:
    return REFUSE_QUERY(query);
  }
}
