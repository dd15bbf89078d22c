// Reservations are addresses that cannot be used, and physical memory is a file that is mapped
// there. As on Intel's driver, it has one address at a time, and pages grow with the size.
#include "virtual.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

enum { SMALL_PAGE = 64 << 10, LARGE_PAGE = 2 << 20 };

typedef struct range {
  char *base;
  size_t size;
  void *handle;  // of a reservation, which only counts it
  LIST_ENTRY(range) link;
} range;

typedef struct physical_memory {
  range mapping;  // with no base while it is not mapped
  record owner;
  size_t size;
  int file;
  uint64_t id;  // of the mapping. It stays if the memory is mapped to the same place again
  char *last_base;
  ze_memory_access_attribute_t access;
} physical_memory;

typedef LIST_HEAD(, range) range_list;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards these, and what is in them
static range_list reservations, mappings;
static uint64_t last_id = (uint64_t)1 << 62;  // far from those of allocations
static _Atomic size_t used[2];                // for each root device

static size_t page_for(size_t size) {
  return size < LARGE_PAGE ? SMALL_PAGE : LARGE_PAGE;
}

static bool is_whole_pages(size_t size) {
  return size > 0 && size % page_for(size) == 0;
}

// The first that shares a byte with the range.
static range *meeting(const range_list *list, const void *pointer, size_t size) {
  range *each = LIST_FIRST(list);
  while (each && (uintptr_t)pointer - (uintptr_t)each->base >= each->size &&
         (uintptr_t)each->base - (uintptr_t)pointer >= size) {
    each = LIST_NEXT(each, link);
  }
  return each;
}

bool virtual_find(const void *pointer, sim_allocation *out_mapping) {
  pthread_mutex_lock(&lock);
  const physical_memory *found = (physical_memory *)meeting(&mappings, pointer, 1);
  if (found) {
    *out_mapping = (sim_allocation){.base = found->mapping.base,
                                    .size = found->mapping.size,
                                    .kind = SIM_MEMORY_DEVICE,
                                    .device = found->owner.home->hardware,
                                    .owner = &found->owner,
                                    .id = found->id};
  }
  pthread_mutex_unlock(&lock);
  return found != NULL;
}

// How far mappings that adjoin reach from `pointer`, up to `size`, and the least that they allow.
static size_t walk(const char *pointer, size_t size, ze_memory_access_attribute_t *out_least) {
  size_t covered = 0;
  *out_least = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;
  pthread_mutex_lock(&lock);
  for (const range *at; covered < size && (at = meeting(&mappings, pointer + covered, 1));) {
    const ze_memory_access_attribute_t access = ((const physical_memory *)at)->access;
    if (access == ZE_MEMORY_ACCESS_ATTRIBUTE_NONE ||
        *out_least == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE) {
      *out_least = access;
    }
    covered = (size_t)(at->base + at->size - pointer);
  }
  pthread_mutex_unlock(&lock);
  return covered;
}

bool virtual_covers(const void *pointer, size_t bytes) {
  ze_memory_access_attribute_t least;
  return walk(pointer, bytes, &least) >= bytes;
}

ze_result_t memory_check_access(const void *pointer, size_t bytes, bool writes) {
  ze_memory_access_attribute_t least;
  walk(pointer, bytes, &least);
  DEMAND(least == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE ||
             (least == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY && !writes),
         INVALID_ARGUMENT, "%p is not mapped for that access", pointer);
  return ZE_RESULT_SUCCESS;
}

size_t virtual_used(const sim_device *hardware) {
  return used[device_of_hardware(hardware)->index];
}

