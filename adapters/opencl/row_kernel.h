// A kernel of ours that copies a strided region. OpenCL has rectangles for buffers but not for
// pointers, and a command for each of many short rows costs far more than the copying.
#ifndef TACTUS_ADAPTERS_OPENCL_ROW_KERNEL_H_
#define TACTUS_ADAPTERS_OPENCL_ROW_KERNEL_H_

#include <stdatomic.h>

#include "sequence.h"

// Each is set at most once.
typedef struct {
  tac_adapter_kernel_t *_Atomic kernel;
  atomic_bool refused;  // The driver cannot build it.
} ocl_row_kernel_t;

// Gives the device's kernel if it suits the copy, else NULL. The first need builds it, for good:
// that is TAC_NOT_READY where the sequence may not block.
tac_status_t ocl_row_kernel_find(const ocl_sequence_t *sequence, const tac_adapter_copy_t *copy,
                                 tac_adapter_kernel_t **out_kernel);

tac_status_t ocl_row_kernel_copy(ocl_sequence_t *sequence, tac_adapter_kernel_t *kernel,
                                 const tac_adapter_copy_t *copy);

#endif  // TACTUS_ADAPTERS_OPENCL_ROW_KERNEL_H_
