// Programs and their kernels.
//
// A kernel belongs to its program, and a reference to it is also one to the program. The program is
// destroyed after the device's work that precedes its last release, so a launch counts no
// reference.
#ifndef TACTUS_LOADER_RESOURCE_PROGRAM_H_
#define TACTUS_LOADER_RESOURCE_PROGRAM_H_

#include "base/tree.h"
#include "command/kernel.h"

struct tac_program {
  handle_t handle;
  tac_device_t *device;
  tac_adapter_program_desc_t desc;
  uint32_t flags;
  bool is_wrapped;
  char *options;
  void *image;  // NULL if it was linked or wrapped.
  size_t image_bytes;
  job_t clean_up;

  pthread_mutex_t lock;  // Guards the rest.
  tree_t kernels;
  const void *binary;
  size_t binary_bytes;
};

// A kernel in its program's tree, by its interned name. A wrapped one is never found again.
typedef struct {
  tac_kernel_t kernel;
  tree_node_t node;
} listed_kernel_t;

// As tac_program_wrap, but `native` is null where the driver does not tell a kernel's program.
tac_status_t program_wrap(tac_device_t *device, void *native, tac_program_t **out_program);

// Destroys the released programs whose work has ended. The driver may wait for running kernels.
void program_destroy_unused(tac_device_t *device);

// Checks the handle, and that the program can have kernels and globals.
tac_status_t program_check_linked(const tac_program_t *program);

#endif  // TACTUS_LOADER_RESOURCE_PROGRAM_H_
