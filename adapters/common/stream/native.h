// Native commands: a caller's function that gives the driver work of its own.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_NATIVE_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_NATIVE_H_

#include "device.h"

// `device` is current, and is so again afterwards whatever the function did. `graph` may be NULL.
static inline tac_status_t native_call(const tac_adapter_device_t *device,
                                       const tac_adapter_native_t *native, driver_stream_t stream,
                                       driver_graph_t graph) {
  const tac_native_target_t target = {
      .struct_size = sizeof target, .queue = stream, .graph = graph};
  const tac_status_t status = native->function(&target, native->user_data);
  device_scope_t never_left;
  TRY(device_enter(device, &never_left));
  return status;
}

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_NATIVE_H_
