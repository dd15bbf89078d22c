// What pools, released programs and graph updates cost in driver calls, and how they fail.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "allocations.h"
#include "rig.h"

#define MIB ((size_t)1 << 20)

static void *allocate(const rig *on, tac_memory_kind_t kind, size_t bytes) {
  void *pointer = NULL;
  OK(tac_memory_allocate(on->device, kind, bytes, 0, &pointer));
  return pointer;
}

static void use_in_order(const rig *on, tac_queue_t *queue, size_t bytes) {
  tac_allocation_t allocation = {sizeof allocation, TAC_MEMORY_DEVICE, .bytes = bytes};
  void *pointer = NULL;
  OK(tac_queue_allocate(queue, &allocation, &pointer, 0, NULL, NULL));
  rig_launch(on, queue, NULL);
  OK(tac_queue_free(queue, pointer, 0, NULL, NULL));
}

static uint64_t live_memory(void) {
  return sim_object_live_count(SIM_OBJECT_MEMORY);
}

SIM_CASE(pools, ordered_calls_add_no_driver_call_to_their_launches) {
  static const size_t sizes[] = {256, 100000, 3 * MIB, 200 * MIB};
  const rig *on = rig_open(0);
  tac_queue_t *queue = rig_create_queue(on, 0);
  sim_device_hold(on->sim, true);
  for (size_t i = 0; i < 4; i++) use_in_order(on, queue, sizes[i]);
  const uint64_t made = sim_object_created_count(SIM_OBJECT_MEMORY);
  for (size_t i = 0; i < 100; i++) {
    tac_allocation_t allocation = {sizeof allocation, TAC_MEMORY_DEVICE, .bytes = sizes[i % 4]};
    void *pointer = NULL;
    uint64_t calls = sim_thread_call_count();
    OK(tac_queue_allocate(queue, &allocation, &pointer, 0, NULL, NULL));
    CHECK_EQ(sim_thread_call_count(), calls);
    rig_launch(on, queue, NULL);
    calls = sim_thread_call_count();
    OK(tac_queue_free(queue, pointer, 0, NULL, NULL));
    CHECK_EQ(sim_thread_call_count(), calls);
  }
  CHECK_EQ(sim_object_created_count(SIM_OBJECT_MEMORY), made);
  sim_device_hold(on->sim, false);
  OK(tac_queue_finish(queue));
}

SIM_CASE(pools, a_free_beside_idle_queues_asks_the_driver_nothing) {
  const rig *on = rig_open(0);
  for (int i = 0; i < 50; i++) rig_launch(on, rig_create_queue(on, 0), NULL);
  OK(tac_memory_free(allocate(on, TAC_MEMORY_DEVICE, 256)));
  const uint64_t calls = sim_thread_call_count();
  OK(tac_memory_free(allocate(on, TAC_MEMORY_DEVICE, 256)));
  void *pointer = allocate(on, TAC_MEMORY_DEVICE, 256);
  OK(tac_memory_free_later(pointer));
  CHECK(allocate(on, TAC_MEMORY_DEVICE, 256) == pointer);
  CHECK_EQ(sim_thread_call_count(), calls);
}

SIM_CASE(pools, frees_that_do_not_wait_share_their_markers) {
  const rig *on = rig_open(0);
  tac_queue_t *queue = rig_create_queue(on, 0);
  rig_close_gate(on, queue, NULL);
  const uint64_t events = sim_object_created_count(SIM_OBJECT_EVENT);
  for (int i = 0; i < 200; i++) {
    void *pointer = allocate(on, TAC_MEMORY_DEVICE, 16 << 10);
    rig_launch(on, queue, NULL);
    OK(tac_memory_free_later(pointer));
  }
  CHECK_LE(sim_object_created_count(SIM_OBJECT_EVENT) - events, 40);
  rig_open_gate(on);
  OK(tac_queue_finish(queue));
}

