// Device, pinned host and managed memory.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_MEMORY_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_MEMORY_H_

#include "device.h"

tac_status_t memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                             size_t alignment, void **out_pointer);
tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer);
tac_status_t memory_get_free(tac_adapter_device_t *device, uint64_t *out_bytes);
tac_status_t memory_identify(tac_adapter_device_t *device, const void *pointer,
                             tac_memory_info_t *out_info, tac_adapter_device_t **out_owner);
tac_status_t memory_advise(tac_adapter_device_t *device, const void *pointer, size_t bytes,
                           tac_advice_t advice);

// As driver_check(), for a call that asked for `bytes` and had no other value that can be invalid.
tac_status_t memory_check_size(driver_result_t result, const void *slot, tac_memory_kind_t kind,
                               size_t bytes);

// `device` is current.
tac_status_t memory_prefetch(const tac_adapter_device_t *device,
                             const tac_adapter_prefetch_t *prefetch, driver_stream_t stream);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_MEMORY_H_
