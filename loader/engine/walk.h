// Brings a record to a state, with all that it follows first, and without recursion.
#ifndef TACTUS_LOADER_ENGINE_WALK_H_
#define TACTUS_LOADER_ENGINE_WALK_H_

#include "engine/lane.h"

enum { WALK_STEP = 64 };  // Records moved on in one hold of a lane's lock.

typedef struct walk {
  event_state_t goal;
  // Moves some records of the target's lane up to the goal, towards the target. False ends the
  // walk.
  bool (*advance)(struct walk *walk, tac_event_t *target);
  tac_event_t *blocker;  // From a step: a predecessor that must go first, with a reference.
} walk_t;

// For a step: makes the first wait that is one state short of the goal the blocker, if there is
// one.
bool walk_find_blocker(walk_t *walk, tac_event_t *event);

// Returns whether the target has reached the goal. Hold no lane's lock.
bool walk_to(walk_t *walk, tac_event_t *target);

#endif  // TACTUS_LOADER_ENGINE_WALK_H_
