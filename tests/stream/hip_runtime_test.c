// The HIP adapter on AMD's own library, of the release that TACTUS_TEST_SONAME names. Without a GPU
// this shows that every symbol is there, and how the runtime says that it has no device.
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig.h"

TEST_CASE(hip_runtime, loads_and_lists_its_devices_or_says_that_it_has_none) {
  // A release that the process has loaded is preferred to any newer one on the machine.
  const char *soname = getenv("TACTUS_TEST_SONAME");
  REQUIRE(soname != NULL);
  REQUIRE(dlopen(soname, RTLD_LAZY) != NULL);
  const tac_adapter_device_desc_t *const *descs = NULL;
  uint32_t count = 0;
  const tac_status_t status = rig_load()->enumerate(&descs, &count);
  CHECK_STR_CONTAINS(rig_log, soname);

  if (status == TAC_OK) {
    CHECK_EQ(access("/dev/kfd", R_OK | W_OK), 0);
    CHECK_STR_CONTAINS(descs[0]->info->architecture, "gfx");
  } else {
    CHECK_EQ(status, TAC_ERROR_UNAVAILABLE);
    CHECK_STR_CONTAINS(rig_message, "the driver found no device");
  }
}
