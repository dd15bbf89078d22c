// Kernels. A native kernel holds its arguments and sizes until it is appended, so each thread that
// launches at the same time as another gets a native kernel of its own.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_KERNEL_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_KERNEL_H_

#include "list.h"

tac_status_t kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                           tac_adapter_kernel_desc_t *out_desc);
void kernel_destroy(tac_adapter_kernel_t *kernel);
tac_status_t kernel_identify(tac_adapter_device_t *device, void *native, char **out_name,
                             void **out_program);
tac_status_t kernel_get_max_cooperative_groups(tac_adapter_kernel_t *kernel, uint32_t group_size,
                                               size_t local_memory_bytes, uint32_t *out_count);

bool kernel_prints(const tac_adapter_kernel_t *kernel);

tac_status_t kernel_append(list_t *list, const tac_adapter_launch_t *launch, sync_t sync);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_KERNEL_H_
