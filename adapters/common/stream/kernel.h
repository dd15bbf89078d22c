// Kernels, and turning a launch into the driver's terms.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_KERNEL_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_KERNEL_H_

#include "device.h"

// A launch with room for the values that are not among its arguments. It points into itself and at
// the arguments. Large: leave it uninitialised.
typedef struct {
  driver_launch_t native;
  bool may_print;
  uint32_t global_offset[3];
  void *parameters[TAC_MAX_ARG_COUNT + 1];
  uint32_t local_offsets[TAC_MAX_ARG_COUNT];
} kernel_call_t;

// Makes no driver call.
tac_status_t kernel_prepare(const tac_adapter_launch_t *launch, kernel_call_t *out_call);

// Reports a native call that refused `call`.
__attribute__((cold, noinline)) tac_status_t kernel_fail(const tac_adapter_launch_t *launch,
                                                         const kernel_call_t *call,
                                                         driver_result_t result, const void *slot);

// The device is current.
tac_status_t kernel_launch(const tac_adapter_launch_t *launch, const kernel_call_t *call,
                           driver_stream_t stream);

tac_status_t kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                           tac_adapter_kernel_desc_t *out_desc);
tac_status_t kernel_identify(tac_adapter_device_t *device, void *native, char **out_name,
                             void **out_program);
void kernel_destroy(tac_adapter_kernel_t *kernel);
tac_status_t kernel_get_max_cooperative_groups(tac_adapter_kernel_t *kernel, uint32_t group_size,
                                               size_t local_memory_bytes, uint32_t *out_count);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_KERNEL_H_
