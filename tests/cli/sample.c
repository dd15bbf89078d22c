// A program for `tactus run` to trace, on the best device.
//
//   story              copies, kernels on two queues, a barrier and tags
//   launches N         N launches
//   growth N           the same, and prints how many bytes the heap grew over the second half
//   idle               10 launches and no wait, then sleeps until it is killed
//   fork               10 launches, a child that exits, 10 more
//   queue              makes one, and builds no program
//   cancelled          a launch whose dependency fails
//   ending WAIT END    10 launches, a wait of that kind, and then that end of the process
//   ranges             named queues, and ranges of threads and queues
//   graph              a graph of three kernels, replayed twice
//   records NAME...    no device: gives the trace's writer 100 spans of each name, of 1 to 100 us
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"
#include "trace/writer.h"

static tac_device_t *device;
static tac_program_t *program;
static tac_queue_t *late_queue;

static void must(tac_status_t status) {
  if (status == TAC_OK) return;
  fprintf(stderr, "sample: %s: %s\n", tac_status_name(status), tac_error_message());
  _exit(9);
}

static tac_queue_t *create_queue(uint32_t flags) {
  tac_queue_t *queue = NULL;
  must(tac_queue_create(device, &(tac_queue_desc_t){sizeof(tac_queue_desc_t), .flags = flags},
                        &queue));
  return queue;
}

static void launch(tac_queue_t *queue, const char *name, uint64_t items, const tac_arg_t *args,
                   uint32_t arg_count, tac_event_t *wait) {
  tac_kernel_t *kernel = NULL;
  must(tac_kernel_create(program, name, &kernel));
  tac_launch_t description = tac_kernels_launch(kernel, items, args, arg_count);
  must(tac_queue_launch(queue, &description, wait ? 1 : 0, &wait, NULL));
  tac_kernel_release(kernel);
}

static void launch_many(tac_queue_t *queue, long count) {
  for (long i = 0; i < count; i++) {
    launch(queue, "empty", 1, NULL, 0, NULL);
    if (i % 100 == 99) must(tac_queue_finish(queue));
  }
  must(tac_queue_finish(queue));
}

static void ignore(const tac_command_record_t *record, void *user_data) {
  (void)record, (void)user_data;
}

// Flushing keeps the loader's pool of events small, however late its own thread gets to run.
static void print_growth(tac_queue_t *queue, long count) {
  tac_observer_t *observer = NULL;
  must(tac_observer_create(ignore, NULL, &observer));
  size_t halfway = 0;
  size_t last = 0;
  for (long done = 0; done < count; done += 100) {
    launch_many(queue, 100);
    must(tac_observer_flush(observer));
    struct mallinfo2 heap = mallinfo2();
    last = heap.uordblks + heap.hblkhd;
    if (done <= count / 2) halfway = last;
  }
  must(tac_observer_release(observer));
  printf("%zd\n", (ssize_t)(last - halfway));
}

