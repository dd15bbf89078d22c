#include "library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/settings.h"

library_t library;

static char problem[PATH_MAX + 256];

#define PROBLEM(...) ((void)snprintf(problem, sizeof problem, __VA_ARGS__), problem)
#define REQUIRED(name) SYMBOL_REQUIRED(library, name)

static const char *resolve(void *handle, const char *what, const symbol_t *symbols, size_t count) {
  for (size_t i = 0; i < count; i++) {
    void *address = dlsym(handle, symbols[i].name);
    if (!address) return PROBLEM("this version of %s has no %s", what, symbols[i].name);
    memcpy(symbols[i].slot, &address, sizeof address);
  }
  return NULL;
}

static void *open_at(span_t folder, const char *part, const char *name) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%.*s%s%s", (int)folder.length, folder.text, part, name);
  return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

// The program's own copy comes first, such as PyTorch's: two in one process would not know of each
// other.
static void *search(void) {
  static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
  const span_t toolkits[] = {setting_get("CUDA_HOME"), setting_get("CUDA_PATH"),
                             span_of("/usr/local/cuda")};
  void *handle = NULL;
  for (size_t i = 0; !handle && i < COUNT_OF(names); i++)
    handle = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
  for (size_t i = 0; !handle && i < COUNT_OF(names); i++) {
    handle = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    for (size_t t = 0; !handle && t < COUNT_OF(toolkits); t++) {
      if (toolkits[t].length) handle = open_at(toolkits[t], "/lib64/", names[i]);
      if (toolkits[t].length && !handle)
        handle = open_at(toolkits[t], "/extras/CUPTI/lib64/", names[i]);
    }
  }
  return handle;
}

const char *library_open(void) {
  static const symbol_t cupti_symbols[] = {CUPTI_SYMBOLS(REQUIRED)};
  static const symbol_t cuda_symbols[] = {CUDA_SYMBOLS(REQUIRED)};
  void *cuda = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!cuda) return PROBLEM("the CUDA driver did not load: %s", dlerror());
  span_t chosen = setting_get(SETTING_CUPTI);
  void *cupti = chosen.length ? open_at(chosen, "", "") : search();
  if (!cupti && chosen.length)
    return PROBLEM("CUPTI did not load from " SETTING_CUPTI ": %s", dlerror());
  if (!cupti) {
    return "CUPTI was not found: install the CUDA toolkit or the wheel nvidia-cuda-cupti, and name "
           "its libcupti.so.13 in " SETTING_CUPTI;
  }
  const char *failure = resolve(cupti, "CUPTI", cupti_symbols, COUNT_OF(cupti_symbols));
  return failure ? failure : resolve(cuda, "the CUDA driver", cuda_symbols, COUNT_OF(cuda_symbols));
}

const char *library_explain(const char *call, CUptiResult result) {
  if (result == CUPTI_SUCCESS) return NULL;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return "CUPTI is taken by another profiler or debugger, and serves only one in a process";
  }
  const char *name = "an unknown error";
  library.cuptiGetResultString(result, &name);
  return PROBLEM("CUPTI did not start: %s gave %s (%d)", call, name, (int)result);
}
