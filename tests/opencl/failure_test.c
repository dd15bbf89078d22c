// Commands that the driver refuses, or that end abnormally.
#include "fixture.h"

static void check_works(const fixture_t *fixture) {
  REQUIRE_OK(fixture_update(fixture, fixture->queue, 0, 7, NULL, NULL));
  CHECK_EQ(fixture_read(fixture, fixture->word), 7);
}

static void check_fails_alone(void) {
  const fixture_t *fixture = fixture_open();
  tac_queue_t *other = NULL;
  tac_event_t *dependent = NULL;
  tac_event_t *later = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, NULL, &other));
  layer.ends_abnormally = CL_COMMAND_NDRANGE_KERNEL;
  tac_event_t *failing = fixture_spin(fixture, fixture->queue);
  REQUIRE_OK(tac_queue_marker(other, 1, &failing, &dependent));
  REQUIRE_OK(tac_queue_fill(fixture->queue, fixture->word, "a", 1, 4, 0, NULL, &later));

  CHECK_EQ(fixture_take_result(later), TAC_OK);  // From which the loader learns of the other's end.
  CHECK_EQ(tac_event_query(failing), TAC_ERROR_DRIVER);
  CHECK_STR_CONTAINS(tac_error_message(), "CL_OUT_OF_RESOURCES");
  CHECK_EQ(tac_error_native_code(), CL_OUT_OF_RESOURCES);
  CHECK_EQ(fixture_take_result(dependent), TAC_ERROR_CANCELLED);
  CHECK_EQ(tac_queue_finish(fixture->queue), TAC_ERROR_DRIVER);
  REQUIRE_OK(tac_event_release(failing));
  CHECK_EQ(fixture_take_result(fixture_spin(fixture, other)), TAC_ERROR_DRIVER);
  layer.ends_abnormally = 0;
  check_works(fixture);
  REQUIRE_OK(tac_queue_release(other));
}

TEST_CASE(failure, of_one_command_leaves_a_cpu_working) {
  check_fails_alone();
}

TEST_CASE(failure, of_one_command_leaves_a_gpu_working) {
  layer.as_gpu = true;
  check_fails_alone();
}

TEST_CASE(failure, that_the_loader_has_not_seen_yet_keeps_a_command_from_running) {
  const fixture_t *fixture = fixture_open();
  tac_queue_t *other = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, NULL, &other));
  layer.ends_abnormally = CL_COMMAND_NDRANGE_KERNEL;
  for (int round = 0; round < 10; round++) {  // Tactus's own thread may see it first.
    tac_event_t *failing = NULL;
    tac_event_t *dependent = NULL;
    cl_event native = NULL;
    REQUIRE_OK(fixture_update(fixture, other, 0, 1, NULL, &failing));
    REQUIRE_OK(tac_event_get_native(failing, (void **)&native));
    clWaitForEvents(1, &native);
    REQUIRE_OK(tac_queue_fill(fixture->queue, fixture->word, "a", 1, 4, 1, &failing, &dependent));
    CHECK_EQ(fixture_take_result(dependent), TAC_ERROR_CANCELLED);
    CHECK_EQ(tac_queue_finish(fixture->queue), TAC_ERROR_CANCELLED);
    CHECK_EQ(fixture_read(fixture, fixture->word), 1);
    REQUIRE_OK(tac_event_release(failing));
  }
  REQUIRE_OK(tac_queue_release(other));
}

TEST_CASE(failure, of_the_first_piece_fails_a_fill_and_of_a_later_one_waits_for_it) {
  const fixture_t *fixture = fixture_open();
  void *memory = NULL;
  tac_queue_t *queue = NULL;
  tac_event_t *event = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, NULL, &queue));
  REQUIRE_OK(tac_memory_allocate(fixture->device, TAC_MEMORY_DEVICE, 300, 0, &memory));
  layer.ends_abnormally = CL_COMMAND_SVM_MEMFILL;  // Its last pieces are copies.
  REQUIRE_OK(tac_queue_fill(queue, memory, "abc", 3, 300, 0, NULL, &event));
  CHECK_EQ(fixture_take_result(event), TAC_ERROR_DRIVER);
  layer.ends_abnormally = 0;

  long finishes = layer.finishes;
  layer.copy_error = CL_OUT_OF_HOST_MEMORY;
  CHECK_EQ(tac_queue_fill(queue, memory, "abc", 3, 300, 0, NULL, NULL),
           TAC_ERROR_OUT_OF_HOST_MEMORY);
  CHECK_EQ(layer.finishes, finishes + 1);  // The caller may free the memory now.
  REQUIRE_OK(tac_memory_free(memory));
  REQUIRE_OK(tac_queue_release(queue));
}

