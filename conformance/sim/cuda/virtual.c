// Virtual memory. A physical allocation is a file in memory, so that two mappings of it are one,
// and a kernel that goes against a mapping's access crashes.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver.h"

enum { GRANULARITY = 2 << 20 };

typedef struct physical {
  size_t references;  // its handle's and each mapping's
  CUdevice device;
  size_t size;
  int file;
} physical;

// A reservation, or a mapping within one.
typedef struct range {
  char *base;
  size_t size;
  physical *memory;  // of a mapping
  CUmemAccess_flags access;
  LIST_ENTRY(range) link;
} range;

typedef LIST_HEAD(, range) range_list;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards the lists and all references
static range_list reservations, mappings;
static _Atomic size_t used[DEVICE_COUNT];

// Returns `call`, made with the lock held.
#define RETURN_LOCKED(call)        \
  pthread_mutex_lock(&lock);       \
  const CUresult outcome = (call); \
  pthread_mutex_unlock(&lock);     \
  return outcome

size_t physical_memory_used(CUdevice device) {
  return used[device];
}

static bool is_granular(size_t value) {
  return value % GRANULARITY == 0;
}

static range *find_overlap(const range_list *list, const char *base, size_t size) {
  range *each;
  LIST_FOREACH(each, list, link) {
    if (base < each->base + each->size && each->base < base + size) break;
  }
  return each;
}

static void add_range(range_list *list, range wanted) {
  range *added = sim_duplicate(&wanted, sizeof wanted);
  LIST_INSERT_HEAD(list, added, link);
}

