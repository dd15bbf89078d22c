// The module for CUPTI (exact_module.h), which a trace may have loaded into the process already.
#ifndef TACTUS_LOADER_DEVICE_CUPTI_H_
#define TACTUS_LOADER_DEVICE_CUPTI_H_

#include "device/exact_module.h"

bool cupti_serves(const tac_device_t *device);

// NULL if it is not loaded, and with `may_load` cannot be; dlerror() then says why.
const exact_module_t *cupti_module(bool may_load);

// Between these two, what the adapter submits for its own needs is kept out of any trace.
exact_ticket_t *cupti_begin_hiding(const tac_device_t *device);
void cupti_end_hiding(exact_ticket_t *ticket);

#endif  // TACTUS_LOADER_DEVICE_CUPTI_H_
