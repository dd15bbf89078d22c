// Program images of every format: whole, cut off, damaged, and for the wrong device.
#include "format/image.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "files.h"
#include "harness.h"

#define CUDA (TAC_IMAGE_PTX | TAC_IMAGE_CUBIN | TAC_IMAGE_FATBIN)
#define HIP (TAC_IMAGE_AMD_CODE_OBJECT | TAC_IMAGE_AMD_BUNDLE)
#define OPENCL (TAC_IMAGE_OPENCL_C | TAC_IMAGE_SPIRV | TAC_IMAGE_NATIVE)
#define ANY (CUDA | HIP | OPENCL | TAC_IMAGE_HOST_OBJECT)
#define REFUSED TAC_IMAGE_DETECT
#define TEXT(literal) ((file_t){literal, sizeof(literal) - 1})

// A copy that ends where unreadable memory begins, valid until the next call.
static const void *fenced(file_t image) {
  enum { ROOM = 4 << 20 };
  static char *room;
  if (!room) {
    room = mmap(NULL, 2 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE_EQ(mprotect(room, ROOM, PROT_READ | PROT_WRITE), 0);
  }
  REQUIRE_LE(image.bytes, ROOM);
  return memcpy(room + ROOM - image.bytes, image.data, image.bytes);
}

static tac_image_format_t identify(file_t image, tac_image_format_t claimed, uint32_t accepted) {
  tac_image_format_t format = REFUSED;
  tac_status_t status = image_identify(fenced(image), image.bytes, claimed, accepted, &format);
  CHECK_EQ(status, format == REFUSED ? TAC_ERROR_INVALID_IMAGE : TAC_OK);
  return format;
}

static tac_image_format_t detect(file_t image, uint32_t accepted) {
  return identify(image, TAC_IMAGE_DETECT, accepted);
}

static file_t built(const char *path) {
  if (access(path, R_OK) != 0) SKIP("%s was left out of the build", path);
  return file_read(path);
}

static file_t copy_of(const void *data, size_t bytes) {
  file_t copy = {malloc(bytes), bytes};
  REQUIRE(copy.data);
  memcpy(copy.data, data, bytes);
  return copy;
}

static size_t count_accepted_cuts(file_t whole, tac_image_format_t format) {
  size_t count = 0;
  for (size_t bytes = 0; bytes < whole.bytes; bytes++) {
    const void *cut = bytes < 4096 ? fenced((file_t){whole.data, bytes}) : whole.data;
    tac_image_format_t found = REFUSED;
    count += image_identify(cut, bytes, format, ANY, &found) == TAC_OK;
  }
  return count;
}

// Sizes and offsets near the start are set to extremes. No verdict may read past the end.
static void damage(file_t image) {
  static const uint64_t extremes[] = {0, 1, INT32_MAX, INT64_MAX, UINT64_MAX - 15, UINT64_MAX};
  for (size_t at = 4; at < 256 && at + sizeof *extremes <= image.bytes; at += 2) {
    uint64_t kept = 0;
    memcpy(&kept, image.data + at, sizeof kept);
    for (size_t i = 0; i < COUNT_OF(extremes); i++) {
      memcpy(image.data + at, &extremes[i], sizeof *extremes);
      detect(image, ANY);
    }
    memcpy(image.data + at, &kept, sizeof kept);
  }
}

// Frees the image. `sound_cuts` of its beginnings are themselves whole images.
static void check_binary(file_t image, tac_image_format_t format, size_t sound_cuts) {
  CHECK_EQ(detect(image, ANY), format);
  CHECK_EQ(identify(image, format, format), format);
  CHECK_LE(count_accepted_cuts(image, format), sound_cuts);
  CHECK_EQ(detect((file_t){image.data, image.bytes - 1}, ANY), REFUSED);
  CHECK_STR_CONTAINS(tac_error_message(), "cut off");
  damage(image);
  free(image.data);
}

static file_t elf_for(uint16_t machine) {
  file_t elf = built(KERNELS "/suite.so");
  ((Elf64_Ehdr *)elf.data)->e_machine = machine;
  return elf;
}

TEST_CASE(image, elf_files) {
  check_binary(built(KERNELS "/suite.so"), TAC_IMAGE_HOST_OBJECT, 0);
  check_binary(elf_for(EM_CUDA), TAC_IMAGE_CUBIN, 0);
  check_binary(elf_for(EM_AMDGPU), TAC_IMAGE_AMD_CODE_OBJECT, 0);
}

// As a cubin with over 65,279 sections has it.
TEST_CASE(image, an_elf_file_that_counts_its_sections_in_the_first) {
  file_t elf = elf_for(EM_CUDA);
  Elf64_Ehdr *header = (Elf64_Ehdr *)elf.data;
  Elf64_Shdr *first = (Elf64_Shdr *)(elf.data + header->e_shoff);
  first->sh_size = header->e_shnum;
  first->sh_link = header->e_shstrndx;
  header->e_shnum = 0;
  header->e_shstrndx = SHN_XINDEX;
  check_binary(elf, TAC_IMAGE_CUBIN, 0);
}

TEST_CASE(image, an_elf_header_that_would_mislead_a_driver) {
  file_t elf = elf_for(EM_CUDA);
  Elf64_Ehdr *header = (Elf64_Ehdr *)elf.data;
  Elf64_Ehdr flawed[] = {*header, *header, *header, *header};
  flawed[0].e_shentsize = 0;
  flawed[1].e_phentsize = 0;
  flawed[2].e_shstrndx = header->e_shnum;
  flawed[3].e_shoff = 0;
  for (size_t i = 0; i < COUNT_OF(flawed); i++) {
    *header = flawed[i];
    CHECK_EQ(detect(elf, CUDA), REFUSED);
  }
  free(elf.data);
}

TEST_CASE(image, a_fatbin) {
  // The container's header, and two entries that each have a header and a payload.
  uint32_t words[] = {0xBA55ED50, 0x100001, 56, 0,         0x1010001, 24, 8, 0, 0,
                      0,          1,        2,  0x1010002, 16,        8,  0, 3, 4};
  check_binary(copy_of(words, sizeof words), TAC_IMAGE_FATBIN, 0);
  words[14] = 9;
  CHECK_EQ(detect((file_t){(char *)words, sizeof words}, CUDA), REFUSED);
}

TEST_CASE(image, an_offload_bundle) {
  check_binary(built(KERNELS "/suite.hipfb"), TAC_IMAGE_AMD_BUNDLE, 0);
}

TEST_CASE(image, compressed_offload_bundles) {
  const uint32_t second[10] = {0x424F4343, 0x10002, sizeof second, 1000};
  const uint32_t third[12] = {0x424F4343, 0x10003, sizeof third, 0, 1000};
  check_binary(copy_of(second, sizeof second), TAC_IMAGE_AMD_BUNDLE, 0);
  check_binary(copy_of(third, sizeof third), TAC_IMAGE_AMD_BUNDLE, 0);
}

// Cut just before its first entry point, it is a valid module with no kernels.
TEST_CASE(image, spirv) {
  check_binary(built(KERNELS "/suite.spv"), TAC_IMAGE_SPIRV, 1);
}

TEST_CASE(image, built_texts) {
  file_t source = built(KERNELS "/suite.cl");
  CHECK_EQ(detect(source, ANY), TAC_IMAGE_OPENCL_C);
  free(source.data);
  file_t ptx = built(KERNELS "/suite.ptx");
  CHECK_EQ(detect(ptx, ANY), TAC_IMAGE_PTX);
  CHECK_EQ(detect(ptx, OPENCL), TAC_IMAGE_NATIVE);
  free(ptx.data);
}

TEST_CASE(image, ptx_is_told_by_its_first_directive) {
  const file_t ptx[] = {TEXT(".version 6.0"), TEXT("\uFEFF//\r.version 6.0\r.target sm_50\r"),
                        TEXT("/*/ // */.version 6.0"), TEXT("# 1 \"a.ptx\"\r\n\t.version 6.0\0")};
  const file_t c[] = {TEXT("constant s_t s = { .version = 1, .target = 2 };"),
                      TEXT("// .version 6.0 .target sm_50\nkernel void k() {}"),
                      TEXT("/*\n.version 6.0\n.target sm_50\n"), TEXT("/")};
  for (size_t i = 0; i < COUNT_OF(ptx); i++) CHECK_EQ(detect(ptx[i], CUDA), TAC_IMAGE_PTX);
  for (size_t i = 0; i < COUNT_OF(c); i++) CHECK_EQ(detect(c[i], OPENCL), TAC_IMAGE_OPENCL_C);
}

TEST_CASE(image, text_is_copied_as_if_it_had_been_saved_cleanly) {
  const file_t texts[] = {
      TEXT("a\n\né\n"),     TEXT("a\r\n\r\né\r\n"),   TEXT("a\r\ré\r"),          TEXT("a\n\né"),
      TEXT("a\n\né\n\0\0"), TEXT("\uFEFFa\r\n\né\0"), TEXT("\uFEFF\uFEFFa\n\né")};
  for (size_t i = 0; i < COUNT_OF(texts); i++) {
    CHECK_EQ(detect(texts[i], OPENCL), TAC_IMAGE_OPENCL_C);
    size_t bytes = 0;
    char *copy = image_copy(fenced(texts[i]), texts[i].bytes, TAC_IMAGE_OPENCL_C, &bytes);
    CHECK_STR_EQ(copy, "a\n\né\n");
    CHECK_EQ(bytes, strlen("a\n\né\n"));
    free(copy);
  }
}

TEST_CASE(image, a_binary_is_copied_as_it_is) {
  file_t binary = TEXT("\uFEFF\1\r\n\0");
  size_t bytes = 0;
  char *copy = image_copy(fenced(binary), binary.bytes, TAC_IMAGE_NATIVE, &bytes);
  CHECK(bytes == binary.bytes && memcmp(copy, binary.data, bytes + 1) == 0);
  free(copy);
}

static void check_refused(file_t image, tac_image_format_t claimed, uint32_t accepted,
                          const char *reason) {
  CHECK_EQ(identify(image, claimed, accepted), REFUSED);
  CHECK_STR_CONTAINS(tac_error_message(), reason);
}

TEST_CASE(image, a_refusal_names_the_cause) {
  check_refused(TEXT(""), TAC_IMAGE_DETECT, ANY, "is empty");
  check_refused(TEXT("\xFF\xFEk\0"), TAC_IMAGE_DETECT, ANY, "UTF-16 text; save it as UTF-8");
  check_refused(TEXT("\xFE\xFF\0k"), TAC_IMAGE_OPENCL_C, ANY, "UTF-16");
  check_refused(TEXT("\1\2\3"), TAC_IMAGE_DETECT, CUDA,
                "of no known format, but the device takes: PTX, a cubin, a fatbin");
  check_refused(TEXT("\0\0\0"), TAC_IMAGE_DETECT, HIP, "of no known format");
  check_refused(TEXT("kernel void k() {}"), TAC_IMAGE_DETECT, CUDA, "is text other than PTX");
  check_refused(TEXT(".version 6.0"), TAC_IMAGE_DETECT, HIP, "is PTX, but");
  check_refused(TEXT(".version 6.0"), TAC_IMAGE_SPIRV, CUDA, "is SPIR-V, but");
  check_refused(TEXT(".version 6.0"), TAC_IMAGE_CUBIN, CUDA, "given as a cubin, but is PTX");
  tac_image_format_t format = REFUSED;
  CHECK_EQ(image_identify("k", 1, CUDA, CUDA, &format), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_EQ(image_identify("k", 1, 0x200, CUDA, &format), TAC_ERROR_INVALID_ARGUMENT);
}
