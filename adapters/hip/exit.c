// The end of the process. The runtime finishes commands in handlers, on a thread of the HSA layer
// beneath it, which can lag behind a wait. Its destructors free what those handlers use without
// waiting for them, so that is done here.
#include <dlfcn.h>
#include <errno.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "stream/driver.h"

enum {
  // The thread runs all that are due in one pass, in any order. So a second follows that pass.
  ROUNDS = 2,
  PATIENCE_SECONDS = 2,  // It may be in a callback of the program.
};

atomic_bool vendor_has_exited;

static pid_t owner;  // A forked child has no such thread.
static sem_t handled;

static bool post(hsa_signal_value_t value, void *unused) {
  (void)value;
  (void)unused;
  sem_post(&handled);
  return false;
}

static bool await_post(const struct timespec *deadline) {
  while (sem_clockwait(&handled, CLOCK_MONOTONIC, deadline) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

static void await_handlers(void *hsa) {
  __typeof__(hsa_signal_create) *create_signal = dlsym(hsa, "hsa_signal_create");
  __typeof__(hsa_amd_signal_async_handler) *add_handler =
      dlsym(hsa, "hsa_amd_signal_async_handler");
  hsa_signal_t zero;
  if (!create_signal || !add_handler || create_signal(0, 0, NULL, &zero) != HSA_STATUS_SUCCESS) {
    return;
  }
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += PATIENCE_SECONDS;
  for (int round = 0; round < ROUNDS; round++) {
    if (add_handler(zero, HSA_SIGNAL_CONDITION_EQ, 0, post, NULL) != HSA_STATUS_SUCCESS) return;
    if (!await_post(&deadline)) return;
  }
}

static void note_exit(void) {
  vendor_has_exited = true;
  void *hsa = getpid() == owner ? dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (hsa) await_handlers(hsa);
}

tac_status_t vendor_watch_exit(void) {
  owner = getpid();
  sem_init(&handled, 0, 0);
  return atexit(note_exit) == 0 ? TAC_OK : ADAPTER_OUT_OF_MEMORY("an exit handler");
}
