// Releasing what is in use, threads, and memory that stays flat.
#include <malloc.h>

#include "support.h"

GATED_CASE(lifetimes, releasing_neither_waits_for_work_nor_cancels_it, 0) {
  uint32_t *words = make_words(device, 2);
  tac_program_t *program = NULL;
  tac_kernel_t *kernel = NULL;
  tac_queue_t *queue = NULL;
  REQUIRE_EQ(tac_kernels_build(device, "suite", &program), TAC_OK);
  REQUIRE_OK(tac_kernel_create(program, "store", &kernel));
  REQUIRE_OK(tac_queue_create(device, NULL, &queue));
  tac_arg_t args[] = {tac_kernels_pointer(words + 1), TAC_KERNELS_VALUE(uint32_t, 7)};
  tac_launch_t launch = tac_kernels_launch(kernel, 1, args, 2);
  REQUIRE_OK(wait_for(enqueue_launch(queue, launch, NO_WAITS)));
  write_word(device, words + 1, 0);
  gate_t *gate = make_gate(device, gate_kind);
  launch_gated_store(queue, gate, words, 42, NULL);
  CHECK_OK(tac_queue_launch(queue, &launch, NO_WAITS, NULL));
  CHECK_OK(tac_program_release(program));
  CHECK_OK(tac_kernel_release(kernel));
  CHECK_OK(tac_queue_retain(queue));
  CHECK_OK(tac_queue_release(queue));
  CHECK_OK(tac_queue_release(queue));
  tac_event_t *marker = NULL;
  REQUIRE_OK(tac_device_marker(device, &marker));
  CHECK_PENDING(keep_event(marker));
  gate_open(gate);
  REQUIRE_OK(wait_for(marker));
  CHECK_BYTES(device, words, ((uint32_t[]){42, 7}), 8);
}

static void release_queue(void *queue) {
  CHECK_OK(tac_queue_release(queue));
}

DEVICE_CASE(lifetimes, a_host_function_may_release_its_own_queue, 0) {
  uint32_t *word = make_words(device, 1);
  tac_event_t *start = make_host_event();
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_create(device, NULL, &queue));
  enqueue_host_function(queue, release_queue, queue, AFTER(start));
  tac_event_t *later = enqueue_store(queue, word, 42, NO_WAITS);
  REQUIRE_OK(tac_event_signal(start, TAC_OK));
  REQUIRE_OK(wait_for(later));
  CHECK_EQ(read_word(device, word), 42);
}

DEVICE_CASE(lifetimes, a_recording_outlives_its_queue_and_a_node_its_graph, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = NULL;
  tac_graph_t *graph = NULL;
  REQUIRE_OK(tac_queue_create(device, NULL, &queue));
  REQUIRE_OK(tac_graph_create(device, &graph));
  CHECK_OK(tac_graph_begin_recording(graph, queue));
  tac_event_t *node = enqueue_store(queue, word, 42, NO_WAITS);
  CHECK_OK(tac_queue_release(queue));
  CHECK_OK(tac_graph_finalize(graph));
  CHECK_OK(wait_for(enqueue_graph(make_queue(device, 0), graph, NO_WAITS)));
  CHECK_OK(tac_graph_release(graph));
  CHECK_STATUS(tac_event_query(node), TAC_ERROR_INVALID_STATE);
  CHECK_EQ(read_word(device, word), 42);
}

