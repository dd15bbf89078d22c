// USM, its pool, and buffers, over the CUDA plugin on the simulated driver.
#include <cuda.h>
#include <sys/param.h>
#include <unistd.h>

#include "client.h"
#include "conformance/sim/sim.h"

#define MIB ((size_t)1 << 20)

static void *allocate(client_t *client, size_t bytes) {
  void *pointer;
  OK(urUSMDeviceAlloc(client->context, client->devices[0], NULL, NULL, bytes, &pointer));
  return pointer;
}

static ur_mem_handle_t create_buffer(client_t *client, ur_mem_flags_t flags, size_t bytes,
                                     void *host) {
  ur_buffer_properties_t properties = {.stype = UR_STRUCTURE_TYPE_BUFFER_PROPERTIES, .pHost = host};
  ur_mem_handle_t buffer;
  OK(urMemBufferCreate(client->context, flags, bytes, &properties, &buffer));
  return buffer;
}

static uint32_t read_word(ur_queue_handle_t queue, ur_mem_handle_t buffer, size_t index) {
  uint32_t word;
  OK(urEnqueueMemBufferRead(queue, buffer, true, index * sizeof word, sizeof word, &word, 0, NULL,
                            NULL));
  return word;
}

TEST_CASE(pool, small_allocations_share_the_drivers) {
  client_t client = client_open(1);
  uint64_t before = sim_object_created_count(SIM_OBJECT_MEMORY);
  for (int i = 0; i < 5000; i++) {
    OK(urUSMFree(client.context, allocate(&client, 100)));
    if (i % 100 == 0) OK(urQueueFinish(client.queues[0]));
  }
  CHECK_LE(sim_object_created_count(SIM_OBJECT_MEMORY) - before, 20);
  client_close(&client);
}

// A free that waited would leave the gate shut until it gave up.
TEST_CASE(pool, freed_memory_waits_for_earlier_work_on_any_device) {
  client_t client = client_open(2);
  for (int busy = 0; busy < 2; busy++) {
    for (size_t bytes = MIB / 4; bytes <= 4 * MIB; bytes *= 16) {
      void *in_use = allocate(&client, bytes);
      kernel_gate *gate = client_shut_gate(&client, client.queues[busy], NULL);
      OK(urUSMFree(client.context, in_use));
      for (int i = 0; i < 10; i++) {
        void *other = allocate(&client, bytes);
        CHECK(other != in_use);
        OK(urUSMFree(client.context, other));
      }
      client_open_gate(&client, client.queues[busy], gate);
    }
  }
  client_close(&client);
}

TEST_CASE(pool, says_when_the_driver_has_run_out) {
  client_t client = client_open(1);
  void *pointer;
  sim_fault_arm("cuMemAlloc", 0, SIM_FAULT_FOREVER, CUDA_ERROR_OUT_OF_MEMORY);
  FAILS(urUSMDeviceAlloc(client.context, client.devices[0], NULL, NULL, 300 * MIB, &pointer),
        OUT_OF_DEVICE_MEMORY);
  sim_fault_disarm();
  client_close(&client);
}

TEST_CASE(usm, an_allocation_has_its_own_bounds) {
  client_t client = client_open(1);
  ur_context_handle_t context = client.context;
  char *pointer = allocate(&client, 100);
  char host[101] = "";
  CHECK(QUERY(void *, urUSMGetMemAllocInfo, context, pointer + 99, UR_USM_ALLOC_INFO_BASE_PTR) ==
        pointer);
  CHECK_EQ(QUERY(size_t, urUSMGetMemAllocInfo, context, pointer, UR_USM_ALLOC_INFO_SIZE), 100);
  CHECK_EQ(
      QUERY(ur_usm_type_t, urUSMGetMemAllocInfo, context, pointer + 100, UR_USM_ALLOC_INFO_TYPE),
      UR_USM_TYPE_UNKNOWN);
  FAILS(urEnqueueUSMMemcpy(client.queues[0], true, pointer, host, 101, 0, NULL, NULL),
        INVALID_SIZE);
  FAILS(urEnqueueUSMFill(client.queues[0], pointer + 1, 1, host, 100, 0, NULL, NULL), INVALID_SIZE);
  FAILS(urEnqueueUSMFill(client.queues[0], pointer, 3, host, 100, 0, NULL, NULL), INVALID_SIZE);
  FAILS(urUSMContextMemcpyExp(context, host, pointer, 101), INVALID_SIZE);
  FAILS(urUSMFree(context, pointer + 1), INVALID_MEM_OBJECT);
  OK(urUSMFree(context, pointer));
  FAILS(urUSMFree(context, pointer), INVALID_MEM_OBJECT);
  FAILS(urUSMHostAlloc(context, NULL, NULL, 0, (void **)&pointer), INVALID_USM_SIZE);
  FAILS(urUSMSharedAlloc(context, client.devices[0], NULL, NULL, SIZE_MAX, (void **)&pointer),
        INVALID_USM_SIZE);
  FAILS(urUSMHostAlloc(context, &(ur_usm_desc_t){.align = 24}, NULL, 8, (void **)&pointer),
        INVALID_VALUE);
  client_close(&client);
}

