#include "resource/memory.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "device/device.h"
#include "queue/work.h"

typedef struct {
  tac_memory_info_t info;
  void *native;     // Before info.base where the driver cannot align as asked.
  bool is_freeing;  // It stays registered until the driver has it back.
  job_t clean_up;
} allocation_t;

static pthread_rwlock_t registry_lock = PTHREAD_RWLOCK_INITIALIZER;
static void *registry;  // A tsearch tree of allocation_t.

// Ranges that overlap are equal, so a range of one byte finds the allocation that holds it.
static int compare_ranges(const void *left, const void *right) {
  const tac_memory_info_t *a = left;
  const tac_memory_info_t *b = right;
  if ((uintptr_t)a->base < (uintptr_t)b->base) {
    return (uintptr_t)b->base - (uintptr_t)a->base >= a->bytes ? -1 : 0;
  }
  return (uintptr_t)a->base - (uintptr_t)b->base >= b->bytes;
}

static allocation_t *find_locked(const void *pointer) {
  tac_memory_info_t key = {.base = (void *)pointer, .bytes = 1};
  allocation_t **found = tfind(&key, &registry, compare_ranges);
  return found ? *found : NULL;
}

static tac_memory_info_t look_up(const void *pointer) {
  pthread_rwlock_rdlock(&registry_lock);
  const allocation_t *allocation = find_locked(pointer);
  tac_memory_info_t info = allocation ? allocation->info : (tac_memory_info_t){0};
  pthread_rwlock_unlock(&registry_lock);
  return info;
}

static tac_status_t add_to_registry(allocation_t *allocation) {
  pthread_rwlock_wrlock(&registry_lock);
  allocation_t **slot = tsearch(allocation, &registry, compare_ranges);
  bool is_added = slot && *slot == allocation;
  pthread_rwlock_unlock(&registry_lock);
  if (!slot) return OUT_OF_MEMORY("the list of allocations");
  if (is_added) return TAC_OK;
  return FAIL(TAC_ERROR_DRIVER, "the driver gave the address %p, which another allocation has",
              allocation->info.base);
}

tac_status_t memory_classify(const tac_device_t *device, const void *pointer, size_t bytes,
                             const char *name, tac_memory_kind_t *out_kind) {
  if (!pointer) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %s is null", name);
  tac_memory_info_t info = look_up(pointer);
  size_t room = info.device ? info.bytes - ((uintptr_t)pointer - (uintptr_t)info.base)
                            : UINTPTR_MAX - (uintptr_t)pointer;
  if (bytes > room) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "the %s runs past the end of its allocation: it spans %zu bytes, and %zu are left",
                name, bytes, room);
  }
  if (info.device && !device_shares_platform(device, info.device)) {
    if (info.kind == TAC_MEMORY_DEVICE) {
      return FAIL(TAC_ERROR_UNSUPPORTED,
                  "the %s is device memory of %s, which %s cannot reach; copy through the host",
                  name, info.device->info.id, device->info.id);
    }
    info.kind = TAC_MEMORY_UNKNOWN;
  }
  *out_kind = info.kind;
  return TAC_OK;
}

// A driver that overcommits would accept these sizes, and hang the machine later.
static tac_status_t check_size(const tac_device_t *device, tac_memory_kind_t kind, size_t bytes,
                               size_t padding) {
  bool is_host = kind == TAC_MEMORY_HOST;
  uint64_t limit = is_host ? (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE)
                           : device->info.max_allocation_bytes;
  if (limit == 0) limit = PTRDIFF_MAX;
  if (bytes <= limit && padding <= limit - bytes) return TAC_OK;
  return FAIL(is_host ? TAC_ERROR_OUT_OF_HOST_MEMORY : TAC_ERROR_OUT_OF_DEVICE_MEMORY,
              "cannot allocate %zu bytes of memory: the largest allocation on %s is %llu bytes",
              bytes, is_host ? "the host" : device->info.id, (unsigned long long)limit);
}

static tac_status_t check_kind(const tac_device_t *device, tac_memory_kind_t kind) {
  switch (kind) {
  case TAC_MEMORY_DEVICE:
    return TAC_OK;
  case TAC_MEMORY_HOST:
    return device_require(device, device_has(device, TAC_CAP_HOST_MEMORY), "host memory");
  case TAC_MEMORY_SHARED:
    return device_require(device, device_has(device, TAC_CAP_SHARED_MEMORY), "shared memory");
  default:
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a kind of memory to allocate", (int)kind);
  }
}

