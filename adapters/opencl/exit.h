// Lets the work on CPU devices end before the process does.
//
// Such work runs on threads of the process, whose exit handlers take away what it uses: PoCL
// crashes if it is compiling a kernel while LLVM's objects are destroyed. So exit() first waits for
// the queues that are watched here, for two seconds at most; and without a limit for the commands
// that would hang the driver's own exit.
#ifndef TACTUS_ADAPTERS_OPENCL_EXIT_H_
#define TACTUS_ADAPTERS_OPENCL_EXIT_H_

#include <sys/queue.h>

#include "driver.h"

typedef struct ocl_exit_watch {
  const _Atomic cl_command_queue *queue;  // NULL unless it is watched. So may be the queue itself.
  _Atomic cl_event vital;                 // Retained, or NULL.
  LIST_ENTRY(ocl_exit_watch) link;
} ocl_exit_watch_t;

void ocl_exit_watch(ocl_exit_watch_t *watch, const _Atomic cl_command_queue *queue);

// The queue's work up to this command must end before the process can. Retains the event.
void ocl_exit_insist_on(ocl_exit_watch_t *watch, cl_event event);

// Once exit() has done that waiting, no such command may be added. So from then on this waits for
// an event, which has been flushed, before the driver is asked to. Until then it does nothing.
void ocl_exit_await_if_late(cl_event event);

// Comes before the queue's release. Does nothing for one that is not watched.
void ocl_exit_forget(ocl_exit_watch_t *watch);

#endif  // TACTUS_ADAPTERS_OPENCL_EXIT_H_
