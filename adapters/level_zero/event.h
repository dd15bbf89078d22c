// Events. Native ones are slots of pools; a slot is used again, and an empty pool is destroyed.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_H_

#include "device.h"

// One native event, which the host can see. It starts out as {0}.
typedef struct {
  ze_event_handle_t handle;
  struct event_pool *pool;  // NULL for a wrapped event.
  uint32_t index;
  bool armed;  // A command that signals it was appended, so it must be reset before the next.
} slot_t;

tac_status_t slot_acquire(tac_adapter_device_t *device, bool timed, slot_t *out_slot);
// Accepts {0}.
void slot_release(slot_t *slot);
tac_status_t slot_reset(slot_t *slot);

enum { SLOT_SCRATCH_BYTES = 64 };
// Device memory that belongs to a timed slot, for a command that exists only to be stamped.
void *slot_scratch(const slot_t *slot);

// Where the times of a command are.
typedef enum {
  STAMPS_OF_LAST,   // One native command, which signals `last`.
  STAMPS_OF_FIRST,  // One that signals `first`, followed by a barrier.
  STAMPS_OF_BOTH,   // From the start of `first` to the end of `last`.
  STAMPS_AT_LAST,   // A marker: the end of `last`, twice.
} stamp_source_t;

struct tac_adapter_event {
  tac_adapter_device_t *device;
  slot_t last;   // Completes with the event.
  slot_t first;  // Acquired when a timed command first needs it.
  stamp_source_t stamps;
  bool timed;
};

tac_status_t event_create(tac_adapter_device_t *device, bool timed,
                          tac_adapter_event_t **out_event);
tac_status_t event_wrap(tac_adapter_device_t *device, void *native,
                        tac_adapter_event_t **out_event);
void event_destroy(tac_adapter_event_t *event);
tac_status_t event_query(tac_adapter_event_t *event);
tac_status_t event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps);
void *event_get_native(tac_adapter_event_t *event);

// Readies the native events that a command of this shape will signal.
tac_status_t event_prepare(tac_adapter_event_t *event, stamp_source_t stamps);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_H_
