// Compiling, linking, logs and binaries, over the OpenCL plugin. Tactus takes OpenCL C as IL.
#include <stdlib.h>
#include <string.h>

#include "client.h"

#define CALLER "int twice(int); kernel void run(global int *x) { *x = twice(*x); }\n"
#define CALLEE "int twice(int x) { return FACTOR * x; }\n"

static ur_program_handle_t create(client_t *client, const char *source) {
  ur_program_handle_t program;
  OK(urProgramCreateWithIL(client->context, source, strlen(source), NULL, &program));
  return program;
}

// Runs the kernel of CALLER on 21, and releases the program.
static int run(client_t *client, ur_program_handle_t program) {
  int value = 21;
  ur_mem_handle_t buffer;
  ur_kernel_handle_t kernel;
  OK(urMemBufferCreate(client->context, UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, sizeof value,
                       &(ur_buffer_properties_t){.pHost = &value}, &buffer));
  OK(urKernelCreate(program, "run", &kernel));
  OK(urProgramRelease(program));
  OK(urKernelSetArgMemObj(kernel, 0, NULL, buffer));
  client_launch(client->queues[0], kernel, 1, NULL);
  OK(urKernelRelease(kernel));
  OK(urEnqueueMemBufferRead(client->queues[0], buffer, true, 0, sizeof value, &value, 0, NULL,
                            NULL));
  OK(urMemRelease(buffer));
  return value;
}

static void check_failed(client_t *client, ur_program_handle_t program, const char *cause) {
  char log[8192];
  ur_kernel_handle_t kernel;
  OK(urProgramGetBuildInfo(program, client->devices[0], UR_PROGRAM_BUILD_INFO_LOG, sizeof log, log,
                           NULL));
  CHECK_STR_CONTAINS(log, cause);
  CHECK_EQ(QUERY(ur_program_build_status_t, urProgramGetBuildInfo, program, client->devices[0],
                 UR_PROGRAM_BUILD_INFO_STATUS),
           UR_PROGRAM_BUILD_STATUS_ERROR);
  FAILS(urKernelCreate(program, "run", &kernel), INVALID_PROGRAM_EXECUTABLE);
}

TEST_CASE(program, a_failed_build_has_a_log_and_can_be_repeated) {
  client_t client = client_open(1);
  ur_program_handle_t program = create(&client, CALLER CALLEE);
  FAILS(urProgramBuild(client.context, program, NULL), PROGRAM_BUILD_FAILURE);
  check_failed(&client, program, "FACTOR");
  OK(urProgramBuild(client.context, program, "-DFACTOR=2"));
  char names[64];
  OK(urProgramGetInfo(program, UR_PROGRAM_INFO_KERNEL_NAMES, sizeof names, names, NULL));
  CHECK_STR_EQ(names, "run");
  CHECK_EQ(QUERY(size_t, urProgramGetInfo, program, UR_PROGRAM_INFO_NUM_KERNELS), 1);
  CHECK_EQ(run(&client, program), 42);
  client_close(&client);
}

TEST_CASE(program, links_and_comes_back_from_its_binary) {
  client_t client = client_open(1);
  ur_program_handle_t objects[] = {create(&client, CALLER), create(&client, CALLEE)};
  ur_program_handle_t linked;
  FAILS(urProgramLink(client.context, 2, objects, NULL, &linked), INVALID_PROGRAM);
  for (int i = 0; i < 2; i++) OK(urProgramCompile(client.context, objects[i], "-DFACTOR=3"));
  FAILS(urProgramLink(client.context, 1, objects, NULL, &linked), PROGRAM_LINK_FAILURE);
  check_failed(&client, linked, "clLinkProgram");
  OK(urProgramRelease(linked));
  OK(urProgramLink(client.context, 2, objects, NULL, &linked));
  for (int i = 0; i < 2; i++) OK(urProgramRelease(objects[i]));

  size_t bytes = QUERY(size_t, urProgramGetInfo, linked, UR_PROGRAM_INFO_BINARY_SIZES);
  uint8_t *binary = malloc(bytes);
  ur_program_handle_t again;
  OK(urProgramGetInfo(linked, UR_PROGRAM_INFO_BINARIES, sizeof binary, &binary, NULL));
  OK(urProgramCreateWithBinary(client.context, 1, client.devices, &bytes, (const uint8_t **)&binary,
                               NULL, &again));
  free(binary);
  OK(urProgramBuild(client.context, again, NULL));
  CHECK_EQ(run(&client, linked), 63);
  CHECK_EQ(run(&client, again), 63);
  client_close(&client);
}

TEST_CASE(program, checks_a_specialization_constant_when_it_is_set) {
  static const uint32_t spirv[] = {0x07230203, 0x10000, 0,  9, 0,  // the header
                                   0x40047,    2,       1,  7,     // %2 is the constant 7
                                   0x40047,    4,       1,  8,     // %4 is the constant 8
                                   0x40015,    1,       64, 0,     // %1 is a 64-bit integer
                                   0x50032,    1,       2,  0, 0,  // %2 is of that type
                                   0x20014,    3,                  // %3 is Boolean
                                   0x30030,    3,       4};        // %4 is of that type
  client_t client = client_open(1);
  ur_program_handle_t program;
  OK(urProgramCreateWithIL(client.context, spirv, sizeof spirv, NULL, &program));
  uint64_t value = 1;
#define SET(id, bytes)                            \
  urProgramSetSpecializationConstants(program, 1, \
                                      &(ur_specialization_constant_info_t){id, bytes, &value})
  OK(SET(7, 8));
  OK(SET(8, 1));
  FAILS(SET(7, 4), INVALID_VALUE);
  FAILS(SET(2, 8), INVALID_SPEC_ID);
  ur_native_handle_t native;
  FAILS(urProgramGetNativeHandle(program, &native), UNSUPPORTED_FEATURE);
  OK(urProgramRelease(program));
  client_close(&client);
}
