// Queries and waits on behalf of the program. They first set going what the event's lane has put
// off. Hold no lock but a queue's.
#ifndef TACTUS_LOADER_ENGINE_WAIT_H_
#define TACTUS_LOADER_ENGINE_WAIT_H_

#include "engine/event.h"

// Has the event's command reach the driver as soon as it can. Does not wait for that.
void wait_hasten(tac_event_t *event);

// As progress_query and progress_wait.
tac_status_t wait_query(tac_event_t *event);
tac_status_t wait_for(tac_event_t *event, uint64_t deadline);

#endif  // TACTUS_LOADER_ENGINE_WAIT_H_
