// In-order lists, native work, and what the driver ties to a list or an event.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "simulated.h"

static uint64_t append_count(void) {
  uint64_t count = 0;
  for (size_t i = 0; sim_call_name(i); i++) {
    if (strstr(sim_call_name(i), "zeCommandListAppend")) count += sim_call_count(sim_call_name(i));
  }
  return count;
}

TEST_CASE(lanes, that_run_in_order_take_one_append_for_any_launch) {
  if (!lists_run_in_order()) SKIP("The lists do not run in order");
  tac_device_t *device = device_number("0");
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queues[] = {make_queue(device, TAC_QUEUE_PROFILING), make_queue(device, 0)};
  REQUIRE_OK(tac_queue_get_native(queues[1], &(void *){NULL}));
  tac_event_t *last = enqueue_store(queues[1], word, 0, NO_WAITS);
  uint32_t expected = 0;
  hold_device(0);
  const uint64_t before = append_count();
  for (uint32_t i = 0; i < 20; i++) {
    last = enqueue_update(queues[i / 2 % 2], word, i, AFTER(last));
    expected = after_update(expected, i);
  }
  CHECK_EQ(append_count() - before, 20);
  let_device_go(0);
  finish(queues[1]);
  CHECK_EQ(read_word(device, word), expected);
}

TEST_CASE(lanes, hand_their_copies_to_a_copy_engine) {
  tac_device_t *device = device_number("0");
  uint64_t (*copy_engine_count)(void) = NULL;
  REQUIRE_ZE(zeDriverGetExtensionFunctionAddress(native_of(device).platform, "simCopyEngineCount",
                                                 (void **)&copy_engine_count));
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *word = make_words(device, 1);
  uint32_t *copy = make_memory(device, TAC_MEMORY_HOST, sizeof *copy);
  const uint64_t before = copy_engine_count();
  enqueue_store(queue, word, 42, NO_WAITS);
  enqueue_copy(queue, copy, word, sizeof *word, NO_WAITS);
  finish(queue);
  CHECK_EQ(*copy, 42);
  CHECK_EQ(copy_engine_count() - before, lists_run_in_order());
}

// ---- Idleness.

static bool is_idle(tac_queue_t *queue) {
  bool idle = false;
  REQUIRE_OK(tac_queue_is_idle(queue, &idle));
  return idle;
}

static void append_native_fill(void *list, uint32_t *word, uint32_t value) {
  REQUIRE_ZE(zeCommandListAppendMemoryFill(list, word, &value, 4, 4, NULL, 0, NULL));
}

// In the second round, all that the first query has left behind has ended before the fill comes.
static void check_idle_follows_native_work(tac_queue_t *queue, void *list) {
  tac_device_t *device = queue_device(queue);
  uint32_t *word = make_memory(device, TAC_MEMORY_HOST, sizeof *word);
  finish(queue);
  CHECK(is_idle(queue));
  for (uint32_t value = 1; value <= 3; value++) {
    const uint64_t blocked = sim_thread_blocking_count();
    hold_device(0);
    append_native_fill(list, word, value);
    CHECK(!is_idle(queue));
    CHECK(!is_idle(queue));
    CHECK_EQ(sim_thread_blocking_count(), blocked);
    let_device_go(0);
    if (value == 1) {
      finish(queue);
    } else {
      REQUIRE_EVENTUALLY(is_idle(queue));
    }
    CHECK_EQ(*word, value);
  }
  finish(queue);
}

TEST_CASE(idleness, counts_native_work_on_a_list_that_was_handed_out) {
  tac_queue_t *queue = make_queue(device_number("0"), 0);
  void *list = NULL;
  REQUIRE_OK(tac_queue_get_native(queue, &list));
  check_idle_follows_native_work(queue, list);
}

TEST_CASE(idleness, counts_native_work_on_a_wrapped_list) {
  tac_device_t *device = device_number("0");
  ze_command_list_handle_t list = make_native_list(device);
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_wrap(device, list, NULL, &queue));
  check_idle_follows_native_work(queue, list);
  retire_queue(queue);
  REQUIRE_ZE(zeCommandListDestroy(list));
}

