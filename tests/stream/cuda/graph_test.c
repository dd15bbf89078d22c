// Graphs that hold native work and tags, and chains that are refilled while they are in flight.
#include <pthread.h>

#include "beside.h"
#include "sim.h"

static tac_adapter_command_t new_graph(const beside_t *self) {
  tac_adapter_command_t command = command_of(TAC_COMMAND_GRAPH);
  REQUIRE_OK(self->adapter->graph_create(self->device, &command.as.graph));
  return command;
}

enum { KERNEL_NS = 2000000 };

static tac_adapter_command_t delay_command(void) {
  static const uint64_t duration_ns = KERNEL_NS;
  static const tac_arg_t arg = {TAC_ARG_VALUE, sizeof duration_ns, &duration_ns};
  static tac_adapter_kernel_t *spin;
  if (!spin) spin = kernel_named("spin").kernel;
  tac_adapter_command_t command = rig_launch_command(spin);
  command.as.launch.args = &arg;
  command.as.launch.arg_count = 1;
  return command;
}

// `last` is NULL for the first node.
static tac_adapter_node_t *add_after(const tac_adapter_command_t *graph, tac_adapter_node_t *last,
                                     const tac_adapter_command_t *command) {
  tac_adapter_node_t *node = NULL;
  REQUIRE_OK(rig_get()->adapter->graph_add(graph->as.graph, command, last != NULL, &last, &node));
  return node;
}

TEST_CASE(graphs, a_node_has_all_of_its_launch_and_is_never_cooperative) {
  const beside_t *self = beside_begin();
  const tac_adapter_command_t graph = new_graph(self);
  tac_adapter_command_t command = command_of(TAC_COMMAND_LAUNCH);
  command.as.launch = (tac_adapter_launch_t){.kernel = self->rig->empty,
                                             .global_size = {2 * 5, 3 * 6, 4 * 7},
                                             .local_size = {5, 6, 7},
                                             .dimensions = 3,
                                             .shared_block_bytes = 96};
  CUDA_KERNEL_NODE_PARAMS node;
  CU(cuGraphKernelNodeGetParams((CUgraphNode)add_after(&graph, NULL, &command), &node));
  CHECK(node.gridDimX == 2 && node.gridDimY == 3 && node.gridDimZ == 4);
  CHECK(node.blockDimX == 5 && node.blockDimY == 6 && node.blockDimZ == 7);
  CHECK_EQ(node.sharedMemBytes, 96);
  command.as.launch.flags = TAC_LAUNCH_COOPERATIVE;
  CHECK_EQ(
      self->adapter->graph_add(graph.as.graph, &command, 0, NULL, &(tac_adapter_node_t *){NULL}),
      TAC_ERROR_UNSUPPORTED);
  self->adapter->graph_destroy(graph.as.graph);
}

// ---- Native work. Each function that succeeds copies the first word to the second.

static void *query_stream(void *stream) {
  CHECK_EQ(cuStreamQuery(stream), CUDA_SUCCESS);
  return NULL;
}

// The capture forbids another thread nothing.
static tac_status_t copy_on_stream(const tac_native_target_t *target, void *words) {
  pthread_t thread;
  if (CHECK_EQ(pthread_create(&thread, NULL, query_stream, rig_get()->stream), 0)) {
    pthread_join(thread, NULL);
  }
  CHECK(!target->graph);
  CHECK_EQ(cuMemsetD32Async(address(words) + 8, 9, 1, target->queue), CUDA_SUCCESS);
  CHECK_EQ(cuMemcpyAsync(address(words) + 4, address(words), 4, target->queue), CUDA_SUCCESS);
  return TAC_OK;
}

static tac_status_t copy_as_node(const tac_native_target_t *target, void *words) {
  const CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .srcDevice = address(words),
                              .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .dstDevice = address(words) + 4,
                              .WidthInBytes = 4,
                              .Height = 1,
                              .Depth = 1};
  CUgraphNode node;
  CHECK(target->queue != NULL);
  CHECK_EQ(cuGraphAddMemcpyNode(&node, target->graph, NULL, 0, &copy, current_context()),
           CUDA_SUCCESS);
  return TAC_OK;
}

