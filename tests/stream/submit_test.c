// What a submission costs in driver calls, and when it is handed back. On the simulated driver.
#include "rig.h"
#include "sim.h"

// Checks how many events a submission records, and how many it has its stream wait for.
static void check_calls(tac_command_kind_t kind, tac_adapter_event_t *signal,
                        tac_submit_time_t strategy, uint64_t records, uint64_t waits) {
  tac_adapter_command_t command = rig_launch_command(rig_get()->empty);
  command.kind = kind;
  const tac_adapter_submit_t submit = {
      .struct_size = sizeof submit, .command = &command, .submit_time = strategy, .signal = signal};
  const uint64_t calls_before = sim_thread_call_count();
  const uint64_t records_before = sim_call_count("cuEventRecord");
  const uint64_t waits_before = sim_call_count("cuStreamWaitEvent");
  REQUIRE_OK(rig_get()->adapter->submit(rig_get()->lane, &submit));
  CHECK_EQ(sim_call_count("cuEventRecord") - records_before, records);
  CHECK_EQ(sim_call_count("cuStreamWaitEvent") - waits_before, waits);
  // This thread has no context: three calls find that out, set one and take it away again. One
  // more looks for a reset.
  if (rig_get()->is_cuda && strategy == TAC_SUBMIT_TIME_HOST_CLOCK) {
    CHECK_EQ(sim_thread_call_count() - calls_before, 4 + records + (kind == TAC_COMMAND_LAUNCH));
  }
  rig_finish();
}

TEST_CASE(sim_submit, makes_no_call_beyond_those_needed) {
  tac_adapter_event_t *plain = rig_event(false);
  tac_adapter_event_t *timed = rig_event(true);
  check_calls(TAC_COMMAND_LAUNCH, NULL, TAC_SUBMIT_TIME_HOST_CLOCK, 0, 0);
  check_calls(TAC_COMMAND_LAUNCH, plain, TAC_SUBMIT_TIME_HOST_CLOCK, 1, 0);
  check_calls(TAC_COMMAND_LAUNCH, timed, TAC_SUBMIT_TIME_HOST_CLOCK, 2, 0);
  check_calls(TAC_COMMAND_MARKER, timed, TAC_SUBMIT_TIME_HOST_CLOCK, 1, 0);
  check_calls(TAC_COMMAND_LAUNCH, timed, TAC_SUBMIT_TIME_EVENT_DEPENDENCY, 3, 1);
  check_calls(TAC_COMMAND_LAUNCH, timed, TAC_SUBMIT_TIME_SECONDARY_STREAM, 3, 0);
  rig_get()->adapter->event_destroy(plain);
  rig_get()->adapter->event_destroy(timed);
}

TEST_CASE(sim_submit, hands_back_what_would_wait) {
  static char pageable[1 << 17];
  char *device = rig_allocate(TAC_MEMORY_DEVICE, sizeof pageable);
  char *pinned = rig_allocate(TAC_MEMORY_HOST, 64);
  const tac_adapter_command_t small_upload = rig_copy_command(device, pageable, 32);
  const tac_adapter_command_t waiting[] = {
      small_upload, rig_copy_command(device, pageable, sizeof pageable),
      rig_copy_command(pageable, device, 32), rig_copy_command(pinned, pinned + 32, 32)};
  const tac_adapter_command_t pinned_upload = rig_copy_command(device, pinned, 32);
  const uint64_t blocking_before = sim_thread_blocking_count();

  CHECK_EQ(rig_submit(&waiting[1], 0, NULL), TAC_NOT_READY);
  CHECK_EQ(rig_submit(&small_upload, 0, NULL), rig_get()->is_cuda ? TAC_OK : TAC_NOT_READY);
  const tac_adapter_command_t past_staging = rig_copy_command(device, pageable, (64 << 10) + 1);
  rig_finish();
  CHECK_EQ(rig_submit(&past_staging, 0, NULL), TAC_NOT_READY);
  sim_device_hold(sim_device_get("cuda", 0), true);
  CHECK_EQ(rig_submit(&pinned_upload, 0, NULL), TAC_OK);
  for (size_t i = 0; i < 4; i++) CHECK_EQ(rig_submit(&waiting[i], 0, NULL), TAC_NOT_READY);
  sim_device_hold(sim_device_get("cuda", 0), false);
  CHECK_EQ(sim_thread_blocking_count(), blocking_before);

  rig_finish();
  REQUIRE_OK(rig_get()->adapter->memory_free(rig_get()->device, TAC_MEMORY_DEVICE, device));
  REQUIRE_OK(rig_get()->adapter->memory_free(rig_get()->device, TAC_MEMORY_HOST, pinned));
  CHECK_EQ(sim_misuse_count(), 0);
}

TEST_CASE(sim_submit, an_event_takes_all_its_native_ones_with_it) {
  const tac_adapter_command_t command = rig_launch_command(rig_get()->empty);
  const uint64_t events_before = sim_object_live_count(SIM_OBJECT_EVENT);
  const tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                       .command = &command,
                                       .submit_time = TAC_SUBMIT_TIME_SECONDARY_STREAM,
                                       .signal = rig_event(true)};
  REQUIRE_OK(rig_get()->adapter->submit(rig_get()->lane, &submit));
  rig_finish();
  rig_get()->adapter->event_destroy(submit.signal);
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_EVENT), events_before);
}

TEST_CASE(sim_submit, a_download_looks_its_memory_up_once_and_records_no_event) {
  char *device = rig_allocate(TAC_MEMORY_DEVICE, 4);
  char found[4] = "";
  tac_adapter_command_t command = rig_copy_command(device, "abc", 4);
  rig_run(&command);
  command = rig_copy_command(found, device, 4);
  command.as.copy.source_kind = TAC_MEMORY_DEVICE;
  tac_adapter_event_t *event = rig_event(false);
  const uint64_t records_before = sim_call_count("cuEventRecord");
  const uint64_t lookups_before = sim_call_count("cuPointerGetAttributes");
  const uint64_t waits_before = sim_call_count("cuStreamSynchronize");
  CHECK_EQ(rig_submit(&command, 0, event), TAC_NOT_READY);
  REQUIRE_OK(rig_submit(&command, TAC_SUBMIT_MAY_BLOCK, event));
  CHECK_EQ(rig_get()->adapter->event_query(event), TAC_OK);
  CHECK_STR_EQ(found, "abc");
  CHECK_EQ(sim_call_count("cuEventRecord"), records_before);
  CHECK_EQ(sim_call_count("cuStreamSynchronize"), waits_before + 1);
  if (rig_get()->is_cuda) CHECK_EQ(sim_call_count("cuPointerGetAttributes"), lookups_before + 1);

  // The event's next command is pending as any other.
  command = rig_launch_command(rig_get()->empty);
  sim_device_hold(sim_device_get("cuda", 0), true);
  REQUIRE_OK(rig_submit(&command, 0, event));
  CHECK_EQ(rig_get()->adapter->event_query(event), TAC_NOT_READY);
  sim_device_hold(sim_device_get("cuda", 0), false);
  rig_wait(event);
  rig_get()->adapter->event_destroy(event);
  REQUIRE_OK(rig_get()->adapter->memory_free(rig_get()->device, TAC_MEMORY_DEVICE, device));
}