TEST_CASE(idleness, counts_a_launch_that_came_after_the_last_query) {
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *word = make_words(device, 1);
  for (int round = 0; round < 2; round++) {
    hold_device(0);
    REQUIRE_OK(launch_update(queue, word, 1, NO_WAITS, NULL));
    CHECK(!is_idle(queue));
    let_device_go(0);
    finish(queue);
  }
  REQUIRE_OK(launch_update(queue, word, 1, NO_WAITS, NULL));
  REQUIRE_EVENTUALLY(is_idle(queue));
  CHECK_EQ(read_word(device, word), after_update(after_update(after_update(0, 1), 1), 1));
}

// ---- Native commands, on lists that may not run in order by themselves.

enum { LONG_FILL_WORDS = 1 << 20 };

static tac_status_t fill_at_length(const tac_native_target_t *target, void *words) {
  CHECK_EQ(zeCommandListAppendMemoryFill(target->queue, words, &(uint32_t){7}, 4,
                                         LONG_FILL_WORDS * sizeof(uint32_t), NULL, 0, NULL),
           ZE_RESULT_SUCCESS);
  return TAC_OK;
}

// A command that is not fenced starts when the one before it starts. No CPU fills 4 MB in 50 us.
TEST_CASE(native_commands, end_before_their_event_and_the_next_command) {
  tac_device_t *device = device_number("1");
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  uint32_t *words = make_words(device, LONG_FILL_WORDS);
  const tac_native_command_t command = {
      .struct_size = sizeof command, .function = fill_at_length, .user_data = words};
  tac_event_t *event = NULL;
  hold_device(1);
  REQUIRE_OK(tac_queue_native_command(queue, &command, NO_WAITS, &event));
  keep_event(event);
  enqueue_update(queue, &words[LONG_FILL_WORDS - 1], 1, NO_WAITS);
  let_device_go(1);
  finish(queue);
  CHECK_EQ(read_word(device, &words[LONG_FILL_WORDS - 1]), after_update(7, 1));
  CHECK_LE(50 * MICROSECONDS, times_of(event).end_ns - times_of(event).start_ns);
}

static tac_status_t refuse(const tac_native_target_t *target, void *unused) {
  (void)target, (void)unused;
  return TAC_ERROR_NOT_FOUND;
}

// The device is held before it gets to the failed command's wait, which is in the list all the
// same.
TEST_CASE(native_commands, that_fail_keep_the_events_that_they_wait_for) {
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, 0);
  tac_queue_t *other = make_queue(device, 0);
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  const tac_native_command_t command = {.struct_size = sizeof command, .function = refuse};
  tac_event_t *waited = NULL;
  launch_gated_store(other, gate, word, 1, &waited);
  REQUIRE_EVENTUALLY(gate_is_reached(gate));
  CHECK_STATUS(tac_queue_native_command(queue, &command, AFTER(waited), &(tac_event_t *){NULL}),
               TAC_ERROR_NOT_FOUND);
  hold_device(0);
  gate_open(gate);
  REQUIRE_OK(wait_for(waited));
  REQUIRE_OK(tac_event_release(waited));
  tac_event_t *marker = enqueue_marker(queue, NO_WAITS);
  // Until the loader has taken that event back, and used it again.
  for (uint32_t round = 0; round < 8; round++) {
    CHECK_PENDING(marker);
    for (uint32_t i = 0; i < 100; i++) enqueue_update(other, word, i, NO_WAITS);
  }
  let_device_go(0);
  finish(other);
  finish(queue);
}

// ---- Events that outlive their list.

enum { KEPT_COUNT = 6 };

// They end together, so that nobody need ask the driver about any but the last.
static void run_and_keep(tac_queue_t *queue, tac_graph_t *graph, tac_event_t **out_events) {
  uint32_t *words = make_words(queue_device(queue), 8);
  hold_device(0);
  for (size_t i = 0; i < KEPT_COUNT; i += 3) {
    REQUIRE_OK(launch_update(queue, words, 1, NO_WAITS, &out_events[i]));
    REQUIRE_OK(tac_queue_fill(queue, words, "abc", 3, 12, NO_WAITS, &out_events[i + 1]));
    REQUIRE_OK(tac_queue_launch_graph(queue, graph, NO_WAITS, &out_events[i + 2]));
  }
  let_device_go(0);
}

