#include "detour.h"

#include <stdlib.h>

#include "host_transfer.h"
#include "transfer.h"

// Where memory is, as one device sees it.
typedef struct {
  tac_adapter_device_t *user;  // That device if it reaches the memory, else the memory's owner.
  bool pageable;
} place_t;

static tac_status_t locate(tac_adapter_device_t *device, const void *pointer,
                           tac_memory_kind_t kind, place_t *out_place) {
  const platform_t *platform = device->platform;
  *out_place = (place_t){.user = device};
  if (kind == TAC_MEMORY_HOST) return TAC_OK;
  if (kind != TAC_MEMORY_UNKNOWN && !platform->has_several_roots) return TAC_OK;

  ze_memory_allocation_properties_t properties = {
      .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t handle = NULL;
  TRY(CALL(zeMemGetAllocProperties, platform->context, pointer, &properties, &handle));
  out_place->pageable = properties.type == ZE_MEMORY_TYPE_UNKNOWN;
  tac_adapter_device_t *owner = device_find(platform, handle);
  if (!owner || owner->root == device->root) return TAC_OK;
  bool reachable = true;
  if (properties.type == ZE_MEMORY_TYPE_SHARED) reachable = device->shares_across_devices;
  if (properties.type == ZE_MEMORY_TYPE_DEVICE) {
    TRY(device_can_access_peer(device, owner, &reachable));
  }
  if (!reachable) out_place->user = owner;
  return TAC_OK;
}

static bool is_packed(const tac_adapter_copy_t *copy, size_t row_pitch, size_t slice_pitch) {
  return (copy->rows == 1 || row_pitch == copy->row_bytes) &&
         (copy->slices == 1 || slice_pitch == copy->row_bytes * copy->rows);
}

// Of pageable memory, Intel's driver pins only as many bytes as are copied, whatever the pitches.
static bool has_pageable_gaps(const tac_adapter_copy_t *copy, place_t to, place_t from) {
  return (to.pageable &&
          !is_packed(copy, copy->destination_row_pitch, copy->destination_slice_pitch)) ||
         (from.pageable && !is_packed(copy, copy->source_row_pitch, copy->source_slice_pitch));
}

tac_status_t detour_find_route(tac_adapter_device_t *device, const tac_adapter_command_t *command,
                               route_t *out_route) {
  place_t to;
  place_t from;
  *out_route = ROUTE_DIRECT;
  if (command->kind == TAC_COMMAND_COPY) {
    const tac_adapter_copy_t *copy = &command->as.copy;
    TRY(locate(device, copy->destination, copy->destination_kind, &to));
    TRY(locate(device, copy->source, copy->source_kind, &from));
    if (to.pageable || from.pageable) *out_route = ROUTE_BLOCKING;
    if (to.user != device || from.user != device || has_pageable_gaps(copy, to, from)) {
      *out_route = ROUTE_DETOUR;
    }
  } else if (command->kind == TAC_COMMAND_FILL) {
    TRY(locate(device, command->as.fill.destination, command->as.fill.destination_kind, &to));
    if (to.pageable || to.user != device) *out_route = ROUTE_DETOUR;
  } else if (command->kind == TAC_COMMAND_PREFETCH) {
    TRY(locate(device, command->as.prefetch.pointer, TAC_MEMORY_SHARED, &to));
    if (to.user != device) *out_route = ROUTE_NOWHERE;
  }
  return TAC_OK;
}

// For a copy between `place` and memory that is within the reach of whoever uses that.
static tac_status_t copy_at(place_t place, const tac_adapter_copy_t *copy) {
  if (place.pageable) {
    host_copy(copy);
    return TAC_OK;
  }
  list_t list;
  TRY(list_open_copier(place.user, &list));
  return list_finish(&list, transfer_copy(&list, copy, NO_SYNC));
}

static tac_status_t run_copy(tac_adapter_device_t *device, const tac_adapter_copy_t *copy) {
  place_t to;
  place_t from;
  TRY(locate(device, copy->destination, copy->destination_kind, &to));
  TRY(locate(device, copy->source, copy->source_kind, &from));
  if (to.pageable && from.pageable) return copy_at(to, copy);
  if (!has_pageable_gaps(copy, to, from)) {
    if (to.pageable) return copy_at(from, copy);
    if (from.pageable || to.user == from.user) return copy_at(to, copy);
  }

  const size_t slice_bytes = copy->row_bytes * copy->rows;
  void *packed = malloc(slice_bytes * copy->slices);
  if (!packed) return ADAPTER_OUT_OF_MEMORY("a copy that goes through the host");
  tac_adapter_copy_t down = *copy;
  tac_adapter_copy_t up = *copy;
  up.source = down.destination = packed;
  up.source_row_pitch = down.destination_row_pitch = copy->row_bytes;
  up.source_slice_pitch = down.destination_slice_pitch = slice_bytes;
  tac_status_t status = copy_at(from, &down);
  if (status == TAC_OK) status = copy_at(to, &up);
  free(packed);
  return status;
}

static tac_status_t run_fill(tac_adapter_device_t *device, const tac_adapter_fill_t *fill) {
  place_t to;
  TRY(locate(device, fill->destination, fill->destination_kind, &to));
  if (to.pageable) {
    host_fill(fill);
    return TAC_OK;
  }
  list_t list;
  TRY(list_open_copier(to.user, &list));
  return list_finish(&list, transfer_fill(&list, fill, NO_SYNC));
}

tac_status_t detour_run(tac_adapter_device_t *device, const tac_adapter_command_t *command) {
  const tac_status_t status = command->kind == TAC_COMMAND_COPY
                                  ? run_copy(device, &command->as.copy)
                                  : run_fill(device, &command->as.fill);
  if (status != TAC_ERROR_DEVICE_LOST || device_is_lost(device)) return status;
  return ADAPTER_FAIL(TAC_ERROR_DRIVER, "the device that owns the memory is lost");
}
