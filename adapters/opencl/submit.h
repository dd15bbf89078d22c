// Where a command enters the adapter.
#ifndef TACTUS_ADAPTERS_OPENCL_SUBMIT_H_
#define TACTUS_ADAPTERS_OPENCL_SUBMIT_H_

#include "driver.h"

tac_status_t ocl_submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit);

#endif  // TACTUS_ADAPTERS_OPENCL_SUBMIT_H_
