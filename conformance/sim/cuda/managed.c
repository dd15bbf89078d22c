// Prefetch and advice. They move nothing here, and what they ask is kept for a whole allocation.
#include "driver.h"

typedef struct hints {
  uint64_t allocation_id;
  _Atomic int is_read_mostly, preferred, accessed_by, prefetched;
  struct hints *next;
} hints;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards the list, which only grows
static hints *all_hints;

// They take only a range of managed memory.
static CUresult find_hints(CUdeviceptr address, size_t size, hints **out_hints) {
  sim_allocation found;
  VALID(size > 0 && memory_find(as_pointer(address), &found) && found.kind == SIM_MEMORY_SHARED);
  VALID(size <= found.size - (address - (uintptr_t)found.base));
  pthread_mutex_lock(&lock);
  hints *each = all_hints;
  while (each && each->allocation_id != found.id) each = each->next;
  if (!each) {
    const hints none = {found.id,          0,        CU_DEVICE_INVALID, CU_DEVICE_INVALID,
                        CU_DEVICE_INVALID, all_hints};
    each = all_hints = sim_duplicate(&none, sizeof none);
  }
  pthread_mutex_unlock(&lock);
  *out_hints = each;
  return CUDA_SUCCESS;
}

static CUresult check_place(CUdevice device) {
  return device == CU_DEVICE_CPU ? CUDA_SUCCESS : device_check(device);
}

static CUdevice place_of(CUmemLocation location) {
  if (location.type == CU_MEM_LOCATION_TYPE_INVALID) return CU_DEVICE_INVALID;
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
}

CUresult cuMemPrefetchAsync(CUdeviceptr devPtr, size_t count, CUdevice dstDevice,
                            CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  stream *found;
  TRY(stream_get(hStream, &found));
  hints *given;
  TRY(find_hints(devPtr, count, &given));
  TRY(check_place(dstDevice));
  TRY(stream_use(found));
  given->prefetched = dstDevice;
  sim_stream_submit(found->queue, &(sim_command){.kind = SIM_COMMAND_TRANSFER});
  return CUDA_SUCCESS;
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr devPtr, size_t count, CUmemLocation location,
                               unsigned flags, CUstream hStream) {
  VALID(flags == 0);
  return cuMemPrefetchAsync(devPtr, count, place_of(location), hStream);
}

CUresult cuMemAdvise(CUdeviceptr devPtr, size_t count, CUmem_advise advice, CUdevice device) {
  BEGIN(NEEDS_CONTEXT);
  hints *given;
  TRY(find_hints(devPtr, count, &given));
  VALID(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
  const bool has_place =
      advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= CU_MEM_ADVISE_SET_ACCESSED_BY;
  if (has_place) TRY(check_place(device));
  if (advice == CU_MEM_ADVISE_SET_READ_MOSTLY) given->is_read_mostly = 1;
  if (advice == CU_MEM_ADVISE_UNSET_READ_MOSTLY) given->is_read_mostly = 0;
  if (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION) given->preferred = device;
  if (advice == CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION) given->preferred = CU_DEVICE_INVALID;
  if (advice == CU_MEM_ADVISE_SET_ACCESSED_BY) given->accessed_by = device;
  if (advice == CU_MEM_ADVISE_UNSET_ACCESSED_BY) given->accessed_by = CU_DEVICE_INVALID;
  return CUDA_SUCCESS;
}

CUresult cuMemAdvise_v2(CUdeviceptr devPtr, size_t count, CUmem_advise advice,
                        CUmemLocation location) {
  return cuMemAdvise(devPtr, count, advice, place_of(location));
}

CUresult cuMemRangeGetAttribute(void *data, size_t dataSize, CUmem_range_attribute attribute,
                                CUdeviceptr devPtr, size_t count) {
  BEGIN(NEEDS_CONTEXT);
  hints *given;
  TRY(find_hints(devPtr, count, &given));
  const int values[] = {[CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY] = given->is_read_mostly,
                        [CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION] = given->preferred,
                        [CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY] = given->accessed_by,
                        [CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION] = given->prefetched};
  VALID(data && dataSize == sizeof(int) && attribute < sizeof values / sizeof *values);
  *(int *)data = values[attribute];
  return CUDA_SUCCESS;
}
