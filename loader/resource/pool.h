// Pools: the memory that Tactus has from a device's driver. All allocations come from one.
//
//   arena.c     how a pool's memory is divided
//   pool.c      a device's pools, their lock and their books; getting and giving back slabs
//   reclaim.c   freeing, finding out when freed memory is unused, and giving back the surplus
//   allocate.c  choosing between free memory, new memory and waiting
//
// Hold no lock when you call these.
#ifndef TACTUS_LOADER_RESOURCE_POOL_H_
#define TACTUS_LOADER_RESOURCE_POOL_H_

#include "engine/lane.h"
#include "resource/arena.h"

struct tac_pool {
  handle_t handle;  // The internal references keep it while it is used without the lock.
  tac_device_t *device;
  tac_memory_kind_t kind;
  uint64_t max_bytes;  // UINT64_MAX for no limit.

  // Under its device's pool lock.
  tac_pool_t *next;
  arena_t arena;
  uint64_t keep_bytes;
  uint64_t reserved_bytes, peak_reserved_bytes;  // A slab counts before the driver is asked.
  uint64_t used_bytes, peak_used_bytes;
};

// ---- Lifetime ----

tac_status_t pool_check_kind(const tac_device_t *device, tac_memory_kind_t kind);
tac_status_t pool_create(tac_device_t *device, tac_memory_kind_t kind, uint64_t max_bytes,
                         uint64_t keep_bytes, tac_pool_t **out_pool);
// It lasts as long as the process.
tac_status_t pool_get_own(tac_device_t *device, tac_memory_kind_t kind, tac_pool_t **out_pool);
// Drops an internal reference. Each slab has one.
void pool_unref(tac_pool_t *pool);

// 0 is the default.
void pool_set_keep_bytes(tac_pool_t *pool, uint64_t keep_bytes);
// For a pool that no caller has any more.
void pool_keep_nothing(tac_pool_t *pool);
tac_pool_info_t pool_describe(tac_pool_t *pool);

// ---- Blocks. A taken one counts `used_bytes` as used, and keeps its pool alive. ----

typedef struct {
  need_t need;
  size_t used_bytes;
} demand_t;

// A free block that is ready, or that `lane` may use in its order; or NULL. `lane` is optional.
block_t *pool_take(tac_pool_t *pool, demand_t demand, const lane_t *lane);

// A block that was freed in another lane's order, and an event of that lane, with a reference,
// after which it may be used; or NULL. That lane needs a record after the free.
block_t *pool_borrow(tac_pool_t *pool, demand_t demand, tac_event_t **out_after);

// A block of a new slab of `slab_bytes`, or of fewer if the pool's limit asks for that.
tac_status_t pool_grow(tac_pool_t *pool, demand_t demand, size_t slab_bytes, block_t **out_block);

// Returns whether the pool now has a surplus: more free memory than it is to keep.
bool pool_put(block_t *block, tenure_t tenure);

typedef struct {
  size_t pending_bytes;  // Free, but work may still use it.
  size_t retired_bytes;  // Of that, what any work of the platform may.
  size_t fitting_bytes;  // Of the first, what would serve the need.
  bool has_ready;        // A block that serves it is ready.
} pending_t;

pending_t pool_look_at_pending(tac_pool_t *pool, need_t need);

// ---- Retired blocks are marked with their device's epoch. ----

typedef struct {
  bool has_surplus;
  bool is_due;  // Enough has been retired in this epoch for it to be closed.
} retirement_t;

retirement_t pool_retire(block_t *block);
// Gives the epoch that has just been closed, or 0 if nothing that is retired is still pending.
uint64_t pools_close_epoch(tac_device_t *device);
// The platform's work from before that epoch was closed has ended.
void pools_pass_epoch(tac_device_t *device, uint64_t epoch);

// ---- Giving slabs back. The driver may wait for running kernels, and stall launches. ----

bool pools_have_pending(tac_device_t *device);
bool pools_have_surplus(tac_device_t *device);

// Gives back idle slabs until at most `keep_bytes` of them are left, but each only if `may` is NULL
// or agrees.
typedef bool (*pool_permit_t)(const tac_pool_t *pool);
tac_status_t pool_shrink(tac_pool_t *pool, uint64_t keep_bytes, pool_permit_t may);
// The same for all the device's pools: down to their own bounds with `may`, else to nothing.
tac_status_t pools_shrink(tac_device_t *device, pool_permit_t may);

#endif  // TACTUS_LOADER_RESOURCE_POOL_H_
