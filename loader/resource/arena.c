#include "resource/arena.h"

#include <stdlib.h>

#include "base/macros.h"

// A whole slab serves a need that leaves at most this share of it unused.
enum { WASTE_DIVISOR = 4 };

static bool is_idle_slab(const block_t *block) {
  return block->tenure.shelf == SHELF_READY && !block->lower && !block->higher;
}

// Shelves are even numbers, and each has a part for carved blocks.
static uint64_t part_of(uintptr_t shelf, bool is_carved) {
  return shelf + is_carved;
}

static block_t *block_by_age(tree_node_t *node) {
  return node ? CONTAINER_OF(node, block_t, by_age) : NULL;
}

static void shelve(arena_t *arena, block_t *block) {
  tenure_t tenure = block->tenure;
  uintptr_t address = (uintptr_t)block->start;
  block->is_free = true;
  tree_add(&arena->by_size, &block->by_size,
           TREE_KEY(part_of(tenure.shelf, block->slab->is_carved), block->bytes, address));
  if (tenure.shelf != SHELF_READY) {
    tree_add(&arena->by_age, &block->by_age, TREE_KEY(tenure.shelf, tenure.mark, address));
    arena->pending_bytes += block->bytes;
    if (tenure.shelf == SHELF_RETIRED) arena->retired_bytes += block->bytes;
  } else if (is_idle_slab(block)) {
    tree_add(&arena->idle, &block->by_age, TREE_KEY(++arena->idle_count));
    arena->idle_bytes += block->bytes;
  }
}

void arena_take(arena_t *arena, block_t *block) {
  block->is_free = false;
  tree_remove(&arena->by_size, &block->by_size);
  if (block->tenure.shelf != SHELF_READY) {
    tree_remove(&arena->by_age, &block->by_age);
    arena->pending_bytes -= block->bytes;
    if (block->tenure.shelf == SHELF_RETIRED) arena->retired_bytes -= block->bytes;
  } else if (is_idle_slab(block)) {
    tree_remove(&arena->idle, &block->by_age);
    arena->idle_bytes -= block->bytes;
  }
}

void arena_adopt(block_t *block, slab_t *slab) {
  block->slab = slab;
  block->start = slab->entry.info.base;
  block->bytes = slab->entry.info.bytes;
}

static bool is_on_shelf(const block_t *block, uintptr_t shelf) {
  return block && block->is_free && block->tenure.shelf == shelf;
}

// Both are taken. The higher one ends.
static void merge(block_t *lower, block_t *higher) {
  lower->bytes += higher->bytes;
  lower->tenure.mark = MAX(lower->tenure.mark, higher->tenure.mark);
  lower->higher = higher->higher;
  if (lower->higher) lower->higher->lower = lower;
  free(higher);
}

void arena_put(arena_t *arena, block_t *block, tenure_t tenure) {
  block->tenure = tenure;
  if (is_on_shelf(block->higher, tenure.shelf)) {
    arena_take(arena, block->higher);
    merge(block, block->higher);
  }
  block_t *lower = block->lower;
  if (is_on_shelf(lower, tenure.shelf)) {
    arena_take(arena, lower);
    merge(lower, block);
    block = lower;
  }
  shelve(arena, block);
}

// Without memory for the record of the rest, the block stays longer than it need be.
void arena_shorten(arena_t *arena, block_t *block, need_t need) {
  block_t *rest = need.is_carved && block->bytes > need.bytes ? malloc(sizeof *rest) : NULL;
  if (!rest) return;
  *rest = (block_t){.slab = block->slab,
                    .start = block->start + need.bytes,
                    .bytes = block->bytes - need.bytes,
                    .lower = block,
                    .higher = block->higher,
                    .tenure = block->tenure};
  if (rest->higher) rest->higher->lower = rest;
  block->higher = rest;
  block->bytes = need.bytes;
  shelve(arena, rest);
}

static block_t *find_from(const arena_t *arena, tree_key_t key, need_t need) {
  tree_node_t *node = tree_first_from(&arena->by_size, key);
  if (!node || node->key.words[0] != key.words[0]) return NULL;
  block_t *block = CONTAINER_OF(node, block_t, by_size);
  return need.is_carved || block->bytes - need.bytes <= block->bytes / WASTE_DIVISOR ? block : NULL;
}

block_t *arena_find(const arena_t *arena, uintptr_t shelf, need_t need) {
  return find_from(arena, TREE_KEY(part_of(shelf, need.is_carved), need.bytes), need);
}

block_t *arena_find_next(const arena_t *arena, const block_t *block, need_t need) {
  tree_key_t key = block->by_size.key;
  key.words[2]++;
  return find_from(arena, key, need);
}

block_t *arena_oldest_after(const arena_t *arena, uintptr_t shelf) {
  return block_by_age(tree_first_from(&arena->by_age, TREE_KEY(shelf + 1)));
}

block_t *arena_least_missed(const arena_t *arena, size_t bytes) {
  tree_key_t key = TREE_KEY(part_of(SHELF_READY, false), bytes + 1);
  tree_node_t *node = bytes < SIZE_MAX ? tree_first_from(&arena->by_size, key) : NULL;
  if (node && node->key.words[0] == key.words[0]) return CONTAINER_OF(node, block_t, by_size);
  return block_by_age(tree_first_from(&arena->idle, TREE_KEY(0)));
}
