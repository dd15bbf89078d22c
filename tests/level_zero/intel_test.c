// The adapter on Intel's own driver and compiler, with no GPU: the driver builds its command
// buffers, drops them, and calls every event complete. So these cases show what it accepts and
// what it keeps, and nothing about results or times.
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "freed_memory.h"
#include "support.h"

static tac_device_t *gpu(void) {
  return find_device("level_zero:0");
}

static bool is_product(const char *name) {
  const char *product = getenv("ProductFamilyOverride");
  return product && strcmp(product, name) == 0;
}

static tac_program_desc_t spirv(const char *name, uint32_t flags) {
  tac_program_desc_t desc = {.struct_size = sizeof desc, .flags = flags};
  void *image = NULL;
  REQUIRE_OK(tac_kernels_read(name, TAC_IMAGE_SPIRV, &image, &desc.image_bytes));
  desc.image = keep_buffer(image);
  return desc;
}

static tac_program_t *build(tac_program_desc_t desc) {
  tac_program_t *program = NULL;
  REQUIRE_OK(tac_program_build(gpu(), &desc, &program));
  return keep_program(program);
}

// For a kernel whose one argument is a pointer.
static void launch(tac_program_t *program, const char *name) {
  const tac_arg_t arg = tac_kernels_pointer(make_words(gpu(), 2));
  const tac_launch_t one_item = tac_kernels_launch(kernel_of(program, name), 1, &arg, 1);
  CHECK_OK(wait_for(enqueue_launch(make_queue(gpu(), 0), one_item, NO_WAITS)));
}

TEST_CASE(devices, are_described) {
  const tac_device_info_t info = device_info(gpu());
  CHECK_EQ(info.vendor_id, 0x8086);
  CHECK(info.image_formats & TAC_IMAGE_SPIRV);
  CHECK(info.timer_resolution_ns > 10 && info.timer_resolution_ns < 100);
  CHECK_LE(256, info.max_group_size);
  CHECK_LE(8, info.sub_group_sizes[0]);
  CHECK_EQ(info.slice_count * info.subslices_per_slice * info.units_per_subslice,
           info.compute_units);
  CHECK_LE(7, info.threads_per_unit);
  CHECK_LE(8, info.unit_simd_width);
  CHECK_LE(12, info.ip_version >> 22);
  CHECK_STR_CONTAINS(info.driver_version, info.platform_version);
  CHECK_EQ(device_has(gpu(), TAC_CAP_UNIFIED_MEMORY), is_product("mtl"));
  // The management API asks the kernel, which has no such GPU.
  CHECK_STATUS(tac_device_get_free_memory(gpu(), &(uint64_t){0}), TAC_ERROR_UNSUPPORTED);
  // Unlike the simulated ones, these GPUs share no atomics with the host.
  CHECK_EQ(info.atomic_scopes & (TAC_SCOPE_DEVICE | TAC_SCOPE_SYSTEM), TAC_SCOPE_DEVICE);
}

TEST_CASE(suite, has_every_kernel_that_it_names_and_no_other) {
  tac_program_info_t program = {.struct_size = sizeof program};
  REQUIRE_OK(tac_program_get_info(suite_program(gpu()), &program));
  CHECK(strstr(program.kernel_names, "Intel") == NULL);
  char *names = keep_buffer(strdup(program.kernel_names));
  size_t count = 0;
  for (const char *name; (name = strsep(&names, ";")); count++) suite_kernel(gpu(), name);
  CHECK_LE(10, count);

  tac_kernel_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_kernel_get_info(suite_kernel(gpu(), "fixed_size"), &info));
  CHECK_EQ(info.required_group_size[0], KERNEL_FIXED_SIZE);
  CHECK_EQ(info.max_group_size, KERNEL_FIXED_SIZE);
}

// The programs for integers would take this compiler a minute, optimized or not.
TEST_CASE(suite, has_atomics_that_build_as_the_capabilities_say) {
  static const struct {
    const char *name;
    uint64_t needs;
  } programs[] = {{"atomics_float32", TAC_CAP_ATOMIC_FLOAT32},
                  {"atomics_float64", TAC_CAP_ATOMIC_FLOAT64}};
  for (size_t i = 0; i < COUNT_OF(programs); i++) {
    tac_program_desc_t desc = spirv(programs[i].name, 0);
    desc.options = "-ze-opt-disable";
    if (device_has(gpu(), programs[i].needs)) kernel_of(build(desc), "apply");
  }
}

