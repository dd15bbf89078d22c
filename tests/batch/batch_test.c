// What batching asks of the driver. Cases that count exactly force batches, since by default they
// form only as fast as the machine happens to be.
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "rig.h"

typedef struct {
  const rig *on;
  tac_queue_t *queue;
  tac_kernel_t *update;
  uint32_t *word;  // In the host's memory.
  uint32_t expected;
} bursts_t;

static bursts_t open_bursts(const char *mode) {
  setenv("TACTUS_BATCH", mode, 1);
  bursts_t bursts = {.on = rig_open(0)};
  bursts.queue = rig_create_queue(bursts.on, 0);
  OK(tac_kernel_create(bursts.on->program, "update", &bursts.update));
  OK(tac_memory_allocate(bursts.on->device, TAC_MEMORY_HOST, 4, 0, (void **)&bursts.word));
  *bursts.word = 0;
  return bursts;
}

static tac_status_t launch(bursts_t *bursts, tac_event_t *wait, tac_event_t **out_event) {
  uint32_t step = bursts->expected >> 8 | 1;
  tac_arg_t args[] = {tac_kernels_pointer(bursts->word), TAC_KERNELS_VALUE(uint32_t, 3),
                      TAC_KERNELS_VALUE(uint32_t, step)};
  tac_launch_t desc = tac_kernels_launch(bursts->update, 1, args, 3);
  tac_status_t status = tac_queue_launch(bursts->queue, &desc, wait != NULL, &wait, out_event);
  if (status == TAC_OK) bursts->expected = bursts->expected * 3 + step;
  return status;
}

static void launch_many(bursts_t *bursts, int count) {
  for (int i = 0; i < count; i++) OK(launch(bursts, NULL, NULL));
}

static void finish(const bursts_t *bursts) {
  OK(tac_queue_finish(bursts->queue));
  CHECK_EQ(*bursts->word, bursts->expected);
}

static uint64_t alone(void) {
  return sim_call_count("cuLaunchKernel");
}

static uint64_t chains(void) {
  return sim_call_count("cuGraphLaunch");
}

static void nap(void) {
  nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

// Without a call to Tactus.
static void await_kernels(const bursts_t *bursts, int count) {
  while (sim_device_kernel_count(bursts->on->sim) < (uint64_t)count) nap();
}

SIM_CASE(batches, form_by_default) {
  bursts_t bursts = open_bursts("");
  for (uint64_t before = 0, round = 0; round == 0 || alone() - before > 100; round++) {
    REQUIRE_LT(round, 200);
    before = alone();
    launch_many(&bursts, 500);
    finish(&bursts);
  }
}

SIM_CASE(batches, do_not_form_when_turned_off_or_after_pauses_or_on_a_shared_stream) {
  bursts_t bursts = open_bursts(" Off\r");
  launch_many(&bursts, 200);
  CHECK_EQ(alone(), 200);
  finish(&bursts);

  setenv("TACTUS_BATCH", "on", 1);
  bursts.queue = rig_create_queue(bursts.on, 0);
  for (uint64_t i = 1; i <= 5; i++) {
    nap();
    launch_many(&bursts, 1);
    CHECK_EQ(alone(), 200 + i);
  }
  finish(&bursts);

  setenv("TACTUS_BATCH", "random", 1);
  bursts.queue = rig_create_queue(bursts.on, 0);
  launch_many(&bursts, 50);
  OK(tac_queue_get_native(bursts.queue, &(void *){NULL}));
  CHECK_EQ(alone() + sim_call_count("cuGraphExecKernelNodeSetParams"), 255);
  uint64_t before = alone();
  launch_many(&bursts, 50);
  CHECK_EQ(alone() - before, 50);
  finish(&bursts);

  setenv("TACTUS_BATCH", "always", 1);
  CHECK_EQ(tac_queue_create(bursts.on->device, NULL, &bursts.queue), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "TACTUS_BATCH is 'always'");
}

SIM_CASE(batches, go_with_no_further_call) {
  bursts_t bursts = open_bursts("random");
  for (int round = 0, total = 0; round < 20; round++) {
    launch_many(&bursts, 1 + round);
    await_kernels(&bursts, total += 1 + round);
    finish(&bursts);
  }
  CHECK_LT(0, chains());
}

SIM_CASE(batches, make_no_native_event_for_one_that_is_released_in_time) {
  bursts_t bursts = open_bursts("random");
  uint64_t records = sim_call_count("cuEventRecord");
  tac_event_t *last[3] = {NULL};
  for (int i = 0; i < 2000; i++) {  // As libsycl does, with a wait for the one before.
    OK(tac_event_release(last[i % 3]));
    OK(launch(&bursts, last[(i + 2) % 3], &last[i % 3]));
  }
  finish(&bursts);
  // A deadline may find any batch with its last three kept.
  CHECK_LE(sim_call_count("cuEventRecord") - records, 3 * chains() + alone() + 1);
  CHECK_LT(sim_call_count("cuEventRecord") - records, 1000);
  CHECK_LT(sim_object_created_count(SIM_OBJECT_EVENT), 1000);
}

SIM_CASE(batches, form_behind_a_host_event_too) {
  bursts_t bursts = open_bursts("random");
  tac_event_t *start = NULL;
  OK(tac_event_create(&start));
  OK(launch(&bursts, start, NULL));
  launch_many(&bursts, 320);
  OK(tac_event_signal(start, TAC_OK));
  finish(&bursts);
  CHECK_LE(alone(), 2);  // The first, and the last if the finish has come to wait for it.
  CHECK_EQ(chains(), 10);
}

SIM_CASE(batches, behind_a_host_event_leave_out_a_launch_that_has_a_wait_of_its_own) {
  bursts_t bursts = open_bursts("random");
  tac_event_t *start = NULL;
  tac_event_t *failing = NULL;
  OK(tac_event_create(&start));
  OK(tac_event_create(&failing));
  OK(launch(&bursts, start, NULL));
  launch_many(&bursts, 10);
  const uint32_t before = bursts.expected;
  OK(launch(&bursts, failing, NULL));
  bursts.expected = before;
  launch_many(&bursts, 10);
  OK(tac_event_signal(failing, TAC_ERROR_DRIVER));
  OK(tac_event_signal(start, TAC_OK));
  CHECK_EQ(tac_queue_finish(bursts.queue), TAC_ERROR_CANCELLED);
  finish(&bursts);
  CHECK_LT(0, chains());
  OK(tac_event_release(start));
  OK(tac_event_release(failing));
}

SIM_CASE(batches, that_the_driver_refuses_go_one_by_one) {
  static const char *const calls[] = {"cuGraphCreate", "cuGraphAddKernelNode",
                                      "cuGraphInstantiateWithFlags",
                                      "cuGraphExecKernelNodeSetParams", "cuGraphLaunch"};
  bursts_t bursts = open_bursts("random");
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    bursts.queue = rig_create_queue(bursts.on, 0);
    sim_fault_arm(calls[i], 2, 3, SIM_FAULT_DEFAULT);
    launch_many(&bursts, 300);
    finish(&bursts);
    CHECK_STR_CONTAINS(sim_fault_disarm(), calls[i]);
  }
}

