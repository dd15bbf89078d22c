// The memory of all devices, by address.
#ifndef TACTUS_LOADER_DEVICE_REGISTRY_H_
#define TACTUS_LOADER_DEVICE_REGISTRY_H_

#include <tactus/tactus.h>

#include "base/tree.h"

typedef enum {
  // What callers have.
  ROLE_ALLOCATION,
  ROLE_MAPPING,
  // What Tactus has from the driver. Each of the above lies inside one of these.
  ROLE_SLAB,
  ROLE_RESERVATION,
} role_t;

// It lives in its owner, which sets all but `node` before it is added.
typedef struct {
  tree_node_t node;
  tac_memory_info_t info;
  role_t role;
  tac_access_t access;  // Of a mapping.
  bool is_advised;
  const void *keeper;  // Of an allocation that a graph owns: what alone may free it.
} registered_t;

// Fails only if the range overlaps another of its sort, which takes a faulty driver.
tac_status_t registry_add(registered_t *entry);
void registry_remove(registered_t *entry);
void registry_set_access(registered_t *mapping, tac_access_t access);
// For the allocation that holds `pointer`, if there is one.
void registry_note_advice(const void *pointer);

// Removes the allocation that starts at `pointer`, to free it. `device` is optional: it must then
// be that device's. So is `keeper`, which may free its own allocations too.
tac_status_t registry_claim(void *pointer, const tac_device_t *device, const void *keeper,
                            registered_t **out_entry);

// The first entry of the role's sort that ends after `pointer`, if it has that role and starts
// before `bytes` from there; or NULL. The caller keeps entries of that role from being removed.
registered_t *registry_find(role_t role, const void *pointer, size_t bytes);

// The allocation or mapping that holds `pointer`, or zeros.
tac_memory_info_t registry_look_up(const void *pointer);
// Whether Tactus has that address from a driver, in use or not.
bool registry_covers(const void *pointer);

// What a range is to `device`: the kind of its allocation, or TAC_MEMORY_UNKNOWN for memory that is
// not its platform's. Fails if the range is null, leaves its allocation, or is out of the device's
// reach. `name` is for the message.
tac_status_t registry_classify(const tac_device_t *device, const void *pointer, size_t bytes,
                               const char *name, tac_memory_kind_t *out_kind);
// The same for a range that is to be written.
tac_status_t registry_classify_written(const tac_device_t *device, const void *pointer,
                                       size_t bytes, const char *name, tac_memory_kind_t *out_kind);

#endif  // TACTUS_LOADER_DEVICE_REGISTRY_H_
