// The kernels of loaded modules.
#ifndef TACTUS_SIM_CUDA_MODULE_H
#define TACTUS_SIM_CUDA_MODULE_H

#include "driver.h"
#include "host_module.h"

// Lives until its module is unloaded.
typedef struct function {
  CUfunction handle;
  CUmodule module;
  context *owner;
  const tac_host_kernel_t *kernel;
  int register_count;
  atomic_int max_shared_bytes;
} function;

CUresult function_get(CUfunction handle, function **out_function);

#endif