SIM_CASE_ON("cuda hip", pools, give_back_what_they_hold_before_memory_is_out) {
  const rig *on = rig_open(0);
  uint64_t free_bytes = 0;
  OK(tac_device_get_free_memory(on->device, &free_bytes));
  tac_pool_desc_t desc = {sizeof desc, TAC_MEMORY_DEVICE, .keep_bytes = UINT64_MAX};
  tac_allocation_t allocation = {sizeof allocation, .bytes = free_bytes / 4 * 3};
  void *pointer = NULL;
  OK(tac_pool_create(on->device, &desc, &allocation.pool));
  OK(tac_queue_allocate(on->queue, &allocation, &pointer, 0, NULL, NULL));
  CHECK_EQ(tac_memory_allocate(on->device, TAC_MEMORY_DEVICE, free_bytes / 2, 0, &(void *){0}),
           TAC_ERROR_OUT_OF_DEVICE_MEMORY);
  rig_launch(on, on->queue, NULL);
  OK(tac_queue_free(on->queue, pointer, 0, NULL, NULL));
  OK(tac_memory_free(allocate(on, TAC_MEMORY_DEVICE, free_bytes / 2)));
  OK(tac_pool_release(allocation.pool));
}

SIM_CASE_ON("level_zero", pools, shared_memory_is_carved_only_where_it_migrates_by_page) {
  for (unsigned index = 0; index < 2; index++) {
    const rig *on = rig_open(index);
    const uint64_t before = live_memory();
    for (int i = 0; i < 10; i++) allocate(on, TAC_MEMORY_SHARED, 64);
    CHECK_EQ(live_memory() - before, index == 0 ? 10 : 1);
  }
}

SIM_CASE_ON("cuda hip", pools, memory_is_not_used_again_while_another_device_may_use_it) {
  tac_status_t (*const frees[])(void *) = {tac_memory_free, tac_memory_free_later};
  const rig *on = rig_open(0);
  const rig *other = rig_open(1);
  void *pointers[] = {allocate(on, TAC_MEMORY_HOST, 3 * MIB),
                      allocate(on, TAC_MEMORY_HOST, 5 * MIB)};
  rig_close_gate(other, other->queue, NULL);
  for (size_t i = 0; i < 2; i++) {
    OK(frees[i](pointers[i]));
    CHECK(allocate(on, TAC_MEMORY_HOST, (3 + 2 * i) * MIB) != pointers[i]);
  }
  rig_open_gate(other);
  OK(tac_queue_finish(other->queue));
}

SIM_CASE_ON("cuda", pools, memory_is_not_used_again_while_native_work_on_a_queue_may_use_it) {
  const rig *on = rig_open(0);
  typedef int set_function(uintptr_t, unsigned char, size_t, void *);
  set_function *set = (set_function *)rig_driver_function("cuMemsetD8Async");
  void *pointer = allocate(on, TAC_MEMORY_DEVICE, 3 * MIB);
  void *stream = NULL;
  OK(tac_device_make_current(on->device, 0));
  OK(tac_queue_get_native(on->queue, &stream));
  OK(tac_queue_finish(on->queue));
  sim_device_hold(on->sim, true);
  CHECK_EQ(set((uintptr_t)pointer, 1, 1, stream), 0);
  OK(tac_memory_free_later(pointer));
  CHECK(allocate(on, TAC_MEMORY_DEVICE, 3 * MIB) != pointer);
  sim_device_hold(on->sim, false);
  OK(tac_queue_finish(on->queue));
}

typedef struct {
  const rig *on;
  tac_queue_t *queue;
  tac_allocation_t allocation;
  atomic_bool has_memory;
} borrower_t;

static void *launch_once(void *borrower) {
  const rig *on = ((borrower_t *)borrower)->on;
  rig_launch(on, on->queue, NULL);
  return NULL;
}

static void *borrow(void *context) {
  borrower_t *borrower = context;
  CHECK_EQ(tac_queue_allocate(borrower->queue, &borrower->allocation, &(void *){0}, 0, NULL, NULL),
           TAC_OK);
  borrower->has_memory = true;
  return NULL;
}

