// What the plugins read from SPIR-V.
#ifndef TACTUS_UR_PROGRAM_SPIRV_H_
#define TACTUS_UR_PROGRAM_SPIRV_H_

#include "program_images.h"

#define SPIRV_UNKNOWN_BYTES UINT32_MAX

// The size of the specialization constant `id`, or 0 if the module has none such.
// SPIRV_UNKNOWN_BYTES if the image is not SPIR-V in this machine's byte order.
uint32_t spirv_constant_bytes(image_t image, uint32_t id);

#endif  // TACTUS_UR_PROGRAM_SPIRV_H_
