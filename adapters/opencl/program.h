// Programs from OpenCL C, SPIR-V or the driver's own binary, each built for one device.
#ifndef TACTUS_ADAPTERS_OPENCL_PROGRAM_H_
#define TACTUS_ADAPTERS_OPENCL_PROGRAM_H_

#include "binary.h"

struct tac_adapter_program {
  tac_adapter_device_t *device;
  cl_program native;  // Holds one reference, also when wrapped.
  char *log;          // Each of these is NULL until the driver has given it.
  char *kernel_names;
  ocl_binary_t binary;
};

tac_status_t ocl_program_build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                               tac_adapter_program_desc_t *out_desc);
tac_status_t ocl_program_link(tac_adapter_device_t *device, uint32_t count,
                              tac_adapter_program_t *const *programs, const char *options,
                              tac_adapter_program_desc_t *out_desc);
tac_status_t ocl_program_wrap(tac_adapter_device_t *device, void *native,
                              tac_adapter_program_desc_t *out_desc);
void ocl_program_destroy(tac_adapter_program_t *program);
tac_status_t ocl_program_get_global(tac_adapter_program_t *program, const char *name,
                                    void **out_pointer, size_t *out_bytes);

#endif  // TACTUS_ADAPTERS_OPENCL_PROGRAM_H_
