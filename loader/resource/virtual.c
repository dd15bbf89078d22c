// Virtual memory: reservations, physical memory, and the mappings between them.
#include <stdlib.h>

#include "resource/reclaim.h"

struct tac_physical {
  handle_t handle;  // Each mapping has an internal reference.
  tac_device_t *device;
  tac_adapter_physical_t *native;
  size_t bytes;
};

// It belongs to the device of its memory, which may be another of the platform than reserved it.
typedef struct {
  registered_t entry;
  tac_physical_t *physical;
} mapping_t;

// Held while reservations and mappings are read or changed, driver calls included. No other part of
// Tactus takes it.
static pthread_mutex_t books_lock = PTHREAD_MUTEX_INITIALIZER;

#define RETURN_UNDER_LOCK(call)        \
  do {                                 \
    TRY(process_check());              \
    pthread_mutex_lock(&books_lock);   \
    tac_status_t status_ = (call);     \
    pthread_mutex_unlock(&books_lock); \
    return status_;                    \
  } while (0)

static tac_status_t open_for_virtual(tac_device_t *device) {
  TRY(handle_check(device, HANDLE_DEVICE));
  const tac_adapter_t *adapter = device->adapter;
  bool has_slots = adapter->virtual_get_granularity && adapter->virtual_reserve &&
                   adapter->virtual_free && adapter->physical_create && adapter->physical_destroy &&
                   adapter->virtual_map && adapter->virtual_unmap && adapter->virtual_set_access;
  TRY(device_require(device, has_slots && device_has(device, TAC_CAP_VIRTUAL_MEMORY),
                     "virtual memory"));
  return device_open(device);
}

tac_status_t tac_virtual_get_granularity(tac_device_t *device, size_t *out_minimum,
                                         size_t *out_recommended) {
  TRY(open_for_virtual(device));
  CHECK_POINTER(out_minimum);
  CHECK_POINTER(out_recommended);
  size_t minimum = 0;
  size_t recommended = 0;
  TRY(device_note(
      device, device->adapter->virtual_get_granularity(device->native, &minimum, &recommended)));
  *out_minimum = MAX(minimum, 1);
  *out_recommended = MAX(recommended, *out_minimum);
  return TAC_OK;
}

// Also opens the device.
static tac_status_t check_granules(tac_device_t *device, const void *address, size_t bytes,
                                   size_t offset) {
  size_t granule = 1;
  size_t recommended = 0;
  TRY(tac_virtual_get_granularity(device, &granule, &recommended));
  if (bytes == 0) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "virtual memory cannot have 0 bytes");
  const char *odd = NULL;
  if (offset % granule != 0) odd = "offset";
  if ((uintptr_t)address % granule != 0) odd = "address";
  if (bytes % granule != 0) odd = "size";
  if (!odd) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %s is not a multiple of the granularity of %s, %zu",
              odd, device->info.id, granule);
}

static tac_status_t check_access(tac_access_t access) {
  if ((unsigned)access <= TAC_ACCESS_READ_WRITE) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a kind of access", (int)access);
}

// What a lost device had has gone with it.
static tac_status_t note_giving_up(tac_device_t *device, tac_status_t status) {
  return device_note(device, status) == TAC_OK || device->is_lost ? TAC_OK : status;
}

// ---- Physical memory ----

tac_status_t tac_physical_create(tac_device_t *device, size_t bytes,
                                 tac_physical_t **out_physical) {
  TRY(check_granules(device, NULL, bytes, 0));
  CHECK_POINTER(out_physical);
  if (device->info.memory_bytes > 0 && bytes > device->info.memory_bytes) {
    return FAIL(TAC_ERROR_OUT_OF_DEVICE_MEMORY, "cannot allocate %zu bytes: %s has %llu", bytes,
                device->info.id, (unsigned long long)device->info.memory_bytes);
  }
  tac_physical_t *physical = calloc(1, sizeof *physical);
  if (!physical) return OUT_OF_MEMORY("a physical memory's record");
  tac_status_t status = device->adapter->physical_create(device->native, bytes, &physical->native);
  if (status == TAC_ERROR_OUT_OF_DEVICE_MEMORY) {
    reclaim_everything(device);
    status = device->adapter->physical_create(device->native, bytes, &physical->native);
  }
  if (status != TAC_OK) {
    free(physical);
    return device_note(device, status);
  }
  handle_init(&physical->handle, HANDLE_PHYSICAL, REF_USER);
  physical->device = device;
  physical->bytes = bytes;
  *out_physical = physical;
  return TAC_OK;
}