// While the driver holds up an enqueue, no marker can be put after the freed memory's last use.
SIM_CASE_ON("cuda", pools, a_queue_does_not_borrow_after_an_event_that_precedes_the_free) {
  setenv("TACTUS_BATCH", "off", 1);
  const rig *on = rig_open(0);
  borrower_t borrower = {on, rig_create_queue(on, 0),
                         .allocation = {sizeof(tac_allocation_t), .bytes = 2 * MIB}};
  const tac_pool_desc_t desc = {sizeof desc, TAC_MEMORY_DEVICE, .max_bytes = 2 * MIB};
  void *pointer = NULL;
  tac_event_t *earlier = NULL;
  OK(tac_pool_create(on->device, &desc, &borrower.allocation.pool));
  OK(tac_queue_allocate(on->queue, &borrower.allocation, &pointer, 0, NULL, NULL));
  rig_close_gate(on, on->queue, &earlier);
  rig_launch(on, on->queue, NULL);
  OK(tac_queue_free(on->queue, pointer, 0, NULL, NULL));
  pthread_t threads[2];
  sim_call_hold("cuLaunchKernel");
  REQUIRE_EQ(pthread_create(&threads[0], NULL, launch_once, &borrower), 0);
  while (sim_call_held_count() == 0) usleep(1000);
  REQUIRE_EQ(pthread_create(&threads[1], NULL, borrow, &borrower), 0);
  usleep(20000);  // Load can hide a fault here, but not fake one.
  CHECK(!borrower.has_memory);
  sim_call_hold(NULL);
  rig_open_gate(on);
  for (size_t i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  OK(tac_event_release(earlier));
}

static void free_in_host_function(void *pointer) {
  CHECK_EQ(tac_memory_free(pointer), TAC_OK);
}

// The driver would wait for the kernel, and stall the launches.
SIM_CASE(pools, nothing_goes_back_to_the_driver_while_a_kernel_runs) {
  const rig *on = rig_open(0);
  tac_queue_t *other = rig_create_queue(on, 0);
  tac_program_t *program = NULL;
  REQUIRE_EQ(tac_kernels_build(on->device, "suite", &program), TAC_OK);
  void *pointers[] = {allocate(on, TAC_MEMORY_HOST, 512 * MIB),
                      allocate(on, TAC_MEMORY_HOST, 512 * MIB)};
  tac_event_t *go = NULL;
  OK(tac_event_create(&go));
  OK(tac_queue_marker(other, 1, &go, NULL));
  OK(tac_program_release(program));
  OK(tac_memory_free_later(pointers[0]));
  OK(tac_queue_host_function(rig_create_queue(on, 0), free_in_host_function, pointers[1], 0, NULL,
                             NULL));
  rig_close_gate(on, on->queue, NULL);
  const uint64_t memories = live_memory();
  const uint64_t modules = sim_object_live_count(SIM_OBJECT_MODULE);
  OK(tac_event_signal(go, TAC_OK));
  for (int i = 0; i < 20; i++) {
    rig_launch(on, other, NULL);
    OK(tac_queue_finish(other));
    usleep(3000);
  }
  CHECK_LE(memories, live_memory());
  CHECK_EQ(on->gate->gave_up, 0);
  const uint64_t most_memories = live_memory();
  rig_open_gate(on);
  for (int i = 0; i < 30000 && live_memory() > most_memories - 2; i++) usleep(1000);
  CHECK_LE(live_memory(), most_memories - 2);
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_MODULE), modules);
  REQUIRE_EQ(tac_kernels_build(on->device, "suite", &program), TAC_OK);
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_MODULE), modules);
  OK(tac_program_release(program));
  OK(tac_event_release(go));
}

typedef struct {
  const rig *on;
  uint32_t *word;
  atomic_uint count;
  atomic_bool is_over;
} flood_t;

static void *fill_until_over(void *context) {
  flood_t *flood = context;
  for (; !flood->is_over; flood->count++) {
    CHECK_EQ(tac_queue_fill(flood->on->queue, flood->word, "abcd", 4, 4, 0, NULL, NULL), TAC_OK);
  }
  return NULL;
}

// The thread that allocates is the one that will let the full queue go on.
SIM_CASE(pools, allocating_and_freeing_pass_a_full_queue) {
  flood_t flood = {.on = rig_open(0)};
  flood.word = allocate(flood.on, TAC_MEMORY_DEVICE, 4);
  tac_queue_t *other = rig_create_queue(flood.on, 0);
  rig_close_gate(flood.on, flood.on->queue, NULL);
  pthread_t thread;
  REQUIRE_EQ(pthread_create(&thread, NULL, fill_until_over, &flood), 0);
  for (unsigned seen = 0; seen == 0 || seen != flood.count; usleep(50000)) seen = flood.count;
  for (size_t i = 1; i <= 64; i++) {
    OK(tac_memory_free_later(allocate(flood.on, TAC_MEMORY_DEVICE, i << 15)));
    tac_allocation_t allocation = {sizeof allocation, TAC_MEMORY_DEVICE, .bytes = i << 15};
    void *pointer = NULL;
    OK(tac_queue_allocate(other, &allocation, &pointer, 0, NULL, NULL));
    OK(tac_queue_free(other, pointer, 0, NULL, NULL));
  }
  CHECK_EQ(flood.on->gate->gave_up, 0);
  flood.is_over = true;
  rig_open_gate(flood.on);
  pthread_join(thread, NULL);
  OK(tac_queue_finish(flood.on->queue));
}

