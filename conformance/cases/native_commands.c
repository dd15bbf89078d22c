// Native commands on a queue. The cases know no driver, so their "library" works through a queue
// that wraps the handle which it is given.
#include <pthread.h>
#include <stdatomic.h>

#include "support.h"

typedef struct {
  tac_device_t *device;
  uint32_t *word;
  tac_queue_t *own_queue;  // Optional: the function also tries to finish it, and enqueues on it.
  tac_status_t result;
  atomic_uint call_count;
  pthread_t thread;
} library_t;

static tac_status_t update_natively(const tac_native_target_t *target, void *user_data) {
  library_t *library = user_data;
  library->thread = pthread_self();
  tac_queue_t *wrapper = NULL;
  if (library->result == TAC_OK &&
      CHECK_OK(tac_queue_wrap(library->device, target->queue, NULL, &wrapper))) {
    CHECK_OK(launch_update(keep_queue(wrapper), library->word, 2, NO_WAITS, NULL));
  }
  if (library->own_queue) {
    CHECK_ERROR(tac_queue_finish(library->own_queue), TAC_ERROR_INVALID_STATE, "its own queue");
    CHECK_OK(launch_update(library->own_queue, library->word, 3, NO_WAITS, NULL));
  }
  library->call_count++;
  return library->result;
}

static library_t *make_library(tac_device_t *device) {
  library_t *library = make_buffer(sizeof *library);
  library->device = device;
  library->word = make_words(device, 1);
  return library;
}

static tac_status_t call(tac_queue_t *queue, library_t *library, uint32_t wait_count,
                         tac_event_t *const *waits, tac_event_t **out_event) {
  tac_native_command_t command = {sizeof command, 0, update_natively, library};
  tac_status_t status = tac_queue_native_command(queue, &command, wait_count, waits, out_event);
  if (status == TAC_OK && out_event) keep_event(*out_event);
  return status;
}

#define NEEDS (TAC_CAP_NATIVE_COMMANDS | TAC_CAP_WRAP_NATIVE)

GATED_CASE(native_commands, fall_between_their_neighbours_and_make_no_one_wait, NEEDS) {
  FOR_EACH_ORDER(flags) {
    library_t *library = make_library(device);
    gate_t *gate = make_gate(device, gate_kind);
    tac_queue_t *queue = make_queue(device, flags | TAC_QUEUE_PROFILING);
    uint64_t before_ns = tac_time_now_ns();
    tac_event_t *first = enqueue_gated_store(queue, gate, library->word, 1);
    tac_event_t *native = NULL;
    REQUIRE_OK(call(queue, library, AFTER(first), &native));
    // Only a command that is held back is called later.
    CHECK_EQ(library->call_count, gate_kind == GATE_KERNEL);
    tac_event_t *last = enqueue_update(queue, library->word, 3, AFTER(native));
    CHECK_PENDING(native);
    gate_open(gate);
    REQUIRE_OK(wait_for(last));
    CHECK_EQ(library->call_count, 1);
    CHECK_EQ(pthread_equal(library->thread, pthread_self()) != 0, gate_kind == GATE_KERNEL);
    CHECK_EQ(read_word(device, library->word), after_update(after_update(1, 2), 3));
    CHECK_ORDERED(times_of(native), before_ns, tac_time_now_ns());
    CHECK_FOLLOWS(times_of(native), times_of(first), true);
    CHECK_FOLLOWS(times_of(last), times_of(native), true);
  }
}

DEVICE_CASE(native_commands, follow_a_burst_and_may_enqueue_on_their_queue, NEEDS) {
  library_t *library = make_library(device);
  tac_queue_t *queue = library->own_queue = make_queue(device, 0);
  uint32_t expected = 0;
  for (int i = 0; i < 20; i++) {
    REQUIRE_OK(launch_update(queue, library->word, 1, NO_WAITS, NULL));
    expected = after_update(expected, 1);
  }
  REQUIRE_OK(call(queue, library, NO_WAITS, NULL));
  CHECK_EQ(library->call_count, 1);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, library->word), after_update(after_update(expected, 2), 3));
}

