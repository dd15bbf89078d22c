// A driver that is broken costs only its own backend, and the reason is kept.
#include <stdlib.h>

#include "rig.h"

static void check_unavailable(const char *part_of_reason) {
  uint32_t count = 1;
  OK(tac_device_list(rig_selector(), 0, NULL, &count));
  CHECK_EQ(count, 0);
  CHECK_STR_CONTAINS(rig_unavailable_reason(), part_of_reason);

  tac_device_t *host;
  tac_queue_t *queue;
  uint32_t words[] = {42, 0};
  OK(tac_device_get_best("host:*", &host));
  OK(tac_queue_create(host, NULL, &queue));
  OK(tac_queue_copy(queue, &words[1], &words[0], 4, 0, NULL, NULL));
  OK(tac_queue_finish(queue));
  OK(tac_queue_release(queue));
  CHECK_EQ(words[1], 42);
}

SIM_CASE(loading, a_driver_that_fails_to_start) {
  sim_fault_arm(rig_function("cuInit", "zeInit"), 0, SIM_FAULT_FOREVER, SIM_FAULT_DEFAULT);
  check_unavailable(rig_backend_is("hip") ? "hip" : rig_function("cuInit", "zeInit"));
}

SIM_CASE_ON("cuda", loading, a_driver_that_is_too_old) {
  setenv("TACTUS_SIM_CUDA_VERSION", "11080", 1);
  check_unavailable("is for CUDA 11.8, and Tactus needs 12.0");
}

SIM_CASE_ON("cuda", loading, the_oldest_driver_that_serves) {
  setenv("TACTUS_SIM_CUDA_VERSION", "12000", 1);
  CHECK(rig_unavailable_reason() == NULL);
}

SIM_CASE_ON("cuda", loading, a_device_that_fails_to_open_keeps_nothing_and_opens_later) {
  tac_device_t *device;
  tac_queue_t *queue;
  OK(tac_device_get_best(rig_selector(), &device));
  sim_fault_arm("cuMemHostAlloc", 0, 1, SIM_FAULT_DEFAULT);
  CHECK_EQ(tac_queue_create(device, NULL, &queue), TAC_ERROR_DRIVER);
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_ANY), 0);
  OK(tac_queue_create(device, NULL, &queue));
}

// CTest runs this one by itself, with a folder of broken libraries first on the library path.
SIM_CASE(broken_library, is_named_in_the_reason) {
  const char *part_of_reason = getenv("TACTUS_TEST_REASON");
  REQUIRE(part_of_reason != NULL);
  check_unavailable(part_of_reason);
}
