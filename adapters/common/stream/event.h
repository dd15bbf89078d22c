// Events: the native events that mark one command.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_EVENT_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_EVENT_H_

#include "device.h"

struct tac_adapter_event {
  driver_event_t end;     // the one that is queried and waited for
  driver_event_t start;   // of a timed event, else NULL
  driver_event_t submit;  // made when a submit time is first taken from the device
  tac_adapter_device_t *device;
  bool has_start, has_submit;  // whether the latest command recorded them
  bool has_ended;  // the latest command ended within its submit, and so recorded nothing
  bool may_print;  // of the work that it follows
  bool is_wrapped;
};

// Forgets the event's latest command. The next records `end`, and nothing else unless it says so.
static inline void event_reuse(tac_adapter_event_t *event) {
  event->has_start = event->has_submit = event->has_ended = false;
}

// These record its native events. The device is current. The first two are for a timed one.
tac_status_t event_mark_submit(tac_adapter_event_t *event);
tac_status_t event_mark_start(tac_adapter_event_t *event, driver_stream_t stream);
tac_status_t event_mark_end(tac_adapter_event_t *event, driver_stream_t stream, bool may_print);

// Leaves event_mark_end() nothing to record, for an untimed event whose command has ended already.
// The native event is new or has completed, so whoever waits for that goes on too.
static inline void event_skip_end(tac_adapter_event_t *event) {
  event->has_ended = true;
}

tac_status_t event_create(tac_adapter_device_t *device, bool timed,
                          tac_adapter_event_t **out_event);
tac_status_t event_wrap(tac_adapter_device_t *device, void *native,
                        tac_adapter_event_t **out_event);
void event_destroy(tac_adapter_event_t *event);
tac_status_t event_query(tac_adapter_event_t *event);
tac_status_t event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps);
void *event_get_native(tac_adapter_event_t *event);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_EVENT_H_
