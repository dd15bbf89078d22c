// Buffers: memory that has both a pointer and a native memory object.
#include <stdlib.h>

#include "queue/work.h"

struct tac_buffer {
  handle_t handle;
  tac_device_t *device;
  tac_adapter_buffer_t *adapted;
  void *native;
  void *pointer;
  size_t bytes;
  job_t clean_up;
};

static tac_status_t open_for_buffers(tac_device_t *device) {
  TRY(handle_check(device, HANDLE_DEVICE));
  bool can = device_has(device, TAC_CAP_NATIVE_BUFFERS) && device->adapter->buffer_create &&
             device->adapter->buffer_destroy;
  TRY(device_require(device, can, "native buffers"));
  return device_open(device);
}

static tac_status_t create(tac_device_t *device, void *native, void *pointer, size_t bytes,
                           tac_buffer_t **out_buffer) {
  CHECK_POINTER(out_buffer);
  tac_buffer_t *buffer = calloc(1, sizeof *buffer);
  if (!buffer) return OUT_OF_MEMORY("a buffer");
  *buffer = (tac_buffer_t){.device = device, .native = native, .pointer = pointer, .bytes = bytes};
  tac_status_t status = device->adapter->buffer_create(
      device->native, &buffer->native, &buffer->pointer, &buffer->bytes, &buffer->adapted);
  if (status != TAC_OK) {
    free(buffer);
    return device_note(device, status);
  }
  handle_init(&buffer->handle, HANDLE_BUFFER, REF_USER);
  *out_buffer = buffer;
  return TAC_OK;
}

tac_status_t tac_buffer_create(tac_device_t *device, void *pointer, size_t bytes,
                               tac_buffer_t **out_buffer) {
  TRY(open_for_buffers(device));
  CHECK_POINTER(pointer);
  if (bytes == 0) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "a buffer cannot have 0 bytes");
  tac_memory_info_t info = {.struct_size = sizeof info};
  TRY(tac_memory_get_info(pointer, &info));
  if (info.base && bytes > info.bytes - (size_t)((char *)pointer - (char *)info.base)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "a buffer of %zu bytes runs past the end of its allocation", bytes);
  }
  return create(device, NULL, pointer, bytes, out_buffer);
}

tac_status_t tac_buffer_wrap(tac_device_t *device, void *native, tac_buffer_t **out_buffer) {
  TRY(open_for_buffers(device));
  CHECK_POINTER(native);
  return create(device, native, NULL, 0, out_buffer);
}

tac_status_t tac_buffer_retain(tac_buffer_t *buffer) {
  return handle_retain(buffer, HANDLE_BUFFER);
}

static void destroy(job_t *job) {
  tac_buffer_t *buffer = CONTAINER_OF(job, tac_buffer_t, clean_up);
  buffer->device->adapter->buffer_destroy(buffer->adapted);
  free(buffer);
}

tac_status_t tac_buffer_release(tac_buffer_t *buffer) {
  if (!buffer) return TAC_OK;
  TRY(handle_check_release(buffer, HANDLE_BUFFER));
  if (!handle_unref(&buffer->handle, REF_USER)) return TAC_OK;
  buffer->handle.kind = HANDLE_RELEASED;
  buffer->clean_up.run = destroy;
  device_clean_up_after_work(buffer->device, &buffer->clean_up);
  return TAC_OK;
}

tac_status_t tac_buffer_get_native(tac_buffer_t *buffer, void **out_native) {
  TRY(handle_check(buffer, HANDLE_BUFFER));
  CHECK_POINTER(out_native);
  *out_native = buffer->native;
  return TAC_OK;
}

tac_status_t tac_buffer_get_memory(tac_buffer_t *buffer, void **out_pointer, size_t *out_bytes) {
  TRY(handle_check(buffer, HANDLE_BUFFER));
  CHECK_POINTER(out_pointer);
  CHECK_POINTER(out_bytes);
  *out_pointer = buffer->pointer;
  *out_bytes = buffer->bytes;
  return TAC_OK;
}
