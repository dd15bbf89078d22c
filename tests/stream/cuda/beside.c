#include "beside.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

tac_adapter_kernel_desc_t kernel_named(const char *name) {
  tac_adapter_kernel_desc_t desc = {.struct_size = sizeof desc};
  REQUIRE_OK(rig_get()->adapter->kernel_create(rig_get()->program, name, NULL, &desc));
  return desc;
}

static beside_t beside;

const beside_t *beside_begin(void) {
  if (!beside.rig) {
    const rig_t *rig = rig_get();
    beside = (beside_t){.rig = rig,
                        .adapter = rig->adapter,
                        .device = rig->device,
                        .update = kernel_named("update"),
                        .words = rig_allocate(TAC_MEMORY_HOST, WORD_COUNT * sizeof(uint32_t))};
  }
  CU(cuCtxSetCurrent(beside.rig->context));
  memset(beside.words, 0, WORD_COUNT * sizeof(uint32_t));
  return &beside;
}

tac_adapter_device_t *second_device(void **out_context) {
  static tac_native_device_t native = {.struct_size = sizeof native};
  tac_adapter_device_t *device = beside.rig->descs[1]->device;
  if (!native.context) REQUIRE_OK(beside.adapter->device_open(device, &native));
  if (out_context) *out_context = native.context;
  return device;
}

bool is_simulated(void) {
  return rig_get()->image.format != TAC_IMAGE_PTX;
}

CUcontext current_context(void) {
  CUcontext context = NULL;
  CU(cuCtxGetCurrent(&context));
  return context;
}

const tac_adapter_command_t *update_command(update_t *update, void *word, uint32_t factor,
                                            uint32_t addend) {
  *update = (update_t){rig_launch_command(beside.update.kernel),
                       {{TAC_ARG_POINTER, 0, word},
                        {TAC_ARG_VALUE, sizeof factor, &update->factor},
                        {TAC_ARG_VALUE, sizeof addend, &update->addend}},
                       factor,
                       addend};
  update->command.as.launch.args = update->args;
  update->command.as.launch.arg_count = 3;
  return &update->command;
}

tac_adapter_command_t command_of(tac_command_kind_t kind) {
  return (tac_adapter_command_t){.struct_size = sizeof(tac_adapter_command_t), .kind = kind};
}

tac_adapter_lane_t *lane_of(tac_adapter_device_t *device, uint32_t flags, CUstream *stream) {
  const tac_adapter_lane_desc_t desc = {
      .struct_size = sizeof desc, .flags = flags, .native = flags ? *stream : NULL};
  tac_adapter_lane_t *lane;
  void *native;
  REQUIRE_OK(beside.adapter->lane_create(device, &desc, &lane, &native));
  *stream = native;
  return lane;
}

tac_status_t submit_to(tac_adapter_lane_t *lane, const tac_adapter_command_t *command,
                       tac_adapter_event_t *wait, tac_adapter_event_t *signal) {
  const tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                       .command = command,
                                       .waits = &wait,
                                       .wait_count = wait != NULL,
                                       .submit_time = TAC_SUBMIT_TIME_HOST_CLOCK,
                                       .signal = signal};
  return beside.adapter->submit(lane, &submit);
}

static _Atomic uintptr_t release_count;

static void await_release(void *count_before) {
  const int naps = is_simulated() ? 60000 : 2000;
  for (int i = 0; i < naps && release_count == (uintptr_t)count_before; i++) usleep(1000);
}

void stream_block(CUstream stream) {
  CU(cuLaunchHostFunc(stream, await_release, (void *)(uintptr_t)release_count));
}

void streams_release(void) {
  release_count++;
}
