#include "lane.h"

#include <stdlib.h>

#include "command.h"
#include "detour.h"
#include "event.h"
#include "graph.h"
#include "kernel.h"

struct tac_adapter_lane {
  // Keeps a query out of a submit, and guards the rest. A query only tries it. It is taken first.
  pthread_mutex_t lock;
  list_t list;                         // Takes the commands: `first`, or else `successor`.
  ze_command_list_handle_t first;      // The one that the loader may hand out.
  ze_command_list_handle_t successor;  // Optional: stands in for it, and can be replaced.
  uint32_t first_pattern_count;        // Of `first`, while it has a successor.
  slot_t *handover;                    // From the successor back to the first, if that was needed.
  uint32_t engine;
  tac_priority_t priority;
  bool wrapped;
  bool shared;         // The program appends to the list too.
  bool is_in_native;   // A native function is appending to it now.
  bool has_loose_end;  // It may end in a barrier that no event follows, left by a failed submit.
  ze_event_handle_t *waits;  // Room for a submit's wait list.
  uint32_t wait_capacity;
};

// Lanes on one engine take turns, so a new one goes to the engine that has the fewest.
static uint32_t take_engine(tac_adapter_device_t *device) {
  uint32_t engine = 0;
  for (uint32_t i = 1; i < device->compute.engine_count; i++) {
    if (device->lane_counts[i] < device->lane_counts[engine]) engine = i;
  }
  device->lane_counts[engine]++;
  return engine;
}

static tac_status_t open_list(tac_adapter_lane_t *lane, tac_adapter_device_t *device,
                              void *native) {
  if (lane->wrapped) return list_borrow(device, native, &lane->list);
  lane->engine = take_engine(device);
  const tac_status_t status = list_open_lane(device, lane->engine, lane->priority, &lane->list);
  if (status != TAC_OK) device->lane_counts[lane->engine]--;
  return status;
}

tac_status_t lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                         tac_adapter_lane_t **out_lane, void **out_native) {
  const bool wrapped = desc->flags & TAC_LANE_WRAP;
  if (wrapped && !desc->native) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                        "Level Zero has no default queue: wrap an immediate command list");
  }
  tac_adapter_lane_t *lane = malloc(sizeof *lane);
  if (!lane) return ADAPTER_OUT_OF_MEMORY("a lane");
  *lane = (tac_adapter_lane_t){.priority = desc->priority, .wrapped = wrapped, .shared = wrapped};
  const tac_status_t status = open_list(lane, device, desc->native);
  if (status != TAC_OK) {
    free(lane);
    return status;
  }
  pthread_mutex_init(&lane->lock, NULL);
  *out_lane = lane;
  *out_native = lane->first = lane->list.handle;
  return TAC_OK;
}

void lane_destroy(tac_adapter_lane_t *lane) {
  if (!lane->wrapped && lane->has_loose_end) list_drain(&lane->list);
  trail_close(lane->list.trail);
  if (!lane->wrapped) {
    if (lane->successor) driver.zeCommandListDestroy(lane->successor);
    driver.zeCommandListDestroy(lane->first);
    lane->list.device->lane_counts[lane->engine]--;
  }
  slot_release(lane->handover);
  pthread_mutex_destroy(&lane->lock);
  free(lane->waits);
  free(lane);
}

// ---- The shapes of a command.

// Waits for all earlier work and the waits of `sync`, and then completes `event`, if there is one.
static tac_status_t append_marker(list_t *list, tac_adapter_event_t *event, sync_t sync) {
  if (!event) return list_barrier(list, sync);
  sync.signal = event->last;
  return event->timed ? list_stamp(list, sync) : list_barrier(list, sync);
}

// One native command, which waits, signals and is stamped by itself.
static tac_status_t append_single(list_t *list, const tac_adapter_command_t *command, sync_t sync) {
  TRY(list_fence(list));
  if (command->kind != TAC_COMMAND_LAUNCH || !kernel_prints(command->as.launch.kernel)) {
    return command_append(list, command, sync);
  }
  // The driver writes out what a kernel has printed when it is asked about that kernel's own event.
  slot_t *own = NULL;
  if (!sync.signal) {
    TRY(slot_acquire(list->device, false, &own));
    sync.signal = own;
  }
  const tac_status_t status = command_append(list, command, sync);
  if (status == TAC_OK) trail_watch(sync.signal);
  slot_release(own);
  return status;
}

