// Native commands in graphs. A library records through its driver's own calls, so these cases have
// one such call for each backend that can record: a fill of one word.
#include <dlfcn.h>

#include "support.h"

#define NEEDS TAC_CAP_RECORDED_NATIVE_COMMANDS

typedef struct {
  const char *backend;
  uint32_t *word;
  uint32_t value;
  tac_status_t result;
  uint32_t call_count;
} library_t;

// The driver is loaded already, and stays so.
static void *driver_function(const char *const *sonames, const char *name) {
  for (; *sonames; sonames++) {
    void *driver = dlopen(*sonames, RTLD_LAZY | RTLD_NOLOAD);
    void *function = driver ? dlsym(driver, name) : NULL;
    if (driver) dlclose(driver);
    if (function) return function;
  }
  FAIL_CHECK("No loaded driver has %s", name);
  return NULL;
}

static int fill_word(const library_t *library, void *queue) {
  if (strcmp(library->backend, "level_zero") == 0) {
    int (*fill)(void *, void *, const void *, size_t, size_t, void *, uint32_t, void *) =
        driver_function((const char *[]){"libze_loader.so.1", NULL},
                        "zeCommandListAppendMemoryFill");
    return fill ? fill(queue, library->word, &library->value, 4, 4, NULL, 0, NULL) : -1;
  }
  bool is_cuda = strcmp(library->backend, "cuda") == 0;
  int (*fill)(void *, uint32_t, size_t, void *) =
      is_cuda ? driver_function((const char *[]){"libcuda.so.1", NULL}, "cuMemsetD32Async")
              : driver_function((const char *[]){"libamdhip64.so.7", "libamdhip64.so.6", NULL},
                                "hipMemsetD32Async");
  return fill ? fill(library->word, library->value, 1, queue) : -1;
}

static tac_status_t fill_natively(const tac_native_target_t *target, void *user_data) {
  library_t *library = user_data;
  library->call_count++;
  if (library->result == TAC_OK) CHECK_EQ(fill_word(library, target->queue), 0);
  return library->result;
}

static library_t *make_library(tac_device_t *device, uint32_t *word, uint32_t value) {
  library_t *library = make_buffer(sizeof *library);
  library->backend = device_info(device).backend;
  library->word = word;
  library->value = value;
  return library;
}

static tac_native_command_t command_of(library_t *library) {
  return (tac_native_command_t){sizeof(tac_native_command_t), 0, fill_natively, library};
}

// Copies words[0] to words[1], has the library fill words[0], and updates that.
static tac_graph_t *record_around(tac_queue_t *queue, library_t *library) {
  tac_native_command_t command = command_of(library);
  tac_graph_t *graph = make_recording(queue);
  enqueue_copy(queue, library->word + 1, library->word, 4, NO_WAITS);
  REQUIRE_OK(tac_queue_native_command(queue, &command, NO_WAITS, NULL));
  CHECK_EQ(library->call_count, 1);
  enqueue_update(queue, library->word, 1, NO_WAITS);
  return graph;
}

DEVICE_CASE(recorded_native, follows_the_capability, 0) {
  library_t *library = make_library(device, make_words(device, 1), 0);
  bool can = device_has(device, NEEDS);
  tac_status_t expected = can ? TAC_OK : TAC_ERROR_UNSUPPORTED;
  tac_native_command_t command = command_of(library);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_recording(queue);
  CHECK_STATUS(tac_queue_native_command(queue, &command, NO_WAITS, NULL), expected);
  CHECK_STATUS(tac_graph_add_native_command(graph, &command, NO_WAITS, NULL), expected);
  CHECK_EQ(library->call_count, can ? 2 : 0);
}

DEVICE_CASE(recorded_native, work_is_replayed_in_its_place_without_the_function, NEEDS) {
  for (int by_loader = 0; by_loader < 2; by_loader++) {
    uint32_t *words = make_words(device, 2);
    library_t *library = make_library(device, words, 42);
    tac_queue_t *queue = make_queue(device, 0);
    tac_graph_t *graph = record_around(queue, library);
    if (by_loader) enqueue_host_function(queue, count_call, make_buffer(4), NO_WAITS);
    REQUIRE_OK(tac_graph_finalize(graph));
    CHECK_STR_CONTAINS(dot_of(graph), "n1 [label=\"native command\"]");
    CHECK_EQ(read_word(device, words), 0);
    for (uint32_t round = 1; round <= 2; round++) {
      enqueue_store(queue, words, round, NO_WAITS);
      REQUIRE_OK(wait_for(enqueue_graph(queue, graph, NO_WAITS)));
      CHECK_BYTES(device, words, ((uint32_t[]){after_update(42, 1), round}), 8);
    }
    CHECK_EQ(library->call_count, 1);
  }
}

DEVICE_CASE(recorded_native, a_failure_adds_no_node, NEEDS) {
  library_t *library = make_library(device, make_words(device, 1), 42);
  tac_native_command_t command = command_of(library);
  tac_graph_t *graph = make_graph(device);
  CHECK_ERROR(tac_graph_add_native_command(graph, &command, AFTER(make_host_event()), NULL),
              TAC_ERROR_INVALID_STATE, "ordinary event");
  CHECK_EQ(library->call_count, 0);
  library->result = TAC_ERROR_NOT_FOUND;
  CHECK_ERROR(tac_graph_add_native_command(graph, &command, NO_WAITS, NULL), TAC_ERROR_NOT_FOUND,
              "native function");
  library->result = TAC_OK;
  REQUIRE_OK(tac_graph_add_native_command(graph, &command, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK_EQ(graph_info(graph).node_count, 1);
  REQUIRE_OK(wait_for(enqueue_graph(make_queue(device, 0), graph, NO_WAITS)));
  CHECK_EQ(read_word(device, library->word), 42);
}

DEVICE_CASE(recorded_native, an_update_takes_the_work_of_an_open_twin, NEEDS) {
  uint32_t *words = make_words(device, 2);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graphs[3];
  for (uint32_t i = 0; i < COUNT_OF(graphs); i++) {
    graphs[i] = record_around(queue, make_library(device, words, 10 + i));
    REQUIRE_OK(i < 2 ? tac_graph_finalize(graphs[i]) : tac_graph_end_recording(graphs[i]));
  }
  CHECK_ERROR(tac_graph_update(graphs[0], graphs[1]), TAC_ERROR_INVALID_STATE, "not final");
  REQUIRE_OK(tac_graph_update(graphs[0], graphs[2]));
  CHECK_ERROR(tac_graph_update(graphs[1], graphs[2]), TAC_ERROR_INVALID_STATE, "no other graph");
  CHECK_ERROR(tac_graph_finalize(graphs[2]), TAC_ERROR_INVALID_STATE, "native commands");
  REQUIRE_OK(wait_for(enqueue_graph(queue, graphs[0], NO_WAITS)));
  CHECK_EQ(read_word(device, words), after_update(12, 1));
}
