// Makes and destroys one chain; chain.c keeps it in between.
#ifndef TACTUS_LOADER_ENGINE_CHAIN_BUILD_H_
#define TACTUS_LOADER_ENGINE_CHAIN_BUILD_H_

#include "command/command.h"
#include "device/device.h"

typedef struct chain {
  struct chain *next;
  uint32_t shape;     // Of the launches that it has now.
  bool is_spoilt;     // It is only to be destroyed.
  uint64_t used_at;   // Its lane's count of launched chains,
  uint64_t sequence;  // and a command that ends no sooner than it does.
  tac_adapter_graph_t *graph;
  uint32_t length;
  tac_adapter_node_t *nodes[];
} chain_t;

// Whether its adapter has all that chains need, and says that they pay.
bool chain_is_possible(const tac_device_t *device);

// NULL if the driver refuses, or there is no memory.
chain_t *chain_build(tac_device_t *device, const kept_command_t *launches, uint32_t length);

// A list through `next`. None may be running.
void chain_destroy_all(tac_device_t *device, chain_t *first);

#endif  // TACTUS_LOADER_ENGINE_CHAIN_BUILD_H_
