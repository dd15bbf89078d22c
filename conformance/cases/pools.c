// Pools, and allocating and freeing in a queue's order.
#include "support.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define INVALID TAC_ERROR_INVALID_ARGUMENT

static tac_pool_t *make_pool(tac_device_t *device, uint64_t max_bytes, uint64_t keep_bytes) {
  tac_pool_desc_t desc = {sizeof desc, TAC_MEMORY_DEVICE, max_bytes, keep_bytes};
  tac_pool_t *pool = NULL;
  REQUIRE_OK(tac_pool_create(device, &desc, &pool));
  return keep_pool(pool);
}

// Empty, but for what other cases share.
static tac_pool_t *own_pool(tac_device_t *device, tac_memory_kind_t kind) {
  tac_pool_t *pool = NULL;
  REQUIRE_OK(tac_device_trim(device));
  REQUIRE_OK(tac_device_get_pool(device, kind, &pool));
  return keep_pool(pool);
}

static tac_pool_info_t pool_info(tac_pool_t *pool) {
  tac_pool_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_pool_get_info(pool, &info));
  return info;
}

static tac_status_t try_to_allocate(tac_queue_t *queue, tac_pool_t *pool, size_t bytes,
                                    void **out_pointer, tac_event_t **out_event) {
  tac_allocation_t allocation = {sizeof allocation, pool ? 0 : TAC_MEMORY_DEVICE, pool, bytes, 0};
  return tac_queue_allocate(queue, &allocation, out_pointer, NO_WAITS, out_event);
}

static uint32_t *allocate(tac_queue_t *queue, tac_pool_t *pool, size_t bytes) {
  void *pointer = NULL;
  REQUIRE_OK(try_to_allocate(queue, pool, bytes, &pointer, NULL));
  return pointer;
}

static void free_on(tac_queue_t *queue, void *pointer) {
  REQUIRE_OK(tac_queue_free(queue, pointer, NO_WAITS, NULL));
}

// ---- Pools

DEVICE_CASE(pools, count_what_they_hold_and_give_it_back, 0) {
  tac_pool_t *pool = make_pool(device, 0, 64 * MIB);
  tac_queue_t *queue = make_queue(device, 0);
  void *small = allocate(queue, pool, 1000);
  void *large = allocate(queue, pool, 4 * MIB);
  tac_pool_info_t info = pool_info(pool);
  CHECK(info.device == device && info.kind == TAC_MEMORY_DEVICE);
  CHECK(info.max_bytes == 0 && info.keep_bytes == 64 * MIB);
  CHECK_EQ(info.used_bytes, 4 * MIB + 1000);
  CHECK_LE(info.used_bytes, info.reserved_bytes);
  CHECK_EQ(memory_info(small).bytes, 1000);
  CHECK_OK(tac_memory_free(large));
  CHECK_EQ(pool_info(pool).reserved_bytes, info.reserved_bytes);
  CHECK_OK(tac_pool_trim(pool, 0));
  CHECK_EQ(pool_info(pool).reserved_bytes, info.reserved_bytes - 4 * MIB);
  free_on(queue, small);
  CHECK_OK(tac_device_trim(device));
  tac_pool_info_t last = pool_info(pool);
  CHECK(last.reserved_bytes == 0 && last.used_bytes == 0);
  CHECK(last.peak_reserved_bytes == info.reserved_bytes && last.peak_used_bytes == info.used_bytes);
}

DEVICE_CASE(pools, a_surplus_goes_back_unasked, 0) {
  tac_pool_t *pool = make_pool(device, 0, 8 * MIB);
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *blocks[6];
  for (size_t i = 0; i < COUNT_OF(blocks); i++) blocks[i] = allocate(queue, pool, 4 * MIB);
  for (size_t i = 0; i < COUNT_OF(blocks); i++) {
    REQUIRE_OK(launch_update(queue, blocks[i], 1, NO_WAITS, NULL));
    CHECK_OK(i % 2 ? tac_memory_free_later(blocks[i])
                   : tac_queue_free(queue, blocks[i], NO_WAITS, NULL));
  }
  REQUIRE_EVENTUALLY(pool_info(pool).reserved_bytes == 8 * MIB);
  CHECK_OK(tac_pool_set_keep_bytes(pool, 1));
  REQUIRE_EVENTUALLY(pool_info(pool).reserved_bytes == 0);
  CHECK_OK(tac_memory_free(allocate(queue, pool, 4 * MIB)));
  REQUIRE_EVENTUALLY(pool_info(pool).reserved_bytes == 0);
}

