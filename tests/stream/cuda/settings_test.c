// What the adapter tells the driver and reads from it, as the driver itself then reports it.
#include "beside.h"
#include "sim.h"

static int attribute(CUdevice_attribute name) {
  int value = 0;
  CU(cuDeviceGetAttribute(&value, name, 0));
  return value;
}

TEST_CASE(settings, limits_and_free_memory_are_the_drivers) {
  const beside_t *self = beside_begin();
  const tac_device_info_t *info = self->rig->descs[0]->info;
  for (unsigned i = 0; i < 3; i++) {
    CHECK_EQ(info->max_group_count[i], attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + i));
    CHECK_EQ(info->max_group_extent[i], attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + i));
  }
  uint64_t free_bytes = 0;
  void *taken = rig_allocate(TAC_MEMORY_DEVICE, 1);
  REQUIRE_OK(self->adapter->device_get_free_memory(self->device, &free_bytes));
  CHECK_LT(free_bytes, info->memory_bytes);
  REQUIRE_OK(self->adapter->memory_free(self->device, TAC_MEMORY_DEVICE, taken));
}

static int native_priority(tac_priority_t priority) {
  const tac_adapter_lane_desc_t desc = {.struct_size = sizeof desc, .priority = priority};
  tac_adapter_lane_t *lane;
  void *stream;
  int number = 0;
  REQUIRE_OK(rig_get()->adapter->lane_create(rig_get()->device, &desc, &lane, &stream));
  CU(cuStreamGetPriority(stream, &number));
  rig_get()->adapter->lane_destroy(lane);
  return number;
}

TEST_CASE(settings, a_high_lane_runs_before_others_and_after_the_clock) {
  beside_begin();
  int least = 0;
  int greatest = 0;
  CU(cuCtxGetStreamPriorityRange(&least, &greatest));
  CHECK_EQ(native_priority(TAC_PRIORITY_LOW), least);
  CHECK_EQ(native_priority(TAC_PRIORITY_HIGH), greatest + 1);
}

TEST_CASE(settings, only_a_timed_event_costs_the_device_a_stamp) {
  const beside_t *self = beside_begin();
  const tac_adapter_command_t marker = command_of(TAC_COMMAND_MARKER);
  for (int timed = 0; timed < 2; timed++) {
    tac_adapter_event_t *event = rig_event(timed);
    REQUIRE_OK(rig_submit(&marker, 0, event));
    rig_wait(event);
    CUevent native = self->adapter->event_get_native(event);
    CHECK_EQ(cuEventElapsedTime(&(float){0}, native, native) == CUDA_SUCCESS, timed);
    self->adapter->event_destroy(event);
  }
}

enum { PAGE_BYTES = 4096 };

static int hint(const void *shared, CUmem_range_attribute name) {
  int value = 0;
  CU(cuMemRangeGetAttribute(&value, sizeof value, name, address(shared), PAGE_BYTES));
  return value;
}

static int hint_after(const void *shared, tac_advice_t advice, CUmem_range_attribute name) {
  REQUIRE_OK(rig_get()->adapter->memory_advise(rig_get()->device, shared, PAGE_BYTES, advice));
  return hint(shared, name);
}

TEST_CASE(settings, advice_and_prefetches_name_the_right_place) {
  const beside_t *self = beside_begin();
  void *shared = rig_allocate(TAC_MEMORY_SHARED, PAGE_BYTES);
  const CUmem_range_attribute preferred = CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION;
  CHECK_EQ(hint_after(shared, TAC_ADVICE_PREFER_HOST, preferred), CU_DEVICE_CPU);
  CHECK_EQ(hint_after(shared, TAC_ADVICE_PREFER_DEVICE, preferred), 0);
  CHECK_EQ(hint_after(shared, TAC_ADVICE_READ_MOSTLY, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 1);
  CHECK_EQ(hint_after(shared, TAC_ADVICE_ACCESSED_BY_DEVICE, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY),
           0);
  CHECK_EQ(hint_after(shared, TAC_ADVICE_DEFAULT, preferred), CU_DEVICE_INVALID);
  CHECK_EQ(hint(shared, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 0);
  CHECK_EQ(hint(shared, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY), CU_DEVICE_INVALID);

  tac_adapter_command_t prefetch = command_of(TAC_COMMAND_PREFETCH);
  prefetch.as.prefetch = (tac_adapter_prefetch_t){shared, PAGE_BYTES};
  rig_run(&prefetch);
  CHECK_EQ(hint(shared, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), 0);
  REQUIRE_OK(self->adapter->memory_free(self->device, TAC_MEMORY_SHARED, shared));
}

TEST_CASE(sim_settings, peer_access_is_turned_on_and_off) {
  const beside_t *self = beside_begin();
  void *context;
  tac_adapter_device_t *peer = second_device(&context);
  REQUIRE_OK(self->adapter->device_set_peer_access(self->device, peer, true));
  CHECK_EQ(cuCtxEnablePeerAccess(context, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  REQUIRE_OK(self->adapter->device_set_peer_access(self->device, peer, false));
  CHECK_EQ(cuCtxDisablePeerAccess(context), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
}

TEST_CASE(sim_settings, a_stream_of_another_context_is_not_wrapped) {
  const beside_t *self = beside_begin();
  const tac_adapter_lane_desc_t desc = {
      .struct_size = sizeof desc, .flags = TAC_LANE_WRAP, .native = self->rig->stream};
  CHECK_EQ(self->adapter->lane_create(second_device(NULL), &desc, &(tac_adapter_lane_t *){NULL},
                                      &(void *){NULL}),
           TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(rig_message, "primary context");
}

TEST_CASE(sim_settings, a_fault_of_a_kernel_loses_the_device_and_other_errors_do_not) {
  static const CUresult faults[] = {
      CUDA_ERROR_LAUNCH_FAILED,      CUDA_ERROR_ILLEGAL_ADDRESS,     CUDA_ERROR_ASSERT,
      CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_ILLEGAL_INSTRUCTION, CUDA_ERROR_LAUNCH_TIMEOUT};
  const beside_t *self = beside_begin();
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    sim_fault_arm("cuStreamQuery", 0, 1, (int)faults[i]);
    CHECK_EQ(self->adapter->lane_query(self->rig->lane), TAC_ERROR_DEVICE_LOST);
  }
  sim_fault_arm("cuCtxGetId", 0, 1, CUDA_ERROR_UNKNOWN);
  CHECK_EQ(self->adapter->lane_query(self->rig->lane), TAC_ERROR_DRIVER);
}
