#include "engine/replay.h"

#include <stdlib.h>

void replay_free(replay_t *replay) {
  if (!replay) return;
  event_release(replay->opening);
  for (uint32_t i = 0; i < replay->tag_count; i++) event_release(replay->tags[i]);
  free(replay);
}
