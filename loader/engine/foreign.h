// Events that are not of a command: those that the host ends, and wrapped native ones.
#ifndef TACTUS_LOADER_ENGINE_FOREIGN_H_
#define TACTUS_LOADER_ENGINE_FOREIGN_H_

#include "engine/event.h"

// These make an event with one caller's reference.
tac_status_t event_create_on_host(event_origin_t origin, tac_event_t **out_event);
tac_status_t event_wrap(tac_device_t *device, void *native, tac_event_t **out_event);

// Ends it, with the thread's error message unless `result` is TAC_OK. False if it had ended.
bool event_end_on_host(tac_event_t *event, tac_status_t result);

// Drops a caller's reference. With the last, a pending host event fails, and a wrapped one that
// nothing depends on is tracked no more, since its native event may now be destroyed.
OUT_OF_LINE void event_release_foreign(tac_event_t *event);

#endif  // TACTUS_LOADER_ENGINE_FOREIGN_H_
