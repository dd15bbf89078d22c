#include "workload.h"

#include <stdlib.h>

// Each command fills a region of its own with one value. A region is two rows, of which the strided
// commands write only the start.
enum { ROW_WORDS = 12, REGION_WORDS = 2 * ROW_WORDS, ROW = 4 * ROW_WORDS, REGION = 2 * ROW };
enum {
  FILLED,
  PATTERNED,
  STRIDED_FILL,
  UPLOADED,
  COPIED,
  STRIDED_COPY,
  STORED,
  UNORDERED,
  FROM_HOST_FUNCTION,
  GRAPH_STORED,
  GRAPH_COPIED,
  GRAPH_FILLED,
  FROM_MAPPING,
  REGION_COUNT
};
static const uint32_t expected[REGION_COUNT] = {
    [FILLED] = 0x101,   [STRIDED_FILL] = 3, [UPLOADED] = 4,           [COPIED] = 0x101,
    [STORED] = 5,       [UNORDERED] = 6,    [FROM_HOST_FUNCTION] = 7, [GRAPH_STORED] = 8,
    [GRAPH_COPIED] = 8, [GRAPH_FILLED] = 9, [FROM_MAPPING] = 10};
static const uint32_t long_pattern[] = {2, 0, 1};  // of PATTERNED, and so of STRIDED_COPY

enum { IN_ORDER, OUT_OF_ORDER, OTHER_DEVICE, QUEUE_COUNT };
enum {
  HOST_EVENT,
  LAUNCHED,
  BARRIER,
  TAG,
  CROSSED,
  NODE,
  NATIVE,
  TAG_NODE,
  REPLAYED,
  DOWNLOADED,
  ALL_WORK,
  EVENT_COUNT
};
enum { BUILT, COMPILED, LINKED, PROGRAM_COUNT };

static tac_device_t *devices[2];
static uint64_t capabilities;
static tac_program_desc_t image;
static void *memory[TAC_MEMORY_SHARED + 1];  // by kind
static tac_program_t *programs[PROGRAM_COUNT];
static tac_kernel_t *store;
static tac_queue_t *queues[QUEUE_COUNT];
static tac_event_t *events[EVENT_COUNT];
static tac_graph_t *graph;
static struct {
  size_t bytes;
  void *base;
  tac_physical_t *physical;
  bool is_mapped;
} space;
static uint32_t pageable[REGION_WORDS], results[REGION_COUNT][REGION_WORDS];

static void *region(size_t index) {
  return (char *)memory[TAC_MEMORY_DEVICE] + index * REGION;
}

static tac_status_t allocate(tac_memory_kind_t kind) {
  return tac_memory_allocate(devices[0], kind, sizeof results, 0, &memory[kind]);
}

static tac_status_t create_queue(size_t index, tac_device_t *device, uint32_t flags) {
  const tac_queue_desc_t desc = {.struct_size = sizeof desc, .flags = flags};
  return tac_queue_create(device, &desc, &queues[index]);
}

static tac_status_t compile(void) {
  tac_program_desc_t desc = image;
  desc.flags = TAC_PROGRAM_COMPILE_ONLY;
  return tac_program_build(devices[0], &desc, &programs[COMPILED]);
}

static void write_region(uint32_t *words, size_t index) {
  for (size_t i = 0; i < REGION_WORDS; i++) words[i] = expected[index];
}

static void host_function(void *pinned) {
  write_region(pinned, FROM_HOST_FUNCTION);
}

static void callback(tac_event_t *event, tac_status_t result, void *user_data) {
  (void)user_data;
  CHECK_EQ(tac_event_query(event), result);
}

#define STORE_ARGS(index, value) \
  ((tac_arg_t[]){tac_kernels_pointer(region(index)), TAC_KERNELS_VALUE(uint32_t, value)})

static tac_status_t launch(size_t queue, size_t index, uint32_t value, tac_event_t **wait,
                           tac_event_t **out_event) {
  const tac_launch_t stores = tac_kernels_launch(store, REGION_WORDS, STORE_ARGS(index, value), 2);
  return tac_queue_launch(queues[queue], &stores, wait != NULL, wait, out_event);
}

static tac_status_t fill(size_t index, const void *pattern, size_t pattern_bytes) {
  return tac_queue_fill(queues[IN_ORDER], region(index), pattern, pattern_bytes, REGION, 0, NULL,
                        NULL);
}

static tac_status_t copy(size_t index, const void *source) {
  return tac_queue_copy(queues[IN_ORDER], region(index), source, REGION, 0, NULL, NULL);
}

