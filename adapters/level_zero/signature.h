// The sizes of kernels' arguments, read from their SPIR-V. Level Zero does not tell them, and
// Intel's driver takes an argument of any size: it cuts a long one, and reads past a short pointer.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_SIGNATURE_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_SIGNATURE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A list, which starts out as NULL.
typedef struct signature signature_t;

// Adds the kernels of an image that is aligned to a word. It may be malformed, and need not outlive
// the call. False if memory ran out.
bool signatures_add(signature_t **list, const void *image, size_t image_bytes);

// The size of each argument, or 0 where it is not a scalar or a pointer. The list owns the result.
// NULL if it has no such kernel with that many arguments.
const uint32_t *signatures_find(const signature_t *list, const char *name, uint32_t arg_count);

void signatures_destroy(signature_t *list);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_SIGNATURE_H_
