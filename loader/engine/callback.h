// Calls the program back when an event has ended.
#ifndef TACTUS_LOADER_ENGINE_CALLBACK_H_
#define TACTUS_LOADER_ENGINE_CALLBACK_H_

#include "engine/event.h"

tac_status_t callback_add(tac_event_t *event, tac_event_callback_t function, void *user_data);

#endif  // TACTUS_LOADER_ENGINE_CALLBACK_H_
