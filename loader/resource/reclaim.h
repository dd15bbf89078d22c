// Takes freed blocks back, and keeps the pools within their bounds. Hold no lock.
//
// Some drivers wait for every running kernel when they free memory, and stall all launches
// meanwhile. So a surplus goes back to those only while Tactus has no work on the device, and a
// worker watches for such a moment.
#ifndef TACTUS_LOADER_RESOURCE_RECLAIM_H_
#define TACTUS_LOADER_RESOURCE_RECLAIM_H_

#include "queue/work.h"
#include "resource/pool.h"

// The block must be out of the registry. None of these waits for work.

// It is pending until its tenure ends.
void reclaim_after(block_t *block, tenure_t tenure);
// Any earlier work of the platform may use it.
void reclaim_after_all_work(block_t *block);
// The same, for a caller that has waited for the block's device, and that may wait for the driver.
void reclaim_after_wait(block_t *block);

// Has the end of the work that pending blocks wait for noticed.
void reclaim_hasten(tac_device_t *device);
// Call when a pool may have come to have a surplus in another way.
void reclaim_surplus(tac_device_t *device);

// Waits for that work, as device_finish_ungated() does. `patience` is optional.
void reclaim_await(tac_device_t *device, const patience_t *patience);

// For when memory is out: waits so, and gives back all that the platform's pools do not use.
void reclaim_everything(tac_device_t *device);

#endif  // TACTUS_LOADER_RESOURCE_RECLAIM_H_
