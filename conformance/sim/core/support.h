// Small things that the parts of the core share.
#ifndef TACTUS_SIM_SUPPORT_H
#define TACTUS_SIM_SUPPORT_H

#include "sim_driver.h"

#define NS_PER_SECOND 1000000000

// Defined by an executable that links tactus_sim_clock, and null otherwise.
SIM_API void sim_clock_skip(uint64_t duration_ns) __attribute__((weak));

#endif
