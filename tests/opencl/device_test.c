// What is listed, and what a device claims.
#include <stdlib.h>

#include "fixture.h"

TEST_CASE(device, no_platform_is_a_reason) {
  setenv("OCL_ICD_VENDORS", "libno-such-runtime.so", 1);
  CHECK_STR_CONTAINS(fixture_unavailable_reason(), "no OpenCL platform");
  uint32_t count = 0;
  REQUIRE_OK(tac_device_list("host:*", 0, NULL, &count));
  CHECK_EQ(count, 1);
}

TEST_CASE(device, without_pointers_is_unavailable) {
  layer.hidden_svm = ~(cl_device_svm_capabilities)0;
  CHECK_STR_CONTAINS(fixture_unavailable_reason(), "neither USM");
}

TEST_CASE(device, of_opencl_1_2_is_not_asked_for_svm) {
  layer.device_version = "OpenCL 1.2 old";
  CHECK_STR_CONTAINS(fixture_unavailable_reason(), "neither USM");
}

TEST_CASE(device, with_coarse_svm_has_only_device_memory) {
  layer.hidden_svm = ~(cl_device_svm_capabilities)CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  tac_device_info_t info;
  tac_device_t *device = fixture_device(&info);
  CHECK_EQ(info.capabilities & (TAC_CAP_HOST_MEMORY | TAC_CAP_SHARED_MEMORY |
                                TAC_CAP_SYSTEM_MEMORY | TAC_CAP_CONCURRENT_HOST_ACCESS),
           0);
  void *memory = NULL;
  CHECK_EQ(tac_memory_allocate(device, TAC_MEMORY_HOST, 64, 0, &memory), TAC_ERROR_UNSUPPORTED);
  CHECK_EQ(tac_memory_allocate(device, TAC_MEMORY_SHARED, 64, 0, &memory), TAC_ERROR_UNSUPPORTED);
  REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_DEVICE, 64, 0, &memory));
  REQUIRE_OK(tac_memory_free(memory));
}

TEST_CASE(device, atomics_are_those_of_the_driver) {
  layer.atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                  CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
  tac_device_info_t info;
  fixture_device(&info);
  CHECK_EQ(info.atomic_orders,
           TAC_ORDER_RELAXED | TAC_ORDER_ACQUIRE | TAC_ORDER_RELEASE | TAC_ORDER_ACQ_REL);
  CHECK_EQ(info.atomic_scopes, TAC_SCOPE_WORK_ITEM | TAC_SCOPE_SUB_GROUP | TAC_SCOPE_WORK_GROUP);
}

TEST_CASE(device, atomics_of_opencl_2_follow_from_its_version) {
  layer.device_version = "OpenCL 2.0 ";
  layer.atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED;  // A query that such a device does not have.
  layer.hidden_svm = CL_DEVICE_SVM_ATOMICS;
  tac_device_info_t info;
  fixture_device(&info);
  CHECK(info.atomic_orders & TAC_ORDER_SEQ_CST);
  CHECK_EQ(info.atomic_scopes & (TAC_SCOPE_DEVICE | TAC_SCOPE_SYSTEM), TAC_SCOPE_DEVICE);
  CHECK_EQ(info.capabilities & TAC_CAP_CONCURRENT_HOST_ACCESS, 0);
}
