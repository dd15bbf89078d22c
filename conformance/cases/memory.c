// Allocating, describing and freeing memory.
#include "support.h"

static void *allocate(tac_device_t *device, tac_memory_kind_t kind, size_t bytes,
                      size_t alignment) {
  void *pointer = NULL;
  REQUIRE_OK(tac_memory_allocate(device, kind, bytes, alignment, &pointer));
  return pointer;
}

DEVICE_CASE(memory, is_described_from_any_byte_until_freed, 0) {
  tac_memory_kind_t kinds[4];
  for (uint32_t i = 1, count = list_memory_kinds(device, kinds); i < count; i++) {
    char *base = allocate(device, kinds[i], 1000, 0);
    for (size_t offset = 0; offset < 1000; offset += 333) {
      tac_memory_info_t info = memory_info(base + offset);
      CHECK_EQ(info.kind, kinds[i]);
      CHECK(info.device == device && info.base == base);
      CHECK_EQ(info.bytes, 1000);
    }
    CHECK_EQ(memory_info(base + 1000).kind, TAC_MEMORY_UNKNOWN);
    CHECK_OK(tac_memory_free(base));
    CHECK_EQ(memory_info(base).kind, TAC_MEMORY_UNKNOWN);
  }
  tac_memory_info_t foreign = memory_info(kinds);
  CHECK(foreign.kind == TAC_MEMORY_UNKNOWN && !foreign.device && !foreign.base && !foreign.bytes);
}

DEVICE_CASE(memory, a_device_describes_only_what_is_live, 0) {
  char *base = allocate(device, TAC_MEMORY_DEVICE, 1000, 0);
  tac_memory_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_device_get_memory_info(device, base + 999, &info));
  CHECK(info.kind == TAC_MEMORY_DEVICE && info.device == device && info.base == base);
  CHECK_EQ(info.bytes, 1000);
  CHECK_OK(tac_memory_free(base));
  const void *strangers[] = {base, &info, make_buffer(4), NULL};
  for (size_t i = 0; i < COUNT_OF(strangers); i++) {
    CHECK_OK(tac_device_get_memory_info(device, strangers[i], &info));
    CHECK(info.kind == TAC_MEMORY_UNKNOWN && !info.device && !info.base && !info.bytes);
  }
}

DEVICE_CASE(memory, has_the_alignment_asked_for, 0) {
  static const size_t alignments[] = {0, 1, 64, 4096, 1 << 16};
  tac_memory_kind_t kinds[4];
  for (uint32_t i = 1, count = list_memory_kinds(device, kinds); i < count; i++) {
    for (size_t j = 0; j < COUNT_OF(alignments); j++) {
      uint32_t *word = allocate(device, kinds[i], sizeof *word, alignments[j]);
      uint32_t *next = allocate(device, kinds[i], sizeof *next, alignments[j]);
      CHECK_EQ((uintptr_t)word % device_info(device).allocation_alignment, 0);
      CHECK_EQ((uintptr_t)word % 256, 0);
      if (alignments[j]) CHECK_EQ((uintptr_t)word % alignments[j], 0);
      write_word(device, word, 42);
      write_word(device, next, 7);
      CHECK_EQ(read_word(device, word), 42);
      CHECK_OK(tac_memory_free(word));
      CHECK_OK(tac_memory_free(next));
    }
  }
}

DEVICE_CASE(memory, bad_requests_are_refused, 0) {
  void *pointer = NULL;
  const tac_status_t invalid = TAC_ERROR_INVALID_ARGUMENT;
  CHECK_ERROR(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 0, 0, &pointer), invalid, "0");
  CHECK_ERROR(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 4, 24, &pointer), invalid,
              "alignment");
  CHECK_ERROR(tac_memory_allocate(device, TAC_MEMORY_UNKNOWN, 4, 0, &pointer), invalid, "kind");
  CHECK_ERROR(tac_memory_allocate(device, (tac_memory_kind_t)99, 4, 0, &pointer), invalid, "kind");
  CHECK(pointer == NULL);
}

DEVICE_CASE(memory, kinds_follow_the_capabilities, 0) {
  static const uint64_t needs[] = {
      [TAC_MEMORY_HOST] = TAC_CAP_HOST_MEMORY, [TAC_MEMORY_SHARED] = TAC_CAP_SHARED_MEMORY};
  for (tac_memory_kind_t kind = TAC_MEMORY_DEVICE; kind <= TAC_MEMORY_SHARED; kind++) {
    void *pointer = NULL;
    CHECK_STATUS(tac_memory_allocate(device, kind, 4, 0, &pointer),
                 device_has(device, needs[kind]) ? TAC_OK : TAC_ERROR_UNSUPPORTED);
    CHECK_OK(tac_memory_free(pointer));
  }
}

