// What runs in place of GPU code.
#ifndef TACTUS_SIM_HSA_KERNELS_H
#define TACTUS_SIM_HSA_KERNELS_H

#include <tactus/host_kernel.h>

#include <functional>
#include <string>

#include "base.h"

using Dispatch = hsa_kernel_dispatch_packet_t;
using Kernel = std::function<void(const Dispatch &)>;

// One of the kernels with which HIP itself copies and fills, or an empty one (blit.cpp).
Kernel blit_kernel(const std::string &name);
// Runs a host kernel on the arguments that HIP has packed (work_groups.cpp).
void run_on_host(const tac_host_kernel_t &kernel, const Dispatch &packet);
// The kernel whose descriptor is at that address (executables.cpp).
Kernel loaded_kernel(uint64_t descriptor);

#endif  // TACTUS_SIM_HSA_KERNELS_H
