// Lets the work on CPU devices end before the process does.
//
// Such work runs on threads of the process, whose exit handlers take away what it uses: PoCL
// crashes if it is compiling a kernel while LLVM's objects are destroyed. So exit() first waits for
// it, for two seconds at most; and without a limit for the roster's vital commands, which would
// hang the driver's own exit.
#ifndef TACTUS_ADAPTERS_OPENCL_EXIT_H_
#define TACTUS_ADAPTERS_OPENCL_EXIT_H_

#include "driver.h"

// Call it with each lane of a CPU device.
void ocl_exit_arm(void);

// Once exit() has done that waiting, no vital command may be added. So from then on this waits for
// an event, which has been flushed, before the driver is asked to. Until then it does nothing.
void ocl_exit_await_if_late(cl_event event);

#endif  // TACTUS_ADAPTERS_OPENCL_EXIT_H_
