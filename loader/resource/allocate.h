// Gets an allocation its block. Hold no lock.
#ifndef TACTUS_LOADER_RESOURCE_ALLOCATE_H_
#define TACTUS_LOADER_RESOURCE_ALLOCATE_H_

#include "resource/pool.h"

// The kind of an allocation or a free in a queue's order. Observers are not told of these.
#define COMMAND_MEMORY ((tac_command_kind_t)0)

// An allocation that has been checked.
typedef struct {
  tac_pool_t *pool;
  demand_t demand;
  size_t alignment;
} request_t;

tac_status_t request_check(request_t *request, tac_pool_t *pool, size_t bytes, size_t alignment);

// For an allocation in a queue's order.
typedef struct {
  const lane_t *lane;  // Optional: all that is to use the memory follows this lane's work so far.
  bool can_follow;     // Its command can be made to wait for an event,
  tac_event_t *after;  // which is then given here, with a reference.
} ordering_t;

// `ordering` is NULL for memory that is to be used at once.
tac_status_t allocate_block(const request_t *request, ordering_t *ordering, block_t **out_block);

// Puts the block in the registry as the request's allocation, and gives its address. `keeper` is
// the registry's. The block may be one that was taken for another request that needed no less.
void *allocate_publish(block_t *block, const request_t *request, const void *keeper);

// Takes the allocation that starts at `pointer` out of the registry, as registry_claim does.
tac_status_t allocate_claim(void *pointer, const tac_device_t *device, const void *keeper,
                            block_t **out_block);

// For a claimed block that its keeper holds on to. Then only those in the registry name a keeper.
static inline void allocate_disown(block_t *block) {
  block->entry.keeper = NULL;
}

#endif  // TACTUS_LOADER_RESOURCE_ALLOCATE_H_
