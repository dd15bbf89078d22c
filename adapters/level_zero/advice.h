// Advice on shared memory. It is a command, which a busy engine can hold up; nobody but a free of
// such memory waits for it.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_ADVICE_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_ADVICE_H_

#include "device.h"

tac_status_t advice_give(tac_adapter_device_t *device, const void *pointer, size_t bytes,
                         tac_advice_t advice);

// Waits until no advice about the device's memory is on its way.
tac_status_t advice_drain(tac_adapter_device_t *device);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_ADVICE_H_
