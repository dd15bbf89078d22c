// Events: the one or two native events behind a command, and its stamps.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_H_

#include "slot.h"

// Where the times of a command are.
typedef enum {
  STAMPS_OF_LAST,   // One native command, which signals `last`.
  STAMPS_OF_FIRST,  // One that signals `first`, followed by a barrier.
  STAMPS_OF_BOTH,   // From the start of `first` to the end of `last`.
  STAMPS_AT_LAST,   // A marker: the end of `last`, twice.
} stamp_source_t;

struct tac_adapter_event {
  tac_adapter_device_t *device;
  slot_t *last;   // Completes with the event.
  slot_t *first;  // Acquired when a timed command first needs it.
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

// Readies the native events that a command of this shape will signal on the list of `trail`.
tac_status_t event_prepare(tac_adapter_event_t *event, stamp_source_t stamps, const trail_t *trail);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_EVENT_H_
