// Command buffers, over the CUDA plugin on the simulated driver.
#include <sched.h>
#include <string.h>

#include "client.h"
#include "conformance/sim/sim.h"

// No sync points, no events and no command handle.
#define UNLINKED 0, NULL, 0, NULL, NULL, NULL, NULL

static ur_exp_command_buffer_handle_t create(client_t *client, bool in_order) {
  ur_exp_command_buffer_handle_t commands;
  OK(urCommandBufferCreateExp(client->context, client->devices[0],
                              &(ur_exp_command_buffer_desc_t){.isInOrder = in_order}, &commands));
  return commands;
}

// Appends x = x * 10 + digit, after `after` (optional).
static ur_result_t append_digit(ur_exp_command_buffer_handle_t commands, ur_kernel_handle_t update,
                                uint32_t digit, const uint32_t *after, uint32_t *out_point) {
  OK(urKernelSetArgValue(update, 1, sizeof digit, NULL, &(uint32_t){10}));
  OK(urKernelSetArgValue(update, 2, sizeof digit, NULL, &digit));
  return urCommandBufferAppendKernelLaunchExp(commands, update, 1, NULL, &(size_t){1}, NULL, 0,
                                              NULL, after != NULL, after, 0, NULL, out_point, NULL,
                                              NULL);
}

TEST_CASE(command_buffer, keeps_order_and_arguments) {
  client_t client = client_open(1);
  ur_kernel_handle_t update = client_kernel(&client, "update");
  for (ur_bool_t in_order = 0; in_order < 2; in_order++) {
    uint32_t *word = client_allocate_words(&client, 1);
    uint32_t point;
    const uint32_t *after = in_order ? NULL : &point;
    ur_exp_command_buffer_handle_t commands = create(&client, in_order);
    OK(urKernelSetArgPointer(update, 0, NULL, word));
    OK(append_digit(commands, update, 1, NULL, &point));
    OK(urCommandBufferAppendUSMPrefetchExp(commands, word, 4, 0, !in_order, after, 0, NULL, &point,
                                           NULL, NULL));
    OK(append_digit(commands, update, 2, after, &point));
    if (!in_order)
      FAILS(append_digit(commands, update, 9, &(uint32_t){3}, NULL),
            INVALID_COMMAND_BUFFER_SYNC_POINT_EXP);
    FAILS(urEnqueueCommandBufferExp(client.queues[0], commands, 0, NULL, NULL), INVALID_OPERATION);
    OK(urCommandBufferFinalizeExp(commands));
    FAILS(urCommandBufferFinalizeExp(commands), INVALID_OPERATION);
    FAILS(append_digit(commands, update, 9, NULL, NULL), INVALID_OPERATION);
    CHECK_EQ(*word, 0);
    for (int i = 0; i < 3; i++)
      OK(urEnqueueCommandBufferExp(client.queues[0], commands, 0, NULL, NULL));
    OK(urCommandBufferReleaseExp(commands));
    CHECK_EQ(*word, 121212);  // the last release has waited
    OK(urUSMFree(client.context, word));
  }
  client_close(&client);
}

// Each command hands the data to the next, so one that is lost or out of turn shows at the end.
TEST_CASE(command_buffer, runs_each_kind_of_command_only_in_a_replay) {
  client_t client = client_open(2);
  const ur_rect_offset_t zero = {0};
  const ur_rect_region_t square = {2, 2, 1};
  char *host = (char *)client_allocate_words(&client, 4);
  char seen[5] = "";
  ur_mem_handle_t a;
  ur_mem_handle_t b;
  OK(urMemBufferCreate(client.context, UR_MEM_FLAG_READ_WRITE, 8, NULL, &a));
  OK(urMemBufferCreate(client.context, UR_MEM_FLAG_READ_WRITE, 8, NULL, &b));
  ur_exp_command_buffer_handle_t commands = create(&client, true);
  OK(urCommandBufferAppendUSMAdviseExp(commands, host, 4, 0, UNLINKED));
  OK(urCommandBufferAppendUSMFillExp(commands, host, "ab", 2, 4, UNLINKED));
  OK(urCommandBufferAppendUSMMemcpyExp(commands, host + 2, "cd", 2, UNLINKED));
  OK(urCommandBufferAppendUSMMemcpyExp(commands, host, "?", 0, UNLINKED));
  OK(urCommandBufferAppendUSMFillExp(commands, host, "?", 1, 0, UNLINKED));
  OK(urCommandBufferAppendMemBufferFillExp(commands, a, ".", 1, 0, 8, UNLINKED));
  OK(urCommandBufferAppendMemBufferWriteRectExp(commands, a, zero, zero, square, 4, 0, 0, 0, host,
                                                UNLINKED));
  OK(urCommandBufferAppendMemBufferCopyExp(commands, a, b, 0, 0, 8, UNLINKED));
  OK(urCommandBufferAppendMemBufferWriteExp(commands, b, 1, 1, "B", UNLINKED));
  OK(urCommandBufferAppendMemBufferCopyRectExp(commands, b, a, zero, (ur_rect_offset_t){2, 0, 0},
                                               square, 4, 0, 4, 0, UNLINKED));
  OK(urCommandBufferAppendMemBufferReadExp(commands, a, 0, 8, host + 4, UNLINKED));
  OK(urCommandBufferAppendMemBufferReadRectExp(commands, b, (ur_rect_offset_t){1, 0, 0}, zero,
                                               square, 4, 0, 0, 0, seen, UNLINKED));
  OK(urCommandBufferFinalizeExp(commands));
  OK(urQueueFinish(client.queues[0]));
  CHECK(memcmp(host, (char[16]){0}, 16) == 0 && !seen[0]);
  OK(urEnqueueCommandBufferExp(client.queues[0], commands, 0, NULL, NULL));
  OK(urCommandBufferReleaseExp(commands));
  CHECK_STR_EQ(host, "abcdabaBcdcd");
  CHECK_STR_EQ(seen, "B.d.");
  OK(urMemRelease(a));
  OK(urMemRelease(b));
  OK(urUSMFree(client.context, host));
  client_close(&client);
}

TEST_CASE(command_buffer, leaves_no_native_graph_behind) {
  client_t client = client_open(1);
  uint32_t *word = client_allocate_words(&client, 1);
  uint64_t live = sim_object_live_count(SIM_OBJECT_GRAPH);
  uint64_t created = sim_object_created_count(SIM_OBJECT_GRAPH);
  for (uint32_t i = 1; i <= 1000; i++) {
    ur_exp_command_buffer_handle_t commands = create(&client, false);
    OK(urCommandBufferAppendUSMFillExp(commands, word, &i, sizeof i, sizeof i, UNLINKED));
    OK(urCommandBufferFinalizeExp(commands));
    OK(urEnqueueCommandBufferExp(client.queues[0], commands, 0, NULL, NULL));
    OK(urCommandBufferReleaseExp(commands));
    REQUIRE_EQ(*word, i);
  }
  CHECK_LE(created + 1000, sim_object_created_count(SIM_OBJECT_GRAPH));
  // Tactus destroys the last ones on a thread of its own.
  while (sim_object_live_count(SIM_OBJECT_GRAPH) > live) sched_yield();
  OK(urUSMFree(client.context, word));
  client_close(&client);
}
