// The program's own Level Zero work, memory and kernels, and virtual memory. These cases also run
// on Intel's driver, where no command has an effect.
#include <stdlib.h>

#include "support.h"

static bool commands_run(void) {
  return getenv("TACTUS_SIMULATED") != NULL;
}

#define CHECK_WORD(device, word, expected) \
  CHECK_EQ(commands_run() ? read_word(device, word) : (expected), expected)

typedef struct {
  uint32_t *from, *to;
  tac_status_t result;
  tac_native_target_t target;  // Of the last call.
  uint32_t call_count;
} native_copy_t;

static tac_status_t copy_natively(const tac_native_target_t *target, void *user_data) {
  native_copy_t *self = user_data;
  self->target = *target;
  self->call_count++;
  CHECK_EQ(zeCommandListAppendMemoryCopy(target->queue, self->to, self->from, sizeof *self->to,
                                         NULL, 0, NULL),
           ZE_RESULT_SUCCESS);
  return self->result;
}

static tac_native_command_t command_of(native_copy_t *copy, uint32_t flags) {
  return (tac_native_command_t){.struct_size = sizeof(tac_native_command_t),
                                .flags = flags,
                                .function = copy_natively,
                                .user_data = copy};
}

TEST_CASE(native_commands, get_the_queues_list_between_its_other_commands) {
  tac_device_t *device = device_number("0");
  for (uint32_t flags = 0; flags <= TAC_QUEUE_PROFILING; flags += TAC_QUEUE_PROFILING) {
    tac_queue_t *queue = make_queue(device, flags);
    uint32_t *words = make_words(device, 2);
    // So many that an older driver's lane goes on in another list.
    for (uint32_t i = 0; i < 600; i++) enqueue_fill(queue, words, 0x01020304, 1, NO_WAITS);
    REQUIRE_OK(tac_queue_finish(queue));
    native_copy_t copy = {.from = words, .to = words + 1};
    const tac_native_command_t command = command_of(&copy, 0);
    tac_event_t *event = NULL;
    if (commands_run()) enqueue_spin(queue, MILLISECONDS, NO_WAITS);
    enqueue_store(queue, words, 41, NO_WAITS);
    REQUIRE_OK(tac_queue_native_command(queue, &command, NO_WAITS, flags ? &event : NULL));
    enqueue_update(queue, words + 1, 1, NO_WAITS);
    REQUIRE_OK(tac_queue_finish(queue));
    if (event) CHECK_OK(wait_for(keep_event(event)));
    CHECK_WORD(device, words + 1, after_update(41, 1));
    void *list = NULL;
    REQUIRE_OK(tac_queue_get_native(queue, &list));
    CHECK(copy.target.queue == list);
  }
}

TEST_CASE(native_commands, are_recorded_into_a_list_of_their_own) {
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, 0);
  for (uint32_t flags = 0; flags <= TAC_NATIVE_BUILDS_GRAPH; flags++) {
    uint32_t *words = make_words(device, 2);
    native_copy_t copy = {.from = words, .to = words + 1};
    const tac_native_command_t command = command_of(&copy, flags);
    tac_graph_t *graph = make_graph(device);
    REQUIRE_OK(tac_graph_begin_recording(graph, queue));
    enqueue_update(queue, words, 1, NO_WAITS);
    REQUIRE_OK(tac_queue_native_command(queue, &command, NO_WAITS, NULL));
    enqueue_update(queue, words + 1, 2, NO_WAITS);
    REQUIRE_OK(tac_graph_finalize(graph));
    CHECK(copy.target.graph == (flags ? copy.target.queue : NULL));
    uint32_t expected = 0;
    for (int i = 0; i < 3; i++) {
      enqueue_graph(queue, graph, NO_WAITS);
      expected = after_update(expected, 1);
    }
    REQUIRE_OK(tac_queue_finish(queue));
    CHECK_EQ(copy.call_count, 1);
    CHECK_WORD(device, words + 1, after_update(expected, 2));
  }
}