// The same, closed by a barrier so that the program's own commands follow it.
static tac_status_t append_closed(list_t *list, const tac_adapter_submit_t *submit, sync_t sync) {
  tac_adapter_event_t *event = submit->signal;
  if (event && event->timed) sync.signal = event->first;
  TRY(append_single(list, submit->command, sync));
  return list_barrier(list, (sync_t){.signal = event ? event->last : NULL});
}

static tac_status_t call_native(tac_adapter_lane_t *lane, const tac_adapter_native_t *native) {
  const tac_native_target_t target = {.struct_size = sizeof target, .queue = lane->list.handle};
  lane->is_in_native = true;
  pthread_mutex_unlock(&lane->lock);
  const tac_status_t status = native->function(&target, native->user_data);
  pthread_mutex_lock(&lane->lock);
  lane->is_in_native = false;
  list_expect_native_work(&lane->list);
  return status;
}

// Any other command runs between two markers.
static tac_status_t append_between_markers(tac_adapter_lane_t *lane,
                                           const tac_adapter_submit_t *submit, route_t route,
                                           sync_t sync) {
  list_t *list = &lane->list;
  const tac_adapter_command_t *command = submit->command;
  tac_adapter_event_t *event = submit->signal;
  if (event && event->timed) sync.signal = event->first;
  TRY(sync.signal ? list_stamp(list, sync) : list_barrier(list, sync));
  if (route == ROUTE_DETOUR) {
    if (sync.signal) TRY(slot_wait(sync.signal, UINT64_MAX));
    TRY(detour_run(list->device, command));
  } else if (command->kind == TAC_COMMAND_GRAPH) {
    TRY(graph_replay(command->as.graph, list));
  } else if (command->kind == TAC_COMMAND_NATIVE) {
    TRY(call_native(lane, &command->as.native));
  } else {
    TRY(command_append(list, command, NO_SYNC));
  }
  return append_marker(list, event, NO_SYNC);
}

static stamp_source_t shape_of(const tac_adapter_lane_t *lane, const tac_adapter_command_t *command,
                               route_t route) {
  if (command->kind == TAC_COMMAND_MARKER || route == ROUTE_NOWHERE) return STAMPS_AT_LAST;
  if (route == ROUTE_DETOUR || !command_is_single(&lane->list, command)) return STAMPS_OF_BOTH;
  return lane->shared && !lane->list.is_in_order ? STAMPS_OF_FIRST : STAMPS_OF_LAST;
}

static tac_status_t append(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit,
                           stamp_source_t shape, route_t route, sync_t sync) {
  switch (shape) {
  case STAMPS_OF_LAST:
    if (submit->signal) sync.signal = submit->signal->last;
    return append_single(&lane->list, submit->command, sync);
  case STAMPS_OF_FIRST:
    return append_closed(&lane->list, submit, sync);
  case STAMPS_AT_LAST:
    return append_marker(&lane->list, submit->signal, sync);
  default:
    return append_between_markers(lane, submit, route, sync);
  }
}

// ---- Changing lists.

// A list can be replaced only while it is idle, and not at all if the program uses it too.
static tac_status_t bound_patterns(tac_adapter_lane_t *lane, bool is_idle) {
  list_t *list = &lane->list;
  if (list_make_room_for_patterns(list) || lane->shared || lane->has_loose_end) return TAC_OK;
  if (!is_idle) return TAC_NOT_READY;
  list_t fresh;
  TRY(list_open_lane(list->device, lane->engine, lane->priority, &fresh));
  trail_close(list->trail);
  if (lane->successor) {
    driver.zeCommandListDestroy(lane->successor);
  } else {
    lane->first_pattern_count = list->pattern_count;
  }
  lane->successor = fresh.handle;
  *list = fresh;
  return TAC_OK;
}

