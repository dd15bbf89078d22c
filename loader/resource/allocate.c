#include "resource/allocate.h"

#include <unistd.h>

#include "resource/program.h"
#include "resource/reclaim.h"

#define MIB ((size_t)1 << 20)
#define LARGEST_CARVED_BYTES MIB
#define CARVED_SLAB_BYTES (2 * MIB)  // Also the page size of most GPUs.
#define LEAST_SLABS 32               // Of those, within a pool's limit.
// While this much freed memory is pending, or twice the request, a pool waits rather than grows.
#define PENDING_LIMIT_BYTES (128 * MIB)

static size_t round_up(size_t bytes, size_t step) {
  return (bytes + step - 1) / step * step;
}

// A driver that overcommits would accept more, and hang the machine later.
static uint64_t largest_allocation(const tac_pool_t *pool) {
  static _Atomic uint64_t host_bytes;
  if (pool->kind != TAC_MEMORY_HOST) {
    uint64_t bytes = pool->device->info.max_allocation_bytes;
    return bytes > 0 ? MIN(bytes, PTRDIFF_MAX) : PTRDIFF_MAX;
  }
  if (host_bytes == 0) {
    host_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  }
  return host_bytes;
}

// Where the driver migrates an allocation as a whole, a neighbour's use would move it.
static bool can_carve(const tac_pool_t *pool) {
  return pool->kind != TAC_MEMORY_SHARED || (pool->device->desc.flags & TAC_ADAPTER_SHARED_BY_PAGE);
}

tac_status_t request_check(request_t *request, tac_pool_t *pool, size_t bytes, size_t alignment) {
  tac_device_t *device = pool->device;
  if (bytes == 0) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "cannot allocate 0 bytes");
  if (alignment & (alignment - 1)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the alignment %zu is not a power of two", alignment);
  }
  size_t step = MAX(device->info.allocation_alignment, ARENA_GRANULE);
  alignment = MAX(alignment, step);
  uint64_t limit = largest_allocation(pool);
  if (bytes > limit || alignment - step > limit - bytes) {
    bool is_host = pool->kind == TAC_MEMORY_HOST;
    return FAIL(is_host ? TAC_ERROR_OUT_OF_HOST_MEMORY : TAC_ERROR_OUT_OF_DEVICE_MEMORY,
                "cannot allocate %zu bytes of memory: the largest allocation on %s is %llu bytes",
                bytes, is_host ? "the host" : device->info.id, (unsigned long long)limit);
  }
  size_t needed = round_up(bytes, step) + alignment - step;
  need_t need = {needed, needed <= LARGEST_CARVED_BYTES && can_carve(pool)};
  *request = (request_t){pool, {need, bytes}, alignment};
  return device_open(device);
}

// A little more than a whole block needs lets it serve a slightly larger request later. A pool with
// a limit wastes little of it.
static size_t slab_bytes_for(const request_t *request) {
  need_t need = request->demand.need;
  uint64_t limit = request->pool->max_bytes;
  if (need.is_carved) {
    size_t bytes = CARVED_SLAB_BYTES;
    while (bytes > limit / LEAST_SLABS) bytes /= 2;
    return MAX(bytes, need.bytes);
  }
  if (limit != UINT64_MAX) return need.bytes;
  size_t step = ARENA_GRANULE;
  while (step < CARVED_SLAB_BYTES && step * 16 <= need.bytes) step *= 2;
  size_t bytes = round_up(need.bytes, step);
  return bytes <= largest_allocation(request->pool) ? bytes : need.bytes;
}

typedef struct {
  patience_t patience;
  const request_t *request;
  ordering_t *ordering;
} search_t;

static block_t *take(const search_t *search) {
  const lane_t *lane = search->ordering ? search->ordering->lane : NULL;
  return pool_take(search->request->pool, search->request->demand, lane);
}

static block_t *borrow(const search_t *search) {
  if (!search->ordering || !search->ordering->can_follow) return NULL;
  return pool_borrow(search->request->pool, search->request->demand, &search->ordering->after);
}

