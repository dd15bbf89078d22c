#include "engine/event.h"

#include "engine/lane.h"
#include "engine/replay.h"

// NOLINTBEGIN(misc-no-recursion): one level deep, since the events of a replay_t own none.
OUT_OF_LINE static void retire(tac_event_t *event) {
  replay_free(event->timing.replay);
  if (event->origin == ORIGIN_COMMAND) {
    event_pool_put(event);
    return;
  }
  if (event->origin == ORIGIN_WRAPPED) lane_release(event->lane);
  event_destroy(event);
}

void event_unref(tac_event_t *event) {
  if (event && handle_unref(&event->handle, REF_INTERNAL)) retire(event);
}

void event_release(tac_event_t *event) {
  if (event && handle_unref(&event->handle, REF_USER)) retire(event);
}
// NOLINTEND(misc-no-recursion)