static void check_native_work(tac_native_function_t function, uint32_t flags) {
  const beside_t *self = beside_begin();
  const tac_adapter_native_t native = {function, self->words, flags, 0};
  tac_adapter_command_t child = command_of(TAC_COMMAND_GRAPH);
  self->words[0] = 3;
  REQUIRE_OK(self->adapter->graph_capture(self->device, &native, &child.as.graph));
  CU(cuCtxSynchronize());
  CHECK_EQ(self->words[1], 0);
  rig_run(&child);
  CHECK_EQ(self->words[1], 3);

  const tac_adapter_command_t parent = new_graph(self);
  update_t update;
  const tac_adapter_command_t delay = delay_command();
  tac_adapter_node_t *last = add_after(&parent, NULL, &delay);
  last = add_after(&parent, last, update_command(&update, self->words, 2, 0));
  last = add_after(&parent, last, &child);
  add_after(&parent, last, update_command(&update, &self->words[1], 1, 100));
  REQUIRE_OK(self->adapter->graph_finalize(parent.as.graph));
  self->adapter->graph_destroy(child.as.graph);
  rig_run(&parent);
  rig_run(&parent);
  CHECK_EQ(self->words[1], 112);
  self->adapter->graph_destroy(parent.as.graph);
}

TEST_CASE(graphs, captured_work_runs_alone_and_as_a_node) {
  check_native_work(copy_on_stream, 0);
}

TEST_CASE(graphs, so_does_work_that_the_function_adds_itself) {
  check_native_work(copy_as_node, TAC_NATIVE_BUILDS_GRAPH);
}

static tac_status_t refuse(const tac_native_target_t *target, void *words) {
  (void)target, (void)words;
  return TAC_ERROR_LIMIT;
}

static tac_status_t wait_for_stream(const tac_native_target_t *target, void *words) {
  (void)words;
  CHECK_NE(cuStreamSynchronize(target->queue), CUDA_SUCCESS);
  return TAC_OK;
}

TEST_CASE(graphs, a_capture_that_fails_says_why_and_leaves_nothing) {
  const beside_t *self = beside_begin();
  const uint64_t objects_before = sim_object_live_count(SIM_OBJECT_ANY);
  tac_adapter_graph_t *graph = NULL;
  tac_adapter_native_t native = {.function = refuse};
  CHECK_EQ(self->adapter->graph_capture(self->device, &native, &graph), TAC_ERROR_LIMIT);
  native.flags = TAC_NATIVE_BUILDS_GRAPH;
  CHECK_EQ(self->adapter->graph_capture(self->device, &native, &graph), TAC_ERROR_LIMIT);
  native = (tac_adapter_native_t){.function = wait_for_stream};
  CHECK_EQ(self->adapter->graph_capture(self->device, &native, &graph), TAC_ERROR_INVALID_STATE);
  CHECK_STR_CONTAINS(rig_message, "cannot be recorded");
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_ANY), objects_before);
}

// ---- Tags.

enum { TAG_COUNT = 6 };

// A chain of tags, with a kernel between each two.
static tac_adapter_command_t tagged_chain(const beside_t *self) {
  const tac_adapter_command_t graph = new_graph(self);
  const tac_adapter_command_t tag = command_of(TAC_COMMAND_TAG);
  update_t update;
  tac_adapter_node_t *last = add_after(&graph, NULL, &tag);
  for (size_t i = 1; i < TAG_COUNT; i++) {
    last = add_after(&graph, add_after(&graph, last, update_command(&update, self->words, 1, 1)),
                     &tag);
  }
  REQUIRE_OK(self->adapter->graph_finalize(graph.as.graph));
  return graph;
}

static tac_status_t replay(const tac_adapter_command_t *graph, tac_adapter_event_t *const *tags) {
  const tac_adapter_submit_t submit = {
      .struct_size = sizeof submit, .command = graph, .tags = tags};
  return rig_get()->adapter->submit(rig_get()->lane, &submit);
}

TEST_CASE(graphs, each_replay_in_flight_stamps_its_own_tags) {
  const beside_t *self = beside_begin();
  const uint64_t objects_before = sim_object_live_count(SIM_OBJECT_ANY);
  const tac_adapter_command_t graph = tagged_chain(self);
  tac_adapter_event_t *tags[2 * TAG_COUNT];
  for (size_t i = 0; i < 2 * TAG_COUNT; i++) tags[i] = rig_event(true);
  const tac_adapter_command_t launch = rig_launch_command(self->rig->empty);
  REQUIRE_OK(rig_submit(&launch, 0, tags[1]));  // It then has a start, which a tag has not.
  rig_finish();

  stream_block(self->rig->stream);
  REQUIRE_OK(replay(&graph, tags));
  REQUIRE_OK(replay(&graph, tags + TAG_COUNT));
  CHECK_EQ(self->adapter->event_query(tags[0]), TAC_NOT_READY);
  streams_release();
  rig_finish();
  const uint64_t between = rig_sample().ticks;
  rig_run(&graph);
  // What follows the submit of a 1.0 loader is not its tags.
  const tac_adapter_submit_t older = {
      .struct_size = offsetof(tac_adapter_submit_t, tags), .command = &graph, .tags = tags};
  sim_time_advance(100000);
  REQUIRE_OK(self->adapter->submit(self->rig->lane, &older));
  rig_finish();
  uint64_t previous = 0;
  for (size_t i = 0; i < 2 * TAG_COUNT; i++) {
    const tac_adapter_stamps_t stamps = rig_stamps(tags[i]);
    CHECK_EQ(stamps.start_ticks, stamps.end_ticks);
    CHECK_LE(previous + (i % TAG_COUNT != 0), stamps.end_ticks);
    previous = stamps.end_ticks;
    self->adapter->event_destroy(tags[i]);
  }
  CHECK_LE(previous, between + 1000);

  // The events of the last replay are gone.
  for (size_t i = 0; i < TAG_COUNT; i++) tags[i] = rig_event(true);
  REQUIRE_OK(replay(&graph, tags));
  rig_finish();
  CHECK_EQ(self->words[0], 5 * (TAG_COUNT - 1));
  for (size_t i = 0; i < TAG_COUNT; i++) self->adapter->event_destroy(tags[i]);
  self->adapter->graph_destroy(graph.as.graph);
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_ANY), objects_before);
}

