#include "client.h"

#include <stdlib.h>
#include <string.h>

#include "conformance/kernels/kernels.h"

client_t client_open(uint32_t device_count) {
  static ur_adapter_handle_t adapter;
  if (!adapter) {
    OK(urLoaderInit(0, NULL));
    OK(urAdapterGet(1, &adapter, NULL));
  }
  client_t client = {.adapter = adapter, .device_count = device_count};
  ur_platform_handle_t platform;
  uint32_t count;
  OK(urPlatformGet(adapter, 1, &platform, &count));
  REQUIRE_LE(1, count);
  OK(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, device_count, client.devices, &count));
  REQUIRE_LE(device_count, count);
  OK(urContextCreate(device_count, client.devices, NULL, &client.context));
  for (uint32_t i = 0; i < device_count; i++) {
    OK(urQueueCreate(client.context, client.devices[i], NULL, &client.queues[i]));
  }
  return client;
}

void client_close(client_t *client) {
  for (uint32_t i = 0; i < client->device_count; i++) {
    OK(urQueueFinish(client->queues[i]));
    OK(urQueueRelease(client->queues[i]));
  }
  // In the SYCL runtime's order: kernels and programs outlive their context.
  OK(urContextRelease(client->context));
  if (client->suite) OK(urProgramRelease(client->suite));
  for (uint32_t i = 0; i < client->kernel_count; i++) OK(urKernelRelease(client->kernels[i]));
}

uint32_t *client_allocate_words(client_t *client, size_t count) {
  uint32_t *words;
  OK(urUSMHostAlloc(client->context, NULL, NULL, count * sizeof *words, (void **)&words));
  return memset(words, 0, count * sizeof *words);
}

ur_program_handle_t client_create_suite(client_t *client,
                                        const ur_program_properties_t *properties) {
  void *image;
  size_t bytes;
  REQUIRE_EQ(tac_kernels_read("suite", TAC_IMAGE_HOST_OBJECT, &image, &bytes), TAC_OK);
  ur_program_handle_t program;
  OK(urProgramCreateWithBinary(client->context, client->device_count, client->devices,
                               (size_t[]){bytes, bytes}, (const uint8_t *[]){image, image},
                               properties, &program));
  free(image);
  return program;
}

ur_kernel_handle_t client_kernel(client_t *client, const char *name) {
  if (!client->suite) {
    client->suite = client_create_suite(client, NULL);
    OK(urProgramBuild(client->context, client->suite, NULL));
  }
  REQUIRE_LT(client->kernel_count, sizeof client->kernels / sizeof *client->kernels);
  OK(urKernelCreate(client->suite, name, &client->kernels[client->kernel_count]));
  return client->kernels[client->kernel_count++];
}

void client_launch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, size_t items,
                   ur_event_handle_t *out_event) {
  OK(urEnqueueKernelLaunch(queue, kernel, 1, NULL, &items, NULL, 0, NULL, 0, NULL, out_event));
}

kernel_gate *client_shut_gate(client_t *client, ur_queue_handle_t queue, uint32_t *out) {
  kernel_gate *gate;
  OK(urUSMHostAlloc(client->context, NULL, NULL, sizeof *gate, (void **)&gate));
  *gate = (kernel_gate){0};
  ur_kernel_handle_t kernel = client_kernel(client, "gate");
  OK(urKernelSetArgPointer(kernel, 0, NULL, gate));
  OK(urKernelSetArgPointer(kernel, 1, NULL, out));
  OK(urKernelSetArgValue(kernel, 2, sizeof(uint32_t), NULL, &(uint32_t){42}));
  client_launch(queue, kernel, 1, NULL);
  return gate;
}

void client_open_gate(client_t *client, ur_queue_handle_t queue, kernel_gate *gate) {
  __atomic_store_n(&gate->open, 1, __ATOMIC_SEQ_CST);
  OK(urQueueFinish(queue));
  CHECK(!gate->gave_up);
  OK(urUSMFree(client->context, gate));
}

bool client_is_complete(ur_event_handle_t event) {
  return QUERY(ur_event_status_t, urEventGetInfo, event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) ==
         UR_EVENT_STATUS_COMPLETE;
}
