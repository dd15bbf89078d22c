// A kernel with no visible state. A cl_kernel holds its arguments, so each launch borrows one that
// no other thread is using, and none waits for another.
#ifndef TACTUS_ADAPTERS_OPENCL_KERNEL_H_
#define TACTUS_ADAPTERS_OPENCL_KERNEL_H_

#include "sequence.h"

tac_status_t ocl_kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                               tac_adapter_kernel_desc_t *out_desc);
tac_status_t ocl_kernel_identify(tac_adapter_device_t *device, void *native, char **out_name,
                                 void **out_program);
void ocl_kernel_destroy(tac_adapter_kernel_t *kernel);

tac_status_t ocl_kernel_launch(ocl_sequence_t *sequence, const tac_adapter_launch_t *launch);

#endif  // TACTUS_ADAPTERS_OPENCL_KERNEL_H_
