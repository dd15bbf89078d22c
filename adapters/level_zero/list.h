// A command list, immediate or regular. Its commands only start in order, so it is barriers that
// keep one after another. One thread at a time may use it.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_LIST_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_LIST_H_

#include "event.h"

typedef struct {
  ze_command_list_handle_t handle;
  tac_adapter_device_t *device;
  uint64_t appended_count;  // Native commands so far, except barriers with no event.
  uint32_t pattern_count;   // Native fills with more than a byte.
  bool fills_bytewise;      // It must be given no more of those.
  bool unfenced;            // Work was appended since the last barrier that waits for all of it.
} list_t;

// The events of one native command. Each part may be zero.
typedef struct {
  slot_t *signal;
  ze_event_handle_t *waits;
  uint32_t wait_count;
} sync_t;

#define NO_SYNC ((sync_t){0})

static inline sync_t sync_after(slot_t *slot) {
  return (sync_t){.waits = &slot->handle, .wait_count = 1};
}

// Appends a native command whose last parameters are its events.
#define LIST_APPEND(list, sync, function, ...)                                                  \
  list_appended(                                                                                \
      list, sync,                                                                               \
      CALL(function, (list)->handle, __VA_ARGS__, (sync).signal ? (sync).signal->handle : NULL, \
           (sync).wait_count, (sync).waits))

static inline tac_status_t list_appended(list_t *list, sync_t sync, tac_status_t status) {
  if (status != TAC_OK) return status;
  list->unfenced = true;
  list->appended_count++;
  if (sync.signal) sync.signal->armed = true;
  return TAC_OK;
}

// The description of a queue on one engine of a group.
ze_command_queue_desc_t list_queue_desc(uint32_t ordinal, uint32_t engine, tac_priority_t priority);

tac_status_t list_open_immediate(tac_adapter_device_t *device, ze_command_queue_desc_t desc,
                                 list_t *out_list);

// Makes later commands wait for all earlier ones. Costs nothing if they already do.
tac_status_t list_fence(list_t *list);

// As list_fence(), and also waits for and signals the events.
tac_status_t list_barrier(list_t *list, sync_t sync);

// As list_barrier(), for a timed slot. The stamps of a native barrier are undefined, and can
// precede the end of earlier work; so this stamps a tiny fill instead.
tac_status_t list_stamp(list_t *list, sync_t sync);

// Waits for all that was appended to an immediate list. It fails only if the device is lost, or the
// driver keeps failing.
tac_status_t list_drain(list_t *list);

// Drains and destroys an immediate list that was made for one job, whose `status` it passes on.
tac_status_t list_finish(list_t *list, tac_status_t status);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_LIST_H_
