// Reads the suite's kernels as clang built them for AMD's GPUs: TACTUS_TEST_IMAGE is their bundle.
#include <stdlib.h>
#include <string.h>

#include "adapters/hip/metadata.h"
#include "files.h"
#include "harness.h"

static file_t bundle;
static uint32_t sizes[TAC_MAX_ARG_COUNT];
static char names[1 << 22];

static metadata_t find(const char *architecture) {
  if (!bundle.data) bundle = file_read(getenv("TACTUS_TEST_IMAGE"));
  return metadata_find(bundle.data, bundle.bytes, architecture);
}

static metadata_t find_built(void) {
  const metadata_t kernels = find(TEST_ARCHITECTURE);
  REQUIRE(kernels.at != NULL);
  return kernels;
}

TEST_CASE(hip_metadata, gives_the_arguments_without_the_hidden_ones) {
  const metadata_t kernels = find_built();
  static const uint32_t expected[] = {8, 1, 8, 2, 24, 4, 4};
  REQUIRE_EQ(metadata_arg_bytes(kernels, "arguments", sizes), 7);
  for (size_t i = 0; i < 7; i++) CHECK_EQ(sizes[i], expected[i]);
  CHECK_EQ(metadata_arg_bytes(kernels, "empty", sizes), 0);
  CHECK_EQ(metadata_arg_bytes(kernels, "ids", sizes), 1);
  CHECK_EQ(metadata_arg_bytes(kernels, "ids_with_offset", sizes), 2);
  CHECK_EQ(metadata_arg_bytes(kernels, "id", sizes), TAC_UNKNOWN_COUNT);
}

TEST_CASE(hip_metadata, gives_the_names) {
  REQUIRE(metadata_kernel_names(find_built(), names));
  CHECK_STR_CONTAINS(names, "empty;store;");
}

TEST_CASE(hip_metadata, knows_nothing_of_another_architecture_or_of_no_image) {
  CHECK(!metadata_kernel_names(find("gfx9"), names));
  CHECK(!metadata_kernel_names(find(""), names));
  CHECK_EQ(metadata_arg_bytes(metadata_find(NULL, 0, "gfx90a"), "empty", sizes), TAC_UNKNOWN_COUNT);
}

// The copy ends where its allocation does, so that the address sanitizer sees any read past it.
static bool has_names(const unsigned char *image, size_t bytes, size_t damaged) {
  unsigned char *copy = malloc(bytes);
  REQUIRE(copy != NULL);
  memcpy(copy, image, bytes);
  if (damaged < bytes) copy[damaged] = 0xDD;  // in the note, an array of billions
  const metadata_t kernels = metadata_find(copy, bytes, TEST_ARCHITECTURE);
  metadata_arg_bytes(kernels, "arguments", sizes);
  const bool known = metadata_kernel_names(kernels, names);
  free(copy);
  return known;
}

TEST_CASE(hip_metadata, stays_inside_a_code_object_that_is_cut_off_or_damaged) {
  const metadata_t kernels = find_built();
  const unsigned char *object = kernels.at;
  while (memcmp(object, "\177ELF", 4) != 0) object--;
  const size_t needed = (size_t)(kernels.at - object) + kernels.bytes;
  const size_t whole = needed + 256;
  REQUIRE(has_names(object, whole, whole));
  size_t refused = 0;
  for (size_t i = 1; i < needed; i += i < 1024 ? 1 : 13) {
    CHECK(!has_names(object, i, i));
    refused += !has_names(object, whole, i);
  }
  CHECK_LT(0, refused);
}
