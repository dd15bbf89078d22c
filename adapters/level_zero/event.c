#include "event.h"

#include <stdlib.h>

enum { POOL_SLOTS = 64 };

typedef struct event_pool {
  ze_event_pool_handle_t handle;
  tac_adapter_device_t *device;
  char *scratch;                // Of a timed pool, else NULL.
  uint64_t taken;               // A bit for each slot.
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
      .count = POOL_SLOTS};
  tac_status_t status = CALL(zeEventPoolCreate, context, &desc, 1, &device->handle, &pool->handle);
  if (status == TAC_OK && timed) {
    const ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    status = CALL(zeMemAllocDevice, context, &memory, POOL_SLOTS * SLOT_SCRATCH_BYTES,
                  SLOT_SCRATCH_BYTES, device->handle, (void **)&pool->scratch);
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

// With the device's lock held, which also keeps zeEventCreate to one thread for each pool.
static tac_status_t take_slot(event_pool_t *pool, slot_t *out_slot) {
  const ze_event_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                .index = (uint32_t)__builtin_ctzll(~pool->taken),
                                .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t handle = NULL;
  TRY(CALL(zeEventCreate, pool->handle, &desc, &handle));
  pool->taken |= bit_of(desc.index);
  *out_slot = (slot_t){.handle = handle, .pool = pool, .index = desc.index};
  return TAC_OK;
}

tac_status_t slot_acquire(tac_adapter_device_t *device, bool timed, slot_t *out_slot) {
  event_pool_list_t *open_pools = &device->open_pools[timed];
  pthread_mutex_lock(&device->lock);
  event_pool_t *pool = LIST_FIRST(open_pools);
  if (pool) {
    const tac_status_t status = take_slot(pool, out_slot);
    if (pool->taken == UINT64_MAX) LIST_REMOVE(pool, link);
    pthread_mutex_unlock(&device->lock);
    return status;
  }
  pthread_mutex_unlock(&device->lock);

  TRY(pool_create(device, timed, &pool));
  pthread_mutex_lock(&device->lock);
  const tac_status_t status = take_slot(pool, out_slot);
  if (status == TAC_OK) LIST_INSERT_HEAD(open_pools, pool, link);
  pthread_mutex_unlock(&device->lock);
  if (status != TAC_OK) pool_destroy(pool);
  return status;
}

void slot_release(slot_t *slot) {
  event_pool_t *pool = slot->pool;
  if (!pool) return;
  // If the event lives on, its slot stays taken.
  if (driver.zeEventDestroy(slot->handle) != ZE_RESULT_SUCCESS) return;
  tac_adapter_device_t *device = pool->device;
  pthread_mutex_lock(&device->lock);
  if (pool->taken == UINT64_MAX) {
    LIST_INSERT_HEAD(&device->open_pools[pool->scratch != NULL], pool, link);
  }
  pool->taken &= ~bit_of(slot->index);
  const bool empty = pool->taken == 0;
  if (empty) LIST_REMOVE(pool, link);
  pthread_mutex_unlock(&device->lock);
  if (empty) pool_destroy(pool);
}

tac_status_t slot_reset(slot_t *slot) {
  if (slot->armed) TRY(CALL(zeEventHostReset, slot->handle));
  slot->armed = false;
  return TAC_OK;
}

void *slot_scratch(const slot_t *slot) {
  return slot->pool->scratch + (size_t)slot->index * SLOT_SCRATCH_BYTES;
}

tac_status_t event_wrap(tac_adapter_device_t *device, void *native,
                        tac_adapter_event_t **out_event) {
  tac_adapter_event_t *event = malloc(sizeof *event);
  if (!event) return ADAPTER_OUT_OF_MEMORY("an event");
  *event = (tac_adapter_event_t){.device = device, .last.handle = native};
  *out_event = event;
  return TAC_OK;
}

tac_status_t event_create(tac_adapter_device_t *device, bool timed,
                          tac_adapter_event_t **out_event) {
  tac_adapter_event_t *event = NULL;
  TRY(event_wrap(device, NULL, &event));
  event->timed = timed && device->desc.stamp_bits > 0;
  const tac_status_t status = slot_acquire(device, event->timed, &event->last);
  if (status != TAC_OK) {
    free(event);
    return status;
  }
  *out_event = event;
  return TAC_OK;
}

void event_destroy(tac_adapter_event_t *event) {
  slot_release(&event->first);
  slot_release(&event->last);
  free(event);
}

tac_status_t event_prepare(tac_adapter_event_t *event, stamp_source_t stamps) {
  event->stamps = stamps;
  if (event->timed && (stamps == STAMPS_OF_FIRST || stamps == STAMPS_OF_BOTH)) {
    TRY(event->first.handle ? slot_reset(&event->first)
                            : slot_acquire(event->device, true, &event->first));
  }
  return slot_reset(&event->last);
}

// Unlike zeEventQueryStatus, a wait of no time also has Intel's driver write out a kernel's printf.
tac_status_t event_query(tac_adapter_event_t *event) {
  const ze_result_t result = driver.zeEventHostSynchronize(event->last.handle, 0);
  if (result == ZE_RESULT_NOT_READY) return device_check_pending(event->device);
  return driver_check("zeEventHostSynchronize", result);
}

// Gives the `global` pair, which is wall time. The `context` pair stops while others have the GPU.
static tac_status_t read_stamps(const slot_t *slot, ze_kernel_timestamp_data_t *out_stamps) {
  static const uint64_t unwritten = UINT64_MAX;
  ze_kernel_timestamp_result_t stamps = {.global = {unwritten, unwritten}};
  const ze_result_t result = driver.zeEventQueryKernelTimestamp(slot->handle, &stamps);
  if (result == ZE_RESULT_NOT_READY) return TAC_NOT_READY;
  TRY(driver_check("zeEventQueryKernelTimestamp", result));
  // Intel's driver, if it waits in vain for the stamps, hands out the value that it reset them to.
  const bool is_reset =
      stamps.global.kernelEnd == UINT32_MAX && stamps.context.kernelEnd == UINT32_MAX;
  if (is_reset || stamps.global.kernelStart == unwritten || stamps.global.kernelEnd == unwritten) {
    return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "zeEventQueryKernelTimestamp gave no time");
  }
  *out_stamps = stamps.global;
  return TAC_OK;
}

tac_status_t event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps) {
  if (!event->timed) {
    return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "the device takes no kernel timestamps");
  }
  ze_kernel_timestamp_data_t stamps = {0};
  TRY(read_stamps(event->stamps == STAMPS_OF_FIRST ? &event->first : &event->last, &stamps));
  out_stamps->end_ticks = stamps.kernelEnd;
  if (event->stamps == STAMPS_OF_BOTH) TRY(read_stamps(&event->first, &stamps));
  out_stamps->start_ticks = event->stamps == STAMPS_AT_LAST ? stamps.kernelEnd : stamps.kernelStart;
  return TAC_OK;
}

void *event_get_native(tac_adapter_event_t *event) {
  return event->last.handle;
}
