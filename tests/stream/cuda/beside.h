// For the cases in which the test, as a program would, uses the CUDA driver beside the adapter.
// Those whose suite does not start with sim_ also run on a real device.
#ifndef TACTUS_TESTS_STREAM_CUDA_BESIDE_H_
#define TACTUS_TESTS_STREAM_CUDA_BESIDE_H_

#include <cuda.h>

#include "../rig.h"

#define CU(call) REQUIRE_EQ(call, CUDA_SUCCESS)

enum { WORD_COUNT = 16 };

// The rig with the device's context current, one more kernel, and pinned words that are all 0.
typedef struct {
  const rig_t *rig;
  const tac_adapter_t *adapter;
  tac_adapter_device_t *device;
  tac_adapter_kernel_desc_t update;
  uint32_t *words;
} beside_t;

const beside_t *beside_begin(void);

static inline CUdeviceptr address(const void *pointer) {
  return (uintptr_t)pointer;
}

// Opens it once. `out_context` may be NULL.
tac_adapter_device_t *second_device(void **out_context);
bool is_simulated(void);
CUcontext current_context(void);
tac_adapter_kernel_desc_t kernel_named(const char *name);

// A launch of one work-item that makes `*word` into `*word * factor + addend`. It points into
// itself, and so is filled in place.
typedef struct {
  tac_adapter_command_t command;
  tac_arg_t args[3];
  uint32_t factor, addend;
} update_t;

const tac_adapter_command_t *update_command(update_t *update, void *word, uint32_t factor,
                                            uint32_t addend);

// A command of `kind` with nothing else filled in.
tac_adapter_command_t command_of(tac_command_kind_t kind);

// With TAC_LANE_WRAP `*stream` is wrapped; else it is the new lane's.
tac_adapter_lane_t *lane_of(tac_adapter_device_t *device, uint32_t flags, CUstream *stream);
// `wait` and `signal` may be NULL.
tac_status_t submit_to(tac_adapter_lane_t *lane, const tac_adapter_command_t *command,
                       tac_adapter_event_t *wait, tac_adapter_event_t *signal);

// Keeps the stream's later work from starting until streams_release(), or for two seconds on a real
// device.
void stream_block(CUstream stream);
void streams_release(void);

#endif  // TACTUS_TESTS_STREAM_CUDA_BESIDE_H_
