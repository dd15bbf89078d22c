#include "device/registry.h"

#include "device/device.h"

// Guards both trees and their entries. No other lock is taken under it.
static pthread_rwlock_t registry_lock = PTHREAD_RWLOCK_INITIALIZER;
static tree_t handed_out, from_drivers;  // By the address of their last byte.

static tree_t *tree_of(role_t role) {
  return role >= ROLE_SLAB ? &from_drivers : &handed_out;
}

static uintptr_t last_byte(const registered_t *entry) {
  return (uintptr_t)entry->info.base + (entry->info.bytes - 1);
}

static registered_t *find_overlap(const tree_t *tree, uintptr_t address, size_t bytes) {
  tree_node_t *node = tree_first_from(tree, TREE_KEY(address));
  if (!node) return NULL;
  registered_t *entry = CONTAINER_OF(node, registered_t, node);
  uintptr_t base = (uintptr_t)entry->info.base;
  return base <= address || base - address < bytes ? entry : NULL;
}

tac_status_t registry_add(registered_t *entry) {
  tree_t *tree = tree_of(entry->role);
  pthread_rwlock_wrlock(&registry_lock);
  bool overlaps = find_overlap(tree, (uintptr_t)entry->info.base, entry->info.bytes) != NULL;
  if (!overlaps) tree_add(tree, &entry->node, TREE_KEY(last_byte(entry)));
  pthread_rwlock_unlock(&registry_lock);
  if (!overlaps) return TAC_OK;
  return FAIL(TAC_ERROR_DRIVER, "the driver gave the address %p, which another allocation has",
              entry->info.base);
}

void registry_remove(registered_t *entry) {
  pthread_rwlock_wrlock(&registry_lock);
  tree_remove(tree_of(entry->role), &entry->node);
  pthread_rwlock_unlock(&registry_lock);
}

void registry_set_access(registered_t *mapping, tac_access_t access) {
  pthread_rwlock_wrlock(&registry_lock);
  mapping->access = access;
  pthread_rwlock_unlock(&registry_lock);
}

void registry_note_advice(const void *pointer) {
  pthread_rwlock_wrlock(&registry_lock);
  registered_t *entry = find_overlap(&handed_out, (uintptr_t)pointer, 1);
  if (entry) entry->is_advised = true;
  pthread_rwlock_unlock(&registry_lock);
}

registered_t *registry_find(role_t role, const void *pointer, size_t bytes) {
  pthread_rwlock_rdlock(&registry_lock);
  registered_t *entry = find_overlap(tree_of(role), (uintptr_t)pointer, bytes);
  if (entry && entry->role != role) entry = NULL;
  pthread_rwlock_unlock(&registry_lock);
  return entry;
}

tac_memory_info_t registry_look_up(const void *pointer) {
  pthread_rwlock_rdlock(&registry_lock);
  const registered_t *entry = find_overlap(&handed_out, (uintptr_t)pointer, 1);
  tac_memory_info_t info = entry ? entry->info : (tac_memory_info_t){0};
  pthread_rwlock_unlock(&registry_lock);
  return info;
}

bool registry_covers(const void *pointer) {
  pthread_rwlock_rdlock(&registry_lock);
  bool covers = find_overlap(&from_drivers, (uintptr_t)pointer, 1) != NULL;
  pthread_rwlock_unlock(&registry_lock);
  return covers;
}

// ---- Freeing ----

// Why `entry`, which holds `pointer` or is NULL, cannot be freed by it; or NULL.
static const char *find_objection(const registered_t *entry, const void *pointer,
                                  const void *keeper) {
  if (!entry) {
    const registered_t *around = find_overlap(&from_drivers, (uintptr_t)pointer, 1);
    if (!around) return "it is not a live allocation of Tactus: never allocated, or already freed";
    if (around->role == ROLE_SLAB) return "its allocation was already freed";
  }
  if (!entry || entry->role == ROLE_MAPPING) return "it is virtual memory, not an allocation";
  if (entry->info.base != pointer) return "it is inside an allocation, not at its start";
  if (!entry->keeper || entry->keeper == keeper) return NULL;
  return "a graph owns that allocation, and only its own recording can free it";
}

