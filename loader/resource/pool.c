#include "resource/pool.h"

#include <inttypes.h>
#include <stdlib.h>

#define MIB ((uint64_t)1 << 20)
// By default a pool keeps this share of its device's memory, up to enough for one allocation of
// 256 MiB beside smaller ones.
#define KEEP_DIVISOR 16
#define MOST_KEPT_BYTES (320 * MIB)
// Closing an epoch costs a marker on each busy lane, so small blocks share one.
#define EPOCH_BYTES MIB

typedef struct {
  pthread_mutex_t
      lock;  // The pool lock. Guards the rest, and the pools. No other is taken under it.
  tac_pool_t *first;
  tac_pool_t *_Atomic own[TAC_MEMORY_SHARED + 1];
  uint64_t closed_epoch, passed_epoch;  // The open one is the next after the closed.
  size_t open_bytes;                    // Retired in the open one.
} pools_t;

DEFINE_DEVICE_PART(pools_of, pools_t, DEVICE_PART_MEMORY)

static pools_t *lock_pools(tac_device_t *device) {
  pools_t *pools = pools_of(device);
  pthread_mutex_lock(&pools->lock);
  return pools;
}

static void unlock_pools(pools_t *pools) {
  pthread_mutex_unlock(&pools->lock);
}

// ---- Lifetime ----

tac_status_t pool_check_kind(const tac_device_t *device, tac_memory_kind_t kind) {
  switch (kind) {
  case TAC_MEMORY_DEVICE:
    return TAC_OK;
  case TAC_MEMORY_HOST:
    return device_require(device, device_has(device, TAC_CAP_HOST_MEMORY), "host memory");
  case TAC_MEMORY_SHARED:
    return device_require(device, device_has(device, TAC_CAP_SHARED_MEMORY), "shared memory");
  default:
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a kind of memory to allocate", (int)kind);
  }
}

static uint64_t keep_or_default(const tac_device_t *device, uint64_t keep_bytes) {
  if (keep_bytes > 0) return keep_bytes;
  uint64_t share = device->info.memory_bytes / KEEP_DIVISOR;
  return share > 0 ? MIN(share, MOST_KEPT_BYTES) : MOST_KEPT_BYTES;
}

tac_status_t pool_create(tac_device_t *device, tac_memory_kind_t kind, uint64_t max_bytes,
                         uint64_t keep_bytes, tac_pool_t **out_pool) {
  TRY(pool_check_kind(device, kind));
  tac_pool_t *pool = calloc(1, sizeof *pool);
  if (!pool) return OUT_OF_MEMORY("a pool");
  handle_init(&pool->handle, HANDLE_POOL, REF_INTERNAL);
  pool->device = device;
  pool->kind = kind;
  pool->max_bytes = max_bytes > 0 ? max_bytes : UINT64_MAX;
  pool->keep_bytes = keep_or_default(device, keep_bytes);
  pools_t *pools = lock_pools(device);
  pool->next = pools->first;
  pools->first = pool;
  unlock_pools(pools);
  *out_pool = pool;
  return TAC_OK;
}

tac_status_t pool_get_own(tac_device_t *device, tac_memory_kind_t kind, tac_pool_t **out_pool) {
  TRY(pool_check_kind(device, kind));
  tac_pool_t *_Atomic *own = &pools_of(device)->own[kind];
  if (UNLIKELY(!*own)) {
    tac_pool_t *made = NULL;
    TRY(pool_create(device, kind, 0, 0, &made));
    if (!atomic_compare_exchange_strong(own, &(tac_pool_t *){NULL}, made)) pool_unref(made);
  }
  *out_pool = *own;
  return TAC_OK;
}

// Under the lock, so that a pool that is found in the list can be given a reference.
void pool_unref(tac_pool_t *pool) {
  pools_t *pools = lock_pools(pool->device);
  if (handle_unref(&pool->handle, REF_INTERNAL)) {
    tac_pool_t **link = &pools->first;
    while (*link != pool) link = &(*link)->next;
    *link = pool->next;
    pool->handle.kind = HANDLE_RELEASED;
    free(pool);
  }
  unlock_pools(pools);
}

void pool_set_keep_bytes(tac_pool_t *pool, uint64_t keep_bytes) {
  pools_t *pools = lock_pools(pool->device);
  pool->keep_bytes = keep_or_default(pool->device, keep_bytes);
  unlock_pools(pools);
}

