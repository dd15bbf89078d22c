// Stands where a vendor's driver would: it loads host programs (tactus/host_kernel.h) and runs
// their kernels on the calling thread.
#ifndef EXAMPLE_DRIVER_H
#define EXAMPLE_DRIVER_H

#include <tactus/adapter.h>
#include <tactus/host_kernel.h>

enum { DRIVER_MAX_GROUP_SIZE = 256, DRIVER_LOCAL_BYTES = 64 * 1024, DRIVER_ALIGNMENT = 128 };

typedef struct driver_module {
  int file;  // Open while loaded: dlopen would take another image of the same path for this one.
  char path[32];
  void *library;
  const tac_host_program_t *program;
} driver_module_t;

// Returns NULL, or else the cause of the failure. Unload the module either way.
const char *driver_load(const void *image, size_t bytes, driver_module_t *out_module);
void driver_unload(const driver_module_t *module);

// Returns once the kernel has ended, or false if there is no memory to run it in.
bool driver_launch(const tac_host_kernel_t *kernel, const tac_adapter_launch_t *launch);

#endif  // EXAMPLE_DRIVER_H
