// Makes events, and keeps those of commands for reuse, with their native events. A lane takes them
// from its device's pool in bunches, into spares of its own.
#ifndef TACTUS_LOADER_ENGINE_EVENT_POOL_H_
#define TACTUS_LOADER_ENGINE_EVENT_POOL_H_

#include "engine/event.h"

// Lists through next_spare; [1] is for timed events.
typedef struct {
  tac_event_t *first[2];
} event_spares_t;

// An event outside the pool, whose handle and state are yet to be set; or NULL. It takes over
// `native`, unless it fails. `device` and `native` are optional.
tac_event_t *event_allocate(event_origin_t origin, struct lane *lane, tac_device_t *device,
                            tac_adapter_event_t *native);
// Frees it, and its native event if it has one.
void event_destroy(tac_event_t *event);

// The event of a command, likewise. For whoever feeds the lane.
tac_status_t event_pool_take(struct lane *lane, bool is_timed, tac_event_t **out_event);
// Takes one back among the lane's spares, if nobody else knows of it.
void event_pool_take_back(tac_event_t *event);

OUT_OF_LINE tac_status_t event_create_native(tac_event_t *event);
void event_destroy_native(tac_event_t *event);

static inline tac_status_t event_need_native(tac_event_t *event) {
  return UNLIKELY(!event->native) ? event_create_native(event) : TAC_OK;
}

void event_pool_put(tac_event_t *event);
// At least one event, all of one device. Overwrites the array.
void event_pool_put_all(tac_event_t **events, size_t count);
void event_pool_put_spares(event_spares_t *spares);

// Destroys the events in the device's pool.
void event_pool_empty(tac_device_t *device);

#endif  // TACTUS_LOADER_ENGINE_EVENT_POOL_H_
