// How a process ends on AMD's own runtime. The case needs a process of its own.
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig.h"

#define HSA(name, ...) ((__typeof__(&(name)))hip_function(#name))(__VA_ARGS__)

static atomic_bool has_caught_up;

static void check_caught_up(void) {
  if (has_caught_up) return;
  fputs("The runtime is about to be destroyed, and its thread has handlers to run.\n", stderr);
  _exit(1);
}

static bool lag(hsa_signal_value_t value, void *unused) {
  (void)value;
  (void)unused;
  usleep(20000);  // An exit that does not wait gets ahead.
  has_caught_up = true;
  return false;
}

static void begin_to_lag(void) {
  hsa_signal_t signal = {0};
  HSA(hsa_signal_create, 0, 0, NULL, &signal);
  HSA(hsa_amd_signal_async_handler, signal, HSA_SIGNAL_CONDITION_EQ, 0, lag, NULL);
}

TEST_CASE(exiting, waits_for_the_runtimes_handlers) {
  const char *release = getenv("TACTUS_TEST_RELEASE");
  char soname[32];
  snprintf(soname, sizeof soname, "libamdhip64.so.%s", release ? release : "7");
  REQUIRE(dlopen(soname, RTLD_LAZY) != NULL);
  REQUIRE_EQ(atexit(check_caught_up), 0);  // It runs between Tactus's and the runtime's.
  times_of(enqueue_tag(make_queue(gpu(), 0), NO_WAITS));
  REQUIRE_EQ(atexit(begin_to_lag), 0);
}