static tac_status_t fill_strided(void) {
  const tac_fill_t rows = {.struct_size = sizeof rows,
                           .destination = region(STRIDED_FILL),
                           .pattern = &expected[STRIDED_FILL],
                           .pattern_bytes = 4,
                           .row_bytes = 8,
                           .rows = 2,
                           .row_pitch = ROW};
  return tac_queue_fill_strided(queues[IN_ORDER], &rows, 0, NULL, NULL);
}

static tac_status_t copy_strided(void) {
  const tac_copy_t rows = {.struct_size = sizeof rows,
                           .destination = region(STRIDED_COPY),
                           .source = region(PATTERNED),
                           .row_bytes = 8,
                           .rows = 2,
                           .slices = 1,
                           .destination_row_pitch = ROW,
                           .source_row_pitch = ROW};
  return tac_queue_copy_strided(queues[IN_ORDER], &rows, 0, NULL, NULL);
}

static tac_status_t get_times(size_t event) {
  return tac_event_get_times(events[event], &(tac_times_t){.struct_size = sizeof(tac_times_t)});
}

static tac_status_t do_nothing(const tac_native_target_t *target, void *user_data) {
  (void)target, (void)user_data;
  return TAC_OK;
}

static tac_status_t native_command(tac_event_t **out_event) {
  const tac_native_command_t command = {.struct_size = sizeof command, .function = do_nothing};
  return tac_queue_native_command(queues[IN_ORDER], &command, 0, NULL, out_event);
}

static tac_status_t identify(const void *pointer) {
  tac_memory_info_t info = {.struct_size = sizeof info};
  return tac_device_get_memory_info(devices[0], pointer, &info);
}

static tac_status_t map(void) {
  const tac_status_t status =
      tac_virtual_map(space.base, space.bytes, space.physical, 0, TAC_ACCESS_READ_WRITE);
  space.is_mapped = status == TAC_OK;
  return status;
}

// Or the pinned memory's second region, on a device that maps none.
static void *mapping(void) {
  return space.is_mapped ? space.base : (char *)memory[TAC_MEMORY_HOST] + REGION;
}

static tac_status_t get_tag_times(void) {
  tac_times_t times = {.struct_size = sizeof times};
  return tac_event_get_tag_times(events[REPLAYED], events[TAG_NODE], &times);
}

// For a node that would keep the graph from the other drivers.
#define ON_CUDA(call) (rig_backend_is("cuda") ? (call) : TAC_OK)
#define WITH(capability, call) (capabilities & TAC_CAP_##capability ? (call) : TAC_OK)

