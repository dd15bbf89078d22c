// Building programs from good and bad images, and what programs and kernels say of themselves.
#include "support.h"

static tac_program_desc_t suite_desc(tac_device_t *device) {
  tac_program_desc_t desc;
  REQUIRE_EQ(tac_kernels_describe(device, "suite", &desc), TAC_OK);
  keep_buffer((void *)desc.image);
  return desc;
}

// The image is copied into a block of exactly its size, so that a sanitizer sees a read past it.
static tac_program_desc_t image_desc(const void *image, size_t bytes) {
  return (tac_program_desc_t){.struct_size = sizeof(tac_program_desc_t),
                              .image = memcpy(make_buffer(bytes), image, bytes),
                              .image_bytes = bytes};
}

static tac_program_t *build(tac_device_t *device, tac_program_desc_t desc) {
  tac_program_t *program = NULL;
  REQUIRE_OK(tac_program_build(device, &desc, &program));
  return keep_program(program);
}

static tac_status_t try_build(tac_device_t *device, tac_program_desc_t desc) {
  tac_program_t *program = NULL;
  tac_status_t status = tac_program_build(device, &desc, &program);
  if (program) keep_program(program);
  CHECK_EQ(program != NULL, status == TAC_OK);
  return status;
}

static tac_program_info_t program_info(tac_program_t *program) {
  tac_program_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_program_get_info(program, &info));
  return info;
}

static tac_program_desc_t binary_desc(tac_program_t *program) {
  const void *image = NULL;
  size_t bytes = 0;
  REQUIRE_OK(tac_program_get_binary(program, &image, &bytes));
  return image_desc(image, bytes);
}

DEVICE_CASE(programs, describe_themselves, 0) {
  tac_program_info_t info = program_info(suite_program(device));
  CHECK(info.device == device);
  CHECK_EQ(info.flags, 0);
  CHECK_STR_EQ(info.options, suite_desc(device).options);
  CHECK(info.log != NULL);
  if (info.kernel_names) CHECK_STR_CONTAINS(info.kernel_names, "saxpy");
}

DEVICE_CASE(programs, copy_their_image_and_live_as_long_as_their_kernels, 0) {
  tac_program_desc_t desc = suite_desc(device);
  tac_program_t *program = NULL;
  REQUIRE_OK(tac_program_build(device, &desc, &program));
  memset((void *)desc.image, 0xff, desc.image_bytes);
  CHECK_OK(tac_program_retain(program));
  CHECK_OK(tac_program_release(program));
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(tac_kernel_create(program, "empty", &kernel));
  CHECK_OK(tac_program_release(program));
  check_store_runs(device, kernel_info(keep_kernel(kernel)).program);
}

DEVICE_CASE(programs, hand_out_a_binary_that_builds, 0) {
  check_store_runs(device, build(device, binary_desc(suite_program(device))));
}

DEVICE_CASE(images, garbage_is_refused, 0) {
  CHECK_ERROR(try_build(device, image_desc(make_pattern(4096, 1), 4096)), TAC_ERROR_INVALID_IMAGE,
              "image");
  CHECK_ERROR(try_build(device, image_desc(make_buffer(64), 64)), TAC_ERROR_INVALID_IMAGE, "image");
  tac_program_desc_t empty = suite_desc(device);
  empty.image_bytes = 0;
  CHECK_ERROR(try_build(device, empty), TAC_ERROR_INVALID_IMAGE, "empty");
}

DEVICE_CASE(images, a_binary_that_is_cut_off_is_refused, 0) {
  tac_program_desc_t whole = binary_desc(suite_program(device));
  const size_t cuts[] = {3, 20, 100, whole.image_bytes / 2};
  // Text has no header that tells its length, so there only the compiler can notice.
  bool is_text = !memchr(whole.image, 0, whole.image_bytes - 1);
  for (size_t i = 0; i < COUNT_OF(cuts); i++) {
    tac_status_t status = try_build(device, image_desc(whole.image, cuts[i]));
    if (status == TAC_ERROR_BUILD_FAILED || (is_text && status == TAC_OK)) continue;
    CHECK_ERROR(status, TAC_ERROR_INVALID_IMAGE, "");
  }
  check_store_runs(device, suite_program(device));
}

