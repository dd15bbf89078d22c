// What the runtime does not tell of a module, read from its image: the kernels and their arguments.
// An AMD code object lists them in a MessagePack note, from which the runtime launches them too.
//
// Every read stays inside the image. What cannot be read, such as a compressed bundle, is unknown.
#ifndef TACTUS_ADAPTERS_HIP_METADATA_H_
#define TACTUS_ADAPTERS_HIP_METADATA_H_

#include <tactus/tactus.h>

// A view of an image's bytes; empty if unknown.
typedef struct {
  const unsigned char *at;
  size_t bytes;
} metadata_t;

// The list of kernels in a code object, or in a bundle's one for `architecture`, such as "gfx90a".
metadata_t metadata_find(const void *image, size_t bytes, const char *architecture);

// Writes the names, separated by ';', to `out_names`, which has room for `kernels.bytes`. Returns
// false if they are unknown.
bool metadata_kernel_names(metadata_t kernels, char *out_names);

// Stores the size of each argument that a launch gives, up to TAC_MAX_ARG_COUNT. Returns their
// count, or TAC_UNKNOWN_COUNT.
uint32_t metadata_arg_bytes(metadata_t kernels, const char *name, uint32_t *out_bytes);

#endif  // TACTUS_ADAPTERS_HIP_METADATA_H_
