#ifndef TACTUS_TESTS_HOST_IMAGES_H
#define TACTUS_TESTS_HOST_IMAGES_H

#include <stddef.h>

// The file's content, which the caller frees. Ends the case if it cannot be read.
char *read_image(const char *path, size_t *out_size);

#endif  // TACTUS_TESTS_HOST_IMAGES_H
