// What commands cost in driver calls, native objects and allocations, and how a process starts and
// ends.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "allocations.h"
#include "rig.h"

SIM_CASE(lifetimes, plain_launches_make_next_to_no_events) {
  const rig *on = rig_open(0);
  tac_queue_t *queue = rig_create_queue(on, 0);
  const uint64_t events = sim_object_created_count(SIM_OBJECT_EVENT);
  const uint64_t records = sim_call_count("cuEventRecord");
  for (int i = 0; i < 1000; i++) rig_launch(on, queue, NULL);
  const uint64_t most = 4 + 1000 / 128;  // Where they are not batched, pacing marks every 128th.
  CHECK_LE(sim_call_count("cuEventRecord") - records, most);
  CHECK_LE(sim_object_created_count(SIM_OBJECT_EVENT) - events, most);
  OK(tac_queue_finish(queue));
  CHECK_EQ(sim_device_kernel_count(on->sim), 1000);
  OK(tac_queue_release(queue));
}

// What is in flight is bounded by the queue's depth, whereas a leak would grow with the commands.
static void check_stays_flat(uint32_t flags) {
  enum { LAUNCHES = 3 * TAC_MAX_QUEUE_DEPTH };
  const rig *on = rig_open(0);
  tac_queue_t *queue = rig_create_queue(on, flags);
  allocations_watch(ALLOCATIONS_NEVER_FAIL);
  for (size_t i = 0; i < LAUNCHES; i++) {
    tac_event_t *event;
    rig_launch(on, queue, &event);
    OK(tac_event_release(event));
    OK(tac_queue_barrier(queue, 0, NULL, NULL));
  }
  CHECK_LE(sim_object_live_count(SIM_OBJECT_ANY), TAC_MAX_QUEUE_DEPTH * 2);
  CHECK_LE(allocations_count(), TAC_MAX_QUEUE_DEPTH * 2);
  OK(tac_queue_finish(queue));
  CHECK_EQ(sim_device_kernel_count(on->sim), LAUNCHES);
  OK(tac_queue_release(queue));
}

SIM_CASE(lifetimes, launches_and_barriers_stay_flat_in_order) {
  check_stays_flat(TAC_QUEUE_PROFILING);
}

SIM_CASE(lifetimes, launches_and_barriers_stay_flat_out_of_order) {
  check_stays_flat(TAC_QUEUE_OUT_OF_ORDER);
}

// The device is held, so that every round has as much in flight as it can have.
static void enqueue_round(const rig *on, tac_queue_t *queue, uint32_t *words, size_t repeats) {
  const tac_arg_t args[] = {tac_kernels_pointer(words), TAC_KERNELS_VALUE(uint32_t, 1)};
  const tac_launch_t launch = tac_kernels_launch(on->store, 1, args, 2);
  sim_device_hold(on->sim, true);
  for (size_t i = 0; i < repeats; i++) {
    tac_event_t *events[3];
    OK(tac_queue_launch(queue, &launch, 0, NULL, &events[0]));
    OK(tac_queue_copy(queue, words + 1, words, 4, 1, &events[0], &events[1]));
    OK(tac_queue_fill(queue, words + 2, &i, 4, 4, 0, NULL, NULL));
    OK(tac_queue_marker(queue, 2, events, NULL));
    OK(tac_queue_barrier(queue, 0, NULL, NULL));
    OK(tac_queue_tag(queue, 0, NULL, &events[2]));
    for (size_t e = 0; e < 3; e++) OK(tac_event_release(events[e]));
  }
  sim_device_hold(on->sim, false);
}

SIM_CASE(lifetimes, a_steady_enqueue_allocates_nothing_and_never_blocks) {
  const rig *on = rig_open(0);
  uint32_t *words;
  OK(tac_memory_allocate(on->device, TAC_MEMORY_DEVICE, 12, 0, (void **)&words));
  for (uint32_t flags = 0; flags <= (TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING); flags++) {
    tac_queue_t *queue = rig_create_queue(on, flags);
    // The first round fills the pool. When its events are back there, and when launches first come
    // fast enough for a batch, depends on other threads.
    int steady_count = 0;
    for (int round = 0; round < 30 && steady_count < 3; round++) {
      allocations_watch(ALLOCATIONS_NEVER_FAIL);
      const uint64_t blocking = sim_thread_blocking_count();
      enqueue_round(on, queue, words, round == 0 ? 250 : 50);
      steady_count = allocations_thread_count() == 0 ? steady_count + 1 : 0;
      CHECK_EQ(sim_thread_blocking_count(), blocking);
      OK(tac_queue_finish(queue));
    }
    CHECK_EQ(steady_count, 3);
    OK(tac_queue_release(queue));
  }
  OK(tac_memory_free(words));
}

