// The module's thread, which renews the calibrations and reports the work of others while CUDA is
// in use, and ends when it is not.
#ifndef TACTUS_TOOLS_CUPTI_KEEPER_H_
#define TACTUS_TOOLS_CUPTI_KEEPER_H_

#include "device/exact_module.h"

void keeper_init(void);

// Says that work has been submitted. Quick, and fit to be called inside a driver call.
void keeper_nudge(void);

typedef struct {
  exact_state_t (*fetch)(exact_ticket_t *ticket, uint32_t index, uint64_t observed_ns);
  exact_ticket_t *ticket;
  uint32_t index;
  uint64_t observed_ns;
} keeper_errand_t;

// Has it make that call soon, unless it has too many to make.
void keeper_send(keeper_errand_t errand);

// Waits for it to end its round, which is the last.
void keeper_stop(void);

#endif  // TACTUS_TOOLS_CUPTI_KEEPER_H_
