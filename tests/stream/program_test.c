// Options, linking, shared memory and wrapped streams. These cases also run on a real device.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

static tac_status_t build_with(const char *options, uint32_t flags,
                               tac_adapter_program_desc_t *out_desc) {
  tac_program_desc_t desc = rig_get()->image;
  desc.options = options;
  desc.flags = flags;
  *out_desc = (tac_adapter_program_desc_t){.struct_size = sizeof *out_desc};
  return rig_get()->adapter->program_build(rig_get()->device, &desc, out_desc);
}

TEST_CASE(programs, unknown_options_are_noted_and_bad_values_refused) {
  if (!rig_get()->is_cuda) SKIP("HIP has no compiler");
  tac_adapter_program_desc_t built;
  REQUIRE_OK(build_with(" -O2\t--maxrregcount=64 -maxrregcount 32 --arch=sm_90\r\n", 0, &built));
  CHECK_STR_EQ(built.log, "ignored the option '--arch=sm_90'\n");
  CHECK_STR_CONTAINS(built.kernel_names, "saxpy");
  rig_get()->adapter->program_destroy(built.program);

  REQUIRE_OK(build_with("--maxrregcount=24", 0, &built));
  tac_adapter_kernel_desc_t kernel = {.struct_size = sizeof kernel};
  REQUIRE_OK(rig_get()->adapter->kernel_create(built.program, "ids", NULL, &kernel));
  CHECK_LE(kernel.info->register_count, 24);
  rig_get()->adapter->kernel_destroy(kernel.kernel);
  rig_get()->adapter->program_destroy(built.program);

  CHECK_EQ(build_with("--maxrregcount=many", 0, &built), TAC_ERROR_BUILD_FAILED);
  CHECK_STR_CONTAINS(rig_message, "'many'");
  CHECK_EQ(build_with("--maxrregcount", 0, &built), TAC_ERROR_BUILD_FAILED);
}

TEST_CASE(programs, a_linked_program_outlives_its_input) {
  const rig_t *rig = rig_get();
  if (!rig->is_cuda) SKIP("HIP has no linker");
  tac_adapter_program_desc_t input;
  REQUIRE_OK(build_with("", TAC_PROGRAM_COMPILE_ONLY, &input));
  tac_adapter_program_desc_t linked = {.struct_size = sizeof linked};
  REQUIRE_OK(rig->adapter->program_link(rig->device, 1, &input.program, "", &linked));
  rig->adapter->program_destroy(input.program);

  tac_adapter_kernel_desc_t kernel = {.struct_size = sizeof kernel};
  REQUIRE_OK(rig->adapter->kernel_create(linked.program, "store", NULL, &kernel));
  REQUIRE_EQ(kernel.info->arg_count, 2);
  CHECK_EQ(kernel.arg_bytes[0], 8);
  CHECK_EQ(kernel.arg_bytes[1], 4);
  rig->adapter->kernel_destroy(kernel.kernel);
  rig->adapter->program_destroy(linked.program);
}

static tac_status_t try_bundle(const void *image, size_t bytes) {
  tac_program_desc_t desc = rig_get()->image;
  desc.image = image;
  desc.image_bytes = bytes;
  desc.format = TAC_IMAGE_AMD_BUNDLE;
  tac_adapter_program_desc_t built = {.struct_size = sizeof built};
  const tac_status_t status = rig_get()->adapter->program_build(rig_get()->device, &desc, &built);
  if (status == TAC_OK) rig_get()->adapter->program_destroy(built.program);
  return status;
}

// Builds the suite's image as the one entry of a bundle.
static tac_status_t try_bundle_for(const char *processor, const char *features) {
  const tac_program_desc_t *code = &rig_get()->image;
  struct {
    char magic[24];
    uint64_t count, offset, bytes, name_bytes;
    char name[200];
    char code[];
  } *bundle = calloc(1, sizeof *bundle + code->image_bytes + 1);
  REQUIRE(bundle != NULL);
  memcpy(bundle->magic, "__CLANG_OFFLOAD_BUNDLE__", sizeof bundle->magic);
  snprintf(bundle->name, sizeof bundle->name, "hipv4-amdgcn-amd-amdhsa--%s%s", processor, features);
  bundle->count = 1;
  bundle->offset = sizeof *bundle;
  bundle->bytes = code->image_bytes;
  bundle->name_bytes = strlen(bundle->name);
  memcpy(bundle->code, code->image, code->image_bytes);
  const tac_status_t status = try_bundle(bundle, sizeof *bundle + code->image_bytes);
  free(bundle);
  return status;
}

