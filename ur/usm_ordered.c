// Allocation and free in a queue's order, and the pools that serve them.
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "command.h"
#include "context.h"
#include "device.h"
#include "queue.h"
#include "report.h"

struct ur_usm_pool_handle_t_ {
  handle_t handle;
  tac_pool_t *tactus;
  ur_device_handle_t device;
  bool zeroes;
  bool is_default;
  _Atomic size_t threshold;  // as the client set it; with 0, Tactus chooses how much to keep
  ur_usm_pool_handle_t next_default;
};

// The devices' own pools that have been asked for. They live as long as the process.
static pthread_mutex_t defaults_lock = PTHREAD_MUTEX_INITIALIZER;
static ur_usm_pool_handle_t defaults;

// Takes over `tactus`.
static ur_result_t wrap(tac_pool_t *tactus, ur_device_handle_t device,
                        ur_usm_pool_handle_t *out_pool) {
  ur_usm_pool_handle_t pool = calloc(1, sizeof *pool);
  if (!pool) {
    tac_pool_release(tactus);
    return OUT_OF_MEMORY("a pool");
  }
  handle_init(&pool->handle);
  pool->tactus = tactus;
  pool->device = device;
  *out_pool = pool;
  return UR_RESULT_SUCCESS;
}

// The SYCL runtime passes a pool's maximum size and its threshold as these two limits.
ur_result_t urUSMPoolCreateExp(ur_context_handle_t context, ur_device_handle_t device,
                               ur_usm_pool_desc_t *desc, ur_usm_pool_handle_t *out_pool) {
  RETURN_IF_FAILED(context_check_device(context, device));
  tac_pool_desc_t own = {.struct_size = sizeof own, .kind = TAC_MEMORY_DEVICE};
  for (const ur_base_desc_t *link = desc->pNext; link; link = link->pNext) {
    if (link->stype != UR_STRUCTURE_TYPE_USM_POOL_LIMITS_DESC) {
      return FAIL(UNSUPPORTED_FEATURE, "a pool takes limits, but no structure of type %d",
                  (int)link->stype);
    }
    own.max_bytes = ((const ur_usm_pool_limits_desc_t *)link)->maxPoolableSize;
    own.keep_bytes = ((const ur_usm_pool_limits_desc_t *)link)->minDriverAllocSize;
  }
  tac_pool_t *tactus;
  RETURN_IF_FAILED(from_tactus(tac_pool_create(device->tactus, &own, &tactus)));
  RETURN_IF_FAILED(wrap(tactus, device, out_pool));
  (*out_pool)->zeroes = desc->flags & UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK;
  (*out_pool)->threshold = own.keep_bytes;
  return UR_RESULT_SUCCESS;
}

ur_result_t urUSMPoolDestroyExp(UNUSED ur_context_handle_t context,
                                UNUSED ur_device_handle_t device, ur_usm_pool_handle_t pool) {
  if (pool->is_default) return FAIL(INVALID_VALUE, "a device's default pool cannot be destroyed");
  tac_pool_release(pool->tactus);
  free(pool);
  return UR_RESULT_SUCCESS;
}

// Needs the lock.
static ur_result_t find_default(ur_device_handle_t device, ur_usm_pool_handle_t *out_pool) {
  ur_usm_pool_handle_t pool = defaults;
  while (pool && pool->device != device) pool = pool->next_default;
  if (!pool) {
    tac_pool_t *tactus;
    RETURN_IF_FAILED(from_tactus(tac_device_get_pool(device->tactus, TAC_MEMORY_DEVICE, &tactus)));
    RETURN_IF_FAILED(wrap(tactus, device, &pool));
    pool->is_default = true;
    pool->next_default = defaults;
    defaults = pool;
  }
  *out_pool = pool;
  return UR_RESULT_SUCCESS;
}

ur_result_t urUSMPoolGetDefaultDevicePoolExp(ur_context_handle_t context, ur_device_handle_t device,
                                             ur_usm_pool_handle_t *out_pool) {
  RETURN_IF_FAILED(context_check_device(context, device));
  pthread_mutex_lock(&defaults_lock);
  ur_result_t result = find_default(device, out_pool);
  pthread_mutex_unlock(&defaults_lock);
  return result;
}

// No other pool can be made a device's own.
ur_result_t urUSMPoolGetDevicePoolExp(ur_context_handle_t context, ur_device_handle_t device,
                                      ur_usm_pool_handle_t *out_pool) {
  return urUSMPoolGetDefaultDevicePoolExp(context, device, out_pool);
}

