// The allocations of all devices, by address.
#ifndef TACTUS_LOADER_DEVICE_REGISTRY_H_
#define TACTUS_LOADER_DEVICE_REGISTRY_H_

#include <tactus/tactus.h>

typedef struct {
  tac_memory_info_t info;
  bool is_freeing;  // It stays registered until the driver has it back.
} registered_t;

tac_status_t registry_add(registered_t *allocation);
void registry_remove(registered_t *allocation);

// Takes the live allocation that starts at `pointer`, to free it; and undoes that.
tac_status_t registry_claim(void *pointer, registered_t **out_allocation);
void registry_unclaim(registered_t *allocation);

// The allocation that holds `pointer`, or zeros.
tac_memory_info_t registry_look_up(const void *pointer);

// What a range is to `device`: the kind of its allocation, or TAC_MEMORY_UNKNOWN for memory that is
// not its platform's. Fails if the range is null, leaves its allocation, or is out of the device's
// reach. `name` is for the message.
tac_status_t registry_classify(const tac_device_t *device, const void *pointer, size_t bytes,
                               const char *name, tac_memory_kind_t *out_kind);

#endif  // TACTUS_LOADER_DEVICE_REGISTRY_H_