TEST_CASE(sim_graphs, an_event_that_the_driver_keeps_is_not_stamped_again) {
  const beside_t *self = beside_begin();
  const tac_adapter_command_t graph = tagged_chain(self);
  tac_adapter_event_t *tags[TAG_COUNT];
  for (size_t i = 0; i < TAG_COUNT; i++) tags[i] = rig_event(true);
  sim_fault_arm("cuGraphExecEventRecordNodeSetEvent", TAG_COUNT - 2, 1, SIM_FAULT_DEFAULT);
  REQUIRE_OK(replay(&graph, tags));
  rig_finish();
  const uint64_t between = rig_sample().ticks;
  rig_run(&graph);
  CHECK_LE(rig_stamps(tags[TAG_COUNT - 2]).end_ticks, between + 1000);
  for (size_t i = 0; i < TAG_COUNT; i++) self->adapter->event_destroy(tags[i]);
  self->adapter->graph_destroy(graph.as.graph);
}

// Replays the nodes of `shape`: 't' is a tag and 'k' a kernel of 2 ms, each after the one before,
// and 'T' a tag that follows nothing. Checks that the tags of a chain have the kernels between
// them.
static void check_tags_of(const char *shape, uint64_t swap_count) {
  const beside_t *self = beside_begin();
  const tac_adapter_command_t graph = new_graph(self);
  const tac_adapter_command_t tag = command_of(TAC_COMMAND_TAG);
  const tac_adapter_command_t delay = delay_command();
  tac_adapter_event_t *tags[TAG_COUNT];
  size_t count = 0;
  tac_adapter_node_t *last = NULL;
  for (const char *each = shape; *each; each++) {
    last = add_after(&graph, *each == 'T' ? NULL : last, *each == 'k' ? &delay : &tag);
    if (*each != 'k') tags[count++] = rig_event(true);
  }
  REQUIRE_OK(self->adapter->graph_finalize(graph.as.graph));
  const uint64_t swaps_before = sim_call_count("cuGraphExecEventRecordNodeSetEvent");
  uint64_t earliest = rig_sample().ticks;
  REQUIRE_OK(replay(&graph, tags));
  rig_finish();
  const uint64_t latest = rig_sample().ticks;
  if (is_simulated()) {
    CHECK_EQ(sim_call_count("cuGraphExecEventRecordNodeSetEvent") - swaps_before, 2 * swap_count);
  }
  count = 0;
  for (const char *each = shape; *each; each++) {
    if (*each == 'k') {
      earliest += KERNEL_NS;
      continue;
    }
    const uint64_t ticks = rig_stamps(tags[count]).end_ticks;
    if (*each == 't') CHECK_LE(earliest, ticks + 2000);
    if (*each == 't') earliest = ticks;
    self->adapter->event_destroy(tags[count++]);
  }
  CHECK_LE(earliest, latest + 2000);
  self->adapter->graph_destroy(graph.as.graph);
}

TEST_CASE(graphs, only_the_tags_at_the_ends_of_a_chain_need_no_node) {
  check_tags_of("tkt", 0);
  check_tags_of("tk", 0);
  check_tags_of("kt", 0);
  check_tags_of("t", 0);
  check_tags_of("tt", 0);
  check_tags_of("ktk", 1);
  check_tags_of("ttktt", 2);
  check_tags_of("tktT", 3);
}

// ---- Batches.

enum { BATCH = 3 };

