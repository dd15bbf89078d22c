// Finds the prebuilt kernels, in ../share/tactus/kernels from the running executable, and builds
// the right image for a device. Link the target `tactus_kernels`. suite.h lists the kernels.
//
//   tac_kernels_build(device, "suite", &program);
//   tac_kernel_create(program, "store", &kernel);
//   tac_arg_t args[] = {tac_kernels_pointer(out), TAC_KERNELS_VALUE(uint32_t, 42)};
//   tac_launch_t launch = tac_kernels_launch(kernel, items, args, 2);
//   tac_queue_launch(queue, &launch, 0, NULL, NULL);
#ifndef TACTUS_KERNELS_KERNELS_H
#define TACTUS_KERNELS_KERNELS_H

#include "suite.h"
#include "tactus/tactus.h"

// Why this thread's last call below failed, whether in Tactus or over a file.
const char *tac_kernels_error_message(void);

// The format that the device is given. The simulated drivers, which TACTUS_SIMULATED=1 announces,
// take the host's shared object; HIP on an NVIDIA GPU takes PTX.
tac_image_format_t tac_kernels_format(tac_device_t *device);

// Whether `spin` follows a timer on the device, rather than counting steps.
bool tac_kernels_have_timer(tac_device_t *device);

// Reads program `name` in `format`: PTX, AMD_BUNDLE, SPIRV, OPENCL_C or HOST_OBJECT. The caller
// frees the image, which is followed by a NUL. Errors: NOT_FOUND if that image was not built.
tac_status_t tac_kernels_read(const char *name, tac_image_format_t format, void **out_image,
                              size_t *out_bytes);

// Fills in all that tac_program_build needs for program `name` on the device. The caller frees
// `image`; `options` is static. An AMD GPU that the bundle lacks gets a code object from ROCm's own
// compiler.
tac_status_t tac_kernels_describe(tac_device_t *device, const char *name,
                                  tac_program_desc_t *out_desc);

// Builds program `name` for the device.
tac_status_t tac_kernels_build(tac_device_t *device, const char *name, tac_program_t **out_program);

// Launch arguments. A value lives until the end of the enclosing block.
#define TAC_KERNELS_VALUE(type, ...) \
  ((tac_arg_t){TAC_ARG_VALUE, sizeof(type), &(type){__VA_ARGS__}})

static inline tac_arg_t tac_kernels_pointer(const void *pointer) {
  return (tac_arg_t){TAC_ARG_POINTER, 0, pointer};
}

static inline tac_arg_t tac_kernels_local(uint32_t bytes) {
  return (tac_arg_t){TAC_ARG_LOCAL, bytes, NULL};
}

// A launch of `items` work-items in one dimension, with the local size left open.
static inline tac_launch_t tac_kernels_launch(tac_kernel_t *kernel, uint64_t items,
                                              const tac_arg_t *args, uint32_t arg_count) {
  return (tac_launch_t){.struct_size = sizeof(tac_launch_t),
                        .kernel = kernel,
                        .args = args,
                        .arg_count = arg_count,
                        .arg_stride = sizeof(tac_arg_t),
                        .dimensions = 1,
                        .global_size = {items}};
}

#endif  // TACTUS_KERNELS_KERNELS_H
