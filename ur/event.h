// An event, and the pool that a queue takes its events from.
#ifndef TACTUS_UR_EVENT_H_
#define TACTUS_UR_EVENT_H_

#include "api.h"

// Keeps released events for reuse. It lives until it is closed and its last event is released.
typedef struct event_pool_t event_pool_t;

struct ur_event_handle_t_ {
  handle_t handle;
  tac_event_t *tactus;
  ur_command_t type;
  event_pool_t *pool;
  ur_event_handle_t next_spare;
  void *shown_native;               // while it is listed as the event behind that handle
  ur_native_handle_t owned_native;  // handed over by the client, or 0
};

// Retains the context. `queue` is optional, and is not retained.
ur_result_t event_pool_create(ur_context_handle_t context, ur_queue_handle_t queue,
                              event_pool_t **out_pool);
void event_pool_close(event_pool_t *pool);

// The caller sets `tactus`, which the event then owns.
ur_result_t event_create(event_pool_t *pool, ur_command_t type, ur_event_handle_t *out_event);

#endif  // TACTUS_UR_EVENT_H_
