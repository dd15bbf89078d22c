// Stands where the loader does, in front of the adapter that TACTUS_TEST_ADAPTER names. These tests
// are for what the public API hides: which driver calls a command costs, when it is handed back to
// the loader, and the raw counter.
#ifndef TACTUS_TESTS_STREAM_RIG_H_
#define TACTUS_TESTS_STREAM_RIG_H_

#include <tactus/adapter.h>

#include "harness.h"

#define REQUIRE_OK(call) \
  ((call) == TAC_OK ? (void)0 : (FAIL_CHECK("%s: %s", #call, rig_message), test_end()))

// The adapter's last failure, and all that it has logged.
extern char rig_message[4096];
extern char rig_log[4096];

// If set, it is called whenever the adapter is about to read the host's clock.
extern void (*rig_before_time)(void);

// Loads the adapter and shakes hands.
const tac_adapter_t *rig_load(void);

// The first device, open, with a lane and the suite's kernels from TACTUS_TEST_IMAGE.
typedef struct {
  const tac_adapter_t *adapter;
  tac_adapter_device_t *device;
  const tac_adapter_device_desc_t *const *descs;
  uint32_t device_count;
  bool is_cuda;
  tac_program_desc_t image;
  tac_adapter_program_t *program;
  void *context;  // the native one
  tac_adapter_lane_t *lane;
  void *stream;
  tac_adapter_kernel_t *empty;
} rig_t;

const rig_t *rig_get(void);

tac_adapter_event_t *rig_event(bool timed);
void *rig_allocate(tac_memory_kind_t kind, size_t bytes);
tac_adapter_command_t rig_launch_command(tac_adapter_kernel_t *kernel);
tac_adapter_command_t rig_copy_command(void *to, const void *from, size_t bytes);

tac_status_t rig_submit(const tac_adapter_command_t *command, uint32_t flags,
                        tac_adapter_event_t *signal);
void rig_wait(tac_adapter_event_t *event);
void rig_finish(void);
// Submits to the idle lane as the loader would, and waits.
void rig_run(const tac_adapter_command_t *command);
tac_adapter_clock_sample_t rig_sample(void);
tac_adapter_stamps_t rig_stamps(tac_adapter_event_t *event);

#endif  // TACTUS_TESTS_STREAM_RIG_H_
