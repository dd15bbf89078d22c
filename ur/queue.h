// A queue.
#ifndef TACTUS_UR_QUEUE_H_
#define TACTUS_UR_QUEUE_H_

#include "event.h"

struct ur_queue_handle_t_ {
  handle_t handle;
  tac_queue_t *tactus;
  ur_context_handle_t context;  // kept alive by `events`
  ur_device_handle_t device;
  event_pool_t *events;
  ur_queue_flags_t flags;
  ur_native_handle_t owned_native;  // handed over by the client, or 0
};

#endif  // TACTUS_UR_QUEUE_H_
