#include "exit.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "roster.h"

#define PATIENCE_NS 2000000000

// How the C library runs the destructors of C++'s thread_local objects.
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library);
extern void *__dso_handle;

static _Atomic pid_t armed_process;  // The one that has the drivers' threads.
static atomic_bool is_late;          // The exit handler has begun.

static void drain(void) {
  static _Atomic uint64_t waited_ns;  // By all calls together.
  if (armed_process != getpid()) return;
  size_t count = 0;
  ocl_mark_t *marks = ocl_roster_mark(NULL, &count);
  uint64_t began_ns = adapter_loader->time_now_ns() - waited_ns;
  for (size_t i = 0; i < count; i++) {
    while (waited_ns < PATIENCE_NS && ocl_pause_for(marks[i].end)) {
      waited_ns = adapter_loader->time_now_ns() - began_ns;
    }
    while (ocl_pause_for(marks[i].vital)) continue;
  }
  ocl_roster_release_marks(marks, count);
}

static void drain_first(void *unused) {
  (void)unused;
  drain();
}

static void drain_last(void) {
  is_late = true;
  drain();
}

// Exit handlers run newest first, and a compiler adds its own as it goes, so no handler is early
// enough. The destructors of the exiting thread come before them all. The handler serves an exit
// from another thread, and the work that the program's own handlers add.
void ocl_exit_arm(void) {
  static bool main_thread_is_armed;  // Only that thread uses it.
  pid_t process = getpid();
  if (atomic_exchange(&armed_process, process) == 0 && atexit(drain_last) != 0) {
    adapter_loader->log("the OpenCL adapter cannot register an exit handler");
  }
  if (gettid() != process || main_thread_is_armed) return;
  main_thread_is_armed = true;
  __cxa_thread_atexit_impl(drain_first, NULL, (void *)&__dso_handle);
}

void ocl_exit_await_if_late(cl_event event) {
  while (is_late && ocl_pause_for(event)) continue;
}