tac_status_t registry_claim(void *pointer, const tac_device_t *device, const void *keeper,
                            registered_t **out_entry) {
  pthread_rwlock_wrlock(&registry_lock);
  registered_t *entry = find_overlap(&handed_out, (uintptr_t)pointer, 1);
  const char *objection = find_objection(entry, pointer, keeper);
  const tac_device_t *owner = objection ? NULL : entry->info.device;
  bool is_foreign = owner && device && owner != device;
  if (owner && !is_foreign) tree_remove(&handed_out, &entry->node);
  pthread_rwlock_unlock(&registry_lock);
  if (objection) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "cannot free %p: %s", pointer, objection);
  if (is_foreign) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "cannot free %p on a queue of %s: it is memory of another device, %s", pointer,
                device->info.id, owner->info.id);
  }
  *out_entry = entry;
  return TAC_OK;
}

// ---- The ranges of commands ----

typedef struct {
  tac_memory_info_t info;  // Zeros for memory that is not Tactus's.
  size_t room;             // How much can be used from the pointer on.
  const char *limit;       // What comes after that.
} reach_t;

static reach_t reach_of_mappings(uintptr_t address, size_t bytes, tac_access_t needed) {
  reach_t reach = {.limit = "reaches virtual memory that is not mapped"};
  while (reach.room < MAX(bytes, 1)) {
    const registered_t *next = find_overlap(&handed_out, address + reach.room, 1);
    if (!next || next->role != ROLE_MAPPING) break;
    if (next->access < needed) {
      reach.limit = "reaches a mapping whose access forbids that";
      break;
    }
    reach.info = next->info;
    reach.room = last_byte(next) - address + 1;
  }
  return reach;
}

// Freed memory still has its slab's kind: work that precedes a free in the order of the queues may
// be enqueued after it.
static reach_t reach_from(uintptr_t address, size_t bytes, tac_access_t needed) {
  reach_t reach = {.room = UINTPTR_MAX - address, .limit = "runs past the end of its allocation"};
  const registered_t *entry = find_overlap(&handed_out, address, 1);
  if (!entry) entry = find_overlap(&from_drivers, address, 1);
  if (!entry) return reach;
  if (entry->role == ROLE_MAPPING || entry->role == ROLE_RESERVATION) {
    return reach_of_mappings(address, bytes, needed);
  }
  reach.info = entry->info;
  reach.room = last_byte(entry) - address + 1;
  return reach;
}

static tac_status_t classify(const tac_device_t *device, const void *pointer, size_t bytes,
                             tac_access_t needed, const char *name, tac_memory_kind_t *out_kind) {
  if (!pointer) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %s is null", name);
  pthread_rwlock_rdlock(&registry_lock);
  reach_t reach = reach_from((uintptr_t)pointer, bytes, needed);
  pthread_rwlock_unlock(&registry_lock);
  if (bytes > reach.room) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %s %s: it spans %zu bytes, and %zu are left", name,
                reach.limit, bytes, reach.room);
  }
  if (reach.info.device && !device_shares_platform(device, reach.info.device)) {
    if (reach.info.kind == TAC_MEMORY_DEVICE) {
      return FAIL(TAC_ERROR_UNSUPPORTED,
                  "the %s is device memory of %s, which %s cannot reach; copy through the host",
                  name, reach.info.device->info.id, device->info.id);
    }
    reach.info.kind = TAC_MEMORY_UNKNOWN;
  }
  *out_kind = reach.info.kind;
  return TAC_OK;
}

tac_status_t registry_classify(const tac_device_t *device, const void *pointer, size_t bytes,
                               const char *name, tac_memory_kind_t *out_kind) {
  return classify(device, pointer, bytes, TAC_ACCESS_READ, name, out_kind);
}

tac_status_t registry_classify_written(const tac_device_t *device, const void *pointer,
                                       size_t bytes, const char *name,
                                       tac_memory_kind_t *out_kind) {
  return classify(device, pointer, bytes, TAC_ACCESS_READ_WRITE, name, out_kind);
}
