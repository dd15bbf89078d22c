#include "base/tree.h"

#include <stdbool.h>
#include <stddef.h>

static bool is_below(const tree_key_t *left, const tree_key_t *right) {
  size_t i = 0;
  while (i < 2 && left->words[i] == right->words[i]) i++;
  return left->words[i] < right->words[i];
}

// No node has a higher rank than its parent. Ranks look random, which keeps the tree shallow.
static uint64_t rank_of(const tree_node_t *node) {
  uint64_t mixed = (uintptr_t)node * 0x9E3779B97F4A7C15ULL;
  return (mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15ULL;
}

static tree_node_t **step_towards(tree_node_t *parent, const tree_node_t *node) {
  return is_below(&node->key, &parent->key) ? &parent->before : &parent->after;
}

void tree_add(tree_t *tree, tree_node_t *node, tree_key_t key) {
  node->key = key;
  tree_node_t **link = &tree->root;
  while (*link && rank_of(*link) > rank_of(node)) link = step_towards(*link, node);
  tree_node_t *rest = *link;
  *link = node;
  tree_node_t **before = &node->before;
  tree_node_t **after = &node->after;
  while (rest) {
    if (is_below(&rest->key, &key)) {
      *before = rest;
      before = &rest->after;
      rest = rest->after;
    } else {
      *after = rest;
      after = &rest->before;
      rest = rest->before;
    }
  }
  *before = *after = NULL;
}

void tree_remove(tree_t *tree, tree_node_t *node) {
  tree_node_t **link = &tree->root;
  while (*link != node) link = step_towards(*link, node);
  tree_node_t *before = node->before;
  tree_node_t *after = node->after;
  while (before && after) {
    if (rank_of(before) > rank_of(after)) {
      *link = before;
      link = &before->after;
      before = before->after;
    } else {
      *link = after;
      link = &after->before;
      after = after->before;
    }
  }
  *link = before ? before : after;
}

tree_node_t *tree_first_from(const tree_t *tree, tree_key_t key) {
  tree_node_t *first = NULL;
  for (tree_node_t *node = tree->root; node;) {
    bool is_too_low = is_below(&node->key, &key);
    if (!is_too_low) first = node;
    node = is_too_low ? node->after : node->before;
  }
  return first;
}
