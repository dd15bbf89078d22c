#include "engine/ring.h"

#include <stdlib.h>

enum { FIRST_SIZE = 16 };

tac_status_t ring_grow(ring_t *ring, uint64_t more) {
  uint64_t size = MAX(ring->size * 2, FIRST_SIZE);
  while (size < ring->size + more) size *= 2;
  tac_event_t **records = malloc(size * sizeof *records);
  if (!records) return OUT_OF_MEMORY("a queue's records");
  ring_lock(ring);
  for (uint64_t i = ring->settled; i < ring->tail; i++) records[i & (size - 1)] = ring_at(ring, i);
  free(ring->records);
  ring->records = records;
  ring->size = size;
  ring_unlock(ring);
  return TAC_OK;
}

void ring_append(ring_t *ring, tac_event_t *event, bool follows_loose) {
  uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
  event->place.index = tail;
  event->place.to_signal = 0;
  event->place.follows_loose = follows_loose;
  ring->records[tail & (ring->size - 1)] = event;
  atomic_store_explicit(&ring->last_sequence, event->place.sequence, memory_order_relaxed);
  atomic_store_explicit(&ring->tail, tail + 1, memory_order_release);
}

bool ring_append_held(ring_t *ring, tac_event_t *event, bool follows_loose) {
  ring_append(ring, event, follows_loose);
  return ring->held++ == 0;
}

static void raise_ended(ring_t *ring, uint64_t sequence) {
  if (sequence <= atomic_load_explicit(&ring->ended_sequence, memory_order_relaxed)) return;
  atomic_store_explicit(&ring->ended_sequence, sequence, memory_order_release);
}

void ring_note_idle(ring_t *ring, uint64_t sequence) {
  ring_lock(ring);
  ring->last_sequence = sequence;
  raise_ended(ring, sequence);
  ring_unlock(ring);
}

void ring_clear(ring_t *ring) {
  ring_lock(ring);
  free(ring->records);
  ring->records = NULL;
  ring->size = 0;
  ring_unlock(ring);
}

bool ring_pass_held(ring_t *ring) {
  return --ring->held > 0;
}

void ring_complete_first(ring_t *ring, uint64_t observed_ns) {
  uint64_t index = atomic_load_explicit(&ring->completed, memory_order_relaxed);
  tac_event_t *event = ring_at(ring, index);
  event->place.observed_ns = ring->observed_ns = MAX(ring->observed_ns, observed_ns);
  raise_ended(ring, event->place.sequence);
  atomic_store_explicit(&ring->completed, index + 1, memory_order_release);
}

void ring_settle_first(ring_t *ring) {
  uint64_t index = atomic_load_explicit(&ring->settled, memory_order_relaxed);
  atomic_store_explicit(&ring->settled, index + 1, memory_order_release);
}

void ring_drop_first(ring_t *ring, uint64_t count) {
  uint64_t end = atomic_load_explicit(&ring->settled, memory_order_relaxed) + count;
  raise_ended(ring, ring_at(ring, end - 1)->place.sequence);
  atomic_store_explicit(&ring->completed, MAX(ring->completed, end), memory_order_release);
  atomic_store_explicit(&ring->settled, end, memory_order_release);
}

tac_event_t *ring_ref(ring_t *ring, uint64_t index) {
  ring_lock(ring);
  bool is_in_ring = index >= ring->settled && index < ring->tail;
  tac_event_t *event = is_in_ring ? event_ref(ring_at(ring, index)) : NULL;
  ring_unlock(ring);
  return event;
}

tac_event_t *ring_ref_last(ring_t *ring) {
  ring_lock(ring);
  uint64_t tail = ring->tail;
  tac_event_t *event = ring->completed < tail ? event_ref(ring_at(ring, tail - 1)) : NULL;
  ring_unlock(ring);
  return event;
}
