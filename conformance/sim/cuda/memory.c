// Device, pinned and managed memory, and what a pointer is.
#include <string.h>

#include "driver.h"

bool memory_find(const void *pointer, sim_allocation *out_allocation) {
  if (sim_memory_find(pointer, out_allocation)) return context_exists(out_allocation->owner);
  return module_find_global(pointer, out_allocation);
}

size_t memory_left(const context *owner) {
  return DEVICE_MEMORY_BYTES - sim_memory_used(owner->device) -
         physical_memory_used(owner->ordinal);
}

static CUresult allocate(sim_memory_kind kind, size_t size, void *out_pointer) {
  VALID(out_pointer && size > 0);
  const context *owner = context_current();
  if (size > (kind == SIM_MEMORY_DEVICE ? memory_left(owner) : DEVICE_MEMORY_BYTES)) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  void *pointer = sim_memory_allocate(kind, owner->device, owner, size, 0);
  if (!pointer) return CUDA_ERROR_OUT_OF_MEMORY;
  memcpy(out_pointer, &pointer, sizeof pointer);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *dptr, size_t bytesize) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  return allocate(SIM_MEMORY_DEVICE, bytesize, dptr);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  VALID(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
  return allocate(SIM_MEMORY_SHARED, bytesize, dptr);
}

CUresult cuMemAllocHost_v2(void **pp, size_t bytesize) {
  BEGIN(NEEDS_CONTEXT);
  return allocate(SIM_MEMORY_HOST, bytesize, pp);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  VALID(Flags <=
        (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED));
  return allocate(SIM_MEMORY_HOST, bytesize, pp);
}

// Like the real driver, waits for all the work of the device that the memory was allocated on, and
// stalls launches meanwhile.
static CUresult release(void *pointer, bool pinned) {
  if (!pointer) return CUDA_SUCCESS;
  sim_allocation found;
  VALID(memory_find(pointer, &found) && found.base == pointer);
  VALID((found.kind == SIM_MEMORY_HOST) == pinned);
  TRY(context_drain(found.owner));
  VALID(sim_memory_free(pointer));
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr dptr) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  return release(as_pointer(dptr), false);
}

CUresult cuMemFreeHost(void *p) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  return release(p, true);
}

// There is no pool: the memory is the device's at once, and goes back in the stream's order.
CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  stream *found;
  TRY(stream_get_current(hStream, &found));
  TRY(stream_use(found));
  return allocate(SIM_MEMORY_DEVICE, bytesize, dptr);
}

static void finish_free(void *payload, const sim_outcome *outcome) {
  (void)outcome;
  if (!sim_memory_free(*(void **)payload)) sim_misuse("the memory was freed twice");
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  stream *found;
  TRY(stream_get(hStream, &found));
  sim_allocation freed;
  VALID(memory_find(as_pointer(dptr), &freed) && freed.base == as_pointer(dptr));
  VALID(freed.kind == SIM_MEMORY_DEVICE);
  TRY(stream_use(found));
  // On an idle stream it needs no hardware queue, as with the real driver.
  if (sim_stream_wait(found->queue, 0) == SIM_WAIT_DONE) {
    VALID(sim_memory_free(freed.base));
    return CUDA_SUCCESS;
  }
  const sim_command command = {
      .finish = finish_free, .payload = &freed.base, .payload_size = sizeof freed.base};
  sim_stream_submit(found->queue, &command);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool_out, CUdevice dev) {
  static char pools[DEVICE_COUNT];
  BEGIN(NEEDS_INIT);
  VALID(pool_out);
  TRY(device_check(dev));
  *pool_out = (CUmemoryPool)&pools[dev];
  return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void *value) {
  BEGIN(NEEDS_INIT);
  VALID(pool && value && attr == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  return CUDA_SUCCESS;
}

CUresult cuMemHostRegister_v2(void *p, size_t bytesize, unsigned Flags) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  VALID(p && bytesize > 0 && Flags <= (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
  const context *owner = context_current();
  const sim_allocation range = {.base = p,
                                .size = bytesize,
                                .kind = SIM_MEMORY_HOST,
                                .device = owner->device,
                                .owner = owner};
  return sim_memory_adopt(&range) ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
}

CUresult cuMemHostUnregister(void *p) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  TRY(context_drain(context_current()));
  return sim_memory_forget(p) ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *pbase, size_t *psize, CUdeviceptr dptr) {
  BEGIN(NEEDS_CONTEXT);
  sim_allocation found;
  if (!memory_find(as_pointer(dptr), &found)) return CUDA_ERROR_NOT_FOUND;
  if (pbase) *pbase = (uintptr_t)found.base;
  if (psize) *psize = found.size;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *free, size_t *total) {
  BEGIN(NEEDS_CONTEXT);
  if (free) *free = memory_left(context_current());
  if (total) *total = DEVICE_MEMORY_BYTES;
  return CUDA_SUCCESS;
}

// `found` is all zero for a pointer that the driver does not know.
static CUresult describe(const sim_allocation *found, void *pointer, CUpointer_attribute attribute,
                         void *out_value) {
  const context *owner = found->owner;
  const bool on_device = found->kind != SIM_MEMORY_HOST;
  VALID(out_value);
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    *(CUcontext *)out_value = owner ? owner->handle : NULL;
    break;
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    *(unsigned *)out_value = !owner ? 0 : on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    break;
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    *(CUdeviceptr *)out_value = owner ? (uintptr_t)pointer : 0;
    break;
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    *(void **)out_value = found->kind == SIM_MEMORY_DEVICE ? NULL : pointer;
    break;
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    *(unsigned long long *)out_value = found->id;
    break;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    *(unsigned *)out_value = found->kind == SIM_MEMORY_SHARED;
    break;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    *(int *)out_value = owner ? owner->ordinal : CU_DEVICE_INVALID;
    break;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    *(CUdeviceptr *)out_value = (uintptr_t)found->base;
    break;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    *(size_t *)out_value = found->size;
    break;
  default:
    return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

// Succeeds for any pointer.
// NOLINTNEXTLINE(readability-non-const-parameter): as cuda.h declares it.
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr) {
  BEGIN(NEEDS_INIT);
  VALID(attributes && data);
  sim_allocation found;
  if (!memory_find(as_pointer(ptr), &found)) found = (sim_allocation){0};
  memory_widen_mapping(&found);
  for (unsigned i = 0; i < numAttributes; i++) {
    TRY(describe(&found, as_pointer(ptr), attributes[i], data[i]));
  }
  return CUDA_SUCCESS;
}