TEST_CASE(programs, link_take_constants_and_load_as_binaries) {
  const tac_spec_constant_t constant = {.id = 7, .bytes = 4, .value = &(uint32_t){42}};
  tac_program_desc_t exporter = spirv("../tests/level_zero_exporter", TAC_PROGRAM_COMPILE_ONLY);
  exporter.constants = &constant;
  exporter.constant_count = 1;
  exporter.constant_stride = sizeof constant;
  tac_program_t *parts[] = {build(spirv("../tests/level_zero_importer", TAC_PROGRAM_COMPILE_ONLY)),
                            build(exporter)};
  tac_program_t *linked = NULL;
  REQUIRE_OK(tac_program_link(2, parts, NULL, &linked));
  launch(keep_program(linked), "call_import");

  tac_program_desc_t binary = {.struct_size = sizeof binary};
  REQUIRE_OK(tac_program_get_binary(linked, &binary.image, &binary.image_bytes));
  launch(build(binary), "read_constant");
}

TEST_CASE(programs, that_cannot_be_built_say_why) {
  tac_program_t *program = NULL;
  tac_program_desc_t desc = spirv("../tests/level_zero_importer", 0);
  CHECK_ERROR(tac_program_build(gpu(), &desc, &program), TAC_ERROR_BUILD_FAILED, "exported");
  desc = spirv("../tests/level_zero_doubles", 0);
  if (device_has(gpu(), TAC_CAP_FP64)) {
    launch(build(desc), "halve");
  } else {
    CHECK_ERROR(tac_program_build(gpu(), &desc, &program), TAC_ERROR_BUILD_FAILED, "double");
  }
}

TEST_CASE(programs, have_globals_that_commands_take) {
  void *counter = NULL;
  size_t bytes = 0;
  REQUIRE_OK(tac_program_get_global(suite_program(gpu()), "counter", &counter, &bytes));
  CHECK_EQ(bytes, sizeof(uint32_t));
  CHECK_OK(wait_for(enqueue_fill(make_queue(gpu(), 0), counter, 0x01020304, 1, NO_WAITS)));
  CHECK_ERROR(tac_program_get_global(suite_program(gpu()), "absent", &counter, &bytes),
              TAC_ERROR_NOT_FOUND, "absent");
}

static void enqueue_one_of_each(tac_queue_t *queue, uint32_t *words, uint32_t *other) {
  const tac_copy_t block = {.struct_size = sizeof block,
                            .destination = other,
                            .source = words,
                            .row_bytes = 3,
                            .rows = 2,
                            .slices = 2,
                            .source_row_pitch = 5,
                            .source_slice_pitch = 11};
  REQUIRE_OK(tac_queue_copy_strided(queue, &block, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_fill(queue, (char *)words + 1, "abcdefg", 7, 21, NO_WAITS, NULL));
  tac_event_t *filled = enqueue_fill(queue, other, 0x01020304, 8, NO_WAITS);
  tac_event_t *copied = enqueue_copy(queue, words, other, 32, AFTER(filled));
  enqueue_barrier(queue, AFTER(enqueue_update(queue, words, 1, AFTER(copied))));
}

TEST_CASE(commands, of_every_kind_are_taken_on_every_kind_of_queue_and_memory) {
  uint32_t *words = make_words(gpu(), 8);
  uint32_t *shared = make_memory(gpu(), TAC_MEMORY_SHARED, 32);
  uint32_t *others[] = {make_words(gpu(), 8), make_memory(gpu(), TAC_MEMORY_HOST, 32), shared,
                        make_buffer(32)};
  CHECK_OK(tac_memory_advise(gpu(), shared, 32, TAC_ADVICE_READ_MOSTLY));
  CHECK_OK(tac_memory_advise(gpu(), shared, 32, TAC_ADVICE_PREFER_DEVICE));
  static const tac_priority_t priorities[] = {TAC_PRIORITY_NORMAL, TAC_PRIORITY_LOW,
                                              TAC_PRIORITY_HIGH};
  for (uint32_t i = 0; i < 4 * COUNT_OF(priorities); i++) {
    const tac_queue_desc_t desc = {
        .struct_size = sizeof desc, .flags = i % 4, .priority = priorities[i / 4]};
    tac_queue_t *queue = NULL;
    REQUIRE_OK(tac_queue_create(gpu(), &desc, &queue));
    keep_queue(queue);
    for (size_t j = 0; j < COUNT_OF(others); j++) enqueue_one_of_each(queue, words, others[j]);
    REQUIRE_OK(tac_queue_prefetch(queue, shared, 32, NO_WAITS, NULL));
    enqueue_tag(queue, NO_WAITS);
    CHECK_OK(tac_queue_finish(queue));
  }
}

static bool is_native(tac_graph_t *graph) {
  tac_graph_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_graph_get_info(graph, &info));
  return info.flags & TAC_GRAPH_NATIVE;
}

