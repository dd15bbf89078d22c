#include "memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "detour.h"
#include "list.h"

enum { MAX_MEMORY_MODULES = 16 };

typedef struct {
  void *pointer;
  size_t bytes;
} allocation_t;

typedef struct accessor {
  tac_adapter_device_t *device;
  LIST_ENTRY(accessor) link;
} accessor_t;

static int compare_allocations(const void *first, const void *second) {
  const uintptr_t a = (uintptr_t)((const allocation_t *)first)->pointer;
  const uintptr_t b = (uintptr_t)((const allocation_t *)second)->pointer;
  return (a > b) - (a < b);
}

static tac_status_t make_resident(const tac_adapter_device_t *device,
                                  const allocation_t *allocation) {
  return CALL(zeContextMakeMemoryResident, device->platform->context, device->handle,
              allocation->pointer, allocation->bytes);
}

// The driver backs memory only when it becomes resident, so this is where it runs out. Commands
// make their own device's memory resident anyway, so a driver that cannot do it now loses nothing.
static tac_status_t back_with_memory(const tac_adapter_device_t *device, allocation_t allocation) {
  const ze_result_t result = driver.zeContextMakeMemoryResident(
      device->platform->context, device->handle, allocation.pointer, allocation.bytes);
  return driver_lacks(result) ? TAC_OK : driver_check("zeContextMakeMemoryResident", result);
}

static tac_status_t track(tac_adapter_device_t *device, allocation_t allocation) {
  TRY(back_with_memory(device, allocation));
  allocation_t *kept = malloc(sizeof *kept);
  if (!kept) return ADAPTER_OUT_OF_MEMORY("an allocation's record");
  *kept = allocation;
  tac_status_t status = TAC_OK;
  pthread_mutex_lock(&device->memory_lock);
  const accessor_t *accessor;
  LIST_FOREACH(accessor, &device->accessors, link) {
    if (status == TAC_OK) status = make_resident(accessor->device, kept);
  }
  if (status == TAC_OK && !tsearch(kept, &device->allocations, compare_allocations)) {
    status = ADAPTER_OUT_OF_MEMORY("an allocation's record");
  }
  pthread_mutex_unlock(&device->memory_lock);
  if (status != TAC_OK) free(kept);
  return status;
}

static void untrack(tac_adapter_device_t *device, void *pointer) {
  const allocation_t key = {.pointer = pointer};
  pthread_mutex_lock(&device->memory_lock);
  allocation_t **node = tfind(&key, &device->allocations, compare_allocations);
  allocation_t *kept = node ? *node : NULL;
  if (kept) tdelete(&key, &device->allocations, compare_allocations);
  pthread_mutex_unlock(&device->memory_lock);
  free(kept);
}

// A size past the driver's limit is a lack of memory too.
static tac_status_t check_allocation(const char *function, tac_status_t shortage,
                                     ze_result_t result) {
  if (result != ZE_RESULT_ERROR_UNSUPPORTED_SIZE) return driver_check(function, result);
  adapter_loader->fail(shortage, result, "%s gave ZE_RESULT_ERROR_UNSUPPORTED_SIZE (%#x)", function,
                       (unsigned)result);
  return shortage;
}

#define ALLOCATE(function, shortage, ...) \
  check_allocation(#function, shortage, driver.function(__VA_ARGS__))

tac_status_t memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                             size_t alignment, void **out_pointer) {
  static const ze_device_mem_alloc_desc_t on_device = {.stype =
                                                           ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  static const ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  ze_context_handle_t context = device->platform->context;
  if (alignment < ALLOCATION_ALIGNMENT) alignment = ALLOCATION_ALIGNMENT;
  if (kind == TAC_MEMORY_HOST) {
    return ALLOCATE(zeMemAllocHost, TAC_ERROR_OUT_OF_HOST_MEMORY, context, &on_host, bytes,
                    alignment, out_pointer);
  }
  if (kind == TAC_MEMORY_SHARED) {
    return ALLOCATE(zeMemAllocShared, TAC_ERROR_OUT_OF_DEVICE_MEMORY, context, &on_device, &on_host,
                    bytes, alignment, device->handle, out_pointer);
  }
  void *pointer = NULL;
  TRY(ALLOCATE(zeMemAllocDevice, TAC_ERROR_OUT_OF_DEVICE_MEMORY, context, &on_device, bytes,
               alignment, device->handle, &pointer));
  const tac_status_t status = track(device, (allocation_t){pointer, bytes});
  if (status != TAC_OK) {
    driver.zeMemFree(context, pointer);
    return status;
  }
  *out_pointer = pointer;
  return TAC_OK;
}

tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer) {
  if (kind == TAC_MEMORY_DEVICE) untrack(device, pointer);
  return CALL(zeMemFree, device->platform->context, pointer);
}

typedef struct {
  const tac_adapter_device_t *device;
  tac_status_t status;
} residency_walk_t;

static void make_node_resident(const void *node, VISIT visit, void *closure) {
  residency_walk_t *walk = closure;
  if (walk->status != TAC_OK || (visit != postorder && visit != leaf)) return;
  walk->status = make_resident(walk->device, *(const allocation_t *const *)node);
}

