// The ranges of one buffer that are mapped for the host. The caller locks the list.
#ifndef TACTUS_UR_MAPPING_H_
#define TACTUS_UR_MAPPING_H_

#include "api.h"

typedef struct mapping_t {
  struct mapping_t *next;
  char *pointer;
  size_t offset, bytes;  // within the whole buffer
  bool writes_back;
} mapping_t;

// A mapping at `offset` from `host` or, if that is null, with room of its own. free() ends it. Null
// if memory runs out.
mapping_t *mapping_create(char *host, size_t offset, size_t bytes, bool writes_back);

void mappings_add(mapping_t **list, mapping_t *mapping);

// Takes the mapping at `pointer` out of the list. Null if there is none.
mapping_t *mappings_take(mapping_t **list, const void *pointer);

void mappings_free(mapping_t *list);

#endif  // TACTUS_UR_MAPPING_H_