void pool_keep_nothing(tac_pool_t *pool) {
  pools_t *pools = lock_pools(pool->device);
  if (pools->own[pool->kind] != pool) pool->keep_bytes = 0;
  unlock_pools(pools);
}

tac_pool_info_t pool_describe(tac_pool_t *pool) {
  pools_t *pools = lock_pools(pool->device);
  tac_pool_info_t info = {.kind = pool->kind,
                          .device = pool->device,
                          .max_bytes = pool->max_bytes == UINT64_MAX ? 0 : pool->max_bytes,
                          .keep_bytes = pool->keep_bytes,
                          .reserved_bytes = pool->reserved_bytes,
                          .used_bytes = pool->used_bytes,
                          .peak_reserved_bytes = pool->peak_reserved_bytes,
                          .peak_used_bytes = pool->peak_used_bytes};
  unlock_pools(pools);
  return info;
}

// ---- Blocks ----

static bool has_passed(const pools_t *pools, const block_t *block) {
  tenure_t tenure = block->tenure;
  if (tenure.shelf == SHELF_RETIRED) return pools->passed_epoch >= tenure.mark;
  return lane_has_passed((const lane_t *)tenure.shelf, tenure.mark) ||
         block->slab->pool->device->is_lost;
}

// Moves the pending blocks whose work has ended to the ready shelf.
static void collect(const pools_t *pools, arena_t *arena) {
  uintptr_t done = SHELF_READY;
  for (block_t *block; (block = arena_oldest_after(arena, done));) {
    if (has_passed(pools, block)) {
      arena_take(arena, block);
      arena_put(arena, block, (tenure_t){0});
    } else {
      done = block->tenure.shelf;
    }
  }
}

static void count_as_used(tac_pool_t *pool, block_t *block, demand_t demand) {
  arena_shorten(&pool->arena, block, demand.need);
  block->used_bytes = demand.used_bytes;
  pool->used_bytes += demand.used_bytes;
  pool->peak_used_bytes = MAX(pool->peak_used_bytes, pool->used_bytes);
}

block_t *pool_take(tac_pool_t *pool, demand_t demand, const lane_t *lane) {
  arena_t *arena = &pool->arena;
  pools_t *pools = lock_pools(pool->device);
  block_t *block = lane ? arena_find(arena, (uintptr_t)lane, demand.need) : NULL;
  if (!block) block = arena_find(arena, SHELF_READY, demand.need);
  if (!block) {
    collect(pools, arena);
    block = arena_find(arena, SHELF_READY, demand.need);
  }
  if (block) {
    arena_take(arena, block);
    count_as_used(pool, block, demand);
  }
  unlock_pools(pools);
  return block;
}

// A lane that holds commands back may be waiting for the very caller.
static block_t *find_to_borrow(const arena_t *arena, need_t need) {
  for (const block_t *oldest = arena_oldest_after(arena, SHELF_RETIRED); oldest;
       oldest = arena_oldest_after(arena, oldest->tenure.shelf)) {
    const lane_t *lane = (const lane_t *)oldest->tenure.shelf;
    block_t *block = lane->ring.held == 0 ? arena_find(arena, oldest->tenure.shelf, need) : NULL;
    if (block) return block;
  }
  return NULL;
}

block_t *pool_borrow(tac_pool_t *pool, demand_t demand, tac_event_t **out_after) {
  pools_t *pools = lock_pools(pool->device);
  block_t *block = find_to_borrow(&pool->arena, demand.need);
  if (block) {
    arena_take(&pool->arena, block);
    count_as_used(pool, block, demand);
  }
  unlock_pools(pools);
  if (!block) return NULL;
  lane_t *lane = (lane_t *)block->tenure.shelf;
  tac_event_t *last = ring_ref_last(&lane->ring);
  if (last && last->place.sequence >= block->tenure.mark && event_state(last) >= EVENT_SUBMITTED) {
    *out_after = last;
    return block;
  }
  event_unref(last);
  if (lane_has_passed(lane, block->tenure.mark)) return block;
  (void)pool_put(block, block->tenure);
  return NULL;
}

static bool has_surplus(const tac_pool_t *pool) {
  return pool->arena.idle_bytes + pool->arena.pending_bytes > pool->keep_bytes;
}

static bool put_back(block_t *block, tenure_t tenure) {
  tac_pool_t *pool = block->slab->pool;
  pool->used_bytes -= block->used_bytes;
  arena_put(&pool->arena, block, tenure);
  return has_surplus(pool);
}