DEVICE_CASE(native_commands, a_failure_is_reported_once_and_spares_the_device, NEEDS) {
  library_t *library = make_library(device);
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *event = NULL;
  library->result = TAC_ERROR_DEVICE_LOST;
  CHECK_ERROR(call(queue, library, NO_WAITS, &event), TAC_ERROR_DEVICE_LOST, "native function");
  CHECK(event == NULL);
  CHECK_OK(tac_queue_finish(queue));

  library->result = TAC_NOT_READY;
  tac_event_t *start = make_host_event();
  REQUIRE_OK(call(queue, library, AFTER(start), &event));
  REQUIRE_OK(tac_event_signal(start, TAC_OK));
  CHECK_ERROR(wait_for(event), TAC_ERROR_DRIVER, "TAC_NOT_READY");
  CHECK_STATUS(tac_queue_finish(queue), TAC_ERROR_DRIVER);
  CHECK_EQ(library->call_count, 2);
  CHECK_OK(wait_for(enqueue_store(queue, library->word, 1, NO_WAITS)));
}

typedef struct {
  tac_device_t *device;
  gate_t *gate;
  uint32_t *word;
} half_done_t;

static tac_status_t store_and_fail(const tac_native_target_t *target, void *user_data) {
  const half_done_t *half = user_data;
  tac_queue_t *wrapper = NULL;
  if (CHECK_OK(tac_queue_wrap(half->device, target->queue, NULL, &wrapper))) {
    launch_gated_store(keep_queue(wrapper), half->gate, half->word, 42, NULL);
  }
  return TAC_ERROR_NOT_FOUND;
}

DEVICE_CASE(native_commands, one_that_fails_ends_only_after_the_work_that_it_left,
            NEEDS | TAC_CAP_CONCURRENT_HOST_ACCESS) {
  half_done_t half = {device, make_gate(device, GATE_KERNEL), make_words(device, 1)};
  tac_queue_t *queue = make_queue(device, 0);
  tac_native_command_t command = {sizeof command, 0, store_and_fail, &half};
  CHECK_STATUS(tac_queue_native_command(queue, &command, NO_WAITS, NULL), TAC_ERROR_NOT_FOUND);
  CHECK_PENDING(enqueue_host_function(queue, count_call, make_buffer(4), NO_WAITS));
  gate_open(half.gate);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, half.word), 42);
}

DEVICE_CASE(native_commands, a_cancelled_one_is_never_called, NEEDS) {
  library_t *library = make_library(device);
  tac_event_t *failed = make_host_event();
  tac_event_t *event = NULL;
  REQUIRE_OK(tac_event_signal(failed, TAC_ERROR_DRIVER));
  REQUIRE_OK(call(make_queue(device, 0), library, AFTER(failed), &event));
  CHECK_STATUS(wait_for(event), TAC_ERROR_CANCELLED);
  CHECK_EQ(library->call_count, 0);
}

DEVICE_CASE(native_commands, need_the_capability_a_function_and_known_flags, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_native_command_t command = {.struct_size = sizeof command};
  CHECK_ERROR(tac_queue_native_command(queue, &command, NO_WAITS, NULL), TAC_ERROR_INVALID_ARGUMENT,
              "function");
  command = (tac_native_command_t){sizeof command, 0x80, update_natively, make_library(device)};
  CHECK_ERROR(tac_queue_native_command(queue, &command, NO_WAITS, NULL), TAC_ERROR_INVALID_ARGUMENT,
              "flags");
  if (device_has(device, TAC_CAP_NATIVE_COMMANDS)) return;
  CHECK_ERROR(call(queue, command.user_data, NO_WAITS, NULL), TAC_ERROR_UNSUPPORTED, "native");
}
