// What icpx really makes for NVIDIA, with the options of `tactus sycl-flags`, and which of it the
// plugin takes. The simulated devices, an sm_90 and an sm_61, cannot run these images.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

// As icpx 2025.3 registers them.
typedef struct image_list_t {
  uint16_t version, count;
  const struct {
    const void *head[6];
    const uint8_t *begin, *end;
    const void *tail[4];
  } * records;
} image_list_t;

static const char *path_of(const char *name) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s", getenv("IMAGES"), name);
  return path;
}

// One for each architecture, and then null.
static image_list_t **lists_of(const char *library_name) {
  void *library = dlopen(path_of(library_name), RTLD_NOW);
  REQUIRE(library != NULL);
  return dlsym(library, "image_lists");
}

static uint32_t architecture_of(const uint8_t *fatbin) {
  uint32_t number;
  memcpy(&number, fatbin + 44, sizeof number);
  return number;
}

static ur_program_handle_t create(client_t *client, uint32_t device, const uint8_t *image,
                                  size_t bytes) {
  static char symbol[] = "\x30\0\0\0\0\0\0\0scoped";
  ur_program_metadata_t mapping = {"_Z6scoped@global_id_mapping",
                                   UR_PROGRAM_METADATA_TYPE_BYTE_ARRAY,
                                   sizeof symbol - 1,
                                   {.pData = symbol}};
  ur_program_handle_t program;
  OK(urProgramCreateWithBinary(client->context, 1, &client->devices[device], &bytes, &image,
                               &(ur_program_properties_t){.count = 1, .pMetadatas = &mapping},
                               &program));
  return program;
}

static ur_program_handle_t create_first(client_t *client, uint32_t device,
                                        const image_list_t *list) {
  const uint8_t *image = list->records->begin;
  return create(client, device, image, (size_t)(list->records->end - image));
}

// Of the image that the program holds. Releases it.
static uint32_t architecture_taken(ur_program_handle_t program) {
  uint8_t *image = malloc(QUERY(size_t, urProgramGetInfo, program, UR_PROGRAM_INFO_BINARY_SIZES));
  OK(urProgramGetInfo(program, UR_PROGRAM_INFO_BINARIES, sizeof image, &image, NULL));
  uint32_t architecture = architecture_of(image);
  free(image);
  OK(urProgramRelease(program));
  return architecture;
}

TEST_CASE(images, of_the_latest_architecture_that_runs_are_taken_whichever_is_given) {
  client_t client = client_open(2);
  uint32_t given = 0;
  for (image_list_t **list = lists_of("several.so"); *list; list++) {
    given += architecture_of((*list)->records->begin);
    CHECK_EQ(architecture_taken(create_first(&client, 0, *list)), 80);
    CHECK_EQ(architecture_taken(create_first(&client, 1, *list)), 50);
  }
  CHECK_EQ(given, 50 + 80 + 120);
  client_close(&client);
}

TEST_CASE(images, that_lie_outside_a_program_are_taken_as_they_are) {
  client_t client = client_open(1);
  for (image_list_t **list = lists_of("several.so"); *list; list++) {
    size_t bytes = (size_t)((*list)->records->end - (*list)->records->begin);
    uint8_t *copy = malloc(bytes);
    memcpy(copy, (*list)->records->begin, bytes);
    CHECK_EQ(architecture_taken(create(&client, 0, copy, bytes)), architecture_of(copy));
    free(copy);
  }
  client_close(&client);
}

// Releases the program.
static ur_result_t find_global_in(client_t *client, ur_program_handle_t program) {
  void *pointer;
  ur_result_t result =
      urProgramGetGlobalVariablePointer(client->devices[0], program, "_Z6scoped", NULL, &pointer);
  OK(urProgramRelease(program));
  return result;
}

static ur_result_t find_global(client_t *client, const char *library) {
  return find_global_in(client, create_first(client, 0, *lists_of(library)));
}

TEST_CASE(images, with_a_global_of_image_scope_become_one) {
  client_t client = client_open(1);
  CHECK_EQ((*lists_of("one.so"))->count, 1);
  FAILS(find_global(&client, "one.so"), INVALID_PROGRAM_EXECUTABLE);  // only since it is not built
  client_close(&client);
}

TEST_CASE(images, that_share_a_global_of_image_scope_refuse_it_with_the_cure) {
  client_t client = client_open(1);
  FAILS(find_global(&client, "several.so"), ADAPTER_SPECIFIC);
  const char *cause;
  int32_t code;
  urAdapterGetLastError(client.adapter, &cause, &code);
  CHECK_STR_CONTAINS(cause, "global scoped has device_image_scope");
  CHECK_STR_CONTAINS(cause, "-fsycl-device-code-split=off");
  client_close(&client);
}

// The SYCL runtime passes a decompressed image on the heap. A copy of a plain one stands for it.
TEST_CASE(images, and_so_do_compressed_ones) {
  client_t client = client_open(1);
  const image_list_t *plain = *lists_of("several.so");
  size_t bytes = (size_t)(plain->records->end - plain->records->begin);
  uint8_t *copy = memcpy(malloc(bytes), plain->records->begin, bytes);
  FAILS(find_global_in(&client, create(&client, 0, copy, bytes)), INVALID_PROGRAM_EXECUTABLE);
  lists_of("compressed.so");
  FAILS(find_global_in(&client, create(&client, 0, copy, bytes)), ADAPTER_SPECIFIC);
  free(copy);
  client_close(&client);
}

// The first `part` in the PTX of a kernel, or "".
static const char *in_kernel(const char *ptx, const char *kernel, const char *part) {
  const char *start = strstr(ptx, kernel);
  while (start && start[strlen(kernel)] != '(') start = strstr(start + 1, kernel);
  const char *found = start ? strstr(start, part) : NULL;
  return found && found < strstr(start, "\n}") ? found : "";
}

TEST_CASE(images, have_the_work_group_sizes_that_the_source_requires) {
  static char ptx[1 << 16];
  FILE *file = fopen(path_of("one.ptx"), "r");
  REQUIRE(file != NULL);
  CHECK_LT(fread(ptx, 1, sizeof ptx - 1, file), sizeof ptx - 1);
  fclose(file);
  CHECK(*in_kernel(ptx, "3Box", ".reqntid 8, 4, 2"));
  CHECK(*in_kernel(ptx, "5Plane", ".reqntid 16, 2"));
  CHECK(*in_kernel(ptx, "3Row", ".reqntid 64, 1, 1"));
  CHECK(*in_kernel(ptx, "3Row", "%tid.x"));  // The wrong size would make it 0.
}
