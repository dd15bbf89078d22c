// Ordered allocation, pools, virtual memory and updates, over the CUDA plugin on the simulated
// driver.
#include "client.h"

#define MIB ((size_t)1 << 20)

static size_t pool_figure(ur_usm_pool_handle_t pool, ur_usm_pool_info_t query) {
  size_t value;
  OK(urUSMPoolGetInfoExp(pool, query, &value, NULL));
  return value;
}

static uint32_t read_word(ur_queue_handle_t queue, const void *pointer) {
  uint32_t word;
  OK(urEnqueueUSMMemcpy(queue, true, &word, pointer, sizeof word, 0, NULL, NULL));
  return word;
}

TEST_CASE(ordered_allocation, waits_for_nothing_and_keeps_order) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = client.queues[0];
  __typeof__(&urEnqueueUSMDeviceAllocExp) const kinds[] = {
      urEnqueueUSMHostAllocExp, urEnqueueUSMDeviceAllocExp, urEnqueueUSMSharedAllocExp};
  const ur_usm_type_t types[] = {UR_USM_TYPE_HOST, UR_USM_TYPE_DEVICE, UR_USM_TYPE_SHARED};
  uint32_t *words = client_allocate_words(&client, 4);
  kernel_gate *gate = client_shut_gate(&client, queue, &words[3]);
  for (size_t i = 0; i < 3; i++) {
    void *scratch;
    ur_event_handle_t freed;
    OK(kinds[i](queue, NULL, 100, NULL, 0, NULL, &scratch, NULL));
    CHECK_EQ(
        QUERY(ur_usm_type_t, urUSMGetMemAllocInfo, client.context, scratch, UR_USM_ALLOC_INFO_TYPE),
        types[i]);
    OK(urEnqueueUSMMemcpy(queue, false, scratch, &words[3], 4, 0, NULL, NULL));
    OK(urEnqueueUSMMemcpy(queue, false, &words[i], scratch, 4, 0, NULL, NULL));
    OK(urEnqueueUSMFreeExp(queue, NULL, scratch, 0, NULL, &freed));
    CHECK(!client_is_complete(freed));
    OK(urEventRelease(freed));
    FAILS(urEnqueueUSMFreeExp(queue, NULL, scratch, 0, NULL, NULL), INVALID_VALUE);
  }
  void *nothing = words;
  OK(urEnqueueUSMDeviceAllocExp(queue, NULL, 0, NULL, 0, NULL, &nothing, NULL));
  CHECK(nothing == NULL);
  OK(urEnqueueUSMFreeExp(queue, NULL, nothing, 0, NULL, NULL));
  client_open_gate(&client, queue, gate);
  CHECK(words[0] == 42 && words[1] == 42 && words[2] == 42);
  OK(urUSMFree(client.context, words));
  client_close(&client);
}

