// The program and kernel slots; adapter.h has their contracts.
#ifndef TACTUS_HOST_PROGRAM_H
#define TACTUS_HOST_PROGRAM_H

#include "host.h"
#include "tactus/host_kernel.h"

struct tac_adapter_kernel {
  const tac_host_kernel_t *code;  // Inside the program's shared object.
  tac_kernel_info_t info;
  uint32_t arg_bytes[];
};

tac_status_t host_program_build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                                tac_adapter_program_desc_t *out_desc);
void host_program_destroy(tac_adapter_program_t *program);
tac_status_t host_program_get_global(tac_adapter_program_t *program, const char *name,
                                     void **out_pointer, size_t *out_bytes);
tac_status_t host_kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                                tac_adapter_kernel_desc_t *out_desc);
void host_kernel_destroy(tac_adapter_kernel_t *kernel);

#endif  // TACTUS_HOST_PROGRAM_H
