// Acts for a caller that has put something off and makes no further call. Setting a deadline is
// nearly free while others have been set lately, since a worker is then ticking anyway.
#ifndef TACTUS_LOADER_BASE_DEADLINE_H_
#define TACTUS_LOADER_BASE_DEADLINE_H_

#include "base/process.h"

// A deadline expires up to this much late, and again as often, until it is cleared.
#define DEADLINE_TICK_NS (80 * NS_PER_US)

// Zeroed, it is clear. It must never be freed.
typedef struct deadline {
  _Atomic uint64_t due_ns;  // Or 0.
  _Atomic uint64_t set_ns;  // What it was last set to.
  atomic_bool is_watched;
  void (*_Atomic expire)(struct deadline *deadline);  // On a worker, and may block.
  struct deadline *next;
} deadline_t;

// Its owner makes one of these calls at a time.
void deadline_set(deadline_t *deadline, uint64_t due_ns, void (*expire)(deadline_t *deadline));

// For one that is set.
static inline void deadline_move(deadline_t *deadline, uint64_t due_ns) {
  atomic_store_explicit(&deadline->due_ns, due_ns, memory_order_relaxed);
}

static inline void deadline_clear(deadline_t *deadline) {
  deadline_move(deadline, 0);
}

// Whether a worker is ticking. If not, setting a deadline costs the caller a wake-up.
bool deadline_is_ticking(void);

#endif  // TACTUS_LOADER_BASE_DEADLINE_H_
