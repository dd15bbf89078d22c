// A block goes round: free, live, retired (freed, but earlier work may use it), fenced (markers
// have been set behind that work), free. One set of markers is out at a time, for many blocks.
#include "pool.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "device.h"
#include "platform.h"
#include "report.h"

#define CLASS_COUNT 13  // blocks of 256 B, 512 B, ... 1 MiB
#define MAX_BLOCK_BYTES ((size_t)POOL_ALIGNMENT << (CLASS_COUNT - 1))
#define MIN_SLAB_BYTES ((size_t)64 << 10)
#define MAX_SLAB_BYTES ((size_t)2 << 20)
#define BLOCKS_PER_SLAB 32
#define MAX_IDLE_BYTES ((size_t)32 << 20)  // of slabs with no block in use; more are given back
#define FENCE_BYTES MAX_BLOCK_BYTES        // so much retired memory is fenced unasked

typedef struct slab_t slab_t;
typedef LIST_HEAD(, slab_t) slab_list_t;

typedef struct block_t {
  struct block_t *next;  // among the free, retired or fenced
  slab_t *slab;
  size_t live_bytes;  // as asked for; 0 unless live
} block_t;

// One allocation of Tactus.
struct slab_t {
  LIST_ENTRY(slab_t) link;  // in its bin while it has a free block, or among the surplus
  slab_list_t *bin;         // null if it is one large allocation
  ur_device_handle_t device;
  tac_memory_kind_t kind;
  char *base;
  size_t bytes, block_bytes;
  size_t used_count;  // blocks that are not free
  block_t *free_blocks;
  block_t blocks[];
};

typedef struct device_bins_t {
  slab_list_t bins[TAC_MEMORY_SHARED][CLASS_COUNT];  // by kind - 1
  tac_event_t *marker;                               // behind the fenced blocks' work, or null
} device_bins_t;

struct pool_t {
  ur_platform_handle_t platform;
  pthread_mutex_t surplus_lock;  // held while slabs go back to Tactus; taken before `lock`
  // Guards the rest, and the slabs. Under it only fence() can wait: for an enqueue on a full queue.
  pthread_mutex_t lock;
  void *slabs;  // a search tree by address
  block_t *retired, *fenced;
  size_t retired_bytes, idle_bytes;
  slab_list_t surplus;  // out of the tree, and yet to be freed
  device_bins_t devices[];
};

// In the child of a fork no pool is touched: a thread that is gone may have held its lock.
static bool is_forked;

static void on_fork_in_child(void) {
  is_forked = true;
}

pool_t *pool_create(ur_platform_handle_t platform, uint32_t max_device_count) {
  if (pthread_atfork(NULL, NULL, on_fork_in_child) != 0) return NULL;
  pool_t *pool = calloc(1, sizeof *pool + max_device_count * sizeof *pool->devices);
  if (!pool) return NULL;
  pool->platform = platform;
  pthread_mutex_init(&pool->surplus_lock, NULL);
  pthread_mutex_init(&pool->lock, NULL);
  return pool;
}

// Slabs that overlap are equal, so a slab of one byte finds the one around it.
static int compare_slabs(const void *left_slab, const void *right_slab) {
  const slab_t *left = left_slab;
  const slab_t *right = right_slab;
  uintptr_t left_base = (uintptr_t)left->base;
  uintptr_t right_base = (uintptr_t)right->base;
  if (left_base < right_base) return right_base - left_base < left->bytes ? 0 : -1;
  return left_base - right_base < right->bytes ? 0 : 1;
}

static char *block_address(const block_t *block) {
  return block->slab->base + (size_t)(block - block->slab->blocks) * block->slab->block_bytes;
}

static block_t *find_live_block(pool_t *pool, const void *pointer) {
  slab_t key = {.base = (char *)pointer, .bytes = 1};
  slab_t **found = tfind(&key, &pool->slabs, compare_slabs);
  if (!found) return NULL;
  size_t offset = (size_t)(key.base - (*found)->base);
  block_t *block = &(*found)->blocks[offset / (*found)->block_bytes];
  return offset % (*found)->block_bytes < block->live_bytes ? block : NULL;
}

