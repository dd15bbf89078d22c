// Runs a host kernel for a simulated driver. Each driver compiles its own copy, beside its runner.
#ifndef TACTUS_SIM_LAUNCH_H
#define TACTUS_SIM_LAUNCH_H

#include "host_module.h"
#include "sim_driver.h"

// Runs all groups, from a command of `device`, which is lost if they cannot run. Those of a
// cooperative launch may wait for each other, so each has a thread.
void sim_run_launch(sim_device *device, const tac_host_launch *range, bool cooperative);

#endif
