// A program that passes every struct of release 1.0, on the devices of TACTUS_DEVICE_SELECTOR. It
// is built against older and newer headers than the library's. Each struct ends where readable
// memory does, so a byte too many, read or written, is a crash.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tactus/tactus.h>
#include <unistd.h>

static void require(bool holds, const char *what, int line) {
  if (holds) return;
  printf("line %d: %s failed: %s\n", line, what, tac_error_message());
  exit(1);
}

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define OK(call) REQUIRE((call) == TAC_OK)

static void *at_the_edge(const void *value, size_t bytes) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
  return memcpy(pages + page - bytes, value, bytes);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type.
#define MAKE(type, ...) ((type *)at_the_edge(&(type){sizeof(type), __VA_ARGS__}, sizeof(type)))

static void describe(tac_device_t *device) {
  tac_device_info_t *info = MAKE(tac_device_info_t, .type = 0);
  OK(tac_device_get_info(device, info));
  REQUIRE(info->struct_size == sizeof *info && *info->id && info->max_group_size > 0);
  OK(tac_device_get_clock(device, MAKE(tac_clock_info_t, .drift_ppb = 0)));
  tac_status_t status = tac_device_get_native(device, MAKE(tac_native_device_t, .device = NULL));
  REQUIRE(status == TAC_OK || status == TAC_ERROR_UNSUPPORTED);
  uint32_t count = 0;
  tac_unavailable_t *item = at_the_edge(&(tac_unavailable_t){0}, sizeof *item);
  OK(tac_device_list_unavailable("host:0", 1, sizeof *item, item, &count));
  REQUIRE(count > 0 && *item->reason);
}

static tac_kernel_t *load_kernel(tac_device_t *device) {
  static char image[1 << 20];
  FILE *file = fopen(KERNELS, "rb");
  REQUIRE(file != NULL);
  size_t bytes = fread(image, 1, sizeof image, file);
  fclose(file);
  tac_program_t *program = NULL;
  tac_kernel_t *kernel = NULL;
  OK(tac_program_build(device, MAKE(tac_program_desc_t, .image = image, .image_bytes = bytes),
                       &program));
  OK(tac_kernel_create(program, "update", &kernel));
  tac_program_info_t *info = MAKE(tac_program_info_t, .flags = 0);
  tac_kernel_info_t *kernel_info = MAKE(tac_kernel_info_t, .name = NULL);
  OK(tac_program_get_info(program, info));
  OK(tac_kernel_get_info(kernel, kernel_info));
  REQUIRE(info->device == device && kernel_info->program == program);
  OK(tac_program_release(program));
  return kernel;
}

static void count_launch(const tac_command_record_t *record, void *count) {
  *(int *)count += record->kind == TAC_COMMAND_LAUNCH && record->times->end_ns > 0;
}

static void run(tac_device_t *device, tac_kernel_t *kernel, uint32_t *word) {
  tac_queue_t *queue = NULL;
  tac_graph_t *graph = NULL;
  tac_event_t *event = NULL;
  uint32_t two = 2;
  uint32_t result = 0;
  const tac_arg_t args[] = {
      {TAC_ARG_POINTER, 0, word}, {TAC_ARG_VALUE, 4, &two}, {TAC_ARG_VALUE, 4, &two}};
  tac_launch_t *launch = MAKE(tac_launch_t, .kernel = kernel, .args = args, .arg_count = 3,
                              .arg_stride = sizeof *args, .dimensions = 1, .global_size = {1});
  OK(tac_queue_create(device, MAKE(tac_queue_desc_t, .flags = TAC_QUEUE_PROFILING), &queue));
  OK(tac_graph_create(device, &graph));
  OK(tac_graph_add_launch(graph, launch, 0, NULL, NULL));
  OK(tac_graph_finalize(graph));
  OK(tac_queue_fill_strided(queue,
                            MAKE(tac_fill_t, .destination = word, .pattern = &two,
                                 .pattern_bytes = 4, .row_bytes = 4, .rows = 1),
                            0, NULL, NULL));
  OK(tac_queue_launch(queue, launch, 0, NULL, &event));
  OK(tac_queue_launch_graph(queue, graph, 0, NULL, NULL));
  OK(tac_queue_copy_strided(queue,
                            MAKE(tac_copy_t, .destination = &result, .source = word, .row_bytes = 4,
                                 .rows = 1, .slices = 1),
                            0, NULL, NULL));
  OK(tac_queue_finish(queue));
  REQUIRE(result == 14);

  tac_times_t *times = MAKE(tac_times_t, .end_ns = 0);
  tac_queue_info_t *queue_info = MAKE(tac_queue_info_t, .id = 0);
  tac_graph_info_t *graph_info = MAKE(tac_graph_info_t, .flags = 0);
  OK(tac_event_get_times(event, times));
  OK(tac_queue_get_info(queue, queue_info));
  OK(tac_graph_get_info(graph, graph_info));
  REQUIRE(times->submit_ns > 0 && times->submit_ns <= times->end_ns);
  REQUIRE(queue_info->device == device && graph_info->node_count == 1);
#ifdef HAS_LATER_FIELDS
  times->later = 1;
  OK(tac_event_get_times(event, times));
  REQUIRE(times->later == 0);
  launch->later = 1;
  REQUIRE(tac_queue_launch(queue, launch, 0, NULL, NULL) == TAC_ERROR_UNSUPPORTED);
#endif
  OK(tac_event_release(event));
  OK(tac_graph_release(graph));
  OK(tac_queue_release(queue));
}

int main(void) {
  tac_device_t *devices[4];
  uint32_t count = 0;
  OK(tac_device_list(NULL, 4, devices, &count));
  REQUIRE(count == 3);  // The host, and an adapter of each age.
  for (uint32_t i = 0; i < count; i++) {
    void *word = NULL;
    int launch_count = 0;
    tac_observer_t *observer = NULL;
    tac_memory_info_t *info = MAKE(tac_memory_info_t, .base = NULL);
    describe(devices[i]);
    OK(tac_memory_allocate(devices[i], TAC_MEMORY_DEVICE, 4, 0, &word));
    OK(tac_memory_get_info(word, info));
    REQUIRE(info->device == devices[i] && info->bytes == 4);
    tac_kernel_t *kernel = load_kernel(devices[i]);
    OK(tac_observer_create(count_launch, &launch_count, &observer));
    run(devices[i], kernel, word);
    OK(tac_observer_release(observer));
    REQUIRE(launch_count == 2);
    OK(tac_kernel_release(kernel));
    OK(tac_memory_free(word));
    OK(tac_device_trim(devices[i]));
  }
  return 0;
}
