// A runtime that takes Tactus as an optional dependency: it needs tactus.h to compile, links
// nothing of Tactus, and says why when the library is not there. It times a fill on the best
// device.
//
//   tactus-dlopen [LIBRARY]     LIBRARY is libtactus.so.1 unless given
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <tactus/tactus.h>

// One list gives both the table and the code that fills it. The header supplies the types.
#define FUNCTIONS(X) \
  X(version)         \
  X(error_message)   \
  X(device_get_best) \
  X(device_get_info) \
  X(memory_allocate) \
  X(memory_free)     \
  X(queue_create)    \
  X(queue_release)   \
  X(queue_tag)       \
  X(queue_fill)      \
  X(queue_copy)      \
  X(queue_finish)    \
  X(event_get_times) \
  X(event_release)

static struct {
#define DECLARE(name) __typeof__(tac_##name) *(name);
  FUNCTIONS(DECLARE)
} tac;

static bool resolve(void *library) {
#define RESOLVE(name)                      \
  tac.name = dlsym(library, "tac_" #name); \
  if (!tac.name) return false;
  FUNCTIONS(RESOLVE)
  return true;
}

static void check(tac_status_t status) {
  if (status == TAC_OK) return;
  fprintf(stderr, "dlopen: %s\n", tac.error_message());
  exit(EXIT_FAILURE);
}

static uint64_t take_time_ns(tac_event_t *tag) {
  tac_times_t times = {.struct_size = sizeof times};
  check(tac.event_get_times(tag, &times));
  check(tac.event_release(tag));
  return times.end_ns;
}

// Returns whether the last word that was filled reads back right.
static bool time_a_fill(tac_device_t *device, uint64_t *out_duration_ns) {
  const size_t bytes = 1 << 20;
  const uint32_t pattern = 42;
  uint32_t last = 0;
  void *memory = NULL;
  tac_queue_t *queue = NULL;
  tac_event_t *before = NULL;
  tac_event_t *after = NULL;
  check(tac.memory_allocate(device, TAC_MEMORY_DEVICE, bytes, 0, &memory));
  check(tac.queue_create(device, NULL, &queue));

  check(tac.queue_tag(queue, 0, NULL, &before));
  check(tac.queue_fill(queue, memory, &pattern, sizeof pattern, bytes, 0, NULL, NULL));
  check(tac.queue_tag(queue, 0, NULL, &after));
  check(tac.queue_copy(queue, &last, (char *)memory + bytes - sizeof last, sizeof last, 0, NULL,
                       NULL));
  check(tac.queue_finish(queue));

  *out_duration_ns = take_time_ns(after) - take_time_ns(before);
  check(tac.queue_release(queue));
  check(tac.memory_free(memory));
  return last == pattern;
}

int main(int argc, char **argv) {
  // Tactus finds its adapters beside itself, and does not need its symbols to be global.
  void *library = dlopen(argc > 1 ? argv[1] : "libtactus.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library || !resolve(library)) {
    fprintf(stderr, "dlopen: Tactus is not available: %s\n", dlerror());
    return EXIT_FAILURE;
  }
  tac_device_t *device = NULL;
  tac_device_info_t info = {.struct_size = sizeof info};
  check(tac.device_get_best(NULL, &device));
  check(tac.device_get_info(device, &info));

  uint64_t duration_ns = 0;
  bool is_right = time_a_fill(device, &duration_ns);
  printf("Tactus %s filled 1 MiB on %s in %.1f us: %s\n", tac.version(), info.id,
         (double)duration_ns / 1e3, is_right ? "correct" : "WRONG");
  dlclose(library);  // Safe at any time: Tactus stays loaded, since it has threads.
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
