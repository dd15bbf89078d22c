// Uploads two arrays, computes y += a * x with half on each of two queues, downloads and checks the
// result, and draws when each command was submitted, started and ended.
//
//   tactus-timeline [SELECTOR]     runs on the best device, or on the best that SELECTOR picks
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "tactus/tactus.h"

enum { COUNT = 1 << 18, HALF = COUNT / 2, CHART_WIDTH = 48 };
static const float factor = 3;

enum { FIRST_TAG, UPLOAD_X, UPLOAD_Y, KERNEL_1, KERNEL_2, BARRIER, DOWNLOAD, LAST_TAG, STEP_COUNT };
static const char *const step_names[STEP_COUNT] = {"q1 tag",      "q1 upload x", "q1 upload y",
                                                   "q1 saxpy",    "q2 saxpy",    "q1 barrier",
                                                   "q1 download", "q1 tag"};

static float x[COUNT], y[COUNT], result[COUNT];

static void check(tac_status_t status) {
  if (status == TAC_OK) return;
  fprintf(stderr, "timeline: %s: %s\n", tac_status_name(status), tac_error_message());
  exit(EXIT_FAILURE);
}

static tac_kernel_t *load_saxpy(tac_device_t *device) {
  tac_program_t *program = NULL;
  tac_kernel_t *kernel = NULL;
  // Reads the image that suits the device (PTX, SPIR-V, ...) and calls tac_program_build.
  if (tac_kernels_build(device, "suite", &program) != TAC_OK) {
    fprintf(stderr, "timeline: %s\n", tac_kernels_error_message());
    exit(EXIT_FAILURE);
  }
  check(tac_kernel_create(program, "saxpy", &kernel));
  check(tac_program_release(program));  // The kernel keeps it alive.
  return kernel;
}

// Computes one half once `after` has ended.
static void launch_half(tac_queue_t *queue, tac_kernel_t *saxpy, const float *device_y,
                        const float *device_x, tac_event_t *after, tac_event_t **out_event) {
  tac_arg_t args[] = {{TAC_ARG_POINTER, 0, device_y},
                      {TAC_ARG_POINTER, 0, device_x},
                      {TAC_ARG_VALUE, sizeof factor, &factor}};
  tac_launch_t launch = {.struct_size = sizeof launch,
                         .kernel = saxpy,
                         .args = args,
                         .arg_count = 3,
                         .arg_stride = sizeof *args,
                         .dimensions = 1,
                         .global_size = {HALF}};
  check(tac_queue_launch(queue, &launch, 1, &after, out_event));
}

static void run(tac_queue_t *q1, tac_queue_t *q2, tac_kernel_t *saxpy, float *device_x,
                float *device_y, tac_times_t times[STEP_COUNT]) {
  tac_event_t *events[STEP_COUNT];
  check(tac_queue_tag(q1, 0, NULL, &events[FIRST_TAG]));
  check(tac_queue_copy(q1, device_x, x, sizeof x, 0, NULL, &events[UPLOAD_X]));
  check(tac_queue_copy(q1, device_y, y, sizeof y, 0, NULL, &events[UPLOAD_Y]));
  launch_half(q1, saxpy, device_y, device_x, events[UPLOAD_Y], &events[KERNEL_1]);
  launch_half(q2, saxpy, device_y + HALF, device_x + HALF, events[UPLOAD_Y], &events[KERNEL_2]);
  check(tac_queue_barrier(q1, 1, &events[KERNEL_2], &events[BARRIER]));
  check(tac_queue_copy(q1, result, device_y, sizeof result, 0, NULL, &events[DOWNLOAD]));
  check(tac_queue_tag(q1, 0, NULL, &events[LAST_TAG]));

  check(tac_event_wait(STEP_COUNT, events, TAC_WAIT_FOREVER));
  for (int step = 0; step < STEP_COUNT; step++) {
    times[step] = (tac_times_t){.struct_size = sizeof(tac_times_t)};
    check(tac_event_get_times(events[step], &times[step]));
    check(tac_event_release(events[step]));
  }
}

static void draw(const tac_times_t times[STEP_COUNT]) {
  uint64_t origin_ns = times[FIRST_TAG].submit_ns;
  uint64_t column_ns = (times[LAST_TAG].end_ns - origin_ns) / CHART_WIDTH + 1;
  uint64_t uncertainty_ns = 0;
  printf("%-12s %9s %9s %9s  . submitted  # running\n", "in us", "submit", "start", "end");
  for (int step = 0; step < STEP_COUNT; step++) {
    uint64_t submit_ns = times[step].submit_ns - origin_ns;
    uint64_t start_ns = times[step].start_ns - origin_ns;
    uint64_t end_ns = times[step].end_ns - origin_ns;
    printf("%-12s %9.1f %9.1f %9.1f  ", step_names[step], (double)submit_ns / 1e3,
           (double)start_ns / 1e3, (double)end_ns / 1e3);
    uint64_t column = 0;
    for (; column < submit_ns / column_ns; column++) putchar(' ');
    for (; column < start_ns / column_ns; column++) putchar('.');
    for (; column <= end_ns / column_ns; column++) putchar(start_ns == end_ns ? '|' : '#');
    putchar('\n');
    if (times[step].uncertainty_ns > uncertainty_ns) uncertainty_ns = times[step].uncertainty_ns;
  }
  printf("\nThe times are on the host's clock, to within %.1f us.\n", (double)uncertainty_ns / 1e3);
}

// The values are whole numbers small enough for float arithmetic to be exact.
static int verify(void) {
  for (int i = 0; i < COUNT; i++) {
    float expected = y[i] + factor * x[i];
    if (result[i] != expected) {
      fprintf(stderr, "timeline: value %d is %.0f, not %.0f\n", i, result[i], expected);
      return EXIT_FAILURE;
    }
  }
  printf("All %d results are correct.\n", COUNT);
  return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    fprintf(stderr,
            "usage: tactus-timeline [SELECTOR]   (such as cuda:0; `tactus ls` lists devices)\n");
    return 2;
  }
  tac_device_t *device = NULL;
  tac_device_info_t info = {.struct_size = sizeof info};
  check(tac_device_get_best(argv[1], &device));
  check(tac_device_get_info(device, &info));
  printf("%s: %s\n\n", info.id, info.name);

  tac_queue_desc_t desc = {.struct_size = sizeof desc, .flags = TAC_QUEUE_PROFILING};
  tac_queue_t *q1 = NULL;
  tac_queue_t *q2 = NULL;
  void *device_x = NULL;
  void *device_y = NULL;
  tac_kernel_t *saxpy = load_saxpy(device);
  check(tac_queue_create(device, &desc, &q1));
  check(tac_queue_create(device, &desc, &q2));
  check(tac_memory_allocate(device, TAC_MEMORY_DEVICE, sizeof x, 0, &device_x));
  check(tac_memory_allocate(device, TAC_MEMORY_DEVICE, sizeof y, 0, &device_y));
  for (int i = 0; i < COUNT; i++) {
    x[i] = (float)i;
    y[i] = (float)(COUNT - i);
  }

  // Twice, so that the chart does not show what a driver sets up on first use.
  tac_times_t times[STEP_COUNT];
  run(q1, q2, saxpy, device_x, device_y, times);
  memset(result, 0, sizeof result);
  run(q1, q2, saxpy, device_x, device_y, times);
  draw(times);

  check(tac_memory_free(device_x));
  check(tac_memory_free(device_y));
  check(tac_queue_release(q1));
  check(tac_queue_release(q2));
  check(tac_kernel_release(saxpy));
  return verify();
}
