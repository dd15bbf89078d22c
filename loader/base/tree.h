// An ordered set whose nodes live in their owners, so nothing here allocates or fails. It is a
// treap: each call takes logarithmic time.
#ifndef TACTUS_LOADER_BASE_TREE_H_
#define TACTUS_LOADER_BASE_TREE_H_

#include <stdint.h>

// Compared word by word. No two nodes of a tree have the same.
typedef struct {
  uint64_t words[3];
} tree_key_t;

typedef struct tree_node {
  struct tree_node *before, *after;
  tree_key_t key;
} tree_node_t;

// Zeroed, it is empty.
typedef struct {
  tree_node_t *root;
} tree_t;

#define TREE_KEY(...) ((tree_key_t){{__VA_ARGS__}})

void tree_add(tree_t *tree, tree_node_t *node, tree_key_t key);
void tree_remove(tree_t *tree, tree_node_t *node);

// The first node whose key is not below `key`, or NULL.
tree_node_t *tree_first_from(const tree_t *tree, tree_key_t key);

#endif  // TACTUS_LOADER_BASE_TREE_H_