// Defined only under a sanitizer, whose heap the C library cannot see.
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static size_t heap_bytes(void) {
  if (__sanitizer_get_current_allocated_bytes) return __sanitizer_get_current_allocated_bytes();
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// Gives how far the heap grew. Keeps pace through a host function, since a wait would be a chance
// to tidy up.
static size_t run_rounds(tac_queue_t *queue, const tac_launch_t *launch, atomic_uint *done,
                         uint32_t count) {
  const size_t before = heap_bytes();
  for (uint32_t round = *done + 1, end = round + count; round < end; round++) {
    for (int i = 0; i < 100; i++) {
      for (int j = 0; j < 2; j++) REQUIRE_OK(tac_queue_launch(queue, launch, NO_WAITS, NULL));
      REQUIRE_OK(tac_queue_barrier(queue, NO_WAITS, NULL));
    }
    REQUIRE_OK(tac_queue_host_function(queue, count_call, done, NO_WAITS, NULL));
    REQUIRE_EVENTUALLY(*done == round);
  }
  const size_t after = heap_bytes();
  return after > before ? after - before : 0;
}

// Pools, the driver's too, grow when a busy machine lets more work pile up than before. But 9,000
// commands that each left a record would exceed the bound every time.
DEVICE_CASE(lifetimes, launches_and_barriers_without_a_finish_keep_memory_flat, 0) {
  const size_t bound = 512 * 1024;
  const tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "empty"), 1, NULL, 0);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  atomic_uint *done = make_buffer(sizeof *done);
  run_rounds(queue, &launch, done, 10);
  size_t growth = SIZE_MAX;
  for (int stretch = 0; stretch < 3 && growth > bound; stretch++) {
    growth = run_rounds(queue, &launch, done, suite_length(30));
  }
  CHECK_LE(growth, bound);
}

DEVICE_CASE(lifetimes, graphs_made_and_destroyed_keep_memory_flat, 0) {
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  size_t last_bytes = 0;
  size_t least_growth = SIZE_MAX;
  const size_t bound = 24 * 1024;
  for (uint32_t cycle = 1; cycle <= (least_growth > bound ? 10000 : 1000); cycle++) {
    tac_graph_t *graph = NULL;
    REQUIRE_OK(tac_graph_create(device, &graph));
    REQUIRE_OK(tac_graph_begin_recording(graph, queue));
    for (int i = 0; i < 2; i++) REQUIRE_OK(launch_update(queue, word, 1, NO_WAITS, NULL));
    REQUIRE_OK(tac_graph_finalize(graph));
    if (cycle % 10 == 0) REQUIRE_OK(tac_queue_launch_graph(queue, graph, NO_WAITS, NULL));
    REQUIRE_OK(tac_graph_release(graph));
    if (cycle % 100) continue;
    REQUIRE_OK(tac_device_trim(device));
    size_t bytes = heap_bytes();
    size_t growth = bytes > last_bytes ? bytes - last_bytes : 0;
    if (growth < least_growth) least_growth = growth;
    last_bytes = bytes;
  }
  // The heap counts what each thread caches as in use, so it grows now and then. Graphs that were
  // kept would add more than this with every hundred.
  CHECK_LE(least_growth, bound);
}

enum { THREADS = 8, ROUNDS = 50 };

typedef struct {
  tac_queue_t *queue;
  uint32_t *words;
} crowd_t;

static void update_and_finish(void *context, uint32_t index) {
  const crowd_t *crowd = context;
  uint32_t expected = 0;
  for (uint32_t round = 1; round <= ROUNDS; round++) {
    REQUIRE_OK(launch_update(crowd->queue, crowd->words + index, index + round, NO_WAITS, NULL));
    REQUIRE_OK(tac_queue_barrier(crowd->queue, NO_WAITS, NULL));
    expected = after_update(expected, index + round);
    if (round % 10 != 0) continue;
    REQUIRE_OK(tac_queue_finish(crowd->queue));
    CHECK_EQ(read_word(queue_device(crowd->queue), crowd->words + index), expected);
  }
}

DEVICE_CASE(threads, many_enqueue_and_finish_on_one_queue, 0) {
  suite_kernel(device, "update");
  FOR_EACH_ORDER(flags) {
    run_threads(THREADS, update_and_finish,
                &(crowd_t){make_queue(device, flags), make_words(device, THREADS)});
  }
}

static void store_own_index(void *context, uint32_t index) {
  const crowd_t *crowd = context;
  tac_queue_t *queue = make_queue(queue_device(crowd->queue), 0);
  for (uint32_t i = index * ROUNDS; i < (index + 1) * ROUNDS; i++)
    enqueue_store(queue, crowd->words + i, i, NO_WAITS);
  REQUIRE_OK(tac_queue_finish(queue));
}