DEVICE_CASE(pools, a_limit_holds_and_all_of_it_can_be_had_in_any_sizes, 0) {
  enum { COUNT = 64 };
  tac_pool_t *pool = make_pool(device, 3 * MIB, 0);
  tac_queue_t *queue = make_queue(device, 0);
  void *blocks[COUNT];
  for (size_t count = 1; count <= COUNT; count *= 4) {
    for (size_t i = 0; i < count; i++) blocks[i] = allocate(queue, pool, 2 * MIB / count);
    void *rest = allocate(queue, pool, MIB);
    CHECK_ERROR(try_to_allocate(queue, pool, 1, &rest, NULL), TAC_ERROR_OUT_OF_DEVICE_MEMORY,
                "limit");
    REQUIRE_OK(launch_update(queue, rest, 1, NO_WAITS, NULL));
    free_on(queue, rest);
    for (size_t i = 0; i < count; i++) free_on(queue, blocks[i]);
    free_on(queue, allocate(queue, pool, 3 * MIB));
  }
  CHECK_EQ(pool_info(pool).peak_reserved_bytes, 3 * MIB);
}

DEVICE_CASE(pools, allocations_keep_a_released_pool, 0) {
  tac_pool_desc_t desc = {.struct_size = sizeof desc, .kind = TAC_MEMORY_DEVICE};
  tac_pool_t *pool = NULL;
  REQUIRE_OK(tac_pool_create(device, &desc, &pool));
  uint32_t *word = allocate(make_queue(device, 0), pool, 4);
  CHECK_OK(tac_pool_retain(pool));
  for (int i = 0; i < 2; i++) CHECK_OK(tac_pool_release(pool));
  CHECK_OK(tac_device_trim(device));
  write_word(device, word, 42);
  CHECK_EQ(read_word(device, word), 42);
  CHECK_OK(tac_memory_free(word));
}

DEVICE_CASE(pools, each_kind_serves_kernels_side_by_side, 0) {
  tac_memory_kind_t kinds[4];
  tac_queue_t *queue = make_queue(device, 0);
  for (uint32_t i = 1, count = list_memory_kinds(device, kinds); i < count; i++) {
    tac_pool_t *pool = own_pool(device, kinds[i]);
    uint64_t used_bytes = pool_info(pool).used_bytes;
    uint32_t *first = allocate(queue, pool, 4);
    uint32_t *second = make_memory(device, kinds[i], 4);
    CHECK_EQ(memory_info(first).kind, kinds[i]);
    CHECK_EQ(pool_info(pool).used_bytes, used_bytes + 8);
    // The host writes one while the device has the other, which must not move it.
    enqueue_store(queue, first, 1, NO_WAITS);
    if (kinds[i] == TAC_MEMORY_DEVICE || !device_has(device, TAC_CAP_CONCURRENT_HOST_ACCESS)) {
      write_word(device, second, 2);
    } else {
      *second = 2;
    }
    enqueue_update(queue, first, 1, NO_WAITS);
    REQUIRE_OK(wait_for(enqueue_update(queue, second, 1, NO_WAITS)));
    CHECK_EQ(read_word(device, first), after_update(1, 1));
    CHECK_EQ(read_word(device, second), after_update(2, 1));
    free_on(queue, first);
  }
}

GATED_CASE(pools, memory_freed_without_waiting_is_reused_only_after_earlier_work, 0) {
  own_pool(device, TAC_MEMORY_DEVICE);
  uint32_t *result = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  void *first = NULL;
  REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 3 * MIB, 0, &first));
  launch_gated_store(queue, gate, first, 42, NULL);
  REQUIRE_OK(tac_queue_copy(queue, result, first, 4, NO_WAITS, NULL));
  CHECK_OK(tac_memory_free_later(first));
  CHECK(make_memory(device, TAC_MEMORY_DEVICE, 3 * MIB) != first);
  gate_open(gate);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, result), 42);
}

