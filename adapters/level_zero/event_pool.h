// Native events, which the host can see. Each has a seat in a pool; a seat is used again, and an
// empty pool is destroyed.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_POOL_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_POOL_H_

#include "device.h"

typedef struct {
  ze_event_handle_t handle;
  struct event_pool *pool;
  uint32_t index;
} seat_t;

tac_status_t seat_take(tac_adapter_device_t *device, bool timed, seat_t *out_seat);
// Puts a new event in the seat. After a failure it may have none, and can be tried again.
tac_status_t seat_refresh(seat_t *seat);
void seat_leave(seat_t seat);

enum { SEAT_SCRATCH_BYTES = 64 };
// Device memory that belongs to a timed seat, for a command that exists only to be stamped.
void *seat_scratch(seat_t seat);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_POOL_H_
