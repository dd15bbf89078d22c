// Buffer objects, beside the pointers that Tactus works with.
//
// A cl_mem can be made over a pointer, but has no address of its own. So a wrapped one gets a range
// of addresses that nothing is mapped at, and commands turn those back into the cl_mem.
#ifndef TACTUS_ADAPTERS_OPENCL_BUFFER_H_
#define TACTUS_ADAPTERS_OPENCL_BUFFER_H_

#include "platform.h"

tac_status_t ocl_buffer_create(tac_adapter_device_t *device, void **native, void **pointer,
                               size_t *bytes, tac_adapter_buffer_t **out_buffer);
void ocl_buffer_destroy(tac_adapter_buffer_t *buffer);

typedef struct {
  tac_adapter_buffer_t *buffer;  // NULL, like `native`, for a real pointer.
  tac_adapter_device_t *device;
  cl_mem native;
  size_t offset;
  size_t whole_bytes;
} ocl_place_t;

// The wrapped buffer that holds `pointer`. It costs one load while there is none.
ocl_place_t ocl_buffer_find(const void *pointer);

// The same, for `bytes` that a command of `platform` uses. Errors: INVALID_ARGUMENT; UNSUPPORTED.
tac_status_t ocl_buffer_locate(const ocl_platform_t *platform, const void *pointer, size_t bytes,
                               ocl_place_t *out_place);

// A cl_mem that starts at that place, for a kernel argument. It lives as long as the buffer.
// NULL for a place in no buffer.
tac_status_t ocl_buffer_view(const ocl_place_t *place, cl_mem *out_native);

#endif  // TACTUS_ADAPTERS_OPENCL_BUFFER_H_
