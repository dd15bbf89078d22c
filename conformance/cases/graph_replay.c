// Replaying graphs: order, arguments, times and lifetimes.
#include "support.h"

// Some drivers can replay a tag, and none a host function, so a case tries all three ways.
typedef enum { WITH_NOTHING, WITH_TAG, WITH_HOST_FUNCTION, EXTRA_COUNT } extra_t;

static void record_extra(tac_queue_t *queue, extra_t extra) {
  if (extra == WITH_TAG) enqueue_tag(queue, NO_WAITS);
  if (extra == WITH_HOST_FUNCTION) {
    enqueue_host_function(queue, count_call, make_buffer(sizeof(atomic_uint)), NO_WAITS);
  }
}

// Two updates of the word, by steps 1 and 2; `out_first` is optional.
static tac_graph_t *make_updates(tac_device_t *device, uint32_t *word, extra_t extra,
                                 tac_event_t **out_first) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *first = enqueue_update(queue, word, 1, NO_WAITS);
  record_extra(queue, extra);
  enqueue_update(queue, word, 2, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  if (out_first) *out_first = first;
  return graph;
}

static uint32_t after_updates(uint32_t word) {
  return after_update(after_update(word, 1), 2);
}

static tac_times_t tag_times(tac_event_t *replay, tac_event_t *tag) {
  tac_times_t times = {.struct_size = sizeof times};
  REQUIRE_OK(wait_for(replay));
  REQUIRE_OK(tac_event_get_tag_times(replay, tag, &times));
  return times;
}

DEVICE_CASE(replay, is_native_where_the_capability_says, 0) {
  tac_graph_info_t info =
      graph_info(make_updates(device, make_words(device, 1), WITH_NOTHING, NULL));
  CHECK_EQ((info.flags & TAC_GRAPH_NATIVE) != 0, device_has(device, TAC_CAP_NATIVE_GRAPHS));
  CHECK(info.device == device);
  CHECK_LT(0, info.memory_bytes);
}

DEVICE_CASE(replay, back_to_back_on_any_queues_runs_one_after_another, 0) {
  for (extra_t extra = 0; extra < EXTRA_COUNT; extra++) {
    uint32_t *word = make_words(device, 1);
    tac_graph_t *graph = make_updates(device, word, extra, NULL);
    tac_queue_t *queues[] = {make_queue(device, 0), make_queue(device, TAC_QUEUE_OUT_OF_ORDER)};
    uint32_t expected = 0;
    for (int i = 0; i < 40; i++) {
      REQUIRE_OK(tac_queue_launch_graph(queues[i / 2 % 2], graph, NO_WAITS, NULL));
      expected = after_updates(expected);
    }
    for (int i = 0; i < 2; i++) REQUIRE_OK(tac_queue_finish(queues[i]));
    CHECK_EQ(read_word(device, word), expected);
  }
}

GATED_CASE(replay, follows_its_wait_list_and_the_replay_before, 0) {
  for (extra_t extra = 0; extra < EXTRA_COUNT; extra++) {
    uint32_t *word = make_words(device, 1);
    tac_graph_t *graph = make_updates(device, word, extra, NULL);
    tac_queue_t *queues[] = {make_queue(device, 0), make_queue(device, 0), make_queue(device, 0)};
    REQUIRE_OK(wait_for(enqueue_graph(queues[1], graph, NO_WAITS)));
    gate_t *gate = make_gate(device, gate_kind);
    enqueue_graph(queues[1], graph, AFTER(enqueue_gated_store(queues[0], gate, word, 42)));
    tac_event_t *second = enqueue_graph(queues[2], graph, NO_WAITS);
    tac_event_t *later = enqueue_update(queues[2], word, 3, NO_WAITS);
    CHECK_PENDING(second);
    gate_open(gate);
    REQUIRE_OK(wait_for(later));
    CHECK_EQ(read_word(device, word), after_update(after_updates(after_updates(42)), 3));
  }
}

GATED_CASE(replay, of_an_empty_graph_keeps_order, 0) {
  uint32_t *word = make_words(device, 1);
  tac_graph_t *graph = make_graph(device);
  REQUIRE_OK(tac_graph_finalize(graph));
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  launch_gated_store(queue, gate, word, 42, NULL);
  tac_event_t *replay = enqueue_graph(queue, graph, NO_WAITS);
  CHECK_PENDING(replay);
  gate_open(gate);
  CHECK_OK(wait_for(replay));
}

