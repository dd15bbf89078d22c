// Usage: opencl_exit_sample main|thread|stuck
// Exits with work in flight, and must end with the status 0.
//   main    from the main thread, whose last exit handler adds more work
//   thread  from another thread
//   stuck   one queue never ends, and two depend on each other for longer than exit is patient
// In the first two, the work must have ended before an exit handler runs.
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tactus/tactus.h>
#include <unistd.h>

#include "kernels.h"

static const char source[] =
    "kernel void spin(global uint *x) {\n"
    "  uint v = *x;\n"
    "  for (int i = 0; i < 1000000; i++) v = v * 1664525 + (v >> 7);\n"
    "  *x = v;\n"
    "}\n";

static tac_kernel_t *kernel;
static tac_queue_t *queues[3];
static void *word;
static cl_event last;

static void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "%s\n", what);
  _exit(1);
}

static void require_ok(tac_status_t status) {
  require(status == TAC_OK, tac_error_message());
}

static void check_ended(void) {
  cl_int state = CL_QUEUED;
  clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  require(state == CL_COMPLETE, "an exit handler ran beside the work");
}

static cl_event block(tac_device_t *device, tac_queue_t *queue) {
  tac_native_device_t natives = {.struct_size = sizeof natives};
  void *native = NULL;
  require_ok(tac_device_get_native(device, &natives));
  require_ok(tac_queue_get_native(queue, &native));
  cl_event gate = clCreateUserEvent(natives.context, NULL);
  require(clEnqueueSVMMemFill(native, word, "", 1, 1, 1, &gate, NULL) == CL_SUCCESS, "no fill");
  return gate;
}

static void *unblock_late(void *gate) {
  usleep(2300000);
  clSetUserEventStatus(gate, CL_COMPLETE);
  return NULL;
}

static void prepare(tac_device_t *device) {
  const tac_program_desc_t desc = {
      .struct_size = sizeof desc, .image = source, .image_bytes = strlen(source)};
  tac_program_t *program = NULL;
  require_ok(tac_program_build(device, &desc, &program));
  require_ok(tac_kernel_create(program, "spin", &kernel));
  require_ok(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 4, 0, &word));
  for (int i = 0; i < 3; i++) require_ok(tac_queue_create(device, NULL, &queues[i]));
}

// Kernels that take turns on two queues, each behind a barrier that waits for the one before.
static void enqueue(void) {
  static tac_event_t *event;
  const tac_arg_t arg = tac_kernels_pointer(word);
  const tac_launch_t launch = tac_kernels_launch(kernel, 1, &arg, 1);
  for (int i = 0; i < 20; i++) {
    require_ok(tac_queue_barrier(queues[i % 2], event != NULL, &event, NULL));
    require_ok(tac_event_release(event));
    require_ok(tac_queue_launch(queues[i % 2], &launch, 0, NULL, &event));
  }
  require_ok(tac_event_get_native(event, (void **)&last));
}

static void *enqueue_and_exit(void *device) {
  prepare(device);
  enqueue();
  exit(0);
}

int main(int argc, char **argv) {
  require(argc == 2, "usage: opencl_exit_sample main|thread|stuck");
  tac_device_t *device = NULL;
  require_ok(tac_device_get_best("opencl:*", &device));
  if (strcmp(argv[1], "thread") == 0) {
    pthread_t thread;
    require(atexit(check_ended) == 0, "no handler");
    require(pthread_create(&thread, NULL, enqueue_and_exit, device) == 0, "no thread");
    pthread_join(thread, NULL);
  }
  if (strcmp(argv[1], "stuck") == 0) {
    pthread_t thread;
    prepare(device);
    block(device, queues[2]);
    require(pthread_create(&thread, NULL, unblock_late, block(device, queues[0])) == 0,
            "no thread");
    enqueue();
    return 0;
  }
  require(atexit(enqueue) == 0, "no handler");
  prepare(device);
  enqueue();
  require(atexit(check_ended) == 0, "no handler");  // As late as a compiler's own.
  return 0;
}
