// Programs. Level Zero has no separate compile step, so a compile-only program just keeps its
// input. SPIR-V inputs are linked into one module; native ones stay modules, linked dynamically.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_PROGRAM_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_PROGRAM_H_

#include "device.h"
#include "signature.h"

#define WIDE_OFFSETS_OPTION "-ze-opt-greater-than-4GB-buffer-required"

struct tac_adapter_program {
  tac_adapter_device_t *device;
  ze_module_handle_t *modules;
  uint32_t module_count;      // 0 while compile-only, or if it wraps no module.
  atomic_bool keeps_modules;  // They are wrapped, or a kernel of theirs could not be destroyed.
  struct source *source;      // NULL if it was linked or wrapped.
  signatures_t signatures;
  char *log;
  char *kernel_names;
  uint8_t *binary;  // Read on first need.
};

tac_status_t program_build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                           tac_adapter_program_desc_t *out_desc);
tac_status_t program_link(tac_adapter_device_t *device, uint32_t count,
                          tac_adapter_program_t *const *programs, const char *options,
                          tac_adapter_program_desc_t *out_desc);
tac_status_t program_wrap(tac_adapter_device_t *device, void *native,
                          tac_adapter_program_desc_t *out_desc);
void program_destroy(tac_adapter_program_t *program);
// One of its kernels could not be destroyed, so its modules must stay.
void program_keep_modules(tac_adapter_program_t *program);
tac_status_t program_get_binary(tac_adapter_program_t *program, const void **out_image,
                                size_t *out_bytes);
tac_status_t program_get_global(tac_adapter_program_t *program, const char *name,
                                void **out_pointer, size_t *out_bytes);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_PROGRAM_H_
