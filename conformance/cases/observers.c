// Observers of finished commands.
#include <string.h>
#include <unistd.h>

#include "support.h"

enum { CAPACITY = 512 };

// What an observer was told of one queue. `count` publishes the entries below it.
typedef struct {
  uint64_t queue_id;
  tac_observer_t *observer;
  atomic_uint count;
  atomic_bool is_called;
  tac_command_record_t records[CAPACITY];
  tac_times_t times[CAPACITY];
} journal_t;

static void take_record(const tac_command_record_t *record, void *context) {
  journal_t *journal = context;
  CHECK(!atomic_exchange(&journal->is_called, true));
  CHECK_LE(sizeof *record, record->struct_size);
  if (record->queue_id == journal->queue_id && CHECK_LT(journal->count, CAPACITY)) {
    journal->records[journal->count] = *record;
    if (record->result == TAC_OK) journal->times[journal->count] = *record->times;
    journal->count++;
  }
  journal->is_called = false;
}

static void stop_observing(void *context) {
  journal_t *journal = context;
  CHECK_OK(tac_observer_release(journal->observer));
  journal->observer = NULL;
}

static journal_t *observe(tac_queue_t *queue) {
  journal_t *journal = make_buffer(sizeof *journal);
  journal->queue_id = queue_info(queue).id;
  REQUIRE_OK(tac_observer_create(take_record, journal, &journal->observer));
  unblock_at_end(stop_observing, journal);
  return journal;
}

static void finish_and_flush(tac_queue_t *queue, journal_t *journal) {
  REQUIRE_OK(tac_queue_finish(queue));
  REQUIRE_OK(tac_observer_flush(journal->observer));
}

