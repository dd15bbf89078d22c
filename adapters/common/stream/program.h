// Programs: a loaded module. Each vendor builds its own, and hands the result to program_create().
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_PROGRAM_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_PROGRAM_H_

#include "device.h"

struct tac_adapter_program {
  tac_adapter_device_t *device;
  driver_module_t module;  // NULL for an input of the linker, and if it is not known
  bool is_wrapped;
  bool is_silent;     // its kernels are known never to print
  const void *image;  // the loader's, or `linked`; NULL if wrapped
  size_t image_bytes;
  tac_image_format_t format;
  // From malloc, or NULL.
  void *linked;
  char *log;
  char *kernel_names;
};

// Takes over what `parts` holds, also when it fails. The device is current.
tac_status_t program_create(tac_adapter_program_t *parts, tac_adapter_program_desc_t *out_desc);
// Releases what `parts` holds.
void program_clear(const tac_adapter_program_t *parts);

// Reports a native call that refused an image, ending with `log`.
tac_status_t program_fail(driver_result_t result, const void *slot, const char *log);

// Of a look-up by name. An empty name is an invalid value.
static inline bool program_lacks_name(driver_result_t result) {
  return result == DRIVER_NOT_FOUND || result == DRIVER_INVALID_VALUE;
}

tac_status_t program_wrap(tac_adapter_device_t *device, void *native,
                          tac_adapter_program_desc_t *out_desc);
void program_destroy(tac_adapter_program_t *program);
tac_status_t program_get_binary(tac_adapter_program_t *program, const void **out_image,
                                size_t *out_bytes);
tac_status_t program_get_global(tac_adapter_program_t *program, const char *name,
                                void **out_pointer, size_t *out_bytes);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_PROGRAM_H_
