// How a pool's memory is divided. It calls no driver and takes no lock.
//
// A slab is one allocation of the driver. Small blocks are carved from slabs that they share; any
// other block is a whole slab, so that it never keeps more than itself from the driver.
//
// A free block lies on a shelf, which says what may still use it. Neighbours on one shelf merge.
#ifndef TACTUS_LOADER_RESOURCE_ARENA_H_
#define TACTUS_LOADER_RESOURCE_ARENA_H_

#include "device/registry.h"

enum { ARENA_GRANULE = 256 };  // Every block's address and size are multiples of it.

// Any other shelf is the address of the lane in whose order its blocks were freed.
enum { SHELF_READY = 0, SHELF_RETIRED = 2 };

typedef struct {
  uintptr_t shelf;
  uint64_t mark;  // The block is pending until its shelf's count of ended work has reached this.
} tenure_t;

// pool.c
typedef struct slab {
  registered_t entry;  // Without what was skipped to align it.
  void *native;
  tac_pool_t *pool;
  bool is_carved;
} slab_t;

// arena.c writes it, but for the two parts that name another file.
typedef struct block {
  registered_t entry;  // allocate.c, while it is allocated.
  slab_t *slab;
  char *start;
  size_t bytes;
  struct block *lower, *higher;  // Its neighbours in the slab.
  bool is_free;
  size_t used_bytes;  // pool.c: what it counts for while it is taken.
  tenure_t tenure;    // While it is allocated: that under which it was taken.
  tree_node_t by_size, by_age;
} block_t;

// Zeroed, it is empty.
typedef struct {
  tree_t by_size;  // Free blocks.
  tree_t by_age;   // Those that are pending.
  tree_t idle;     // Those that are ready and a whole slab, in the order in which they became so.
  uint64_t idle_count;   // That ever have.
  size_t idle_bytes;     // In those.
  size_t pending_bytes;  // On any shelf but the ready one.
  size_t retired_bytes;  // Of these, on that shelf.
} arena_t;

typedef struct {
  size_t bytes;  // A multiple of the granule.
  bool is_carved;
} need_t;

// Makes `block`, which is zeroed, all of a new slab. It is taken, not free.
void arena_adopt(block_t *block, slab_t *slab);
// Cuts what a taken block has beyond the need off it, onto the shelf that it came from.
void arena_shorten(arena_t *arena, block_t *block, need_t need);

// The free block of that shelf that fits best, or NULL.
block_t *arena_find(const arena_t *arena, uintptr_t shelf, need_t need);
// The next best after one of these, or NULL.
block_t *arena_find_next(const arena_t *arena, const block_t *block, need_t need);
void arena_take(arena_t *arena, block_t *block);
void arena_put(arena_t *arena, block_t *block, tenure_t tenure);

// The pending block with the lowest mark on the first shelf after `shelf`, or NULL.
block_t *arena_oldest_after(const arena_t *arena, uintptr_t shelf);

// The one block of an idle slab, or NULL: one of more than `bytes`, else the longest idle.
block_t *arena_least_missed(const arena_t *arena, size_t bytes);

#endif  // TACTUS_LOADER_RESOURCE_ARENA_H_