typedef struct {
  tac_device_t *device;
  gate_t *gate;
  tac_pool_t *pool;
  uint64_t most_bytes;
  atomic_uint count;
} churn_t;

static void churn_or_open(void *context, uint32_t index) {
  churn_t *churn = context;
  if (index == 0) {
    // Opens once the other thread has stopped, because it waits or because it is done.
    for (uint32_t seen = 0; seen == 0 || seen != churn->count; sleep_ns(50 * MILLISECONDS)) {
      seen = churn->count;
    }
    gate_open(churn->gate);
    return;
  }
  for (uint64_t seed = 1; churn->count < 1000; churn->count++) {
    void *pointer = NULL;
    size_t bytes = (1 + random_below(&seed, 48)) * 64 * KIB;
    REQUIRE_OK(tac_memory_allocate(churn->device, TAC_MEMORY_DEVICE, bytes, 0, &pointer));
    REQUIRE_OK(tac_memory_free_later(pointer));
    uint64_t reserved_bytes = pool_info(churn->pool).reserved_bytes;
    if (reserved_bytes > churn->most_bytes) churn->most_bytes = reserved_bytes;
  }
}

DEVICE_CASE(pools, stay_bounded_beside_long_work, 0) {
  churn_t churn = {.device = device, .pool = own_pool(device, TAC_MEMORY_DEVICE)};
  uint32_t *word = make_words(device, 1);
  churn.gate = make_gate(device, last_gate_kind(device));
  launch_gated_store(make_queue(device, 0), churn.gate, word, 1, NULL);
  run_threads(2, churn_or_open, &churn);
  CHECK_LE(churn.most_bytes, 192 * MIB);
}

// ---- In a queue's order

GATED_CASE(ordered, a_queue_reuses_at_once_what_others_must_not, 0) {
  uint32_t *results = make_words(device, 2);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, 0);
  tac_queue_t *other = make_queue(device, 0);
  tac_pool_t *pool = make_pool(device, 0, 0);
  uint32_t *first = allocate(queue, pool, 4);
  launch_gated_store(queue, gate, first, 42, NULL);
  REQUIRE_OK(tac_queue_copy(queue, results, first, 4, NO_WAITS, NULL));
  free_on(queue, first);
  uint32_t *elsewhere = allocate(other, pool, 4);
  CHECK(elsewhere != first);
  uint32_t *second = allocate(queue, pool, 4);
  CHECK(second == first);
  enqueue_store(queue, second, 7, NO_WAITS);
  enqueue_copy(queue, results + 1, second, 4, NO_WAITS);
  free_on(other, elsewhere);
  free_on(queue, second);
  gate_open(gate);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, results, ((uint32_t[]){42, 7}), 8);
  void *third = allocate(make_queue(device, 0), pool, MIB);
  CHECK_EQ(pool_info(pool).reserved_bytes, 2 * MIB);
  CHECK_OK(tac_memory_free(third));
}

GATED_CASE(ordered, a_free_follows_its_wait_list_and_nothing_else, 0) {
  uint32_t *result = make_words(device, 1);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING);
  tac_pool_t *pool = make_pool(device, 0, 0);
  uint32_t *first = allocate(queue, pool, 4);
  tac_event_t *stored = enqueue_gated_store(queue, gate, first, 42);
  tac_event_t *copied = enqueue_copy(queue, result, first, 4, AFTER(stored));
  tac_event_t *freed = NULL;
  REQUIRE_OK(tac_queue_free(queue, first, AFTER(copied), &freed));
  CHECK_PENDING(keep_event(freed));
  void *second = NULL;
  tac_event_t *allocated = NULL;
  REQUIRE_OK(try_to_allocate(queue, pool, 4, &second, &allocated));
  CHECK(second != first);
  tac_event_t *independent = enqueue_store(queue, second, 7, AFTER(keep_event(allocated)));
  if (gate_kind != GATE_KERNEL || device_has(device, TAC_CAP_CONCURRENT_KERNELS)) {
    REQUIRE_OK(wait_for(independent));
  }
  free_on(queue, second);
  gate_open(gate);
  CHECK_FOLLOWS(times_of(freed), times_of(copied), true);
  CHECK_EQ(read_word(device, result), 42);
}

