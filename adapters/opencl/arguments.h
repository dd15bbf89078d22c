// A kernel's parameters, and the setting of its arguments.
#ifndef TACTUS_ADAPTERS_OPENCL_ARGUMENTS_H_
#define TACTUS_ADAPTERS_OPENCL_ARGUMENTS_H_

#include "driver.h"

typedef struct {
  const tac_adapter_device_t *device;
  const char *kernel_name;
  uint32_t count;
  uint8_t *kinds;  // Each one's tac_arg_kind_t, or 0 where the driver does not tell.
} ocl_parameters_t;

// `kernel_name` must outlive them. Free them after a failure too.
tac_status_t ocl_parameters_read(ocl_parameters_t *parameters, const tac_adapter_device_t *device,
                                 cl_kernel native, const char *kernel_name);
void ocl_parameters_free(ocl_parameters_t *parameters);

// A bit for each pointer argument that is set as a cl_mem, where a cl_kernel cannot change between
// that and SVM. All the launches of one cl_kernel must have the same layout. Usually it is zeros.
typedef struct {
  uint64_t bits[TAC_MAX_ARG_COUNT / 64];
} ocl_layout_t;

ocl_layout_t ocl_arguments_layout(const ocl_parameters_t *parameters, const tac_arg_t *args);

tac_status_t ocl_arguments_set(const ocl_parameters_t *parameters, cl_kernel native,
                               const tac_arg_t *args);

#endif  // TACTUS_ADAPTERS_OPENCL_ARGUMENTS_H_
