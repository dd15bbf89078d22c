// A buffer's native handle: an object of the driver's where it has such, and else its address.
#include "allocation.h"
#include "buffer.h"
#include "device.h"
#include "native_scope.h"
#include "report.h"

// A native command has placed its buffers, and holds them still while its function runs.
static ur_result_t place_for_native_code(ur_mem_handle_t buffer, ur_device_handle_t device) {
  const native_scope_t *scope = native_scope_get();
  if (!scope || !scope->queue || !buffers_can_move(buffer->context)) {
    return buffer_place(buffer, device, BUFFER_FOR_GOOD);
  }
  ur_mem_handle_t whole = buffer->whole;
  if (whole->memory && (!whole->home || whole->home == scope->device)) return UR_RESULT_SUCCESS;
  return FAIL(INVALID_MEM_OBJECT, "the buffer is not among those of the native command");
}

ur_result_t urMemGetNativeHandle(ur_mem_handle_t buffer, ur_device_handle_t device,
                                 ur_native_handle_t *out_native) {
  if (!device) device = context_any_device(buffer->context);
  RETURN_IF_FAILED(place_for_native_code(buffer, device));
  void *native = buffer_address(buffer);
  if (device_has(device, TAC_CAP_NATIVE_BUFFERS)) {
    tac_buffer_t *object;
    RETURN_IF_FAILED(buffer_get_object(buffer, device, &object));
    RETURN_IF_FAILED(from_tactus(tac_buffer_get_native(object, &native)));
  }
  *out_native = (ur_native_handle_t)native;
  return UR_RESULT_SUCCESS;
}

static ur_result_t wrap_object(ur_context_handle_t context, ur_device_handle_t device,
                               ur_native_handle_t native, bool is_owned,
                               ur_mem_handle_t *out_buffer) {
  foreign_memory_t foreign = {.owned_object = is_owned ? native : 0};
  RETURN_IF_FAILED(from_tactus_or(tac_buffer_wrap(device->tactus, (void *)native, &foreign.object),
                                  TAC_ERROR_INVALID_ARGUMENT, UR_RESULT_ERROR_INVALID_MEM_OBJECT));
  ur_result_t result =
      from_tactus(tac_buffer_get_memory(foreign.object, &foreign.memory, &foreign.bytes));
  if (result == UR_RESULT_SUCCESS) result = buffer_create_over(context, &foreign, out_buffer);
  if (result != UR_RESULT_SUCCESS) tac_buffer_release(foreign.object);
  return result;
}

ur_result_t urMemBufferCreateWithNativeHandle(ur_native_handle_t native,
                                              ur_context_handle_t context,
                                              const ur_mem_native_properties_t *properties,
                                              ur_mem_handle_t *out_buffer) {
  bool is_owned = properties && properties->isNativeHandleOwned;
  ur_device_handle_t device = context_any_device(context);
  if (device_has(device, TAC_CAP_NATIVE_BUFFERS)) {
    return wrap_object(context, device, native, is_owned, out_buffer);
  }
  allocation_t found = allocation_find(context, (void *)native);
  if (!found.base || (ur_native_handle_t)found.base != native) {
    return FAIL(UNSUPPORTED_FEATURE, "only the start of an allocation can become a buffer");
  }
  const foreign_memory_t foreign = {
      .memory = found.base, .bytes = found.bytes, .owns_memory = is_owned};
  return buffer_create_over(context, &foreign, out_buffer);
}
