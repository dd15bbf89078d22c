// A program that uses the driver too: it captures a queue's stream, or fills every hardware queue.
#include "rig.h"

// HIP's test library has CUDA's handles.
#define CU(name, ...) REQUIRE_EQ(((int (*)())rig_driver_function(#name))(__VA_ARGS__), 0)

enum { LAUNCH_COUNT = 200 };

SIM_CASE_ON("cuda hip", beside, a_captured_queue_refuses_times_and_waits_and_then_goes_on) {
  const rig *self = rig_open(0);
  tac_queue_t *queue = rig_create_queue(self, 0);
  void *stream;
  void *memory;
  tac_event_t *earlier;
  tac_event_t *tag = NULL;
  OK(tac_memory_allocate(self->device, TAC_MEMORY_DEVICE, 4 << 20, 0, &memory));
  OK(tac_queue_get_native(queue, &stream));
  OK(tac_queue_tag(queue, 0, NULL, &earlier));
  rig_launch(self, queue, NULL);
  CU(cuStreamSynchronize, stream);

  CU(cuStreamBeginCapture_v2, stream, 0);
  CHECK_EQ(tac_queue_tag(queue, 0, NULL, &tag), TAC_ERROR_INVALID_STATE);
  CHECK_STR_CONTAINS(tac_error_message(), "capturing");
  for (int i = 0; i < LAUNCH_COUNT; i++) rig_launch(self, queue, NULL);
  CHECK_EQ(tac_queue_finish(queue), TAC_ERROR_INVALID_STATE);
  CHECK_EQ(tac_queue_is_idle(queue, &(bool){false}), TAC_ERROR_INVALID_STATE);
  // The rest of the device works as ever.
  rig_take_times(earlier, 0);
  OK(tac_memory_free(memory));
  tac_program_t *program;
  for (int i = 0; i < 2; i++) {
    OK(tac_kernels_build(self->device, "suite", &program));
    OK(tac_program_release(program));
  }
  rig_launch(self, self->queue, &tag);
  rig_take_times(tag, 0);
  void *graph;
  size_t node_count = 0;
  CU(cuStreamEndCapture, stream, &graph);

  CU(cuGraphGetNodes, graph, NULL, &node_count);
  CHECK_EQ(node_count, LAUNCH_COUNT);
  OK(tac_queue_tag(queue, 0, NULL, &tag));
  rig_take_times(tag, 0);
  OK(tac_queue_finish(queue));
  CHECK_EQ(sim_device_kernel_count(self->sim), 2);
  OK(tac_queue_release(queue));
}

enum { QUEUE_COUNT = 64 };

// Each queue runs a short kernel, and then waits for one that goes on.
static void check_busy_queues(bool have_copies) {
  const rig *self = rig_open(0);
  tac_queue_t *queues[QUEUE_COUNT];
  tac_event_t *events[QUEUE_COUNT];
  tac_event_t *gated;
  char *pinned;
  char *memory;
  OK(tac_memory_allocate(self->device, TAC_MEMORY_HOST, QUEUE_COUNT, 0, (void **)&pinned));
  OK(tac_memory_allocate(self->device, TAC_MEMORY_DEVICE, 1, 0, (void **)&memory));
  const uint64_t before_ns = sim_time_now_ns();
  for (size_t i = 0; i < QUEUE_COUNT; i++) {
    queues[i] = rig_create_queue(self, TAC_QUEUE_PROFILING);
    rig_launch(self, queues[i], &events[i]);
  }
  rig_close_gate(self, self->queue, &gated);
  for (size_t i = 0; i < QUEUE_COUNT; i++) {
    OK(tac_queue_barrier(queues[i], 1, &gated, NULL));
    if (have_copies) OK(tac_queue_copy(queues[i], pinned + i, memory, 1, 0, NULL, NULL));
  }
  // No calibration so far can vouch for a read this late.
  sim_time_advance(10 * SECOND);
  for (size_t i = 0; i < QUEUE_COUNT; i++) rig_take_times(events[i], before_ns);
  CHECK(!self->gate->gave_up);
  rig_open_gate(self);
  rig_take_times(gated, before_ns);
  for (size_t i = 0; i < QUEUE_COUNT; i++) OK(tac_queue_release(queues[i]));
}

SIM_CASE_ON("cuda hip", beside, times_are_read_while_kernels_hold_up_every_hardware_queue) {
  check_busy_queues(false);
}

SIM_CASE_ON("cuda hip", beside, and_while_copies_hold_up_the_copy_engines_too) {
  check_busy_queues(true);
}
