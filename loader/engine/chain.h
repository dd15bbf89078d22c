// A chain is a native graph of launches in a row. Refilling and launching one costs a small part of
// what its launches would, and least if only their arguments differ from the last time. Each lane
// keeps some, and has a worker build those that it misses.
#ifndef TACTUS_LOADER_ENGINE_CHAIN_H_
#define TACTUS_LOADER_ENGINE_CHAIN_H_

#include "engine/chain_shape.h"
#include "engine/lane.h"

enum {
  CHAIN_MAX_LENGTH = 32,
  CHAINS_PER_LANE = 64,
  CHAIN_NODES_PER_DEVICE = 16384,
};

// Launches in a row, each with a shape.
typedef struct {
  uint32_t count;
  uint64_t sequence;  // Of the last.
  const command_t *commands[CHAIN_MAX_LENGTH];
  uint32_t shapes[CHAIN_MAX_LENGTH];
  tac_event_t *events[CHAIN_MAX_LENGTH];  // NULL for one that has no record.
} chain_run_t;

// For whoever has the native lane. Launches as many of the first as it has a chain for, and returns
// that number. If it is 0, they must go one by one.
uint32_t chains_launch(lane_t *lane, const chain_run_t *run);

// An eager lane builds each chain that it misses at once, on the thread that misses it.
void chains_open(lane_t *lane, bool is_eager);

// Whether chains_empty() has anything to do.
bool chains_exist(lane_t *lane);

// These two wait for a chain that is being built.

// Destroys the lane's chains, but for those that may be running.
void chains_empty(lane_t *lane);
// No chain that the device has now is used again. Call before a kernel that `was_chained` is
// destroyed.
void chains_forget_kernels(tac_device_t *device);

#endif  // TACTUS_LOADER_ENGINE_CHAIN_H_
