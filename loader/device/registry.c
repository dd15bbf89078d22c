#include "device/registry.h"

#include <search.h>

#include "device/device.h"

static pthread_rwlock_t registry_lock = PTHREAD_RWLOCK_INITIALIZER;
static void *registry;  // A tsearch tree of registered_t.

// Ranges that overlap are equal, so a range of one byte finds the allocation that holds it.
static int compare_ranges(const void *left, const void *right) {
  const tac_memory_info_t *a = left;
  const tac_memory_info_t *b = right;
  if ((uintptr_t)a->base < (uintptr_t)b->base) {
    return (uintptr_t)b->base - (uintptr_t)a->base >= a->bytes ? -1 : 0;
  }
  return (uintptr_t)a->base - (uintptr_t)b->base >= b->bytes;
}

static registered_t *find_locked(const void *pointer) {
  tac_memory_info_t key = {.base = (void *)pointer, .bytes = 1};
  registered_t **found = tfind(&key, &registry, compare_ranges);
  return found ? *found : NULL;
}

tac_memory_info_t registry_look_up(const void *pointer) {
  pthread_rwlock_rdlock(&registry_lock);
  const registered_t *allocation = find_locked(pointer);
  tac_memory_info_t info = allocation ? allocation->info : (tac_memory_info_t){0};
  pthread_rwlock_unlock(&registry_lock);
  return info;
}

tac_status_t registry_add(registered_t *allocation) {
  pthread_rwlock_wrlock(&registry_lock);
  allocation->is_freeing = false;
  registered_t **slot = tsearch(allocation, &registry, compare_ranges);
  bool is_added = slot && *slot == allocation;
  pthread_rwlock_unlock(&registry_lock);
  if (!slot) return OUT_OF_MEMORY("the list of allocations");
  if (is_added) return TAC_OK;
  return FAIL(TAC_ERROR_DRIVER, "the driver gave the address %p, which another allocation has",
              allocation->info.base);
}

tac_status_t registry_classify(const tac_device_t *device, const void *pointer, size_t bytes,
                               const char *name, tac_memory_kind_t *out_kind) {
  if (!pointer) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %s is null", name);
  tac_memory_info_t info = registry_look_up(pointer);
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

tac_status_t registry_claim(void *pointer, registered_t **out_allocation) {
  pthread_rwlock_wrlock(&registry_lock);
  registered_t *allocation = find_locked(pointer);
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

void registry_unclaim(registered_t *allocation) {
  pthread_rwlock_wrlock(&registry_lock);
  allocation->is_freeing = false;
  pthread_rwlock_unlock(&registry_lock);
}

void registry_remove(registered_t *allocation) {
  pthread_rwlock_wrlock(&registry_lock);
  tdelete(allocation, &registry, compare_ranges);
  pthread_rwlock_unlock(&registry_lock);
}