TEST_CASE(native_commands, that_fail_do_not_wait_for_the_queue) {
  if (!commands_run()) SKIP("It takes a kernel that runs");
  tac_device_t *device = device_number("0");
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  tac_queue_t *other = make_queue(device, 0);
  uint32_t *words = make_words(device, 3);
  gate_t *gates[] = {make_gate(device, GATE_KERNEL), make_gate(device, GATE_KERNEL)};
  native_copy_t copy = {.from = words, .to = words + 1, .result = TAC_ERROR_NOT_FOUND};
  const tac_native_command_t command = command_of(&copy, 0);
  tac_event_t *waited = NULL;
  launch_gated_store(queue, gates[0], words, 42, NULL);
  launch_gated_store(other, gates[1], words + 2, 0, &waited);
  CHECK_STATUS(tac_queue_native_command(queue, &command, AFTER(waited), &(tac_event_t *){NULL}),
               TAC_ERROR_NOT_FOUND);
  gate_open(gates[1]);
  REQUIRE_OK(tac_queue_finish(other));
  REQUIRE_OK(tac_event_release(waited));
  gate_open(gates[0]);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_EQ(read_word(device, words + 1), 42);
}

static void *allocate_natively(tac_native_device_t native, tac_memory_kind_t kind, size_t bytes) {
  const ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  const ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *pointer = NULL;
  if (kind == TAC_MEMORY_HOST) {
    REQUIRE_ZE(zeMemAllocHost(native.context, &on_host, bytes, 0, &pointer));
  } else if (kind == TAC_MEMORY_DEVICE) {
    REQUIRE_ZE(zeMemAllocDevice(native.context, &on_device, bytes, 0, native.device, &pointer));
  } else {
    REQUIRE_ZE(
        zeMemAllocShared(native.context, &on_device, &on_host, bytes, 0, native.device, &pointer));
  }
  return pointer;
}

TEST_CASE(own_memory, is_described_and_works_in_copies_and_fills) {
  enum { COUNT = 16 };
  tac_device_t *device = device_number("0");
  tac_device_t *owner = commands_run() ? device_number("1") : device;
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *pageable = make_buffer(COUNT * sizeof *pageable);
  for (tac_memory_kind_t kind = TAC_MEMORY_DEVICE; kind <= TAC_MEMORY_SHARED; kind++) {
    uint32_t *words = allocate_natively(native_of(owner), kind, COUNT * sizeof *words);
    tac_memory_info_t info = {.struct_size = sizeof info};
    REQUIRE_OK(tac_device_get_memory_info(device, words + 3, &info));
    CHECK_EQ(info.kind, kind);
    CHECK(info.base == words);
    CHECK_LE(COUNT * sizeof *words, info.bytes);
    if (kind == TAC_MEMORY_DEVICE) CHECK(info.device == owner);

    const tac_copy_t every_other = {.struct_size = sizeof every_other,
                                    .destination = pageable,
                                    .source = words,
                                    .row_bytes = sizeof *words,
                                    .rows = COUNT / 2,
                                    .slices = 1,
                                    .destination_row_pitch = 2 * sizeof *words};
    enqueue_fill(queue, words, 0x01020300 + kind, COUNT, NO_WAITS);
    REQUIRE_OK(tac_queue_copy_strided(queue, &every_other, NO_WAITS, NULL));
    REQUIRE_OK(tac_queue_finish(queue));
    CHECK_WORD(device, &pageable[COUNT - 2], 0x01020300 + kind);
    REQUIRE_ZE(zeMemFree(native_of(owner).context, words));
  }
  tac_memory_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_device_get_memory_info(device, pageable, &info));
  CHECK_EQ(info.kind, TAC_MEMORY_UNKNOWN);
}

