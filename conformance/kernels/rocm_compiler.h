// Compiles kernels with the user's own ROCm, for an AMD GPU that no prebuilt image serves.
#ifndef TACTUS_KERNELS_ROCM_COMPILER_H
#define TACTUS_KERNELS_ROCM_COMPILER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  void *code;  // from malloc
  size_t bytes;
  char problem[2048];  // after a failure
} rocm_output_t;

// Makes a code object of HIP `source`, for an `architecture` such as "gfx942". The HIP runtime must
// have started.
bool rocm_compile(const char *source, const char *architecture, rocm_output_t *out);

#endif  // TACTUS_KERNELS_ROCM_COMPILER_H
