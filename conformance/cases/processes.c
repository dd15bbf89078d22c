// What needs a process of its own: fork, exit, the environment, and a kernel that faults.
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

// Runs `body` in a fork, which then leaves through exit() and its handlers.
static void check_in_a_fork(void (*body)(void *context), void *context) {
  fflush(NULL);
  pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(PATIENCE_NS / SECONDS);
    body(context);
    exit(test_has_failed());
  }
  int status = -1;
  CHECK_EQ(waitpid(child, &status, 0), child);
  CHECK_EQ(status, 0);
}

static void do_nothing(void *unused) {
  (void)unused;
}

static void try_to_submit(void *queue) {
  uint32_t count = 0;
  tac_event_t *event = NULL;
  CHECK_ERROR(tac_queue_barrier(queue, NO_WAITS, NULL), TAC_ERROR_FORKED, "fork");
  CHECK_ERROR(tac_queue_finish(queue), TAC_ERROR_FORKED, "fork");
  CHECK_ERROR(tac_device_list(NULL, 0, NULL, &count), TAC_ERROR_FORKED, "fork");
  CHECK_ERROR(tac_event_create(&event), TAC_ERROR_FORKED, "fork");
  CHECK_ERROR(tac_queue_release(queue), TAC_ERROR_FORKED, "fork");
}

CHILD_CASE(fork_after_use) {
  tac_device_t *device = find_device(NULL);
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, GATE_HOST_FUNCTION);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  tac_event_t *in_flight = enqueue_gated_store(queue, gate, word, 42);
  REQUIRE_EVENTUALLY(gate_is_reached(gate));
  check_in_a_fork(do_nothing, NULL);
  check_in_a_fork(try_to_submit, queue);
  gate_open(gate);
  REQUIRE_OK(wait_for(in_flight));
  CHECK_EQ(read_word(device, word), 42);
}

// A fork has the heap of the other threads but not their stacks, so to a leak check it leaks.
static const char *const without_leak_check[] = {"LSAN_OPTIONS=detect_leaks=0", NULL};

DEVICE_CASE(processes, a_fork_after_use_gets_an_error_and_exits_cleanly, 0) {
  run_child(device, "fork_after_use", without_leak_check);
}

static void use_the_device(void *unused) {
  (void)unused;
  tac_device_t *device = find_device(NULL);
  check_store_runs(device, suite_program(device));
}

CHILD_CASE(fork_before_use) {
  check_in_a_fork(use_the_device, NULL);
  use_the_device(NULL);
}

DEVICE_CASE(processes, a_fork_before_use_works, 0) {
  run_child(device, "fork_before_use", NULL);
}

static struct {
  tac_program_t *program;
  tac_kernel_t *kernel;
  tac_queue_t *queue;
  tac_graph_t *graph;
  tac_event_t *event;
  void *memory;
} leftovers;

// Runs after the driver's own handlers, which were registered later.
static void release_leftovers(void) {
  const bool released = tac_event_release(leftovers.event) == TAC_OK &&
                        tac_graph_release(leftovers.graph) == TAC_OK &&
                        tac_queue_release(leftovers.queue) == TAC_OK &&
                        tac_kernel_release(leftovers.kernel) == TAC_OK &&
                        tac_program_release(leftovers.program) == TAC_OK;
  tac_memory_free(leftovers.memory);  // may say that the driver is gone
  if (!released) _exit(1);
}

