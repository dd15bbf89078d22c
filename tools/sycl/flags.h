// `tactus sycl-flags`: the options with which icpx compiles for this machine's GPUs.
#ifndef TACTUS_TOOLS_SYCL_FLAGS_H_
#define TACTUS_TOOLS_SYCL_FLAGS_H_

#include "options.h"

extern const command_t sycl_flags_command;

#endif  // TACTUS_TOOLS_SYCL_FLAGS_H_