static ze_result_t check_call(ze_context_handle_t hContext, size_t size) {
  VALID(driver_is_current(), UNSUPPORTED_FEATURE);
  GET(context, in, hContext);
  VALID(is_whole_pages(size), UNSUPPORTED_SIZE);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemQueryPageSize(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                      size_t size, size_t *pagesize) {
  BEGIN();
  TRY(check_call(hContext, SMALL_PAGE));
  GET(device, asked, hDevice);
  *pagesize = page_for(size);
  return ZE_RESULT_SUCCESS;
}

static char *map_nothing(const void *at, size_t size, int flags) {
  return mmap((void *)at, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1,
              0);
}

ze_result_t zeVirtualMemReserve(ze_context_handle_t hContext, const void *pStart, size_t size,
                                void **pptr) {
  BEGIN();
  TRY(check_call(hContext, size));
  char *wide = map_nothing(pStart, size + LARGE_PAGE, 0);
  VALID(wide != MAP_FAILED, OUT_OF_HOST_MEMORY);
  const size_t before = -(uintptr_t)wide % LARGE_PAGE;
  if (before > 0) munmap(wide, before);
  munmap(wide + before + size, LARGE_PAGE - before);
  range *reserved = sim_duplicate(&(range){.base = wide + before, .size = size}, sizeof *reserved);
  reserved->handle = sim_handle_create(SIM_OBJECT_OTHER, "reservation", reserved);
  *pptr = reserved->base;
  pthread_mutex_lock(&lock);
  LIST_INSERT_HEAD(&reservations, reserved, link);
  pthread_mutex_unlock(&lock);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t free_reservation(const void *pointer, size_t size) {
  range *found = meeting(&reservations, pointer, 1);
  DEMAND(found && found->base == pointer && found->size == size, INVALID_ARGUMENT,
         "that is no whole reservation");
  DEMAND(!meeting(&mappings, pointer, size), INVALID_ARGUMENT, "a part of it is still mapped");
  LIST_REMOVE(found, link);
  munmap(found->base, size);
  free(sim_handle_destroy(found->handle, "reservation"));
  return ZE_RESULT_SUCCESS;
}

// Returns the result of `call`, made with the lock held.
#define RETURN_LOCKED(call)          \
  pthread_mutex_lock(&lock);         \
  const ze_result_t result = (call); \
  pthread_mutex_unlock(&lock);       \
  return result

ze_result_t zeVirtualMemFree(ze_context_handle_t hContext, const void *ptr, size_t size) {
  BEGIN();
  TRY(check_call(hContext, size));
  RETURN_LOCKED(free_reservation(ptr, size));
}

ze_result_t zePhysicalMemCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                ze_physical_mem_desc_t *desc,
                                ze_physical_mem_handle_t *phPhysicalMemory) {
  BEGIN();
  TYPED(desc, ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC);
  TRY(check_call(hContext, desc->size));
  GET(context, in, hContext);
  GET(device, home, hDevice);
  VALID(desc->size <=
            DEVICE_MEMORY_BYTES - sim_memory_used(home->hardware) - virtual_used(home->hardware),
        OUT_OF_DEVICE_MEMORY);
  const physical_memory wanted = {.owner = {.in = in, .home = home},
                                  .size = desc->size,
                                  .file = memfd_create("sim-physical", MFD_CLOEXEC)};
  VALID(wanted.file >= 0, OUT_OF_HOST_MEMORY);
  if (ftruncate(wanted.file, (off_t)desc->size) != 0) abort();
  used[home->root->index] += desc->size;
  *phPhysicalMemory = sim_handle_create(SIM_OBJECT_MEMORY, "physical_memory",
                                        sim_duplicate(&wanted, sizeof wanted));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zePhysicalMemDestroy(ze_context_handle_t hContext,
                                 ze_physical_mem_handle_t hPhysicalMemory) {
  BEGIN();
  GET(context, in, hContext);
  GET(physical_memory, found, hPhysicalMemory);
  DEMAND(!found->mapping.base, HANDLE_OBJECT_IN_USE, "the memory is still mapped");
  used[found->owner.home->root->index] -= found->size;
  close(found->file);
  free(sim_handle_destroy(hPhysicalMemory, "physical_memory"));
  return ZE_RESULT_SUCCESS;
}

static ze_result_t map(physical_memory *memory, char *pointer, size_t size,
                       ze_memory_access_attribute_t access) {
  static const int protections[] = {[ZE_MEMORY_ACCESS_ATTRIBUTE_NONE] = PROT_NONE,
                                    [ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE] = PROT_READ | PROT_WRITE,
                                    [ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY] = PROT_READ};
  const range *reserved = meeting(&reservations, pointer, 1);
  VALID(access <= ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY, INVALID_ENUMERATION);
  VALID((uintptr_t)pointer % page_for(size) == 0, UNSUPPORTED_ALIGNMENT);
  DEMAND(reserved && size <= (size_t)(reserved->base + reserved->size - pointer) &&
             !meeting(&mappings, pointer, size),
         INVALID_ARGUMENT, "the range is not reserved, or is mapped");
  DEMAND(size <= memory->size, INVALID_ARGUMENT, "the memory is smaller than the range");
  DEMAND(!memory->mapping.base, INVALID_ARGUMENT, "the memory has an address already");
  VALID(mmap(pointer, size, protections[access], MAP_SHARED | MAP_FIXED, memory->file, 0) !=
            MAP_FAILED,
        OUT_OF_HOST_MEMORY);
  if (pointer != memory->last_base) memory->id = ++last_id;
  memory->mapping.base = memory->last_base = pointer;
  memory->mapping.size = size;
  memory->access = access;
  memory->owner.resident_on = 1U << memory->owner.home->root->index;
  LIST_INSERT_HEAD(&mappings, &memory->mapping, link);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemMap(ze_context_handle_t hContext, const void *ptr, size_t size,
                            ze_physical_mem_handle_t hPhysicalMemory, size_t offset,
                            ze_memory_access_attribute_t access) {
  BEGIN();
  TRY(check_call(hContext, size));
  GET(physical_memory, memory, hPhysicalMemory);
  DEMAND(offset == 0, INVALID_ARGUMENT, "many of Intel's drivers would ignore the offset");
  RETURN_LOCKED(map(memory, (char *)ptr, size, access));
}

static ze_result_t unmap(const void *pointer, size_t size) {
  range *found = meeting(&mappings, pointer, 1);
  if (meeting(&reservations, pointer, 1) && !meeting(&mappings, pointer, size))
    return ZE_RESULT_SUCCESS;
  DEMAND(found && found->base == pointer && found->size == size, INVALID_ARGUMENT,
         "that is no whole mapping");
  if (map_nothing(pointer, size, MAP_FIXED) == MAP_FAILED) abort();
  LIST_REMOVE(found, link);
  found->base = NULL;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemUnmap(ze_context_handle_t hContext, const void *ptr, size_t size) {
  BEGIN();
  TRY(check_call(hContext, size));
  RETURN_LOCKED(unmap(ptr, size));
}