DEVICE_CASE(ordered, at_its_limit_a_pool_orders_one_queue_after_another,
            TAC_CAP_CONCURRENT_HOST_ACCESS) {
  uint32_t *result = make_words(device, 1);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  tac_queue_t *queue = make_queue(device, 0);
  tac_queue_t *other = make_queue(device, 0);
  tac_pool_t *pool = make_pool(device, 2 * MIB, 0);
  uint32_t *first = allocate(queue, pool, 2 * MIB);
  launch_gated_store(queue, gate, first, 42, NULL);
  REQUIRE_OK(tac_queue_copy(queue, result, first, 4, NO_WAITS, NULL));
  free_on(queue, first);
  CHECK(allocate(other, pool, 2 * MIB) == first);
  tac_event_t *stored = enqueue_store(other, first, 7, NO_WAITS);
  CHECK_PENDING(stored);
  gate_open(gate);
  REQUIRE_OK(wait_for(stored));
  CHECK_EQ(read_word(device, result), 42);
  CHECK_EQ(read_word(device, first), 7);
  free_on(other, first);
}

DEVICE_CASE(ordered, an_allocation_does_not_wait_for_a_host_event, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_pool_t *pool = make_pool(device, 2 * MIB, 0);
  tac_event_t *go = make_host_event();
  tac_event_t *freed = NULL;
  void *pointer = allocate(queue, pool, 2 * MIB);
  REQUIRE_OK(tac_queue_free(queue, pointer, AFTER(go), &freed));
  tac_queue_t *other = make_queue(device, 0);
  CHECK_ERROR(try_to_allocate(other, pool, 2 * MIB, &pointer, NULL), TAC_ERROR_OUT_OF_DEVICE_MEMORY,
              "limit");
  // A cancelled free still frees.
  REQUIRE_OK(tac_event_signal(go, TAC_ERROR_DRIVER));
  CHECK_STATUS(wait_for(keep_event(freed)), TAC_ERROR_CANCELLED);
  free_on(other, allocate(other, pool, 2 * MIB));
}

DEVICE_CASE(ordered, at_its_limit_a_pool_keeps_what_work_behind_a_host_event_may_use, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_queue_t *other = make_queue(device, 0);
  tac_pool_t *pool = make_pool(device, 2 * MIB, 0);
  gate_t *gate = make_gate(device, GATE_HOST_EVENT);
  void *pointer = allocate(queue, pool, 2 * MIB);
  launch_gated_store(queue, gate, pointer, 42, NULL);
  REQUIRE_OK(tac_memory_free_later(pointer));
  CHECK_ERROR(try_to_allocate(other, pool, 2 * MIB, &pointer, NULL), TAC_ERROR_OUT_OF_DEVICE_MEMORY,
              "limit");
  gate_open(gate);
  REQUIRE_OK(tac_queue_finish(queue));
  free_on(other, allocate(other, pool, 2 * MIB));
}

DEVICE_CASE(ordered, at_its_limit_a_pool_passes_over_a_queue_that_waits_for_the_host,
            TAC_CAP_CONCURRENT_HOST_ACCESS) {
  tac_queue_t *queues[] = {make_queue(device, 0), make_queue(device, 0)};
  tac_queue_t *other = make_queue(device, 0);
  tac_pool_t *pool = make_pool(device, 4 * MIB, 0);
  for (size_t running = 0; running < COUNT_OF(queues); running++) {
    gate_t *gates[2];
    uint32_t *blocks[2];
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
      gates[i] = make_gate(device, i == running ? GATE_KERNEL : GATE_HOST_EVENT);
      blocks[i] = allocate(queues[i], pool, 2 * MIB);
    }
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
      launch_gated_store(queues[i], gates[i], blocks[i], 42, NULL);
      free_on(queues[i], blocks[i]);
    }
    uint32_t *borrowed = allocate(other, pool, 2 * MIB);
    CHECK(borrowed == blocks[running]);
    free_on(other, borrowed);
    for (size_t i = 0; i < COUNT_OF(gates); i++) gate_open(gates[i]);
    REQUIRE_OK(tac_device_trim(device));
  }
}

