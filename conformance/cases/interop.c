// Native handles. The cases know no driver, so they wrap the handles that Tactus itself gave out.
#include "support.h"

static tac_queue_t *wrap_queue(tac_queue_t *owner, const tac_queue_desc_t *desc) {
  void *native = NULL;
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_get_native(owner, &native));
  REQUIRE_OK(tac_queue_wrap(queue_device(owner), native, desc, &queue));
  return queue;
}

DEVICE_CASE(interop, every_object_has_one_native_handle_or_none_has, 0) {
  tac_native_device_t native = {.struct_size = sizeof native};
  bool has_driver = tac_device_get_native(device, &native) == TAC_OK;
  CHECK(has_driver || !device_has(device, TAC_CAP_WRAP_NATIVE));
  tac_status_t expected = has_driver ? TAC_OK : TAC_ERROR_UNSUPPORTED;
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *event = enqueue_spin(queue, 0, NO_WAITS);
  CHECK_STATUS(tac_device_get_native(device, &native), expected);
  void *handles[2][4] = {{NULL}};
  for (int i = 0; i < 2; i++) {
    CHECK_STATUS(tac_event_get_native(event, &handles[i][0]), expected);
    CHECK_STATUS(tac_queue_get_native(queue, &handles[i][1]), expected);
    CHECK_STATUS(tac_program_get_native(suite_program(device), &handles[i][2]), expected);
    CHECK_STATUS(tac_kernel_get_native(suite_kernel(device, "spin"), &handles[i][3]), expected);
    REQUIRE_OK(tac_queue_finish(queue));
  }
  for (int i = 0; i < 4; i++) {
    CHECK_EQ(handles[0][i] != NULL, has_driver);
    CHECK(handles[0][i] == handles[1][i]);
  }
}

DEVICE_CASE(interop, an_event_of_the_host_alone_has_no_native_handle, 0) {
  void *native = NULL;
  tac_event_t *call =
      enqueue_host_function(make_queue(device, 0), count_call, make_buffer(4), NO_WAITS);
  REQUIRE_OK(wait_for(call));
  CHECK_ERROR(tac_event_get_native(call, &native), TAC_ERROR_UNSUPPORTED, "native");
  CHECK_ERROR(tac_event_get_native(make_host_event(), &native), TAC_ERROR_UNSUPPORTED, "host");
}

DEVICE_CASE(interop, wrapping_needs_the_capability_and_a_handle, 0) {
  bool can_wrap = device_has(device, TAC_CAP_WRAP_NATIVE);
  tac_status_t expected = can_wrap ? TAC_ERROR_INVALID_ARGUMENT : TAC_ERROR_UNSUPPORTED;
  void *native = can_wrap ? NULL : make_buffer(8);
  tac_queue_t *queue = NULL;
  tac_event_t *event = NULL;
  tac_program_t *program = NULL;
  tac_kernel_t *kernel = NULL;
  // To CUDA and HIP a null queue is the default stream.
  if (!can_wrap) CHECK_ERROR(tac_queue_wrap(device, native, NULL, &queue), expected, "");
  CHECK_ERROR(tac_event_wrap(device, native, &event), expected, "");
  CHECK_ERROR(tac_program_wrap(device, native, &program), expected, "");
  CHECK_ERROR(tac_kernel_wrap(suite_program(device), native, "store", &kernel), expected, "");
}

DEVICE_CASE(interop, a_command_held_back_has_no_native_event_yet, TAC_CAP_WRAP_NATIVE) {
  tac_event_t *start = make_host_event();
  tac_event_t *held = enqueue_spin(make_queue(device, 0), 0, AFTER(start));
  void *native = NULL;
  CHECK_STATUS(tac_event_get_native(held, &native), TAC_NOT_READY);
  REQUIRE_OK(tac_event_signal(start, TAC_OK));
  REQUIRE_EVENTUALLY(tac_event_get_native(held, &native) == TAC_OK);
  CHECK(native != NULL);
}

DEVICE_CASE(interop, native_work_falls_between_the_commands_of_its_queue, TAC_CAP_WRAP_NATIVE) {
  FOR_EACH_ORDER(flags) {
    uint32_t *word = make_words(device, 1);
    tac_queue_t *owner = make_queue(device, flags);
    tac_event_t *busy = enqueue_spin(owner, 2 * MILLISECONDS, NO_WAITS);
    tac_event_t *held = enqueue_host_function(owner, count_call, make_buffer(4), AFTER(busy));
    enqueue_update(owner, word, 1, AFTER(held));
    tac_queue_t *wrapper = wrap_queue(owner, NULL);
    CHECK_OK(launch_update(wrapper, word, 2, NO_WAITS, NULL));
    enqueue_update(owner, word, 3, NO_WAITS);
    CHECK_OK(wait_for(enqueue_update(owner, word, 4, NO_WAITS)));
    CHECK_OK(tac_queue_finish(wrapper));
    CHECK_OK(tac_queue_release(wrapper));
    // The wrapper left the native queue alive.
    REQUIRE_OK(wait_for(enqueue_update(owner, word, 5, NO_WAITS)));
    uint32_t expected = 0;
    for (uint32_t step = 1; step <= 5; step++) expected = after_update(expected, step);
    CHECK_EQ(read_word(device, word), expected);
  }
}

