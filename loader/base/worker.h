// All of the loader's threads: its copy of the pool that the host adapter uses too.
#ifndef TACTUS_LOADER_BASE_WORKER_H_
#define TACTUS_LOADER_BASE_WORKER_H_

#include <tactus/tactus.h>

#include "../../adapters/common/workers.h"

// Has a worker ready. Call it, or open a device, before the first job is posted.
tac_status_t worker_start(void);

#endif  // TACTUS_LOADER_BASE_WORKER_H_
