// What the cases of this folder share.
#ifndef TACTUS_TESTS_LEVEL_ZERO_SUPPORT_H_
#define TACTUS_TESTS_LEVEL_ZERO_SUPPORT_H_

#include <level_zero/ze_api.h>

#include "fixture.h"

#define REQUIRE_ZE(call) REQUIRE_EQ(call, ZE_RESULT_SUCCESS)

// "0", or "0.1" for a sub-device.
tac_device_t *device_number(const char *number);
tac_native_device_t native_of(tac_device_t *device);

// An immediate list of the program's own, which runs kernels. The caller destroys it.
ze_command_list_handle_t make_native_list(tac_device_t *device);

// For a kernel of the case.
tac_kernel_t *kernel_of(tac_program_t *program, const char *name);

// Finishes and releases a queue that is not the case's.
void retire_queue(tac_queue_t *queue);

#endif  // TACTUS_TESTS_LEVEL_ZERO_SUPPORT_H_
