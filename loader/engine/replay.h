// What the last event of a replay by the loader keeps.
#ifndef TACTUS_LOADER_ENGINE_REPLAY_H_
#define TACTUS_LOADER_ENGINE_REPLAY_H_

#include "engine/event.h"

// Each event has a caller's reference.
typedef struct replay {
  uint64_t graph_id;
  tac_event_t *opening;  // Gives the submit and start times.
  uint32_t tag_count;
  tac_event_t *tags[];
} replay_t;

// Accepts NULL.
void replay_free(replay_t *replay);

#endif  // TACTUS_LOADER_ENGINE_REPLAY_H_
