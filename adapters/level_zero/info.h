// What drivers and devices say of themselves, as Tactus's device info.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_INFO_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_INFO_H_

#include "device.h"

// Fills in the platform's versions and extensions.
tac_status_t info_describe_platform(platform_t *platform);

// Fills in the device's facts. One that cannot be described or used is marked as unavailable.
void info_describe(tac_adapter_device_t *device);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_INFO_H_