// `slab` is idle.
static void make_surplus(pool_t *pool, slab_t *slab) {
  if (slab->bin) LIST_REMOVE(slab, link);
  pool->idle_bytes -= slab->bytes;
  tdelete(slab, &pool->slabs, compare_slabs);
  LIST_INSERT_HEAD(&pool->surplus, slab, link);
}

static void push_free_block(block_t *block) {
  slab_t *slab = block->slab;
  if (slab->bin && !slab->free_blocks) LIST_INSERT_HEAD(slab->bin, slab, link);
  block->next = slab->free_blocks;
  slab->free_blocks = block;
}

static void *take_block(pool_t *pool, slab_t *slab, size_t bytes) {
  block_t *block = slab->free_blocks;
  slab->free_blocks = block->next;
  if (slab->bin && !slab->free_blocks) LIST_REMOVE(slab, link);
  if (slab->used_count++ == 0) pool->idle_bytes -= slab->bytes;
  block->live_bytes = bytes;
  return block_address(block);
}

static void drop_markers(pool_t *pool) {
  for (uint32_t i = 0; i < pool->platform->device_count; i++) {
    tac_event_release(pool->devices[i].marker);
    pool->devices[i].marker = NULL;
  }
}

// Frees the fenced blocks if their work has ended.
static void collect(pool_t *pool) {
  for (uint32_t i = 0; i < pool->platform->device_count; i++) {
    tac_event_t *marker = pool->devices[i].marker;
    if (marker && tac_event_query(marker) == TAC_NOT_READY) return;
  }
  drop_markers(pool);
  while (pool->fenced) {
    block_t *block = pool->fenced;
    slab_t *slab = block->slab;
    pool->fenced = block->next;
    push_free_block(block);
    if (--slab->used_count) continue;
    pool->idle_bytes += slab->bytes;
    if (!slab->bin || pool->idle_bytes > MAX_IDLE_BYTES) make_surplus(pool, slab);
  }
}

static void on_marker(tac_event_t *marker, tac_status_t result, void *user_data);

// Sets markers behind the retired blocks, unless earlier ones are still out. Each calls back, and
// there is at least one, so what collect() makes surplus is always freed.
static void fence(pool_t *pool) {
  if (pool->fenced || !pool->retired) return;
  for (uint32_t i = 0; i < pool->platform->device_count; i++) {
    ur_device_handle_t device = pool->platform->devices[i];
    if (!device->has_had_queue && device != pool->retired->slab->device) continue;
    tac_status_t status = tac_device_marker(device->tactus, &pool->devices[i].marker);
    if (status == TAC_OK) status = tac_event_on_complete(pool->devices[i].marker, on_marker, pool);
    if (status != TAC_OK && status != TAC_ERROR_DEVICE_LOST) {
      drop_markers(pool);
      return;
    }
  }
  pool->fenced = pool->retired;
  pool->retired = NULL;
  pool->retired_bytes = 0;
}

// Waits for the device, except in a callback of Tactus. Needs `surplus_lock` alone.
static void free_surplus(pool_t *pool) {
  pthread_mutex_lock(&pool->lock);
  slab_t *slab = LIST_FIRST(&pool->surplus);
  LIST_INIT(&pool->surplus);
  pthread_mutex_unlock(&pool->lock);
  while (slab) {
    slab_t *next = LIST_NEXT(slab, link);
    tac_memory_free(slab->base);
    free(slab);
    slab = next;
  }
}

static void on_marker(UNUSED tac_event_t *marker, UNUSED tac_status_t result, void *user_data) {
  pool_t *pool = user_data;
  pthread_mutex_lock(&pool->surplus_lock);
  pthread_mutex_lock(&pool->lock);
  collect(pool);
  if (pool->retired_bytes >= FENCE_BYTES) fence(pool);
  pthread_mutex_unlock(&pool->lock);
  free_surplus(pool);
  pthread_mutex_unlock(&pool->surplus_lock);
}