DEVICE_CASE(observers, are_told_of_every_command_in_order_with_times, 0) {
  static const tac_command_kind_t kinds[] = {
      TAC_COMMAND_LAUNCH,        TAC_COMMAND_COPY,   TAC_COMMAND_FILL,    TAC_COMMAND_PREFETCH,
      TAC_COMMAND_HOST_FUNCTION, TAC_COMMAND_MARKER, TAC_COMMAND_BARRIER, TAC_COMMAND_TAG};
  static const uint64_t bytes[COUNT_OF(kinds)] = {0, 4, 8, 12};
  uint32_t *words = make_words(device, 3);
  tac_queue_t *queue = make_queue(device, 0);
  journal_t *journal = observe(queue);
  uint64_t before = tac_time_now_ns();
  REQUIRE_OK(launch_update(queue, words, 1, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_copy(queue, words + 1, words, 4, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_fill(queue, words, "x", 1, 8, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_prefetch(queue, words, 12, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_host_function(queue, count_call, make_buffer(4), NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_marker(queue, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_barrier(queue, NO_WAITS, NULL));
  tac_times_t tag = times_of(enqueue_tag(queue, NO_WAITS));
  finish_and_flush(queue, journal);
  REQUIRE_EQ(journal->count, COUNT_OF(kinds));
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    const tac_command_record_t *record = &journal->records[i];
    CHECK_EQ(record->kind, kinds[i]);
    CHECK_EQ(record->result, TAC_OK);
    CHECK_EQ(record->bytes, bytes[i]);
    CHECK_EQ(record->thread_id, gettid());
    CHECK(record->device == device && (record->kernel_name != NULL) == (i == 0));
    CHECK_ORDERED(journal->times[i], before, tag.end_ns);
    if (i > 0) CHECK_FOLLOWS(journal->times[i], journal->times[i - 1], true);
  }
  CHECK_STR_EQ(journal->records[0].kernel_name, "update");
  CHECK_EQ(journal->times[COUNT_OF(kinds) - 1].start_ns, tag.start_ns);
}

DEVICE_CASE(observers, see_no_overlap_within_a_lane, 0) {
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  journal_t *journal = observe(queue);
  for (int i = 0; i < 100; i++) enqueue_spin(queue, 10 * MICROSECONDS, NO_WAITS);
  finish_and_flush(queue, journal);
  REQUIRE_EQ(journal->count, 100);
  for (int i = 0; i < 100; i++) {
    for (int j = 0; j < i; j++) {
      if (journal->records[j].lane == journal->records[i].lane)
        REQUIRE_LE(journal->times[j].end_ns, journal->times[i].start_ns);
    }
  }
}

DEVICE_CASE(observers, get_one_lasting_pointer_for_equal_names, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  journal_t *journal = observe(queue);
  for (int i = 0; i < 2; i++) {
    tac_kernel_t *kernel = NULL;
    REQUIRE_OK(tac_kernel_create(suite_program(device), "empty", &kernel));
    tac_launch_t launch = tac_kernels_launch(kernel, 1, NULL, 0);
    CHECK_OK(tac_queue_launch(queue, &launch, NO_WAITS, NULL));
    CHECK_OK(tac_kernel_release(kernel));
    finish_and_flush(queue, journal);
  }
  REQUIRE_EQ(journal->count, 2);
  CHECK(journal->records[0].kernel_name == journal->records[1].kernel_name);
  CHECK_STR_EQ(journal->records[0].kernel_name, "empty");
}

GATED_CASE(observers, a_flush_does_not_wait_and_a_release_is_final, 0) {
  uint32_t *word = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  journal_t *released = observe(queue);
  journal_t *kept = observe(queue);
  REQUIRE_OK(wait_for(enqueue_update(queue, word, 1, NO_WAITS)));
  launch_gated_store(queue, gate, word, 42, NULL);
  REQUIRE_OK(tac_observer_flush(kept->observer));
  CHECK_EQ(kept->count, 1);
  stop_observing(released);
  gate_open(gate);
  finish_and_flush(queue, kept);
  CHECK_EQ(released->count, 1);
  CHECK_EQ(kept->count, gate_kind == GATE_HOST_FUNCTION ? 3 : 2);
}

DEVICE_CASE(observers, are_told_of_a_cancelled_command, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  journal_t *journal = observe(queue);
  tac_event_t *cause = make_host_event();
  tac_event_t *effect = enqueue_spin(queue, 0, AFTER(cause));
  REQUIRE_OK(tac_event_signal(cause, TAC_ERROR_DRIVER));
  CHECK_STATUS(wait_for(effect), TAC_ERROR_CANCELLED);
  stop_observing(journal);
  REQUIRE_EQ(journal->count, 1);
  CHECK_EQ(journal->records[0].result, TAC_ERROR_CANCELLED);
}

DEVICE_CASE(observers, see_a_native_replay_whole_and_any_other_in_parts, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  journal_t *journal = observe(queue);
  tac_graph_t *graph = make_recording(queue);
  for (int i = 0; i < 3; i++) enqueue_spin(queue, 0, NO_WAITS);
  REQUIRE_OK(tac_graph_finalize(graph));
  finish_and_flush(queue, journal);
  CHECK_EQ(journal->count, 0);
  enqueue_graph(queue, graph, NO_WAITS);
  finish_and_flush(queue, journal);
  uint32_t counts[TAC_COMMAND_GRAPH + 1] = {0};
  for (uint32_t i = 0; i < journal->count; i++) counts[journal->records[i].kind]++;
  bool native = graph_info(graph).flags & TAC_GRAPH_NATIVE;
  CHECK_EQ(counts[TAC_COMMAND_LAUNCH], native ? 0 : 3);
  if (native) CHECK_EQ(counts[TAC_COMMAND_GRAPH], 1);
}

// ---- What 1.1 has added ----

typedef struct {
  journal_t journal;
  tac_range_record_t ranges[16];
  char names[16][16];
  atomic_uint range_count;
  atomic_uint count_at_wait;
} fuller_journal_t;

static void take_range(const tac_range_record_t *record, void *context) {
  fuller_journal_t *fuller = context;
  if (!CHECK_LT(fuller->range_count, COUNT_OF(fuller->ranges))) return;
  fuller->ranges[fuller->range_count] = *record;
  strncpy(fuller->names[fuller->range_count], record->name, sizeof *fuller->names - 1);
  fuller->range_count++;
}

static void note_wait(void *context) {
  fuller_journal_t *fuller = context;
  fuller->count_at_wait = fuller->journal.count;
}

static fuller_journal_t *observe_fully(tac_queue_t *queue) {
  fuller_journal_t *fuller = make_buffer(sizeof *fuller);
  fuller->journal.queue_id = queue_info(queue).id;
  const tac_observer_desc_t desc = {sizeof desc, 0, take_record, take_range, note_wait, fuller};
  REQUIRE_OK(tac_observer_attach(&desc, &fuller->journal.observer));
  unblock_at_end(stop_observing, fuller);
  return fuller;
}

DEVICE_CASE(observers, that_ask_are_told_before_a_wait_returns, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  fuller_journal_t *fuller = observe_fully(queue);
  enqueue_spin(queue, 0, NO_WAITS);
  REQUIRE_OK(wait_for(enqueue_spin(queue, 0, NO_WAITS)));
  CHECK_EQ(fuller->count_at_wait, 2);
  enqueue_spin(queue, 0, NO_WAITS);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(fuller->count_at_wait, 3);
}

DEVICE_CASE(observers, get_sizes_names_and_the_kind_of_time, 0) {
  uint32_t *words = make_words(device, 64);
  tac_queue_t *queue = make_queue(device, 0);
  journal_t *journal = observe(queue);
  const tac_arg_t args[] = {tac_kernels_pointer(words), TAC_KERNELS_VALUE(uint32_t, 1)};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "store"), 64, args, 2);
  launch.local_size[0] = 16;
  enqueue_launch(queue, launch, NO_WAITS);
  REQUIRE_OK(tac_queue_set_name(queue, (char[]){"uploads"}));
  enqueue_copy(queue, words, make_buffer(4), 4, NO_WAITS);
  finish_and_flush(queue, journal);
  REQUIRE_EQ(journal->count, 2);
  const tac_command_record_t *records = journal->records;
  CHECK(memcmp(records[0].global_size, (uint64_t[]){64, 1, 1}, sizeof records->global_size) == 0);
  CHECK(memcmp(records[0].local_size, (uint32_t[]){16, 1, 1}, sizeof records->local_size) == 0);
  CHECK_EQ(journal->times[0].kind == TAC_TIME_BRACKET, records[0].bracket_reason != NULL);
  CHECK(!records[0].queue_name);
  CHECK_STR_EQ(records[1].queue_name, "uploads");
  CHECK_EQ(records[1].source_kind, TAC_MEMORY_UNKNOWN);
  CHECK_EQ(records[1].destination_kind, TAC_MEMORY_DEVICE);
}

DEVICE_CASE(observers, get_a_queue_s_ranges_once_their_commands_have_ended, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  fuller_journal_t *fuller = observe_fully(queue);
  tac_event_t *gate = make_host_event();
  CHECK_ERROR(tac_queue_range_pop(queue), TAC_ERROR_INVALID_STATE, "no range");
  REQUIRE_OK(tac_queue_range_push(queue, "outer"));
  REQUIRE_OK(tac_queue_range_push(queue, "empty"));
  REQUIRE_OK(tac_queue_range_pop(queue));
  enqueue_spin(queue, 0, AFTER(gate));
  REQUIRE_OK(tac_queue_range_push(queue, "inner"));
  enqueue_spin(queue, 0, NO_WAITS);
  REQUIRE_OK(tac_queue_range_pop(queue));
  REQUIRE_OK(tac_queue_range_pop(queue));
  enqueue_spin(queue, 0, NO_WAITS);
  CHECK_EQ(fuller->range_count, 0);
  REQUIRE_OK(tac_event_signal(gate, TAC_OK));
  REQUIRE_OK(tac_queue_finish(queue));
  REQUIRE_EQ(fuller->journal.count, 3);
  REQUIRE_EQ(fuller->range_count, 2);
  for (size_t i = 0; i < 2; i++) {
    CHECK_STR_EQ(fuller->names[i], i ? "outer" : "inner");
    CHECK(fuller->ranges[i].device == device &&
          fuller->ranges[i].queue_id == fuller->journal.queue_id);
    CHECK_EQ(fuller->ranges[i].start_ns, fuller->journal.times[1 - i].start_ns);
    CHECK_EQ(fuller->ranges[i].end_ns, fuller->journal.times[1].end_ns);
  }
}

static void leave_a_range_open(void *context, uint32_t index) {
  (void)context, (void)index;
  CHECK_ERROR(tac_range_pop(), TAC_ERROR_INVALID_STATE, "no range");
  CHECK_OK(tac_range_push("left open"));
}

DEVICE_CASE(observers, get_each_thread_s_own_ranges, 0) {
  fuller_journal_t *fuller = observe_fully(make_queue(device, 0));
  CHECK_STATUS(tac_range_push(NULL), TAC_ERROR_INVALID_ARGUMENT);
  REQUIRE_OK(tac_range_push("main"));
  run_threads(1, leave_a_range_open, NULL);
  REQUIRE_OK(tac_range_pop());
  REQUIRE_EQ(fuller->range_count, 2);
  const tac_range_record_t *ranges = fuller->ranges;
  CHECK_STR_EQ(fuller->names[0], "left open");
  CHECK(ranges[1].thread_id == (uint64_t)gettid() && ranges[0].thread_id != ranges[1].thread_id);
  CHECK(ranges[1].start_ns <= ranges[0].start_ns && ranges[0].end_ns <= ranges[1].end_ns);
  CHECK(ranges[1].queue_id == 0 && !ranges[1].device);
}

DEVICE_CASE(observers, ranges_nest_up_to_a_limit, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  for (uint32_t i = 0; i < TAC_MAX_RANGE_DEPTH; i++) REQUIRE_OK(tac_queue_range_push(queue, ""));
  CHECK_ERROR(tac_queue_range_push(queue, ""), TAC_ERROR_LIMIT, "pop");
}
