// What each command waits for, and what it must not wait for.
#include <string.h>
#include <unistd.h>

#include "beside.h"
#include "sim.h"

TEST_CASE(order, every_kind_of_command_waits_for_another_lane) {
  const beside_t *self = beside_begin();
  char *shared = rig_allocate(TAC_MEMORY_SHARED, 64);
  char *device = rig_allocate(TAC_MEMORY_DEVICE, 64);
  tac_adapter_command_t commands[] = {command_of(TAC_COMMAND_PREFETCH),
                                      command_of(TAC_COMMAND_FILL), command_of(TAC_COMMAND_MARKER),
                                      rig_launch_command(self->rig->empty),
                                      rig_copy_command(device, self->words, 4)};
  commands[0].as.prefetch = (tac_adapter_prefetch_t){shared, 64};
  commands[1].as.fill = (tac_adapter_fill_t){device, "x", 1, 64, 1, 64, TAC_MEMORY_DEVICE, 0};
  const tac_adapter_command_t staged = rig_copy_command(device, "pageable", 4);
  CUstream stream;
  tac_adapter_lane_t *other = lane_of(self->device, 0, &stream);
  tac_adapter_event_t *awaited = rig_event(false);
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
    stream_block(stream);
    REQUIRE_OK(submit_to(other, &commands[2], NULL, awaited));
    // The driver would read its source at once.
    CHECK_EQ(submit_to(self->rig->lane, &staged, awaited, NULL), TAC_NOT_READY);
    const uint64_t waits_before = sim_call_count("cuStreamWaitEvent");
    REQUIRE_OK(submit_to(self->rig->lane, &commands[i], awaited, NULL));
    if (is_simulated()) CHECK_EQ(sim_call_count("cuStreamWaitEvent"), waits_before + 1);
    CHECK_EQ(self->adapter->lane_query(self->rig->lane), TAC_NOT_READY);
    streams_release();
    rig_finish();
  }
  self->adapter->event_destroy(awaited);
  self->adapter->lane_destroy(other);
  REQUIRE_OK(self->adapter->memory_free(self->device, TAC_MEMORY_SHARED, shared));
  REQUIRE_OK(self->adapter->memory_free(self->device, TAC_MEMORY_DEVICE, device));
}

// Nothing else shows which stream it went to, since it has no result.
TEST_CASE(sim_order, a_prefetch_is_work_of_its_own_lane) {
  const beside_t *self = beside_begin();
  tac_adapter_command_t prefetch = command_of(TAC_COMMAND_PREFETCH);
  char *shared = rig_allocate(TAC_MEMORY_SHARED, 64);
  prefetch.as.prefetch = (tac_adapter_prefetch_t){shared, 64};
  rig_finish();
  sim_device_hold(sim_device_get("cuda", 0), true);
  CHECK_EQ(rig_submit(&prefetch, 0, NULL), TAC_OK);
  CHECK_EQ(self->adapter->lane_query(self->rig->lane), TAC_NOT_READY);
  sim_device_hold(sim_device_get("cuda", 0), false);
  rig_finish();
  REQUIRE_OK(self->adapter->memory_free(self->device, TAC_MEMORY_SHARED, shared));
}

TEST_CASE(sim_order, neither_the_clock_nor_a_submit_time_waits_for_the_default_stream) {
  const beside_t *self = beside_begin();
  const tac_adapter_command_t marker = command_of(TAC_COMMAND_MARKER);
  const tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                       .command = &marker,
                                       .submit_time = TAC_SUBMIT_TIME_EVENT_DEPENDENCY,
                                       .signal = rig_event(true)};
  rig_sample();
  stream_block(NULL);
  rig_sample();
  REQUIRE_OK(self->adapter->submit(self->rig->lane, &submit));
  CHECK_EQ(self->adapter->event_query(submit.signal), TAC_OK);
  streams_release();
  CU(cuCtxSynchronize());
  self->adapter->event_destroy(submit.signal);
}

TEST_CASE(order, a_free_of_device_memory_waits_for_no_other_work) {
  const beside_t *self = beside_begin();
  void *memory = rig_allocate(TAC_MEMORY_DEVICE, 64 << 20);
  uint64_t before = 0;
  uint64_t after = 0;
  stream_block(self->rig->stream);
  REQUIRE_OK(self->adapter->device_get_free_memory(self->device, &before));
  REQUIRE_OK(self->adapter->memory_free(self->device, TAC_MEMORY_DEVICE, memory));
  REQUIRE_OK(self->adapter->device_get_free_memory(self->device, &after));
  CHECK_LT(before, after);
  CHECK_EQ(self->adapter->lane_query(self->rig->lane), TAC_NOT_READY);
  streams_release();
  rig_finish();
}

TEST_CASE(sim_order, a_wait_for_work_that_may_print_shows_its_output) {
  const beside_t *self = beside_begin();
  const tac_adapter_command_t marker = command_of(TAC_COMMAND_MARKER);
  tac_adapter_lane_t *lane = lane_of(self->device, 0, &(CUstream){NULL});
  tac_adapter_event_t *wrapped;
  CUevent native;
  CU(cuEventCreate(&native, CU_EVENT_DISABLE_TIMING));
  REQUIRE_OK(self->adapter->event_wrap(self->device, native, &wrapped));
  REQUIRE_OK(submit_to(lane, &marker, wrapped, NULL));
  sim_device_print(sim_device_get("cuda", 0));
  CHECK_EQ(self->adapter->lane_query(lane), TAC_OK);
  CHECK(!sim_device_has_unshown_output(sim_device_get("cuda", 0)));
  self->adapter->event_destroy(wrapped);
  self->adapter->lane_destroy(lane);
  CU(cuEventDestroy(native));
}

static void write_late(void *byte) {
  usleep(5000);
  *(char *)byte = '!';
}

TEST_CASE(order, a_fill_by_the_host_follows_the_stream) {
  const beside_t *self = beside_begin();
  char pageable[4];
  tac_adapter_command_t fill = command_of(TAC_COMMAND_FILL);
  fill.as.fill = (tac_adapter_fill_t){pageable, "x", 1, 4, 1, 4, TAC_MEMORY_UNKNOWN, 0};
  CU(cuLaunchHostFunc(self->rig->stream, write_late, pageable));
  REQUIRE_OK(rig_submit(&fill, TAC_SUBMIT_MAY_BLOCK, NULL));
  rig_finish();
  CHECK_EQ(pageable[0], 'x');
}

TEST_CASE(order, a_long_pattern_in_pinned_memory_is_read_within_the_call) {
  enum { PATTERN_BYTES = 33 };
  const beside_t *self = beside_begin();
  char *device = rig_allocate(TAC_MEMORY_DEVICE, PATTERN_BYTES);
  char *pattern = memset(self->words, 'x', PATTERN_BYTES);
  char found = 0;
  tac_adapter_command_t command = command_of(TAC_COMMAND_FILL);
  command.as.fill = (tac_adapter_fill_t){device, pattern,       PATTERN_BYTES,     PATTERN_BYTES,
                                         1,      PATTERN_BYTES, TAC_MEMORY_DEVICE, 0};
  CU(cuLaunchHostFunc(self->rig->stream, write_late, &found));
  REQUIRE_OK(rig_submit(&command, TAC_SUBMIT_MAY_BLOCK, NULL));
  pattern[0] = '?';
  rig_finish();
  command = rig_copy_command(&found, device, 1);
  rig_run(&command);
  CHECK_EQ(found, 'x');
  REQUIRE_OK(self->adapter->memory_free(self->device, TAC_MEMORY_DEVICE, device));
}
