// What a graph's commands use, and what must outlast their replays: the memory that the graph owns,
// and the work that native commands left. A graph that is updated from another shares its holdings.
#ifndef TACTUS_LOADER_GRAPH_HOLDINGS_H_
#define TACTUS_LOADER_GRAPH_HOLDINGS_H_

#include "resource/allocate.h"

// Only its own graph adds to it, under that graph's lock.
typedef struct holdings holdings_t;

// Makes `*holdings` if it is NULL, and room in it for one thing more.
tac_status_t holdings_reserve(holdings_t **holdings, tac_device_t *device);
// These take the thing over, and need that room.
void holdings_add_block(holdings_t *holdings, block_t *block);
void holdings_add_capture(holdings_t *holdings, tac_adapter_graph_t *capture);

// These accept NULL. After the last reference, it all goes once the device's work has ended.
holdings_t *holdings_ref(holdings_t *holdings);
void holdings_unref(holdings_t *holdings);
// For an array from malloc that ends with a NULL, which it frees.
void holdings_unref_all(holdings_t **list);

#endif  // TACTUS_LOADER_GRAPH_HOLDINGS_H_
