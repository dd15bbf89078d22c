#include "lane.h"

#include <stdlib.h>

#include "command.h"
#include "detour.h"
#include "graph.h"

// Intel's driver keeps a page for each fill's pattern until the list is destroyed.
enum { PATTERNS_PER_LIST = 512 };

struct tac_adapter_lane {
  list_t list;                         // Takes the commands: `first`, or else `successor`.
  ze_command_list_handle_t first;      // The one that the loader may hand out.
  ze_command_list_handle_t successor;  // Optional: stands in for it, and can be replaced.
  slot_t handover;                     // From the successor back to the first, if that was needed.
  ze_command_queue_desc_t queue;
  bool wrapped;
  bool shared;  // The program appends to the list too, so commands need barriers on both sides.
  bool has_loose_end;  // It may end in a barrier that no event follows, left by a failed submit.
  ze_event_handle_t *waits;  // Room for a submit's wait list.
  uint32_t wait_capacity;
};

// Lanes on one engine take turns, so a new one goes to the engine that has the fewest.
static uint32_t take_engine(tac_adapter_device_t *device) {
  pthread_mutex_lock(&device->lock);
  uint32_t engine = 0;
  for (uint32_t i = 1; i < device->compute.engine_count; i++) {
    if (device->lane_counts[i] < device->lane_counts[engine]) engine = i;
  }
  device->lane_counts[engine]++;
  pthread_mutex_unlock(&device->lock);
  return engine;
}

static void leave_engine(tac_adapter_device_t *device, uint32_t engine) {
  pthread_mutex_lock(&device->lock);
  device->lane_counts[engine]--;
  pthread_mutex_unlock(&device->lock);
}

tac_status_t lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                         tac_adapter_lane_t **out_lane, void **out_native) {
  const bool wrapped = desc->flags & TAC_LANE_WRAP;
  if (wrapped && !desc->native) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                        "Level Zero has no default queue: wrap an immediate command list");
  }
  tac_adapter_lane_t *lane = calloc(1, sizeof *lane);
  if (!lane) return ADAPTER_OUT_OF_MEMORY("a lane");
  lane->wrapped = lane->shared = wrapped;
  if (wrapped) {
    lane->list = (list_t){.handle = desc->native, .device = device};
  } else {
    lane->queue = list_queue_desc(device->compute.ordinal, take_engine(device), desc->priority);
    const tac_status_t status = list_open_immediate(device, lane->queue, &lane->list);
    if (status != TAC_OK) {
      leave_engine(device, lane->queue.index);
      free(lane);
      return status;
    }
  }
  *out_lane = lane;
  *out_native = lane->first = lane->list.handle;
  return TAC_OK;
}

void lane_destroy(tac_adapter_lane_t *lane) {
  if (!lane->wrapped) {
    if (lane->has_loose_end) list_drain(&lane->list);
    if (lane->successor) driver.zeCommandListDestroy(lane->successor);
    driver.zeCommandListDestroy(lane->first);
    slot_release(&lane->handover);
    leave_engine(lane->list.device, lane->queue.index);
  }
  free(lane->waits);
  free(lane);
}

static tac_status_t gather_waits(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit,
                                 sync_t *out_sync) {
  const uint32_t count = submit->wait_count;
  if (count > lane->wait_capacity) {
    ze_event_handle_t *grown = reallocarray(lane->waits, count, sizeof *grown);
    if (!grown) return ADAPTER_OUT_OF_MEMORY("a wait list");
    lane->waits = grown;
    lane->wait_capacity = count;
  }
  for (uint32_t i = 0; i < count; i++) lane->waits[i] = submit->waits[i]->last.handle;
  *out_sync = (sync_t){.waits = count ? lane->waits : NULL, .wait_count = count};
  return TAC_OK;
}

// Waits for all earlier work and the waits of `sync`, and then completes `event`, if there is one.
static tac_status_t append_marker(list_t *list, tac_adapter_event_t *event, sync_t sync) {
  if (!event) return list_barrier(list, sync);
  sync.signal = &event->last;
  return event->timed ? list_stamp(list, sync) : list_barrier(list, sync);
}

// The usual case: the native command waits, signals and is stamped by itself.
static tac_status_t append_single(list_t *list, const tac_adapter_submit_t *submit, sync_t sync) {
  if (submit->signal) sync.signal = &submit->signal->last;
  TRY(list_fence(list));
  return command_append(list, submit->command, sync);
}

// The same, closed by a barrier so that the program's own commands follow it.
static tac_status_t append_closed(list_t *list, const tac_adapter_submit_t *submit, sync_t sync) {
  tac_adapter_event_t *event = submit->signal;
  if (event && event->timed) sync.signal = &event->first;
  TRY(list_fence(list));
  TRY(command_append(list, submit->command, sync));
  return list_barrier(list, (sync_t){.signal = event ? &event->last : NULL});
}