ur_result_t urUSMPoolGetInfoExp(ur_usm_pool_handle_t pool, ur_usm_pool_info_t query,
                                void *out_value, size_t *out_bytes) {
  answer_t answer = {sizeof(size_t), out_value, out_bytes};
  tac_pool_info_t info = {.struct_size = sizeof info};
  RETURN_IF_FAILED(from_tactus(tac_pool_get_info(pool->tactus, &info)));
  switch (query) {
  case UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP:
    return ANSWER(answer, size_t, pool->threshold);
  case UR_USM_POOL_INFO_MAXIMUM_SIZE_EXP:
    return ANSWER(answer, size_t, info.max_bytes);
  case UR_USM_POOL_INFO_RESERVED_CURRENT_EXP:
    return ANSWER(answer, size_t, info.reserved_bytes);
  case UR_USM_POOL_INFO_RESERVED_HIGH_EXP:
    return ANSWER(answer, size_t, info.peak_reserved_bytes);
  case UR_USM_POOL_INFO_USED_CURRENT_EXP:
    return ANSWER(answer, size_t, info.used_bytes);
  case UR_USM_POOL_INFO_USED_HIGH_EXP:
    return ANSWER(answer, size_t, info.peak_used_bytes);
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urUSMPoolSetInfoExp(ur_usm_pool_handle_t pool, ur_usm_pool_info_t name, void *value,
                                size_t bytes) {
  if (name != UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP) {
    return FAIL(UNSUPPORTED_ENUMERATION, "only the threshold of a pool can be set");
  }
  if (bytes != sizeof(size_t)) return FAIL(INVALID_SIZE, "a threshold is not %zu bytes", bytes);
  size_t threshold = *(const size_t *)value;
  tac_pool_info_t info = {.struct_size = sizeof info};
  RETURN_IF_FAILED(from_tactus(tac_pool_get_info(pool->tactus, &info)));
  // To raise the threshold never makes a pool keep less than Tactus had chosen.
  uint64_t keep_bytes = threshold < pool->threshold ? threshold : MAX(threshold, info.keep_bytes);
  RETURN_IF_FAILED(from_tactus(tac_pool_set_keep_bytes(pool->tactus, keep_bytes)));
  pool->threshold = threshold;
  return UR_RESULT_SUCCESS;
}

ur_result_t urUSMPoolTrimToExp(UNUSED ur_context_handle_t context, UNUSED ur_device_handle_t device,
                               ur_usm_pool_handle_t pool, size_t keep_bytes) {
  return from_tactus(tac_pool_trim(pool->tactus, keep_bytes));
}

typedef struct request_t {
  tac_allocation_t allocation;
  void **out_pointer;
} request_t;

static tac_status_t enqueue_allocation(tac_queue_t *queue, void *data, uint32_t count,
                                       tac_event_t *const *waits, tac_event_t **out_event) {
  const request_t *request = data;
  return tac_queue_allocate(queue, &request->allocation, request->out_pointer, count, waits,
                            out_event);
}

static tac_status_t enqueue_zeroed_allocation(tac_queue_t *queue, void *data, uint32_t count,
                                              tac_event_t *const *waits, tac_event_t **out_event) {
  const request_t *request = data;
  void *pointer;
  tac_event_t *allocated;
  tac_status_t status =
      tac_queue_allocate(queue, &request->allocation, &pointer, count, waits, &allocated);
  if (status != TAC_OK) return status;
  status = tac_queue_fill(queue, pointer, &(char){0}, 1, request->allocation.bytes, 1, &allocated,
                          out_event);
  if (status == TAC_OK) {
    *request->out_pointer = pointer;
  } else {
    tac_queue_free(queue, pointer, 1, &allocated, NULL);
  }
  tac_event_release(allocated);
  return status;
}

static ur_result_t allocate(const target_t *target, tac_memory_kind_t kind,
                            ur_usm_pool_handle_t pool, size_t bytes, void **out_pointer) {
  // The SYCL runtime passes an empty allocation on, and frees the null pointer that it gets.
  if (bytes == 0) {
    *out_pointer = NULL;
    return command_enqueue(target, (command_t){.kind = TAC_COMMAND_MARKER}, NULL);
  }
  request_t request = {{.struct_size = sizeof request.allocation,
                        .kind = kind,
                        .pool = pool ? pool->tactus : NULL,
                        .bytes = bytes},
                       out_pointer};
  const other_command_t other = {
      pool && pool->zeroes ? enqueue_zeroed_allocation : enqueue_allocation, &request};
  return command_enqueue(target, (command_t){.kind = COMMAND_OTHER, .other = &other}, NULL);
}

#define DEFINE_ALLOCATE(Kind, KIND)                                                                \
  ur_result_t urEnqueueUSM##Kind##AllocExp(                                                        \
      ur_queue_handle_t queue, ur_usm_pool_handle_t pool, const size_t bytes,                      \
      UNUSED const ur_exp_async_usm_alloc_properties_t *properties, uint32_t wait_count,           \
      const ur_event_handle_t *waits, void **out_pointer, ur_event_handle_t *out_event) {          \
    return allocate(QUEUE_TARGET(queue, ENQUEUE_USM_##KIND##_ALLOC_EXP, false), TAC_MEMORY_##KIND, \
                    pool, bytes, out_pointer);                                                     \
  }
DEFINE_ALLOCATE(Device, DEVICE)
DEFINE_ALLOCATE(Host, HOST)
DEFINE_ALLOCATE(Shared, SHARED)

static tac_status_t enqueue_free(tac_queue_t *queue, void *pointer, uint32_t count,
                                 tac_event_t *const *waits, tac_event_t **out_event) {
  return pointer ? tac_queue_free(queue, pointer, count, waits, out_event)
                 : tac_queue_marker(queue, count, waits, out_event);
}

ur_result_t urEnqueueUSMFreeExp(ur_queue_handle_t queue, UNUSED ur_usm_pool_handle_t pool,
                                void *pointer, ENQUEUE_PARAMETERS) {
  const other_command_t other = {enqueue_free, pointer};
  return command_enqueue(QUEUE_TARGET(queue, ENQUEUE_USM_FREE_EXP, false),
                         (command_t){.kind = COMMAND_OTHER, .other = &other}, NULL);
}
