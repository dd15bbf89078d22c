#include "engine/event_pool.h"

#include <stdlib.h>

#include "engine/exact.h"

enum {
  BUNCH = 32,
  CACHE_LINE_BYTES = 64,
  HOT_LINES = offsetof(tac_event_t, timing.times) / CACHE_LINE_BYTES + 1,
  POOL_LIMIT = 2 * TAC_MAX_QUEUE_DEPTH,
  // A pooled event keeps its buffers unless they have grown past these.
  KEPT_WAITS = 64,
  KEPT_HELD_BYTES = 1024,
};

typedef struct {
  pthread_mutex_t lock;  // Guards the rest.
  event_spares_t spares;
  size_t count;
} event_pool_t;

DEFINE_DEVICE_PART(pool_of, event_pool_t, DEVICE_PART_EVENTS)

tac_event_t *event_allocate(event_origin_t origin, lane_t *lane, tac_device_t *device,
                            tac_adapter_event_t *native) {
  tac_event_t *event = calloc(1, sizeof *event);
  if (!event) return NULL;
  event->origin = origin;
  event->lane = lane;
  event->device = device;
  event->native = native;
  event->waits.items = event->waits.inline_items;
  event->waits.capacity = EVENT_INLINE_WAITS;
  return event;
}

// Leaves it as a new one is, but for what every use sets.
static void clear(tac_event_t *event, uint32_t kept_waits, size_t kept_held_bytes) {
  event_status_t *status = &event->status;
  event_waits_t *waits = &event->waits;
  event_timing_t *timing = &event->timing;
  event->handle.kind = HANDLE_RELEASED;
  if (UNLIKELY(status->failure.status != TAC_OK)) failure_clear(&status->failure);
  if (UNLIKELY(timing->failure.status != TAC_OK)) failure_clear(&timing->failure);
  status->has_sleepers = status->is_depended_on = status->is_on_host = false;
  waits->count = waits->strict_count = waits->cursor = 0;
  timing->replay = NULL;
  exact_clear(event);
  if (UNLIKELY(waits->capacity > kept_waits)) {
    free(waits->items);
    waits->items = waits->inline_items;
    waits->capacity = EVENT_INLINE_WAITS;
  }
  if (UNLIKELY(event->held.kept.capacity > kept_held_bytes)) command_discard(&event->held.kept);
}

tac_status_t event_create_native(tac_event_t *event) {
  tac_device_t *device = event->device;
  tac_adapter_event_t *native = NULL;
  TRY(device_note(device, device->adapter->event_create(device->native, event->is_timed, &native)));
  event->native = native;
  return TAC_OK;
}

OUT_OF_LINE void event_destroy_native(tac_event_t *event) {
  if (!event->native) return;
  if (process_is_exiting()) {
    process_leave_behind(event->native);
  } else {
    event->device->adapter->event_destroy(event->native);
  }
  event->native = NULL;
}

OUT_OF_LINE void event_destroy(tac_event_t *event) {
  event_destroy_native(event);
  clear(event, EVENT_INLINE_WAITS, 0);
  free(event);
}

// From the pool, or else a new one.
OUT_OF_LINE static tac_event_t *take_bunch(tac_device_t *device, bool is_timed) {
  event_pool_t *pool = pool_of(device);
  pthread_mutex_lock(&pool->lock);
  tac_event_t *first = pool->spares.first[is_timed];
  if (first) {
    tac_event_t *last = first;
    size_t count = 1;
    for (; count < BUNCH && last->next_spare; count++) last = last->next_spare;
    pool->spares.first[is_timed] = last->next_spare;
    pool->count -= count;
    last->next_spare = NULL;
  }
  pthread_mutex_unlock(&pool->lock);
  if (!first) first = event_allocate(ORIGIN_COMMAND, NULL, device, NULL);
  if (first) first->is_timed = is_timed;
  return first;
}

tac_status_t event_pool_take(lane_t *lane, bool is_timed, tac_event_t **out_event) {
  tac_event_t *event = lane->spares.first[is_timed];
  if (UNLIKELY(!event)) event = take_bunch(lane->device, is_timed);
  if (UNLIKELY(!event)) return OUT_OF_MEMORY("an event");
  lane->spares.first[is_timed] = event->next_spare;
  for (size_t line = 0; line < HOT_LINES; line++) {
    __builtin_prefetch(
        (char *)(event->next_spare ? event->next_spare : event) + line * CACHE_LINE_BYTES, 1);
  }
  event->lane = lane;
  *out_event = event;
  return TAC_OK;
}

static void add_spare(event_spares_t *spares, tac_event_t *event) {
  clear(event, KEPT_WAITS, KEPT_HELD_BYTES);
  event->next_spare = spares->first[event->is_timed];
  spares->first[event->is_timed] = event;
}

void event_pool_take_back(tac_event_t *event) {
  add_spare(&event->lane->spares, event);
}

HOT_PATH OUT_OF_LINE void event_pool_put_all(tac_event_t **events, size_t count) {
  event_pool_t *pool = pool_of(events[0]->device);
  size_t limit = process_is_exiting() ? SIZE_MAX : POOL_LIMIT;
  size_t refused = 0;
  pthread_mutex_lock(&pool->lock);
  for (size_t i = 0; i < count; i++) {
    if (UNLIKELY(pool->count >= limit)) {
      events[refused++] = events[i];
      continue;
    }
    add_spare(&pool->spares, events[i]);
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
  event_pool_t *pool = pool_of(device);
  pthread_mutex_lock(&pool->lock);
  event_spares_t spares = pool->spares;
  pool->spares = (event_spares_t){0};
  pool->count = 0;
  pthread_mutex_unlock(&pool->lock);
  hand_over(&spares, event_destroy);
}
