// Images. One is a host shared object, or several that the linker has put end to end.
#ifndef TACTUS_SIM_CUDA_IMAGE_H
#define TACTUS_SIM_CUDA_IMAGE_H

#include "driver.h"
#include "host_module.h"

enum { IMAGE_MAX_PARTS = 16 };

typedef struct loaded_image {
  tac_host_module *parts[IMAGE_MAX_PARTS];
  size_t part_count;
} loaded_image;

// Where the caller's JIT options ask for errors to be written.
typedef struct error_log {
  char *text;
  size_t capacity;
  void **out_length;
} error_log;

CUresult error_log_from_options(unsigned count, const CUjit_option *options, void **values,
                                error_log *out_log);

// Takes the size from the image's own headers, and trusts them as the real driver does.
CUresult image_load(const void *image, const error_log *log, loaded_image *out_loaded);
void image_unload(loaded_image *loaded);

#endif