SIM_CASE(batches, a_launch_that_fails_late_cancels_only_what_waits_for_it) {
  bursts_t bursts = open_bursts("random");
  launch_many(&bursts, 1);
  for (int round = 0; round < 20; round++) {
    tac_event_t *events[3] = {NULL};
    uint32_t before = bursts.expected;
    sim_fault_arm("cuLaunchKernel", 0, 1, SIM_FAULT_DEFAULT);
    OK(launch(&bursts, NULL, &events[0]));
    OK(launch(&bursts, events[0], &events[1]));
    bursts.expected = before;
    OK(launch(&bursts, NULL, &events[2]));
    CHECK_EQ(tac_event_wait(1, &events[2], TAC_WAIT_FOREVER), TAC_OK);
    CHECK_EQ(tac_event_wait(1, &events[1], TAC_WAIT_FOREVER), TAC_ERROR_CANCELLED);
    CHECK_EQ(tac_event_wait(1, &events[0], TAC_WAIT_FOREVER), TAC_ERROR_DRIVER);
    CHECK_STR_CONTAINS(tac_error_message(), "cuLaunchKernel");
    CHECK_EQ(tac_queue_finish(bursts.queue), TAC_ERROR_DRIVER);
    finish(&bursts);
    for (int i = 0; i < 3; i++) OK(tac_event_release(events[i]));
  }
}

SIM_CASE(batches, never_hold_a_kernels_first_launch_which_the_driver_may_refuse) {
  bursts_t bursts = open_bursts("random");
  tac_launch_t first = tac_kernels_launch(bursts.on->empty, 7, NULL, 0);
  launch_many(&bursts, 3);
  finish(&bursts);
  sim_fault_arm("cuLaunchKernel", 0, 1, SIM_FAULT_DEFAULT);
  CHECK_EQ(tac_queue_launch(bursts.queue, &first, 0, NULL, NULL), TAC_ERROR_DRIVER);
  finish(&bursts);
}