static void make_idle_slabs_surplus(pool_t *pool, device_bins_t *device) {
  for (size_t kind = 0; kind < COUNT_OF(device->bins); kind++) {
    for (size_t size_class = 0; size_class < CLASS_COUNT; size_class++) {
      slab_t *next;
      for (slab_t *slab = LIST_FIRST(&device->bins[kind][size_class]); slab; slab = next) {
        next = LIST_NEXT(slab, link);
        if (slab->used_count == 0) make_surplus(pool, slab);
      }
    }
  }
}

// Needs the lock, and lets go of it while it waits.
static void wait_for_markers(pool_t *pool) {
  for (uint32_t i = 0; i < pool->platform->device_count; i++) {
    tac_event_t *marker = pool->devices[i].marker;
    if (!marker) continue;
    tac_event_retain(marker);
    pthread_mutex_unlock(&pool->lock);
    tac_event_wait(1, &marker, TAC_WAIT_FOREVER);
    tac_event_release(marker);
    pthread_mutex_lock(&pool->lock);
  }
}

// Waits until everything that has been freed is back with the driver.
static void trim(pool_t *pool, ur_device_handle_t device) {
  pthread_mutex_lock(&pool->lock);
  // The first round ends the markers that are out, the second those of the retired blocks.
  for (int round = 0; round < 2; round++) {
    fence(pool);
    wait_for_markers(pool);
    collect(pool);
  }
  for (uint32_t i = 0; i < pool->platform->device_count; i++) {
    make_idle_slabs_surplus(pool, &pool->devices[i]);
  }
  pthread_mutex_unlock(&pool->lock);
  pthread_mutex_lock(&pool->surplus_lock);
  free_surplus(pool);
  pthread_mutex_unlock(&pool->surplus_lock);
  tac_device_trim(device->tactus);
}

// Allocates a slab like `shape`, and its first block.
static ur_result_t allocate_from_new_slab(pool_t *pool, const slab_t *shape, size_t alignment,
                                          size_t bytes, void **out_pointer) {
  size_t block_count = shape->bytes / shape->block_bytes;
  slab_t *slab = calloc(1, sizeof *slab + block_count * sizeof(block_t));
  if (!slab) return OUT_OF_MEMORY("an allocation's record");
  *slab = *shape;
  tac_device_t *device = slab->device->tactus;
  void *base = NULL;
  tac_status_t status = tac_memory_allocate(device, slab->kind, slab->bytes, alignment, &base);
  if (status == TAC_ERROR_OUT_OF_DEVICE_MEMORY || status == TAC_ERROR_OUT_OF_HOST_MEMORY) {
    trim(pool, slab->device);
    status = tac_memory_allocate(device, slab->kind, slab->bytes, alignment, &base);
  }
  ur_result_t result = from_tactus(status);
  slab->base = base;

  pthread_mutex_lock(&pool->lock);
  if (result == UR_RESULT_SUCCESS && tsearch(slab, &pool->slabs, compare_slabs)) {
    pool->idle_bytes += slab->bytes;
    do {
      slab->blocks[--block_count].slab = slab;
      push_free_block(&slab->blocks[block_count]);
    } while (block_count);
    *out_pointer = take_block(pool, slab, bytes);
    slab = NULL;
  }
  pthread_mutex_unlock(&pool->lock);
  if (!slab) return UR_RESULT_SUCCESS;
  free(slab);
  tac_memory_free(base);
  return base ? OUT_OF_MEMORY("an allocation's record") : result;
}

