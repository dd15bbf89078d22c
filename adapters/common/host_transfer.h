// Copies and fills of memory that the CPU can reach, done at once on the calling thread.
#ifndef TACTUS_ADAPTERS_COMMON_HOST_TRANSFER_H_
#define TACTUS_ADAPTERS_COMMON_HOST_TRANSFER_H_

#include <tactus/adapter.h>

void host_copy(const tac_adapter_copy_t *copy);

// The pattern must lie outside the destination.
void host_fill(const tac_adapter_fill_t *fill);

#endif  // TACTUS_ADAPTERS_COMMON_HOST_TRANSFER_H_