// clang-format off
#define STEPS(DO, REPORT)                                                                          \
  DO(allocate_device, allocate(TAC_MEMORY_DEVICE))                                                 \
  DO(allocate_host, allocate(TAC_MEMORY_HOST))                                                     \
  DO(allocate_shared, allocate(TAC_MEMORY_SHARED))                                                 \
  DO(advise, tac_memory_advise(devices[0], memory[TAC_MEMORY_SHARED], 4, TAC_ADVICE_READ_MOSTLY))  \
  DO(ask_peer, tac_device_can_access_peer(devices[0], devices[1], &(bool){false}))                 \
  DO(build, tac_program_build(devices[0], &image, &programs[BUILT]))                               \
  DO(compile, WITH(LINK, compile()))                                                               \
  DO(link, WITH(LINK, tac_program_link(1, &programs[COMPILED], NULL, &programs[LINKED])))          \
  DO(get_binary, tac_program_get_binary(programs[BUILT], &(const void *){NULL}, &(size_t){0}))     \
  DO(get_global, WITH(PROGRAM_GLOBALS,                                                             \
                      tac_program_get_global(programs[BUILT], "counter", &(void *){NULL}, NULL)))  \
  DO(create_kernel, tac_kernel_create(programs[BUILT], "store", &store))                           \
  DO(count_groups, WITH(COOPERATIVE_LAUNCH,                                                        \
                        tac_kernel_get_max_cooperative_groups(store, 32, 0, &(uint32_t){0})))      \
  DO(create_in_order, create_queue(IN_ORDER, devices[0], TAC_QUEUE_PROFILING))                     \
  DO(create_out_of_order, create_queue(OUT_OF_ORDER, devices[0], TAC_QUEUE_OUT_OF_ORDER))          \
  DO(create_on_other_device, create_queue(OTHER_DEVICE, devices[1], 0))                            \
  DO(fill, fill(FILLED, &expected[FILLED], 4))                                                     \
  DO(fill_pattern, fill(PATTERNED, long_pattern, sizeof long_pattern))                             \
  DO(fill_strided, fill_strided())                                                                 \
  DO(upload, copy(UPLOADED, pageable))                                                             \
  DO(copy, copy(COPIED, region(FILLED)))                                                           \
  DO(copy_strided, copy_strided())                                                                 \
  DO(identify, identify(pageable))                                                                 \
  DO(granularity, WITH(VIRTUAL_MEMORY,                                                             \
                       tac_virtual_get_granularity(devices[0], &space.bytes, &(size_t){0})))       \
  DO(reserve, WITH(VIRTUAL_MEMORY,                                                                 \
                   tac_virtual_reserve(devices[0], NULL, space.bytes, &space.base)))               \
  DO(physical, WITH(VIRTUAL_MEMORY,                                                                \
                    tac_physical_create(devices[0], space.bytes, &space.physical)))                \
  DO(map, WITH(VIRTUAL_MEMORY, map()))                                                             \
  DO(fill_mapping, tac_queue_fill(queues[IN_ORDER], mapping(), &expected[FROM_MAPPING], 4, REGION, \
                                  0, NULL, NULL))                                                  \
  DO(copy_mapping, copy(FROM_MAPPING, mapping()))                                                  \
  DO(native, WITH(NATIVE_COMMANDS, native_command(&events[NATIVE])))                               \
  DO(prefetch, tac_queue_prefetch(queues[IN_ORDER], memory[TAC_MEMORY_SHARED], 4, 0, NULL, NULL))  \
  DO(launch, launch(IN_ORDER, STORED, expected[STORED], NULL, &events[LAUNCHED]))                  \
  DO(launch_unordered, launch(OUT_OF_ORDER, UNORDERED, expected[UNORDERED], &events[LAUNCHED],     \
                              NULL))                                                               \
  DO(marker, tac_queue_marker(queues[OUT_OF_ORDER], 0, NULL, NULL))                                \
  DO(barrier, tac_queue_barrier(queues[OUT_OF_ORDER], 0, NULL, &events[BARRIER]))                  \
  DO(cross_devices, tac_queue_barrier(queues[OTHER_DEVICE], 1, &events[BARRIER],                   \
                                      &events[CROSSED]))                                           \
  DO(tag, tac_queue_tag(queues[IN_ORDER], 1, &events[CROSSED], &events[TAG]))                      \
  DO(create_host_event, tac_event_create(&events[HOST_EVENT]))                                     \
  DO(host_function, tac_queue_host_function(queues[IN_ORDER], host_function,                       \
                                            memory[TAC_MEMORY_HOST], 1, &events[HOST_EVENT], NULL))\
  DO(copy_held_back, copy(FROM_HOST_FUNCTION, memory[TAC_MEMORY_HOST]))                            \
  DO(signal, tac_event_signal(events[HOST_EVENT], TAC_OK))                                         \
  DO(create_graph, tac_graph_create(devices[0], &graph))                                           \
  DO(begin_recording, tac_graph_begin_recording(graph, queues[IN_ORDER]))                          \
  DO(record_launch, launch(IN_ORDER, GRAPH_STORED, 0, NULL, &events[NODE]))                        \
  DO(record_tag, ON_CUDA(tac_queue_tag(queues[IN_ORDER], 0, NULL, &events[TAG_NODE])))             \
  DO(record_native, ON_CUDA(native_command(NULL)))                                                 \
  DO(record_copy, copy(GRAPH_COPIED, region(GRAPH_STORED)))                                        \
  DO(record_fill, fill(GRAPH_FILLED, &expected[GRAPH_FILLED], 4))                                  \
  DO(finalize, tac_graph_finalize(graph))                                                          \
  DO(replay, tac_queue_launch_graph(queues[IN_ORDER], graph, 0, NULL, NULL))                       \
  DO(set_args, tac_graph_set_args(graph, events[NODE], 2, sizeof(tac_arg_t),                       \
                                  STORE_ARGS(GRAPH_STORED, expected[GRAPH_STORED])))               \
  DO(replay_again, tac_queue_launch_graph(queues[IN_ORDER], graph, 0, NULL, &events[REPLAYED]))    \
  DO(download, tac_queue_copy(queues[IN_ORDER], results, region(0), sizeof results, 0, NULL,       \
                              &events[DOWNLOADED]))                                                \
  DO(on_complete, tac_event_on_complete(events[DOWNLOADED], callback, NULL))                       \
  DO(flush, tac_queue_flush(queues[IN_ORDER]))                                                     \
  DO(is_idle, tac_queue_is_idle(queues[OUT_OF_ORDER], &(bool){false}))                             \
  DO(mark_device, tac_device_marker(devices[0], &events[ALL_WORK]))                                \
  REPORT(wait, tac_event_wait(2, &events[DOWNLOADED], TAC_WAIT_FOREVER))                           \
  REPORT(finish_in_order, tac_queue_finish(queues[IN_ORDER]))                                      \
  REPORT(finish_out_of_order, tac_queue_finish(queues[OUT_OF_ORDER]))                              \
  REPORT(finish_other_device, tac_queue_finish(queues[OTHER_DEVICE]))                              \
  REPORT(query, tac_event_query(events[BARRIER]))                                                  \
  REPORT(time_launch, get_times(LAUNCHED))                                                         \
  REPORT(time_tag, get_times(TAG))                                                                 \
  REPORT(time_replay, get_times(REPLAYED))                                                         \
  REPORT(time_tag_node, ON_CUDA(get_tag_times()))                                                  \
  DO(get_clock, tac_device_get_clock(devices[0],                                                   \
                                     &(tac_clock_info_t){.struct_size = sizeof(tac_clock_info_t)}))
