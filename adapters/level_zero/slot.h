// A slot is a native event and what is known of it. A trail is the slots that one immediate list
// was told to signal, in that order.
//
// Intel's driver leaves a pointer to the list in each such event, and writes through it when the
// event is first seen complete, or is reset. So a trail sees its events complete while the list is
// there, and an event whose list may be gone is made anew instead of being reset.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_SLOT_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_SLOT_H_

#include "event_pool.h"

typedef struct slot slot_t;
typedef struct trail trail_t;

// ---- Slots. Several threads may wait for one, or read it. The rest is for its owner.

tac_status_t slot_acquire(tac_adapter_device_t *device, bool timed, slot_t **out_slot);
// For an event of the program's, which is only waited for.
tac_status_t slot_wrap(ze_event_handle_t handle, slot_t **out_slot);
// Accepts NULL.
void slot_release(slot_t *slot);

// NULL for NULL.
ze_event_handle_t slot_handle(const slot_t *slot);
void *slot_scratch(const slot_t *slot);

// Notes that a command will signal it. `trail` is NULL if that is in a regular list.
void slot_arm(slot_t *slot, trail_t *trail);
bool slot_is_armed(const slot_t *slot);
// Makes a slot that has completed ready for a command on the list of `next`, which may be NULL.
// If it was armed with a trail, it may come back with another native event.
tac_status_t slot_renew(slot_t **slot, const trail_t *next);

// TAC_NOT_READY after the time-out.
tac_status_t slot_wait(slot_t *slot, uint64_t timeout_ns);
// Leaves `out_stamps` alone if the driver can no longer be asked.
tac_status_t slot_read_stamps(const slot_t *slot, ze_kernel_timestamp_result_t *out_stamps);

// ---- Trails. These calls come from the thread that appends to the list.

// A borrowed list is the program's, which may destroy it once it has seen the work end.
tac_status_t trail_open(bool is_borrowed, trail_t **out_trail);
// The list's work has ended, and the list is about to go. Accepts NULL.
void trail_close(trail_t *trail);
// All of the list's work has been seen to end.
void trail_sweep(trail_t *trail);

// Has the driver asked about an armed slot no later than when a later one is seen complete. That is
// when it writes out what the slot's kernel has printed.
void trail_watch(slot_t *slot);
// Keeps any slot from being reset or destroyed until the commands so far have ended. False if
// memory ran out.
bool trail_keep(trail_t *trail, slot_t *slot);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_SLOT_H_
