#include "exit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PAUSE_NS 100000
#define PATIENCE_NS 2000000000

// How the C library runs the destructors of C++'s thread_local objects.
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library);
extern void *__dso_handle;

static struct {
  pthread_mutex_t lock;  // Guards the rest. Only exit() holds it for long.
  LIST_HEAD(, ocl_exit_watch) watches;
  _Atomic pid_t process;  // The one that has the drivers' threads; 0 before the first watch.
  atomic_bool is_late;    // The exit handler has begun.
  bool main_thread_is_hooked;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void pause_briefly(void) {
  nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

// False once all the patience is spent.
static bool pause_patiently(void) {
  static _Atomic uint64_t waited_ns;
  if (waited_ns >= PATIENCE_NS) return false;
  uint64_t before_ns = adapter_loader->time_now_ns();
  pause_briefly();
  waited_ns += adapter_loader->time_now_ns() - before_ns;
  return true;
}

static bool is_pending(cl_event event) {
  cl_int progress = CL_QUEUED;
  return event && ocl_get_state(event, &progress) == CL_SUCCESS && progress > CL_COMPLETE;
}

static void drain(ocl_exit_watch_t *watch) {
  cl_command_queue queue = *watch->queue;
  if (!queue) return;
  cl_event vital = atomic_exchange(&watch->vital, NULL);
  cl_event marker = NULL;
  ocl.clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker);
  ocl.clFlush(queue);
  while (is_pending(marker) && pause_patiently()) continue;
  while (is_pending(vital)) pause_briefly();
  if (marker) ocl.clReleaseEvent(marker);
  if (vital) ocl.clReleaseEvent(vital);
}

static void drain_all(void) {
  if (state.process != getpid()) return;
  while (pthread_mutex_trylock(&state.lock) != 0) {
    if (!pause_patiently()) return;
  }
  for (ocl_exit_watch_t *watch = LIST_FIRST(&state.watches); watch;
       watch = LIST_NEXT(watch, link)) {
    drain(watch);
  }
  pthread_mutex_unlock(&state.lock);
}

static void drain_all_first(void *unused) {
  (void)unused;
  drain_all();
}

static void drain_all_last(void) {
  state.is_late = true;
  drain_all();
}

// Exit handlers run newest first, and a compiler adds its own as it goes, so no handler is early
// enough. The destructors of the exiting thread come before them all. The handler serves an exit
// from another thread, and the work that the program's own handlers add.
void ocl_exit_watch(ocl_exit_watch_t *watch, const _Atomic cl_command_queue *queue) {
  pid_t process = getpid();
  bool is_main_thread = gettid() == process;
  watch->queue = queue;
  pthread_mutex_lock(&state.lock);
  LIST_INSERT_HEAD(&state.watches, watch, link);
  bool needs_hook = is_main_thread && !state.main_thread_is_hooked;
  state.main_thread_is_hooked |= needs_hook;
  pthread_mutex_unlock(&state.lock);
  if (atomic_exchange(&state.process, process) == 0 && atexit(drain_all_last) != 0) {
    adapter_loader->log("the OpenCL adapter cannot register an exit handler");
  }
  if (needs_hook) __cxa_thread_atexit_impl(drain_all_first, NULL, (void *)&__dso_handle);
}

static void replace_vital(ocl_exit_watch_t *watch, cl_event event) {
  cl_event older = atomic_exchange(&watch->vital, event);
  if (older) ocl.clReleaseEvent(older);
}

void ocl_exit_insist_on(ocl_exit_watch_t *watch, cl_event event) {
  if (ocl.clRetainEvent(event) == CL_SUCCESS) replace_vital(watch, event);
}

void ocl_exit_await_if_late(cl_event event) {
  while (state.is_late && is_pending(event)) pause_briefly();
}

void ocl_exit_forget(ocl_exit_watch_t *watch) {
  if (!watch->queue) return;
  pthread_mutex_lock(&state.lock);
  LIST_REMOVE(watch, link);
  pthread_mutex_unlock(&state.lock);
  replace_vital(watch, NULL);
}
