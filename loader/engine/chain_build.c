#include "engine/chain_build.h"

#include <stdlib.h>

bool chain_is_possible(const tac_device_t *device) {
  const tac_adapter_t *adapter = device->adapter;
  return (device->desc.flags & TAC_ADAPTER_BATCHES) && adapter->graph_create &&
         adapter->graph_add && adapter->graph_finalize && adapter->graph_set_launches &&
         adapter->graph_destroy;
}

static tac_status_t add_nodes(const tac_adapter_t *adapter, chain_t *chain,
                              const kept_command_t *launches) {
  for (uint32_t i = 0; i < chain->length; i++) {
    TRY(adapter->graph_add(chain->graph, &launches[i].command->native, i > 0,
                           i > 0 ? &chain->nodes[i - 1] : NULL, &chain->nodes[i]));
  }
  return adapter->graph_finalize(chain->graph);
}

static tac_status_t build(tac_device_t *device, chain_t *chain, const kept_command_t *launches) {
  TRY(device_check_alive(device));
  TRY(device_note(device, device->adapter->graph_create(device->native, &chain->graph)));
  tac_status_t status = device_note(device, add_nodes(device->adapter, chain, launches));
  if (status != TAC_OK) device->adapter->graph_destroy(chain->graph);
  return status;
}

chain_t *chain_build(tac_device_t *device, const kept_command_t *launches, uint32_t length) {
  if (!process_begin_housekeeping()) return NULL;
  chain_t *chain = calloc(1, sizeof *chain + length * sizeof *chain->nodes);
  if (chain) chain->length = length;
  if (chain && build(device, chain, launches) != TAC_OK) {
    free(chain);
    chain = NULL;
  }
  process_end_housekeeping();
  return chain;
}

void chain_destroy_all(tac_device_t *device, chain_t *first) {
  if (!first) return;
  if (!process_begin_housekeeping()) {
    process_leave_behind(first);
    return;
  }
  while (first) {
    chain_t *chain = first;
    first = chain->next;
    device->adapter->graph_destroy(chain->graph);
    free(chain);
  }
  process_end_housekeeping();
}