bool pool_put(block_t *block, tenure_t tenure) {
  pools_t *pools = lock_pools(block->slab->pool->device);
  bool is_over = put_back(block, tenure);
  unlock_pools(pools);
  return is_over;
}

pending_t pool_look_at_pending(tac_pool_t *pool, need_t need) {
  arena_t *arena = &pool->arena;
  pools_t *pools = lock_pools(pool->device);
  collect(pools, arena);
  pending_t pending = {.pending_bytes = arena->pending_bytes,
                       .retired_bytes = arena->retired_bytes,
                       .has_ready = arena_find(arena, SHELF_READY, need) != NULL};
  for (const block_t *oldest = arena_oldest_after(arena, SHELF_READY); oldest;
       oldest = arena_oldest_after(arena, oldest->tenure.shelf)) {
    for (const block_t *block = arena_find(arena, oldest->tenure.shelf, need); block;
         block = arena_find_next(arena, block, need)) {
      pending.fitting_bytes += block->bytes;
    }
  }
  unlock_pools(pools);
  return pending;
}

// ---- Epochs ----

retirement_t pool_retire(block_t *block) {
  pools_t *pools = lock_pools(block->slab->pool->device);
  pools->open_bytes += block->bytes;
  retirement_t retirement = {.is_due = pools->open_bytes >= EPOCH_BYTES};
  retirement.has_surplus = put_back(block, (tenure_t){SHELF_RETIRED, pools->closed_epoch + 1});
  unlock_pools(pools);
  return retirement;
}

uint64_t pools_close_epoch(tac_device_t *device) {
  pools_t *pools = lock_pools(device);
  if (pools->open_bytes > 0) pools->closed_epoch++;
  pools->open_bytes = 0;
  uint64_t epoch = pools->closed_epoch > pools->passed_epoch ? pools->closed_epoch : 0;
  unlock_pools(pools);
  return epoch;
}

void pools_pass_epoch(tac_device_t *device, uint64_t epoch) {
  pools_t *pools = lock_pools(device);
  pools->passed_epoch = MAX(pools->passed_epoch, epoch);
  unlock_pools(pools);
}

// ---- Slabs ----

static tac_status_t fetch_slab(slab_t *slab, size_t bytes) {
  tac_pool_t *pool = slab->pool;
  tac_device_t *device = pool->device;
  size_t natural = MAX(device->info.allocation_alignment, 1);
  size_t padding = natural < ARENA_GRANULE ? ARENA_GRANULE - natural : 0;
  TRY(device_note(
      device, device->adapter->memory_allocate(device->native, pool->kind, bytes + padding, natural,
                                               &slab->native)));
  char *base = (char *)slab->native + (padding ? -(uintptr_t)slab->native % ARENA_GRANULE : 0);
  slab->entry =
      (registered_t){.info = {.kind = pool->kind, device, base, bytes}, .role = ROLE_SLAB};
  tac_status_t status = registry_add(&slab->entry);
  if (status != TAC_OK)
    (void)device->adapter->memory_free(device->native, pool->kind, slab->native);
  return status;
}

static tac_status_t make_slab(tac_pool_t *pool, need_t need, size_t bytes, block_t **out_block) {
  slab_t *slab = malloc(sizeof *slab);
  block_t *block = calloc(1, sizeof *block);
  if (slab) *slab = (slab_t){.pool = pool, .is_carved = need.is_carved};
  tac_status_t status = TAC_OK;
  if (!slab || !block) status = OUT_OF_MEMORY("an allocation's record");
  if (status == TAC_OK) status = fetch_slab(slab, bytes);
  if (status != TAC_OK) {
    free(slab);
    free(block);
    return status;
  }
  arena_adopt(block, slab);
  handle_ref(&pool->handle, REF_INTERNAL);
  *out_block = block;
  return TAC_OK;
}