DEVICE_CASE(images, a_format_that_the_device_lacks_is_refused, 0) {
  tac_program_desc_t desc = suite_desc(device);
  for (desc.format = TAC_IMAGE_PTX; desc.format <= TAC_IMAGE_HOST_OBJECT; desc.format *= 2) {
    if (device_info(device).image_formats & desc.format) continue;
    CHECK_ERROR(try_build(device, desc), TAC_ERROR_INVALID_IMAGE, "");
  }
}

// The kernel `store`, without the end of its last line.
static const char *store_text(tac_image_format_t format) {
  if (format == TAC_IMAGE_OPENCL_C) {
    return "#define STORE(where, what) \\\n  *(where) = (what)\n// A comment.\n"
           "__kernel void store(__global uint *out, uint value) {\n  STORE(out, value);\n}";
  }
  return "// A comment.\n.version 6.0\n.target sm_50\n.address_size 64\n"
         ".visible .entry store(.param .u64 out, .param .u32 value) {\n"
         "  .reg .u64 address;\n  .reg .u32 word;\n"
         "  ld.param.u64 address, [out];\n  ld.param.u32 word, [value];\n"
         "  st.u32 [address], word;\n  ret;\n}";
}

typedef struct {
  const char *name;
  const char *start;
  const char *line_end;
  const char *last;
} spelling_t;

static tac_program_desc_t spelled_desc(tac_device_t *device, const spelling_t *spelling) {
  char *text = make_buffer(4096);
  char *end = stpcpy(text, spelling->start);
  for (const char *letter = store_text(tac_kernels_format(device)); *letter; letter++) {
    end = stpcpy(end, *letter == '\n' ? spelling->line_end : (char[]){*letter, '\0'});
  }
  end = stpcpy(end, spelling->last);
  return image_desc(text, (size_t)(end - text));
}

static void check_spelling_builds(tac_device_t *device, const void *spelling) {
  check_store_runs(device, build(device, spelled_desc(device, spelling)));
}

static void check_final_nul_is_taken(tac_device_t *device, const void *unused) {
  (void)unused;
  const char *text = store_text(tac_kernels_format(device));
  check_store_runs(device, build(device, image_desc(text, strlen(text) + 1)));
}

static void check_log_names_the_mistake(tac_device_t *device, const void *unused) {
  (void)unused;
  const spelling_t broken = {.start = "", .line_end = "\n", .last = "\nstray_word 12;\n"};
  tac_status_t status = try_build(device, spelled_desc(device, &broken));
  // HIP has no build log. It takes text only where it stands on NVIDIA's driver.
  if (strcmp(device_info(device).backend, "hip") == 0) {
    CHECK_ERROR(status, TAC_ERROR_INVALID_IMAGE, "hipModuleLoadData");
  } else {
    CHECK_ERROR(status, TAC_ERROR_BUILD_FAILED, "stray_word");
  }
}

static void check_options_reach_the_compiler(tac_device_t *device, const void *unused) {
  (void)unused;
  const char *text = "__kernel void store(__global uint *out, uint value) { *out = CHOSEN; }";
  tac_program_desc_t desc = image_desc(text, strlen(text));
  desc.options = "-DCHOSEN=value";
  check_store_runs(device, build(device, desc));
}

CASE_TABLE(text_images) {
  static const spelling_t spellings[] = {
      {"with_crlf", "", "\r\n", "\r\n"},
      {"with_a_bom", "\xEF\xBB\xBF", "\n", "\n"},
      {"without_a_final_newline", "", "\n", ""},
      {"ending_in_a_comment", "\xEF\xBB\xBF", "\r\n", " // end"}};
  tac_image_format_t format = tac_kernels_format(device);
  if (format != TAC_IMAGE_PTX && format != TAC_IMAGE_OPENCL_C) return;
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    register_device_case(device, "text_images", spellings[i].name, 0, check_spelling_builds,
                         &spellings[i]);
  }
  register_device_case(device, "text_images", "with_a_final_nul", 0, check_final_nul_is_taken,
                       NULL);
  register_device_case(device, "text_images", "with_a_mistake", 0, check_log_names_the_mistake,
                       NULL);
  if (format == TAC_IMAGE_OPENCL_C) {
    register_device_case(device, "text_images", "with_options", 0, check_options_reach_the_compiler,
                         NULL);
  }
}

