// The other images of the SYCL program or library that an image comes from.
//
// The SYCL runtime tells an adapter neither which NVIDIA architecture an image is for, nor that a
// device global is in several. But it passes an image where the compiler has put it, and the same
// file has a record of each. An image that lies elsewhere, such as a decompressed one, has no
// record.
#ifndef TACTUS_UR_PROGRAM_IMAGES_H_
#define TACTUS_UR_PROGRAM_IMAGES_H_

#include "metadata.h"

typedef struct image_t {
  void *data;
  size_t bytes;
} image_t;

// Of the NVIDIA images that have the kernels and parameters of `given`, the one for the latest
// architecture that runs on `architecture`, as in "sm_90". Or else `given`, and then `*out_fits`
// says whether that runs there, as far as is known.
image_t images_choose(image_t given, const char *architecture, bool *out_fits);

// Marks the device globals of image scope that `given` shares with other images. If it has no
// record, those that the process's compressed images for `target` share. False if memory runs out.
bool images_mark_scattered_globals(image_t given, const char *target, metadata_t *metadata);

#endif  // TACTUS_UR_PROGRAM_IMAGES_H_
