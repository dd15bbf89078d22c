#include "engine/event_pool.h"

#include <stdlib.h>

#include "device/device.h"
#include "engine/event.h"

enum {
  BATCH = 32,
  CACHE_LINE_BYTES = 64,
  HOT_LINES = offsetof(tac_event_t, waits) / CACHE_LINE_BYTES + 1,
  POOL_LIMIT = 2 * TAC_MAX_QUEUE_DEPTH,
  // A pooled event keeps its buffers unless they have grown past these.
  KEPT_WAITS = 64,
  KEPT_HELD_BYTES = 1024,
};

tac_event_t *event_allocate(void) {
  tac_event_t *event = calloc(1, sizeof *event);
  if (event) {
    event->waits = event->inline_waits;
    event->wait_capacity = EVENT_INLINE_WAITS;
  }
  return event;
}

static void clear(tac_event_t *event, uint32_t kept_waits, size_t kept_held_bytes) {
  event->handle.kind = HANDLE_RELEASED;
  if (event->failure.status != TAC_OK) failure_clear(&event->failure);
  if (event->times_failure.status != TAC_OK) failure_clear(&event->times_failure);
  if (event->wait_capacity > kept_waits) {
    free(event->waits);
    event->waits = event->inline_waits;
    event->wait_capacity = EVENT_INLINE_WAITS;
  }
  if (event->held_capacity > kept_held_bytes) {
    free(event->held);
    event->held = NULL;
    event->held_capacity = 0;
  }
}

OUT_OF_LINE void event_destroy(tac_event_t *event) {
  if (event->native && !process_is_exiting()) event->device->adapter->event_destroy(event->native);
  clear(event, EVENT_INLINE_WAITS, 0);
  free(event);
}

OUT_OF_LINE static tac_event_t *take_batch(event_pool_t *pool, bool is_timed) {
  pthread_mutex_lock(&pool->lock);
  tac_event_t *first = pool->spares.first[is_timed];
  if (first) {
    tac_event_t *last = first;
    size_t count = 1;
    for (; count < BATCH && last->next_spare; count++) last = last->next_spare;
    pool->spares.first[is_timed] = last->next_spare;
    pool->count -= count;
    last->next_spare = NULL;
  }
  pthread_mutex_unlock(&pool->lock);
  return first;
}

OUT_OF_LINE static tac_status_t create(tac_device_t *device, bool is_timed,
                                       tac_event_t **out_event) {
  tac_event_t *event = event_allocate();
  if (!event) return OUT_OF_MEMORY("an event");
  event->device = device;
  event->is_timed = is_timed;
  tac_status_t status = device->adapter->event_create(device->native, is_timed, &event->native);
  if (status == TAC_OK) {
    *out_event = event;
  } else {
    free(event);
  }
  return device_note(device, status);
}

tac_status_t event_pool_take(tac_device_t *device, event_spares_t *spares, bool is_timed,
                             tac_event_t **out_event) {
  tac_event_t *event = spares->first[is_timed];
  if (UNLIKELY(!event)) event = take_batch(&device->events, is_timed);
  if (UNLIKELY(!event)) return create(device, is_timed, out_event);
  spares->first[is_timed] = event->next_spare;
  for (size_t line = 0; line < HOT_LINES; line++) {
    __builtin_prefetch(
        (char *)(event->next_spare ? event->next_spare : event) + line * CACHE_LINE_BYTES, 1);
  }
  event->use = (event_use_t){0};
  *out_event = event;
  return TAC_OK;
}

HOT_PATH OUT_OF_LINE void event_pool_put_all(tac_event_t **events, size_t count) {
  event_pool_t *pool = &events[0]->device->events;
  size_t limit = process_is_exiting() ? SIZE_MAX : POOL_LIMIT;
  size_t refused = 0;
  pthread_mutex_lock(&pool->lock);
  for (size_t i = 0; i < count; i++) {
    tac_event_t *event = events[i];
    if (UNLIKELY(!event->native || pool->count >= limit)) {
      events[refused++] = event;
      continue;
    }
    clear(event, KEPT_WAITS, KEPT_HELD_BYTES);
    event->next_spare = pool->spares.first[event->is_timed];
    pool->spares.first[event->is_timed] = event;
    pool->count++;
  }
  pthread_mutex_unlock(&pool->lock);
  while (refused > 0) event_destroy(events[--refused]);
}

void event_pool_put(tac_event_t *event) {
  event_pool_put_all(&event, 1);
}

static void hand_over(event_spares_t *spares, void (*receive)(tac_event_t *event)) {
  for (size_t i = 0; i < 2; i++) {
    while (spares->first[i]) {
      tac_event_t *event = spares->first[i];
      spares->first[i] = event->next_spare;
      receive(event);
    }
  }
}

void event_pool_put_spares(event_spares_t *spares) {
  hand_over(spares, event_pool_put);
}

void event_pool_empty(tac_device_t *device) {
  event_pool_t *pool = &device->events;
  pthread_mutex_lock(&pool->lock);
  event_spares_t spares = pool->spares;
  pool->spares = (event_spares_t){0};
  pool->count = 0;
  pthread_mutex_unlock(&pool->lock);
  hand_over(&spares, event_destroy);
}
