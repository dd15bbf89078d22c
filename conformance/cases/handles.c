// Null and wrong-kind handles, and null pointers, for every function that takes one.
#include "support.h"

// Makes the call with `bad` as null, and then as `stranger`: a live object of another kind.
#define CHECK_BAD_HANDLE(kind, call)                   \
  for (int round = 0; round < 2; round++) {            \
    void *bad = round ? stranger : NULL;               \
    CHECK_ERROR(call, TAC_ERROR_INVALID_HANDLE, kind); \
  }
#define CHECK_NULL_REFUSED(call) CHECK_ERROR(call, TAC_ERROR_INVALID_ARGUMENT, "null")

static bool accept_text(const char *text, size_t bytes, void *user_data) {
  (void)text, (void)bytes, (void)user_data;
  return true;
}

static void ignore_event(tac_event_t *event, tac_status_t result, void *user_data) {
  (void)event, (void)result, (void)user_data;
}

static void ignore_record(const tac_command_record_t *record, void *user_data) {
  (void)record, (void)user_data;
}

// Room for the results of calls that must fail, and valid descriptors for them.
typedef struct {
  void *pointer;
  const void *image;
  size_t bytes;
  uint64_t wide;
  uint32_t word;
  bool flag;
  tac_event_t *event;
  tac_queue_t *queue;
  tac_program_t *program;
  tac_kernel_t *kernel;
  tac_graph_t *graph;
  tac_times_t times;
  tac_copy_t copy;
  tac_fill_t fill;
  tac_launch_t launch;
  tac_program_desc_t desc;
} spare_t;

static spare_t *make_spare(tac_device_t *device) {
  spare_t *spare = make_buffer(sizeof *spare);
  spare->wide = 1;
  spare->times.struct_size = sizeof spare->times;
  spare->copy = (tac_copy_t){sizeof spare->copy,
                             .destination = &spare->word,
                             .source = &spare->wide,
                             .row_bytes = 4,
                             .rows = 1,
                             .slices = 1};
  spare->fill = (tac_fill_t){sizeof spare->fill,      .destination = &spare->word,
                             .pattern = &spare->wide, .pattern_bytes = 4,
                             .row_bytes = 4,          .rows = 1};
  spare->launch = tac_kernels_launch(suite_kernel(device, "empty"), 1, NULL, 0);
  REQUIRE_EQ(tac_kernels_describe(device, "suite", &spare->desc), TAC_OK);
  keep_buffer((void *)spare->desc.image);
  return spare;
}

DEVICE_CASE(handles, of_devices, 0) {
  void *stranger = make_queue(device, 0);
  spare_t *out = make_spare(device);
  CHECK_BAD_HANDLE(
      "device",
      tac_device_get_info(bad, &(tac_device_info_t){.struct_size = sizeof(tac_device_info_t)}));
  CHECK_BAD_HANDLE(
      "device",
      tac_device_get_clock(bad, &(tac_clock_info_t){.struct_size = sizeof(tac_clock_info_t)}));
  CHECK_BAD_HANDLE("device",
                   tac_device_get_native(
                       bad, &(tac_native_device_t){.struct_size = sizeof(tac_native_device_t)}));
  CHECK_BAD_HANDLE("device", tac_device_get_free_memory(bad, &out->wide));
  CHECK_BAD_HANDLE("device", tac_device_can_access_peer(bad, device, &out->flag));
  CHECK_BAD_HANDLE("device", tac_device_can_access_peer(device, bad, &out->flag));
  CHECK_BAD_HANDLE("device", tac_device_set_peer_access(bad, device, true));
  CHECK_BAD_HANDLE("device", tac_device_set_peer_access(device, bad, true));
  CHECK_BAD_HANDLE("device", tac_device_marker(bad, &out->event));
  CHECK_BAD_HANDLE("device", tac_device_trim(bad));
  CHECK_BAD_HANDLE("device", tac_memory_allocate(bad, TAC_MEMORY_DEVICE, 4, 0, &out->pointer));
  CHECK_BAD_HANDLE("device", tac_memory_advise(bad, out, 4, TAC_ADVICE_DEFAULT));
  CHECK_BAD_HANDLE("device", tac_program_build(bad, &out->desc, &out->program));
  CHECK_BAD_HANDLE("device", tac_queue_create(bad, NULL, &out->queue));
  CHECK_BAD_HANDLE("device", tac_graph_create(bad, &out->graph));
  CHECK_BAD_HANDLE("device", tac_queue_wrap(bad, out, NULL, &out->queue));
  CHECK_BAD_HANDLE("device", tac_event_wrap(bad, out, &out->event));
  CHECK_BAD_HANDLE("device", tac_program_wrap(bad, out, &out->program));
  CHECK(!out->event && !out->pointer && !out->program && !out->queue && !out->graph);
}

