#include "graph/holdings.h"

#include <stdlib.h>

#include "resource/reclaim.h"

// One of the two is set.
typedef struct {
  block_t *block;  // It is in the registry unless the graph has recorded its free.
  tac_adapter_graph_t *capture;
} holding_t;

struct holdings {
  atomic_uint refs;
  tac_device_t *device;
  job_t clean_up;
  holding_t *items;
  size_t count, capacity;
};

static void clean_up(job_t *job) {
  holdings_t *holdings = CONTAINER_OF(job, holdings_t, clean_up);
  for (size_t i = 0; i < holdings->count; i++) {
    block_t *block = holdings->items[i].block;
    if (!block) {
      holdings->device->adapter->graph_destroy(holdings->items[i].capture);
      continue;
    }
    if (block->entry.keeper) registry_remove(&block->entry);
    reclaim_after_all_work(block);
  }
  free(holdings->items);
  free(holdings);
}

tac_status_t holdings_reserve(holdings_t **holdings, tac_device_t *device) {
  if (!*holdings) {
    *holdings = malloc(sizeof **holdings);
    if (!*holdings) return OUT_OF_MEMORY("what a graph holds");
    **holdings = (holdings_t){.refs = 1, .device = device, .clean_up.run = clean_up};
  }
  holdings_t *own = *holdings;
  if (own->count < own->capacity) return TAC_OK;
  size_t capacity = MAX(2 * own->capacity, 8);
  holding_t *items = realloc(own->items, capacity * sizeof *items);
  if (!items) return OUT_OF_MEMORY("what a graph holds");
  own->items = items;
  own->capacity = capacity;
  return TAC_OK;
}

void holdings_add_block(holdings_t *holdings, block_t *block) {
  holdings->items[holdings->count++] = (holding_t){.block = block};
}

void holdings_add_capture(holdings_t *holdings, tac_adapter_graph_t *capture) {
  holdings->items[holdings->count++] = (holding_t){.capture = capture};
}

holdings_t *holdings_ref(holdings_t *holdings) {
  if (holdings) holdings->refs++;
  return holdings;
}

void holdings_unref(holdings_t *holdings) {
  if (holdings && --holdings->refs == 0) {
    device_clean_up_after_work(holdings->device, &holdings->clean_up);
  }
}

void holdings_unref_all(holdings_t **list) {
  for (size_t i = 0; list && list[i]; i++) holdings_unref(list[i]);
  free(list);
}
