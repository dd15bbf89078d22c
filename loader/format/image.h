// Tells program image formats apart, and refuses an image whose headers point past its end: most
// drivers take no size, and would read on.
#ifndef TACTUS_LOADER_FORMAT_IMAGE_H_
#define TACTUS_LOADER_FORMAT_IMAGE_H_

#include <tactus/tactus.h>

// The format under which a device that takes `accepted` formats should get the image. `claimed` is
// the caller's word for it, or TAC_IMAGE_DETECT. Fails with TAC_ERROR_INVALID_IMAGE.
tac_status_t image_identify(const void *image, size_t bytes, tac_image_format_t claimed,
                            uint32_t accepted, tac_image_format_t *out_format);

// Copies an image and adds a NUL. Text loses its byte order mark, and gets LF line ends and a final
// one. Returns NULL if there is no memory; the caller frees it.
void *image_copy(const void *image, size_t bytes, tac_image_format_t format, size_t *out_bytes);

#endif  // TACTUS_LOADER_FORMAT_IMAGE_H_