tac_status_t tac_memory_allocate(tac_device_t *device, tac_memory_kind_t kind, size_t bytes,
                                 size_t alignment, void **out_pointer) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_POINTER(out_pointer);
  TRY(check_kind(device, kind));
  if (bytes == 0) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "cannot allocate 0 bytes");
  if (alignment & (alignment - 1)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the alignment %zu is not a power of two", alignment);
  }
  size_t natural = MAX(device->info.allocation_alignment, 1);
  alignment = MAX(alignment, natural);
  TRY(check_size(device, kind, bytes, alignment - natural));
  TRY(device_open(device));

  allocation_t *allocation = calloc(1, sizeof *allocation);
  if (!allocation) return OUT_OF_MEMORY("an allocation's record");
  tac_status_t status = device->adapter->memory_allocate(
      device->native, kind, bytes + alignment - natural, natural, &allocation->native);
  if (status == TAC_OK) {
    size_t skip = alignment > natural ? -(uintptr_t)allocation->native & (alignment - 1) : 0;
    char *base = (char *)allocation->native + skip;
    allocation->info = (tac_memory_info_t){sizeof allocation->info, kind, device, base, bytes};
    status = add_to_registry(allocation);
    if (status == TAC_OK) {
      *out_pointer = base;
      return TAC_OK;
    }
    (void)device->adapter->memory_free(device->native, kind, allocation->native);
  }
  free(allocation);
  return device_note(device, status);
}

// After a failure the allocation is still the caller's.
static tac_status_t give_back(allocation_t *allocation) {
  if (!process_begin_housekeeping()) return TAC_OK;
  tac_device_t *device = allocation->info.device;
  // First, since another thread may get the same address as soon as the driver has it.
  pthread_rwlock_wrlock(&registry_lock);
  tdelete(allocation, &registry, compare_ranges);
  pthread_rwlock_unlock(&registry_lock);
  tac_status_t status = device_note(
      device,
      device->adapter->memory_free(device->native, allocation->info.kind, allocation->native));
  process_end_housekeeping();
  if (device->is_lost) status = TAC_OK;
  allocation->is_freeing = false;
  if (status == TAC_OK || add_to_registry(allocation) != TAC_OK) free(allocation);
  return status;
}

static void give_back_later(job_t *job) {
  (void)give_back(CONTAINER_OF(job, allocation_t, clean_up));
}

static tac_status_t claim(void *pointer, allocation_t **out_allocation) {
  pthread_rwlock_wrlock(&registry_lock);
  allocation_t *allocation = find_locked(pointer);
  bool is_live = allocation && !allocation->is_freeing;
  bool is_start = is_live && allocation->info.base == pointer;
  if (is_start) allocation->is_freeing = true;
  pthread_rwlock_unlock(&registry_lock);
  *out_allocation = allocation;
  if (is_start) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, "cannot free %p: %s", pointer,
              is_live ? "it is inside an allocation, not at its start"
                      : "it is not a live allocation of Tactus");
}

tac_status_t tac_memory_free(void *pointer) {
  TRY(process_check());
  if (!pointer) return TAC_OK;
  allocation_t *allocation = NULL;
  TRY(claim(pointer, &allocation));
  if (process_is_exiting()) return TAC_OK;
  if (worker_is_this_thread()) {
    allocation->clean_up.run = give_back_later;
    device_clean_up_after_work(allocation->info.device, &allocation->clean_up);
    return TAC_OK;
  }
  tac_status_t status = device_finish(allocation->info.device);
  if (status == TAC_OK) return give_back(allocation);
  pthread_rwlock_wrlock(&registry_lock);
  allocation->is_freeing = false;
  pthread_rwlock_unlock(&registry_lock);
  return status;
}

tac_status_t tac_memory_get_info(const void *pointer, tac_memory_info_t *out_info) {
  TRY(process_check());
  CHECK_OUTPUT(out_info);
  tac_memory_info_t info = look_up(pointer);
  struct_write(out_info, &info, sizeof info);
  return TAC_OK;
}

tac_status_t tac_memory_advise(tac_device_t *device, const void *pointer, size_t bytes,
                               tac_advice_t advice) {
  TRY(handle_check(device, HANDLE_DEVICE));
  if ((unsigned)advice > TAC_ADVICE_ACCESSED_BY_DEVICE) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a kind of advice", (int)advice);
  }
  tac_memory_kind_t kind = TAC_MEMORY_UNKNOWN;
  TRY(memory_classify(device, pointer, bytes, "advised range", &kind));
  if (!look_up(pointer).device) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the advised range is not inside an allocation");
  }
  if (kind != TAC_MEMORY_SHARED || bytes == 0 || !device->adapter->memory_advise) return TAC_OK;
  TRY(device_open(device));
  return device_note(device,
                     device->adapter->memory_advise(device->native, pointer, bytes, advice));
}
