// A short program that uses every command and most other calls, one call to a step.
#ifndef TACTUS_TESTS_SIM_WORKLOAD_H
#define TACTUS_TESTS_SIM_WORKLOAD_H

#include "rig.h"

typedef struct workload_step {
  const char *name;
  tac_status_t (*run)(void);  // may be run again if it fails
  bool reports;               // how earlier commands went, so that its failure is theirs
} workload_step;

// Lists the devices. False, with nothing to release, unless the backend has both.
bool workload_begin(void);
// The steps in order; NULL past the last. Each needs those before it, unless they only report.
const workload_step *workload_step_at(size_t index);
// After the last step, checks what the commands wrote.
void workload_check_results(void);
// After any step, releases all that was made and trims the devices. Returns the first failure.
tac_status_t workload_end(void);
// Trims both devices. Returns the first failure.
tac_status_t workload_trim(void);

#endif
