// What the cases on the simulated driver share.
#ifndef TACTUS_TESTS_LEVEL_ZERO_SIMULATED_H_
#define TACTUS_TESTS_LEVEL_ZERO_SIMULATED_H_

#include "sim.h"
#include "support.h"

// Whether the driver is like a current one, and whether the loader also lets its flags through.
bool driver_is_current(void);
bool lists_run_in_order(void);

// Also checks that the driver has seen no misuse but those that cases have asked for.
void finish(tac_queue_t *queue);
void expect_misuses(uint64_t count);

// The device starts nothing until it is let go, or the case ends.
void hold_device(unsigned index);
void let_device_go(unsigned index);

// SPIR-V that stands for the host object at `path`.
tac_program_desc_t spirv_of(const char *path, uint32_t flags);
// On the first device.
tac_program_t *build(tac_program_desc_t desc);

#endif  // TACTUS_TESTS_LEVEL_ZERO_SIMULATED_H_
