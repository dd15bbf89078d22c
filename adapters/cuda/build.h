// Builds and links programs with the driver's compiler.
//
// It takes the options -O0 to -O4, -g, -lineinfo and -maxrregcount=N, with one dash or two. The log
// notes any other as ignored, since callers pass on those of their own compilers.
#ifndef TACTUS_ADAPTERS_CUDA_BUILD_H_
#define TACTUS_ADAPTERS_CUDA_BUILD_H_

#include <tactus/adapter.h>

tac_status_t build_program(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                           tac_adapter_program_desc_t *out_desc);
tac_status_t build_link(tac_adapter_device_t *device, uint32_t count,
                        tac_adapter_program_t *const *programs, const char *options,
                        tac_adapter_program_desc_t *out_desc);

#endif  // TACTUS_ADAPTERS_CUDA_BUILD_H_