// From here on, the commands go to the list that the program gets.
static tac_status_t share(tac_adapter_lane_t *lane) {
  if (lane->list.handle != lane->first) {
    slot_t *handover = NULL;
    TRY(slot_acquire(lane->list.device, false, &handover));
    const tac_status_t status =
        list_move_to(&lane->list, lane->first, lane->first_pattern_count, handover);
    if (status != TAC_OK) {
      list_drain(&lane->list);
      slot_release(handover);
      return status;
    }
    lane->handover = handover;
  }
  lane->shared = true;
  return TAC_OK;
}

// ---- Submitting and querying.

static tac_status_t gather_waits(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit,
                                 sync_t *out_sync) {
  const uint32_t count = submit->wait_count;
  if (count > lane->wait_capacity) {
    ze_event_handle_t *grown = reallocarray(lane->waits, count, sizeof *grown);
    if (!grown) return ADAPTER_OUT_OF_MEMORY("a wait list");
    lane->waits = grown;
    lane->wait_capacity = count;
  }
  for (uint32_t i = 0; i < count; i++) lane->waits[i] = slot_handle(submit->waits[i]->last);
  *out_sync = (sync_t){.waits = count ? lane->waits : NULL, .wait_count = count};
  return TAC_OK;
}

static bool keep_events(trail_t *trail, const tac_adapter_submit_t *submit) {
  bool kept = true;
  for (uint32_t i = 0; i < submit->wait_count && kept; i++) {
    kept = trail_keep(trail, submit->waits[i]->last);
  }
  slot_t *first = submit->signal ? submit->signal->first : NULL;
  return kept && (!first || trail_keep(trail, first));
}

// The part of a failed command that is in the list uses events and memory that may now go away. A
// native function may well fail, so its caller is not made to wait: of ours, it uses only events.
static void outlast(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  if (submit->command->kind != TAC_COMMAND_NATIVE || !keep_events(lane->list.trail, submit)) {
    list_drain(&lane->list);
  }
}

static tac_status_t submit_locked(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  const tac_adapter_command_t *command = submit->command;
  const bool may_block = submit->flags & TAC_SUBMIT_MAY_BLOCK;
  list_t *list = &lane->list;
  route_t route;
  TRY(detour_find_route(list->device, command, &route));
  if (!may_block && (route == ROUTE_BLOCKING || route == ROUTE_DETOUR)) return TAC_NOT_READY;
  if (command->kind == TAC_COMMAND_GRAPH) TRY(graph_reclaim(command->as.graph, list, may_block));
  if (command->kind == TAC_COMMAND_FILL) TRY(bound_patterns(lane, may_block));

  if ((submit->flags & TAC_SUBMIT_LANE_SHARED) || command->kind == TAC_COMMAND_NATIVE) {
    TRY(share(lane));
  }
  if (lane->shared) list_expect_native_work(list);
  const stamp_source_t shape = shape_of(lane, command, route);
  sync_t sync;
  TRY(gather_waits(lane, submit, &sync));
  if (submit->signal) TRY(event_prepare(submit->signal, shape, list->trail));

  const uint64_t appended_before = list->appended_count;
  const tac_status_t status = append(lane, submit, shape, route, sync);
  lane->has_loose_end = status != TAC_OK;
  if (status != TAC_OK && list->appended_count != appended_before) outlast(lane, submit);
  return status;
}

tac_status_t lane_submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  pthread_mutex_lock(&lane->lock);
  const tac_status_t status = submit_locked(lane, submit);
  pthread_mutex_unlock(&lane->lock);
  return status;
}

tac_status_t lane_query(tac_adapter_lane_t *lane) {
  if (pthread_mutex_trylock(&lane->lock) != 0) return TAC_NOT_READY;
  tac_adapter_device_t *device = lane->list.device;
  const tac_status_t status = lane->is_in_native ? TAC_NOT_READY : list_query(&lane->list);
  pthread_mutex_unlock(&lane->lock);
  return status == TAC_NOT_READY ? device_check_pending(device) : status;
}