// An allocation in a queue's order waits only for memory that would serve it.
static bool is_choked(const search_t *search, pending_t pending) {
  size_t limit = MAX(PENDING_LIMIT_BYTES, 2 * search->request->demand.need.bytes);
  if (pending.has_ready) return false;
  return pending.fitting_bytes >= limit || (!search->ordering && pending.retired_bytes >= limit);
}

static pending_t look(const search_t *search) {
  return pool_look_at_pending(search->request->pool, search->request->demand.need);
}

static bool has_room(const patience_t *patience) {
  const search_t *search = CONTAINER_OF(patience, search_t, patience);
  return !is_choked(search, look(search));
}

// For when no block is free: gives a pending one if too many are, else NULL.
static block_t *take_pending(const search_t *search) {
  tac_device_t *device = search->request->pool->device;
  pending_t pending = look(search);
  if (pending.fitting_bytes == 0 && !is_choked(search, pending)) return NULL;
  reclaim_hasten(device);
  if (!is_choked(search, pending)) return take(search);
  block_t *block = borrow(search);
  if (block) return block;
  reclaim_await(device, &search->patience);
  return take(search);
}

static bool is_out_of_memory(tac_status_t status) {
  return status == TAC_ERROR_OUT_OF_DEVICE_MEMORY || status == TAC_ERROR_OUT_OF_HOST_MEMORY;
}

// For when the pool cannot grow. Whatever can be had without waiting comes first.
static tac_status_t scrape(const search_t *search, block_t **out_block) {
  const request_t *request = search->request;
  tac_pool_t *pool = request->pool;
  size_t least = request->demand.need.bytes;
  size_t bytes = pool->max_bytes == UINT64_MAX ? least : slab_bytes_for(request);
  reclaim_hasten(pool->device);
  if ((*out_block = borrow(search))) return TAC_OK;
  (void)pool_shrink(pool, 0, NULL);
  tac_status_t status = pool_grow(pool, request->demand, bytes, out_block);
  if (!is_out_of_memory(status)) return status;

  if (look(search).pending_bytes > 0) reclaim_await(pool->device, NULL);
  if ((*out_block = take(search))) return TAC_OK;
  tac_pool_info_t info = pool_describe(pool);
  if (info.reserved_bytes + least > pool->max_bytes) {
    (void)pool_shrink(pool, 0, NULL);
  } else {
    bytes = least;
    reclaim_everything(pool->device);
    program_destroy_unused(pool->device);
  }
  return pool_grow(pool, request->demand, bytes, out_block);
}

tac_status_t allocate_block(const request_t *request, ordering_t *ordering, block_t **out_block) {
  search_t search = {{has_room}, request, ordering};
  *out_block = take(&search);
  if (UNLIKELY(!*out_block)) *out_block = take_pending(&search);
  if (*out_block) return TAC_OK;
  tac_status_t status =
      pool_grow(request->pool, request->demand, slab_bytes_for(request), out_block);
  return is_out_of_memory(status) ? scrape(&search, out_block) : status;
}

void *allocate_publish(block_t *block, const request_t *request, const void *keeper) {
  const tac_pool_t *pool = request->pool;
  char *base = block->start + -(uintptr_t)block->start % request->alignment;
  block->entry =
      (registered_t){.info = {.kind = pool->kind, pool->device, base, request->demand.used_bytes},
                     .role = ROLE_ALLOCATION,
                     .keeper = keeper};
  (void)registry_add(&block->entry);  // It overlaps nothing, since its slab does not.
  return base;
}

// Else it would slow whoever gets the memory next.
static void take_back_advice(const tac_memory_info_t *info) {
  if (!process_begin_housekeeping()) return;
  (void)info->device->adapter->memory_advise(info->device->native, info->base, info->bytes,
                                             TAC_ADVICE_DEFAULT);
  process_end_housekeeping();
}

tac_status_t allocate_claim(void *pointer, const tac_device_t *device, const void *keeper,
                            block_t **out_block) {
  registered_t *entry = NULL;
  TRY(registry_claim(pointer, device, keeper, &entry));
  if (UNLIKELY(entry->is_advised)) take_back_advice(&entry->info);
  *out_block = CONTAINER_OF(entry, block_t, entry);
  return TAC_OK;
}
