// A program that dlclose leaves loaded must not be taken for the next one.
#include <stdlib.h>

#include "../../examples/adapter/driver.h"
#include "files.h"
#include "harness.h"
#include "host_module.h"

static const char *const images[] = {SAMPLE_RESIDENT, SUITE};

TEST_CASE(resident_program, does_not_stand_in_for_the_next) {
  for (size_t i = 0; i < 2; i++) {
    file_t image = file_read(images[i]);
    char error[256];
    tac_host_module *module = tac_host_module_load(image.data, image.bytes, error, sizeof error);
    free(image.data);
    REQUIRE(module != NULL);
    CHECK_EQ(tac_host_module_find_kernel(module, "saxpy") != NULL, i == 1);
    tac_host_module_unload(module);
  }
}

TEST_CASE(resident_program, does_not_stand_in_for_the_next_in_the_example_adapter) {
  const tac_host_program_t *programs[2];
  for (size_t i = 0; i < 2; i++) {
    file_t image = file_read(images[i]);
    driver_module_t module;
    CHECK(driver_load(image.data, image.bytes, &module) == NULL);
    free(image.data);
    programs[i] = module.program;
    driver_unload(&module);
  }
  CHECK(programs[0] != programs[1]);
}
