// Copies and fills of memory that the list's device can reach, as native commands.
//
// Some take several native commands. Those must be given NO_SYNC, and be put between barriers.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_TRANSFER_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_TRANSFER_H_

#include "list.h"

bool transfer_copy_is_single(const tac_adapter_copy_t *copy);
tac_status_t transfer_copy(list_t *list, const tac_adapter_copy_t *copy, sync_t sync);

bool transfer_fill_is_single(const list_t *list, const tac_adapter_fill_t *fill);
tac_status_t transfer_fill(list_t *list, const tac_adapter_fill_t *fill, sync_t sync);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_TRANSFER_H_
