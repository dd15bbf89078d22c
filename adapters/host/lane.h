// The lane and event slots; adapter.h has their contracts.
#ifndef TACTUS_HOST_LANE_H
#define TACTUS_HOST_LANE_H

#include "host.h"

tac_status_t host_lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                              tac_adapter_lane_t **out_lane, void **out_native);
void host_lane_destroy(tac_adapter_lane_t *lane);
tac_status_t host_lane_submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit);
tac_status_t host_lane_query(tac_adapter_lane_t *lane);

tac_status_t host_event_create(tac_adapter_device_t *device, bool timed,
                               tac_adapter_event_t **out_event);
void host_event_destroy(tac_adapter_event_t *event);
tac_status_t host_event_query(tac_adapter_event_t *event);
tac_status_t host_event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps);

#endif  // TACTUS_HOST_LANE_H
