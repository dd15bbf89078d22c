// Loading host programs, and running their work-groups.
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files.h"
#include "harness.h"
#include "host_module.h"

static char error[512];

static tac_host_module *try_load(const char *path) {
  file_t image = file_read(path);
  tac_host_module *module = tac_host_module_load(image.data, image.bytes, error, sizeof error);
  free(image.data);
  return module;
}

static tac_host_module *load(const char *path) {
  tac_host_module *module = try_load(path);
  if (!module) FAIL_CHECK("%s", error);
  REQUIRE(module != NULL);
  return module;
}

static void run(const tac_host_launch *launch, uint64_t first, uint64_t count) {
  tac_host_runner runner = {0};
  REQUIRE(launch->kernel != NULL);
  CHECK(tac_host_runner_run(&runner, launch, first, count));
  tac_host_runner_clear(&runner);
}

// Runs groups 1 and 2 of 4.
static void check_rotation(const char *path, uint8_t first) {
  tac_host_module *module = load(path);
  uint32_t out[64];
  memset(out, 0xff, sizeof out);
  uint32_t *pointer = out;
  uint32_t offset = 64;
  uint64_t rounds = 3;
  void *arguments[] = {(void *)&pointer, &offset, &first, &rounds};
  run(&(tac_host_launch){.kernel = tac_host_module_find_kernel(module, "rotate"),
                         .arguments = arguments,
                         .local_bytes = 128,
                         .dimensions = 3,
                         .local_size = {4, 2, 2},
                         .group_count = {4, 1, 1}},
      1, 2);
  for (uint32_t i = 0; i < 64; i++) {
    bool ran = i >= 16 && i < 48 && i % 16 >= first;
    CHECK_EQ(out[i], ran ? first + (i % 16 - first + rounds) % (16U - first) : UINT32_MAX);
  }
  tac_host_module_unload(module);
}

TEST_CASE(host_module, barriers_hold_a_group_together) {
  check_rotation(SAMPLE_C, 0);
  check_rotation(SAMPLE_CPP, 0);
}

TEST_CASE(host_module, items_may_end_before_a_barrier) {
  check_rotation(SAMPLE_C, 5);
}

TEST_CASE(host_module, describes_its_kernels) {
  tac_host_module *module = load(SAMPLE_C);
  const tac_host_kernel_t *rotate = tac_host_module_find_kernel(module, "rotate");
  REQUIRE(rotate != NULL);
  REQUIRE_EQ(rotate->parameter_count, 4);
  CHECK_EQ(rotate->parameters[0].kind, TAC_HOST_PARAMETER_POINTER);
  CHECK_EQ(rotate->parameters[1].kind, TAC_HOST_PARAMETER_LOCAL);
  CHECK_EQ(rotate->parameters[2].size, 1);
  CHECK_EQ(rotate->parameters[3].alignment, 8);
  CHECK_EQ(rotate->required_local_size[0], 4);
  CHECK(tac_host_module_kernel_at(module, 1) && !tac_host_module_kernel_at(module, 2));
  CHECK(!tac_host_module_find_kernel(module, "total"));
  CHECK(!tac_host_module_find_global(module, "rotate"));
  tac_host_module_unload(module);
}

static uint32_t total_of(const tac_host_module *module) {
  const tac_host_global_t *total = tac_host_module_find_global(module, "total");
  REQUIRE(total != NULL && total->size == sizeof(uint32_t));
  return *(uint32_t *)total->address;
}

TEST_CASE(host_module, each_load_has_its_own_globals) {
  tac_host_module *kept = load(SAMPLE_C);
  for (int i = 0; i < 3; i++) {
    tac_host_module *module = load(SAMPLE_C);
    run(&(tac_host_launch){.kernel = tac_host_module_find_kernel(module, "bump"),
                           .local_size = {2, 1, 1},
                           .group_count = {1, 3, 1}},
        0, 3);
    CHECK_EQ(total_of(module), 5 + 6);
    tac_host_module_unload(module);
  }
  CHECK_EQ(total_of(kept), 5);
  tac_host_module_unload(kept);
}

static void check_refused(const void *image, size_t size) {
  error[0] = '\0';
  CHECK(!tac_host_module_load(image, size, error, sizeof error));
  CHECK_STR_CONTAINS(error, "cannot load the host program: ");
}

static int next_descriptor(void) {
  int descriptor = dup(STDOUT_FILENO);
  close(descriptor);
  return descriptor;
}

TEST_CASE(host_module, refuses_what_is_not_a_whole_program_for_this_machine) {
  int descriptor = next_descriptor();
  check_refused(".version 6.3", 12);
  CHECK(!try_load(NOT_A_PROGRAM));
  CHECK_STR_CONTAINS(error, "does not export " TAC_HOST_PROGRAM_SYMBOL);

  file_t image = file_read(SAMPLE_C);
  for (size_t cut = 0; cut < image.bytes; cut += 61) check_refused(image.data, cut);
  ((Elf64_Ehdr *)image.data)->e_machine = EM_S390;
  check_refused(image.data, image.bytes);
  CHECK_STR_CONTAINS(error, "machine");
  free(image.data);
  CHECK_EQ(next_descriptor(), descriptor);
}