SIM_CASE(batches, never_hold_a_launch_with_an_offset_which_the_adapter_may_refuse) {
  bursts_t bursts = open_bursts("random");
  tac_launch_t plain = tac_kernels_launch(bursts.on->empty, 1, NULL, 0);
  plain.dimensions = 3;
  plain.global_size[1] = plain.global_size[2] = 1;
  OK(tac_queue_launch(bursts.queue, &plain, 0, NULL, NULL));
  for (size_t i = 0; i < 3; i++) {
    tac_launch_t moved = plain;
    moved.global_offset[i] = 1;
    CHECK_EQ(tac_queue_launch(bursts.queue, &moved, 0, NULL, NULL), TAC_ERROR_UNSUPPORTED);
    finish(&bursts);
  }
}

SIM_CASE(held_copies, run_with_no_further_call) {
  static uint32_t pageable;
  bursts_t bursts = open_bursts("off");
  launch_many(&bursts, 1);
  OK(tac_queue_copy(bursts.queue, &pageable, bursts.word, sizeof pageable, 0, NULL, NULL));
  launch_many(&bursts, 1);  // It is held behind the copy.
  await_kernels(&bursts, 2);
  finish(&bursts);
  CHECK_EQ(pageable, 1);
}

SIM_CASE(held_fills, that_fail_end_only_after_their_first_steps) {
  bursts_t bursts = open_bursts("off");
  void *memory = NULL;
  tac_event_t *start = NULL;
  tac_event_t *filled = NULL;
  OK(tac_memory_allocate(bursts.on->device, TAC_MEMORY_DEVICE, 64, 0, &memory));
  OK(tac_event_create(&start));
  OK(tac_queue_fill(bursts.queue, memory, "two sets", 8, 64, 1, &start, &filled));
  sim_device_hold(bursts.on->sim, true);
  sim_fault_arm("cuMemsetD2D32Async", 1, 1, SIM_FAULT_DEFAULT);
  OK(tac_event_signal(start, TAC_OK));
  CHECK_EQ(tac_event_wait(1, &filled, 20 * MILLISECOND), TAC_NOT_READY);
  sim_device_hold(bursts.on->sim, false);
  CHECK_EQ(tac_event_wait(1, &filled, TAC_WAIT_FOREVER), TAC_ERROR_DRIVER);
  OK(tac_event_release(start));
  OK(tac_event_release(filled));
}

// The real driver takes 1,021 submissions on a stream. It blocks the next under a lock that
// allocations, new events and new streams need, on any thread.
enum { DRIVER_DEPTH = 1021 };

static uint64_t submissions(void) {
  return alone() + chains();
}

SIM_CASE(pacing, a_stuck_lane_never_fills_the_drivers_queue) {
  bursts_t bursts = open_bursts("off");
  sim_device_hold(bursts.on->sim, true);
  launch_many(&bursts, 4 * DRIVER_DEPTH);
  CHECK_LE(submissions(), DRIVER_DEPTH);
  CHECK_LE(DRIVER_DEPTH / 2, submissions());
  sim_device_hold(bursts.on->sim, false);
  finish(&bursts);
}

SIM_CASE(pacing, nor_does_one_that_is_batched) {
  bursts_t bursts = open_bursts("random");
  sim_device_hold(bursts.on->sim, true);
  launch_many(&bursts, 24 * DRIVER_DEPTH);
  OK(tac_queue_flush(bursts.queue));
  CHECK_LE(submissions(), DRIVER_DEPTH);
  sim_device_hold(bursts.on->sim, false);
  finish(&bursts);
}

SIM_CASE(pacing, nor_do_commands_that_a_host_event_lets_go) {
  bursts_t bursts = open_bursts("off");
  tac_event_t *start = NULL;
  OK(tac_event_create(&start));
  OK(launch(&bursts, start, NULL));
  launch_many(&bursts, 4 * DRIVER_DEPTH);
  sim_device_hold(bursts.on->sim, true);
  OK(tac_event_signal(start, TAC_OK));
  for (uint64_t seen = 0; seen == 0 || seen != submissions(); nap()) seen = submissions();
  CHECK_LE(submissions(), DRIVER_DEPTH);
  sim_device_hold(bursts.on->sim, false);
  finish(&bursts);
  OK(tac_event_release(start));
}

SIM_CASE(chains, are_bounded_and_trimmed) {
  bursts_t bursts = open_bursts("random");
  for (uint64_t round = 1; round <= 12; round++) {
    const tac_launch_t other_shape = tac_kernels_launch(bursts.on->empty, round, NULL, 0);
    for (int i = 0; i < 600; i++) OK(tac_queue_launch(bursts.queue, &other_shape, 0, NULL, NULL));
    launch_many(&bursts, 200);
    finish(&bursts);
    CHECK_LE(sim_object_live_count(SIM_OBJECT_GRAPH), 2 * 64);  // Each has its executable one.
  }
  CHECK_LT(0, sim_object_live_count(SIM_OBJECT_GRAPH));
  OK(tac_device_trim(bursts.on->device));
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_GRAPH), 0);
  launch_many(&bursts, 200);
  finish(&bursts);
  OK(tac_queue_release(bursts.queue));
  while (sim_object_live_count(SIM_OBJECT_GRAPH) > 0) nap();
}

