// Allocations, who can reach them, and where they are resident.
#include "virtual.h"

enum { MAX_ALIGNMENT = 64 << 10 };

// NULL for pageable memory, which that of other drivers is to this one.
static record *find(const void *pointer, sim_allocation *out_allocation) {
  if (!sim_memory_find(pointer, out_allocation) && !virtual_find(pointer, out_allocation))
    return NULL;
  return device_of_hardware(out_allocation->device) ? (record *)out_allocation->owner : NULL;
}

static ze_result_t check_size(const ze_relaxed_allocation_limits_exp_desc_t *relaxed, size_t size) {
  if (relaxed) {
    DEMAND(driver_is_current(), INVALID_ARGUMENT, "the driver lists no such extension");
    TYPED(relaxed, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
    VALID(relaxed->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE, INVALID_ARGUMENT);
  }
  VALID(size > 0 && size <= (relaxed ? DEVICE_MEMORY_BYTES : MAX_ALLOCATION_BYTES),
        UNSUPPORTED_SIZE);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t allocate(ze_context_handle_t hContext, const device *home, sim_memory_kind kind,
                            size_t size, size_t alignment, void **out_pointer) {
  GET(context, in, hContext);
  sim_device *hardware = home ? home->hardware : sim_device_get("level_zero", 0);
  VALID(alignment <= MAX_ALIGNMENT && (alignment & (alignment - 1)) == 0, UNSUPPORTED_ALIGNMENT);
  VALID(!home || !sim_device_is_lost(hardware), DEVICE_LOST);
  VALID(kind != SIM_MEMORY_DEVICE ||
            sim_memory_used(hardware) + virtual_used(hardware) + size <= DEVICE_MEMORY_BYTES,
        OUT_OF_DEVICE_MEMORY);
  record *owner = sim_duplicate(&(record){.in = in, .home = home}, sizeof *owner);
  *out_pointer = sim_memory_allocate(kind, hardware, owner, size, alignment);
  if (*out_pointer) return ZE_RESULT_SUCCESS;
  free(owner);
  return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

ze_result_t zeMemAllocDevice(ze_context_handle_t hContext,
                             const ze_device_mem_alloc_desc_t *device_desc, size_t size,
                             size_t alignment, ze_device_handle_t hDevice, void **pptr) {
  BEGIN();
  GET(device, home, hDevice);
  TYPED(device_desc, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  TRY(check_size(device_desc->pNext, size));
  return allocate(hContext, home, SIM_MEMORY_DEVICE, size, alignment, pptr);
}

ze_result_t zeMemAllocHost(ze_context_handle_t hContext, const ze_host_mem_alloc_desc_t *host_desc,
                           size_t size, size_t alignment, void **pptr) {
  BEGIN();
  TYPED(host_desc, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  TRY(check_size(host_desc->pNext, size));
  return allocate(hContext, NULL, SIM_MEMORY_HOST, size, alignment, pptr);
}

ze_result_t zeMemAllocShared(ze_context_handle_t hContext,
                             const ze_device_mem_alloc_desc_t *device_desc,
                             const ze_host_mem_alloc_desc_t *host_desc, size_t size,
                             size_t alignment, ze_device_handle_t hDevice, void **pptr) {
  BEGIN();
  TYPED(device_desc, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  TYPED(host_desc, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  DEMAND(hDevice, INVALID_NULL_HANDLE, "no device can share memory across devices");
  GET(device, home, hDevice);
  TRY(check_size(device_desc->pNext, size));
  return allocate(hContext, home, SIM_MEMORY_SHARED, size, alignment, pptr);
}

ze_result_t zeMemFree(ze_context_handle_t hContext, void *ptr) {
  BEGIN();
  GET(context, in, hContext);
  sim_allocation allocation;
  record *owner = find(ptr, &allocation);
  DEMAND(owner && owner->in == in && sim_memory_free(ptr), INVALID_ARGUMENT,
         "%p is no allocation of the context", ptr);
  free(owner);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t hContext, const void *ptr,
                                    ze_memory_allocation_properties_t *pMemAllocProperties,
                                    ze_device_handle_t *phDevice) {
  BEGIN();
  GET(context, in, hContext);
  TYPED(pMemAllocProperties, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  static const ze_memory_type_t types[] = {[SIM_MEMORY_DEVICE] = ZE_MEMORY_TYPE_DEVICE,
                                           [SIM_MEMORY_HOST] = ZE_MEMORY_TYPE_HOST,
                                           [SIM_MEMORY_SHARED] = ZE_MEMORY_TYPE_SHARED};
  sim_allocation allocation;
  const record *owner = find(ptr, &allocation);
  pMemAllocProperties->type = ZE_MEMORY_TYPE_UNKNOWN;
  if (!owner || owner->in != in) return ZE_RESULT_SUCCESS;
  pMemAllocProperties->type = types[allocation.kind];
  pMemAllocProperties->id = allocation.id;
  pMemAllocProperties->pageSize = MAX_ALIGNMENT;
  if (phDevice) *phDevice = owner->home ? owner->home->handle : NULL;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t hContext, const void *ptr, void **pBase,
                                 size_t *pSize) {
  BEGIN();
  GET(context, in, hContext);
  sim_allocation allocation;
  const record *owner = find(ptr, &allocation);
  if (!owner || owner->in != in) return ERROR_ADDRESS_NOT_FOUND;
  if (pBase) *pBase = allocation.base;
  if (pSize) *pSize = allocation.size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t memory_check(const context *in, const device *user, const void *pointer, size_t bytes,
                         memory_use *out_use) {
  sim_allocation allocation;
  const record *owner = find(pointer, &allocation);
  *out_use = (memory_use){.pointer = pointer, .kind = SIM_MEMORY_HOST};
  if (!owner) return ZE_RESULT_SUCCESS;
  const size_t offset = (size_t)((const char *)pointer - (const char *)allocation.base);
  DEMAND(owner->in == in, INVALID_ARGUMENT, "%p is memory of another context", pointer);
  DEMAND(bytes <= allocation.size - offset || virtual_covers(pointer, bytes), INVALID_ARGUMENT,
         "%zu bytes at %p run past their allocation", bytes, pointer);
  DEMAND(!owner->home || owner->home->root == user->root ||
             (allocation.kind == SIM_MEMORY_DEVICE && device_reaches(user, owner->home)),
         INVALID_ARGUMENT, "the device cannot reach %p", pointer);
  out_use->id = allocation.id;
  out_use->kind = allocation.kind;
  out_use->is_large = allocation.size > MAX_ALLOCATION_BYTES;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextMakeMemoryResident(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                        void *ptr, size_t size) {
  BEGIN();
  GET(context, in, hContext);
  GET(device, user, hDevice);
  memory_use use;
  sim_allocation allocation;
  TRY(memory_check(in, user, ptr, size, &use));
  record *owner = find(ptr, &allocation);
  DEMAND(owner, INVALID_ARGUMENT, "%p is no allocation", ptr);
  owner->resident_on |= 1U << user->root->index;
  return ZE_RESULT_SUCCESS;
}

// The indirect access flags cover only the device's own memory, and the host's.
ze_result_t memory_check_indirect(const device *user, const void *pointer,
                                  ze_kernel_indirect_access_flags_t allowed) {
  static const ze_kernel_indirect_access_flags_t flags[] = {
      [SIM_MEMORY_DEVICE] = ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE,
      [SIM_MEMORY_HOST] = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST,
      [SIM_MEMORY_SHARED] = ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED};
  sim_allocation allocation;
  const record *owner = find(pointer, &allocation);
  if (!owner || (owner->resident_on & 1U << user->root->index)) return ZE_RESULT_SUCCESS;
  DEMAND((allowed & flags[allocation.kind]) && (!owner->home || owner->home->root == user->root),
         INVALID_ARGUMENT, "an argument holds the pointer %p, whose memory is not resident",
         pointer);
  return ZE_RESULT_SUCCESS;
}

bool memory_is_live(const memory_use *use) {
  sim_allocation allocation;
  if (use->id == 0 || (find(use->pointer, &allocation) && allocation.id == use->id)) {
    return true;
  }
  sim_misuse("%p was freed before a command that uses it had ended", use->pointer);
  return false;
}