DEVICE_CASE(programs, compile_and_link, TAC_CAP_LINK) {
  tac_program_desc_t desc = suite_desc(device);
  desc.flags = TAC_PROGRAM_COMPILE_ONLY;
  tac_program_t *part = NULL;
  REQUIRE_OK(tac_program_build(device, &desc, &part));
  CHECK_EQ(program_info(part).flags, TAC_PROGRAM_COMPILE_ONLY);
  tac_kernel_t *kernel = NULL;
  CHECK_ERROR(tac_kernel_create(part, "store", &kernel), TAC_ERROR_INVALID_STATE, "link");
  tac_program_t *whole = NULL;
  CHECK_OK(tac_program_link(1, &part, NULL, &whole));
  CHECK_OK(tac_program_release(part));
  check_store_runs(device, keep_program(whole));
}

DEVICE_CASE(programs, only_compiled_ones_can_be_linked, 0) {
  tac_program_t *built = suite_program(device);
  tac_program_t *whole = NULL;
  CHECK_ERROR(tac_program_link(1, &built, NULL, &whole), TAC_ERROR_INVALID_ARGUMENT, "compile");
  CHECK_ERROR(tac_program_link(0, &built, NULL, &whole), TAC_ERROR_INVALID_ARGUMENT, "");
  tac_program_desc_t desc = suite_desc(device);
  desc.flags = TAC_PROGRAM_COMPILE_ONLY;
  if (!device_has(device, TAC_CAP_LINK))
    CHECK_ERROR(try_build(device, desc), TAC_ERROR_UNSUPPORTED, "link");
}

DEVICE_CASE(programs, bad_constants_are_refused, 0) {
  tac_program_desc_t desc = suite_desc(device);
  desc.constants = &(tac_spec_constant_t){.id = 1, .bytes = 4, .value = "abcd"};
  desc.constant_count = 1;
  if (device_has(device, TAC_CAP_SPEC_CONSTANTS)) {
    CHECK_ERROR(try_build(device, desc), TAC_ERROR_INVALID_ARGUMENT, "stride");
  } else {
    desc.constant_stride = sizeof(tac_spec_constant_t);
    CHECK_ERROR(try_build(device, desc), TAC_ERROR_UNSUPPORTED, "constants");
  }
}

DEVICE_CASE(programs, a_global_is_shared_by_kernels_and_copies, TAC_CAP_PROGRAM_GLOBALS) {
  tac_program_t *program = build(device, suite_desc(device));
  void *counter = NULL;
  size_t bytes = 0;
  REQUIRE_OK(tac_program_get_global(program, "counter", &counter, &bytes));
  CHECK_EQ(bytes, sizeof(uint32_t));
  CHECK_EQ(read_word(device, counter), KERNEL_COUNTER_START);
  write_word(device, counter, 100);
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(tac_kernel_create(program, "count", &kernel));
  uint32_t *out = make_words(device, 1);
  tac_arg_t args[] = {tac_kernels_pointer(out), TAC_KERNELS_VALUE(uint32_t, 5)};
  tac_launch_t launch = tac_kernels_launch(keep_kernel(kernel), 1, args, 2);
  REQUIRE_OK(wait_for(enqueue_launch(make_queue(device, 0), launch, NO_WAITS)));
  CHECK_EQ(read_word(device, out), 105);
  CHECK_EQ(read_word(device, counter), 105);
  REQUIRE_OK(tac_program_get_global(suite_program(device), "counter", &counter, NULL));
  CHECK_EQ(read_word(device, counter), KERNEL_COUNTER_START);
}