// Any other command runs between two markers.
static tac_status_t append_between_markers(list_t *list, const tac_adapter_submit_t *submit,
                                           route_t route, sync_t sync) {
  const tac_adapter_command_t *command = submit->command;
  tac_adapter_event_t *event = submit->signal;
  if (event && event->timed) sync.signal = &event->first;
  TRY(sync.signal ? list_stamp(list, sync) : list_barrier(list, sync));
  if (route == ROUTE_DETOUR) {
    if (sync.signal) TRY(CALL(zeEventHostSynchronize, sync.signal->handle, UINT64_MAX));
    TRY(detour_run(list->device, command));
  } else if (command->kind == TAC_COMMAND_GRAPH) {
    TRY(graph_replay(command->as.graph, list));
  } else {
    TRY(command_append(list, command, NO_SYNC));
  }
  return append_marker(list, event, NO_SYNC);
}

static stamp_source_t shape_of(const tac_adapter_lane_t *lane, const tac_adapter_command_t *command,
                               route_t route) {
  if (command->kind == TAC_COMMAND_MARKER || route == ROUTE_NOWHERE) return STAMPS_AT_LAST;
  if (route == ROUTE_DETOUR || !command_is_single(&lane->list, command)) {
    return STAMPS_OF_BOTH;
  }
  return lane->shared ? STAMPS_OF_FIRST : STAMPS_OF_LAST;
}

static tac_status_t append(list_t *list, const tac_adapter_submit_t *submit, stamp_source_t shape,
                           route_t route, sync_t sync) {
  switch (shape) {
  case STAMPS_OF_LAST:
    return append_single(list, submit, sync);
  case STAMPS_OF_FIRST:
    return append_closed(list, submit, sync);
  case STAMPS_AT_LAST:
    return append_marker(list, submit->signal, sync);
  default:
    return append_between_markers(list, submit, route, sync);
  }
}

// A list can be replaced only while it is idle, and not at all if the program uses it too.
static tac_status_t bound_patterns(tac_adapter_lane_t *lane, bool is_idle) {
  if (lane->list.pattern_count < PATTERNS_PER_LIST) return TAC_OK;
  lane->list.fills_bytewise = lane->shared || lane->has_loose_end;
  if (lane->list.fills_bytewise) return TAC_OK;
  if (!is_idle) return TAC_NOT_READY;
  list_t fresh;
  TRY(list_open_immediate(lane->list.device, lane->queue, &fresh));
  if (lane->successor) driver.zeCommandListDestroy(lane->successor);
  lane->successor = fresh.handle;
  lane->list = fresh;
  return TAC_OK;
}

// From here on, the commands go to the list that the program is about to get.
static tac_status_t share(tac_adapter_lane_t *lane) {
  if (lane->list.handle != lane->first) {
    list_t first = {
        .handle = lane->first, .device = lane->list.device, .pattern_count = PATTERNS_PER_LIST};
    slot_t handover;
    TRY(slot_acquire(first.device, false, &handover));
    tac_status_t status = list_barrier(&lane->list, (sync_t){.signal = &handover});
    if (status == TAC_OK) status = list_barrier(&first, sync_after(&handover));
    if (status != TAC_OK) {
      list_drain(&lane->list);
      slot_release(&handover);
      return status;
    }
    lane->handover = handover;
    lane->list = first;
  }
  lane->shared = true;
  return TAC_OK;
}

tac_status_t lane_submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  const tac_adapter_command_t *command = submit->command;
  const bool may_block = submit->flags & TAC_SUBMIT_MAY_BLOCK;
  list_t *list = &lane->list;
  route_t route;
  TRY(detour_find_route(list->device, command, &route));
  if (!may_block && (route == ROUTE_BLOCKING || route == ROUTE_DETOUR)) return TAC_NOT_READY;
  if (command->kind == TAC_COMMAND_GRAPH) TRY(graph_reclaim(command->as.graph, may_block));
  if (command->kind == TAC_COMMAND_FILL) TRY(bound_patterns(lane, may_block));

  if (submit->flags & TAC_SUBMIT_LANE_SHARED) TRY(share(lane));
  if (lane->shared) list->unfenced = true;
  const stamp_source_t shape = shape_of(lane, command, route);
  sync_t sync;
  TRY(gather_waits(lane, submit, &sync));
  if (submit->signal) TRY(event_prepare(submit->signal, shape));

  const uint64_t appended_before = list->appended_count;
  const tac_status_t status = append(list, submit, shape, route, sync);
  lane->has_loose_end = status != TAC_OK;
  // The part of a failed command that is in the list uses events and memory that may now go away.
  if (status != TAC_OK && list->appended_count != appended_before) list_drain(list);
  return status;
}