DEVICE_CASE(handles, of_memory_calls, 0) {
  void *stranger = make_host_event();
  spare_t *out = make_spare(device);
  tac_queue_t *queue = make_queue(device, 0);
  tac_pool_t *pool = NULL;
  tac_physical_t *physical = NULL;
  tac_pool_desc_t desc = {.struct_size = sizeof desc, .kind = TAC_MEMORY_DEVICE};
  tac_pool_info_t pool_info = {.struct_size = sizeof pool_info};
  tac_memory_info_t info = {.struct_size = sizeof info};
  tac_allocation_t allocation = {sizeof allocation, TAC_MEMORY_DEVICE, .bytes = 4};
  CHECK_BAD_HANDLE("device", tac_device_get_memory_info(bad, out, &info));
  CHECK_BAD_HANDLE("device", tac_device_wrap_kernel(bad, out, &out->kernel));
  CHECK_BAD_HANDLE("device", tac_device_get_pool(bad, TAC_MEMORY_DEVICE, &pool));
  CHECK_BAD_HANDLE("device", tac_pool_create(bad, &desc, &pool));
  CHECK_BAD_HANDLE("device", tac_virtual_get_granularity(bad, &out->bytes, &out->bytes));
  CHECK_BAD_HANDLE("device", tac_virtual_reserve(bad, NULL, 1 << 21, &out->pointer));
  CHECK_BAD_HANDLE("device", tac_physical_create(bad, 1 << 21, &physical));
  CHECK_BAD_HANDLE("pool", tac_pool_retain(bad));
  CHECK_BAD_HANDLE("pool", tac_pool_get_info(bad, &pool_info));
  CHECK_BAD_HANDLE("pool", tac_pool_set_keep_bytes(bad, 0));
  CHECK_BAD_HANDLE("pool", tac_pool_trim(bad, 0));
  CHECK_BAD_HANDLE("physical", tac_physical_retain(bad));
  CHECK_BAD_HANDLE("queue", tac_queue_allocate(bad, &allocation, &out->pointer, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_free(bad, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_device_get_memory_info(device, out, NULL));
  CHECK_NULL_REFUSED(tac_device_get_pool(device, TAC_MEMORY_DEVICE, NULL));
  CHECK_NULL_REFUSED(tac_pool_create(device, NULL, &pool));
  CHECK_NULL_REFUSED(tac_pool_create(device, &desc, NULL));
  CHECK_NULL_REFUSED(tac_queue_allocate(queue, NULL, &out->pointer, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_allocate(queue, &allocation, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_virtual_unmap(NULL, 1 << 21));
  CHECK_NULL_REFUSED(tac_virtual_get_access(out, NULL));
  CHECK_OK(tac_pool_release(NULL));
  CHECK_OK(tac_physical_release(NULL));
  CHECK_OK(tac_memory_free_later(NULL));
  CHECK(!out->pointer && !out->kernel && !pool && !physical);
  REQUIRE_OK(tac_device_get_pool(device, TAC_MEMORY_DEVICE, &pool));
  CHECK_OK(tac_pool_release(pool));
  CHECK_ERROR(tac_pool_release(pool), TAC_ERROR_INVALID_HANDLE, "more often");
}

DEVICE_CASE(handles, of_programs_and_kernels, 0) {
  void *stranger = device;
  spare_t *out = make_spare(device);
  CHECK_BAD_HANDLE("program", tac_program_retain(bad));
  CHECK_BAD_HANDLE("program", tac_program_link(1, (tac_program_t *[]){bad}, NULL, &out->program));
  CHECK_BAD_HANDLE(
      "program",
      tac_program_get_info(bad, &(tac_program_info_t){.struct_size = sizeof(tac_program_info_t)}));
  CHECK_BAD_HANDLE("program", tac_program_get_binary(bad, &out->image, &out->bytes));
  CHECK_BAD_HANDLE("program", tac_program_get_global(bad, "counter", &out->pointer, NULL));
  CHECK_BAD_HANDLE("program", tac_program_get_native(bad, &out->pointer));
  CHECK_BAD_HANDLE("program", tac_kernel_create(bad, "store", &out->kernel));
  CHECK_BAD_HANDLE("program", tac_kernel_wrap(bad, out, "store", &out->kernel));
  CHECK_BAD_HANDLE("kernel", tac_kernel_retain(bad));
  CHECK_BAD_HANDLE(
      "kernel",
      tac_kernel_get_info(bad, &(tac_kernel_info_t){.struct_size = sizeof(tac_kernel_info_t)}));
  CHECK_BAD_HANDLE("kernel", tac_kernel_suggest_local_size(bad, 1, &out->wide, &out->word));
  CHECK_BAD_HANDLE("kernel", tac_kernel_get_max_cooperative_groups(bad, 1, 0, &out->word));
  CHECK_BAD_HANDLE("kernel", tac_kernel_get_native(bad, &out->pointer));
  tac_queue_t *queue = make_queue(device, 0);
  CHECK_BAD_HANDLE(
      "kernel", (out->launch.kernel = bad, tac_queue_launch(queue, &out->launch, NO_WAITS, NULL)));
}

DEVICE_CASE(handles, of_queues, 0) {
  void *stranger = make_host_event();
  spare_t *out = make_spare(device);
  tac_graph_t *graph = make_graph(device);
  CHECK_BAD_HANDLE("queue", tac_queue_retain(bad));
  CHECK_BAD_HANDLE("queue", tac_queue_get_info(
                                bad, &(tac_queue_info_t){.struct_size = sizeof(tac_queue_info_t)}));
  CHECK_BAD_HANDLE("queue", tac_queue_flush(bad));
  CHECK_BAD_HANDLE("queue", tac_queue_finish(bad));
  CHECK_BAD_HANDLE("queue", tac_queue_is_idle(bad, &out->flag));
  CHECK_BAD_HANDLE("queue", tac_queue_get_native(bad, &out->pointer));
  CHECK_BAD_HANDLE("queue", tac_graph_begin_recording(graph, bad));
  REQUIRE_OK(tac_graph_finalize(graph));
  CHECK_BAD_HANDLE("queue", tac_queue_launch(bad, &out->launch, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_copy(bad, &out->word, &out->wide, 4, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_copy_strided(bad, &out->copy, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_fill(bad, &out->word, &out->wide, 4, 4, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_fill_strided(bad, &out->fill, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_prefetch(bad, out, 4, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_host_function(bad, count_call, &out->word, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_marker(bad, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_barrier(bad, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("queue", tac_queue_tag(bad, NO_WAITS, &out->event));
  CHECK_BAD_HANDLE("queue", tac_queue_launch_graph(bad, graph, NO_WAITS, NULL));
  CHECK_EQ(out->word, 0);
}

DEVICE_CASE(handles, of_events, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  void *stranger = queue;
  spare_t *out = make_spare(device);
  tac_event_t *tag = enqueue_tag(queue, NO_WAITS);
  tac_graph_t *graph = make_graph(device);
  CHECK_BAD_HANDLE("event", tac_event_retain(bad));
  CHECK_BAD_HANDLE("event", tac_event_signal(bad, TAC_OK));
  CHECK_BAD_HANDLE("event", tac_event_query(bad));
  CHECK_BAD_HANDLE("event", tac_event_wait(AFTER(tag, bad), 0));
  CHECK_BAD_HANDLE("event", tac_event_get_times(bad, &out->times));
  CHECK_BAD_HANDLE("event", tac_event_get_submit_time(bad, &out->wide));
  CHECK_BAD_HANDLE("event", tac_event_get_tag_times(bad, tag, &out->times));
  CHECK_BAD_HANDLE("event", tac_event_get_tag_times(tag, bad, &out->times));
  CHECK_BAD_HANDLE("event", tac_event_on_complete(bad, ignore_event, NULL));
  CHECK_BAD_HANDLE("event", tac_event_get_native(bad, &out->pointer));
  CHECK_BAD_HANDLE("event", tac_queue_launch(queue, &out->launch, AFTER(tag, bad), NULL));
  CHECK_BAD_HANDLE("event", tac_queue_barrier(queue, AFTER(bad), NULL));
  CHECK_BAD_HANDLE("event", tac_graph_add_barrier(graph, AFTER(bad), NULL));
  CHECK_BAD_HANDLE("event", tac_graph_set_args(graph, bad, 0, sizeof(tac_arg_t), NULL));
  CHECK_OK(tac_queue_finish(queue));
}

DEVICE_CASE(handles, of_graphs_and_observers, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  void *stranger = queue;
  spare_t *out = make_spare(device);
  CHECK_BAD_HANDLE("graph", tac_graph_retain(bad));
  CHECK_BAD_HANDLE("graph", tac_graph_begin_recording(bad, queue));
  CHECK_BAD_HANDLE("graph", tac_graph_end_recording(bad));
  CHECK_BAD_HANDLE("graph", tac_graph_add_launch(bad, &out->launch, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("graph", tac_graph_add_copy(bad, &out->copy, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("graph", tac_graph_add_fill(bad, &out->fill, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("graph", tac_graph_add_host_function(bad, count_call, NULL, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("graph", tac_graph_add_barrier(bad, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("graph", tac_graph_add_tag(bad, NO_WAITS, &out->event));
  CHECK_BAD_HANDLE("graph", tac_graph_finalize(bad));
  CHECK_BAD_HANDLE("graph", tac_graph_set_args(bad, make_host_event(), 0, sizeof(tac_arg_t), NULL));
  CHECK_BAD_HANDLE("graph", tac_graph_get_info(
                                bad, &(tac_graph_info_t){.struct_size = sizeof(tac_graph_info_t)}));
  CHECK_BAD_HANDLE("graph", tac_graph_write_dot(bad, accept_text, NULL));
  CHECK_BAD_HANDLE("graph", tac_queue_launch_graph(queue, bad, NO_WAITS, NULL));
  CHECK_BAD_HANDLE("observer", tac_observer_flush(bad));
}

DEVICE_CASE(handles, releasing_takes_null_but_no_other_kind, 0) {
#define CHECK_RELEASE(kind)             \
  CHECK_OK(tac_##kind##_release(NULL)); \
  CHECK_ERROR(tac_##kind##_release((void *)device), TAC_ERROR_INVALID_HANDLE, #kind)
  CHECK_RELEASE(program);
  CHECK_RELEASE(kernel);
  CHECK_RELEASE(queue);
  CHECK_RELEASE(event);
  CHECK_RELEASE(graph);
  CHECK_RELEASE(observer);
  CHECK_OK(tac_memory_free(NULL));
}

DEVICE_CASE(handles, null_results, 0) {
  spare_t *out = make_spare(device);
  tac_queue_t *queue = make_queue(device, 0);
  tac_program_t *program = suite_program(device);
  tac_kernel_t *kernel = out->launch.kernel;
  tac_graph_t *graph = make_graph(device);
  tac_event_t *tag = enqueue_tag(queue, NO_WAITS);
  CHECK_NULL_REFUSED(tac_device_list(NULL, 0, NULL, NULL));
  CHECK_NULL_REFUSED(tac_device_list(NULL, 1, NULL, &out->word));
  CHECK_NULL_REFUSED(
      tac_device_list_unavailable(NULL, 1, sizeof(tac_unavailable_t), NULL, &out->word));
  CHECK_NULL_REFUSED(tac_device_get_best(NULL, NULL));
  CHECK_NULL_REFUSED(tac_device_get_info(device, NULL));
  CHECK_NULL_REFUSED(tac_device_get_free_memory(device, NULL));
  CHECK_NULL_REFUSED(tac_device_can_access_peer(device, device, NULL));
  CHECK_NULL_REFUSED(tac_device_get_clock(device, NULL));
  CHECK_NULL_REFUSED(tac_device_marker(device, NULL));
  CHECK_NULL_REFUSED(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 4, 0, NULL));
  CHECK_NULL_REFUSED(tac_memory_get_info(out, NULL));
  CHECK_NULL_REFUSED(tac_program_build(device, &out->desc, NULL));
  CHECK_NULL_REFUSED(tac_program_get_info(program, NULL));
  CHECK_NULL_REFUSED(tac_program_get_binary(program, NULL, &out->bytes));
  CHECK_NULL_REFUSED(tac_program_get_binary(program, &out->image, NULL));
  CHECK_NULL_REFUSED(tac_kernel_create(program, "store", NULL));
  CHECK_NULL_REFUSED(tac_kernel_get_info(kernel, NULL));
  CHECK_NULL_REFUSED(tac_kernel_suggest_local_size(kernel, 1, &out->wide, NULL));
  CHECK_NULL_REFUSED(tac_queue_create(device, NULL, NULL));
  CHECK_NULL_REFUSED(tac_queue_get_info(queue, NULL));
  CHECK_NULL_REFUSED(tac_queue_is_idle(queue, NULL));
  CHECK_NULL_REFUSED(tac_queue_tag(queue, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_event_create(NULL));
  CHECK_NULL_REFUSED(tac_event_get_times(tag, NULL));
  CHECK_NULL_REFUSED(tac_event_get_submit_time(tag, NULL));
  CHECK_NULL_REFUSED(tac_graph_create(device, NULL));
  CHECK_NULL_REFUSED(tac_graph_add_tag(graph, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_graph_get_info(graph, NULL));
  CHECK_NULL_REFUSED(tac_observer_create(ignore_record, NULL, NULL));
}

DEVICE_CASE(handles, null_inputs, 0) {
  spare_t *out = make_spare(device);
  tac_queue_t *queue = make_queue(device, 0);
  tac_graph_t *graph = make_graph(device);
  tac_observer_t *observer = NULL;
  CHECK_NULL_REFUSED(tac_program_build(device, NULL, &out->program));
  out->desc.image = NULL;
  CHECK_NULL_REFUSED(tac_program_build(device, &out->desc, &out->program));
  CHECK_NULL_REFUSED(tac_program_link(1, NULL, NULL, &out->program));
  CHECK_NULL_REFUSED(tac_kernel_create(suite_program(device), NULL, &out->kernel));
  CHECK_NULL_REFUSED(tac_kernel_suggest_local_size(out->launch.kernel, 1, NULL, &out->word));
  CHECK_NULL_REFUSED(tac_queue_launch(queue, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_launch(queue, &out->launch, 1, NULL, NULL));
  CHECK_NULL_REFUSED(tac_queue_copy(queue, NULL, out, 4, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_copy(queue, out, NULL, 4, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_copy_strided(queue, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_fill(queue, NULL, out, 4, 4, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_fill(queue, out, NULL, 4, 4, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_fill_strided(queue, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_prefetch(queue, NULL, 4, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_queue_host_function(queue, NULL, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_event_wait(1, NULL, 0));
  CHECK_NULL_REFUSED(tac_event_on_complete(make_host_event(), NULL, NULL));
  CHECK_NULL_REFUSED(tac_graph_add_launch(graph, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_graph_add_copy(graph, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_graph_add_fill(graph, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_graph_add_host_function(graph, NULL, NULL, NO_WAITS, NULL));
  CHECK_NULL_REFUSED(tac_graph_write_dot(graph, NULL, NULL));
  CHECK_NULL_REFUSED(tac_observer_create(NULL, NULL, &observer));
  CHECK(queue_is_idle(queue));
  CHECK_EQ(graph_info(graph).node_count, 0);
}

// What is short is set by the first release, since these structs have grown.
#define FIRST_SIZE(type)                                           \
  _Generic((type){0}, tac_device_info_t                            \
           : offsetof(tac_device_info_t, slice_count), tac_times_t \
           : offsetof(tac_times_t, kind), default                  \
           : sizeof(type))

// Makes the call with `sized` as `value`, which is valid but for a size of 0 or one byte too few.
#define CHECK_SHORT_REFUSED(type, value, call)                                     \
  for (uint32_t size = 0; size < FIRST_SIZE(type); size += FIRST_SIZE(type) - 1) { \
    type sized = value;                                                            \
    sized.struct_size = size;                                                      \
    CHECK_ERROR(call, TAC_ERROR_INVALID_ARGUMENT, "struct_size");                  \
  }

DEVICE_CASE(structs, short_inputs_are_refused, 0) {
  spare_t *out = make_spare(device);
  tac_queue_t *queue = make_queue(device, 0);
  CHECK_SHORT_REFUSED(tac_queue_desc_t, {0}, tac_queue_create(device, &sized, &out->queue));
  CHECK_SHORT_REFUSED(tac_program_desc_t, out->desc,
                      tac_program_build(device, &sized, &out->program));
  CHECK_SHORT_REFUSED(tac_launch_t, out->launch, tac_queue_launch(queue, &sized, NO_WAITS, NULL));
  CHECK_SHORT_REFUSED(tac_copy_t, out->copy, tac_queue_copy_strided(queue, &sized, NO_WAITS, NULL));
  CHECK_SHORT_REFUSED(tac_fill_t, out->fill, tac_queue_fill_strided(queue, &sized, NO_WAITS, NULL));
}

DEVICE_CASE(structs, short_results_are_refused, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_event_t *tag = enqueue_tag(queue, NO_WAITS);
  REQUIRE_OK(wait_for(tag));
  CHECK_SHORT_REFUSED(tac_device_info_t, {0}, tac_device_get_info(device, &sized));
  CHECK_SHORT_REFUSED(tac_clock_info_t, {0}, tac_device_get_clock(device, &sized));
  CHECK_SHORT_REFUSED(tac_memory_info_t, {0}, tac_memory_get_info(queue, &sized));
  CHECK_SHORT_REFUSED(tac_program_info_t, {0}, tac_program_get_info(suite_program(device), &sized));
  CHECK_SHORT_REFUSED(tac_kernel_info_t, {0},
                      tac_kernel_get_info(suite_kernel(device, "empty"), &sized));
  CHECK_SHORT_REFUSED(tac_queue_info_t, {0}, tac_queue_get_info(queue, &sized));
  CHECK_SHORT_REFUSED(tac_times_t, {0}, tac_event_get_times(tag, &sized));
  CHECK_SHORT_REFUSED(tac_graph_info_t, {0}, tac_graph_get_info(make_graph(device), &sized));
}

DEVICE_CASE(structs, unknown_input_fields_must_be_zero, 0) {
  struct {
    tac_launch_t known;
    uint64_t future;
  } newer = {make_spare(device)->launch, 0};
  tac_queue_t *queue = make_queue(device, 0);
  newer.known.struct_size = sizeof newer;
  CHECK_OK(tac_queue_launch(queue, &newer.known, NO_WAITS, NULL));
  newer.future = 1;
  CHECK_ERROR(tac_queue_launch(queue, &newer.known, NO_WAITS, NULL), TAC_ERROR_UNSUPPORTED, "");
}

DEVICE_CASE(structs, reserved_input_fields_must_be_zero, 0) {
  spare_t *spare = make_spare(device);
  tac_queue_t *queue = make_queue(device, 0);
  spare->copy.reserved = spare->fill.reserved = spare->desc.reserved = 1;
  CHECK_ERROR(tac_queue_copy_strided(queue, &spare->copy, NO_WAITS, NULL), TAC_ERROR_UNSUPPORTED,
              "field");
  CHECK_ERROR(tac_queue_fill_strided(queue, &spare->fill, NO_WAITS, NULL), TAC_ERROR_UNSUPPORTED,
              "field");
  CHECK_ERROR(tac_program_build(device, &spare->desc, &spare->program), TAC_ERROR_UNSUPPORTED,
              "field");
}

DEVICE_CASE(structs, unknown_result_fields_are_zeroed, 0) {
  struct {
    tac_device_info_t known;
    uint64_t future;
    uint64_t beyond;
  } newer = {.future = 1, .beyond = 2};
  newer.known.struct_size = sizeof newer - sizeof newer.beyond;
  REQUIRE_OK(tac_device_get_info(device, &newer.known));
  CHECK_STR_EQ(newer.known.id, device_info(device).id);
  CHECK_EQ(newer.future, 0);
  CHECK_EQ(newer.beyond, 2);
}
