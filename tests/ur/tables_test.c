// Stands in for UR loaders of releases that are yet to come. Real loaders of the past and present
// are in tests/sycl/releases.cmake.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"

// In oneAPI 2025.3.
enum { USM_SLOT = 124, IMAGES_SLOT = 145, DEVICE_SLOT = 203, IMAGES_SLOT_OF_2026 = 152 };

typedef void (*entry_point_t)(void);
static entry_point_t tables[2][256];
static entry_point_t *table = tables[0];
static char message[512];

static void *open_plugin(const char *backend) {
  char path[4096];
  const char *any = getenv("UR_ADAPTERS_FORCE_LOAD");
  REQUIRE(any != NULL);
  snprintf(path, sizeof path, "%.*s/libur_adapter_%s.so.0", (int)(strrchr(any, '/') - any), any,
           backend);
  void *plugin = dlopen(path, RTLD_NOW);
  REQUIRE(plugin != NULL);
  CHECK(dlsym(plugin, "urAdapterGet") == NULL);
  return plugin;
}

// Asks the backend's plugin for the slice `name` at `slot`, and keeps what it prints.
static ur_result_t ask(const char *backend, const char *name, ur_api_version_t version,
                       size_t slot) {
  char getter[64];
  snprintf(getter, sizeof getter, "urGet%sProcAddrTable", name);
  ur_result_t (*function)(ur_api_version_t, void *) = dlsym(open_plugin(backend), getter);
  int capture = memfd_create("stderr", 0);
  int saved = dup(STDERR_FILENO);
  dup2(capture, STDERR_FILENO);
  ur_result_t result = function(version, &table[slot]);
  dup2(saved, STDERR_FILENO);
  ssize_t length = pread(capture, message, sizeof message - 1, 0);
  message[length > 0 ? length : 0] = '\0';
  close(capture);
  close(saved);
  return result;
}

#define ASK(backend, name, slot) ask(backend, name, UR_API_VERSION_CURRENT, slot)

static uint32_t adapter_count(void) {
  uint32_t count;
  OK(((__typeof__(&urAdapterGet))table[0])(0, NULL, &count));
  return count;
}

// As in a new process.
static void start(void) {
  memset(tables, 0, sizeof tables);
  table = tables[0];
  bool *has_explained = dlsym(open_plugin("cuda"), "tactus_ur_has_explained");
  REQUIRE(has_explained != NULL);
  *has_explained = false;
}

TEST_CASE(tables, of_a_known_layout_are_filled) {
  start();
  OK(ASK("cuda", "Adapter", 0));
  OK(ASK("cuda", "USM", USM_SLOT));
  CHECK(table[USM_SLOT + 8] != NULL && table[USM_SLOT + 9] == NULL);
  CHECK_STR_EQ(message, "");
  CHECK_EQ(adapter_count(), 1);
}

TEST_CASE(tables, name_a_function_that_is_not_supported) {
  start();
  OK(ASK("cuda", "Adapter", 0));
  OK(ASK("cuda", "BindlessImagesExp", IMAGES_SLOT));
  FAILS(((__typeof__(&urBindlessImagesUnsampledImageHandleDestroyExp))table[IMAGES_SLOT])(NULL,
                                                                                          NULL, 0),
        UNSUPPORTED_FEATURE);
  const char *cause;
  int32_t code;
  OK(((__typeof__(&urAdapterGetLastError))table[3])(NULL, &cause, &code));
  CHECK_STR_CONTAINS(cause, "urBindlessImagesUnsampledImageHandleDestroyExp");
}

TEST_CASE(tables, of_another_layout_are_declined_with_one_line_from_all_plugins) {
  start();
  OK(ASK("cuda", "Adapter", 0));
  OK(ASK("cuda", "USM", USM_SLOT));
  FAILS(ASK("cuda", "Device", DEVICE_SLOT + 1), UNSUPPORTED_VERSION);
  CHECK_STR_CONTAINS(message, "SYCL runs without Tactus: its plugins serve oneAPI 2025.3");
  CHECK_STR_CONTAINS(message, "urGetDeviceProcAddrTable at entry 204");
  CHECK(strchr(message, '\n') == message + strlen(message) - 1);
  CHECK(table[USM_SLOT] == NULL && table[DEVICE_SLOT + 1] == NULL);
  CHECK_EQ(adapter_count(), 0);
  OK(ASK("hip", "Adapter", 0));
  FAILS(ASK("hip", "USM", USM_SLOT - 1), UNSUPPORTED_VERSION);
  CHECK_STR_EQ(message, "");
  CHECK_EQ(adapter_count(), 0);
}

TEST_CASE(tables, of_another_version_are_declined) {
  start();
  FAILS(ask("cuda", "Adapter", UR_MAKE_VERSION(0, 13), 0), UNSUPPORTED_VERSION);
  CHECK_STR_CONTAINS(message, "Unified Runtime 0.13");
}

// hidden_adapter.c lies beside this program, as Intel's adapters lie beside their loader.
TEST_CASE(tables, of_another_layout_are_left_to_the_adapter_that_the_plugin_hides) {
  start();
  OK(ASK("level_zero", "Adapter", 0));
  OK(ASK("level_zero", "BindlessImagesExp", IMAGES_SLOT));
  OK(ASK("level_zero", "Device", DEVICE_SLOT + 1));
  OK(ASK("level_zero", "USM", USM_SLOT));
  CHECK_EQ((uintptr_t)table[0], UR_API_VERSION_CURRENT + 100);
  CHECK_EQ((uintptr_t)table[USM_SLOT], UR_API_VERSION_CURRENT + 200);
  CHECK_EQ((uintptr_t)table[DEVICE_SLOT + 1], UR_API_VERSION_CURRENT + 300);
  CHECK(table[1] == NULL && table[IMAGES_SLOT] == NULL);
}

TEST_CASE(tables, of_a_second_release_in_the_process_leave_the_first_alone) {
  start();
  OK(ASK("cuda", "Adapter", 0));
  OK(ASK("cuda", "BindlessImagesExp", IMAGES_SLOT));
  ur_adapter_handle_t adapter;
  OK(((__typeof__(&urAdapterGet))table[0])(1, &adapter, NULL));
  table = tables[1];
  OK(ASK("cuda", "Adapter", 0));
  FAILS(ASK("cuda", "BindlessImagesExp", IMAGES_SLOT_OF_2026), UNSUPPORTED_VERSION);
  CHECK_EQ(adapter_count(), 0);
  entry_point_t *dispatched = *(entry_point_t **)adapter;
  CHECK(dispatched[IMAGES_SLOT] == tables[0][IMAGES_SLOT]);
  OK(((__typeof__(&urAdapterRelease))dispatched[1])(adapter));
}