DEVICE_CASE(ordered, bad_requests_name_their_cause, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_pool_t *pool = make_pool(device, 0, 0);
  void *pointer = NULL;
  const struct {
    tac_allocation_t allocation;
    const char *cause;
  } rows[] = {{{.kind = TAC_MEMORY_DEVICE}, "0 bytes"},
              {{.bytes = 4}, "kind"},
              {{.kind = TAC_MEMORY_HOST, .pool = pool, .bytes = 4}, "kind"},
              {{.pool = pool, .bytes = 4, .alignment = 24}, "alignment"}};
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    tac_allocation_t allocation = rows[i].allocation;
    allocation.struct_size = sizeof allocation;
    CHECK_ERROR(tac_queue_allocate(queue, &allocation, &pointer, NO_WAITS, NULL), INVALID,
                rows[i].cause);
  }
  CHECK_ERROR(try_to_allocate(queue, (tac_pool_t *)queue, 4, &pointer, NULL),
              TAC_ERROR_INVALID_HANDLE, "pool");
  CHECK_ERROR(try_to_allocate(queue, pool, SIZE_MAX, &pointer, NULL),
              TAC_ERROR_OUT_OF_DEVICE_MEMORY, "bytes");
  CHECK(pointer == NULL);
  uint32_t *words = allocate(queue, pool, 64);
  CHECK_ERROR(tac_queue_free(queue, words + 1, NO_WAITS, NULL), INVALID, "inside an allocation");
  CHECK_ERROR(tac_queue_free(queue, &pointer, NO_WAITS, NULL), INVALID, "never allocated");
  CHECK_ERROR(tac_queue_free(queue, words, AFTER(NULL), NULL), TAC_ERROR_INVALID_HANDLE, "wait");
  free_on(queue, words);
  CHECK_ERROR(tac_queue_free(queue, words, NO_WAITS, NULL), INVALID, "already freed");
  CHECK_ERROR(tac_memory_free(words), INVALID, "already freed");
  free_on(queue, NULL);
}

PAIR_CASE(ordered, memory_and_pools_are_of_one_device, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_queue_t *theirs = make_queue(other, 0);
  tac_pool_t *pool = make_pool(other, 0, 0);
  void *pointer = allocate(theirs, pool, 4);
  if (other != device) {
    CHECK_ERROR(tac_queue_free(queue, pointer, NO_WAITS, NULL), INVALID, "another device");
    CHECK_ERROR(try_to_allocate(queue, pool, 4, &pointer, NULL), INVALID, "another device");
  }
  free_on(theirs, pointer);
}

// Each allocation is filled with its number, and its ends are read just before it is freed. Memory
// that is given out twice, or too early, shows as another number.
DEVICE_CASE(ordered, random_lives_on_several_queues_never_overlap, 0) {
  enum { QUEUES = 3, LIVE = 12 };
  const uint32_t count = suite_length(300);
  tac_queue_t *queues[QUEUES] = {make_queue(device, 0), make_queue(device, 0),
                                 make_queue(device, TAC_QUEUE_OUT_OF_ORDER)};
  tac_pool_t *pool = make_pool(device, 6 * MIB, MIB);
  uint32_t *seen = make_words(device, 2 * (size_t)count);
  uint32_t *expected = make_buffer(2 * (size_t)count * sizeof *expected);
  struct {
    uint32_t *words;
    size_t length;
    size_t number;
    tac_event_t *filled;
  } lives[LIVE] = {0};
  uint64_t seed = suite_seed();
  for (uint32_t number = 0; number < count + LIVE; number++) {
    __typeof__(&lives[0]) life =
        &lives[number < count ? random_below(&seed, LIVE) : number - count];
    tac_queue_t *queue = queues[random_below(&seed, QUEUES)];
    if (life->words) {
      uint32_t *ends = seen + 2 * life->number;
      tac_event_t *first = enqueue_copy(queue, ends, life->words, 4, AFTER(life->filled));
      tac_event_t *last =
          enqueue_copy(queue, ends + 1, life->words + life->length - 1, 4, AFTER(first));
      REQUIRE_OK(random_below(&seed, 4) ? tac_queue_free(queue, life->words, AFTER(last), NULL)
                                        : tac_memory_free_later(life->words));
    }
    if (number >= count) continue;
    if (random_below(&seed, 8) == 0) enqueue_spin(queue, 200 * MICROSECONDS, NO_WAITS);
    tac_event_t *allocated = NULL;
    life->length = 1 + random_below(&seed, 1U << random_below(&seed, 17));
    life->number = number;
    REQUIRE_OK(try_to_allocate(queue, pool, life->length * 4, (void **)&life->words, &allocated));
    life->filled =
        enqueue_fill(queue, life->words, number, life->length, AFTER(keep_event(allocated)));
    expected[2 * life->number] = expected[2 * life->number + 1] = number;
  }
  REQUIRE_OK(tac_device_trim(device));
  CHECK_BYTES(device, seen, expected, 2 * (size_t)count * sizeof *expected);
  CHECK_EQ(pool_info(pool).reserved_bytes, 0);
}

