// A kernel, as a launch sees it. resource/kernel.c makes it.
#ifndef TACTUS_LOADER_COMMAND_KERNEL_H_
#define TACTUS_LOADER_COMMAND_KERNEL_H_

#include "command/command.h"
#include "device/device.h"

struct tac_kernel {
  handle_t handle;
  tac_device_t *device;
  launch_limits_t limits;
  tac_adapter_kernel_desc_t desc;
  tac_kernel_info_t info;        // Its name is interned: one pointer for equal names, never freed.
  _Atomic uint64_t last_choice;  // launch.c: a global size, above the local size chosen for it.
  bool is_foreign;  // It or its program is wrapped, so the caller may unload its code at any time.
  struct {          // engine/chain_shape.c and chain.c
    // The local size that a driver has taken: 0 for none, and UINT64_MAX for several.
    _Atomic uint64_t proven_group;
    atomic_bool was_chained;
  } batching;
  tac_kernel_t *next;
};

#endif  // TACTUS_LOADER_COMMAND_KERNEL_H_