// Has the chain append the digits from `first_digit` on to the first word.
static tac_status_t refill(const beside_t *self, const tac_adapter_command_t *graph,
                           tac_adapter_node_t *const *nodes, uint32_t first_digit) {
  update_t updates[BATCH];
  const tac_adapter_command_t *commands[BATCH];
  for (uint32_t i = 0; i < BATCH; i++) {
    commands[i] = update_command(&updates[i], self->words, 10, first_digit + i);
  }
  return self->adapter->graph_set_launches(graph->as.graph, BATCH, nodes, commands);
}

static tac_adapter_command_t empty_chain(const beside_t *self, tac_adapter_node_t **out_nodes) {
  const tac_adapter_command_t graph = new_graph(self);
  const tac_adapter_command_t empty = rig_launch_command(self->rig->empty);
  for (size_t i = 0; i < BATCH; i++)
    out_nodes[i] = add_after(&graph, i ? out_nodes[i - 1] : NULL, &empty);
  REQUIRE_OK(self->adapter->graph_finalize(graph.as.graph));
  return graph;
}

// Any kernel of a wrapped program may print.
TEST_CASE(sim_graphs, a_silent_chain_shows_the_output_of_what_it_is_refilled_with) {
  const beside_t *self = beside_begin();
  tac_adapter_program_desc_t program = {.struct_size = sizeof program};
  tac_adapter_kernel_desc_t kernel = {.struct_size = sizeof kernel};
  const tac_adapter_kernel_desc_t own = kernel_named("empty");
  REQUIRE_OK(self->adapter->program_wrap(self->device, NULL, &program));
  REQUIRE_OK(self->adapter->kernel_create(program.program, "empty", own.native, &kernel));
  const tac_adapter_command_t printing = rig_launch_command(kernel.kernel);
  const tac_adapter_command_t *const commands[] = {&printing};
  tac_adapter_node_t *nodes[BATCH];
  const tac_adapter_command_t graph = empty_chain(self, nodes);
  tac_adapter_lane_t *lane = lane_of(self->device, 0, &(CUstream){NULL});
  sim_device *sim = sim_device_get("cuda", 0);
  sim_device_print(sim);
  for (uint32_t refilled = 0; refilled < 2; refilled++) {
    REQUIRE_OK(self->adapter->graph_set_launches(graph.as.graph, refilled, nodes, commands));
    REQUIRE_OK(submit_to(lane, &graph, NULL, NULL));
    while (self->adapter->lane_query(lane) == TAC_NOT_READY) continue;
    CHECK_EQ(sim_device_has_unshown_output(sim), !refilled);
  }
  self->adapter->lane_destroy(lane);
  self->adapter->graph_destroy(graph.as.graph);
  self->adapter->kernel_destroy(own.kernel);
  self->adapter->kernel_destroy(kernel.kernel);
  self->adapter->program_destroy(program.program);
}

TEST_CASE(graphs, a_chain_in_flight_keeps_its_launches_when_it_is_refilled) {
  const beside_t *self = beside_begin();
  tac_adapter_node_t *nodes[BATCH];
  const tac_adapter_command_t graph = empty_chain(self, nodes);
  stream_block(self->rig->stream);
  for (uint32_t digit = 1; digit < 10; digit += BATCH) {
    REQUIRE_OK(refill(self, &graph, nodes, digit));
    REQUIRE_OK(rig_submit(&graph, 0, NULL));
  }
  CHECK_EQ(self->words[0], 0);
  streams_release();
  rig_finish();
  CHECK_EQ(self->words[0], 123456789);
  self->adapter->graph_destroy(graph.as.graph);
}

TEST_CASE(sim_graphs, a_batch_costs_one_call_a_launch_and_a_refusal_is_reported) {
  const beside_t *self = beside_begin();
  tac_adapter_node_t *nodes[BATCH];
  const tac_adapter_command_t graph = empty_chain(self, nodes);
  const uint64_t calls_before = sim_thread_call_count();
  REQUIRE_OK(refill(self, &graph, nodes, 1));
  REQUIRE_OK(rig_submit(&graph, 0, NULL));
  // Each slot looks for a reset and at the thread's context.
  CHECK_EQ(sim_thread_call_count() - calls_before, 2 + BATCH + 2 + 1);

  sim_fault_arm("cuGraphExecKernelNodeSetParams", BATCH - 1, 1, SIM_FAULT_DEFAULT);
  CHECK_EQ(refill(self, &graph, nodes, 1), TAC_ERROR_DRIVER);
  sim_fault_arm("cuGraphLaunch", 0, 1, SIM_FAULT_DEFAULT);
  CHECK_EQ(rig_submit(&graph, 0, NULL), TAC_ERROR_DRIVER);
  rig_finish();
  CHECK_EQ(self->words[0], 123);
  self->adapter->graph_destroy(graph.as.graph);
}