DEVICE_CASE(memory, too_much_is_refused_and_harms_nothing, 0) {
  const size_t sizes[] = {device_info(device).memory_bytes * 2, SIZE_MAX / 2, SIZE_MAX};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    void *pointer = NULL;
    CHECK_ERROR(tac_memory_allocate(device, TAC_MEMORY_DEVICE, sizes[i], 1 << 16, &pointer),
                TAC_ERROR_OUT_OF_DEVICE_MEMORY, "bytes");
    CHECK(pointer == NULL);
  }
  check_store_runs(device, suite_program(device));
}

DEVICE_CASE(memory, only_the_start_of_a_live_allocation_can_be_freed, 0) {
  char *base = allocate(device, TAC_MEMORY_DEVICE, 64, 0);
  CHECK_ERROR(tac_memory_free(base + 8), TAC_ERROR_INVALID_ARGUMENT, "inside an allocation");
  CHECK_ERROR(tac_memory_free_later(base + 8), TAC_ERROR_INVALID_ARGUMENT, "inside an allocation");
  CHECK_ERROR(tac_memory_free(&base), TAC_ERROR_INVALID_ARGUMENT, "allocation");
  CHECK_OK(tac_memory_free(base));
  CHECK_ERROR(tac_memory_free(base), TAC_ERROR_INVALID_ARGUMENT, "already freed");
  CHECK_ERROR(tac_memory_free_later(base), TAC_ERROR_INVALID_ARGUMENT, "already freed");
}

typedef struct {
  gate_t *gate;
  bool must_wait;
  void *memory;
  atomic_bool opened;
} free_race_t;

static void free_or_open(void *context, uint32_t index) {
  free_race_t *race = context;
  if (index == 0) {
    CHECK_OK(tac_memory_free(race->memory));
    CHECK(race->opened || !race->must_wait);
    return;
  }
  sleep_ns(10 * MILLISECONDS);
  race->opened = true;
  gate_open(race->gate);
}

GATED_CASE(memory, freeing_waits_for_earlier_work_unless_that_waits_for_the_host, 0) {
  free_race_t race = {.gate = make_gate(device, gate_kind),
                      .must_wait = gate_kind != GATE_HOST_EVENT,
                      .memory = allocate(device, TAC_MEMORY_DEVICE, 4, 0)};
  tac_queue_t *queue = make_queue(device, 0);
  launch_gated_store(queue, race.gate, race.memory, 42, NULL);
  run_threads(2, free_or_open, &race);
  CHECK_OK(tac_queue_finish(queue));
}

typedef enum {
  DIRECTLY,
  BEHIND_WORK,
  THROUGH_A_QUEUE,
  THROUGH_A_MARKER,
  IN_A_HOST_FUNCTION,
  HINDRANCE_COUNT
} hindrance_t;

static void await_event(void *event) {
  (void)tac_event_wait(1, (tac_event_t *[]){event}, TAC_WAIT_FOREVER);
}

// The thread that frees is the one that will signal.
DEVICE_CASE(memory, freeing_does_not_wait_for_a_host_event, 0) {
  for (hindrance_t hindrance = 0; hindrance < HINDRANCE_COUNT; hindrance++) {
    uint32_t *result = make_words(device, 1);
    uint32_t *doomed = allocate(device, TAC_MEMORY_DEVICE, 4, 0);
    write_word(device, doomed, 42);
    tac_queue_t *queue = make_queue(device, 0);
    tac_event_t *go = make_host_event();
    tac_event_t *wait = go;
    if (hindrance == BEHIND_WORK) {
      enqueue_spin(queue, 2 * MILLISECONDS, NO_WAITS);
      enqueue_host_function(queue, count_call, make_buffer(4), NO_WAITS);
    }
    if (hindrance == THROUGH_A_QUEUE || hindrance == THROUGH_A_MARKER) {
      wait = enqueue_marker(make_queue(device, TAC_QUEUE_OUT_OF_ORDER), AFTER(go));
    }
    if (hindrance == THROUGH_A_MARKER) {
      REQUIRE_OK(tac_device_marker(device, &wait));
      keep_event(wait);
    }
    if (hindrance == IN_A_HOST_FUNCTION)
      wait = enqueue_host_function(queue, await_event, go, NO_WAITS);
    tac_event_t *copied = enqueue_copy(queue, result, doomed, 4, AFTER(wait));
    CHECK_OK(tac_memory_free(doomed));
    CHECK_EQ(memory_info(doomed).kind, TAC_MEMORY_UNKNOWN);
    CHECK(make_words(device, 1) != doomed);
    REQUIRE_OK(tac_event_signal(go, TAC_OK));
    REQUIRE_OK(wait_for(copied));
    CHECK_EQ(read_word(device, result), 42);
  }
}