tac_status_t pool_grow(tac_pool_t *pool, demand_t demand, size_t slab_bytes, block_t **out_block) {
  pools_t *pools = lock_pools(pool->device);
  uint64_t room = (pool->max_bytes - pool->reserved_bytes) / ARENA_GRANULE * ARENA_GRANULE;
  uint64_t used_bytes = pool->used_bytes;
  size_t bytes = MIN(slab_bytes, room);
  if (bytes >= demand.need.bytes) pool->reserved_bytes += bytes;
  unlock_pools(pools);
  if (bytes < demand.need.bytes) {
    return FAIL(pool->kind == TAC_MEMORY_HOST ? TAC_ERROR_OUT_OF_HOST_MEMORY
                                              : TAC_ERROR_OUT_OF_DEVICE_MEMORY,
                "cannot allocate %zu bytes: the pool's limit is %" PRIu64 ", and %" PRIu64
                " are in use",
                demand.used_bytes, pool->max_bytes, used_bytes);
  }
  tac_status_t status = make_slab(pool, demand.need, bytes, out_block);
  lock_pools(pool->device);
  if (status == TAC_OK) {
    pool->peak_reserved_bytes = MAX(pool->peak_reserved_bytes, pool->reserved_bytes);
    count_as_used(pool, *out_block, demand);
  } else {
    pool->reserved_bytes -= bytes;
  }
  unlock_pools(pools);
  return status;
}

// `block` is taken, and all of its slab. If the driver refuses it, it is idle again.
static tac_status_t give_back(tac_pool_t *pool, block_t *block) {
  tac_device_t *device = pool->device;
  slab_t *slab = block->slab;
  registry_remove(&slab->entry);  // First: once the driver has the address, others may get it.
  tac_status_t status =
      device_note(device, device->adapter->memory_free(device->native, pool->kind, slab->native));
  if (device->is_lost) status = TAC_OK;
  bool is_kept = status != TAC_OK && registry_add(&slab->entry) == TAC_OK;
  pools_t *pools = lock_pools(device);
  if (is_kept) {
    arena_put(&pool->arena, block, (tenure_t){0});
  } else {
    pool->reserved_bytes -= block->bytes;
    (void)handle_unref(&pool->handle, REF_INTERNAL);  // The caller has another.
    free(slab);
    free(block);
  }
  unlock_pools(pools);
  return status;
}

// Whether more than `keep_bytes` is idle. If so, and `out_block` is not NULL, takes a slab.
static bool find_idle(tac_pool_t *pool, uint64_t keep_bytes, block_t **out_block) {
  pools_t *pools = lock_pools(pool->device);
  collect(pools, &pool->arena);
  bool has_more = pool->arena.idle_bytes > keep_bytes;
  if (has_more && out_block) {
    *out_block = arena_least_missed(&pool->arena, keep_bytes);
    arena_take(&pool->arena, *out_block);
  }
  unlock_pools(pools);
  return has_more;
}

tac_status_t pool_shrink(tac_pool_t *pool, uint64_t keep_bytes, pool_permit_t may) {
  if (!process_begin_housekeeping()) return TAC_OK;
  tac_status_t status = TAC_OK;
  block_t *block = NULL;
  while (status == TAC_OK && (!may || (find_idle(pool, keep_bytes, NULL) && may(pool))) &&
         find_idle(pool, keep_bytes, &block)) {
    status = give_back(pool, block);
  }
  process_end_housekeeping();
  return status;
}

// The pool after `pool`, or the first, with a reference. Drops that to `pool`.
static tac_pool_t *step(tac_device_t *device, tac_pool_t *pool) {
  pools_t *pools = lock_pools(device);
  tac_pool_t *next = pool ? pool->next : pools->first;
  if (next) handle_ref(&next->handle, REF_INTERNAL);
  unlock_pools(pools);
  if (pool) pool_unref(pool);
  return next;
}

tac_status_t pools_shrink(tac_device_t *device, pool_permit_t may) {
  tac_status_t status = TAC_OK;
  for (tac_pool_t *pool = step(device, NULL); pool; pool = step(device, pool)) {
    if (status == TAC_OK) status = pool_shrink(pool, may ? pool_describe(pool).keep_bytes : 0, may);
  }
  return status;
}

static bool has_pending(const tac_pool_t *pool) {
  return pool->arena.pending_bytes > 0;
}

static bool holds_for_any(tac_device_t *device, bool (*holds)(const tac_pool_t *pool)) {
  pools_t *pools = lock_pools(device);
  tac_pool_t *pool = pools->first;
  for (; pool; pool = pool->next) {
    collect(pools, &pool->arena);
    if (holds(pool)) break;
  }
  unlock_pools(pools);
  return pool != NULL;
}

bool pools_have_pending(tac_device_t *device) {
  return holds_for_any(device, has_pending);
}

bool pools_have_surplus(tac_device_t *device) {
  return holds_for_any(device, has_surplus);
}
