// Virtual memory.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_VIRTUAL_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_VIRTUAL_H_

#include "device.h"

tac_status_t virtual_get_granularity(tac_adapter_device_t *device, size_t *out_minimum,
                                     size_t *out_recommended);
tac_status_t virtual_reserve(tac_adapter_device_t *device, const void *hint, size_t bytes,
                             void **out_pointer);
tac_status_t virtual_free(tac_adapter_device_t *device, void *pointer, size_t bytes);
tac_status_t virtual_create_physical(tac_adapter_device_t *device, size_t bytes,
                                     tac_adapter_physical_t **out_physical);
void virtual_destroy_physical(tac_adapter_device_t *device, tac_adapter_physical_t *physical);
tac_status_t virtual_map(tac_adapter_device_t *device, void *pointer, size_t bytes,
                         tac_adapter_physical_t *physical, size_t offset, tac_access_t access);
tac_status_t virtual_unmap(tac_adapter_device_t *device, void *pointer, size_t bytes);
tac_status_t virtual_set_access(tac_adapter_device_t *device, void *pointer, size_t bytes,
                                tac_access_t access);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_VIRTUAL_H_