DEVICE_CASE(interop, native_work_follows_all_earlier_commands_of_an_out_of_order_queue,
            TAC_CAP_WRAP_NATIVE | TAC_CAP_CONCURRENT_HOST_ACCESS) {
  uint32_t *words = make_words(device, 2);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  tac_queue_t *owner = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  launch_gated_store(owner, gate, words, 42, NULL);
  enqueue_store(owner, words + 1, 7, NO_WAITS);
  tac_event_t *native = enqueue_update(keep_queue(wrap_queue(owner, NULL)), words, 1, NO_WAITS);
  CHECK_PENDING(native);
  gate_open(gate);
  REQUIRE_OK(wait_for(native));
  CHECK_EQ(read_word(device, words), after_update(42, 1));
}

DEVICE_CASE(interop, a_wrapped_queue_has_times, TAC_CAP_WRAP_NATIVE) {
  tac_queue_desc_t desc = {sizeof desc, .flags = TAC_QUEUE_PROFILING};
  tac_queue_t *wrapper = keep_queue(wrap_queue(make_queue(device, TAC_QUEUE_PROFILING), &desc));
  uint64_t before = tac_time_now_ns();
  tac_times_t times = times_of(enqueue_spin(wrapper, 0, NO_WAITS));
  CHECK_ORDERED(times, before, tac_time_now_ns());
}

DEVICE_CASE(interop, a_wrapped_event_orders_work_and_has_no_times, TAC_CAP_WRAP_NATIVE) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *owner = make_queue(device, TAC_QUEUE_PROFILING);
  tac_queue_t *waiter = make_queue(device, 0);
  enqueue_spin(owner, 5 * MILLISECONDS, NO_WAITS);
  tac_event_t *original = enqueue_store(owner, word, 42, NO_WAITS);
  REQUIRE_OK(tac_queue_flush(owner));
  void *native = NULL;
  tac_event_t *wrapper = NULL;
  REQUIRE_OK(tac_event_get_native(original, &native));
  REQUIRE_OK(tac_event_wrap(device, native, &wrapper));
  REQUIRE_OK(wait_for(enqueue_update(waiter, word, 1, AFTER(keep_event(wrapper)))));
  CHECK_EQ(read_word(device, word), after_update(42, 1));
  CHECK_OK(wait_for(wrapper));
  tac_times_t times = {.struct_size = sizeof times};
  CHECK_STATUS(tac_event_get_times(wrapper, &times), TAC_ERROR_UNAVAILABLE);
}

DEVICE_CASE(interop, wrapped_programs_and_kernels_run_and_stay_their_owners, TAC_CAP_WRAP_NATIVE) {
  void *native = NULL;
  tac_program_t *program = NULL;
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(tac_program_get_native(suite_program(device), &native));
  REQUIRE_OK(tac_program_wrap(device, native, &program));
  check_store_runs(device, keep_program(program));
  REQUIRE_OK(tac_kernel_get_native(suite_kernel(device, "store"), &native));
  REQUIRE_OK(tac_kernel_wrap(program, native, "store", &kernel));
  CHECK_STR_EQ(kernel_info(kernel).name, "store");
  uint32_t *words = make_words(device, 2);
  tac_queue_t *queue = make_queue(device, 0);
  tac_arg_t args[] = {tac_kernels_pointer(words), TAC_KERNELS_VALUE(uint32_t, 1)};
  CHECK_OK(wait_for(enqueue_launch(queue, tac_kernels_launch(kernel, 1, args, 2), NO_WAITS)));
  CHECK_OK(tac_kernel_release(kernel));
  REQUIRE_OK(wait_for(enqueue_store(queue, words + 1, 2, NO_WAITS)));
  CHECK_BYTES(device, words, ((uint32_t[]){1, 2}), 8);
}

typedef struct {
  tac_queue_t *queues[2];
  uint32_t *words;
} wrappers_t;

enum { WRAPPER_LAUNCHES = 300 };

static void update_through_a_wrapper(void *context, uint32_t index) {
  const wrappers_t *wrappers = context;
  for (uint32_t i = 0; i < WRAPPER_LAUNCHES; i++) {
    CHECK_OK(launch_update(wrappers->queues[index], wrappers->words + index, i, NO_WAITS, NULL));
  }
  CHECK_OK(tac_queue_finish(wrappers->queues[index]));
}

DEVICE_CASE(interop, two_threads_can_use_two_queues_over_one_native_queue, TAC_CAP_WRAP_NATIVE) {
  tac_queue_t *owner = make_queue(device, 0);
  wrappers_t wrappers = {{owner, keep_queue(wrap_queue(owner, NULL))}, make_words(device, 2)};
  run_threads(2, update_through_a_wrapper, &wrappers);
  uint32_t expected = 0;
  for (uint32_t i = 0; i < WRAPPER_LAUNCHES; i++) expected = after_update(expected, i);
  CHECK_BYTES(device, wrappers.words, ((uint32_t[]){expected, expected}), 8);
}

DEVICE_CASE(interop, a_queue_is_not_idle_while_native_work_runs,
            TAC_CAP_WRAP_NATIVE | TAC_CAP_CONCURRENT_HOST_ACCESS) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  tac_queue_t *owner = make_queue(device, 0);
  tac_queue_t *wrapper = keep_queue(wrap_queue(owner, NULL));
  REQUIRE_EVENTUALLY(queue_is_idle(owner));
  launch_gated_store(wrapper, gate, word, 42, NULL);
  CHECK(!queue_is_idle(owner));
  CHECK(!queue_is_idle(owner));
  gate_open(gate);
  REQUIRE_EVENTUALLY(queue_is_idle(owner));
  CHECK_EQ(read_word(device, word), 42);
}
