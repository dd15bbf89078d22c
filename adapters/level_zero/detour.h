// Commands on memory that a device cannot simply use: pageable memory, and that of another device
// with no path between the two.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_DETOUR_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_DETOUR_H_

#include "device.h"

typedef enum {
  ROUTE_DIRECT,
  ROUTE_BLOCKING,  // A copy of pageable memory: the driver takes it, but may wait for earlier work.
  ROUTE_DETOUR,    // For detour_run().
  ROUTE_NOWHERE,   // A prefetch that the device cannot make.
} route_t;

tac_status_t detour_find_route(tac_adapter_device_t *device, const tac_adapter_command_t *command,
                               route_t *out_route);

// Does a copy or fill on the host, or on the devices that own its memory, and waits for it.
tac_status_t detour_run(tac_adapter_device_t *device, const tac_adapter_command_t *command);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_DETOUR_H_
