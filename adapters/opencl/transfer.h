// Copies and fills of any shape, from drivers that copy one range and fill with a few patterns.
// Each returns TAC_NOT_READY, with nothing enqueued, if it must block and the sequence may not.
#ifndef TACTUS_ADAPTERS_OPENCL_TRANSFER_H_
#define TACTUS_ADAPTERS_OPENCL_TRANSFER_H_

#include "sequence.h"

tac_status_t ocl_transfer_copy(ocl_sequence_t *sequence, const tac_adapter_copy_t *copy);
tac_status_t ocl_transfer_fill(ocl_sequence_t *sequence, const tac_adapter_fill_t *fill);
tac_status_t ocl_transfer_prefetch(ocl_sequence_t *sequence,
                                   const tac_adapter_prefetch_t *prefetch);

#endif  // TACTUS_ADAPTERS_OPENCL_TRANSFER_H_