ur_result_t pool_allocate(pool_t *pool, ur_device_handle_t device, tac_memory_kind_t kind,
                          size_t bytes, size_t alignment, void **out_pointer) {
  slab_t shape = {.device = device, .kind = kind, .bytes = bytes, .block_bytes = bytes};
  alignment = MAX(alignment, POOL_ALIGNMENT);
  if (is_forked)
    return from_tactus(tac_memory_allocate(device->tactus, kind, bytes, 0, out_pointer));
  if (bytes <= MAX_BLOCK_BYTES && alignment == POOL_ALIGNMENT) {
    size_t size_class = 0;
    while ((size_t)POOL_ALIGNMENT << size_class < bytes) size_class++;
    shape.bin = &pool->devices[device->index].bins[kind - 1][size_class];
    shape.block_bytes = (size_t)POOL_ALIGNMENT << size_class;
    shape.bytes = MIN(MAX(BLOCKS_PER_SLAB * shape.block_bytes, MIN_SLAB_BYTES), MAX_SLAB_BYTES);

    pthread_mutex_lock(&pool->lock);
    if (LIST_EMPTY(shape.bin)) collect(pool);
    if (LIST_EMPTY(shape.bin)) {
      fence(pool);
      collect(pool);  // on an idle device the markers are complete at once
    }
    slab_t *slab = LIST_FIRST(shape.bin);
    if (slab) *out_pointer = take_block(pool, slab, bytes);
    pthread_mutex_unlock(&pool->lock);
    if (slab) return UR_RESULT_SUCCESS;
  }
  return allocate_from_new_slab(pool, &shape, alignment, bytes, out_pointer);
}

// Needs the lock.
static void retire(pool_t *pool, block_t *block) {
  block->next = pool->retired;
  pool->retired = block;
  pool->retired_bytes += block->slab->block_bytes;
  if (pool->retired_bytes >= FENCE_BYTES) fence(pool);
}

// Frees a large allocation after the work of all devices. If waiting fails, that is left for later.
static ur_result_t free_now(pool_t *pool, slab_t *slab) {
  bool has_waited = platform_wait(pool->platform, slab->device) == UR_RESULT_SUCCESS;
  pthread_mutex_lock(&pool->lock);
  if (has_waited) {
    tdelete(slab, &pool->slabs, compare_slabs);
  } else {
    retire(pool, slab->blocks);
  }
  pthread_mutex_unlock(&pool->lock);
  if (!has_waited) return UR_RESULT_SUCCESS;
  tac_status_t status = tac_memory_free(slab->base);
  if (status != TAC_ERROR_OUT_OF_HOST_MEMORY) {
    free(slab);
    return from_tactus(status);
  }
  pthread_mutex_lock(&pool->lock);
  LIST_INSERT_HEAD(&pool->surplus, slab, link);
  pthread_mutex_unlock(&pool->lock);
  return UR_RESULT_SUCCESS;
}

ur_result_t pool_free(pool_t *pool, void *pointer, bool may_wait) {
  if (is_forked) return UR_RESULT_SUCCESS;
  pthread_mutex_lock(&pool->lock);
  block_t *block = find_live_block(pool, pointer);
  if (!block || block_address(block) != pointer) {
    pthread_mutex_unlock(&pool->lock);
    return FAIL(INVALID_MEM_OBJECT, "%p is not the start of a live allocation", pointer);
  }
  block->live_bytes = 0;
  bool waits = may_wait && !block->slab->bin;
  if (!waits) retire(pool, block);
  pthread_mutex_unlock(&pool->lock);
  return waits ? free_now(pool, block->slab) : UR_RESULT_SUCCESS;
}

allocation_t pool_find(pool_t *pool, const void *pointer) {
  allocation_t found = {.kind = TAC_MEMORY_UNKNOWN};
  if (is_forked) return found;
  pthread_mutex_lock(&pool->lock);
  const block_t *block = find_live_block(pool, pointer);
  if (block) {
    found = (allocation_t){block->slab->kind, block->slab->device, block_address(block),
                           block->live_bytes};
  }
  pthread_mutex_unlock(&pool->lock);
  return found;
}

ur_result_t pool_check_range(pool_t *pool, const void *pointer, size_t bytes) {
  allocation_t found = pool_find(pool, pointer);
  if (!found.base) return UR_RESULT_SUCCESS;
  size_t offset = (size_t)((const char *)pointer - found.base);
  if (bytes <= found.bytes - offset) return UR_RESULT_SUCCESS;
  return FAIL(INVALID_SIZE, "%zu bytes at offset %zu do not fit an allocation of %zu", bytes,
              offset, found.bytes);
}
