#include "simulated.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPIRV_WORDS = 1100 };

static uint64_t expected_misuses;

static bool is_set_to(const char *name, const char *value) {
  const char *text = getenv(name);
  return text && strcmp(text, value) == 0;
}

bool driver_is_current(void) {
  return !is_set_to("TACTUS_SIM_LEVEL_ZERO", "1.4");
}

bool lists_run_in_order(void) {
  return driver_is_current() && (!is_set_to("ZE_ENABLE_PARAMETER_VALIDATION", "1") ||
                                 dlsym(RTLD_DEFAULT, "zeCommandListHostSynchronize"));
}

void finish(tac_queue_t *queue) {
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(sim_misuse_count(), expected_misuses);
}

// For the cases that do not know of this file.
__attribute__((destructor)) static void check_misuses(void) {
  if (sim_misuse_count() != expected_misuses) _exit(1);
}

void expect_misuses(uint64_t count) {
  expected_misuses += count;
}

static void let_go(void *device) {
  sim_device_hold(device, false);
}

void hold_device(unsigned index) {
  sim_device *device = sim_device_get("level_zero", index);
  unblock_at_end(let_go, device);
  sim_device_hold(device, true);
}

void let_device_go(unsigned index) {
  let_go(sim_device_get("level_zero", index));
}

// It holds nothing but its memory model and the path.
tac_program_desc_t spirv_of(const char *path, uint32_t flags) {
  const uint32_t length = 3 + (uint32_t)strlen(path) / 4;
  const uint32_t start[] = {0x07230203,       0x00010000, 0, 2, 0,  // the header
                            3 << 16 | 14,     2,          2,        // OpMemoryModel
                            length << 16 | 7, 1};                   // OpString
  uint32_t *words = memcpy(make_buffer(SPIRV_WORDS * sizeof *words), start, sizeof start);
  memcpy(&words[COUNT_OF(start)], path, strlen(path) + 1);
  return (tac_program_desc_t){.struct_size = sizeof(tac_program_desc_t),
                              .flags = flags,
                              .image = words,
                              .image_bytes = (COUNT_OF(start) - 2 + length) * sizeof *words};
}

tac_program_t *build(tac_program_desc_t desc) {
  tac_program_t *program = NULL;
  REQUIRE_OK(tac_program_build(find_device("level_zero:0"), &desc, &program));
  return keep_program(program);
}