CHILD_CASE(release_at_exit) {
  REQUIRE_EQ(atexit(release_leftovers), 0);
  tac_device_t *device = find_device(NULL);
  REQUIRE_EQ(tac_kernels_build(device, "suite", &leftovers.program), TAC_OK);
  REQUIRE_OK(tac_kernel_create(leftovers.program, "empty", &leftovers.kernel));
  REQUIRE_OK(tac_queue_create(device, NULL, &leftovers.queue));
  REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 64, 0, &leftovers.memory));
  REQUIRE_OK(tac_graph_create(device, &leftovers.graph));
  tac_launch_t launch = tac_kernels_launch(leftovers.kernel, 1, NULL, 0);
  REQUIRE_OK(tac_graph_add_launch(leftovers.graph, &launch, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(leftovers.graph));
  REQUIRE_OK(tac_queue_launch_graph(leftovers.queue, leftovers.graph, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_tag(leftovers.queue, NO_WAITS, &leftovers.event));
  REQUIRE_OK(wait_for(leftovers.event));
}

DEVICE_CASE(processes, objects_can_be_released_from_an_early_exit_handler, 0) {
  run_child(device, "release_at_exit", NULL);
}

CHILD_CASE(exit_with_work_held_back) {
  REQUIRE_OK(tac_queue_create(find_device(NULL), NULL, &leftovers.queue));
  REQUIRE_OK(tac_event_create(&leftovers.event));
  REQUIRE_OK(tac_queue_barrier(leftovers.queue, AFTER(leftovers.event), NULL));
}

DEVICE_CASE(processes, exit_does_not_wait_for_work_that_is_held_back, 0) {
  run_child(device, "exit_with_work_held_back", NULL);
}

CHILD_CASE(submit_time_from_the_environment) {
  tac_device_t *device = find_device(NULL);
  bool has_it = device_has(device, TAC_CAP_DEVICE_SUBMIT_TIME);
  CHECK_EQ(queue_info(make_queue(device, 0)).submit_time,
           has_it ? TAC_SUBMIT_TIME_EVENT_DEPENDENCY : TAC_SUBMIT_TIME_HOST_CLOCK);
  CHECK_EQ(queue_info(make_timed_queue(device, 0, TAC_SUBMIT_TIME_HOST_CLOCK)).submit_time,
           TAC_SUBMIT_TIME_HOST_CLOCK);
}

CHILD_CASE(bad_submit_time) {
  tac_queue_t *queue = NULL;
  CHECK_ERROR(tac_queue_create(find_device(NULL), NULL, &queue), TAC_ERROR_INVALID_ARGUMENT,
              "TACTUS_SUBMIT_TIME");
}

DEVICE_CASE(processes, the_environment_picks_the_default_submit_time, 0) {
  run_child(device, "submit_time_from_the_environment",
            (const char *[]){"TACTUS_SUBMIT_TIME= Event-Dependency\r", NULL});
  run_child(device, "bad_submit_time", (const char *[]){"TACTUS_SUBMIT_TIME=soon", NULL});
}

CHILD_CASE(fault) {
  const tac_status_t lost = TAC_ERROR_DEVICE_LOST;
  tac_device_t *device = find_device(NULL);
  tac_device_t *survivor = find_device("host:*");
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  tac_queue_t *bystander = make_queue(device, 0);
  tac_event_t *earlier = enqueue_update(queue, word, 1, NO_WAITS);
  tac_times_t earlier_times = times_of(earlier);
  tac_event_t *start = make_host_event();
  tac_event_t *faulting = enqueue_store(queue, NULL, 1, AFTER(start));
  tac_event_t *behind = enqueue_store(queue, word, 2, NO_WAITS);
  tac_event_t *elsewhere = enqueue_marker(make_queue(survivor, 0), AFTER(faulting));
  REQUIRE_OK(tac_event_signal(start, TAC_OK));

  CHECK_ERROR(wait_for(faulting), lost, "");
  CHECK_STATUS(wait_for(behind), lost);
  CHECK_STATUS(wait_for(elsewhere), TAC_ERROR_CANCELLED);
  CHECK_STATUS(tac_queue_finish(queue), lost);
  tac_times_t times = {.struct_size = sizeof times};
  CHECK_STATUS(tac_event_get_times(faulting, &times), lost);
  CHECK_EQ(times_of(earlier).end_ns, earlier_times.end_ns);
  CHECK_ERROR(launch_update(bystander, word, 1, NO_WAITS, NULL), lost, "");
  void *memory = NULL;
  CHECK_STATUS(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 4, 0, &memory), lost);
  check_store_runs(survivor, suite_program(survivor));
}

DEVICE_CASE(processes, a_kernel_that_faults_loses_only_its_device, TAC_CAP_FAULT_DETECTION) {
  run_child(device, "fault", NULL);
}
