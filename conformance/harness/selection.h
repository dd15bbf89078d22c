// The devices that tactus-cts runs on, and those that it was asked for in vain.
#ifndef TACTUS_CONFORMANCE_HARNESS_SELECTION_H_
#define TACTUS_CONFORMANCE_HARNESS_SELECTION_H_

#include "tactus/tactus.h"

enum { SELECTION_CAPACITY = 256 };

typedef struct {
  tac_device_t *devices[SELECTION_CAPACITY];
  uint32_t count;
  char missing[4096];  // Each term of the selector that matches no device, and why; or "".
} selection_t;

// Follows the selector in the environment. `selection` starts as zeros.
tac_status_t selection_read(selection_t *selection);

#endif  // TACTUS_CONFORMANCE_HARNESS_SELECTION_H_
