// All the memory that the plugin allocates on one platform, for USM and for buffers.
//
// Small allocations are blocks of a slab. A freed block is not handed out again until the work that
// was enqueued before the free has ended, on every device of the platform. Thread-safe.
#ifndef TACTUS_UR_POOL_H_
#define TACTUS_UR_POOL_H_

#include "api.h"

#define POOL_ALIGNMENT 256U  // the least that any allocation has

typedef struct pool_t pool_t;

// A pool lives as long as the process. Null if memory runs out.
pool_t *pool_create(ur_platform_handle_t platform, uint32_t max_device_count);

// `bytes` is not 0; `alignment` is 0 or a power of two. Waits only when memory has run out.
ur_result_t pool_allocate(pool_t *pool, ur_device_handle_t device, tac_memory_kind_t kind,
                          size_t bytes, size_t alignment, void **out_pointer);

// With `may_wait`, an allocation too large for a slab is back with the driver on return. Nothing
// else waits. Fails unless `pointer` is the start of a live allocation.
ur_result_t pool_free(pool_t *pool, void *pointer, bool may_wait);

typedef struct allocation_t {
  tac_memory_kind_t kind;
  ur_device_handle_t device;
  char *base;
  size_t bytes;
} allocation_t;

// The live allocation that holds `pointer`, or TAC_MEMORY_UNKNOWN and zeros.
allocation_t pool_find(pool_t *pool, const void *pointer);

// Fails if the range starts in an allocation and runs past its end. Tactus knows only the slab.
ur_result_t pool_check_range(pool_t *pool, const void *pointer, size_t bytes);

#endif  // TACTUS_UR_POOL_H_
