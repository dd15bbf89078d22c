// Turns a crash in a kernel into the loss of its device, as on a GPU.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#include "sim_driver.h"

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
static struct sigaction earlier_actions[NSIG];

// Initial-exec, since a signal handler reads it on any thread.
static _Thread_local sigjmp_buf *kernel_exit __attribute__((tls_model("initial-exec")));

static void on_crash(int number) {
  if (kernel_exit) siglongjmp(*kernel_exit, 1);
  // Not a kernel's: the instruction faults again, into whoever had the signal before.
  sigaction(number, &earlier_actions[number], NULL);
}

static void install_handlers(void) {
  const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_NODEFER | SA_ONSTACK};
  for (size_t i = 0; i < sizeof crash_signals / sizeof *crash_signals; i++) {
    sigaction(crash_signals[i], &action, &earlier_actions[crash_signals[i]]);
  }
}

void sim_run_as_kernel(sim_device *device, void (*run)(void *payload), void *payload) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handlers);
  sigjmp_buf here;
  sigjmp_buf *const outer = kernel_exit;
  if (sigsetjmp(here, 0) == 0) {
    kernel_exit = &here;
    run(payload);
  } else {
    (void)fputs("sim: a kernel crashed, so its device is lost\n", stderr);
    sim_device_lose(device);
  }
  kernel_exit = outer;
}
