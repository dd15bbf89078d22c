// What the event of a replay keeps, if the loader replayed the graph or the graph has tags.
#ifndef TACTUS_LOADER_ENGINE_REPLAY_H_
#define TACTUS_LOADER_ENGINE_REPLAY_H_

#include <stdlib.h>

#include "engine/event.h"

// Each event has a caller's reference.
//
// In a replay by the loader they are records of the lane, and the replay's own event is the last.
// In one by the driver there is no opening, and the tags are in no ring: the driver signals their
// native events, and their times are fixed when the replay's event is settled.
typedef struct replay {
  uint64_t graph_id;
  tac_event_t *opening;               // Gives the submit and start times.
  tac_adapter_event_t **native_tags;  // NULL unless the driver replays it.
  uint32_t tag_count;
  uint32_t fixed_count;  // timeline.c: the driver's tags that have their times.
  tac_event_t *tags[];
} replay_t;

tac_status_t replay_create(uint64_t graph_id, uint32_t tag_count, replay_t **out_replay);

// Makes it one by the driver. For the feeder of `lane`, which need not be the one that runs it.
tac_status_t replay_take_tags(replay_t *replay, struct lane *lane);

// Accepts NULL. It is here because event.c calls it, and it calls event.c.
// NOLINTNEXTLINE(misc-no-recursion): one level deep, since the events of a replay_t own none.
static inline void replay_free(replay_t *replay) {
  if (!replay) return;
  event_release(replay->opening);
  for (uint32_t i = 0; i < replay->tag_count; i++) event_release(replay->tags[i]);
  free(replay);
}

// The same after its submit has failed, which may leave the tags half recorded.
void replay_abandon(replay_t *replay);

#endif  // TACTUS_LOADER_ENGINE_REPLAY_H_