// With the peer's memory lock held.
static tac_status_t add_accessor(tac_adapter_device_t *device, tac_adapter_device_t *peer) {
  residency_walk_t walk = {device, TAC_OK};
  twalk_r(peer->allocations, make_node_resident, &walk);
  TRY(walk.status);
  accessor_t *accessor = malloc(sizeof *accessor);
  if (!accessor) return ADAPTER_OUT_OF_MEMORY("peer access");
  accessor->device = device;
  LIST_INSERT_HEAD(&peer->accessors, accessor, link);
  return TAC_OK;
}

// Turning it off evicts nothing, since a kernel that uses the memory may still be running.
tac_status_t memory_set_peer_access(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                    bool enabled) {
  bool can_access = false;
  TRY(device_can_access_peer(device, peer, &can_access));
  if (!can_access) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "there is no path between the two devices");
  }
  tac_status_t status = TAC_OK;
  pthread_mutex_lock(&peer->memory_lock);
  accessor_t *accessor = LIST_FIRST(&peer->accessors);
  while (accessor && accessor->device != device) accessor = LIST_NEXT(accessor, link);
  if (enabled && !accessor) status = add_accessor(device, peer);
  if (!enabled && accessor) {
    LIST_REMOVE(accessor, link);
    free(accessor);
  }
  pthread_mutex_unlock(&peer->memory_lock);
  return status;
}

// Each advice takes back the other: Intel's driver stops migrating memory that has both back to the
// host. Version 1.4 cannot name the host as the preferred location, only forget the device.
static tac_status_t append_advice(const list_t *list, const void *pointer, size_t bytes,
                                  tac_advice_t advice) {
  ze_memory_advice_t steps[] = {ZE_MEMORY_ADVICE_CLEAR_PREFERRED_LOCATION,
                                ZE_MEMORY_ADVICE_CLEAR_READ_MOSTLY};
  if (advice == TAC_ADVICE_READ_MOSTLY) steps[1] = ZE_MEMORY_ADVICE_SET_READ_MOSTLY;
  if (advice == TAC_ADVICE_PREFER_DEVICE) {
    steps[0] = ZE_MEMORY_ADVICE_CLEAR_READ_MOSTLY;
    steps[1] = ZE_MEMORY_ADVICE_SET_PREFERRED_LOCATION;
  }
  for (size_t i = 0; i < (advice == TAC_ADVICE_PREFER_HOST ? 1U : 2U); i++) {
    TRY(CALL(zeCommandListAppendMemAdvise, list->handle, list->device->handle, pointer, bytes,
             steps[i]));
  }
  return TAC_OK;
}

// Advice is a command. It goes to a copy engine, where no kernel holds it up.
tac_status_t memory_advise(tac_adapter_device_t *device, const void *pointer, size_t bytes,
                           tac_advice_t advice) {
  const tac_adapter_command_t use = {.kind = TAC_COMMAND_PREFETCH, .as.prefetch = {pointer, bytes}};
  route_t route;
  TRY(detour_find_route(device, &use, &route));
  if (route != ROUTE_DIRECT || advice == TAC_ADVICE_ACCESSED_BY_DEVICE) return TAC_OK;
  list_t list;
  TRY(list_open_immediate(device, list_queue_desc(device->copy_ordinal, 0, TAC_PRIORITY_NORMAL),
                          &list));
  return list_finish(&list, append_advice(&list, pointer, bytes, advice));
}

// Only the management API tells, and it takes a device's handle only if the process opted in.
tac_status_t memory_get_free(tac_adapter_device_t *device, uint64_t *out_bytes) {
  const char *enabled = getenv("ZES_ENABLE_SYSMAN");
  if (!enabled || strcmp(enabled, "1") != 0 || !driver.zesDeviceEnumMemoryModules ||
      !driver.zesMemoryGetProperties || !driver.zesMemoryGetState) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "Level Zero tells the free memory only with ZES_ENABLE_SYSMAN=1");
  }
  zes_mem_handle_t modules[MAX_MEMORY_MODULES];
  uint32_t count = MAX_MEMORY_MODULES;
  const ze_result_t result =
      driver.zesDeviceEnumMemoryModules(device->root->handle, &count, modules);
  if (driver_lacks(result)) {
    return adapter_loader->fail(TAC_ERROR_UNSUPPORTED, result,
                                "the driver does not tell the free memory: "
                                "zesDeviceEnumMemoryModules gave %#x",
                                (unsigned)result);
  }
  TRY(driver_check("zesDeviceEnumMemoryModules", result));
  const bool is_part = device->properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
  uint64_t bytes = 0;
  bool found = false;
  for (uint32_t i = 0; i < count; i++) {
    zes_mem_properties_t module = {.stype = ZES_STRUCTURE_TYPE_MEM_PROPERTIES};
    zes_mem_state_t state = {.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    TRY(CALL(zesMemoryGetProperties, modules[i], &module));
    if (is_part && module.onSubdevice && module.subdeviceId != device->properties.subdeviceId) {
      continue;
    }
    TRY(CALL(zesMemoryGetState, modules[i], &state));
    bytes += state.free;
    found = true;
  }
  if (!found)
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver lists no memory of the device");
  // The management API also counts what the driver keeps back from programs.
  *out_bytes = bytes < device->info.memory_bytes ? bytes : device->info.memory_bytes;
  return TAC_OK;
}