static void tell_story(tac_queue_t *queue) {
  static uint32_t values[1024];
  void *memory = NULL;
  must(tac_memory_allocate(device, TAC_MEMORY_DEVICE, sizeof values, 0, &memory));
  tac_queue_t *other = create_queue(TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *tag = NULL;
  tac_event_t *barrier = NULL;
  must(tac_queue_copy(queue, memory, values, sizeof values, 0, NULL, NULL));
  must(tac_queue_tag(queue, 0, NULL, &tag));
  launch(other, "store", 1024,
         (tac_arg_t[]){tac_kernels_pointer(memory), TAC_KERNELS_VALUE(uint32_t, 7)}, 2, tag);
  for (int i = 0; i < 2; i++)
    launch(other, "spin", 1, &TAC_KERNELS_VALUE(uint64_t, 200000), 1, tag);
  must(tac_queue_barrier(other, 0, NULL, &barrier));
  must(tac_queue_fill(queue, memory, "x", 1, 16, 1, &barrier, NULL));
  must(tac_queue_finish(queue));
  must(tac_queue_finish(other));
  tac_event_release(tag);
  tac_event_release(barrier);
  tac_queue_release(other);
  must(tac_memory_free(memory));
}

static void cancel_launch(tac_queue_t *queue) {
  tac_event_t *gate = NULL;
  must(tac_event_create(&gate));
  launch(queue, "empty", 1, NULL, 0, gate);
  must(tac_event_signal(gate, TAC_ERROR_DRIVER));
  tac_event_release(gate);
  tac_queue_finish(queue);
}

static void be_killed(tac_event_t *event, tac_status_t result, void *user_data) {
  (void)event, (void)result, (void)user_data;
  raise(SIGKILL);
}

static void wait_by(const char *kind, tac_queue_t *queue) {
  tac_event_t *event = NULL;
  must(tac_queue_marker(queue, 0, NULL, &event));
  if (strcmp(kind, "finish") == 0) must(tac_queue_finish(queue));
  if (strcmp(kind, "wait") == 0) must(tac_event_wait(1, &event, TAC_WAIT_FOREVER));
  if (strcmp(kind, "trim") == 0) must(tac_device_trim(device));
  while (strcmp(kind, "query") == 0 && tac_event_query(event) != TAC_OK) continue;
  for (bool is_idle = strcmp(kind, "idle") != 0; !is_idle;)
    must(tac_queue_is_idle(queue, &is_idle));
  if (strcmp(kind, "callback") == 0) {
    must(tac_event_on_complete(event, be_killed, NULL));
    pause();
  }
  tac_event_release(event);
}

static void work_at_exit(void) {
  if (late_queue) launch_many(late_queue, 10);
}

static void end_by(const char *wait, const char *end, tac_queue_t *queue) {
  for (int i = 0; i < 10; i++) launch(queue, "empty", 1, NULL, 0, NULL);
  wait_by(wait, queue);
  if (strcmp(end, "kill") == 0) raise(SIGKILL);
  if (strcmp(end, "exec") == 0) execl("/proc/self/exe", "sample", "launches", "10", NULL);
  if (strcmp(end, "thread-exit") == 0) pthread_exit(NULL);
  late_queue = queue;
  exit(0);
}

static void mark_ranges(tac_queue_t *queue) {
  must(tac_queue_set_name(queue, "solver \"A\""));
  must(tac_range_push("step"));
  must(tac_queue_range_push(queue, "outer"));
  launch(queue, "empty", 1, NULL, 0, NULL);
  must(tac_queue_range_push(queue, "inner"));
  launch_many(queue, 2);
  must(tac_queue_range_pop(queue));
  must(tac_range_push("think"));
  usleep(20000);
  must(tac_range_pop());
  launch(queue, "empty", 1, NULL, 0, NULL);
  must(tac_queue_range_pop(queue));
  must(tac_queue_finish(queue));
  must(tac_range_pop());
}

static void replay_graph(tac_queue_t *queue) {
  tac_graph_t *graph = NULL;
  must(tac_graph_create(device, &graph));
  must(tac_graph_begin_recording(graph, queue));
  for (int i = 0; i < 3; i++) launch(queue, "spin", 1, &TAC_KERNELS_VALUE(uint64_t, 1000), 1, NULL);
  must(tac_graph_finalize(graph));
  for (int i = 0; i < 2; i++) must(tac_queue_launch_graph(queue, graph, 0, NULL, NULL));
  must(tac_queue_finish(queue));
  _exit(0);
}

static int write_records(char **names) {
  char process[16];
  snprintf(process, sizeof process, "%d", getpid());
  char *path = trace_path_expand(getenv("TACTUS_TRACE"), process);
  trace_writer_t *writer = trace_writer_open(path, NULL);
  free(path);
  if (!writer) return 1;
  uint64_t now = tac_time_now_ns();
  for (; *names; names++) {
    for (uint64_t i = 1; i <= 100; i++, now += 200000) {
      tac_times_t times = {.submit_ns = now, .start_ns = now + 7, .end_ns = now + 7 + 1000 * i};
      tac_command_record_t record = {.kind = TAC_COMMAND_LAUNCH,
                                     .queue_id = 1,
                                     .device = device,
                                     .kernel_name = *names,
                                     .thread_id = 1,
                                     .times = &times};
      trace_writer_add(writer, (trace_item_t){TRACE_COMMAND, .command = &record});
    }
  }
  return trace_writer_close(writer);
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  if (atexit(work_at_exit) != 0) return 1;
  if (strcmp(mode, "ranges") == 0) {
    must(tac_range_push("before any queue"));
    must(tac_range_pop());
  }
  must(tac_device_get_best(NULL, &device));
  if (strcmp(mode, "records") == 0) return write_records(argv + 2);
  if (strcmp(mode, "queue") == 0) return (int)tac_queue_release(create_queue(0));
  must(tac_kernels_build(device, "suite", &program));
  tac_queue_t *queue = create_queue(0);
  if (strcmp(mode, "story") == 0) tell_story(queue);
  if (strcmp(mode, "ending") == 0) end_by(argv[2], argv[3], queue);
  if (strcmp(mode, "ranges") == 0) mark_ranges(queue);
  if (strcmp(mode, "graph") == 0) replay_graph(queue);
  if (strcmp(mode, "cancelled") == 0) cancel_launch(queue);
  if (strcmp(mode, "launches") == 0) launch_many(queue, strtol(argv[2], NULL, 10));
  if (strcmp(mode, "growth") == 0) print_growth(queue, strtol(argv[2], NULL, 10));
  if (strcmp(mode, "idle") == 0) {
    for (int i = 0; i < 10; i++) launch(queue, "empty", 1, NULL, 0, NULL);
    pause();
  }
  if (strcmp(mode, "fork") == 0) {
    launch_many(queue, 10);
    if (fork() == 0) return 0;
    wait(NULL);
    launch_many(queue, 10);
  }
  tac_queue_release(queue);
  tac_program_release(program);
  return 0;
}