TEST_CASE(programs, a_bundle_needs_code_that_the_device_can_run) {
  if (rig_get()->is_cuda) SKIP("CUDA takes no bundles");
  const char *architecture = rig_get()->descs[0]->info->architecture;
  CHECK_EQ(try_bundle_for(architecture, ""), TAC_OK);
  CHECK_EQ(try_bundle_for(architecture, ":xnack-"), TAC_OK);
  CHECK_EQ(try_bundle_for(architecture, ":xnack+"), TAC_ERROR_INVALID_IMAGE);
  CHECK_EQ(try_bundle_for("gfx803", ""), TAC_ERROR_INVALID_IMAGE);
  CHECK_STR_CONTAINS(rig_message, architecture);
  static const char compressed[64] = "CCOB\1";
  CHECK_EQ(try_bundle(compressed, sizeof compressed), TAC_ERROR_INVALID_IMAGE);
}

TEST_CASE(programs, a_launch_can_have_all_local_memory_and_no_more) {
  tac_adapter_command_t command = rig_launch_command(rig_get()->empty);
  command.as.launch.shared_block_bytes = (uint32_t)rig_get()->descs[0]->info->local_memory_bytes;
  if (rig_get()->is_cuda) CHECK_LT(48 * 1024, command.as.launch.shared_block_bytes);
  rig_run(&command);
  command.as.launch.shared_block_bytes++;
  CHECK_EQ(rig_submit(&command, 0, NULL), TAC_ERROR_INVALID_LAUNCH);
  CHECK_STR_CONTAINS(rig_message, "local memory");

  // These would just fit, but for the gap that aligns the first.
  const tac_arg_t locals[] = {{TAC_ARG_LOCAL, 8, NULL}, {TAC_ARG_LOCAL, 4, NULL}};
  command.as.launch.shared_block_bytes -= 1 + 8 + 4;
  command.as.launch.args = locals;
  command.as.launch.arg_count = 2;
  CHECK_EQ(rig_submit(&command, 0, NULL), TAC_ERROR_INVALID_LAUNCH);
}

TEST_CASE(programs, an_offset_needs_the_twin_and_32_bits) {
  tac_adapter_command_t command = rig_launch_command(rig_get()->empty);
  for (size_t i = 0; i < 3; i++) {
    command.as.launch.global_offset[i] = 1;
    CHECK_EQ(rig_submit(&command, 0, NULL), TAC_ERROR_UNSUPPORTED);
    CHECK_STR_CONTAINS(rig_message, "empty_with_offset");
    command.as.launch.global_offset[i] = 0;
  }
  command.as.launch.global_offset[0] = 1ULL << 32;
  CHECK_EQ(rig_submit(&command, 0, NULL), TAC_ERROR_INVALID_LAUNCH);
}

TEST_CASE(wrapping, takes_the_null_stream) {
  const rig_t *rig = rig_get();
  const tac_adapter_lane_desc_t desc = {.struct_size = sizeof desc, .flags = TAC_LANE_WRAP};
  tac_adapter_lane_t *lane;
  void *native;
  REQUIRE_OK(rig->adapter->lane_create(rig->device, &desc, &lane, &native));
  CHECK(native == NULL);
  const tac_adapter_command_t command = rig_launch_command(rig->empty);
  const tac_adapter_submit_t submit = {
      .struct_size = sizeof submit, .command = &command, .signal = rig_event(false)};
  REQUIRE_OK(rig->adapter->submit(lane, &submit));
  rig_wait(submit.signal);
  CHECK_EQ(rig->adapter->lane_query(lane), TAC_OK);
  rig->adapter->event_destroy(submit.signal);
  rig->adapter->lane_destroy(lane);
}

TEST_CASE(wrapping, refuses_the_per_thread_stream) {
  const rig_t *rig = rig_get();
  const tac_adapter_lane_desc_t desc = {
      .struct_size = sizeof desc, .flags = TAC_LANE_WRAP, .native = (void *)2};
  tac_adapter_lane_t *lane;
  void *native;
  CHECK_EQ(rig->adapter->lane_create(rig->device, &desc, &lane, &native),
           TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(rig_message, "per-thread");
}
