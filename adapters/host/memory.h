// The memory slots; adapter.h has their contracts.
#ifndef TACTUS_HOST_MEMORY_H
#define TACTUS_HOST_MEMORY_H

#include "host.h"

#define HOST_ALLOCATION_ALIGNMENT 256

tac_status_t host_memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind,
                                  size_t bytes, size_t alignment, void **out_pointer);
tac_status_t host_memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer);

tac_status_t host_virtual_get_granularity(tac_adapter_device_t *device, size_t *out_minimum,
                                          size_t *out_recommended);
tac_status_t host_virtual_reserve(tac_adapter_device_t *device, const void *hint, size_t bytes,
                                  void **out_pointer);
tac_status_t host_virtual_free(tac_adapter_device_t *device, void *pointer, size_t bytes);
tac_status_t host_physical_create(tac_adapter_device_t *device, size_t bytes,
                                  tac_adapter_physical_t **out_physical);
void host_physical_destroy(tac_adapter_device_t *device, tac_adapter_physical_t *physical);
tac_status_t host_virtual_map(tac_adapter_device_t *device, void *pointer, size_t bytes,
                              tac_adapter_physical_t *physical, size_t offset, tac_access_t access);
tac_status_t host_virtual_unmap(tac_adapter_device_t *device, void *pointer, size_t bytes);
tac_status_t host_virtual_set_access(tac_adapter_device_t *device, void *pointer, size_t bytes,
                                     tac_access_t access);

#endif  // TACTUS_HOST_MEMORY_H
