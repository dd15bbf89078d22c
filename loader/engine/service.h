// The service looks after the lanes that have records with the driver. It retires finished ones,
// has clocks renewed, and polls closely while a job waits for one. It never waits for a device, and
// gives up its worker when there are none.
#ifndef TACTUS_LOADER_ENGINE_SERVICE_H_
#define TACTUS_LOADER_ENGINE_SERVICE_H_

#include <tactus/tactus.h>

// Call before a lane gets its first record, or a job is posted.
tac_status_t service_start(void);

// Returns once the service holds no reference that it took before the call.
void service_let_go(void);

#endif  // TACTUS_LOADER_ENGINE_SERVICE_H_