// The device is held, so that only a spare one that was never launched can make room.
SIM_CASE(chains, of_all_queues_share_a_bound_on_nodes) {
  enum { MOST_QUEUES = 500, LAUNCHES = 1500, MOST_NODES = 16384, LONGEST = 32 };
  const rig *on = open_bursts("random").on;
  static tac_queue_t *queues[MOST_QUEUES];
  size_t count = 0;
  sim_device_hold(on->sim, true);
  for (int beyond = 0; beyond < 2; count++) {
    REQUIRE_LT(count, MOST_QUEUES);
    queues[count] = rig_create_queue(on, 0);
    for (int i = 0; i < LAUNCHES; i++) rig_launch(on, queues[count], NULL);
    OK(tac_queue_flush(queues[count]));
    beyond += sim_call_count("cuGraphAddKernelNode") > MOST_NODES - LONGEST;
  }
  const uint64_t most_destroyed = LONGEST * sim_call_count("cuGraphExecDestroy");
  CHECK_LE(sim_call_count("cuGraphAddKernelNode"), MOST_NODES + most_destroyed);
  sim_device_hold(on->sim, false);
  for (size_t i = 0; i < count; i++) OK(tac_queue_finish(queues[i]));
  CHECK_EQ(sim_device_kernel_count(on->sim), count * LAUNCHES);
}

SIM_CASE(chains, do_not_outlive_the_program_of_their_kernels) {
  bursts_t bursts = open_bursts("random");
  tac_kernel_t *lasting = bursts.update;
  tac_program_t *program = NULL;
  OK(tac_kernels_build(bursts.on->device, "suite", &program));
  OK(tac_kernel_create(program, "update", &bursts.update));
  uint64_t modules = sim_object_live_count(SIM_OBJECT_MODULE);
  launch_many(&bursts, 200);
  OK(tac_kernel_release(bursts.update));
  OK(tac_program_release(program));
  enum { MOST_BUILDS = 5000 };
  static tac_program_t *later[MOST_BUILDS];  // A build unloads the released.
  size_t built = 0;
  for (; sim_object_live_count(SIM_OBJECT_MODULE) >= modules + built; built++) {
    REQUIRE_LT(built, MOST_BUILDS);
    OK(tac_queue_finish(bursts.queue));
    nap();
    OK(tac_kernels_build(bursts.on->device, "suite", &later[built]));
  }
  while (built > 0) OK(tac_program_release(later[--built]));
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_GRAPH), 0);
  bursts.update = lasting;
  launch_many(&bursts, 200);
  finish(&bursts);
}

static pthread_t trimmer, watcher;

static void *trim(void *device) {
  tac_device_trim(device);
  return NULL;
}

// Once the exit has begun, what is released no longer goes back to the driver.
static void *let_go_at_exit(void *device) {
  size_t bytes = 0;
  tac_virtual_get_granularity(device, &bytes, &(size_t){0});
  for (uint64_t made = 0; sim_call_count("cuMemRelease") == made; made++, nap()) {
    tac_physical_t *physical = NULL;
    tac_physical_create(device, bytes, &physical);
    tac_physical_release(physical);
  }
  sim_call_hold(NULL);
  return NULL;
}

static void check_that_some_are_left(void) {
  pthread_join(watcher, NULL);
  pthread_join(trimmer, NULL);
  if (sim_object_live_count(SIM_OBJECT_GRAPH) == 0 || sim_misuse_count() > 0) _exit(1);
}

// The driver is spared the second queue's. The leak sanitizer checks that they are not lost.
SIM_CASE(chains, whose_clean_up_the_exit_overtakes_are_left_but_not_lost) {
  REQUIRE_EQ(atexit(check_that_some_are_left), 0);
  bursts_t bursts = open_bursts("random");
  for (int i = 0; i < 2; i++) {
    bursts.queue = rig_create_queue(bursts.on, 0);
    launch_many(&bursts, 200);
    finish(&bursts);
  }
  sim_call_hold("cuGraphExecDestroy");
  REQUIRE_EQ(pthread_create(&trimmer, NULL, trim, bursts.on->device), 0);
  while (sim_call_held_count() == 0) nap();
  REQUIRE_EQ(pthread_create(&watcher, NULL, let_go_at_exit, bursts.on->device), 0);
}