static void physical_unref(tac_physical_t *physical, uint64_t ref) {
  if (!handle_unref(&physical->handle, ref)) return;
  if (process_begin_housekeeping()) {
    physical->device->adapter->physical_destroy(physical->device->native, physical->native);
    process_end_housekeeping();
  } else {
    process_leave_behind(physical->native);
  }
  physical->handle.kind = HANDLE_RELEASED;
  free(physical);
}

tac_status_t tac_physical_retain(tac_physical_t *physical) {
  return handle_retain(physical, HANDLE_PHYSICAL);
}

tac_status_t tac_physical_release(tac_physical_t *physical) {
  if (!physical) return TAC_OK;
  TRY(handle_check_release(physical, HANDLE_PHYSICAL));
  physical_unref(physical, REF_USER);
  return TAC_OK;
}

// ---- Reservations ----

static tac_status_t reserve(registered_t *reservation, const void *hint) {
  tac_memory_info_t *info = &reservation->info;
  tac_device_t *device = info->device;
  TRY(device_note(
      device, device->adapter->virtual_reserve(device->native, hint, info->bytes, &info->base)));
  tac_status_t status = registry_add(reservation);
  if (status != TAC_OK)
    (void)device->adapter->virtual_free(device->native, info->base, info->bytes);
  return status;
}

tac_status_t tac_virtual_reserve(tac_device_t *device, const void *hint, size_t bytes,
                                 void **out_pointer) {
  TRY(check_granules(device, hint, bytes, 0));
  CHECK_POINTER(out_pointer);
  registered_t *reservation = malloc(sizeof *reservation);
  if (!reservation) return OUT_OF_MEMORY("a reservation's record");
  *reservation =
      (registered_t){.info = {.device = device, .bytes = bytes}, .role = ROLE_RESERVATION};
  tac_status_t status = reserve(reservation, hint);
  if (status == TAC_OK) {
    *out_pointer = reservation->info.base;
  } else {
    free(reservation);
  }
  return status;
}

static tac_status_t free_reservation(void *pointer) {
  registered_t *reservation = registry_find(ROLE_RESERVATION, pointer, 1);
  if (!reservation || reservation->info.base != pointer) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%p is not the start of a reservation", pointer);
  }
  tac_device_t *device = reservation->info.device;
  size_t bytes = reservation->info.bytes;
  if (registry_find(ROLE_MAPPING, pointer, bytes)) {
    return FAIL(TAC_ERROR_INVALID_STATE, "part of the reservation is still mapped; unmap it first");
  }
  registry_remove(reservation);  // First: once the driver has the addresses, others may get them.
  tac_status_t status = TAC_OK;
  if (process_begin_housekeeping()) {
    status = note_giving_up(device, device->adapter->virtual_free(device->native, pointer, bytes));
    process_end_housekeeping();
  }
  if (status == TAC_OK || registry_add(reservation) != TAC_OK) free(reservation);
  return status;
}

tac_status_t tac_virtual_free(void *pointer) {
  RETURN_UNDER_LOCK(free_reservation(pointer));
}

// ---- Mappings ----

static tac_status_t check_room(const tac_device_t *device, void *pointer, size_t bytes) {
  const registered_t *reservation = registry_find(ROLE_RESERVATION, pointer, 1);
  if (!reservation ||
      bytes > reservation->info.bytes - ((uintptr_t)pointer - (uintptr_t)reservation->info.base)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the %zu bytes at %p are not inside one reservation",
                bytes, pointer);
  }
  if (!device_shares_platform(device, reservation->info.device)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "the range was reserved on %s, but the memory is of another platform's device, %s",
                reservation->info.device->info.id, device->info.id);
  }
  if (!registry_find(ROLE_MAPPING, pointer, bytes)) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, "part of the range at %p is already mapped", pointer);
}

