// Programs and their kernels.
//
// A kernel belongs to its program, and a reference to it is also one to the program. The program is
// destroyed after the device's work that precedes its last release, so a launch counts no
// reference.
#ifndef TACTUS_LOADER_RESOURCE_PROGRAM_H_
#define TACTUS_LOADER_RESOURCE_PROGRAM_H_

#include "command/kernel.h"

struct tac_program {
  handle_t handle;
  tac_device_t *device;
  tac_adapter_program_desc_t desc;
  uint32_t flags;
  char *options;
  void *image;  // NULL if it was linked or wrapped.
  size_t image_bytes;
  job_t clean_up;

  pthread_mutex_t lock;  // Guards the rest.
  tac_kernel_t *kernels;
  const void *binary;
  size_t binary_bytes;
};

// Checks the handle, and that the program can have kernels and globals.
tac_status_t program_check_linked(const tac_program_t *program);

#endif  // TACTUS_LOADER_RESOURCE_PROGRAM_H_