TEST_CASE(commands, replay_as_a_native_graph) {
  uint32_t *words = make_words(gpu(), 16);
  tac_queue_t *queue = make_queue(gpu(), TAC_QUEUE_PROFILING);
  tac_graph_t *graph = make_graph(gpu());
  REQUIRE_OK(tac_graph_begin_recording(graph, queue));
  enqueue_one_of_each(queue, words, words + 8);
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK(is_native(graph));
  for (int i = 0; i < 3; i++) enqueue_graph(queue, graph, NO_WAITS);
  CHECK_OK(tac_queue_finish(queue));
}

// The driver is not built for AddressSanitizer, which therefore does not see what it writes.
TEST_CASE(events, that_outlive_their_list_make_the_driver_write_to_no_freed_memory) {
  uint32_t *words = make_words(gpu(), 16);
  tac_graph_t *graph = make_graph(gpu());
  const tac_launch_t empty = tac_kernels_launch(suite_kernel(gpu(), "empty"), 1, NULL, 0);
  REQUIRE_OK(tac_graph_add_launch(graph, &empty, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(graph));
  tac_queue_t *wrappers[4];
  freed_memory_watch();
  for (uint32_t round = 0; round < 2 * COUNT_OF(wrappers); round++) {
    const tac_queue_desc_t desc = {.struct_size = sizeof desc,
                                   .flags = round < 4 ? TAC_QUEUE_PROFILING : 0};
    ze_command_list_handle_t list = round % 2 ? make_native_list(gpu()) : NULL;
    tac_queue_t *queue = NULL;
    REQUIRE_OK(list ? tac_queue_wrap(gpu(), list, &desc, &queue)
                    : tac_queue_create(gpu(), &desc, &queue));
    tac_event_t *events[3];
    REQUIRE_OK(launch_update(queue, words, 1, NO_WAITS, &events[0]));
    REQUIRE_OK(tac_queue_fill(queue, words, "abc", 3, 12, NO_WAITS, &events[1]));
    REQUIRE_OK(tac_queue_launch_graph(queue, graph, NO_WAITS, &events[2]));
    for (size_t i = 0; i < COUNT_OF(events); i++) REQUIRE_OK(tac_event_release(events[i]));
    if (!list) {
      retire_queue(queue);
      continue;
    }
    // Tactus may be done with a wrapper only some time after its release, so the list goes first.
    REQUIRE_OK(tac_queue_finish(queue));
    REQUIRE_ZE(zeCommandListDestroy(list));
    wrappers[round / 2] = queue;
  }
  for (size_t i = 0; i < COUNT_OF(wrappers); i++) REQUIRE_OK(tac_queue_release(wrappers[i]));
  CHECK_EQ(freed_memory_count_writes(), 0);
}

// Shows that the case above can fail.
TEST_CASE(events, that_the_program_resets_too_late_are_seen_to_do_so) {
  const tac_native_device_t native = native_of(gpu());
  const ze_event_pool_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = 1};
  ze_event_pool_handle_t pool = NULL;
  ze_event_handle_t event = NULL;
  REQUIRE_ZE(zeEventPoolCreate(native.context, &desc, 0, NULL, &pool));
  REQUIRE_ZE(
      zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &event));
  ze_command_list_handle_t list = make_native_list(gpu());
  REQUIRE_ZE(zeCommandListAppendBarrier(list, event, 0, NULL));
  freed_memory_watch();
  REQUIRE_ZE(zeCommandListDestroy(list));
  REQUIRE_ZE(zeEventHostReset(event));
  const size_t write_count = freed_memory_count_writes();
  REQUIRE_ZE(zeEventDestroy(event));
  REQUIRE_ZE(zeEventPoolDestroy(pool));
  if (write_count == 0) SKIP("This driver no longer writes to a list that is gone");
}

TEST_CASE(lanes, run_in_order_and_may_hand_over_their_copies) {
  enum { IN_ORDER = 1 << 1, COPY_OFFLOAD = 1 << 2 };
  ze_result_t (*get_flags)(void *list, uint32_t *out_flags) = NULL;
  *(void **)&get_flags = dlsym(RTLD_DEFAULT, "zeCommandListImmediateGetFlags");
  REQUIRE(get_flags != NULL);
  tac_queue_t *queue = make_queue(gpu(), 0);
  void *list = NULL;
  uint32_t flags = 0;
  REQUIRE_OK(tac_queue_get_native(queue, &list));
  REQUIRE_ZE(get_flags(list, &flags));
  CHECK_EQ(flags & (IN_ORDER | COPY_OFFLOAD), IN_ORDER | COPY_OFFLOAD);
  CHECK_OK(tac_queue_is_idle(queue, &(bool){false}));
}

