// Virtual memory: reserved addresses, and the physical memory that is mapped there.
#include <stdlib.h>
#include <sys/param.h>

#include "context.h"
#include "device.h"
#include "report.h"

struct ur_physical_mem_handle_t_ {
  handle_t handle;
  tac_physical_t *tactus;
  ur_context_handle_t context;  // retained
  ur_device_handle_t device;
  size_t bytes;
  ur_physical_mem_properties_t properties;
};

// Without a device, the answer suits all of the context's. Granularities are powers of two.
ur_result_t urVirtualMemGranularityGetInfo(ur_context_handle_t context, ur_device_handle_t device,
                                           UNUSED size_t allocation_bytes,
                                           ur_virtual_mem_granularity_info_t query, size_t capacity,
                                           void *out_value, size_t *out_bytes) {
  bool wants_minimum = query == UR_VIRTUAL_MEM_GRANULARITY_INFO_MINIMUM;
  if (!wants_minimum && query != UR_VIRTUAL_MEM_GRANULARITY_INFO_RECOMMENDED) {
    return REFUSE_QUERY(query);
  }
  const ur_device_handle_t *devices = device ? &device : context->devices;
  size_t granularity = 0;
  for (uint32_t i = 0; i < (device ? 1 : context->device_count); i++) {
    size_t minimum;
    size_t recommended;
    RETURN_IF_FAILED(
        from_tactus(tac_virtual_get_granularity(devices[i]->tactus, &minimum, &recommended)));
    granularity = MAX(granularity, wants_minimum ? minimum : recommended);
  }
  return ANSWER(((answer_t){capacity, out_value, out_bytes}), size_t, granularity);
}

ur_result_t urVirtualMemReserve(ur_context_handle_t context, const void *hint, size_t bytes,
                                void **out_pointer) {
  return from_tactus(
      tac_virtual_reserve(context_any_device(context)->tactus, hint, bytes, out_pointer));
}

ur_result_t urVirtualMemFree(UNUSED ur_context_handle_t context, const void *pointer,
                             UNUSED size_t bytes) {
  return from_tactus(tac_virtual_free((void *)pointer));
}

static tac_access_t access_from(ur_virtual_mem_access_flags_t flags) {
  if (flags & UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE) return TAC_ACCESS_READ_WRITE;
  return flags & UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY ? TAC_ACCESS_READ : TAC_ACCESS_NONE;
}

ur_result_t urVirtualMemMap(UNUSED ur_context_handle_t context, const void *pointer, size_t bytes,
                            ur_physical_mem_handle_t physical, size_t offset,
                            ur_virtual_mem_access_flags_t flags) {
  return from_tactus(
      tac_virtual_map((void *)pointer, bytes, physical->tactus, offset, access_from(flags)));
}

ur_result_t urVirtualMemUnmap(UNUSED ur_context_handle_t context, const void *pointer,
                              size_t bytes) {
  return from_tactus(tac_virtual_unmap((void *)pointer, bytes));
}

ur_result_t urVirtualMemSetAccess(UNUSED ur_context_handle_t context, const void *pointer,
                                  size_t bytes, ur_virtual_mem_access_flags_t flags) {
  return from_tactus(tac_virtual_set_access((void *)pointer, bytes, access_from(flags)));
}

ur_result_t urVirtualMemGetInfo(UNUSED ur_context_handle_t context, const void *pointer,
                                UNUSED size_t bytes, ur_virtual_mem_info_t query, size_t capacity,
                                void *out_value, size_t *out_bytes) {
  static const ur_virtual_mem_access_flags_t flags[] = {
      [TAC_ACCESS_NONE] = UR_VIRTUAL_MEM_ACCESS_FLAG_NONE,
      [TAC_ACCESS_READ] = UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY,
      [TAC_ACCESS_READ_WRITE] = UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE};
  if (query != UR_VIRTUAL_MEM_INFO_ACCESS_MODE) return REFUSE_QUERY(query);
  tac_access_t access;
  RETURN_IF_FAILED(from_tactus(tac_virtual_get_access(pointer, &access)));
  return ANSWER(((answer_t){capacity, out_value, out_bytes}), ur_virtual_mem_access_flags_t,
                flags[access]);
}

ur_result_t urPhysicalMemCreate(ur_context_handle_t context, ur_device_handle_t device,
                                size_t bytes, const ur_physical_mem_properties_t *properties,
                                ur_physical_mem_handle_t *out_physical) {
  RETURN_IF_FAILED(context_check_device(context, device));
  tac_physical_t *tactus;
  RETURN_IF_FAILED(from_tactus_or(tac_physical_create(device->tactus, bytes, &tactus),
                                  TAC_ERROR_INVALID_ARGUMENT, UR_RESULT_ERROR_INVALID_SIZE));
  ur_physical_mem_handle_t physical = calloc(1, sizeof *physical);
  if (!physical) {
    tac_physical_release(tactus);
    return OUT_OF_MEMORY("physical memory's record");
  }
  handle_init(&physical->handle);
  urContextRetain(context);
  physical->tactus = tactus;
  physical->context = context;
  physical->device = device;
  physical->bytes = bytes;
  physical->properties.stype = UR_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES;
  if (properties) physical->properties.flags = properties->flags;
  *out_physical = physical;
  return UR_RESULT_SUCCESS;
}

ur_result_t urPhysicalMemRetain(ur_physical_mem_handle_t physical) {
  return handle_retain(&physical->handle);
}

ur_result_t urPhysicalMemRelease(ur_physical_mem_handle_t physical) {
  if (!handle_release(&physical->handle)) return UR_RESULT_SUCCESS;
  tac_physical_release(physical->tactus);
  urContextRelease(physical->context);
  free(physical);
  return UR_RESULT_SUCCESS;
}

ur_result_t urPhysicalMemGetInfo(ur_physical_mem_handle_t physical, ur_physical_mem_info_t query,
                                 size_t capacity, void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  switch (query) {
  case UR_PHYSICAL_MEM_INFO_CONTEXT:
    return ANSWER(answer, ur_context_handle_t, physical->context);
  case UR_PHYSICAL_MEM_INFO_DEVICE:
    return ANSWER(answer, ur_device_handle_t, physical->device);
  case UR_PHYSICAL_MEM_INFO_SIZE:
    return ANSWER(answer, size_t, physical->bytes);
  case UR_PHYSICAL_MEM_INFO_PROPERTIES:
    return answer_bytes(answer, &physical->properties, sizeof physical->properties);
  case UR_PHYSICAL_MEM_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, physical->handle.references);
  default:
    return REFUSE_QUERY(query);
  }
}