TEST_CASE(usm, refuses_sizes_just_past_the_limits) {
  client_t client = client_open(1);
  ur_device_handle_t device = client.devices[0];
  size_t on_device = QUERY(uint64_t, urDeviceGetInfo, device, UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE);
  size_t on_host = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  void *pointer;
  FAILS(urUSMDeviceAlloc(client.context, device, NULL, NULL, on_device + 1, &pointer),
        INVALID_USM_SIZE);
  FAILS(urUSMSharedAlloc(client.context, device, NULL, NULL, on_device + 1, &pointer),
        INVALID_USM_SIZE);
  FAILS(urUSMHostAlloc(client.context, NULL, NULL, MAX(on_host, on_device) + 1, &pointer),
        INVALID_USM_SIZE);
  client_close(&client);
}

TEST_CASE(usm, fills_rows) {
  client_t client = client_open(1);
  char *pointer = allocate(&client, 16);
  char seen[17] = "";
  OK(urEnqueueUSMFill(client.queues[0], pointer, 1, ".", 16, 0, NULL, NULL));
  OK(urEnqueueUSMFill2D(client.queues[0], pointer + 1, 6, 2, "ab", 4, 2, 0, NULL, NULL));
  OK(urEnqueueUSMMemcpy(client.queues[0], true, seen, pointer, 16, 0, NULL, NULL));
  CHECK_STR_EQ(seen, ".abab..abab.....");
  OK(urEnqueueUSMFill2D(client.queues[0], pointer, 5, 2, "xy", 3, 2, 0, NULL, NULL));
  OK(urEnqueueUSMMemcpy(client.queues[0], true, seen, pointer, 16, 0, NULL, NULL));
  CHECK_STR_EQ(seen, "xyxabyxybab.....");
  FAILS(urEnqueueUSMFill2D(client.queues[0], pointer, 5, 2, "xy", 3, 3, 0, NULL, NULL),
        INVALID_SIZE);
  OK(urUSMFree(client.context, pointer));
  client_close(&client);
}

TEST_CASE(buffer, is_released_without_waiting_and_reused_only_later) {
  client_t client = client_open(1);
  ur_mem_handle_t buffer = create_buffer(&client, UR_MEM_FLAG_READ_WRITE, 2 * MIB, NULL);
  ur_native_handle_t address;
  OK(urMemGetNativeHandle(buffer, client.devices[0], &address));
  kernel_gate *gate = client_shut_gate(&client, client.queues[0], (uint32_t *)address);
  OK(urMemRelease(buffer));
  CHECK_EQ(QUERY(ur_usm_type_t, urUSMGetMemAllocInfo, client.context, (void *)address,
                 UR_USM_ALLOC_INFO_TYPE),
           UR_USM_TYPE_UNKNOWN);
  void *other = allocate(&client, 2 * MIB);
  CHECK(other != (void *)address);
  OK(urUSMFree(client.context, other));
  client_open_gate(&client, client.queues[0], gate);
  client_close(&client);
}

TEST_CASE(buffer, follows_kernels_from_device_to_device) {
  client_t client = client_open(2);
  uint32_t words[256] = {[0] = 1, [255] = 2};
  ur_mem_handle_t buffer =
      create_buffer(&client, UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, sizeof words, words);
  words[0] = 99;
  ur_mem_handle_t half;
  OK(urMemBufferPartition(buffer, 0, UR_BUFFER_CREATE_TYPE_REGION,
                          &(ur_buffer_region_t){.origin = 512, .size = 512}, &half));
  ur_kernel_handle_t update = client_kernel(&client, "update");
  OK(urKernelSetArgValue(update, 1, sizeof(uint32_t), NULL, &(uint32_t){10}));
  OK(urKernelSetArgValue(update, 2, sizeof(uint32_t), NULL, &(uint32_t){3}));
  OK(urKernelSetArgMemObj(update, 0, NULL, buffer));
  client_launch(client.queues[1], update, 256, NULL);
  CHECK_EQ(read_word(client.queues[1], buffer, 0), 13);
  OK(urKernelSetArgMemObj(update, 0, NULL, half));
  OK(urMemRelease(buffer));
  client_launch(client.queues[0], update, 128, NULL);
  CHECK_EQ(read_word(client.queues[0], half, 127), 233);
  client_launch(client.queues[1], update, 128, NULL);
  CHECK_EQ(read_word(client.queues[1], half, 127), 2333);
  OK(urMemRelease(half));
  client_close(&client);
}

