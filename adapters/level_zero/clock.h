// Pairs of host and device time, from which the loader calibrates.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_CLOCK_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_CLOCK_H_

#include "device.h"

tac_status_t clock_sample(tac_adapter_device_t *device, tac_adapter_clock_sample_t *out_sample);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_CLOCK_H_