// Leaves addresses that nothing else can take, and that fault.
static char *set_aside(void *base, size_t size, int flags) {
  return mmap(base, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

bool memory_is_reachable(const sim_allocation *found, const char *start, size_t size) {
  if (!found->is_adopted || found->kind != SIM_MEMORY_DEVICE) {
    return size <= found->size - (size_t)(start - (char *)found->base);
  }
  const char *end = start + size;
  pthread_mutex_lock(&lock);
  for (const range *each;
       start < end && (each = find_overlap(&mappings, start, 1)) && each->access;) {
    start = each->base + each->size;
  }
  pthread_mutex_unlock(&lock);
  return start >= end;
}

void memory_widen_mapping(sim_allocation *found) {
  pthread_mutex_lock(&lock);
  const range *home = found->is_adopted ? find_overlap(&reservations, found->base, 1) : NULL;
  if (home) {
    found->base = home->base;
    found->size = home->size;
  }
  pthread_mutex_unlock(&lock);
}

static CUresult check_properties(const CUmemAllocationProp *properties) {
  VALID(properties && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
        properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  return device_check(properties->location.id);
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *prop,
                                       CUmemAllocationGranularity_flags option) {
  BEGIN(NEEDS_INIT);
  VALID(granularity && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  TRY(check_properties(prop));
  *granularity = GRANULARITY;
  return CUDA_SUCCESS;
}

static CUresult reserve(char *hint, size_t size, CUdeviceptr *out_address) {
  char *base = hint ? set_aside(hint, size, 0) : MAP_FAILED;
  if (base != hint) {
    if (base != MAP_FAILED) munmap(base, size);
    char *wider = set_aside(NULL, size + GRANULARITY, 0);
    if (wider == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
    const size_t slack = -(uintptr_t)wider % GRANULARITY;
    base = wider + slack;
    if (slack) munmap(wider, slack);
    munmap(base + size, GRANULARITY - slack);
  }
  add_range(&reservations, (range){.base = base, .size = size});
  *out_address = (uintptr_t)base;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *ptr, size_t size, size_t alignment, CUdeviceptr addr,
                             unsigned long long flags) {
  BEGIN(NEEDS_INIT);
  VALID(ptr && size > 0 && size <= SIZE_MAX / 2 && is_granular(size) && is_granular(addr));
  VALID(alignment <= GRANULARITY && flags == 0);
  RETURN_LOCKED(reserve(as_pointer(addr), size, ptr));
}

static CUresult free_reservation(char *base, size_t size) {
  range *found = find_overlap(&reservations, base, 1);
  VALID(found && found->base == base && found->size == size);
  VALID(!find_overlap(&mappings, base, size));
  munmap(base, size);
  LIST_REMOVE(found, link);
  free(found);
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr ptr, size_t size) {
  BEGIN(NEEDS_INIT);
  RETURN_LOCKED(free_reservation(as_pointer(ptr), size));
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *prop, unsigned long long flags) {
  BEGIN(NEEDS_CONTEXT);
  VALID(handle && size > 0 && is_granular(size) && flags == 0);
  TRY(check_properties(prop));
  if (size > memory_left(context_current())) return CUDA_ERROR_OUT_OF_MEMORY;
  const physical created = {1, prop->location.id, size, memfd_create("sim-memory", MFD_CLOEXEC)};
  if (created.file < 0) return CUDA_ERROR_OUT_OF_MEMORY;
  if (ftruncate(created.file, (off_t)size) != 0) abort();
  used[created.device] += size;
  *handle = (uintptr_t)sim_handle_create(SIM_OBJECT_MEMORY, "physical allocation",
                                         sim_duplicate(&created, sizeof created));
  return CUDA_SUCCESS;
}

static CUresult release_physical(physical *released) {
  VALID(released);
  if (--released->references > 0) return CUDA_SUCCESS;
  used[released->device] -= released->size;
  close(released->file);
  free(released);
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  BEGIN(NEEDS_INIT);
  RETURN_LOCKED(release_physical(sim_handle_destroy(as_pointer(handle), "physical allocation")));
}

static CUresult map(char *base, size_t size, physical *memory) {
  const range *home = find_overlap(&reservations, base, 1);
  VALID(memory && size <= memory->size && home && size <= home->size - (size_t)(base - home->base));
  if (size < memory->size) return CUDA_ERROR_NOT_SUPPORTED;
  const context *owner = context_current();
  const sim_allocation mapped = {.base = base,
                                 .size = size,
                                 .kind = SIM_MEMORY_DEVICE,
                                 .device = owner->device,
                                 .owner = owner};
  VALID(sim_memory_adopt(&mapped));
  if (mmap(base, size, PROT_NONE, MAP_SHARED | MAP_FIXED, memory->file, 0) != base) abort();
  memory->references++;
  add_range(&mappings, (range){.base = base, .size = size, .memory = memory});
  return CUDA_SUCCESS;
}

// Like the real driver, maps only the whole of a physical allocation.
CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  BEGIN(NEEDS_CONTEXT);
  VALID(size > 0 && is_granular(ptr) && is_granular(size) && flags == 0);
  if (offset != 0) return CUDA_ERROR_NOT_SUPPORTED;
  RETURN_LOCKED(
      map(as_pointer(ptr), size, sim_handle_get(as_pointer(handle), "physical allocation")));
}

static CUresult check_whole_mappings(const char *base, size_t size) {
  VALID(size > 0);
  for (const range *each; size > 0; base += each->size, size -= each->size) {
    each = find_overlap(&mappings, base, 1);
    VALID(each && each->base == base && each->size <= size);
  }
  return CUDA_SUCCESS;
}

static CUresult unmap(char *base, size_t size) {
  TRY(check_whole_mappings(base, size));
  for (range *each; (each = find_overlap(&mappings, base, size));) {
    sim_memory_forget(each->base);
    release_physical(each->memory);
    LIST_REMOVE(each, link);
    free(each);
  }
  if (set_aside(base, size, MAP_FIXED) != base) abort();
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr ptr, size_t size) {
  BEGIN(NEEDS_INIT);
  RETURN_LOCKED(unmap(as_pointer(ptr), size));
}

static CUresult set_access(char *base, size_t size, const CUmemAccessDesc *access) {
  TRY(check_whole_mappings(base, size));
  int protection = access->flags == CU_MEM_ACCESS_FLAGS_PROT_NONE ? PROT_NONE : PROT_READ;
  if (access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE) protection |= PROT_WRITE;
  for (range *each; size > 0; base += each->size, size -= each->size) {
    each = find_overlap(&mappings, base, 1);
    if (each->memory->device != access->location.id) continue;  // A peer's is not told apart.
    each->access = access->flags;
    if (mprotect(base, each->size, protection) != 0) abort();
  }
  return CUDA_SUCCESS;
}

static CUresult get_access(const char *pointer, CUdevice device, unsigned long long *out_flags) {
  const range *found = find_overlap(&mappings, pointer, 1);
  VALID(found);
  *out_flags = found->memory->device == device ? found->access : CU_MEM_ACCESS_FLAGS_PROT_NONE;
  return CUDA_SUCCESS;
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location, CUdeviceptr ptr) {
  BEGIN(NEEDS_INIT);
  VALID(flags && location);
  RETURN_LOCKED(get_access(as_pointer(ptr), location->id, flags));
}

CUresult cuMemSetAccess(CUdeviceptr ptr, size_t size, const CUmemAccessDesc *desc, size_t count) {
  BEGIN(NEEDS_INIT);
  VALID(desc && count == 1 && desc->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  VALID(desc->flags <= CU_MEM_ACCESS_FLAGS_PROT_READWRITE && desc->flags != 2);
  TRY(device_check(desc->location.id));
  RETURN_LOCKED(set_access(as_pointer(ptr), size, desc));
}
