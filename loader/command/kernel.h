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
  tac_kernel_info_t info;  // Its name is interned: one pointer for equal names, never freed.
  bool is_wrapped;
  tac_kernel_t *next;
};

#endif  // TACTUS_LOADER_COMMAND_KERNEL_H_