DEVICE_CASE(replay, is_cancelled_whole_by_a_failure, 0) {
  for (extra_t extra = 0; extra < EXTRA_COUNT; extra++) {
    uint32_t *word = make_words(device, 1);
    tac_graph_t *graph = make_updates(device, word, extra, NULL);
    tac_queue_t *queue = make_queue(device, 0);
    tac_event_t *cause = make_host_event();
    tac_event_t *cancelled = enqueue_graph(queue, graph, AFTER(cause));
    tac_event_t *next = enqueue_graph(make_queue(device, 0), graph, NO_WAITS);
    REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
    CHECK_STATUS(wait_for(cancelled), TAC_ERROR_CANCELLED);
    CHECK_OK(wait_for(next));
    CHECK_EQ(read_word(device, word), after_updates(0));
  }
}

// Only some drivers refuse the launch: `store` has no twin that takes an offset.
DEVICE_CASE(replay, fails_if_one_of_its_commands_does, 0) {
  uint32_t *words = make_words(device, 3);
  tac_arg_t args[] = {tac_kernels_pointer(words), TAC_KERNELS_VALUE(uint32_t, 7)};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "store"), 1, args, 2);
  launch.global_offset[0] = 1;
  tac_queue_t *queue = make_queue(device, 0);
  bool is_refused = tac_queue_launch(queue, &launch, NO_WAITS, NULL) != TAC_OK;
  tac_graph_t *graph = make_recording(queue);
  enqueue_host_function(queue, count_call, make_buffer(sizeof(atomic_uint)), NO_WAITS);
  enqueue_launch(queue, launch, NO_WAITS);
  enqueue_store(queue, words + 2, 42, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  tac_event_t *start = make_host_event();
  tac_event_t *replay = enqueue_graph(queue, graph, AFTER(start));
  REQUIRE_OK(tac_event_signal(start, TAC_OK));
  if (is_refused) {
    CHECK_ERROR(wait_for(replay), TAC_ERROR_CANCELLED, "offset");
  } else {
    CHECK_OK(wait_for(replay));
  }
  CHECK_EQ(read_word(device, words + 2), is_refused ? 0 : 42);
}

static tac_status_t set_update(tac_graph_t *graph, tac_event_t *node, uint32_t *word, uint32_t step,
                               uint32_t arg_count) {
  tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, 3),
                      TAC_KERNELS_VALUE(uint32_t, step)};
  return tac_graph_set_args(graph, node, arg_count, sizeof *args, args);
}

DEVICE_CASE(replay, takes_the_arguments_that_were_set_when_it_was_enqueued, 0) {
  for (extra_t round = 0; round < 2 * EXTRA_COUNT; round++) {
    uint32_t *word = make_words(device, 1);
    tac_event_t *node = NULL;
    tac_graph_t *graph = make_updates(device, word, round % EXTRA_COUNT, &node);
    tac_queue_t *queue = make_queue(device, 0);
    tac_event_t *start = make_host_event();
    if (round < EXTRA_COUNT)
      REQUIRE_OK(tac_queue_barrier(queue, AFTER(start), NULL));
    else
      enqueue_spin(queue, 2 * MILLISECONDS, NO_WAITS);
    uint32_t expected = 0;
    for (uint32_t step = 1; step <= 5; step++) {
      REQUIRE_OK(tac_queue_launch_graph(queue, graph, NO_WAITS, NULL));
      REQUIRE_OK(set_update(graph, node, word, step + 1, 3));
      expected = after_update(after_update(expected, step), 2);
    }
    REQUIRE_OK(tac_event_signal(start, TAC_OK));
    REQUIRE_OK(tac_queue_finish(queue));
    CHECK_EQ(read_word(device, word), expected);
  }
}