TEST_CASE(buffer, maps_with_each_kind_of_backing) {
  static const ur_mem_flags_t backings[] = {
      UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, UR_MEM_FLAG_USE_HOST_POINTER,
      UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER | UR_MEM_FLAG_ALLOC_HOST_POINTER};
  client_t client = client_open(1);
  ur_queue_handle_t queue = client.queues[0];
  for (size_t i = 0; i < sizeof backings / sizeof *backings; i++) {
    uint32_t words[4] = {1, 2, 3, 4};
    uint32_t *mapped;
    ur_mem_handle_t buffer = create_buffer(&client, backings[i], sizeof words, words);
    OK(urEnqueueMemBufferFill(queue, buffer, &(uint32_t){7}, 4, 8, 4, 0, NULL, NULL));
    OK(urEnqueueMemBufferMap(queue, buffer, true, UR_MAP_FLAG_READ | UR_MAP_FLAG_WRITE, 4, 8, 0,
                             NULL, NULL, (void **)&mapped));
    CHECK_EQ(mapped == words + 1, backings[i] == UR_MEM_FLAG_USE_HOST_POINTER);
    CHECK(mapped[0] == 2 && mapped[1] == 7);
    mapped[0] = 20;
    FAILS(urEnqueueMemUnmap(queue, buffer, mapped + 1, 0, NULL, NULL), INVALID_MEM_OBJECT);
    OK(urEnqueueMemUnmap(queue, buffer, mapped, 0, NULL, NULL));
    CHECK(read_word(queue, buffer, 1) == 20 && read_word(queue, buffer, 3) == 4);
    OK(urMemRelease(buffer));
  }
  client_close(&client);
}

TEST_CASE(buffer, has_rectangles_and_bounds) {
  client_t client = client_open(1);
  ur_queue_handle_t queue = client.queues[0];
  ur_mem_handle_t buffer =
      create_buffer(&client, UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, 12, "............");
  const ur_rect_offset_t zero = {0};
  const ur_rect_region_t square = {2, 2, 1};
  char seen[13] = "";
  OK(urEnqueueMemBufferWriteRect(queue, buffer, false, (ur_rect_offset_t){1, 1, 0}, zero, square, 4,
                                 0, 0, 0, "abcd", 0, NULL, NULL));
  OK(urEnqueueMemBufferRead(queue, buffer, true, 0, 12, seen, 0, NULL, NULL));
  CHECK_STR_EQ(seen, ".....ab..cd.");
  OK(urEnqueueMemBufferReadRect(queue, buffer, true, (ur_rect_offset_t){2, 1, 0}, zero, square, 4,
                                0, 3, 0, seen, 0, NULL, NULL));
  CHECK_STR_EQ(seen, "b..d.ab..cd.");

  FAILS(urEnqueueMemBufferReadRect(queue, buffer, true, (ur_rect_offset_t){0, 2, 0}, zero, square,
                                   4, 0, 0, 0, seen, 0, NULL, NULL),
        INVALID_SIZE);
  FAILS(urEnqueueMemBufferReadRect(queue, buffer, true, (ur_rect_offset_t){0, 1ULL << 62, 0}, zero,
                                   square, 4, 0, 0, 0, seen, 0, NULL, NULL),
        INVALID_SIZE);
  FAILS(urEnqueueMemBufferRead(queue, buffer, true, SIZE_MAX, 2, seen, 0, NULL, NULL),
        INVALID_SIZE);
  ur_mem_handle_t other;
  FAILS(urMemBufferPartition(buffer, 0, UR_BUFFER_CREATE_TYPE_REGION,
                             &(ur_buffer_region_t){.origin = 8, .size = 5}, &other),
        INVALID_BUFFER_SIZE);
  FAILS(urMemBufferCreate(client.context, UR_MEM_FLAG_USE_HOST_POINTER, 8, NULL, &other),
        INVALID_HOST_PTR);
  OK(urMemRelease(buffer));
  client_close(&client);
}
