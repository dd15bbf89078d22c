// Stands in for UR loaders of other releases.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"

#define PLATFORM_SLOT 7
#define USM_SLOT 124

typedef void (*entry_point_t)(void);
static entry_point_t table[256];
static char message[512];

// Asks for one table at `slot`, and keeps what the plugin prints.
static ur_result_t get_table(const char *getter, ur_api_version_t version, size_t slot) {
  void *plugin = dlopen(getenv("UR_ADAPTERS_FORCE_LOAD"), RTLD_NOW);
  REQUIRE(plugin != NULL);
  CHECK(dlsym(plugin, "urAdapterGet") == NULL);
  ur_result_t (*function)(ur_api_version_t, void *) = dlsym(plugin, getter);
  int capture = memfd_create("stderr", 0);
  int saved = dup(STDERR_FILENO);
  dup2(capture, STDERR_FILENO);
  table[slot] = NULL;
  ur_result_t result = function(version, &table[slot]);
  dup2(saved, STDERR_FILENO);
  ssize_t length = pread(capture, message, sizeof message - 1, 0);
  message[length > 0 ? length : 0] = '\0';
  close(capture);
  close(saved);
  return result;
}

static uint32_t adapter_count(void) {
  uint32_t count;
  OK(((__typeof__(&urAdapterGet))table[0])(0, NULL, &count));
  return count;
}

TEST_CASE(tables, of_the_known_layout_are_filled) {
  OK(get_table("urGetAdapterProcAddrTable", UR_API_VERSION_CURRENT, 0));
  OK(get_table("urGetUSMProcAddrTable", UR_API_VERSION_CURRENT, USM_SLOT));
  CHECK(table[USM_SLOT + 8] != NULL && table[USM_SLOT + 9] == NULL);
  CHECK_STR_EQ(message, "");
  CHECK_EQ(adapter_count(), 1);
}

TEST_CASE(tables, of_another_layout_are_declined_with_one_message) {
  OK(get_table("urGetAdapterProcAddrTable", UR_API_VERSION_CURRENT, 0));
  FAILS(get_table("urGetUSMProcAddrTable", UR_API_VERSION_CURRENT, USM_SLOT - 1),
        UNSUPPORTED_VERSION);
  CHECK_STR_CONTAINS(message, "built for oneAPI 2025.3");
  CHECK_STR_CONTAINS(message, "USM table starts at entry 123, not 124");
  CHECK(table[USM_SLOT - 1] == NULL);
  FAILS(get_table("urGetPlatformProcAddrTable", UR_API_VERSION_CURRENT, PLATFORM_SLOT),
        UNSUPPORTED_VERSION);
  CHECK_STR_EQ(message, "");
  CHECK_EQ(adapter_count(), 0);
}

TEST_CASE(tables, of_another_version_are_declined) {
  FAILS(get_table("urGetAdapterProcAddrTable", UR_MAKE_VERSION(0, 13), 0), UNSUPPORTED_VERSION);
  CHECK_STR_CONTAINS(message, "its version is 0.13, not 0.12");
}
