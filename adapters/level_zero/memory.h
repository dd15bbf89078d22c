// Allocations, their residency, and advice.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_MEMORY_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_MEMORY_H_

#include "device.h"

tac_status_t memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                             size_t alignment, void **out_pointer);
tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer);
tac_status_t memory_advise(tac_adapter_device_t *device, const void *pointer, size_t bytes,
                           tac_advice_t advice);
tac_status_t memory_get_free(tac_adapter_device_t *device, uint64_t *out_bytes);

// A pointer can hide inside an argument, where the driver does not see it. So this makes the peer's
// device memory resident on `device`, now and as more is allocated.
tac_status_t memory_set_peer_access(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                    bool enabled);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_MEMORY_H_
