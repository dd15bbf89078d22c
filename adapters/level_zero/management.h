// What only the management API tells.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_MANAGEMENT_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_MANAGEMENT_H_

#include "device.h"

tac_status_t management_get_free_memory(tac_adapter_device_t *device, uint64_t *out_bytes);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_MANAGEMENT_H_
