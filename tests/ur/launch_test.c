// Refused launches and their causes, and kernels from native handles.
#include <stdio.h>
#include <string.h>

#include "client.h"

static char warning[1024];

static void keep_warning(ur_logger_level_t level, const char *message, void *unused) {
  (void)unused;
  if (level == UR_LOGGER_LEVEL_WARN) snprintf(warning, sizeof warning, "%s", message);
}

// The sizes are of two dimensions, and `local` is optional.
static ur_result_t launch(client_t *client, ur_kernel_handle_t kernel, const size_t *global,
                          const size_t *local) {
  warning[0] = '\0';
  OK(urAdapterSetLoggerCallback(client->adapter, keep_warning, NULL, UR_LOGGER_LEVEL_WARN));
  ur_result_t result = urEnqueueKernelLaunch(client->queues[0], kernel, 2, NULL, global, local, 0,
                                             NULL, 0, NULL, NULL);
  OK(urAdapterSetLoggerCallback(client->adapter, NULL, NULL, UR_LOGGER_LEVEL_QUIET));
  return result;
}

#define SIZES(x, y) ((size_t[]){x, y})

static size_t max_linear_size(client_t *client, ur_kernel_handle_t kernel) {
  return QUERY(size_t, urKernelGetGroupInfo, kernel, client->devices[0],
               UR_KERNEL_GROUP_INFO_COMPILE_MAX_LINEAR_WORK_GROUP_SIZE);
}

TEST_CASE(launch, that_is_refused_warns_of_its_own_cause) {
  client_t client = client_open(1);
  ur_kernel_handle_t kernel = client_kernel(&client, "gate");
  FAILS(launch(&client, kernel, SIZES(1, 1), NULL), ADAPTER_SPECIFIC);
  FAILS(launch(&client, kernel, SIZES(1, 1), SIZES(1, 1)), INVALID_VALUE);
  CHECK_STR_CONTAINS(warning, "argument 0 of gate is not set");

  FAILS(launch(&client, kernel, SIZES(64, 32), SIZES(64, 32)), INVALID_WORK_GROUP_SIZE);
  CHECK_STR_CONTAINS(warning, "at most 1024");
  CHECK_EQ(max_linear_size(&client, kernel), 1024);  // for the SYCL runtime's exception
  CHECK_EQ(max_linear_size(&client, kernel), 0);

  FAILS(launch(&client, kernel, SIZES(64, 3), SIZES(64, 2)), INVALID_WORK_GROUP_SIZE);
  CHECK_STR_CONTAINS(warning, "does not divide");
  CHECK_EQ(max_linear_size(&client, kernel), 0);

  FAILS(launch(&client, kernel, SIZES(1, 70000), SIZES(1, 1)), INVALID_VALUE);
  CHECK_STR_CONTAINS(warning, "70000 work-groups");
  FAILS(launch(&client, kernel, SIZES(1, 1), SIZES(1, 0)), INVALID_WORK_GROUP_SIZE);
  CHECK_STR_CONTAINS(warning, "cannot have 0 work-items");
  client_close(&client);
}

// Up to 32 times the device's answer, the SYCL runtime launches a range as it is.
TEST_CASE(launch, has_a_group_size_for_every_range_that_the_sycl_runtime_passes) {
  client_t client = client_open(1);
  ur_kernel_handle_t kernel = client_kernel(&client, "gate");
  size_t counts[3];
  size_t local[3];
  OK(urDeviceGetInfo(client.devices[0], UR_DEVICE_INFO_MAX_WORK_GROUPS_3D, sizeof counts, counts,
                     NULL));
  REQUIRE_LE(2048, counts[1]);
  for (size_t less = 0; less < 64; less++) {
    size_t global[] = {3, 32 * counts[1] - less, 32 * counts[2] - less};
    OK(urKernelGetSuggestedLocalWorkSize(kernel, client.queues[0], 3, NULL, global, local));
  }
  client_close(&client);
}

TEST_CASE(launch, of_a_native_kernel_needs_no_program_and_keeps_its_name) {
  client_t client = client_open(1);
  ur_native_handle_t native;
  ur_kernel_handle_t kernel;
  OK(urKernelGetNativeHandle(client_kernel(&client, "gate"), &native));
  ur_program_handle_t programs[] = {NULL, client.suite};
  for (size_t i = 0; i < 2; i++) {
    OK(urKernelCreateWithNativeHandle(native, client.context, programs[i], NULL, &kernel));
    char name[16];
    OK(urKernelGetInfo(kernel, UR_KERNEL_INFO_FUNCTION_NAME, sizeof name, name, NULL));
    CHECK_STR_EQ(name, "gate");
    CHECK(QUERY(ur_program_handle_t, urKernelGetInfo, kernel, UR_KERNEL_INFO_PROGRAM) != NULL);

    uint32_t *words = client_allocate_words(&client, 64);
    ((kernel_gate *)words)->open = 1;
    OK(urKernelSetArgPointer(kernel, 0, NULL, words));
    OK(urKernelSetArgPointer(kernel, 1, NULL, &words[63]));
    OK(urKernelSetArgValue(kernel, 2, sizeof(uint32_t), NULL, &(uint32_t){42}));
    OK(launch(&client, kernel, SIZES(1, 1), NULL));
    OK(urKernelRelease(kernel));
    OK(urQueueFinish(client.queues[0]));
    CHECK_EQ(words[63], 42);
    OK(urUSMFree(client.context, words));
  }
  client_close(&client);
}
