// Events that are ready for reuse, each with its native event.
#ifndef TACTUS_LOADER_ENGINE_EVENT_POOL_H_
#define TACTUS_LOADER_ENGINE_EVENT_POOL_H_

#include <pthread.h>
#include <tactus/tactus.h>

// Lists through next_spare; [1] is for timed events.
typedef struct {
  tac_event_t *first[2];
} event_spares_t;

// One for each device. A lane takes events from it in batches, into spares of its own.
typedef struct {
  pthread_mutex_t lock;  // Guards the rest. No other lock is taken under it.
  event_spares_t spares;
  size_t count;
} event_pool_t;

// A zeroed event without a native one, or NULL.
tac_event_t *event_allocate(void);
// Frees it, and its native event if it has one.
void event_destroy(tac_event_t *event);

// Gives an event whose `use` is zeroed, and whose handle and state are yet to be set.
tac_status_t event_pool_take(tac_device_t *device, event_spares_t *spares, bool is_timed,
                             tac_event_t **out_event);
void event_pool_put(tac_event_t *event);
// At least one event, all of one device. Overwrites the array.
void event_pool_put_all(tac_event_t **events, size_t count);
void event_pool_put_spares(event_spares_t *spares);

// Destroys the events in the device's pool.
void event_pool_empty(tac_device_t *device);

#endif  // TACTUS_LOADER_ENGINE_EVENT_POOL_H_
