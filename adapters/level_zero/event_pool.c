#include "event_pool.h"

#include <stdlib.h>

enum { POOL_SEATS = 64 };

typedef struct event_pool {
  ze_event_pool_handle_t handle;
  tac_adapter_device_t *device;
  char *scratch;                // Of a timed pool, else NULL.
  uint64_t taken;               // A bit for each seat.
  LIST_ENTRY(event_pool) link;  // Among the device's open pools, unless it is full.
} event_pool_t;

static void pool_destroy(event_pool_t *pool) {
  if (pool->handle) driver.zeEventPoolDestroy(pool->handle);
  if (pool->scratch) driver.zeMemFree(pool->device->platform->context, pool->scratch);
  free(pool);
}

static tac_status_t pool_create(tac_adapter_device_t *device, bool timed, event_pool_t **out_pool) {
  event_pool_t *pool = calloc(1, sizeof *pool);
  if (!pool) return ADAPTER_OUT_OF_MEMORY("an event pool");
  pool->device = device;
  ze_context_handle_t context = device->platform->context;
  const ze_event_pool_desc_t desc = {
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | (timed ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0),
      .count = POOL_SEATS};
  tac_status_t status = CALL(zeEventPoolCreate, context, &desc, 1, &device->handle, &pool->handle);
  if (status == TAC_OK && timed) {
    const ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    status = CALL(zeMemAllocDevice, context, &memory, POOL_SEATS * SEAT_SCRATCH_BYTES,
                  SEAT_SCRATCH_BYTES, device->handle, (void **)&pool->scratch);
  }
  if (status != TAC_OK) {
    pool_destroy(pool);
    return status;
  }
  *out_pool = pool;
  return TAC_OK;
}

static uint64_t bit_of(uint32_t index) {
  return (uint64_t)1 << index;
}

// With the pools' lock held, which also keeps zeEventCreate to one thread for each pool.
static tac_status_t create_event(seat_t *seat) {
  const ze_event_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                .index = seat->index,
                                .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  return CALL(zeEventCreate, seat->pool->handle, &desc, &seat->handle);
}

// Likewise.
static tac_status_t take_from(event_pool_t *pool, seat_t *out_seat) {
  *out_seat = (seat_t){.pool = pool, .index = (uint32_t)__builtin_ctzll(~pool->taken)};
  TRY(create_event(out_seat));
  pool->taken |= bit_of(out_seat->index);
  return TAC_OK;
}

tac_status_t seat_take(tac_adapter_device_t *device, bool timed, seat_t *out_seat) {
  event_pool_list_t *open_pools = &device->pools.open[timed];
  pthread_mutex_lock(&device->pools.lock);
  event_pool_t *pool = LIST_FIRST(open_pools);
  if (pool) {
    const tac_status_t status = take_from(pool, out_seat);
    if (pool->taken == UINT64_MAX) LIST_REMOVE(pool, link);
    pthread_mutex_unlock(&device->pools.lock);
    return status;
  }
  pthread_mutex_unlock(&device->pools.lock);

  TRY(pool_create(device, timed, &pool));
  pthread_mutex_lock(&device->pools.lock);
  const tac_status_t status = take_from(pool, out_seat);
  if (status == TAC_OK) LIST_INSERT_HEAD(open_pools, pool, link);
  pthread_mutex_unlock(&device->pools.lock);
  if (status != TAC_OK) pool_destroy(pool);
  return status;
}

tac_status_t seat_refresh(seat_t *seat) {
  if (seat->handle) TRY(CALL(zeEventDestroy, seat->handle));
  seat->handle = NULL;
  pthread_mutex_t *lock = &seat->pool->device->pools.lock;
  pthread_mutex_lock(lock);
  const tac_status_t status = create_event(seat);
  pthread_mutex_unlock(lock);
  return status;
}

void seat_leave(seat_t seat) {
  event_pool_t *pool = seat.pool;
  // If the event lives on, its seat stays taken.
  if (seat.handle && driver.zeEventDestroy(seat.handle) != ZE_RESULT_SUCCESS) return;
  tac_adapter_device_t *device = pool->device;
  pthread_mutex_lock(&device->pools.lock);
  if (pool->taken == UINT64_MAX) {
    LIST_INSERT_HEAD(&device->pools.open[pool->scratch != NULL], pool, link);
  }
  pool->taken &= ~bit_of(seat.index);
  const bool empty = pool->taken == 0;
  if (empty) LIST_REMOVE(pool, link);
  pthread_mutex_unlock(&device->pools.lock);
  if (empty) pool_destroy(pool);
}

void *seat_scratch(seat_t seat) {
  return seat.pool->scratch + (size_t)seat.index * SEAT_SCRATCH_BYTES;
}