static uint64_t live_objects_when_idle(const rig *on) {
  OK(tac_device_trim(on->device));
  return sim_object_live_count(SIM_OBJECT_ANY);
}

SIM_CASE(lifetimes, graphs_leave_no_native_object) {
  const rig *on = rig_open(0);
  tac_queue_t *queue = rig_create_queue(on, 0);
  uint64_t after_ten = 0;
  for (int cycle = 1; cycle <= 1000; cycle++) {
    tac_graph_t *graph;
    OK(tac_graph_create(on->device, &graph));
    OK(tac_graph_begin_recording(graph, queue));
    rig_launch(on, queue, NULL);
    rig_launch(on, queue, NULL);
    OK(tac_graph_finalize(graph));
    if (cycle % 2) OK(tac_queue_launch_graph(queue, graph, 0, NULL, NULL));
    OK(tac_graph_release(graph));
    if (cycle == 10) after_ten = live_objects_when_idle(on);
  }
  CHECK_EQ(live_objects_when_idle(on), after_ten);
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_GRAPH), 0);
  CHECK_EQ(sim_device_kernel_count(on->sim), 1000);
  OK(tac_queue_release(queue));
}

SIM_CASE(lifetimes, queues_released_with_work_in_flight_leave_no_native_object) {
  const rig *on = rig_open(0);
  uint64_t after_ten = 0;
  for (uint32_t cycle = 1; cycle <= 200; cycle++) {
    tac_queue_t *queue = rig_create_queue(on, cycle % 2 ? TAC_QUEUE_OUT_OF_ORDER : 0);
    rig_launch(on, queue, NULL);
    rig_launch(on, queue, NULL);
    OK(tac_queue_release(queue));
    if (cycle == 10) after_ten = live_objects_when_idle(on);
  }
  CHECK_EQ(live_objects_when_idle(on), after_ten);
  CHECK_EQ(sim_device_kernel_count(on->sim), 400);
}

static const rig *released_at_exit;
static tac_event_t *event_at_exit;

static void release_at_exit(void) {
  const rig *on = released_at_exit;
  if (!on) return;
  tac_memory_free(on->gate);  // may say that the driver is gone
  const bool released =
      tac_event_release(event_at_exit) == TAC_OK && tac_queue_release(on->queue) == TAC_OK &&
      tac_kernel_release(on->empty) == TAC_OK && tac_kernel_release(on->store) == TAC_OK &&
      tac_kernel_release(on->gate_kernel) == TAC_OK && tac_program_release(on->program) == TAC_OK;
  if (!released || sim_misuse_count() > 0) _exit(1);
}

SIM_CASE(lifetimes, an_exit_handler_can_release_after_the_driver_has_shut_down) {
  REQUIRE_EQ(atexit(release_at_exit), 0);
  released_at_exit = rig_open(0);
  rig_launch(released_at_exit, released_at_exit->queue, &event_at_exit);
}

static atomic_bool has_fed_enough;

static void *feed(void *argument) {
  const rig *on = argument;
  while (!has_fed_enough) rig_launch(on, on->queue, NULL);
  return NULL;
}

SIM_CASE(lifetimes, an_enqueue_under_back_pressure_does_not_hold_up_a_release) {
  rig *busy = rig_open(0);
  const uint64_t modules = sim_object_live_count(SIM_OBJECT_MODULE);
  tac_program_t *program;
  OK(tac_kernels_build(busy->device, "suite", &program));
  OK(tac_queue_get_native(busy->queue, &(void *){NULL}));  // Then only the driver paces it.
  sim_device_hold(busy->sim, true);
  pthread_t feeder;
  REQUIRE_EQ(pthread_create(&feeder, NULL, feed, busy), 0);
  while (!sim_device_holds_up_a_submit(busy->sim)) usleep(200);

  OK(tac_program_release(program));
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_MODULE), modules + 1);
  has_fed_enough = true;
  sim_device_hold(busy->sim, false);
  pthread_join(feeder, NULL);
  OK(tac_device_trim(busy->device));
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_MODULE), modules);
}