static void free_memory(void *pointer) {
  CHECK_OK(tac_memory_free(pointer));
}

DEVICE_CASE(memory, freeing_in_a_host_function_does_not_wait, 0) {
  uint32_t *doomed = allocate(device, TAC_MEMORY_DEVICE, 4, 0);
  uint32_t *result = make_words(device, 1);
  gate_t *gate = make_gate(device, GATE_HOST_EVENT);
  tac_queue_t *queue = make_queue(device, 0);
  enqueue_gated_store(queue, gate, doomed, 42);
  tac_event_t *copied = enqueue_copy(queue, result, doomed, 4, NO_WAITS);
  REQUIRE_OK(wait_for(enqueue_host_function(make_queue(device, 0), free_memory, doomed, NO_WAITS)));
  gate_open(gate);
  REQUIRE_OK(wait_for(copied));
  CHECK_EQ(read_word(device, result), 42);
}

static void check_kernel_and_host_share(tac_device_t *device, uint32_t *word) {
  tac_queue_t *queue = make_queue(device, 0);
  *word = 10;
  REQUIRE_OK(tac_queue_prefetch(queue, word, sizeof *word, NO_WAITS, NULL));
  REQUIRE_OK(wait_for(enqueue_update(queue, word, 1, NO_WAITS)));
  CHECK_EQ(*word, after_update(10, 1));
}

DEVICE_CASE(memory, host_memory_serves_kernels_and_the_host, TAC_CAP_HOST_MEMORY) {
  check_kernel_and_host_share(device, make_memory(device, TAC_MEMORY_HOST, 4));
}

DEVICE_CASE(memory, shared_memory_serves_kernels_and_the_host, TAC_CAP_SHARED_MEMORY) {
  check_kernel_and_host_share(device, make_memory(device, TAC_MEMORY_SHARED, 4));
}

DEVICE_CASE(memory, system_memory_serves_kernels, TAC_CAP_SYSTEM_MEMORY) {
  check_kernel_and_host_share(device, make_buffer(4));
}

DEVICE_CASE(memory, advice_changes_no_data, 0) {
  const uint8_t *content = make_pattern(8192, 1);
  tac_memory_kind_t kinds[4];
  for (uint32_t i = 1, count = list_memory_kinds(device, kinds); i < count; i++) {
    uint8_t *memory = make_memory_with(device, kinds[i], content, 8192);
    for (int advice = TAC_ADVICE_ACCESSED_BY_DEVICE; advice >= TAC_ADVICE_DEFAULT; advice--) {
      CHECK_OK(tac_memory_advise(device, memory + 100, 8000, (tac_advice_t)advice));
    }
    CHECK_BYTES(device, memory, content, 8192);
    CHECK_ERROR(tac_memory_advise(device, memory + 100, 8192, TAC_ADVICE_READ_MOSTLY),
                TAC_ERROR_INVALID_ARGUMENT, "allocation");
    CHECK_ERROR(tac_memory_advise(device, memory, 4, (tac_advice_t)99), TAC_ERROR_INVALID_ARGUMENT,
                "advice");
  }
}

GATED_CASE(memory, a_prefetch_keeps_order, 0) {
  uint32_t *word = make_words(device, 1);
  bool has_shared = device_has(device, TAC_CAP_SHARED_MEMORY);
  void *memory = make_memory(device, has_shared ? TAC_MEMORY_SHARED : TAC_MEMORY_DEVICE, 4096);
  gate_t *gate = make_gate(device, gate_kind);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *written = enqueue_gated_store(queue, gate, word, 42);
  tac_event_t *prefetched = NULL;
  REQUIRE_OK(tac_queue_prefetch(queue, memory, 4096, AFTER(written), &prefetched));
  CHECK_PENDING(keep_event(prefetched));
  gate_open(gate);
  REQUIRE_OK(wait_for(prefetched));
  CHECK_EQ(read_word(device, word), 42);
}