DEVICE_CASE(replay, bad_new_arguments_leave_the_old_ones, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *fill = enqueue_fill(queue, word, 5, 1, NO_WAITS);
  tac_event_t *launch = enqueue_update(queue, word, 1, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK_ERROR(set_update(graph, fill, word, 9, 3), TAC_ERROR_INVALID_ARGUMENT, "launch");
  if (kernel_info(suite_kernel(device, "update")).arg_count != TAC_UNKNOWN_COUNT) {
    CHECK_ERROR(set_update(graph, launch, word, 9, 2), TAC_ERROR_INVALID_ARGUMENT, "3 arguments");
  }
  REQUIRE_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
  CHECK_EQ(read_word(device, word), after_update(5, 1));
}

DEVICE_CASE(replay, reads_host_memory_anew_each_time, 0) {
  uint32_t *word = make_words(device, 1);
  uint32_t *on_host = make_buffer(sizeof *on_host);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  enqueue_copy(queue, word, on_host, 4, NO_WAITS);
  enqueue_update(queue, word, 1, NO_WAITS);
  enqueue_copy(queue, on_host, word, 4, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  for (uint32_t value = 10; value < 13; value++) {
    *on_host = value;
    REQUIRE_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
    CHECK_EQ(*on_host, after_update(value, 1));
  }
}

DEVICE_CASE(replay, of_odd_fills_and_strided_copies, 0) {
  uint8_t *memory = make_memory_with(device, TAC_MEMORY_DEVICE, "....................", 20);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  tac_fill_t fill = {sizeof fill,      .destination = memory + 1,
                     .pattern = "abc", .pattern_bytes = 3,
                     .row_bytes = 3,   .rows = 2,
                     .row_pitch = 5};
  tac_copy_t copy = {
      sizeof copy, .destination = memory + 12, .source = memory + 2, .row_bytes = 2, .rows = 2,
      .slices = 1, .destination_row_pitch = 3, .source_row_pitch = 5};
  REQUIRE_OK(tac_queue_fill_strided(queue, &fill, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_copy_strided(queue, &copy, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(graph));
  REQUIRE_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
  CHECK_BYTES(device, memory, ".abc..abc...bc.bc...", 20);
}

TIMED_CASE(replay, has_an_event_that_spans_every_branch, 0) {
  const uint64_t duration = 2 * MILLISECONDS;
  for (extra_t extra = 0; extra < EXTRA_COUNT; extra++) {
    tac_queue_t *queue =
        make_timed_queue(device, TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING, strategy);
    tac_graph_t *graph = make_recording(queue);
    record_extra(queue, extra);
    enqueue_spin(queue, duration, AFTER(enqueue_spin(queue, duration, NO_WAITS)));
    enqueue_spin(queue, 0, NO_WAITS);
    REQUIRE_OK(tac_graph_finalize(graph));
    uint64_t before = tac_time_now_ns();
    tac_event_t *replay = enqueue_graph(queue, graph, NO_WAITS);
    tac_times_t later = times_of(enqueue_tag(queue, NO_WAITS));
    tac_times_t times = times_of(replay);
    CHECK_ORDERED(times, before, later.start_ns);
    CHECK_LE(tac_kernels_have_timer(device) ? duration * 19 / 10 : duration / 10,
             times.end_ns - times.start_ns + times.shift_ns);
    if (strategy != TAC_SUBMIT_TIME_SECONDARY_STREAM) CHECK_HONEST(times);
  }
}

TIMED_CASE(replay, keeps_its_own_times_of_each_tag, 0) {
  enum { REPLAYS = 4 };
  tac_queue_t *queue = make_timed_queue(device, TAC_QUEUE_PROFILING, strategy);
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *opening = enqueue_tag(queue, NO_WAITS);
  enqueue_spin(queue, 100 * MICROSECONDS, NO_WAITS);
  tac_event_t *closing = enqueue_tag(queue, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  uint64_t before = tac_time_now_ns();
  tac_event_t *replays[REPLAYS];
  for (int i = 0; i < REPLAYS; i++) replays[i] = enqueue_graph(queue, graph, NO_WAITS);
  REQUIRE_OK(tac_queue_finish(queue));
  uint64_t next_start = tac_time_now_ns();
  for (int i = REPLAYS - 1; i >= 0; i--) {
    tac_times_t last = tag_times(replays[i], closing);
    tac_times_t first = tag_times(replays[i], opening);
    tac_times_t whole = times_of(replays[i]);
    CHECK_ORDERED(whole, before, next_start);
    CHECK_ORDERED(first, before, last.start_ns - 1);
    CHECK_ORDERED(last, before, whole.end_ns);
    CHECK_LE(whole.start_ns, first.start_ns);
    if (strategy != TAC_SUBMIT_TIME_SECONDARY_STREAM) CHECK_HONEST(last);
    next_start = whole.start_ns;
  }
}

// The queue does not profile, so only the tags have times.
DEVICE_CASE(replay, tags_of_branches_and_of_many_replays_keep_their_order, 0) {
  enum { REPLAYS = 40, TAGS = 4 };
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "empty"), 1, NULL, 0);
  tac_graph_t *graph = make_graph(device);
  tac_event_t *tags[TAGS];
  tac_event_t *middle = NULL;
  REQUIRE_OK(tac_graph_add_tag(graph, NO_WAITS, &tags[0]));
  REQUIRE_OK(tac_graph_add_launch(graph, &launch, AFTER(keep_event(tags[0])), &middle));
  REQUIRE_OK(tac_graph_add_tag(graph, AFTER(keep_event(middle)), &tags[1]));
  REQUIRE_OK(tac_graph_add_tag(graph, NO_WAITS, &tags[2]));
  REQUIRE_OK(tac_graph_add_tag(graph, AFTER(keep_event(tags[1]), keep_event(tags[2])), &tags[3]));
  keep_event(tags[3]);
  REQUIRE_OK(tac_graph_finalize(graph));
  tac_queue_t *queues[] = {make_queue(device, 0), make_queue(device, 0)};
  tac_event_t *first = enqueue_tag(queues[0], NO_WAITS);
  tac_event_t *replays[REPLAYS];
  for (int i = 0; i < REPLAYS; i++) {
    replays[i] = enqueue_graph(queues[i / 3 % 2], graph, NO_WAITS);
    if (i % 2) REQUIRE_OK(tac_queue_launch_graph(queues[0], graph, NO_WAITS, NULL));
  }
  tac_times_t last = times_of(enqueue_tag(queues[0], NO_WAITS));
  uint64_t previous_ns = times_of(first).end_ns;
  for (int i = 0; i < REPLAYS; i++) {
    tac_times_t times[TAGS];
    for (int j = 0; j < TAGS; j++) {
      times[j] = tag_times(replays[i], tags[j]);
      CHECK_ORDERED(times[j], times_of(first).submit_ns, last.start_ns);
      CHECK_EQ(times[j].start_ns, times[j].end_ns);
      CHECK_LE(previous_ns, times[j].start_ns);
      CHECK_HONEST(times[j]);
    }
    CHECK(times[0].end_ns <= times[1].start_ns && times[1].end_ns <= times[3].start_ns);
    CHECK_LE(times[2].end_ns, times[3].start_ns);
    previous_ns = times[3].end_ns;
  }
}

DEVICE_CASE(replay, tag_times_need_an_ended_replay_and_one_of_its_tags, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *other_graph = make_recording(queue);
  tac_event_t *foreign = enqueue_tag(queue, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(other_graph));
  tac_graph_t *graph = make_recording(queue);
  tac_event_t *tag = enqueue_tag(queue, NO_WAITS);
  tac_event_t *launch = enqueue_spin(queue, 0, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  tac_event_t *start = make_host_event();
  tac_event_t *replay = enqueue_graph(queue, graph, AFTER(start));
  tac_times_t times = {.struct_size = sizeof times};
  CHECK_STATUS(tac_event_get_tag_times(replay, tag, &times), TAC_NOT_READY);
  REQUIRE_OK(tac_event_signal(start, TAC_OK));
  CHECK_LE(times_of(start).end_ns, tag_times(replay, tag).start_ns);
  CHECK_ERROR(tac_event_get_tag_times(replay, foreign, &times), TAC_ERROR_INVALID_ARGUMENT, "tag");
  CHECK_ERROR(tac_event_get_tag_times(replay, launch, &times), TAC_ERROR_INVALID_ARGUMENT, "tag");
  CHECK_ERROR(tac_event_get_tag_times(start, tag, &times), TAC_ERROR_INVALID_ARGUMENT, "");
  CHECK_ERROR(tac_event_get_times(tag, &times), TAC_ERROR_INVALID_STATE, "record");
}

GATED_CASE(replay, goes_on_after_its_graph_is_released, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = NULL;
  REQUIRE_OK(tac_graph_create(device, &graph));
  CHECK_OK(tac_graph_begin_recording(graph, queue));
  CHECK_OK(launch_update(queue, word, 1, NO_WAITS, NULL));
  CHECK_OK(tac_graph_finalize(graph));
  CHECK_OK(tac_graph_retain(graph));
  CHECK_OK(tac_graph_release(graph));
  CHECK_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
  gate_t *gate = make_gate(device, gate_kind);
  launch_gated_store(queue, gate, word, 42, NULL);
  CHECK_OK(tac_queue_launch_graph(queue, graph, NO_WAITS, NULL));
  CHECK_OK(tac_graph_release(graph));
  gate_open(gate);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, word), after_update(42, 1));
}
