// A lane is an immediate command list that runs in order: by itself, or else with a barrier between
// each command and the next.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_LANE_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_LANE_H_

#include "device.h"

tac_status_t lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                         tac_adapter_lane_t **out_lane, void **out_native);
void lane_destroy(tac_adapter_lane_t *lane);
tac_status_t lane_submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit);
tac_status_t lane_query(tac_adapter_lane_t *lane);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_LANE_H_
