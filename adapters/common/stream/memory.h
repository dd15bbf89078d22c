// Device, pinned host and managed memory.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_MEMORY_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_MEMORY_H_

#include "device.h"

tac_status_t memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                             size_t alignment, void **out_pointer);
tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer);
tac_status_t memory_get_free(tac_adapter_device_t *device, uint64_t *out_bytes);
tac_status_t memory_advise(tac_adapter_device_t *device, const void *pointer, size_t bytes,
                           tac_advice_t advice);

// `device` is current.
tac_status_t memory_prefetch(const tac_adapter_device_t *device,
                             const tac_adapter_prefetch_t *prefetch, driver_stream_t stream);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_MEMORY_H_
