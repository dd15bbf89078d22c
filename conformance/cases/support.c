#include "support.h"

static uint64_t setting(const char *variable, uint64_t largest) {
  const char *text = getenv(variable);
  if (!text || !*text) return 1;
  char *end = NULL;
  uint64_t value = strtoull(text, &end, 10);
  if (value == 0 || value > largest || end[strspn(end, " \t\r\n")] != '\0') {
    FAIL_CHECK("%s is '%s': it must be a number from 1 to %ju", variable, text, (uintmax_t)largest);
    test_end();
  }
  return value;
}

uint64_t suite_seed(void) {
  return setting("TACTUS_CTS_SEED", UINT32_MAX);
}

uint32_t suite_length(uint32_t quick) {
  return quick * (uint32_t)setting("TACTUS_CTS_LENGTH", 10000);
}

// A linear congruential generator, of which only the high bits are good.
uint32_t random_below(uint64_t *state, uint32_t bound) {
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (uint32_t)(((*state >> 32) * bound) >> 32);
}

uint8_t *make_pattern(size_t bytes, uint64_t seed) {
  uint8_t *pattern = make_buffer(bytes);
  for (size_t i = 0; i < bytes; i++) pattern[i] = (uint8_t)random_below(&seed, 256);
  return pattern;
}

uint32_t list_memory_kinds(tac_device_t *device, tac_memory_kind_t out_kinds[4]) {
  uint32_t count = 0;
  out_kinds[count++] = TAC_MEMORY_UNKNOWN;
  out_kinds[count++] = TAC_MEMORY_DEVICE;
  if (device_has(device, TAC_CAP_HOST_MEMORY)) out_kinds[count++] = TAC_MEMORY_HOST;
  if (device_has(device, TAC_CAP_SHARED_MEMORY)) out_kinds[count++] = TAC_MEMORY_SHARED;
  return count;
}

uint8_t *make_memory_with(tac_device_t *device, tac_memory_kind_t kind, const void *content,
                          size_t bytes) {
  if (kind == TAC_MEMORY_UNKNOWN) return memcpy(make_buffer(bytes), content, bytes);
  uint8_t *memory = make_memory(device, kind, bytes);
  copy_now(device, memory, content, bytes);
  return memory;
}

bool check_bytes(const char *file, int line, tac_device_t *device, const void *memory,
                 const void *expected, size_t bytes) {
  uint8_t *found = make_buffer(bytes);
  const uint8_t *wanted = expected;
  copy_now(device, found, memory, bytes);
  for (size_t i = 0; i < bytes; i++) {
    if (found[i] == wanted[i]) continue;
    test_fail(file, line, "Expected byte %zu of %zu to be %u\n  it is: %u", i, bytes, wanted[i],
              found[i]);
    return false;
  }
  return true;
}

#define DEFINE_INFO(kind)                                    \
  tac_##kind##_info_t kind##_info(tac_##kind##_t *(kind)) {  \
    tac_##kind##_info_t info = {.struct_size = sizeof info}; \
    REQUIRE_OK(tac_##kind##_get_info(kind, &info));          \
    return info;                                             \
  }
DEFINE_INFO(kernel)
DEFINE_INFO(queue)
DEFINE_INFO(graph)

bool queue_is_idle(tac_queue_t *queue) {
  bool idle = false;
  REQUIRE_OK(tac_queue_is_idle(queue, &idle));
  return idle;
}

void check_store_runs(tac_device_t *device, tac_program_t *program) {
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(tac_kernel_create(program, "store", &kernel));
  uint32_t *word = make_words(device, 1);
  tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, 42)};
  tac_launch_t launch = tac_kernels_launch(keep_kernel(kernel), 1, args, 2);
  REQUIRE_OK(wait_for(enqueue_launch(make_queue(device, 0), launch, NO_WAITS)));
  CHECK_EQ(read_word(device, word), 42);
}

tac_graph_t *make_recording(tac_queue_t *queue) {
  tac_graph_t *graph = make_graph(queue_device(queue));
  REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  return graph;
}

static bool write_to_file(const char *text, size_t bytes, void *file) {
  return fwrite(text, 1, bytes, file) == bytes;
}

char *dot_of(tac_graph_t *graph) {
  char *text = NULL;
  size_t bytes = 0;
  FILE *file = open_memstream(&text, &bytes);
  REQUIRE(file != NULL);
  CHECK_OK(tac_graph_write_dot(graph, write_to_file, file));
  fclose(file);
  return keep_buffer(text);
}