DEVICE_CASE(threads, many_launch_one_kernel_with_their_own_arguments, 0) {
  crowd_t crowd = {make_queue(device, 0), make_words(device, THREADS * ROUNDS)};
  suite_kernel(device, "store");
  run_threads(THREADS, store_own_index, &crowd);
  uint32_t expected[THREADS * ROUNDS];
  for (uint32_t i = 0; i < THREADS * ROUNDS; i++) expected[i] = i;
  CHECK_BYTES(device, crowd.words, expected, sizeof expected);
}

// The calls that reach a driver, in an order in which each has what it needs from those before.
#define FIRST_CALLS(X)                                                                  \
  X(tac_memory_allocate(own->device, TAC_MEMORY_DEVICE, 8, 0, &own->memory))            \
  X(tac_memory_advise(own->device, own->memory, 8, TAC_ADVICE_READ_MOSTLY))             \
  X(tac_kernels_build(own->device, "suite", &own->program))                             \
  X(tac_program_get_binary(own->program, &(const void *){NULL}, &(size_t){0}))          \
  X(tac_kernel_create(own->program, "empty", &own->launch.kernel))                      \
  X(tac_queue_create(own->device, NULL, &own->queue))                                   \
  X(tac_queue_launch(own->queue, &own->launch, NO_WAITS, NULL))                         \
  X(tac_queue_fill(own->queue, own->memory, "abcd", 4, 8, NO_WAITS, NULL))              \
  X(tac_queue_prefetch(own->queue, own->memory, 8, NO_WAITS, NULL))                     \
  X(tac_queue_copy(own->queue, own->result, own->memory, 8, NO_WAITS, NULL))            \
  X(tac_queue_marker(own->queue, NO_WAITS, NULL))                                       \
  X(tac_queue_barrier(own->queue, NO_WAITS, NULL))                                      \
  X(tac_queue_tag(own->queue, NO_WAITS, &own->tag))                                     \
  X(tac_queue_flush(own->queue))                                                        \
  X(tac_queue_is_idle(own->queue, &(bool){false}))                                      \
  X(tac_event_wait(1, &own->tag, PATIENCE_NS))                                          \
  X(tac_event_query(own->tag))                                                          \
  X(tac_event_get_times(own->tag, &(tac_times_t){.struct_size = sizeof(tac_times_t)}))  \
  X(tac_device_get_clock(own->device,                                                   \
                         &(tac_clock_info_t){.struct_size = sizeof(tac_clock_info_t)})) \
  X(tac_graph_create(own->device, &own->graph))                                         \
  X(tac_graph_add_launch(own->graph, &own->launch, NO_WAITS, NULL))                     \
  X(tac_graph_finalize(own->graph))                                                     \
  X(tac_queue_launch_graph(own->queue, own->graph, NO_WAITS, NULL))                     \
  X(tac_queue_finish(own->queue))                                                       \
  X(tac_graph_release(own->graph))                                                      \
  X(tac_event_release(own->tag))                                                        \
  X(tac_queue_release(own->queue))                                                      \
  X(tac_kernel_release(own->launch.kernel))                                             \
  X(tac_program_release(own->program))                                                  \
  X(tac_memory_free(own->memory))                                                       \
  X(tac_device_trim(own->device))

typedef struct {
  uint32_t next_call;
  bool has_called;
  tac_device_t *device;
  void *memory;
  tac_program_t *program;
  tac_launch_t launch;
  tac_queue_t *queue;
  tac_event_t *tag;
  tac_graph_t *graph;
  char result[9];
} relay_race_t;

static void make_next_call(void *context, uint32_t index) {
  relay_race_t *own = context;
#define MAKE_IF_NEXT(call) \
  if (index++ == own->next_call) own->has_called = CHECK_OK(call);
  FIRST_CALLS(MAKE_IF_NEXT)
}

DEVICE_CASE(threads, any_call_can_be_the_first_of_a_new_one, 0) {
  relay_race_t *race = make_buffer(sizeof *race);
  *race = (relay_race_t){
      .has_called = true, .device = device, .launch = tac_kernels_launch(NULL, 1, NULL, 0)};
  for (; race->has_called; race->next_call++) {
    race->has_called = false;
    run_threads(1, make_next_call, race);
  }
  CHECK_STR_EQ(race->result, "abcdabcd");
}
