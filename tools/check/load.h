// Other processes that keep a device busy.
#ifndef TACTUS_TOOLS_CHECK_LOAD_H_
#define TACTUS_TOOLS_CHECK_LOAD_H_

#include <stdint.h>

#include "process.h"

enum { LOAD_MAX_PROCESSES = 64 };

// Starts as zeros.
typedef struct {
  uint32_t count;
  child_t children[LOAD_MAX_PROCESSES];
} load_t;

// Returns once each process has run a kernel. Call load_stop() even if this fails.
bool load_start(load_t *load, const char *device_id, uint32_t count);

// Fails if a process did not last.
bool load_stop(load_t *load);

#endif  // TACTUS_TOOLS_CHECK_LOAD_H_
