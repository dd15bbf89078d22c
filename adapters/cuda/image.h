// What can be told of a program's image without the driver.
#ifndef TACTUS_ADAPTERS_CUDA_IMAGE_H_
#define TACTUS_ADAPTERS_CUDA_IMAGE_H_

#include <tactus/tactus.h>

// Whether its kernels are sure never to print on a device of `capability`, such as 90. The image's
// headers stay within its bytes.
bool image_is_silent(const void *image, size_t bytes, tac_image_format_t format,
                     uint32_t capability);

#endif  // TACTUS_ADAPTERS_CUDA_IMAGE_H_
