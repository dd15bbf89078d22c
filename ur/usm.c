// Unified shared memory.
#include <unistd.h>

#include "allocation.h"
#include "context.h"
#include "device.h"
#include "report.h"

// Tactus calls such a size out of memory, where UR calls it invalid. Only host memory may be larger
// than the device's largest allocation.
static bool exceeds_memory(ur_device_handle_t device, tac_memory_kind_t kind, size_t bytes) {
  if (bytes <= device->info.max_allocation_bytes) return false;
  uint64_t host_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  return kind != TAC_MEMORY_HOST || bytes > host_bytes;
}

static ur_result_t allocate(ur_context_handle_t context, ur_device_handle_t device,
                            tac_memory_kind_t kind, const ur_usm_desc_t *desc, size_t bytes,
                            void **out_pointer) {
  uint32_t alignment = desc ? desc->align : 0;
  RETURN_IF_FAILED(context_check_device(context, device));
  if (alignment & (alignment - 1)) {
    return FAIL(INVALID_VALUE, "the alignment %u is not a power of two", alignment);
  }
  if ((kind == TAC_MEMORY_HOST && !device_has(device, TAC_CAP_HOST_MEMORY)) ||
      (kind == TAC_MEMORY_SHARED && !device_has(device, TAC_CAP_SHARED_MEMORY))) {
    return FAIL(INVALID_OPERATION, "%s has no memory of that kind", device->info.id);
  }
  if (bytes == 0 || exceeds_memory(device, kind, bytes)) {
    return FAIL(INVALID_USM_SIZE, "%s cannot allocate %zu bytes", device->info.id, bytes);
  }
  return allocation_create(device, kind, bytes, alignment, out_pointer);
}

ur_result_t urUSMHostAlloc(ur_context_handle_t context, const ur_usm_desc_t *desc,
                           UNUSED ur_usm_pool_handle_t pool, size_t bytes, void **out_pointer) {
  return allocate(context, context_any_device(context), TAC_MEMORY_HOST, desc, bytes, out_pointer);
}

ur_result_t urUSMDeviceAlloc(ur_context_handle_t context, ur_device_handle_t device,
                             const ur_usm_desc_t *desc, UNUSED ur_usm_pool_handle_t pool,
                             size_t bytes, void **out_pointer) {
  return allocate(context, device, TAC_MEMORY_DEVICE, desc, bytes, out_pointer);
}

ur_result_t urUSMSharedAlloc(ur_context_handle_t context, ur_device_handle_t device,
                             const ur_usm_desc_t *desc, UNUSED ur_usm_pool_handle_t pool,
                             size_t bytes, void **out_pointer) {
  return allocate(context, device, TAC_MEMORY_SHARED, desc, bytes, out_pointer);
}

ur_result_t urUSMFree(UNUSED ur_context_handle_t context, void *pointer) {
  return pointer ? allocation_free(pointer) : UR_RESULT_SUCCESS;
}

ur_result_t urUSMGetMemAllocInfo(ur_context_handle_t context, const void *pointer,
                                 ur_usm_alloc_info_t query, size_t capacity, void *out_value,
                                 size_t *out_bytes) {
  static const ur_usm_type_t types[] = {[TAC_MEMORY_UNKNOWN] = UR_USM_TYPE_UNKNOWN,
                                        [TAC_MEMORY_DEVICE] = UR_USM_TYPE_DEVICE,
                                        [TAC_MEMORY_HOST] = UR_USM_TYPE_HOST,
                                        [TAC_MEMORY_SHARED] = UR_USM_TYPE_SHARED};
  answer_t answer = {capacity, out_value, out_bytes};
  allocation_t found = allocation_find(context, pointer);
  if (query == UR_USM_ALLOC_INFO_TYPE) return ANSWER(answer, ur_usm_type_t, types[found.kind]);
  if (!found.base) return FAIL(INVALID_MEM_OBJECT, "%p is not in a USM allocation", pointer);
  switch (query) {
  case UR_USM_ALLOC_INFO_BASE_PTR:
    return ANSWER(answer, void *, found.base);
  case UR_USM_ALLOC_INFO_SIZE:
    return ANSWER(answer, size_t, found.bytes);
  case UR_USM_ALLOC_INFO_DEVICE:
    return ANSWER(answer, ur_device_handle_t, found.kind == TAC_MEMORY_HOST ? NULL : found.device);
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urUSMContextMemcpyExp(ur_context_handle_t context, void *destination,
                                  const void *source, size_t bytes) {
  if (bytes == 0) return FAIL(INVALID_SIZE, "the copy is empty");
  RETURN_IF_FAILED(allocation_check_range(destination, bytes));
  RETURN_IF_FAILED(allocation_check_range(source, bytes));
  return device_copy_now(context_any_device(context), destination, source, bytes);
}

// These two only promise faster copies of a host range. The SYCL runtime throws if they fail.
ur_result_t urUSMImportExp(UNUSED ur_context_handle_t context, UNUSED void *pointer,
                           UNUSED size_t bytes) {
  return UR_RESULT_SUCCESS;
}

ur_result_t urUSMReleaseExp(UNUSED ur_context_handle_t context, UNUSED void *pointer) {
  return UR_RESULT_SUCCESS;
}
