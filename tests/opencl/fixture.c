#include "fixture.h"

#include <string.h>

const char fixture_source[] =
    "kernel void update(global uint *x, uint a, uint b) { *x = *x * a + b; }\n"
    "kernel void spin(global uint *x) {\n"
    "  uint v = *x;\n"
    "  for (int i = 0; i < 3000000; i++) v = v * 1664525 + (v >> 7);\n"
    "  *x = v;\n"
    "}\n"
    "kernel void nulls(global uint *x, global uint *a, global uint *b) { *x = !a + 2 * !b; }\n"
    "typedef struct { ulong address; } holder;\n"
    "kernel void follow(holder h, uint v) { *(global uint *)h.address = v; }\n";

void fixture_require_ok(const char *file, int line, const char *call, tac_status_t status) {
  if (status == TAC_OK) return;
  test_fail(file, line, "%s gave %s: %s", call, tac_status_name(status), tac_error_message());
  test_end();
}

tac_device_t *fixture_device(tac_device_info_t *out_info) {
  static bool claimed;
  if (claimed) {
    FAIL_CHECK("each case needs a process of its own: use ctest, or --gtest_filter");
    test_end();
  }
  claimed = true;
  tac_device_t *device = NULL;
  REQUIRE_OK(tac_device_get_best("opencl:*", &device));
  *out_info = (tac_device_info_t){.struct_size = sizeof *out_info};
  REQUIRE_OK(tac_device_get_info(device, out_info));
  return device;
}

const char *fixture_unavailable_reason(void) {
  enum { CAPACITY = 16 };
  tac_unavailable_t items[CAPACITY];
  uint32_t count = 0;
  REQUIRE_OK(tac_device_list_unavailable("opencl:*", CAPACITY, sizeof *items, items, &count));
  for (uint32_t i = 0; i < count && i < CAPACITY; i++) {
    if (strcmp(items[i].backend, "opencl") == 0) return items[i].reason;
  }
  return "";
}

tac_status_t fixture_build(tac_device_t *device, const char *source, uint32_t flags,
                           tac_program_t **out_program) {
  const tac_program_desc_t desc = {.struct_size = sizeof desc,
                                   .flags = flags,
                                   .image = source,
                                   .image_bytes = strlen(source),
                                   .format = TAC_IMAGE_OPENCL_C};
  return tac_program_build(device, &desc, out_program);
}

const fixture_t *fixture_open(void) {
  static fixture_t fixture;
  const tac_queue_desc_t desc = {.struct_size = sizeof desc, .flags = TAC_QUEUE_PROFILING};
  fixture.device = fixture_device(&fixture.info);
  tac_native_device_t native = {.struct_size = sizeof native};
  REQUIRE_OK(tac_device_get_native(fixture.device, &native));
  fixture.id = native.device;
  fixture.context = native.context;
  REQUIRE_OK(tac_queue_create(fixture.device, &desc, &fixture.queue));
  REQUIRE_OK(fixture_build(fixture.device, fixture_source, 0, &fixture.program));
  REQUIRE_OK(tac_kernel_create(fixture.program, "update", &fixture.update));
  REQUIRE_OK(tac_kernel_create(fixture.program, "spin", &fixture.spin));
  REQUIRE_OK(tac_kernel_create(fixture.program, "nulls", &fixture.nulls));
  REQUIRE_OK(tac_kernel_create(fixture.program, "follow", &fixture.follow));
  REQUIRE_OK(tac_memory_allocate(fixture.device, TAC_MEMORY_DEVICE, sizeof *fixture.word, 0,
                                 (void **)&fixture.word));
  return &fixture;
}

const fixture_t *fixture_shared(void) {
  static const fixture_t *fixture;
  if (!fixture) fixture = fixture_open();
  return fixture;
}

cl_command_queue fixture_native_queue(const fixture_t *fixture,
                                      cl_command_queue_properties properties) {
  cl_command_queue queue = clCreateCommandQueue(fixture->context, fixture->id, properties, NULL);
  REQUIRE(queue != NULL);
  return queue;
}

cl_event fixture_block(const fixture_t *fixture, cl_command_queue queue) {
  cl_event gate = clCreateUserEvent(fixture->context, NULL);
  REQUIRE_EQ(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL), CL_SUCCESS);
  return gate;
}

void fixture_unblock(cl_event gate, cl_int status) {
  CHECK_EQ(clSetUserEventStatus(gate, status), CL_SUCCESS);
  CHECK_EQ(clReleaseEvent(gate), CL_SUCCESS);
}

tac_status_t fixture_update(const fixture_t *fixture, tac_queue_t *queue, uint32_t a, uint32_t b,
                            tac_event_t *wait, tac_event_t **out_event) {
  const tac_arg_t args[] = {tac_kernels_pointer(fixture->word), TAC_KERNELS_VALUE(uint32_t, a),
                            TAC_KERNELS_VALUE(uint32_t, b)};
  const tac_launch_t launch = tac_kernels_launch(fixture->update, 1, args, 3);
  return tac_queue_launch(queue, &launch, wait != NULL, &wait, out_event);
}

tac_event_t *fixture_spin(const fixture_t *fixture, tac_queue_t *queue) {
  const tac_arg_t arg = tac_kernels_pointer(fixture->word);
  const tac_launch_t launch = tac_kernels_launch(fixture->spin, 1, &arg, 1);
  tac_event_t *event = NULL;
  REQUIRE_OK(tac_queue_launch(queue, &launch, 0, NULL, &event));
  return event;
}

uint32_t fixture_pass_nulls(const fixture_t *fixture, uint32_t which) {
  const tac_arg_t args[] = {tac_kernels_pointer(fixture->word),
                            tac_kernels_pointer(which & 1 ? NULL : fixture->word),
                            tac_kernels_pointer(which & 2 ? NULL : fixture->word)};
  const tac_launch_t launch = tac_kernels_launch(fixture->nulls, 1, args, 3);
  REQUIRE_OK(tac_queue_launch(fixture->queue, &launch, 0, NULL, NULL));
  return fixture_read(fixture, fixture->word);
}

uint32_t fixture_read(const fixture_t *fixture, const uint32_t *word) {
  uint32_t value = 0;
  REQUIRE_OK(tac_queue_copy(fixture->queue, &value, word, sizeof value, 0, NULL, NULL));
  REQUIRE_OK(tac_queue_finish(fixture->queue));
  return value;
}

tac_status_t fixture_take_result(tac_event_t *event) {
  tac_status_t status = tac_event_wait(1, &event, FIXTURE_PATIENCE_NS);
  REQUIRE_OK(tac_event_release(event));
  return status;
}

tac_times_t fixture_take_times(tac_event_t *event) {
  tac_times_t times = {.struct_size = sizeof times};
  REQUIRE_OK(tac_event_wait(1, &event, FIXTURE_PATIENCE_NS));
  REQUIRE_OK(tac_event_get_times(event, &times));
  REQUIRE_OK(tac_event_release(event));
  return times;
}