TEST_CASE(ordered_allocation, a_pool_has_limits_and_figures_and_zeroes_its_memory) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = client.queues[0];
  ur_usm_pool_limits_desc_t limits = {UR_STRUCTURE_TYPE_USM_POOL_LIMITS_DESC, NULL, 64 * MIB,
                                      16 * MIB};
  ur_usm_pool_desc_t desc = {.pNext = &limits, .flags = UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK};
  ur_usm_pool_handle_t pool;
  void *pointer;
  OK(urUSMPoolCreateExp(client.context, client.devices[0], &desc, &pool));
  FAILS(urEnqueueUSMDeviceAllocExp(queue, pool, 65 * MIB, NULL, 0, NULL, &pointer, NULL),
        OUT_OF_DEVICE_MEMORY);
  for (int round = 0; round < 2; round++) {
    OK(urEnqueueUSMDeviceAllocExp(queue, pool, MIB, NULL, 0, NULL, &pointer, NULL));
    CHECK_EQ(pool_figure(pool, UR_USM_POOL_INFO_USED_CURRENT_EXP), MIB);
    CHECK_EQ(read_word(queue, (char *)pointer + MIB - 4), 0);
    OK(urEnqueueUSMFill(queue, pointer, 1, "x", MIB, 0, NULL, NULL));
    OK(urEnqueueUSMFreeExp(queue, pool, pointer, 0, NULL, NULL));
  }
  OK(urQueueFinish(queue));
  CHECK_LE(MIB, pool_figure(pool, UR_USM_POOL_INFO_RESERVED_CURRENT_EXP));
  OK(urUSMPoolTrimToExp(client.context, client.devices[0], pool, 0));
  CHECK_EQ(pool_figure(pool, UR_USM_POOL_INFO_RESERVED_CURRENT_EXP), 0);
  CHECK_EQ(pool_figure(pool, UR_USM_POOL_INFO_USED_HIGH_EXP), MIB);
  CHECK_EQ(pool_figure(pool, UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP), 16 * MIB);
  OK(urUSMPoolSetInfoExp(pool, UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP, &(size_t){32 * MIB},
                         sizeof(size_t)));
  CHECK_EQ(pool_figure(pool, UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP), 32 * MIB);
  OK(urUSMPoolDestroyExp(client.context, client.devices[0], pool));

  ur_usm_pool_handle_t again;
  OK(urUSMPoolGetDefaultDevicePoolExp(client.context, client.devices[0], &pool));
  OK(urUSMPoolGetDefaultDevicePoolExp(client.context, client.devices[0], &again));
  CHECK(pool == again);
  FAILS(urUSMPoolDestroyExp(client.context, client.devices[0], pool), INVALID_VALUE);
  client_close(&client);
}

TEST_CASE(virtual_memory, keeps_its_contents_from_one_address_to_another) {
  client_t client = client_open(2);
  ur_context_handle_t context = client.context;
  size_t page = QUERY(size_t, urVirtualMemGranularityGetInfo, context, NULL, 1,
                      UR_VIRTUAL_MEM_GRANULARITY_INFO_MINIMUM);
  for (int i = 0; i < 2; i++) {
    char *start;
    ur_physical_mem_handle_t physical;
    OK(urVirtualMemReserve(context, NULL, 2 * page, (void **)&start));
    FAILS(urPhysicalMemCreate(context, client.devices[i], page + 1, NULL, &physical), INVALID_SIZE);
    OK(urPhysicalMemCreate(context, client.devices[i], page, NULL, &physical));
    OK(urVirtualMemMap(context, start, page, physical, 0, UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE));
    OK(urEnqueueUSMFill(client.queues[i], start, 4, &(uint32_t){9}, page, 0, NULL, NULL));
    OK(urQueueFinish(client.queues[i]));
    OK(urVirtualMemUnmap(context, start, page));

    OK(urVirtualMemMap(context, start + page, page, physical, 0, UR_VIRTUAL_MEM_ACCESS_FLAG_NONE));
    OK(urPhysicalMemRelease(physical));
    OK(urVirtualMemSetAccess(context, start + page, page, UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY));
    CHECK_EQ(QUERY(ur_virtual_mem_access_flags_t, urVirtualMemGetInfo, context, start + page, page,
                   UR_VIRTUAL_MEM_INFO_ACCESS_MODE),
             UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY);
    CHECK_EQ(read_word(client.queues[i], start + page), 9);
    FAILS(urVirtualMemFree(context, start, 2 * page), INVALID_OPERATION);
    OK(urVirtualMemUnmap(context, start + page, page));
    OK(urVirtualMemFree(context, start, 2 * page));
  }
  client_close(&client);
}

typedef ur_exp_command_buffer_update_kernel_launch_desc_t update_t;
typedef ur_exp_command_buffer_update_value_arg_desc_t new_value_t;

static ur_result_t update_and_replay(client_t *client, ur_exp_command_buffer_handle_t commands,
                                     update_t update) {
  ur_result_t result = urCommandBufferUpdateKernelLaunchExp(commands, 1, &update);
  if (result != UR_RESULT_SUCCESS) return result;
  return urEnqueueCommandBufferExp(client->queues[0], commands, 0, NULL, NULL);
}

