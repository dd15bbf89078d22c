// The registry of allocations.
#ifndef TACTUS_LOADER_RESOURCE_MEMORY_H_
#define TACTUS_LOADER_RESOURCE_MEMORY_H_

#include <tactus/tactus.h>

// What a range is to `device`: the kind of its allocation, or TAC_MEMORY_UNKNOWN for memory that is
// not its platform's. Fails if the range is null, leaves its allocation, or is out of the device's
// reach. `name` is for the message.
tac_status_t memory_classify(const tac_device_t *device, const void *pointer, size_t bytes,
                             const char *name, tac_memory_kind_t *out_kind);

#endif  // TACTUS_LOADER_RESOURCE_MEMORY_H_
