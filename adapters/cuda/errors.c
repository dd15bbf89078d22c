// What the driver's results mean.
#include "stream/driver.h"

// After one of these the context never works again.
static bool is_sticky(CUresult result) {
  enum { CONTAINED = 226, TENSOR_MEMORY_LEAK = 721 };  // named from 12.8 on
  switch ((int)result) {
  case CUDA_ERROR_DEINITIALIZED:
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
  case CUDA_ERROR_ECC_UNCORRECTABLE:
  case CUDA_ERROR_NVLINK_UNCORRECTABLE:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_MPS_CLIENT_TERMINATED:
  case CUDA_ERROR_EXTERNAL_DEVICE:
  case CONTAINED:
  case TENSOR_MEMORY_LEAK:
    return true;
  default:
    return false;
  }
}

tac_status_t vendor_status(CUresult result) {
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return TAC_ERROR_OUT_OF_DEVICE_MEMORY;
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_INVALID_SOURCE:
    return TAC_ERROR_INVALID_IMAGE;
  case CUDA_ERROR_INVALID_PTX:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
  case CUDA_ERROR_JIT_COMPILATION_DISABLED:
  case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
    return TAC_ERROR_BUILD_FAILED;
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
  case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
  case CUDA_ERROR_INVALID_CLUSTER_SIZE:
    return TAC_ERROR_INVALID_LAUNCH;
  case CUDA_ERROR_NOT_SUPPORTED:
  case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
    return TAC_ERROR_UNSUPPORTED;
  case CUDA_ERROR_TOO_MANY_PEERS:
    return TAC_ERROR_LIMIT;
  default:
    return is_sticky(result) ? TAC_ERROR_DEVICE_LOST : TAC_ERROR_DRIVER;
  }
}

void vendor_explain(CUresult result, const char **out_name, const char **out_meaning) {
  driver.error_name(result, out_name);
  driver.error_meaning(result, out_meaning);
}
