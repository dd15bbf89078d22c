// What the SYCL compiler says about a program beside its image, in entries named `<symbol>@<tag>`.
#ifndef TACTUS_UR_METADATA_H_
#define TACTUS_UR_METADATA_H_

#include "api.h"

// What a kernel's source demands of its work-groups. Zeros where it demands nothing.
typedef struct group_limits_t {
  uint32_t required_size[3];
  uint32_t max_size[3];
  uint32_t max_linear_size;
  uint32_t required_sub_group_size;
} group_limits_t;

// Zero it to start. It owns copies of all that it is given.
typedef struct metadata_t {
  void *tree;  // of tsearch()
  bool has_globals;
} metadata_t;

// Adds one entry, or ignores it if its tag is unknown. Gives INVALID_VALUE if it is malformed, or
// OUT_OF_HOST_MEMORY, and reports nothing.
ur_result_t metadata_add(metadata_t *metadata, const ur_program_metadata_t *item);

// Adds all entries of `other`. False if memory runs out.
bool metadata_merge(metadata_t *metadata, const metadata_t *other);

void metadata_free(metadata_t *metadata);

group_limits_t metadata_group_limits(const metadata_t *metadata, const char *kernel);

bool metadata_has_global(const metadata_t *metadata, const char *id);
// The image's symbol for the device global `id`, which is `id` itself unless an entry maps it.
const char *metadata_global_symbol(const metadata_t *metadata, const char *id);

// Notes that other images have a copy of the device global `id`. False if memory runs out.
bool metadata_mark_scattered(metadata_t *metadata, const char *id);
bool metadata_is_scattered(const metadata_t *metadata, const char *id);

#endif  // TACTUS_UR_METADATA_H_
