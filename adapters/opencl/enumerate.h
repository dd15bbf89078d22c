// Lists the platforms and their devices.
#ifndef TACTUS_ADAPTERS_OPENCL_ENUMERATE_H_
#define TACTUS_ADAPTERS_OPENCL_ENUMERATE_H_

#include "driver.h"

tac_status_t ocl_enumerate(const tac_adapter_device_desc_t *const **out_devices,
                           uint32_t *out_count);

#endif  // TACTUS_ADAPTERS_OPENCL_ENUMERATE_H_
