// Every call works as a thread's first, and leaves the thread's CUDA context or HIP device alone,
// and its capture mode.
#include <pthread.h>

#include "workload.h"

// Both drivers return 0 for success, and have handles and numbers that fit these types.
typedef int get_function(void *out_value);
typedef int set_function(intptr_t value);
typedef int create_function(intptr_t *out_context, unsigned flags, int device);

static intptr_t get_current(void) {
  intptr_t current = 0;
  if (rig_backend_is("level_zero")) return 0;
  get_function *get =
      rig_driver_function(rig_backend_is("hip") ? "hipGetDevice" : "cuCtxGetCurrent");
  REQUIRE_EQ(get(&current), 0);
  return current;
}

// It also puts the thread in the default mode.
static int take_capture_mode(void) {
  int mode = 0;
  if (rig_backend_is("level_zero")) return 0;
  REQUIRE_EQ(((get_function *)rig_driver_function("cuThreadExchangeStreamCaptureMode"))(&mode), 0);
  return mode;
}

static void choose_own(void) {
  intptr_t context;
  if (rig_backend_is("hip")) {
    REQUIRE_EQ(((set_function *)rig_driver_function("hipSetDevice"))(1), 0);
  } else {
    REQUIRE_EQ(((create_function *)rig_driver_function("cuCtxCreate_v2"))(&context, 0, 0), 0);
  }
}

static bool with_own;

static void *run_checked(void *argument) {
  const workload_step *step = argument;
  if (with_own) choose_own();
  const intptr_t before = get_current();
  if (step->run() != TAC_OK) FAIL_CHECK("The step %s failed: %s", step->name, tac_error_message());
  if (get_current() != before) FAIL_CHECK("The step %s changed the thread's context", step->name);
  CHECK_EQ(take_capture_mode(), 0);
  return NULL;
}

static void run_on_new_thread(const workload_step *step) {
  pthread_t thread;
  REQUIRE_EQ(pthread_create(&thread, NULL, run_checked, (void *)step), 0);
  pthread_join(thread, NULL);
  REQUIRE(!test_has_failed());
}

static void run_workload(void) {
  REQUIRE(workload_begin());
  CHECK_EQ(get_current(), 0);
  for (size_t i = 0; workload_step_at(i); i++) run_on_new_thread(workload_step_at(i));
  workload_check_results();
  run_on_new_thread(&(workload_step){.name = "end", .run = workload_end});
}

SIM_CASE(context, a_new_thread_is_left_with_none) {
  run_workload();
}

SIM_CASE_ON("cuda hip", context, a_thread_keeps_its_own) {
  with_own = true;
  run_workload();
}

SIM_CASE_ON("cuda hip", context, a_stream_capture_of_the_program_is_not_spoiled) {
  sim_capture_begin();
  run_workload();
}