TEST_CASE(failure, of_a_command_without_an_event_is_reported_by_finish) {
  const fixture_t *fixture = fixture_open();
  tac_queue_t *queue = NULL;
  void *native = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, NULL, &queue));
  REQUIRE_OK(tac_queue_get_native(queue, &native));
  layer.ends_abnormally = CL_COMMAND_NDRANGE_KERNEL;
  REQUIRE_OK(fixture_update(fixture, queue, 0, 1, NULL, NULL));
  REQUIRE_EQ(clFinish(native), CL_SUCCESS);  // From now on PoCL says nothing of it.
  REQUIRE_OK(tac_queue_fill(queue, fixture->word, "a", 1, 4, 0, NULL, NULL));
  layer.ends_abnormally = 0;
  CHECK_EQ(tac_queue_finish(queue), TAC_ERROR_DRIVER);
  CHECK_STR_CONTAINS(tac_error_message(), "an earlier OpenCL command");
  CHECK_EQ(tac_queue_finish(queue), TAC_OK);
  check_works(fixture);
  REQUIRE_OK(tac_queue_release(queue));
}

TEST_CASE(failure, that_kills_the_context_loses_the_device) {
  layer.as_gpu = true;
  const fixture_t *fixture = fixture_open();
  void *native = NULL;
  REQUIRE_OK(tac_queue_get_native(fixture->queue, &native));
  cl_event gate = fixture_block(fixture, native);
  tac_event_t *event = fixture_spin(fixture, fixture->queue);
  layer.context_is_dead = true;
  layer.ends_abnormally = CL_COMMAND_NDRANGE_KERNEL;
  fixture_unblock(gate, CL_COMPLETE);
  CHECK_EQ(tac_event_wait(1, &event, FIXTURE_PATIENCE_NS), TAC_ERROR_DEVICE_LOST);
  CHECK_STR_CONTAINS(tac_error_message(), "CL_OUT_OF_RESOURCES");
  CHECK_EQ(fixture_update(fixture, fixture->queue, 0, 0, NULL, NULL), TAC_ERROR_DEVICE_LOST);
  REQUIRE_OK(tac_event_release(event));
}

TEST_CASE(failure, of_an_enqueue_shows_a_dead_context_too) {
  layer.as_gpu = true;
  const fixture_t *fixture = fixture_open();
  check_works(fixture);
  layer.context_is_dead = true;
  CHECK_EQ(fixture_update(fixture, fixture->queue, 0, 0, NULL, NULL), TAC_ERROR_DEVICE_LOST);
  CHECK_STR_CONTAINS(tac_error_message(), "CL_INVALID_COMMAND_QUEUE");
}

TEST_CASE(failure, of_a_launch_names_the_kernel_and_the_cause) {
  static const struct {
    cl_int error;
    tac_status_t status;
    const char *cause;
  } refusals[] = {
      {CL_INVALID_GLOBAL_WORK_SIZE, TAC_ERROR_INVALID_LAUNCH, "the global size is more"},
      {CL_INVALID_GLOBAL_OFFSET, TAC_ERROR_INVALID_LAUNCH, "global offset"},
      {CL_INVALID_WORK_GROUP_SIZE, TAC_ERROR_INVALID_LAUNCH, "too large for the kernel"},
      {CL_INVALID_WORK_ITEM_SIZE, TAC_ERROR_INVALID_LAUNCH, "too large in one dimension"},
      {CL_OUT_OF_RESOURCES, TAC_ERROR_DRIVER, "registers"},
  };
  layer.as_gpu = true;
  const fixture_t *fixture = fixture_open();
  for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
    layer.launch_error = refusals[i].error;
    CHECK_EQ(fixture_update(fixture, fixture->queue, 0, 0, NULL, NULL), refusals[i].status);
    CHECK_STR_CONTAINS(tac_error_message(), "update cannot run 1 x 1 x 1");
    CHECK_STR_CONTAINS(tac_error_message(), refusals[i].cause);
  }
  layer.launch_error = CL_SUCCESS;
  check_works(fixture);
}