static tac_status_t map(void *pointer, size_t bytes, tac_physical_t *physical, size_t offset,
                        tac_access_t access) {
  tac_device_t *device = physical->device;
  TRY(check_room(device, pointer, bytes));
  mapping_t *mapping = malloc(sizeof *mapping);
  if (!mapping) return OUT_OF_MEMORY("a mapping's record");
  *mapping = (mapping_t){{.info = {.kind = TAC_MEMORY_DEVICE, device, pointer, bytes},
                          .role = ROLE_MAPPING,
                          .access = access},
                         physical};
  tac_status_t status = device->adapter->virtual_map(device->native, pointer, bytes,
                                                     physical->native, offset, access);
  if (status != TAC_OK) {
    free(mapping);
    return device_note(device, status);
  }
  handle_ref(&physical->handle, REF_INTERNAL);
  return registry_add(&mapping->entry);
}

tac_status_t tac_virtual_map(void *pointer, size_t bytes, tac_physical_t *physical, size_t offset,
                             tac_access_t access) {
  TRY(handle_check(physical, HANDLE_PHYSICAL));
  CHECK_POINTER(pointer);
  TRY(check_access(access));
  TRY(check_granules(physical->device, pointer, bytes, offset));
  if (offset > physical->bytes || bytes > physical->bytes - offset) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "cannot map %zu bytes from offset %zu: the physical memory has %zu", bytes, offset,
                physical->bytes);
  }
  RETURN_UNDER_LOCK(map(pointer, bytes, physical, offset, access));
}

typedef tac_status_t (*mapping_action_t)(mapping_t *mapping, tac_access_t access);

// Without an action, only checks that the range is made of whole mappings.
static tac_status_t walk(char *start, size_t bytes, mapping_action_t action, tac_access_t access) {
  size_t done = 0;
  do {
    registered_t *entry = registry_find(ROLE_MAPPING, start + done, 1);
    if (!entry || entry->info.base != start + done || entry->info.bytes > bytes - done) {
      return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the range %s at byte %zu; give whole mappings",
                  entry ? "holds only part of the mapping" : "is not mapped", done);
    }
    done += entry->info.bytes;
    if (action) TRY(action(CONTAINER_OF(entry, mapping_t, entry), access));
  } while (done < bytes);
  return TAC_OK;
}

static tac_status_t act_on_all(void *pointer, size_t bytes, mapping_action_t action,
                               tac_access_t access) {
  CHECK_POINTER(pointer);
  TRY(check_access(access));
  TRY(walk(pointer, bytes, NULL, access));
  return walk(pointer, bytes, action, access);
}

static tac_status_t unmap(mapping_t *mapping, tac_access_t access) {
  (void)access;
  const tac_memory_info_t *info = &mapping->entry.info;
  tac_device_t *device = info->device;
  if (process_begin_housekeeping()) {
    tac_status_t status = device->adapter->virtual_unmap(device->native, info->base, info->bytes);
    process_end_housekeeping();
    TRY(note_giving_up(device, status));
  }
  registry_remove(&mapping->entry);
  physical_unref(mapping->physical, REF_INTERNAL);
  free(mapping);
  return TAC_OK;
}

tac_status_t tac_virtual_unmap(void *pointer, size_t bytes) {
  RETURN_UNDER_LOCK(act_on_all(pointer, bytes, unmap, TAC_ACCESS_NONE));
}

static tac_status_t set_access(mapping_t *mapping, tac_access_t access) {
  const tac_memory_info_t *info = &mapping->entry.info;
  tac_device_t *device = info->device;
  TRY(device_check_alive(device));
  TRY(device_note(device, device->adapter->virtual_set_access(device->native, info->base,
                                                              info->bytes, access)));
  registry_set_access(&mapping->entry, access);
  return TAC_OK;
}

tac_status_t tac_virtual_set_access(void *pointer, size_t bytes, tac_access_t access) {
  RETURN_UNDER_LOCK(act_on_all(pointer, bytes, set_access, access));
}

static tac_status_t get_access(const void *pointer, tac_access_t *out_access) {
  CHECK_POINTER(out_access);
  const registered_t *mapping = registry_find(ROLE_MAPPING, pointer, 1);
  if (!mapping) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%p is not mapped", pointer);
  *out_access = mapping->access;
  return TAC_OK;
}

tac_status_t tac_virtual_get_access(const void *pointer, tac_access_t *out_access) {
  RETURN_UNDER_LOCK(get_access(pointer, out_access));
}
