#include "raw.h"

#include <string.h>

#include "support.h"

// Each is null where its vendor's headers were missing.
__attribute__((weak)) extern const raw_backend_t raw_cuda, raw_hip, raw_level_zero, raw_opencl;

__attribute__((format(printf, 3, 4))) static tac_status_t fail(tac_status_t status,
                                                               int64_t native_code,
                                                               const char *format, ...) {
  (void)native_code;
  va_list arguments;
  va_start(arguments, format);
  failure_set_list(format, arguments);
  va_end(arguments);
  return status;
}

static void stay_silent(const char *format, ...) {
  (void)format;
}

bool raw_load(const char *backend, const raw_backend_t **out_raw) {
  // symbols_load() reports through the services that an adapter has from the loader.
  static const tac_adapter_loader_t services = {.fail = fail, .log = stay_silent};
  adapter_loader = &services;
  const raw_backend_t *const all[] = {&raw_cuda, &raw_hip, &raw_level_zero, &raw_opencl};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    if (!all[i] || strcmp(all[i]->backend, backend) != 0) continue;
    if (!all[i]->load()) return false;
    *out_raw = all[i];
    return true;
  }
  return FAIL("the %s backend has no driver to compare with", backend);
}
