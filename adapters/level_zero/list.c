#include "list.h"

#include <stdlib.h>

enum { DRAIN_ATTEMPTS = 3, PATTERNS_PER_LIST = 512 };

ze_command_queue_desc_t list_queue_desc(uint32_t ordinal, uint32_t engine,
                                        tac_priority_t priority) {
  ze_command_queue_desc_t desc = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = ordinal,
      .index = engine,
      .flags = engine ? ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY : 0,  // Any other index requires it.
      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  if (priority == TAC_PRIORITY_LOW) desc.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW;
  if (priority == TAC_PRIORITY_HIGH) desc.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH;
  return desc;
}

static list_t list_of(tac_adapter_device_t *device, const queue_group_t *group) {
  return (list_t){.device = device, .max_pattern_bytes = group->max_pattern_bytes};
}

// The validation layer of a loader that is older than the driver refuses flags that it does not
// know. So the `optional` ones are dropped, newest first, until the rest are taken.
static tac_status_t open_immediate(list_t *list, ze_command_queue_desc_t desc, uint32_t optional) {
  const tac_adapter_device_t *device = list->device;
  TRY(trail_open(false, &list->trail));
  ze_result_t result;
  for (desc.flags |= optional;; desc.flags &= ~(1U << (31 - __builtin_clz(desc.flags)))) {
    result = driver.zeCommandListCreateImmediate(device->platform->context, device->handle, &desc,
                                                 &list->handle);
    if (result != ZE_RESULT_ERROR_INVALID_ENUMERATION || !(desc.flags & optional)) break;
  }
  if (result != ZE_RESULT_SUCCESS) {
    trail_close(list->trail);
    return driver_fail("zeCommandListCreateImmediate", result, NULL);
  }
  list->is_in_order = desc.flags & QUEUE_FLAG_IN_ORDER;
  // This check of the validation layer takes a new immediate list for closed, until it is reset.
  if (getenv("ZE_ENABLE_HANDLE_LIFETIME")) driver.zeCommandListReset(list->handle);
  return TAC_OK;
}

tac_status_t list_open_lane(tac_adapter_device_t *device, uint32_t engine, tac_priority_t priority,
                            list_t *out_list) {
  static const copy_offload_t offload = {.stype = COPY_OFFLOAD_STRUCTURE_TYPE, .is_enabled = true};
  const features_t *has = &device->platform->has;
  ze_command_queue_desc_t desc = list_queue_desc(device->compute.ordinal, engine, priority);
  if (has->copy_offload_extension) desc.pNext = &offload;
  *out_list = list_of(device, &device->compute);
  return open_immediate(out_list, desc,
                        (has->in_order_lists ? QUEUE_FLAG_IN_ORDER : 0U) |
                            (has->copy_offload_flag ? QUEUE_FLAG_COPY_OFFLOAD : 0U));
}

tac_status_t list_open_copier(tac_adapter_device_t *device, list_t *out_list) {
  *out_list = list_of(device, &device->copy);
  return open_immediate(out_list, list_queue_desc(device->copy.ordinal, 0, TAC_PRIORITY_NORMAL), 0);
}

tac_status_t list_borrow(tac_adapter_device_t *device, ze_command_list_handle_t handle,
                         list_t *out_list) {
  *out_list = list_of(device, &device->compute);
  out_list->handle = handle;
  return trail_open(true, &out_list->trail);
}

tac_status_t list_open_regular(tac_adapter_device_t *device, bool wants_order, list_t *out_list) {
  ze_context_handle_t context = device->platform->context;
  ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                 .commandQueueGroupOrdinal = device->compute.ordinal};
  *out_list = list_of(device, &device->compute);
  if (wants_order && device->platform->has.in_order_lists) {
    desc.flags = LIST_FLAG_IN_ORDER;
    const ze_result_t result =
        driver.zeCommandListCreate(context, device->handle, &desc, &out_list->handle);
    out_list->is_in_order = result == ZE_RESULT_SUCCESS;
    if (result != ZE_RESULT_ERROR_INVALID_ENUMERATION) {
      return driver_check("zeCommandListCreate", result);
    }
    desc.flags = 0;
  }
  return CALL(zeCommandListCreate, context, device->handle, &desc, &out_list->handle);
}

