#include "mapping.h"

#include <stdlib.h>

// A mapping's own room follows it at this distance, which aligns it for any type.
#define ROOM_OFFSET 256
_Static_assert(sizeof(mapping_t) <= ROOM_OFFSET, "a mapping would overlap its room");

mapping_t *mapping_create(char *host, size_t offset, size_t bytes, bool writes_back) {
  void *memory;
  if (posix_memalign(&memory, ROOM_OFFSET, ROOM_OFFSET + (host ? 0 : bytes)) != 0) return NULL;
  mapping_t *mapping = memory;
  *mapping = (mapping_t){.pointer = host ? host + offset : (char *)memory + ROOM_OFFSET,
                         .offset = offset,
                         .bytes = bytes,
                         .writes_back = writes_back};
  return mapping;
}

void mappings_add(mapping_t **list, mapping_t *mapping) {
  mapping->next = *list;
  *list = mapping;
}

mapping_t *mappings_take(mapping_t **list, const void *pointer) {
  while (*list && (*list)->pointer != pointer) list = &(*list)->next;
  mapping_t *mapping = *list;
  if (mapping) *list = mapping->next;
  return mapping;
}

void mappings_free(mapping_t *list) {
  while (list) {
    mapping_t *next = list->next;
    free(list);
    list = next;
  }
}
