// Event pools and events. An event stays signalled until it is reset.
#include <stdio.h>

#include "driver.h"

typedef struct event_pool {
  const context *owner;
  ze_event_pool_flags_t flags;
  unsigned devices;  // a bit for each that it was made for
  atomic_bool in_use;
  _Atomic uint32_t live_count;
  uint32_t count;
  atomic_bool taken[];
} event_pool;

ze_result_t zeEventPoolCreate(ze_context_handle_t hContext, const ze_event_pool_desc_t *desc,
                              uint32_t numDevices, ze_device_handle_t *phDevices,
                              ze_event_pool_handle_t *phEventPool) {
  BEGIN();
  GET(context, owner, hContext);
  TYPED(desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  VALID(desc->count > 0, INVALID_SIZE);
  unsigned devices = numDevices ? 0 : ~0U;
  for (uint32_t i = 0; i < numDevices; i++) {
    GET(device, each, phDevices[i]);
    devices |= 1U << each->index;
  }
  event_pool *pool = sim_allocate(sizeof *pool + desc->count * sizeof *pool->taken);
  *pool =
      (event_pool){.owner = owner, .flags = desc->flags, .devices = devices, .count = desc->count};
  *phEventPool = sim_handle_create(SIM_OBJECT_EVENT_POOL, "event_pool", pool);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t hEventPool) {
  BEGIN();
  GET(event_pool, pool, hEventPool);
  DEMAND(pool->live_count == 0, HANDLE_OBJECT_IN_USE, "the pool still has events");
  free(sim_handle_destroy(hEventPool, "event_pool"));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventCreate(ze_event_pool_handle_t hEventPool, const ze_event_desc_t *desc,
                          ze_event_handle_t *phEvent) {
  BEGIN();
  GET(event_pool, pool, hEventPool);
  TYPED(desc, ZE_STRUCTURE_TYPE_EVENT_DESC);
  DEMAND(desc->index < pool->count && !pool->taken[desc->index], INVALID_ARGUMENT,
         "slot %u of the pool is not free", desc->index);
  TRY(exclusive_begin(&pool->in_use, "event pool"));
  pool->taken[desc->index] = true;
  pool->live_count++;
  event *created = sim_allocate(sizeof *created);
  *created = (event){.references = 1,
                     .pool = pool,
                     .index = desc->index,
                     .is_timed = pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                     .reaches_host = (pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) &&
                                     (desc->signal & ZE_EVENT_SCOPE_FLAG_HOST),
                     .signal = sim_signal_create()};
  *phEvent = created->handle = sim_handle_create(SIM_OBJECT_EVENT, "event", created);
  exclusive_end(&pool->in_use);
  return ZE_RESULT_SUCCESS;
}

ze_result_t event_take(ze_event_handle_t handle, const context *in, const device *user,
                       event **out_event) {
  GET(event, found, handle);
  DEMAND(found->pool->owner == in, INVALID_SYNCHRONIZATION_OBJECT, "an event of another context");
  DEMAND(found->pool->devices & (1U << user->index | 1U << user->root->index),
         INVALID_SYNCHRONIZATION_OBJECT, "the event's pool was not made for this device");
  found->references++;
  *out_event = found;
  return ZE_RESULT_SUCCESS;
}

void event_release(event *released) {
  if (!released || --released->references > 0) return;
  sim_signal_release(released->signal);
  sim_signal_release(released->list_is_gone);
  free(released->printed);
  free(released);
}

void event_note_list(event *signalled, sim_signal *list_is_gone) {
  if (list_is_gone) sim_signal_retain(list_is_gone);
  sim_signal_release(atomic_exchange(&signalled->list_is_gone, list_is_gone));
}

// Here Intel's driver writes to the list, whether or not that is still there.
static ze_result_t forget_list(event *of) {
  sim_signal *list_is_gone = atomic_exchange(&of->list_is_gone, NULL);
  const bool is_gone = list_is_gone && sim_signal_is_set(list_is_gone);
  sim_signal_release(list_is_gone);
  DEMAND(!is_gone, INVALID_SYNCHRONIZATION_OBJECT,
         "the event's list was destroyed, and Intel's driver would write to it");
  return ZE_RESULT_SUCCESS;
}

void printed_add(_Atomic(char *) *printed, const char *text) {
  char *earlier = atomic_exchange(printed, NULL);
  char *all = NULL;
  if (asprintf(&all, "%s%s", earlier ? earlier : "", text) < 0) abort();
  free(earlier);
  free(atomic_exchange(printed, all));
}

void printed_write(_Atomic(char *) *printed) {
  char *text = atomic_exchange(printed, NULL);
  if (!text) return;
  (void)fputs(text, stdout);
  (void)fflush(stdout);
  free(text);
}

// A lost device references nothing, though its commands take a moment to be dropped.
static ze_result_t check_unreferenced(const event *checked) {
  if (device_any_is_lost(checked->pool->devices)) return ZE_RESULT_SUCCESS;
  DEMAND(!checked->promised, HANDLE_OBJECT_IN_USE, "a command has yet to signal the event");
  DEMAND(checked->dependents == 0, HANDLE_OBJECT_IN_USE,
         "a command that waits for the event has not ended");
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventDestroy(ze_event_handle_t hEvent) {
  BEGIN();
  GET(event, found, hEvent);
  TRY(check_unreferenced(found));
  sim_handle_destroy(hEvent, "event");
  found->pool->taken[found->index] = false;
  found->pool->live_count--;
  event_release(found);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostReset(ze_event_handle_t hEvent) {
  BEGIN();
  GET(event, found, hEvent);
  TRY(check_unreferenced(found));
  sim_signal_reset(found->signal);
  free(atomic_exchange(&found->printed, NULL));
  return forget_list(found);
}

ze_result_t zeEventHostSignal(ze_event_handle_t hEvent) {
  BEGIN();
  GET(event, found, hEvent);
  DEMAND(found->pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE, INVALID_SYNCHRONIZATION_OBJECT,
         "the event is not visible to the host");
  found->has_stamps = false;
  sim_signal_set(found->signal);
  return ZE_RESULT_SUCCESS;
}

// As on Intel's driver, only a wait that takes time finds out that the device is lost.
static ze_result_t wait_on_host(event *waited, uint64_t timeout_ns) {
  DEMAND(waited->reaches_host, INVALID_SYNCHRONIZATION_OBJECT,
         "the host needs a HOST_VISIBLE pool and an event with HOST scope");
  if (timeout_ns > 0) sim_call_blocks();
  if (!sim_signal_is_set(waited->signal)) {
    if (timeout_ns == 0) return ZE_RESULT_NOT_READY;
    TRY(wait_to_result(sim_signal_wait(waited->signal, waited->signaller, timeout_ns)));
  }
  return forget_list(waited);
}

ze_result_t zeEventHostSynchronize(ze_event_handle_t hEvent, uint64_t timeout) {
  BEGIN();
  GET(event, found, hEvent);
  TRY(wait_on_host(found, timeout));
  printed_write(&found->printed);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventQueryStatus(ze_event_handle_t hEvent) {
  BEGIN();
  GET(event, found, hEvent);
  return wait_on_host(found, 0);
}

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t hEvent,
                                        ze_kernel_timestamp_result_t *dstptr) {
  BEGIN();
  GET(event, found, hEvent);
  DEMAND(found->is_timed, INVALID_SYNCHRONIZATION_OBJECT, "the event's pool takes no timestamps");
  TRY(wait_on_host(found, 0));
  if (found->has_stamps) {
    *dstptr = found->stamps;
  } else if (found->signaller && device_of_hardware(found->signaller)->index > 0) {
    // Intel's newer drivers give what a reset left there.
    dstptr->global = dstptr->context = (ze_kernel_timestamp_data_t){UINT32_MAX, UINT32_MAX};
  }
  return ZE_RESULT_SUCCESS;
}
