// Peer access. A pointer can hide inside an argument, where the driver does not see it. So a
// device's memory is made resident on each peer that has access, at once and as more is allocated.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_RESIDENCY_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_RESIDENCY_H_

#include "device.h"

tac_status_t residency_set_peer_access(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                       bool enabled);

// For each allocation or mapping of the device's own memory.
tac_status_t residency_add(tac_adapter_device_t *device, void *pointer, size_t bytes);
void residency_remove(tac_adapter_device_t *device, void *pointer);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_RESIDENCY_H_
