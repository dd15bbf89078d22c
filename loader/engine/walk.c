#include "engine/walk.h"

#include "engine/event_list.h"
#include "engine/waits.h"

bool walk_find_blocker(walk_t *walk, tac_event_t *event) {
  for (tac_event_t *wait; (wait = waits_current(event)); waits_step(event)) {
    if (event_state(wait) + 1 == walk->goal) {
      walk->blocker = event_ref(wait);
      return true;
    }
  }
  return false;
}

bool walk_to(walk_t *walk, tac_event_t *target) {
  event_list_t blockers;
  event_list_init(&blockers);
  for (bool goes_on = true; goes_on && event_state(target) < walk->goal;) {
    tac_event_t *top = blockers.count > 0 ? event_list_last(&blockers) : target;
    if (top != target && event_state(top) >= walk->goal) {
      event_list_pop(&blockers);
      continue;
    }
    goes_on = walk->advance(walk, top);
    // Without memory the newest is forgotten instead, and is found again from the one below it.
    while (walk->blocker && !event_list_push(&blockers, walk->blocker)) event_list_pop(&blockers);
    walk->blocker = NULL;
  }
  event_list_clear(&blockers);
  return event_state(target) >= walk->goal;
}
