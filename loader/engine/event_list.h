// A list of events, each with an internal reference. A short one allocates nothing.
#ifndef TACTUS_LOADER_ENGINE_EVENT_LIST_H_
#define TACTUS_LOADER_ENGINE_EVENT_LIST_H_

#include "engine/event.h"

enum { EVENT_LIST_INLINE = 16 };

// It points into itself, so it cannot be moved.
typedef struct {
  tac_event_t **items;
  uint32_t count, capacity;
  tac_event_t *inline_items[EVENT_LIST_INLINE];
} event_list_t;

static inline void event_list_init(event_list_t *list) {
  list->items = list->inline_items;
  list->count = 0;
  list->capacity = EVENT_LIST_INLINE;
}

// Takes over the caller's reference. False, and nothing is done, if there is no memory.
bool event_list_push(event_list_t *list, tac_event_t *event);

static inline tac_event_t *event_list_last(const event_list_t *list) {
  return list->items[list->count - 1];
}

// These drop references, so hold no lane's lock.
void event_list_pop(event_list_t *list);
void event_list_clear(event_list_t *list);

#endif  // TACTUS_LOADER_ENGINE_EVENT_LIST_H_
