// What Level Zero does not tell of a program's kernels, read from its images.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_SIGNATURE_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_SIGNATURE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const char *name;
  // From SPIR-V, else NULL: the size of each argument, or 0 where it is not a scalar or a pointer.
  // Intel's driver takes any size: it cuts a long argument, and reads past a short pointer.
  uint32_t *arg_bytes;
  uint32_t arg_count;
  // From Intel's native binary.
  bool prints;
  bool has_narrow_offsets;  // It reaches only 4 GiB into the allocation of some pointer argument.
} signature_t;

// Starts out as {0}.
typedef struct {
  void *tree;
} signatures_t;

// Each adds the kernels of an image, which may be malformed, and need not outlive the call. False
// if memory ran out. SPIR-V is aligned to a word, and a binary is followed by a NUL.
bool signatures_add_spirv(signatures_t *all, const void *image, size_t image_bytes);
bool signatures_add_binary(signatures_t *all, const char *image, size_t image_bytes);

// All zeros for a kernel of which nothing is known. `all` owns what it points to.
signature_t signatures_find(const signatures_t *all, const char *name);

void signatures_clear(signatures_t *all);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_SIGNATURE_H_
