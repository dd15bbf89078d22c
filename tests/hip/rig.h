// The device, and the runtime beneath it.
#ifndef TACTUS_TESTS_HIP_RIG_H_
#define TACTUS_TESTS_HIP_RIG_H_

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include "fixture.h"

// Calls a function of the runtime that Tactus has loaded.
#define HIP(name, ...) ((__typeof__(&(name)))hip_function(#name))(__VA_ARGS__)

static inline void *hip_function(const char *name) {
  void *runtime = dlopen("libamdhip64.so.7", RTLD_LAZY | RTLD_NOLOAD);
  if (!runtime) runtime = dlopen("libamdhip64.so.6", RTLD_LAZY | RTLD_NOLOAD);
  void *function = runtime ? dlsym(runtime, name) : NULL;
  REQUIRE(function != NULL);
  return function;
}

static inline tac_device_t *gpu(void) {
  return find_device("hip:0");
}

#endif  // TACTUS_TESTS_HIP_RIG_H_
