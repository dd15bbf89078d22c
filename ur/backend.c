// Compiled once for each plugin, with BACKEND_NAME and BACKEND_ID.
#include "backend.h"

#define FACTS_OF_UR_BACKEND_CUDA                                              \
  .binary_target = UR_DEVICE_BINARY_TARGET_NVPTX64, .has_shared_block = true, \
  .shares_across_devices = true, .has_full_float = true

#define FACTS_OF_UR_BACKEND_HIP                                                           \
  .binary_target = UR_DEVICE_BINARY_TARGET_AMDGCN, .has_shared_block = true,              \
  .shares_across_devices = true, .has_full_float = true, .version_is_architecture = true, \
  .shows_candidate_images = true

#define FACTS_OF_UR_BACKEND_LEVEL_ZERO                                                      \
  .intel_platform_name = "Intel(R) oneAPI Unified Runtime over Level-Zero",                 \
  .options = {{"-ze-opt-disable", "-ze-opt-level=1", "-ze-opt-level=2", "-ze-opt-level=2"}, \
              "-ze-fp32-correctly-rounded-divide-sqrt"},                                    \
  .has_full_float = true, .describes_native_queues = true

#define FACTS_OF_UR_BACKEND_OPENCL                                            \
  .options = {{"-cl-opt-disable"}, "-cl-fp32-correctly-rounded-divide-sqrt"}, \
  .releases = {"libOpenCL.so.1",                                              \
               {[NATIVE_QUEUE] = "clReleaseCommandQueue",                     \
                [NATIVE_EVENT] = "clReleaseEvent",                            \
                [NATIVE_BUFFER] = "clReleaseMemObject",                       \
                [NATIVE_PROGRAM] = "clReleaseProgram",                        \
                [NATIVE_KERNEL] = "clReleaseKernel"}}

#define PASTE(left, right) left##right
#define FACTS_OF(id) PASTE(FACTS_OF_, id)

const backend_t backend = {.name = BACKEND_NAME, .id = BACKEND_ID, FACTS_OF(BACKEND_ID)};
