// The two APIs that a plugin stands between, and what all of its handles share.
//
// Entry points are defined under their ur_api.h names, hidden, and release/ puts them into the
// loader's tables. As in any UR adapter, null handles and pointers and out-of-range enumerators are
// left to the loader's validation layer; sizes, bounds and states are checked here.
#ifndef TACTUS_UR_API_H_
#define TACTUS_UR_API_H_

#include <stdatomic.h>
#include <stdbool.h>

#include <tactus/tactus.h>

#define UR_APIEXPORT __attribute__((visibility("hidden")))
#include <ur_api.h>

#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// The first member of every handle. With several adapters loaded, the UR loader dispatches through
// `table`.
typedef struct handle_t {
  const void *table;
  atomic_uint references;
} handle_t;

// The entry points in the order of the UR loader's release. release/getters.c fills it.
typedef void (*entry_point_t)(void);
extern entry_point_t release_table[];

static inline void handle_init(handle_t *handle) {
  handle->table = release_table;
  atomic_init(&handle->references, 1);
}

static inline ur_result_t handle_retain(handle_t *handle) {
  atomic_fetch_add_explicit(&handle->references, 1, memory_order_relaxed);
  return UR_RESULT_SUCCESS;
}

// True if that was the last reference.
static inline bool handle_release(handle_t *handle) {
  return atomic_fetch_sub_explicit(&handle->references, 1, memory_order_acq_rel) == 1;
}

#endif  // TACTUS_UR_API_H_