// clang-format on

#define DEFINE(name, call)                \
  static tac_status_t step_##name(void) { \
    return call;                          \
  }
STEPS(DEFINE, DEFINE)

const workload_step *workload_step_at(size_t index) {
#define LIST_DO(name, call) {#name, step_##name, false},
#define LIST_REPORT(name, call) {#name, step_##name, true},
  static const workload_step steps[] = {STEPS(LIST_DO, LIST_REPORT)};
  return index < sizeof steps / sizeof *steps ? &steps[index] : NULL;
}

bool workload_begin(void) {
  uint32_t count = 0;
  if (tac_device_list(rig_selector(), 2, devices, &count) != TAC_OK) {
    OK(tac_device_list(rig_selector(), 2, devices, &count));
  }
  if (count < 2) return false;
  tac_device_info_t info = {.struct_size = sizeof info};
  OK(tac_device_get_info(devices[0], &info));
  capabilities = info.capabilities;
  OK(tac_kernels_describe(devices[0], "suite", &image));
  write_region(pageable, UPLOADED);
  return true;
}

void workload_check_results(void) {
  for (size_t i = 0; i < REGION_COUNT; i++) {
    const bool strided = i == STRIDED_FILL || i == STRIDED_COPY;
    const bool patterned = i == PATTERNED || i == STRIDED_COPY;
    for (size_t word = 0; word < REGION_WORDS; word++) {
      const uint32_t wanted = patterned ? long_pattern[word % 3] : expected[i];
      if (results[i][word] == wanted || (strided && word % ROW_WORDS >= 2)) continue;
      FAIL_CHECK("Word %zu of region %zu is %#x, not %#x", word, i, results[i][word], wanted);
    }
  }
}

static void keep_first(tac_status_t *first, tac_status_t status) {
  if (*first == TAC_OK) *first = status;
}

tac_status_t workload_trim(void) {
  tac_status_t first = TAC_OK;
  for (size_t i = 0; i < 2; i++) keep_first(&first, tac_device_trim(devices[i]));
  return first;
}

// Each call is made again if it meets the fault.
static void end_space(tac_status_t *first) {
  if (space.is_mapped) {
    (void)tac_queue_finish(queues[IN_ORDER]);
    const tac_status_t status = tac_virtual_unmap(space.base, space.bytes);
    if (status != TAC_OK) tac_virtual_unmap(space.base, space.bytes);
    keep_first(first, status);
  }
  OK(tac_physical_release(space.physical));
  if (space.base && tac_virtual_free(space.base) != TAC_OK)
    keep_first(first, tac_virtual_free(space.base));
}

tac_status_t workload_end(void) {
  tac_status_t first = TAC_OK;
  // Releasing the host event cancels whatever still waits for it.
  for (size_t i = 0; i < EVENT_COUNT; i++) OK(tac_event_release(events[i]));
  OK(tac_graph_release(graph));
  end_space(&first);
  for (size_t i = 0; i < QUEUE_COUNT; i++) OK(tac_queue_release(queues[i]));
  OK(tac_kernel_release(store));
  for (size_t i = 0; i < PROGRAM_COUNT; i++) OK(tac_program_release(programs[i]));
  for (size_t i = 0; i <= TAC_MEMORY_SHARED; i++) {
    const tac_status_t status = tac_memory_free(memory[i]);
    if (status != TAC_OK) tac_memory_free(memory[i]);
    keep_first(&first, status);
  }
  keep_first(&first, workload_trim());
  free((void *)image.image);
  return first;
}