DEVICE_CASE(programs, a_missing_name_is_reported, 0) {
  tac_program_t *program = suite_program(device);
  tac_kernel_t *kernel = NULL;
  void *pointer = NULL;
  CHECK_ERROR(tac_kernel_create(program, "no_such", &kernel), TAC_ERROR_NOT_FOUND, "no_such");
  CHECK_ERROR(tac_kernel_create(program, "", &kernel), TAC_ERROR_NOT_FOUND, "");
  tac_status_t status = tac_program_get_global(program, "no_such", &pointer, NULL);
  if (device_has(device, TAC_CAP_PROGRAM_GLOBALS)) {
    CHECK_ERROR(status, TAC_ERROR_NOT_FOUND, "no_such");
  } else {
    CHECK_ERROR(status, TAC_ERROR_UNSUPPORTED, "global");
  }
  CHECK(!kernel && !pointer);
  check_store_runs(device, program);
}

DEVICE_CASE(kernels, describe_themselves, 0) {
  tac_kernel_t *kernel = suite_kernel(device, "saxpy");
  CHECK_OK(tac_kernel_retain(kernel));
  CHECK_OK(tac_kernel_release(kernel));
  tac_kernel_info_t info = kernel_info(kernel);
  CHECK_STR_EQ(info.name, "saxpy");
  CHECK(info.program == suite_program(device));
  CHECK(info.arg_count == 3 || info.arg_count == TAC_UNKNOWN_COUNT);
  CHECK_LT(0, info.preferred_group_size);
  CHECK_LE(info.preferred_group_size, info.max_group_size);
  CHECK_LE(info.max_group_size, device_info(device).max_group_size);
  CHECK_EQ(info.required_group_size[0], 0);
}

DEVICE_CASE(kernels, suggest_a_local_size_that_divides, 0) {
  static const uint64_t sizes[][3] = {
      {1, 1, 1}, {1 << 20, 1, 1}, {10007, 3, 1}, {60, 36, 100}, {1, 1, 4096}};
  tac_kernel_t *kernel = suite_kernel(device, "empty");
  uint32_t local[3];
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    REQUIRE_OK(tac_kernel_suggest_local_size(kernel, 3, sizes[i], local));
    for (int d = 0; d < 3; d++) {
      REQUIRE_LT(0, local[d]);
      CHECK_EQ(sizes[i][d] % local[d], 0);
      CHECK_LE(local[d], device_info(device).max_group_extent[d]);
    }
    CHECK_LE(local[0] * local[1] * local[2], kernel_info(kernel).max_group_size);
  }
  REQUIRE_OK(tac_kernel_suggest_local_size(kernel, 1, sizes[1], local));
  CHECK_LT(1, local[0]);
  CHECK_ERROR(tac_kernel_suggest_local_size(kernel, 4, sizes[0], local), TAC_ERROR_INVALID_LAUNCH,
              "dimensions");
}

DEVICE_CASE(programs, a_native_kernel_is_wrapped_without_its_program, TAC_CAP_WRAP_NATIVE) {
  void *native = NULL;
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(tac_kernel_get_native(suite_kernel(device, "store"), &native));
  CHECK_ERROR(tac_device_wrap_kernel(device, NULL, &kernel), TAC_ERROR_INVALID_ARGUMENT, "null");
  tac_status_t status = tac_device_wrap_kernel(device, native, &kernel);
  if (status == TAC_ERROR_UNSUPPORTED) {  // The driver does not tell.
    CHECK(kernel == NULL);
    return;
  }
  REQUIRE_OK(status);
  CHECK_STR_EQ(kernel_info(kernel).name, "store");
  uint32_t *word = make_words(device, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, 42)};
  enqueue_launch(queue, tac_kernels_launch(kernel, 1, args, 2), NO_WAITS);
  CHECK_OK(tac_kernel_release(kernel));
  REQUIRE_OK(tac_device_trim(device));
  CHECK_EQ(read_word(device, word), 42);
  check_store_runs(device, suite_program(device));
}
