// The launches of a batch, and how they get to the driver. Hold the batch's lock.
#ifndef TACTUS_LOADER_ENGINE_BATCH_SLOT_H_
#define TACTUS_LOADER_ENGINE_BATCH_SLOT_H_

#include "engine/chain.h"

enum { BATCH_SLOT_COUNT = 2 * CHAIN_MAX_LENGTH };

typedef struct batch_slot {
  kept_command_t kept;
  uint32_t shape;
  uint64_t sequence;
  tac_event_t *event;  // With the reference that the ring would have; or NULL.
  uint64_t waits;      // Bit n: its wait list has the launch n + 1 before it.
} batch_slot_t;

static inline batch_slot_t *batch_slot_at(const batch_t *batch, uint32_t position) {
  return &batch->slots[(batch->first + position) % BATCH_SLOT_COUNT];
}

// Whether anyone can still ask for its event.
static inline bool batch_slot_is_kept(const batch_slot_t *slot) {
  return slot->event && !event_is_forgotten(slot->event);
}

// Sends the first `count`, or all if one fails. Returns how many that were. A failure is kept for
// the launch's event and its queue.
uint32_t batch_slots_send(lane_t *lane, uint32_t count);

#endif  // TACTUS_LOADER_ENGINE_BATCH_SLOT_H_
