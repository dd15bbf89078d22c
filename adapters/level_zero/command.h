// Launches, copies, fills and prefetches as native commands, for lanes and graphs alike.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_COMMAND_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_COMMAND_H_

#include "list.h"

// Whether it is one native command, which can carry its own events.
bool command_is_single(const list_t *list, const tac_adapter_command_t *command);

// Does not wait for the list's earlier commands. `sync` is NO_SYNC unless the command is single.
tac_status_t command_append(list_t *list, const tac_adapter_command_t *command, sync_t sync);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_COMMAND_H_