// ---- In graphs

DEVICE_CASE(ordered, a_graph_owns_its_memory_and_reuses_it_in_order, 0) {
  enum { STEPS = 20 };
  uint32_t *total = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_pool_t *pool = make_pool(device, 0, 0);
  tac_graph_t *graph = NULL;
  REQUIRE_OK(tac_graph_create(device, &graph));
  REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  uint32_t *kept = allocate(queue, pool, 4);
  for (uint32_t step = 0; step < STEPS; step++) {
    uint32_t *scratch = allocate(queue, pool, 2 * MIB);
    enqueue_copy(queue, scratch, total, 4, NO_WAITS);
    enqueue_update(queue, scratch, step, NO_WAITS);
    enqueue_copy(queue, total, scratch, 4, NO_WAITS);
    free_on(queue, scratch);
    CHECK_ERROR(tac_queue_free(queue, scratch, NO_WAITS, NULL), INVALID, "already freed");
  }
  enqueue_copy(queue, kept, total, 4, NO_WAITS);
  CHECK_OK(tac_graph_finalize(graph));
  CHECK_EQ(graph_info(graph).node_count, 3 * STEPS + 1);
  CHECK_EQ(pool_info(pool).reserved_bytes, 4 * MIB);
  CHECK_ERROR(tac_memory_free(kept), INVALID, "graph owns");
  uint32_t expected = 0;
  for (int replay = 0; replay < 2; replay++) {
    CHECK_OK(tac_device_trim(device));
    CHECK_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
    for (uint32_t step = 0; step < STEPS; step++) expected = after_update(expected, step);
    CHECK_EQ(read_word(device, kept), expected);
  }
  CHECK_OK(tac_graph_release(graph));
  CHECK_OK(tac_device_trim(device));
  CHECK_EQ(pool_info(pool).reserved_bytes, 0);
  CHECK_EQ(memory_info(kept).kind, TAC_MEMORY_UNKNOWN);
}

DEVICE_CASE(ordered, branches_of_a_graph_do_not_share_memory, 0) {
  uint32_t *result = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  uint32_t *input = allocate(queue, NULL, 4);
  write_word(device, input, 42);
  tac_graph_t *graph = make_recording(queue);
  uint32_t *first = allocate(queue, NULL, 4);
  tac_event_t *copied = enqueue_copy(queue, first, input, 4, NO_WAITS);
  copied = enqueue_copy(queue, result, first, 4, AFTER(copied));
  REQUIRE_OK(tac_queue_free(queue, first, AFTER(copied), NULL));
  REQUIRE_OK(tac_queue_free(queue, input, AFTER(copied), NULL));
  CHECK(allocate(queue, NULL, 4) != first);
  enqueue_barrier(queue, NO_WAITS);
  CHECK(allocate(queue, NULL, 4) == first);
  CHECK(allocate(queue, NULL, 4) != input);
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK(make_words(device, 1) != input);
  for (int replay = 0; replay < 2; replay++) {
    write_word(device, result, 0);
    REQUIRE_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
    CHECK_EQ(read_word(device, result), 42);
  }
}
