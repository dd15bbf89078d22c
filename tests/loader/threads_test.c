// Tactus's threads, on the host backend: their limit, and their end. Neither suits a sanitizer.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <tactus/tactus.h>
#include <unistd.h>

#include "harness.h"

static tac_queue_t *open_queue(void) {
  tac_device_t *device = NULL;
  tac_queue_t *queue = NULL;
  REQUIRE_EQ(tac_device_get_best("host:0", &device), TAC_OK);
  REQUIRE_EQ(tac_queue_create(device, NULL, &queue), TAC_OK);
  return queue;
}

static void check_in_a_process(void (*body)(void)) {
  pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    body();
    _exit(test_has_failed());
  }
  int status = -1;
  for (int waited_ms = 0; waitpid(child, &status, WNOHANG) == 0; waited_ms += 10) {
    if (waited_ms > 60000) kill(child, SIGKILL);
    usleep(10000);
  }
  CHECK_EQ(status, 0);
}

static tac_event_t *gate;
static atomic_uint begun, ended;

static void block(tac_event_t *event, tac_status_t result, void *unused) {
  (void)event, (void)result, (void)unused;
  begun++;
  CHECK_EQ(tac_event_wait(1, &gate, TAC_WAIT_FOREVER), TAC_OK);
  ended++;
}

static void do_nothing(void *unused) {
  (void)unused;
}

static void pass_the_limit(void) {
  enum { COUNT = TAC_MAX_HOST_CALLS + 10 };
  tac_queue_t *queue = open_queue();
  tac_event_t *start = NULL;
  REQUIRE_EQ(tac_event_create(&start), TAC_OK);
  REQUIRE_EQ(tac_event_create(&gate), TAC_OK);
  for (int i = 0; i < COUNT; i++) REQUIRE_EQ(tac_event_on_complete(start, block, NULL), TAC_OK);
  REQUIRE_EQ(tac_event_signal(start, TAC_OK), TAC_OK);
  while (begun < TAC_MAX_HOST_CALLS) usleep(1000);
  CHECK_EQ(tac_event_on_complete(start, block, NULL), TAC_ERROR_LIMIT);
  CHECK_EQ(tac_queue_host_function(queue, do_nothing, NULL, 0, NULL, NULL), TAC_ERROR_LIMIT);
  CHECK_STR_CONTAINS(tac_error_message(), "4096 host functions and callbacks");
  CHECK_EQ(begun, TAC_MAX_HOST_CALLS);
  REQUIRE_EQ(tac_event_signal(gate, TAC_OK), TAC_OK);
  while (ended < COUNT) usleep(1000);
}

TEST_CASE(threads, past_the_limit_new_host_calls_are_refused_and_the_others_all_run) {
  check_in_a_process(pass_the_limit);
}

static atomic_uint threads_used;

static void count_thread(void *round) {
  static _Thread_local uintptr_t counted_in;
  threads_used += counted_in != *(uintptr_t *)round;
  counted_in = *(uintptr_t *)round;
}

// If they took turns, none would ever be idle for long enough to end.
static void trickle_after_a_flood(void) {
  enum { FLOOD = 64, FEW = 8, MOST_ROUNDS = 50 };
  tac_queue_t *queue = open_queue();
  tac_event_t *start = NULL;
  REQUIRE_EQ(tac_event_create(&start), TAC_OK);
  REQUIRE_EQ(tac_event_create(&gate), TAC_OK);
  REQUIRE_EQ(tac_event_signal(start, TAC_OK), TAC_OK);
  for (int i = 0; i < FLOOD; i++) REQUIRE_EQ(tac_event_on_complete(start, block, NULL), TAC_OK);
  while (begun < FLOOD) usleep(1000);
  REQUIRE_EQ(tac_event_signal(gate, TAC_OK), TAC_OK);
  threads_used = FLOOD;
  for (uintptr_t round = 1; round <= MOST_ROUNDS && threads_used > FEW; round++) {
    threads_used = 0;
    for (int i = 0; i < FLOOD; i++) {
      REQUIRE_EQ(tac_queue_host_function(queue, count_thread, &round, 0, NULL, NULL), TAC_OK);
      REQUIRE_EQ(tac_queue_finish(queue), TAC_OK);
    }
  }
  CHECK_LE(threads_used, FEW);
}

TEST_CASE(threads, after_a_flood_a_trickle_of_jobs_keeps_few_busy) {
  check_in_a_process(trickle_after_a_flood);
}

static void end_the_main_thread(void) {
  static char byte;
  tac_queue_t *queue = open_queue();
  CHECK_EQ(tac_queue_fill(queue, &byte, "x", 1, 1, 0, NULL, NULL), TAC_OK);
  CHECK_EQ(tac_queue_host_function(queue, do_nothing, NULL, 0, NULL, NULL), TAC_OK);
  CHECK_EQ(tac_queue_finish(queue), TAC_OK);
  if (!test_has_failed()) syscall(SYS_exit, 0);  // pthread_exit, without unwinding the harness.
}

TEST_CASE(threads, the_process_ends_with_the_last_thread_of_the_program) {
  check_in_a_process(end_the_main_thread);
}
