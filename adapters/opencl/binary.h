// A built program as an image.
//
// A driver may trust its own format so far that it crashes on a binary that was cut off, as PoCL
// does. The loader notices that of an ELF file, and a compiler of a text. Any other binary is
// handed out behind a header with its size.
#ifndef TACTUS_ADAPTERS_OPENCL_BINARY_H_
#define TACTUS_ADAPTERS_OPENCL_BINARY_H_

#include "driver.h"

// What was handed out for a program. Starts as zeros.
typedef struct {
  unsigned char *block;
} ocl_binary_t;

void ocl_binary_free(ocl_binary_t *binary);

tac_status_t ocl_binary_get(tac_adapter_program_t *program, const void **out_image,
                            size_t *out_bytes);

// Narrows an image to the driver's binary. One without the header stays as it is.
// Errors: INVALID_IMAGE.
tac_status_t ocl_binary_unpack(const unsigned char **image, size_t *bytes);

#endif  // TACTUS_ADAPTERS_OPENCL_BINARY_H_
