#include "residency.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
  void *pointer;
  size_t bytes;
} range_t;

typedef struct accessor {
  tac_adapter_device_t *device;
  LIST_ENTRY(accessor) link;
} accessor_t;

static int compare_ranges(const void *first, const void *second) {
  const uintptr_t a = (uintptr_t)((const range_t *)first)->pointer;
  const uintptr_t b = (uintptr_t)((const range_t *)second)->pointer;
  return (a > b) - (a < b);
}

static tac_status_t make_resident(const tac_adapter_device_t *device, const range_t *range) {
  return CALL(zeContextMakeMemoryResident, device->platform->context, device->handle,
              range->pointer, range->bytes);
}

tac_status_t residency_add(tac_adapter_device_t *device, void *pointer, size_t bytes) {
  range_t *kept = malloc(sizeof *kept);
  if (!kept) return ADAPTER_OUT_OF_MEMORY("an allocation's record");
  *kept = (range_t){pointer, bytes};
  tac_status_t status = TAC_OK;
  pthread_mutex_lock(&device->residency.lock);
  const accessor_t *accessor;
  LIST_FOREACH(accessor, &device->residency.accessors, link) {
    if (status == TAC_OK) status = make_resident(accessor->device, kept);
  }
  if (status == TAC_OK && !tsearch(kept, &device->residency.ranges, compare_ranges)) {
    status = ADAPTER_OUT_OF_MEMORY("an allocation's record");
  }
  pthread_mutex_unlock(&device->residency.lock);
  if (status != TAC_OK) free(kept);
  return status;
}

void residency_remove(tac_adapter_device_t *device, void *pointer) {
  const range_t key = {.pointer = pointer};
  pthread_mutex_lock(&device->residency.lock);
  range_t **node = tfind(&key, &device->residency.ranges, compare_ranges);
  range_t *kept = node ? *node : NULL;
  if (kept) tdelete(&key, &device->residency.ranges, compare_ranges);
  pthread_mutex_unlock(&device->residency.lock);
  free(kept);
}

typedef struct {
  const tac_adapter_device_t *device;
  tac_status_t status;
} residency_walk_t;

static void make_node_resident(const void *node, VISIT visit, void *closure) {
  residency_walk_t *walk = closure;
  if (walk->status != TAC_OK || (visit != postorder && visit != leaf)) return;
  walk->status = make_resident(walk->device, *(const range_t *const *)node);
}

// With the peer's lock held.
static tac_status_t add_accessor(tac_adapter_device_t *device, tac_adapter_device_t *peer) {
  residency_walk_t walk = {device, TAC_OK};
  twalk_r(peer->residency.ranges, make_node_resident, &walk);
  TRY(walk.status);
  accessor_t *accessor = malloc(sizeof *accessor);
  if (!accessor) return ADAPTER_OUT_OF_MEMORY("peer access");
  accessor->device = device;
  LIST_INSERT_HEAD(&peer->residency.accessors, accessor, link);
  return TAC_OK;
}

// Turning it off evicts nothing, since a kernel that uses the memory may still be running.
tac_status_t residency_set_peer_access(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                       bool enabled) {
  bool can_access = false;
  TRY(device_can_access_peer(device, peer, &can_access));
  if (!can_access) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "there is no path between the two devices");
  }
  tac_status_t status = TAC_OK;
  pthread_mutex_lock(&peer->residency.lock);
  accessor_t *accessor = LIST_FIRST(&peer->residency.accessors);
  while (accessor && accessor->device != device) accessor = LIST_NEXT(accessor, link);
  if (enabled && !accessor) status = add_accessor(device, peer);
  if (!enabled && accessor) {
    LIST_REMOVE(accessor, link);
    free(accessor);
  }
  pthread_mutex_unlock(&peer->residency.lock);
  return status;
}
