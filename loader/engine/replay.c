#include "engine/replay.h"

#include <stdlib.h>

#include "engine/event_pool.h"

// The native tags follow the tags.
tac_status_t replay_create(uint64_t graph_id, uint32_t tag_count, replay_t **out_replay) {
  replay_t *replay = calloc(1, sizeof *replay + 2 * (size_t)tag_count * sizeof(void *));
  if (!replay) return OUT_OF_MEMORY("a replay");
  replay->graph_id = graph_id;
  replay->tag_count = tag_count;
  *out_replay = replay;
  return TAC_OK;
}

tac_status_t replay_take_tags(replay_t *replay, struct lane *lane) {
  replay->native_tags = (tac_adapter_event_t **)(replay->tags + replay->tag_count);
  for (uint32_t i = 0; i < replay->tag_count; i++) {
    TRY(event_pool_take(lane, true, &replay->tags[i]));
    handle_init(&replay->tags[i]->handle, HANDLE_EVENT, REF_USER);
    TRY(event_need_native(replay->tags[i]));
    replay->native_tags[i] = replay->tags[i]->native;
  }
  return TAC_OK;
}

void replay_abandon(replay_t *replay) {
  for (uint32_t i = 0; i < replay->tag_count && replay->tags[i]; i++) {
    event_destroy_native(replay->tags[i]);
  }
  replay_free(replay);
}
