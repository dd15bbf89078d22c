// Allocations.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_MEMORY_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_MEMORY_H_

#include "device.h"

tac_status_t memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                             size_t alignment, void **out_pointer);
tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer);
tac_status_t memory_identify(tac_adapter_device_t *device, const void *pointer,
                             tac_memory_info_t *out_info, tac_adapter_device_t **out_owner);

// Whether `pointer` is in an allocation that 32-bit offsets cannot span.
bool memory_is_large(const tac_adapter_device_t *device, const void *pointer);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_MEMORY_H_