// ---- Each heap allocation fails in turn. A call that fails must work when it is made again.

#define TWICE(call)                                 \
  do {                                              \
    tac_status_t first_ = (call);                   \
    if (first_ == TAC_OK) break;                    \
    CHECK_EQ(first_, TAC_ERROR_OUT_OF_HOST_MEMORY); \
    OK(call);                                       \
  } while (0)

// Stores `value` to the word, through memory of the graph's own.
static tac_graph_t *record_store(const rig *on, tac_pool_t *pool, uint32_t *word, uint32_t value,
                                 tac_event_t **out_tag) {
  tac_graph_t *graph = NULL;
  tac_allocation_t allocation = {sizeof allocation, .pool = pool, .bytes = 4};
  void *scratch = NULL;
  TWICE(tac_graph_create(on->device, &graph));
  TWICE(tac_graph_begin_recording(graph, on->queue));
  TWICE(tac_queue_allocate(on->queue, &allocation, &scratch, 0, NULL, NULL));
  const tac_arg_t args[] = {tac_kernels_pointer(scratch), TAC_KERNELS_VALUE(uint32_t, value)};
  const tac_launch_t launch = tac_kernels_launch(on->store, 1, args, 2);
  TWICE(tac_queue_launch(on->queue, &launch, 0, NULL, NULL));
  TWICE(tac_queue_tag(on->queue, 0, NULL, out_tag));
  TWICE(tac_queue_copy(on->queue, word, scratch, 4, 0, NULL, NULL));
  TWICE(tac_queue_free(on->queue, scratch, 0, NULL, NULL));
  TWICE(tac_graph_finalize(graph));
  return graph;
}

static void use_pools_and_graphs(const rig *on, uint32_t *word) {
  tac_pool_desc_t desc = {sizeof desc, TAC_MEMORY_DEVICE, .max_bytes = 8 * MIB};
  tac_allocation_t allocation = {sizeof allocation, .bytes = 100};
  void *pointer = NULL;
  tac_event_t *events[4];
  TWICE(tac_pool_create(on->device, &desc, &allocation.pool));
  TWICE(tac_queue_allocate(on->queue, &allocation, &pointer, 0, NULL, &events[0]));
  TWICE(tac_queue_free(on->queue, pointer, 1, events, NULL));
  TWICE(tac_memory_allocate(on->device, TAC_MEMORY_DEVICE, 2 * MIB, 0, &pointer));
  OK(tac_memory_free_later(pointer));
  tac_graph_t *graph = record_store(on, allocation.pool, word, 1, &events[1]);
  tac_graph_t *source = record_store(on, allocation.pool, word, 42, &events[2]);
  TWICE(tac_graph_update(graph, source));
  OK(tac_graph_release(source));
  *word = 0;
  TWICE(tac_queue_launch_graph(on->queue, graph, 0, NULL, &events[3]));
  OK(tac_graph_release(graph));
  TWICE(tac_queue_finish(on->queue));
  CHECK_EQ(*word, 42);
  for (size_t i = 0; i < 4; i++) OK(tac_event_release(events[i]));
  OK(tac_pool_release(allocation.pool));
}

SIM_CASE_ON("cuda", pools, each_heap_allocation_fails_in_turn) {
  const rig *on = rig_open(0);
  uint32_t *word = allocate(on, TAC_MEMORY_HOST, 4);
  use_pools_and_graphs(on, word);
  OK(tac_device_trim(on->device));
  const uint64_t memories = live_memory();
  const uint64_t graphs = sim_object_live_count(SIM_OBJECT_GRAPH);
  uint64_t turn = 0;
  do {
    allocations_watch(turn);
    use_pools_and_graphs(on, word);
    const bool was_reached = allocations_count() > turn;
    allocations_watch(ALLOCATIONS_NEVER_FAIL);
    OK(tac_device_trim(on->device));
    REQUIRE_EQ(live_memory(), memories);
    REQUIRE_EQ(sim_object_live_count(SIM_OBJECT_GRAPH), graphs);
    if (!was_reached) break;
  } while (++turn < 1000);
  CHECK_LT(30, turn);
}
