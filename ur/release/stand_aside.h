// What a plugin does under a UR loader that it cannot serve, so that the program runs as it would
// without Tactus. If the plugin hides an adapter of its own name, that one fills the loader's
// table. Otherwise the loader finds no device here.
#ifndef TACTUS_UR_RELEASE_STAND_ASIDE_H_
#define TACTUS_UR_RELEASE_STAND_ASIDE_H_

#include "release.h"

// Prints `reason`, unless one of the plugins has printed its own. `caller` is an address in the
// loader. Gives the hidden adapter's library, or null.
void *stand_aside(const char *reason, const void *caller);

// Answers the loader's call of `getter` for that slice. An old loader is one that asks for Global.
ur_result_t stand_aside_fill(void *hidden, const char *getter, slice_t slice, bool is_old,
                             ur_api_version_t version, entry_point_t *table);

// As urAdapterGet, for a loader that is to find none.
ur_result_t stand_aside_get_no_adapter(uint32_t capacity, ur_adapter_handle_t *out_adapters,
                                       uint32_t *out_count);

#endif  // TACTUS_UR_RELEASE_STAND_ASIDE_H_
