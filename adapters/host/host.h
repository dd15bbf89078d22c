// The host adapter runs everything on CPU threads. It is the smallest complete adapter:
//
//   adapter.c   the handshake, the table and the one device
//   memory.c    allocations and virtual memory
//   program.c   programs and kernels, which are shared objects and their functions
//   task.c      a command, copied so that it can run later
//   lane.c      lanes and events, and how workers serve them
#ifndef TACTUS_HOST_HOST_H
#define TACTUS_HOST_HOST_H

#include "support.h"

// The local memory that one work-group can ask for.
#define HOST_LOCAL_BYTES (256U * 1024)

struct tac_adapter_device {
  uint32_t cores;  // How many threads share one launch.
};

#endif  // TACTUS_HOST_HOST_H