tac_status_t list_finish(list_t *list, tac_status_t status) {
  const tac_status_t drained = list_drain(list);
  trail_close(list->trail);
  driver.zeCommandListDestroy(list->handle);
  return drained == TAC_OK ? status : drained;
}

void list_expect_native_work(list_t *list) {
  list->unfenced = !list->is_in_order;
}

tac_status_t list_appended(list_t *list, sync_t sync, tac_status_t status) {
  if (status != TAC_OK) return status;
  list->unfenced = !list->is_in_order;
  list->appended_count++;
  if (sync.signal) slot_arm(sync.signal, list->trail);
  return TAC_OK;
}

tac_status_t list_fill(list_t *list, void *destination, const void *pattern, size_t pattern_bytes,
                       size_t bytes, sync_t sync) {
  if (pattern_bytes > 1) list->pattern_count++;
  return LIST_APPEND(list, sync, zeCommandListAppendMemoryFill, destination, pattern, pattern_bytes,
                     bytes);
}

static tac_status_t append_barrier(list_t *list, sync_t sync) {
  TRY(CALL(zeCommandListAppendBarrier, list->handle, slot_handle(sync.signal), sync.wait_count,
           sync.waits));
  if (sync.signal || sync.wait_count > 0) list_appended(list, sync, TAC_OK);
  list->unfenced = false;
  return TAC_OK;
}

tac_status_t list_fence(list_t *list) {
  return list->unfenced ? append_barrier(list, NO_SYNC) : TAC_OK;
}

tac_status_t list_barrier(list_t *list, sync_t sync) {
  if (!sync.signal && sync.wait_count == 0) return list_fence(list);
  // A native barrier with a wait list waits for those events alone.
  if (sync.wait_count > 0) TRY(list_fence(list));
  return append_barrier(list, sync);
}

tac_status_t list_stamp(list_t *list, sync_t sync) {
  static const char zero = 0;
  TRY(list_fence(list));
  return list_fill(list, slot_scratch(sync.signal), &zero, sizeof zero, SEAT_SCRATCH_BYTES, sync);
}

tac_status_t list_move_to(list_t *list, ze_command_list_handle_t handle, uint32_t pattern_count,
                          slot_t *handover) {
  TRY(list_barrier(list, (sync_t){.signal = handover}));
  list_t moved = *list;
  moved.handle = handle;
  moved.pattern_count = pattern_count;
  TRY(list_barrier(&moved, SYNC_AFTER(handover)));
  *list = moved;
  return TAC_OK;
}

bool list_make_room_for_patterns(list_t *list) {
  const tac_adapter_device_t *device = list->device;
  if (list->pattern_count >= PATTERNS_PER_LIST && device->platform->has.waits_free_patterns) {
    list_query(list);
  }
  const bool has_room = list->pattern_count < PATTERNS_PER_LIST;
  list->max_pattern_bytes = has_room ? device->compute.max_pattern_bytes : 1;
  return has_room;
}

tac_status_t list_query(list_t *list) {
  if (!driver.zeCommandListHostSynchronize) return TAC_ERROR_UNSUPPORTED;
  const ze_result_t result = driver.zeCommandListHostSynchronize(list->handle, 0);
  if (driver_lacks(result)) return TAC_ERROR_UNSUPPORTED;
  TRY(driver_check_wait("zeCommandListHostSynchronize", result));
  if (list->device->platform->has.waits_free_patterns) list->pattern_count = 0;
  trail_sweep(list->trail);
  return TAC_OK;
}

static tac_status_t try_to_drain(list_t *list, slot_t **drained) {
  if (!*drained) TRY(slot_acquire(list->device, false, drained));
  if (!slot_is_armed(*drained)) TRY(append_barrier(list, (sync_t){.signal = *drained}));
  return slot_wait(*drained, UINT64_MAX);
}

// What the caller frees next may be in use until this succeeds, so one failure does not stop it.
tac_status_t list_drain(list_t *list) {
  slot_t *drained = NULL;
  tac_status_t status = TAC_OK;
  for (int i = 0; i < DRAIN_ATTEMPTS; i++) {
    status = try_to_drain(list, &drained);
    if (status == TAC_OK || status == TAC_ERROR_DEVICE_LOST) break;
  }
  slot_release(drained);
  return status;
}
