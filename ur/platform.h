// The backend's platforms and their devices: found on first use, and alive as long as the process.
#ifndef TACTUS_UR_PLATFORM_H_
#define TACTUS_UR_PLATFORM_H_

#include "api.h"

struct ur_platform_handle_t_ {
  handle_t handle;
  ur_platform_handle_t next;
  uint32_t device_count;  // at least 1, and with sub-devices
  ur_device_handle_t devices[];
};

// The first platform, or null.
ur_platform_handle_t platform_list(void);

// Waits for the work enqueued so far on the platform's devices.
ur_result_t platform_wait(ur_platform_handle_t platform);

#endif  // TACTUS_UR_PLATFORM_H_
