// The calls on memory and pools that involve no queue.
#include "resource/allocate.h"
#include "resource/reclaim.h"

tac_status_t tac_memory_allocate(tac_device_t *device, tac_memory_kind_t kind, size_t bytes,
                                 size_t alignment, void **out_pointer) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_POINTER(out_pointer);
  tac_pool_t *pool = NULL;
  TRY(pool_get_own(device, kind, &pool));
  request_t request;
  TRY(request_check(&request, pool, bytes, alignment));
  block_t *block = NULL;
  TRY(allocate_block(&request, NULL, &block));
  *out_pointer = allocate_publish(block, &request, NULL);
  return TAC_OK;
}

static tac_status_t free_memory(void *pointer, bool waits) {
  TRY(process_check());
  if (!pointer) return TAC_OK;
  block_t *block = NULL;
  TRY(allocate_claim(pointer, NULL, NULL, &block));
  if (waits && !process_is_exiting() && device_finish_ungated(block->entry.info.device, NULL)) {
    reclaim_after_wait(block);
  } else {
    reclaim_after_all_work(block);
  }
  return TAC_OK;
}

tac_status_t tac_memory_free(void *pointer) {
  return free_memory(pointer, true);
}

tac_status_t tac_memory_free_later(void *pointer) {
  return free_memory(pointer, false);
}

// ---- Pools ----

tac_status_t tac_pool_create(tac_device_t *device, const tac_pool_desc_t *desc,
                             tac_pool_t **out_pool) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_INPUT(desc);
  CHECK_POINTER(out_pool);
  TRY(pool_create(device, desc->kind, desc->max_bytes, desc->keep_bytes, out_pool));
  handle_ref(&(*out_pool)->handle, REF_USER - REF_INTERNAL);
  return TAC_OK;
}

tac_status_t tac_device_get_pool(tac_device_t *device, tac_memory_kind_t kind,
                                 tac_pool_t **out_pool) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_POINTER(out_pool);
  TRY(pool_get_own(device, kind, out_pool));
  return tac_pool_retain(*out_pool);
}

tac_status_t tac_pool_retain(tac_pool_t *pool) {
  return handle_retain(pool, HANDLE_POOL);
}

tac_status_t tac_pool_release(tac_pool_t *pool) {
  if (!pool) return TAC_OK;
  TRY(handle_check_release(pool, HANDLE_POOL));
  if (handle_trade_user_ref(&pool->handle)) {
    pool_keep_nothing(pool);
    reclaim_surplus(pool->device);
  }
  pool_unref(pool);
  return TAC_OK;
}

tac_status_t tac_pool_get_info(tac_pool_t *pool, tac_pool_info_t *out_info) {
  TRY(handle_check(pool, HANDLE_POOL));
  CHECK_OUTPUT(out_info);
  tac_pool_info_t info = pool_describe(pool);
  struct_write(out_info, &info, sizeof info);
  return TAC_OK;
}

tac_status_t tac_pool_set_keep_bytes(tac_pool_t *pool, uint64_t keep_bytes) {
  TRY(handle_check(pool, HANDLE_POOL));
  pool_set_keep_bytes(pool, keep_bytes);
  reclaim_surplus(pool->device);
  return TAC_OK;
}

tac_status_t tac_pool_trim(tac_pool_t *pool, uint64_t keep_bytes) {
  TRY(handle_check(pool, HANDLE_POOL));
  if (pools_have_pending(pool->device)) reclaim_hasten(pool->device);
  return pool_shrink(pool, keep_bytes, NULL);
}
