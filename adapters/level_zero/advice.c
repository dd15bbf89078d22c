#include "advice.h"

#include <stdlib.h>

#include "detour.h"
#include "list.h"

// Each advice takes back the other: Intel's driver stops migrating memory that has both back to the
// host. Version 1.4 cannot name the host as the preferred location, only forget the device.
static tac_status_t append_advice(list_t *list, const void *pointer, size_t bytes,
                                  tac_advice_t advice) {
  ze_memory_advice_t steps[] = {ZE_MEMORY_ADVICE_CLEAR_PREFERRED_LOCATION,
                                ZE_MEMORY_ADVICE_CLEAR_READ_MOSTLY};
  if (advice == TAC_ADVICE_READ_MOSTLY) steps[1] = ZE_MEMORY_ADVICE_SET_READ_MOSTLY;
  if (advice == TAC_ADVICE_PREFER_DEVICE) {
    steps[0] = ZE_MEMORY_ADVICE_CLEAR_READ_MOSTLY;
    steps[1] = ZE_MEMORY_ADVICE_SET_PREFERRED_LOCATION;
  }
  for (size_t i = 0; i < (advice == TAC_ADVICE_PREFER_HOST ? 1U : 2U); i++) {
    TRY(list_appended(list, NO_SYNC,
                      CALL(zeCommandListAppendMemAdvise, list->handle, list->device->handle,
                           pointer, bytes, steps[i])));
  }
  // Intel's driver acts on advice only when the next command is appended.
  return list_fence(list);
}

// With the lock held.
static tac_status_t open_list(tac_adapter_device_t *device) {
  if (device->advice.list) return TAC_OK;
  list_t *list = malloc(sizeof *list);
  if (!list) return ADAPTER_OUT_OF_MEMORY("a command list");
  const tac_status_t status = list_open_copier(device, list);
  if (status != TAC_OK) {
    free(list);
    return status;
  }
  device->advice.list = list;
  return TAC_OK;
}

tac_status_t advice_give(tac_adapter_device_t *device, const void *pointer, size_t bytes,
                         tac_advice_t advice) {
  const tac_adapter_command_t use = {.kind = TAC_COMMAND_PREFETCH, .as.prefetch = {pointer, bytes}};
  route_t route;
  TRY(detour_find_route(device, &use, &route));
  if (route != ROUTE_DIRECT || advice == TAC_ADVICE_ACCESSED_BY_DEVICE) return TAC_OK;
  pthread_mutex_lock(&device->advice.lock);
  tac_status_t status = open_list(device);
  if (status == TAC_OK) status = append_advice(device->advice.list, pointer, bytes, advice);
  pthread_mutex_unlock(&device->advice.lock);
  return status;
}

static tac_status_t drain(tac_adapter_device_t *device) {
  pthread_mutex_lock(&device->advice.drain_lock);
  pthread_mutex_lock(&device->advice.lock);
  list_t *list = device->advice.list;
  device->advice.list = NULL;
  pthread_mutex_unlock(&device->advice.lock);
  const tac_status_t status = list ? list_finish(list, TAC_OK) : TAC_OK;
  pthread_mutex_unlock(&device->advice.drain_lock);
  free(list);
  return status == TAC_ERROR_DEVICE_LOST ? TAC_OK : status;
}

// Any device that reaches the memory may have been advised.
tac_status_t advice_drain(tac_adapter_device_t *device) {
  for (tac_adapter_device_t *each = device->platform->devices; each; each = each->next) {
    if (each->root == device->root || each->shares_across_devices) TRY(drain(each));
  }
  return TAC_OK;
}
