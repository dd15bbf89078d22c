// After the program has reset a device, no handle of it reaches the driver, which would log a
// misuse. This has a process of its own.
#include "beside.h"

static void check_lost(tac_status_t status) {
  CHECK_EQ(status, TAC_ERROR_DEVICE_LOST);
  CHECK_STR_CONTAINS(rig_message, "the program reset it with cuDevicePrimaryCtxReset");
  rig_message[0] = '\0';
}

TEST_CASE(sim_reset, every_slot_says_so_and_every_object_can_be_destroyed) {
  const beside_t *self = beside_begin();
  const tac_adapter_t *adapter = self->adapter;
  const tac_adapter_command_t launch = rig_launch_command(self->rig->empty);
  const tac_adapter_command_t marker = command_of(TAC_COMMAND_MARKER);
  const tac_adapter_command_t tag = command_of(TAC_COMMAND_TAG);
  tac_adapter_lane_t *peer_lane = lane_of(second_device(NULL), 0, &(CUstream){NULL});
  tac_adapter_event_t *event = rig_event(true);
  tac_adapter_graph_t *graph;
  REQUIRE_OK(adapter->graph_create(self->device, &graph));
  REQUIRE_OK(adapter->graph_add(graph, &tag, 0, NULL, &(tac_adapter_node_t *){NULL}));
  REQUIRE_OK(adapter->graph_finalize(graph));
  REQUIRE_OK(rig_submit(&launch, 0, event));
  rig_sample();
  CU(cuDevicePrimaryCtxReset(0));
  CU(cuDevicePrimaryCtxRetain(&(CUcontext){NULL}, 0));

  check_lost(rig_submit(&launch, 0, NULL));
  check_lost(submit_to(peer_lane, &marker, event, NULL));
  check_lost(adapter->lane_query(self->rig->lane));
  check_lost(adapter->event_query(event));
  check_lost(adapter->event_get_stamps(event, &(tac_adapter_stamps_t){0}));
  check_lost(adapter->clock_sample(self->device, &(tac_adapter_clock_sample_t){0}));
  check_lost(adapter->graph_set_launches(graph, 0, NULL, NULL));
  check_lost(adapter->device_make_current(self->device, 0));
  REQUIRE_OK(submit_to(peer_lane, &marker, NULL, NULL));

  adapter->graph_destroy(graph);
  adapter->event_destroy(event);
  adapter->lane_destroy(peer_lane);
  adapter->lane_destroy(self->rig->lane);
  adapter->kernel_destroy(self->update.kernel);
  adapter->kernel_destroy(self->rig->empty);
  adapter->program_destroy(self->rig->program);
  CHECK_EQ(adapter->memory_free(self->device, TAC_MEMORY_HOST, self->words), TAC_OK);
}
