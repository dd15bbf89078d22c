// Which of AMD's libraries the adapter takes. Each case needs a process, and a library path, of
// its own.
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"

static void check_unavailable(const char *reason) {
  tac_unavailable_t items[16];
  uint32_t count = 0;
  REQUIRE_OK(tac_device_list_unavailable("hip:*", COUNT_OF(items), sizeof *items, items, &count));
  const char *found = NULL;
  for (uint32_t i = 0; i < count; i++) {
    if (strcmp(items[i].backend, "hip") == 0) found = items[i].reason;
  }
  CHECK_STR_CONTAINS(found, reason);
}

TEST_CASE(hip5, is_refused_where_it_is_the_only_one) {
  check_unavailable("all that loads is HIP 5");
  check_unavailable("ROCm 6.0 or later");
}

TEST_CASE(hip5, is_refused_where_the_program_has_loaded_it_though_there_is_a_newer) {
  REQUIRE(dlopen("libamdhip64.so.5", RTLD_LAZY) != NULL);
  check_unavailable("the program has loaded HIP 5");
}

TEST_CASE(hip5, is_passed_over_for_a_newer) {
  CHECK_STR_CONTAINS(device_info(find_device("hip:0")).driver_version, "7.");
}

// AMD's own library, with no stand-in.
TEST_CASE(no_gpu, is_the_reason_given) {
  if (access("/dev/kfd", R_OK | W_OK) == 0) SKIP("this machine has an AMD GPU");
  check_unavailable("the driver found no device");
}
