// Native commands, the thread's context, and what the program made with the driver itself.
#include <stdlib.h>

#include "beside.h"

static tac_status_t set_first_word(const tac_native_target_t *target, void *words) {
  CHECK_EQ(target->struct_size, sizeof *target);
  CHECK(current_context() == rig_get()->context && !target->graph);
  CHECK_EQ(cuMemsetD32Async(address(words), 5, 1, target->queue), CUDA_SUCCESS);
  return TAC_OK;
}

static tac_adapter_command_t native_command(tac_native_function_t function, void *user_data) {
  tac_adapter_command_t command = command_of(TAC_COMMAND_NATIVE);
  command.as.native = (tac_adapter_native_t){.function = function, .user_data = user_data};
  return command;
}

TEST_CASE(native, work_runs_between_the_waits_and_the_signal) {
  const beside_t *self = beside_begin();
  CUstream other_stream;
  tac_adapter_lane_t *other = lane_of(self->device, 0, &other_stream);
  tac_adapter_event_t *before = rig_event(false);
  tac_adapter_event_t *done = rig_event(true);
  const tac_adapter_command_t native = native_command(set_first_word, self->words);
  update_t update;
  stream_block(other_stream);
  CU(cuCtxSetCurrent(NULL));
  REQUIRE_OK(submit_to(other, update_command(&update, self->words, 0, 100), NULL, before));
  REQUIRE_OK(submit_to(self->rig->lane, &native, before, done));
  REQUIRE_OK(rig_submit(update_command(&update, self->words, 2, 1), 0, NULL));
  CHECK(current_context() == NULL);
  CHECK_EQ(self->adapter->event_query(done), TAC_NOT_READY);
  CHECK_EQ(self->adapter->lane_query(self->rig->lane), TAC_NOT_READY);
  streams_release();
  rig_finish();
  CHECK_EQ(self->words[0], 11);
  rig_sample();
  const tac_adapter_stamps_t stamps = rig_stamps(done);
  CHECK_LT(stamps.start_ticks, stamps.end_ticks);
  self->adapter->event_destroy(before);
  self->adapter->event_destroy(done);
  self->adapter->lane_destroy(other);
}

static tac_status_t drop_context(const tac_native_target_t *target, void *status) {
  (void)target;
  CHECK_EQ(cuCtxSetCurrent(NULL), CUDA_SUCCESS);
  return *(tac_status_t *)status;
}

TEST_CASE(native, a_function_may_change_the_context_and_fail) {
  const beside_t *self = beside_begin();
  tac_status_t status = TAC_OK;
  const tac_adapter_command_t native = native_command(drop_context, &status);
  tac_adapter_event_t *done = rig_event(false);
  REQUIRE_OK(rig_submit(&native, 0, done));
  CHECK(current_context() == self->rig->context);
  rig_wait(done);
  status = TAC_ERROR_LIMIT;
  CHECK_EQ(rig_submit(&native, 0, done), TAC_ERROR_LIMIT);
  CHECK(current_context() == self->rig->context);
  self->adapter->event_destroy(done);
}

TEST_CASE(sim_native, a_device_is_made_current_always_or_only_where_none_is) {
  const beside_t *self = beside_begin();
  void *context;
  tac_adapter_device_t *second = second_device(&context);
  REQUIRE_OK(self->adapter->device_make_current(second, TAC_CURRENT_IF_NONE));
  CHECK(current_context() == self->rig->context);
  REQUIRE_OK(self->adapter->device_make_current(second, 0));
  CHECK(current_context() == context);
  CU(cuCtxSetCurrent(NULL));
  REQUIRE_OK(self->adapter->device_make_current(self->device, TAC_CURRENT_IF_NONE));
  CHECK(current_context() == self->rig->context);
}

TEST_CASE(native, a_bare_function_becomes_a_kernel) {
  const beside_t *self = beside_begin();
  CUmodule module;
  CUfunction function;
  CU(cuModuleLoadData(&module, self->rig->image.image));
  CU(cuModuleGetFunction(&function, module, "update"));
  char *name = NULL;
  void *native_program = NULL;
  REQUIRE_OK(self->adapter->kernel_identify(self->device, function, &name, &native_program));
  CHECK_STR_EQ(name, "update");
  CHECK(native_program == module);

  // Also as for a driver that tells no module.
  void *const programs[] = {module, NULL};
  for (uint32_t i = 0; i < 2; i++) {
    tac_adapter_program_desc_t program = {.struct_size = sizeof program};
    tac_adapter_kernel_desc_t kernel = {.struct_size = sizeof kernel};
    REQUIRE_OK(self->adapter->program_wrap(self->device, programs[i], &program));
    REQUIRE_OK(self->adapter->kernel_create(program.program, name, function, &kernel));
    update_t update;
    update_command(&update, self->words, 1, 1);
    update.command.as.launch.kernel = kernel.kernel;
    rig_run(&update.command);
    CHECK_EQ(self->words[0], i + 1);
    self->adapter->kernel_destroy(kernel.kernel);
    self->adapter->program_destroy(program.program);
  }
  free(name);
  CU(cuModuleUnload(module));
}

TEST_CASE(native, a_wrapped_default_stream_keeps_its_order_with_blocking_streams) {
  const beside_t *self = beside_begin();
  CUstream blocking;
  CU(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  tac_adapter_lane_t *lane = lane_of(self->device, TAC_LANE_WRAP, &(CUstream){NULL});
  stream_block(blocking);
  CU(cuMemsetD32Async(address(self->words), 3, 1, blocking));
  update_t update;
  REQUIRE_OK(submit_to(lane, update_command(&update, self->words, 2, 1), NULL, NULL));
  CHECK_EQ(self->adapter->lane_query(lane), TAC_NOT_READY);
  // A lane of the adapter's own is none of those streams.
  rig_run(update_command(&update, &self->words[1], 0, 1));
  CHECK_EQ(self->words[0], 0);
  streams_release();
  CU(cuStreamSynchronize(NULL));
  CHECK_EQ(self->words[0], 7);
  self->adapter->lane_destroy(lane);
  CU(cuStreamDestroy(blocking));
}

TEST_CASE(native, a_launch_that_only_the_driver_refuses_names_its_cause) {
  const beside_t *self = beside_begin();
  update_t update;
  update_command(&update, self->words, 1, 1);
  update.command.as.launch.flags = TAC_LAUNCH_COOPERATIVE;
  update.command.as.launch.global_size[0] = 1 << 20;
  CHECK_EQ(rig_submit(&update.command, 0, NULL), TAC_ERROR_INVALID_LAUNCH);
  CHECK_STR_CONTAINS(rig_message, "must all fit on the device at once");

  update_command(&update, self->words, 1, 1);
  update.command.as.launch.kernel = kernel_named("fixed_size").kernel;
  update.command.as.launch.arg_count = 1;
  update.command.as.launch.global_size[0] = update.command.as.launch.local_size[0] = 1024;
  CHECK_EQ(rig_submit(&update.command, 0, NULL), TAC_ERROR_INVALID_LAUNCH);
  CHECK_STR_CONTAINS(rig_message, "compiled for another work-group size");
  self->adapter->kernel_destroy(update.command.as.launch.kernel);
}
