// A lost device fails its events and wakes its waiters, and the other device goes on.
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "rig.h"

static void check_works(const rig *on) {
  tac_event_t *event;
  const uint64_t before_ns = sim_time_now_ns();
  rig_launch(on, on->queue, &event);
  rig_take_times(event, before_ns);
  OK(tac_queue_finish(on->queue));
}

static void check_refuses_work_and_lets_go(rig *lost) {
  const tac_launch_t launch = tac_kernels_launch(lost->empty, 1, NULL, 0);
  CHECK_EQ(tac_queue_launch(lost->queue, &launch, 0, NULL, NULL), TAC_ERROR_DEVICE_LOST);
  const char *said = strstr(tac_error_message(), "is lost: ");
  CHECK(said && !strstr(said + 1, "is lost: "));
  CHECK_EQ(tac_queue_finish(lost->queue), TAC_ERROR_DEVICE_LOST);
  OK(tac_queue_release(lost->queue));
  OK(tac_kernel_release(lost->empty));
  OK(tac_kernel_release(lost->store));
  OK(tac_kernel_release(lost->gate_kernel));
  OK(tac_program_release(lost->program));
  OK(tac_memory_free(lost->gate));
}

// As a program would, which then goes on with the driver alone.
static void reset_first_device(bool uses_it_again) {
  if (rig_backend_is("hip")) {
    REQUIRE_EQ(((int (*)(void))rig_driver_function("hipDeviceReset"))(), 0);
    if (uses_it_again) {
      REQUIRE_EQ(((int (*)(void **, size_t))rig_driver_function("hipMalloc"))(&(void *){NULL}, 1),
                 0);
    }
    return;
  }
  REQUIRE_EQ(((int (*)(int))rig_driver_function("cuDevicePrimaryCtxReset_v2"))(0), 0);
  if (uses_it_again) {
    REQUIRE_EQ(((int (*)(void **, int))rig_driver_function("cuDevicePrimaryCtxRetain"))(
                   &(void *){NULL}, 0),
               0);
  }
}

// A stale handle that reaches the driver is a misuse, and fails the case.
static void check_reset(bool uses_it_again, tac_status_t (*first_call)(rig *, tac_event_t *)) {
  rig *reset = rig_open(0);
  const rig *other = rig_open(1);
  tac_event_t *event;
  OK(tac_device_get_clock(reset->device,
                          &(tac_clock_info_t){.struct_size = sizeof(tac_clock_info_t)}));
  rig_launch(reset, rig_create_queue(reset, 0), &event);
  OK(tac_event_wait(1, &event, TAC_WAIT_FOREVER));
  reset_first_device(uses_it_again);
  CHECK_EQ(first_call(reset, event), TAC_ERROR_DEVICE_LOST);
  CHECK_STR_CONTAINS(tac_error_message(), "the program reset it");
  OK(tac_event_release(event));
  check_refuses_work_and_lets_go(reset);
  (void)tac_device_trim(reset->device);
  check_works(other);
}

static tac_status_t tag_queue(rig *on, tac_event_t *earlier) {
  return tac_queue_tag(on->queue, 1, &earlier, &(tac_event_t *){NULL});
}

static tac_status_t create_kernel(rig *on, tac_event_t *earlier) {
  (void)earlier;
  return tac_kernel_create(on->program, "add", &(tac_kernel_t *){NULL});
}

SIM_CASE_ON("cuda hip", loss, a_reset_by_the_program_is_an_error_and_no_crash) {
  check_reset(false, tag_queue);
}

SIM_CASE_ON("cuda hip", loss, so_it_is_once_the_program_has_a_new_context) {
  check_reset(true, create_kernel);
}

static void *wait_for_event(void *event) {
  CHECK_EQ(tac_event_wait(1, (tac_event_t *[]){event}, TAC_WAIT_FOREVER), TAC_ERROR_DEVICE_LOST);
  return NULL;
}

static void *wait_for_queue(void *queue) {
  CHECK_EQ(tac_queue_finish(queue), TAC_ERROR_DEVICE_LOST);
  return NULL;
}

static void post(tac_event_t *event, tac_status_t result, void *semaphore) {
  (void)event;
  CHECK_EQ(result, TAC_ERROR_DEVICE_LOST);
  sem_post(semaphore);
}