TEST_CASE(own_kernels, are_wrapped_with_their_name_and_no_module) {
  tac_device_t *device = device_number("0");
  void *native = NULL;
  REQUIRE_OK(tac_kernel_get_native(kernel_of(suite_program(device), "store"), &native));
  tac_kernel_t *kernel = NULL;
  REQUIRE_OK(tac_device_wrap_kernel(device, native, &kernel));
  tac_kernel_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_kernel_get_info(keep_kernel(kernel), &info));
  CHECK_STR_EQ(info.name, "store");
  uint32_t *word = make_words(device, 1);
  const tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, 42)};
  tac_queue_t *queue = make_queue(device, 0);
  enqueue_launch(queue, tac_kernels_launch(kernel, 1, args, 2), NO_WAITS);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_WORD(device, word, 42);
}

TEST_CASE(virtual_memory, is_reserved_and_made) {
  tac_device_t *device = device_number("0");
  if (!device_has(device, TAC_CAP_VIRTUAL_MEMORY)) SKIP("The driver has no virtual memory");
  size_t page = 0;
  void *base = NULL;
  tac_physical_t *physical = NULL;
  REQUIRE_OK(tac_virtual_get_granularity(device, &page, &(size_t){0}));
  // An odd number of pages, and more than makes the driver change to large ones.
  REQUIRE_OK(tac_virtual_reserve(device, NULL, 33 * page, &base));
  REQUIRE_OK(tac_physical_create(device, 33 * page, &physical));
  CHECK_EQ((uintptr_t)base % page, 0);
  REQUIRE_OK(tac_physical_release(physical));
  REQUIRE_OK(tac_virtual_free(base));
}

TEST_CASE(virtual_memory, has_one_address_at_a_time_and_access_for_each_mapping) {
  tac_device_t *device = device_number("0");
  if (!device_has(device, TAC_CAP_VIRTUAL_MEMORY)) SKIP("The driver has no virtual memory");
  if (!commands_run()) SKIP("With no GPU, the driver cannot make a mapping resident");
  size_t page = 0;
  char *base = NULL;
  tac_physical_t *physicals[2];
  REQUIRE_OK(tac_virtual_get_granularity(device, &page, &(size_t){0}));
  const size_t bytes = 2 * page;
  REQUIRE_OK(tac_virtual_reserve(device, NULL, 3 * bytes, (void **)&base));
  for (size_t i = 0; i < 2; i++) {
    REQUIRE_OK(tac_physical_create(device, bytes, &physicals[i]));
    CHECK_ERROR(tac_virtual_map(base + i * bytes, page, physicals[i], page, TAC_ACCESS_READ),
                TAC_ERROR_UNSUPPORTED, "offset");
    REQUIRE_OK(tac_virtual_map(base + i * bytes, bytes, physicals[i], 0, TAC_ACCESS_READ));
  }
  CHECK_ERROR(tac_virtual_map(base + 2 * bytes, bytes, physicals[0], 0, TAC_ACCESS_READ),
              TAC_ERROR_UNSUPPORTED, "one address");
  REQUIRE_OK(tac_virtual_set_access(base, 2 * bytes, TAC_ACCESS_READ_WRITE));
  uint32_t *seam = (uint32_t *)(base + bytes);
  CHECK_OK(wait_for(enqueue_fill(make_queue(device, 0), seam - 1, 0x01020304, 2, NO_WAITS)));

  REQUIRE_OK(tac_virtual_unmap(seam, bytes));
  REQUIRE_OK(tac_virtual_map(base + 2 * bytes, bytes, physicals[1], 0, TAC_ACCESS_READ));
  CHECK_WORD(device, (uint32_t *)(base + 2 * bytes), 0x01020304);
  REQUIRE_OK(tac_virtual_unmap(base + 2 * bytes, bytes));
  REQUIRE_OK(tac_virtual_unmap(base, bytes));
  for (size_t i = 0; i < 2; i++) REQUIRE_OK(tac_physical_release(physicals[i]));
  REQUIRE_OK(tac_virtual_free(base));
}