TEST_CASE(events, are_read_and_used_again_after_their_list_is_gone) {
  tac_device_t *device = device_number("0");
  tac_graph_t *graph = make_graph(device);
  const tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "empty"), 1, NULL, 0);
  REQUIRE_OK(tac_graph_add_launch(graph, &launch, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(graph));
  for (uint32_t round = 0; round < 8; round++) {
    const tac_queue_desc_t desc = {.struct_size = sizeof desc,
                                   .flags = round < 4 ? TAC_QUEUE_PROFILING : 0};
    ze_command_list_handle_t list = round % 2 ? make_native_list(device) : NULL;
    tac_queue_t *queue = NULL;
    REQUIRE_OK(list ? tac_queue_wrap(device, list, &desc, &queue)
                    : tac_queue_create(device, &desc, &queue));
    tac_event_t *events[KEPT_COUNT];
    run_and_keep(queue, graph, events);
    retire_queue(queue);
    if (list) REQUIRE_ZE(zeCommandListDestroy(list));
    for (size_t i = 0; i < KEPT_COUNT; i++) {
      void *native = NULL;
      REQUIRE_OK(tac_event_get_native(events[i], &native));
      REQUIRE_ZE(zeEventQueryStatus(native));
      if (desc.flags) CHECK_LE(times_of(events[i]).start_ns, times_of(events[i]).end_ns);
      REQUIRE_OK(tac_event_release(events[i]));
    }
  }
  finish(make_queue(device, 0));
}

// ---- printf.

static int real_stdout = -1;
static int captured;

static void end_capture(void *unused) {
  (void)unused;
  if (real_stdout < 0) return;
  dup2(real_stdout, STDOUT_FILENO);
  close(real_stdout);
  close(captured);
  real_stdout = -1;
}

static void begin_capture(void) {
  (void)fflush(stdout);
  real_stdout = dup(STDOUT_FILENO);
  captured = memfd_create("stdout", MFD_CLOEXEC);
  unblock_at_end(end_capture, NULL);
  dup2(captured, STDOUT_FILENO);
}

// In any order, since none is promised between kernels.
static void check_captured(const char *letters) {
  char text[64] = "";
  const ssize_t length = pread(captured, text, sizeof text - 1, 0);
  end_capture(NULL);
  CHECK_EQ(length, strlen(letters));
  for (; *letters; letters++) CHECK(strchr(text, *letters) != NULL);
}

static void speak(tac_queue_t *queue, tac_kernel_t *kernel, char letter, tac_event_t **out_event) {
  const tac_arg_t arg = {TAC_ARG_VALUE, 1, &letter};
  const tac_launch_t launch = tac_kernels_launch(kernel, 1, &arg, 1);
  REQUIRE_OK(tac_queue_launch(queue, &launch, NO_WAITS, out_event));
}

TEST_CASE(printf, is_out_when_a_wait_for_later_work_returns) {
  tac_device_t *device = device_number("0");
  tac_kernel_t *kernel = kernel_of(build(spirv_of(PRINTER, 0)), "speak");
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_graph(device);
  REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  speak(queue, kernel, 'c', NULL);
  REQUIRE_OK(tac_graph_finalize(graph));
  tac_event_t *event = NULL;
  begin_capture();
  hold_device(0);
  speak(queue, kernel, 'a', NULL);
  speak(queue, kernel, 'b', &event);
  keep_event(event);
  tac_event_t *replay = enqueue_graph(queue, graph, NO_WAITS);
  let_device_go(0);
  REQUIRE_OK(wait_for(replay));
  check_captured("abc");

  begin_capture();
  hold_device(0);
  speak(queue, kernel, 'd', NULL);
  let_device_go(0);
  REQUIRE_EVENTUALLY(is_idle(queue));
  check_captured("d");
}

TEST_CASE(printf, does_not_pile_up_events_while_nobody_waits) {
  tac_kernel_t *kernel = kernel_of(build(spirv_of(PRINTER, 0)), "speak");
  tac_queue_t *queue = make_queue(device_number("0"), 0);
  sim_device *device = sim_device_get("level_zero", 0);
  const uint64_t events = sim_object_live_count(SIM_OBJECT_EVENT);
  for (int i = 0; i < 40; i++) {
    const uint64_t ended = sim_device_kernel_count(device);
    speak(queue, kernel, '\0', NULL);
    REQUIRE_EVENTUALLY(sim_device_kernel_count(device) > ended);
  }
  CHECK_LE(sim_object_live_count(SIM_OBJECT_EVENT), events + 4);
  finish(queue);
}