SIM_CASE(loss, waiters_wake_and_the_other_device_goes_on) {
  static sem_t called_back;
  rig *lost = rig_open(0);
  const rig *other = rig_open(1);
  tac_event_t *finished;
  tac_event_t *pending;
  rig_launch(lost, lost->queue, &finished);
  OK(tac_queue_finish(lost->queue));
  sim_device_hold(lost->sim, true);
  rig_launch(lost, lost->queue, &pending);
  sem_init(&called_back, 0, 0);
  OK(tac_event_on_complete(pending, post, &called_back));
  pthread_t waiters[2];
  REQUIRE_EQ(pthread_create(&waiters[0], NULL, wait_for_event, pending), 0);
  REQUIRE_EQ(pthread_create(&waiters[1], NULL, wait_for_queue, lost->queue), 0);
  usleep(20000);  // only so that the waiters are likely asleep

  sim_device_lose(lost->sim);
  for (size_t i = 0; i < 2; i++) pthread_join(waiters[i], NULL);
  sem_wait(&called_back);
  tac_times_t times = {.struct_size = sizeof times};
  CHECK_EQ(tac_event_query(pending), TAC_ERROR_DEVICE_LOST);
  CHECK_EQ(tac_event_get_times(pending, &times), TAC_ERROR_DEVICE_LOST);
  CHECK_EQ(tac_event_query(finished), TAC_OK);
  OK(tac_event_release(pending));
  OK(tac_event_release(finished));
  check_refuses_work_and_lets_go(lost);
  check_works(other);
}

SIM_CASE(loss, work_of_the_other_device_that_waited_is_cancelled) {
  const rig *lost = rig_open(0);
  const rig *other = rig_open(1);
  tac_event_t *pending;
  tac_event_t *dependent;
  sim_device_hold(lost->sim, true);
  rig_launch(lost, lost->queue, &pending);
  const tac_launch_t launch = tac_kernels_launch(other->empty, 1, NULL, 0);
  OK(tac_queue_launch(other->queue, &launch, 1, &pending, &dependent));
  sim_device_lose(lost->sim);
  CHECK_EQ(tac_event_wait(1, &dependent, TAC_WAIT_FOREVER), TAC_ERROR_CANCELLED);
  CHECK_EQ(tac_queue_finish(other->queue), TAC_ERROR_CANCELLED);
  OK(tac_event_release(pending));
  OK(tac_event_release(dependent));
  check_works(other);
}

static void must_not_run(void *unused) {
  (void)unused;
  FAIL_CHECK("A host function ran after the work before it was lost");
}

SIM_CASE(loss, commands_that_are_held_back_fail) {
  rig *lost = rig_open(0);
  tac_event_t *events[2];
  sim_device_hold(lost->sim, true);
  rig_launch(lost, lost->queue, NULL);
  OK(tac_queue_host_function(lost->queue, must_not_run, NULL, 0, NULL, &events[0]));
  rig_launch(lost, lost->queue, &events[1]);
  sim_device_lose(lost->sim);
  for (size_t i = 0; i < 2; i++) {
    CHECK_EQ(tac_event_wait(1, &events[i], TAC_WAIT_FOREVER), TAC_ERROR_DEVICE_LOST);
    OK(tac_event_release(events[i]));
  }
  check_refuses_work_and_lets_go(lost);
}

static atomic_uint launch_count;

static void *launch_until_refused(void *argument) {
  const rig *on = argument;
  const tac_launch_t launch = tac_kernels_launch(on->empty, 1, NULL, 0);
  tac_status_t status = TAC_OK;
  for (; status == TAC_OK; launch_count++) {
    status = tac_queue_launch(on->queue, &launch, 0, NULL, NULL);
  }
  CHECK_EQ(status, TAC_ERROR_DEVICE_LOST);
  return NULL;
}

// The pressure is the driver's, or the loader's at its depth limit.
static void lose_under_back_pressure(rig *lost) {
  sim_device_hold(lost->sim, true);
  pthread_t feeder;
  REQUIRE_EQ(pthread_create(&feeder, NULL, launch_until_refused, lost), 0);
  while (!sim_device_holds_up_a_submit(lost->sim) && launch_count < TAC_MAX_QUEUE_DEPTH) {
    usleep(1000);
  }
  sim_device_lose(lost->sim);
  pthread_join(feeder, NULL);
  check_refuses_work_and_lets_go(lost);
}

SIM_CASE(loss, an_enqueue_under_back_pressure_wakes) {
  lose_under_back_pressure(rig_open(0));
}

SIM_CASE(loss, also_on_a_queue_whose_native_handle_is_out) {
  rig *lost = rig_open(0);
  OK(tac_queue_get_native(lost->queue, &(void *){NULL}));
  lose_under_back_pressure(lost);
}

SIM_CASE(loss, a_kernel_that_faults_loses_its_device) {
  rig *lost = rig_open(0);
  const rig *other = rig_open(1);
  const tac_arg_t args[] = {tac_kernels_pointer(NULL), TAC_KERNELS_VALUE(uint32_t, 1)};
  const tac_launch_t launch = tac_kernels_launch(lost->store, 1, args, 2);
  tac_event_t *event;
  sim_device_hold(lost->sim, true);
  OK(tac_queue_launch(lost->queue, &launch, 0, NULL, &event));
  sim_device_hold(lost->sim, false);
  wait_for_event(event);
  OK(tac_event_release(event));
  check_refuses_work_and_lets_go(lost);
  check_works(other);
}