// Reads the binary of a module that is built with no option, as one built ahead of time may be.
static tac_program_desc_t plain_binary(tac_program_desc_t source) {
  const tac_native_device_t native = native_of(gpu());
  const ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                 .inputSize = source.image_bytes,
                                 .pInputModule = source.image};
  ze_module_handle_t module = NULL;
  tac_program_desc_t binary = {.struct_size = sizeof binary};
  REQUIRE_ZE(zeModuleCreate(native.context, native.device, &desc, &module, NULL));
  REQUIRE_ZE(zeModuleGetNativeBinary(module, &binary.image_bytes, NULL));
  binary.image = make_buffer(binary.image_bytes);
  REQUIRE_ZE(zeModuleGetNativeBinary(module, &binary.image_bytes, (uint8_t *)binary.image));
  REQUIRE_ZE(zeModuleDestroy(module));
  return binary;
}

// Only kernels get the memory, since this mode would write out all that a command uses.
TEST_CASE(large, allocations_are_made_and_go_only_to_kernels_that_span_them) {
  const size_t bytes = (size_t)5 << 30;
  REQUIRE_LE(bytes, device_info(gpu()).max_allocation_bytes);
  const tac_arg_t arg = tac_kernels_pointer(make_memory(gpu(), TAC_MEMORY_DEVICE, bytes));
  const tac_program_desc_t source = spirv("../tests/level_zero_traits", 0);
  const tac_launch_t wide = tac_kernels_launch(kernel_of(build(source), "number"), 1, &arg, 1);
  const tac_launch_t narrow =
      tac_kernels_launch(kernel_of(build(plain_binary(source)), "number"), 1, &arg, 1);
  tac_graph_t *graph = make_graph(gpu());
  CHECK_OK(tac_graph_add_launch(graph, &wide, NO_WAITS, NULL));
  CHECK_OK(tac_graph_finalize(graph));
  CHECK(is_native(graph));
  CHECK_ERROR(tac_queue_launch(make_queue(gpu(), 0), &narrow, NO_WAITS, NULL),
              TAC_ERROR_UNSUPPORTED, "greater-than-4GB");
}

TEST_CASE(programs, that_print_are_told_from_their_binary) {
  tac_program_t *program = build(spirv("../tests/level_zero_traits", 0));
  launch(program, "speak");
  const tac_arg_t arg = tac_kernels_pointer(make_words(gpu(), 1));
  const tac_launch_t speak = tac_kernels_launch(kernel_of(program, "speak"), 1, &arg, 1);
  tac_graph_t *graph = make_graph(gpu());
  REQUIRE_OK(tac_graph_add_launch(graph, &speak, NO_WAITS, NULL));
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK(!is_native(graph));
}

// Level Zero's loader unloads the driver at exit. This case ends the process, so it runs by itself.
TEST_CASE(exit, with_copies_held_back_is_clean) {
  uint32_t *words = make_words(gpu(), 1024);
  void *pageable = make_buffer(4096);
  for (uint32_t flags = 0; flags < 4; flags++) {
    tac_queue_t *queue = make_queue(gpu(), flags);
    for (int i = 0; i < 2000; i++) {
      REQUIRE_OK(tac_queue_copy(queue, pageable, words, 4096, NO_WAITS, NULL));
    }
  }
  exit(test_has_failed());
}

// Without a GPU, all of the driver's memory is on the heap. The queue is kept short, since its
// depth takes memory too.
static size_t heap_after_fills(tac_queue_t *queue, uint32_t *word, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    REQUIRE_OK(tac_queue_fill(queue, word, "abcd", 4, 4, NO_WAITS, NULL));
    if (i % 16 == 15) REQUIRE_OK(tac_queue_finish(queue));
  }
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST_CASE(commands, leave_no_pile_of_fill_patterns) {
  enum { COUNT = 1024, PAGE_BYTES = 4096 };
  uint32_t *word = make_words(gpu(), 1);
  tac_queue_t *queue = make_queue(gpu(), 0);
  // The driver's own pools grow with the first few lists.
  const size_t warm_bytes = heap_after_fills(queue, word, 2 * COUNT);
  CHECK_LE(heap_after_fills(queue, word, 4 * COUNT), warm_bytes + COUNT * PAGE_BYTES);
}
