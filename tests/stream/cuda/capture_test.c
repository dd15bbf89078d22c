// Lanes whose stream the program captures into a graph of its own.
#include "beside.h"

static void check_refused(tac_status_t status, const char *cause) {
  CHECK_EQ(status, TAC_ERROR_INVALID_STATE);
  CHECK_STR_CONTAINS(rig_message, cause);
}

// Tries all that would spoil the capture, and launches a kernel that adds 1 to the first word.
static void use_captured_lane(const beside_t *self, tac_adapter_lane_t *lane) {
  tac_adapter_event_t *earlier = rig_event(false);
  tac_adapter_event_t *timed = rig_event(true);
  const tac_adapter_command_t marker = command_of(TAC_COMMAND_MARKER);
  const tac_adapter_command_t prefetch = command_of(TAC_COMMAND_PREFETCH);
  const tac_adapter_command_t graph = command_of(TAC_COMMAND_GRAPH);
  uint32_t pageable = 0;
  const tac_adapter_command_t copy = rig_copy_command(&pageable, self->words, 4);
  update_t update;
  update_command(&update, self->words, 1, 1);
  REQUIRE_OK(rig_submit(&marker, 0, earlier));

  check_refused(submit_to(lane, &marker, NULL, timed), "capturing");
  check_refused(submit_to(lane, &update.command, NULL, timed), "no tag, event");
  check_refused(submit_to(lane, &update.command, earlier, NULL), "wait for other work");
  check_refused(submit_to(lane, &prefetch, NULL, NULL), "no prefetch");
  check_refused(submit_to(lane, &graph, NULL, NULL), "no graph");
  check_refused(submit_to(lane, &copy, NULL, NULL), "needs the host");
  check_refused(self->adapter->lane_query(lane), "queried");
  REQUIRE_OK(submit_to(lane, &update.command, NULL, NULL));
  rig_wait(earlier);
  self->adapter->event_destroy(earlier);
  self->adapter->event_destroy(timed);
}

static void check_capture_survives(const beside_t *self, tac_adapter_lane_t *lane,
                                   CUstream stream) {
  CUgraph graph;
  CUgraphExec executable;
  CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  use_captured_lane(self, lane);
  CU(cuStreamEndCapture(stream, &graph));
  CHECK_EQ(self->adapter->lane_query(lane), TAC_OK);
  CHECK_EQ(self->words[0], 0);
  CU(cuGraphInstantiateWithFlags(&executable, graph, 0));
  CU(cuGraphLaunch(executable, stream));
  CU(cuStreamSynchronize(stream));
  CHECK_EQ(self->words[0], 1);
  CU(cuGraphExecDestroy(executable));
  CU(cuGraphDestroy(graph));
  self->adapter->lane_destroy(lane);
}

TEST_CASE(capture, of_a_wrapped_stream_takes_launches_and_is_never_spoiled) {
  const beside_t *self = beside_begin();
  CUstream stream;
  CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check_capture_survives(self, lane_of(self->device, TAC_LANE_WRAP, &stream), stream);
  CU(cuStreamDestroy(stream));
}

TEST_CASE(capture, of_a_stream_that_was_handed_out_is_the_same) {
  const beside_t *self = beside_begin();
  CUstream stream;
  tac_adapter_lane_t *lane = lane_of(self->device, 0, &stream);
  const tac_adapter_command_t marker = command_of(TAC_COMMAND_MARKER);
  const tac_adapter_submit_t share = {
      .struct_size = sizeof share, .flags = TAC_SUBMIT_LANE_SHARED, .command = &marker};
  REQUIRE_OK(self->adapter->submit(lane, &share));
  check_capture_survives(self, lane, stream);
}

TEST_CASE(capture, of_a_blocking_stream_closes_the_default_one) {
  const beside_t *self = beside_begin();
  CUstream blocking;
  CUgraph graph;
  update_t update;
  CU(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  CU(cuStreamBeginCapture(blocking, CU_STREAM_CAPTURE_MODE_GLOBAL));
  tac_adapter_lane_t *lane = lane_of(self->device, TAC_LANE_WRAP, &(CUstream){NULL});
  check_refused(submit_to(lane, update_command(&update, self->words, 1, 1), NULL, NULL), "default");
  check_refused(self->adapter->lane_query(lane), "default");
  CU(cuStreamEndCapture(blocking, &graph));
  CU(cuGraphDestroy(graph));
  self->adapter->lane_destroy(lane);
  CU(cuStreamDestroy(blocking));
}
