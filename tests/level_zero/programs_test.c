// SPIR-V, linking and residency, with programs that only the simulated driver takes.
#include <string.h>

#include "simulated.h"

static tac_program_desc_t with_constant(tac_program_desc_t desc,
                                        const tac_spec_constant_t *constant) {
  desc.constants = constant;
  desc.constant_count = 1;
  desc.constant_stride = sizeof *constant;
  return desc;
}

static tac_program_desc_t binary_of(tac_program_t *program, uint32_t flags) {
  tac_program_desc_t desc = {.struct_size = sizeof desc, .flags = flags};
  REQUIRE_OK(tac_program_get_binary(program, &desc.image, &desc.image_bytes));
  return desc;
}

// Runs one work-item, whose first argument receives the result. `boxed` is optional.
static uint32_t run(tac_program_t *program, const char *name, const uint32_t *boxed) {
  tac_device_t *device = find_device("level_zero:0");
  uint32_t *out = make_words(device, 1);
  const tac_arg_t args[] = {{TAC_ARG_POINTER, 0, out}, {TAC_ARG_VALUE, sizeof boxed, &boxed}};
  const tac_launch_t launch = tac_kernels_launch(kernel_of(program, name), 1, args, boxed ? 2 : 1);
  tac_queue_t *queue = make_queue(device, 0);
  REQUIRE_OK(tac_queue_launch(queue, &launch, NO_WAITS, NULL));
  finish(queue);
  return read_word(device, out);
}

TEST_CASE(programs, spirv_has_constants_globals_and_kernel_names) {
  const tac_spec_constant_t short_value = {.id = 7, .bytes = 1, .value = &(uint8_t){99}};
  tac_program_t *program = build(with_constant(spirv_of(EXPORTER, 0), &short_value));
  CHECK_EQ(run(program, "read_constant", NULL), 99);
  void *global = NULL;
  REQUIRE_OK(tac_program_get_global(program, "exported", &global, NULL));
  CHECK_EQ(read_word(find_device("level_zero:0"), global), 40);
  tac_program_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_program_get_info(program, &info));
  CHECK_STR_CONTAINS(info.kernel_names, "read_boxed");
  CHECK(strstr(info.kernel_names, "Intel") == NULL);
}

TEST_CASE(programs, a_failed_build_says_why) {
  tac_device_t *device = find_device("level_zero:0");
  tac_program_t *program = NULL;
  const tac_spec_constant_t unknown = {.id = 8, .bytes = 4, .value = "abc"};
  const tac_spec_constant_t wide = {.id = 7, .bytes = 9, .value = "12345678"};
  tac_program_desc_t desc = with_constant(spirv_of(EXPORTER, 0), &unknown);
  CHECK_ERROR(tac_program_build(device, &desc, &program), TAC_ERROR_BUILD_FAILED,
              "spec_constant_8");
  desc.constants = &wide;
  CHECK_ERROR(tac_program_build(device, &desc, &program), TAC_ERROR_INVALID_ARGUMENT, "9 bytes");
  desc = with_constant(binary_of(build(spirv_of(EXPORTER, 0)), 0), &unknown);
  CHECK_ERROR(tac_program_build(device, &desc, &program), TAC_ERROR_UNSUPPORTED, "SPIR-V");
  desc = spirv_of(IMPORTER, 0);
  CHECK_ERROR(tac_program_build(device, &desc, &program), TAC_ERROR_BUILD_FAILED,
              "exported is unresolved");
}

static tac_program_t *link_to_importer(tac_program_desc_t exporter, uint64_t module_count) {
  tac_program_t *parts[] = {build(spirv_of(IMPORTER, TAC_PROGRAM_COMPILE_ONLY)), build(exporter)};
  tac_program_t *linked = NULL;
  const uint64_t modules = sim_object_created_count(SIM_OBJECT_MODULE);
  REQUIRE_OK(tac_program_link(2, parts, NULL, &linked));
  CHECK_EQ(sim_object_created_count(SIM_OBJECT_MODULE) - modules, module_count);
  CHECK_EQ(run(keep_program(linked), "read_import", NULL), 42);
  return linked;
}

TEST_CASE(programs, spirv_links_into_one_module) {
  const tac_spec_constant_t constant = {.id = 7, .bytes = 4, .value = &(uint32_t){123456}};
  tac_program_t *linked =
      link_to_importer(with_constant(spirv_of(EXPORTER, TAC_PROGRAM_COMPILE_ONLY), &constant), 1);
  CHECK_EQ(run(linked, "read_constant", NULL), 123456);
}

TEST_CASE(programs, a_native_binary_links_dynamically) {
  tac_program_t *linked =
      link_to_importer(binary_of(build(spirv_of(EXPORTER, 0)), TAC_PROGRAM_COMPILE_ONLY), 2);
  CHECK_EQ(run(linked, "read_constant", NULL), 1);
}

static void check_mapping_is_resident(tac_program_t *program, tac_device_t *owner) {
  size_t bytes = 0;
  uint32_t *word = NULL;
  tac_physical_t *physical = NULL;
  REQUIRE_OK(tac_virtual_get_granularity(owner, &bytes, &(size_t){0}));
  REQUIRE_OK(tac_virtual_reserve(owner, NULL, bytes, (void **)&word));
  REQUIRE_OK(tac_physical_create(owner, bytes, &physical));
  REQUIRE_OK(tac_virtual_map(word, bytes, physical, 0, TAC_ACCESS_READ_WRITE));
  write_word(owner, word, 99);
  REQUIRE_OK(tac_virtual_set_access(word, bytes, TAC_ACCESS_READ));
  CHECK_EQ(run(program, "read_boxed", word), 99);
  REQUIRE_OK(tac_virtual_unmap(word, bytes));
  REQUIRE_OK(tac_physical_release(physical));
  REQUIRE_OK(tac_virtual_free(word));
}

TEST_CASE(residency, covers_pointers_inside_arguments) {
  tac_device_t *device = find_device("level_zero:0");
  tac_device_t *peer = find_device("level_zero:1");
  tac_program_t *program = build(spirv_of(EXPORTER, 0));
  uint32_t *words[4] = {make_memory(device, TAC_MEMORY_HOST, 4),
                        make_memory(device, TAC_MEMORY_SHARED, 4), make_words(peer, 1)};
  REQUIRE_OK(tac_device_set_peer_access(device, peer, true));
  words[3] = make_words(peer, 1);
  for (uint32_t i = 0; i < COUNT_OF(words); i++) {
    write_word(device, words[i], 10 + i);
    CHECK_EQ(run(program, "read_boxed", words[i]), 10 + i);
  }
  if (device_has(peer, TAC_CAP_VIRTUAL_MEMORY)) check_mapping_is_resident(program, peer);
  CHECK_OK(tac_device_set_peer_access(device, peer, false));
  // NOLINTNEXTLINE(readability-suspicious-call-argument): the other direction is the point.
  CHECK_ERROR(tac_device_set_peer_access(peer, device, true), TAC_ERROR_UNSUPPORTED, "");
}
