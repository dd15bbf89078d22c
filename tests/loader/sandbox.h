// The loader finds its adapters and reads some settings once, so these cases each run in a process
// of their own. It starts in an empty folder, with none of the loader's variables set.
#ifndef TACTUS_TESTS_LOADER_SANDBOX_H_
#define TACTUS_TESTS_LOADER_SANDBOX_H_

#include <tactus/tactus.h>

#include "files.h"
#include "harness.h"

// A case whose body runs once for each of `count` rows, and gets the row's index as `row`.
#define SANDBOX_CASES(suite, name, count)             \
  static void sandboxed_##suite##_##name(size_t row); \
  TEST_CASE(suite, name) {                            \
    for (size_t i = 0; i < (count); i++) {            \
      sandbox_run(sandboxed_##suite##_##name, i);     \
    }                                                 \
  }                                                   \
  static void sandboxed_##suite##_##name(__attribute__((unused)) size_t row)
#define SANDBOX_CASE(suite, name) SANDBOX_CASES(suite, name, 1)

void sandbox_run(void (*body)(size_t row), size_t row);

// All strings here live as long as the sandbox.
__attribute__((format(printf, 1, 2))) const char *format_text(const char *format, ...);
const char *sandbox_folder(void);

// The path of a backend's adapter in a folder of the sandbox, which is made if need be.
const char *adapter_path(const char *folder, const char *backend);
// Copies the fake adapter there. fake_adapter.c says what each backend's name makes it do.
const char *install_fake(const char *folder, const char *backend);
// Makes that folder of the sandbox the whole of TACTUS_ADAPTER_PATH.
void search_only(const char *folder);
// Both of these, and the backend's first device.
tac_device_t *use_fake(const char *backend);
bool is_loaded(const char *path);

// The ids of the devices that the selector picks, joined by blanks.
const char *listed(const char *selector);
// Why that backend, or some of its devices or files, cannot be had. A line for each reason.
const char *reasons_for(const char *selector, const char *backend);

#endif  // TACTUS_TESTS_LOADER_SANDBOX_H_
