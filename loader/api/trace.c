#include "api/trace.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "base/error.h"
#include "base/process.h"
#include "base/settings.h"

// The module's entry returns NULL, or why it cannot trace.
static tac_status_t load_trace_module(void) {
  char path[PATH_MAX + 32];
  (void)snprintf(path, sizeof path, "%s/libtactus_trace.so", process_loader_folder());
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const char *(*start)(void) = module ? dlsym(module, "tac_trace_start") : NULL;
  if (!start) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                SETTING_TRACE " is set, but the trace module did not load: %s", dlerror());
  }
  const char *problem = start();
  return problem ? FAIL(TAC_ERROR_INVALID_ARGUMENT, SETTING_TRACE ": %s", problem) : TAC_OK;
}

static failure_t trace_failure;

static void start_trace(void) {
  if (!setting_is_on(SETTING_TRACE)) return;
  tac_status_t status = load_trace_module();
  if (status != TAC_OK) failure_capture(&trace_failure, status);
}

tac_status_t trace_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_trace);
  return failure_raise(&trace_failure);
}
