// Allocating and freeing.
#include <stdlib.h>
#include <unistd.h>

#include "device/device.h"
#include "device/registry.h"
#include "queue/work.h"

typedef struct {
  registered_t entry;
  void *native;  // Before info.base where the driver cannot align as asked.
  job_t clean_up;
} allocation_t;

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
    allocation->entry.info =
        (tac_memory_info_t){sizeof allocation->entry.info, kind, device, base, bytes};
    status = registry_add(&allocation->entry);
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
  tac_device_t *device = allocation->entry.info.device;
  tac_status_t status =
      device_note(device, device->adapter->memory_free(device->native, allocation->entry.info.kind,
                                                       allocation->native));
  process_end_housekeeping();
  if (device->is_lost) status = TAC_OK;
  if (status == TAC_OK || registry_add(&allocation->entry) != TAC_OK) free(allocation);
  return status;
}

static void give_back_later(job_t *job) {
  (void)give_back(CONTAINER_OF(job, allocation_t, clean_up));
}

tac_status_t tac_memory_free(void *pointer) {
  TRY(process_check());
  if (!pointer) return TAC_OK;
  registered_t *entry = NULL;
  TRY(registry_claim(pointer, NULL, &entry));
  allocation_t *allocation = CONTAINER_OF(entry, allocation_t, entry);
  if (process_is_exiting()) return TAC_OK;
  if (worker_is_this_thread()) {
    allocation->clean_up.run = give_back_later;
    device_clean_up_after_work(allocation->entry.info.device, &allocation->clean_up);
    return TAC_OK;
  }
  tac_status_t status = device_finish(allocation->entry.info.device);
  if (status == TAC_OK) return give_back(allocation);
  (void)registry_add(entry);
  return status;
}
