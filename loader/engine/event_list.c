#include "engine/event_list.h"

#include <stdlib.h>
#include <string.h>

OUT_OF_LINE static bool grow(event_list_t *list) {
  bool is_inline = list->items == list->inline_items;
  tac_event_t **items =
      realloc(is_inline ? NULL : list->items, 2UL * list->capacity * sizeof *items);
  if (!items) return false;
  if (is_inline) memcpy(items, list->inline_items, sizeof list->inline_items);
  list->items = items;
  list->capacity *= 2;
  return true;
}

bool event_list_push(event_list_t *list, tac_event_t *event) {
  if (UNLIKELY(list->count == list->capacity) && !grow(list)) return false;
  list->items[list->count++] = event;
  return true;
}

void event_list_pop(event_list_t *list) {
  event_unref(list->items[--list->count]);
}

void event_list_clear(event_list_t *list) {
  while (list->count > 0) event_list_pop(list);
  if (list->items != list->inline_items) free(list->items);
  event_list_init(list);
}
