// The records of a lane. Four positions divide them by state:
//
//   settled <= completed <= tail - held <= tail
//
// Whoever feeds the lane appends without its lock.
#ifndef TACTUS_LOADER_ENGINE_RING_H_
#define TACTUS_LOADER_ENGINE_RING_H_

#include <pthread.h>

#include "engine/event.h"

typedef struct {
  _Atomic uint64_t tail;
  _Atomic uint64_t last_sequence;  // The commands past it are loose: no record follows them.

  pthread_mutex_t lock;   // The lane's lock. Guards changes to the rest, and to its records' state.
  tac_event_t **records;  // Only the feeder changes these two.
  uint64_t size;          // A power of two.
  _Atomic uint64_t settled, completed;
  _Atomic uint32_t held;
  _Atomic uint64_t ended_sequence;  // The commands up to it are known to have ended.
  uint64_t observed_ns;             // Of the last completed record.
} ring_t;

static inline void ring_lock(ring_t *ring) {
  pthread_mutex_lock(&ring->lock);
}

static inline void ring_unlock(ring_t *ring) {
  pthread_mutex_unlock(&ring->lock);
}

// ---- For the feeder ----

OUT_OF_LINE tac_status_t ring_grow(ring_t *ring, uint64_t more);

static inline tac_status_t ring_reserve(ring_t *ring, uint64_t more) {
  return UNLIKELY(ring->tail - ring->settled + more > ring->size) ? ring_grow(ring, more) : TAC_OK;
}

// Gives a record its command's number, before it is appended.
static inline void ring_number(tac_event_t *event, uint64_t sequence) {
  event->place.sequence = sequence;
}

// These take over one internal reference. The second needs the lock, and returns whether it is the
// only one that is held.
void ring_append(ring_t *ring, tac_event_t *event, bool follows_loose);
bool ring_append_held(ring_t *ring, tac_event_t *event, bool follows_loose);

// The driver says that all commands up to this one have ended.
void ring_note_idle(ring_t *ring, uint64_t sequence);

// All its records must be settled.
void ring_clear(ring_t *ring);

// ---- With the lock held ----

static inline tac_event_t *ring_at(const ring_t *ring, uint64_t index) {
  return ring->records[index & (ring->size - 1)];
}

static inline uint64_t ring_first_held(const ring_t *ring) {
  return ring->tail - ring->held;
}

// For a record that went to the driver in a chain, which a later record follows.
static inline void ring_note_signal(tac_event_t *event, const tac_event_t *later) {
  event->place.to_signal = (uint32_t)(later->place.index - event->place.index);
}

// The first held record is held no more. Returns whether others are.
bool ring_pass_held(ring_t *ring);

// Move the first incomplete, or unsettled, record on. Raising its state is the caller's job.
void ring_complete_first(ring_t *ring, uint64_t observed_ns);
void ring_settle_first(ring_t *ring);
// Takes that many ended records out, whatever their state.
void ring_drop_first(ring_t *ring, uint64_t count);

// For an event that is in no ring.
static inline void ring_observe_alone(tac_event_t *event, uint64_t observed_ns) {
  event->place.observed_ns = observed_ns;
}

// ---- Without it ----

// The record at that position, with a reference, unless it is settled or yet to come.
tac_event_t *ring_ref(ring_t *ring, uint64_t index);
// The last record, likewise, unless it is complete.
tac_event_t *ring_ref_last(ring_t *ring);

#endif  // TACTUS_LOADER_ENGINE_RING_H_