// All replays are enqueued behind a gate, so each must keep the launch that it was enqueued with.
TEST_CASE(command_update, changes_only_what_it_names_and_only_later_replays) {
  client_t client = client_open(1);
  uint32_t *words = client_allocate_words(&client, 4);
  ur_kernel_handle_t digit = client_kernel(&client, "update");
  ur_kernel_handle_t store = client_kernel(&client, "store");
  ur_exp_command_buffer_handle_t commands;
  update_t same = {.newWorkDim = 1};
  ur_exp_command_buffer_command_handle_t fill;
  OK(urCommandBufferCreateExp(client.context, client.devices[0],
                              &(ur_exp_command_buffer_desc_t){.isUpdatable = true}, &commands));
  OK(urKernelSetArgPointer(digit, 0, NULL, words));
  OK(urKernelSetArgValue(digit, 1, 4, NULL, &(uint32_t){10}));
  OK(urKernelSetArgValue(digit, 2, 4, NULL, &(uint32_t){1}));
  OK(urCommandBufferAppendKernelLaunchExp(commands, digit, 1, NULL, &(size_t){1}, NULL, 1, &store,
                                          0, NULL, 0, NULL, NULL, NULL, &same.hCommand));
  OK(urCommandBufferAppendUSMFillExp(commands, &words[3], "f", 1, 1, 0, NULL, 0, NULL, NULL, NULL,
                                     &fill));
  OK(urKernelSetArgValue(digit, 1, 4, NULL, &(uint32_t){0}));
  FAILS(update_and_replay(&client, commands, same), INVALID_OPERATION);
  OK(urCommandBufferFinalizeExp(commands));

  kernel_gate *gate = client_shut_gate(&client, client.queues[0], NULL);
  OK(update_and_replay(&client, commands, same));
  update_t update = same;
  update.numNewValueArgs = 1;
  update.pNewValueArgList = &(new_value_t){.argIndex = 2, .argSize = 4, .pNewValueArg = &(int){2}};
  OK(update_and_replay(&client, commands, update));
  update = same;
  update.pNewGlobalWorkSize = &(size_t){2};
  OK(update_and_replay(&client, commands, update));
  update = same;
  update.hNewKernel = store;
  update.pNewGlobalWorkSize = &(size_t){1};
  update.numNewValueArgs = 1;
  update.pNewValueArgList = &(new_value_t){.argIndex = 1, .argSize = 4, .pNewValueArg = &(int){7}};
  update.numNewPointerArgs = 1;
  update.pNewPointerArgList =
      &(ur_exp_command_buffer_update_pointer_arg_desc_t){.pNewPointerArg = &(void *){&words[2]}};
  OK(update_and_replay(&client, commands, update));
  update = same;
  update.hNewKernel = digit;  // which has kept its own arguments
  OK(update_and_replay(&client, commands, update));
  client_open_gate(&client, client.queues[0], gate);
  CHECK(words[0] == 1222 && words[1] == 2 && words[2] == 7 && words[3] == 'f');

  FAILS(update_and_replay(&client, commands, (update_t){.hCommand = fill, .newWorkDim = 1}),
        INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP);
  update = same;
  update.hNewKernel = client_kernel(&client, "empty");
  FAILS(update_and_replay(&client, commands, update), INVALID_VALUE);
  update = same;
  update.newWorkDim = 2;
  FAILS(update_and_replay(&client, commands, update), INVALID_VALUE);
  update = same;
  update.numNewValueArgs = 1;
  update.pNewValueArgList = &(new_value_t){.argIndex = 3, .argSize = 4, .pNewValueArg = words};
  FAILS(update_and_replay(&client, commands, update), INVALID_KERNEL_ARGUMENT_INDEX);
  OK(urCommandBufferReleaseExp(commands));
  OK(urUSMFree(client.context, words));
  client_close(&client);
}
