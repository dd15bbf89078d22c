// A command list, immediate or regular. Unless the driver runs it in order, its commands only start
// in order, and it is barriers that keep one after another. One thread at a time may use it.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_LIST_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_LIST_H_

#include "slot.h"

typedef struct list {
  ze_command_list_handle_t handle;
  tac_adapter_device_t *device;
  trail_t *trail;            // NULL for a regular list.
  uint64_t appended_count;   // Native commands so far, except barriers with no event.
  size_t max_pattern_bytes;  // Of a native fill.
  uint32_t pattern_count;    // Native fills with more than a byte, whose patterns the driver keeps.
  bool is_in_order;
  bool unfenced;  // It holds work that a later command would not wait for.
} list_t;

// The events of one native command. Each part may be zero.
typedef struct {
  slot_t *signal;
  ze_event_handle_t *waits;
  uint32_t wait_count;
} sync_t;

#define NO_SYNC ((sync_t){0})
#define SYNC_AFTER(slot) \
  ((sync_t){.waits = (ze_event_handle_t[]){slot_handle(slot)}, .wait_count = 1})

// ---- Opening and closing.

// The description of a queue on one engine of a group.
ze_command_queue_desc_t list_queue_desc(uint32_t ordinal, uint32_t engine, tac_priority_t priority);

// An immediate list for kernels. Where the driver can, it runs in order, and hands its copies to a
// copy engine.
tac_status_t list_open_lane(tac_adapter_device_t *device, uint32_t engine, tac_priority_t priority,
                            list_t *out_list);
// An immediate list on a copy engine, if the device has one: no kernel holds it up there.
tac_status_t list_open_copier(tac_adapter_device_t *device, list_t *out_list);
// For an immediate list of the program's. Close only its trail.
tac_status_t list_borrow(tac_adapter_device_t *device, ze_command_list_handle_t handle,
                         list_t *out_list);
// A regular list for kernels. It runs in order if that is wanted and the driver can.
tac_status_t list_open_regular(tac_adapter_device_t *device, bool wants_order, list_t *out_list);

// Drains and destroys an immediate list that was made for one job, whose `status` it passes on.
tac_status_t list_finish(list_t *list, tac_status_t status);

// ---- Appending.

// Appends a native command whose last parameters are its events.
#define LIST_APPEND(list, sync, function, ...)                                          \
  list_appended(list, sync,                                                             \
                CALL(function, (list)->handle, __VA_ARGS__, slot_handle((sync).signal), \
                     (sync).wait_count, (sync).waits))

// Notes a command that was appended with this `status`, which it passes on.
tac_status_t list_appended(list_t *list, sync_t sync, tac_status_t status);

// Notes that someone else may have appended to it.
void list_expect_native_work(list_t *list);

tac_status_t list_fill(list_t *list, void *destination, const void *pattern, size_t pattern_bytes,
                       size_t bytes, sync_t sync);

// Makes later commands wait for all earlier ones. Costs nothing if they already do.
tac_status_t list_fence(list_t *list);

// As list_fence(), and also waits for and signals the events.
tac_status_t list_barrier(list_t *list, sync_t sync);

// As list_barrier(), for a timed slot. The stamps of a native barrier are undefined, and can
// precede the end of earlier work; so this stamps a tiny fill instead.
tac_status_t list_stamp(list_t *list, sync_t sync);

// Goes on in another immediate list of the same kind, after the commands so far. `handover` is an
// unused slot, which must stay until they have ended.
tac_status_t list_move_to(list_t *list, ze_command_list_handle_t handle, uint32_t pattern_count,
                          slot_t *handover);

// ---- Patterns. Intel's driver keeps up to a page for each fill's, until it is told that the list
// is idle; an older one keeps it until the list is destroyed.

// Whether the list can take more of them, after trying to have them released. While it cannot, its
// fills are made of single bytes.
bool list_make_room_for_patterns(list_t *list);

// ---- Waiting, for an immediate list.

// Whether all that anyone has appended has ended: TAC_OK or TAC_NOT_READY. TAC_ERROR_UNSUPPORTED,
// with no message, where the driver cannot tell.
tac_status_t list_query(list_t *list);

// Fails only if the device is lost, or the driver keeps failing.
tac_status_t list_drain(list_t *list);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_LIST_H_
