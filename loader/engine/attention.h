// Which lanes the service looks after, and how closely.
#ifndef TACTUS_LOADER_ENGINE_ATTENTION_H_
#define TACTUS_LOADER_ENGINE_ATTENTION_H_

#include "base/process.h"
#include "base/worker.h"

// An enqueue publishes its record without a fence, so the service may miss one that comes just as
// it looks. It therefore looks again, a whole round later, before it lets go of a lane.
typedef enum { ATTENTION_NONE, ATTENTION_LAST_LOOK, ATTENTION_FULL } attention_level_t;

typedef struct attention {
  _Atomic uint32_t level;     // An attention_level_t. Above NONE, it is on a list through `next`.
  _Atomic uint32_t watchers;  // Jobs parked until one of the lane's records completes.
  struct attention *next;
} attention_t;

void attention_activate(attention_t *attention);

// Call when a lane has gained a record that is not held.
static inline void attention_notice(attention_t *attention) {
  atomic_signal_fence(memory_order_seq_cst);
  if (UNLIKELY(attention->level != ATTENTION_FULL)) attention_activate(attention);
}

// Returns whether it is the first.
static inline bool attention_add_watcher(attention_t *attention) {
  return attention->watchers++ == 0;
}

static inline void attention_drop_watcher(attention_t *attention) {
  attention->watchers--;
}

// Call when a lane's watchers have something new to wait for.
void attention_hurry(void);

// ---- For the service ----

// The job is posted whenever a lane needs it, and it is resting.
void attention_set_service(job_t *job);

// Calls `visit` for each lane that is looked after. After a visit that returns false, which says
// that it has no work, the lane gets less attention. Returns whether any is left.
bool attention_visit_all(bool (*visit)(attention_t *attention, void *context), void *context);

// Counts the calls to hurry. Sleeping ends early if there has been one since `count` was read.
uint32_t attention_hurry_count(void);
void attention_sleep(uint32_t count, uint64_t duration_ns);

// With no lane left, the service returns from its job if this allows it.
bool attention_try_to_rest(void);

#endif  // TACTUS_LOADER_ENGINE_ATTENTION_H_
