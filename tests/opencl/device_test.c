// What is listed, and what a device claims.
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <tactus/adapter.h>

#include "fixture.h"

TEST_CASE(device, no_platform_is_a_reason) {
  setenv("OCL_ICD_VENDORS", "libno-such-runtime.so", 1);
  CHECK_STR_CONTAINS(fixture_unavailable_reason(), "no OpenCL platform");
  uint32_t count = 0;
  REQUIRE_OK(tac_device_list("host:*", 0, NULL, &count));
  CHECK_EQ(count, 1);
}

TEST_CASE(device, listing_leaves_the_environment_whole_for_children) {
  setenv("OCL_ICD_FILENAMES", "libfirst.so:libsecond.so:libthird.so", 1);
  tac_device_info_t info;
  fixture_device(&info);
  CHECK_STR_EQ(getenv("OCL_ICD_FILENAMES"), "libfirst.so:libsecond.so:libthird.so");
}

TEST_CASE(device, without_pointers_is_unavailable) {
  layer.hidden_svm = ~(cl_device_svm_capabilities)0;
  CHECK_STR_CONTAINS(fixture_unavailable_reason(), "neither USM");
}

TEST_CASE(device, of_opencl_1_2_is_not_asked_for_svm) {
  LAYER_ANSWER(CL_DEVICE_VERSION, char, "OpenCL 1.2 old");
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
  LAYER_ANSWER(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_bitfield,
               CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                   CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP);
  tac_device_info_t info;
  fixture_device(&info);
  CHECK_EQ(info.atomic_orders,
           TAC_ORDER_RELAXED | TAC_ORDER_ACQUIRE | TAC_ORDER_RELEASE | TAC_ORDER_ACQ_REL);
  CHECK_EQ(info.atomic_scopes, TAC_SCOPE_WORK_ITEM | TAC_SCOPE_SUB_GROUP | TAC_SCOPE_WORK_GROUP);
}

TEST_CASE(device, atomics_of_opencl_2_follow_from_its_version) {
  LAYER_ANSWER(CL_DEVICE_VERSION, char, "OpenCL 2.0 ");
  // A query that such a device does not have.
  LAYER_ANSWER(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_bitfield, CL_DEVICE_ATOMIC_ORDER_RELAXED);
  layer.hidden_svm = CL_DEVICE_SVM_ATOMICS;
  tac_device_info_t info;
  fixture_device(&info);
  CHECK(info.atomic_orders & TAC_ORDER_SEQ_CST);
  CHECK_EQ(info.atomic_scopes & (TAC_SCOPE_DEVICE | TAC_SCOPE_SYSTEM), TAC_SCOPE_DEVICE);
  CHECK_EQ(info.capabilities & TAC_CAP_CONCURRENT_HOST_ACCESS, 0);
}

static void pose_as_intel_gpu(void) {
  layer.as_gpu = layer.lists_usm_functions = true;
  LAYER_ANSWER(CL_DEVICE_EXTENSIONS, char,
               "cl_intel_device_attribute_query cl_intel_required_subgroup_size "
               "cl_intel_unified_shared_memory");
  LAYER_ANSWER(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, cl_bitfield,
               CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL);
  LAYER_ANSWER(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield,
               CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL);
}

TEST_CASE(device, of_intel_tells_how_its_units_are_arranged) {
  pose_as_intel_gpu();
  LAYER_ANSWER(CL_DEVICE_NUM_SLICES_INTEL, cl_uint, 2);
  LAYER_ANSWER(CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL, cl_uint, 4);
  LAYER_ANSWER(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, cl_uint, 16);
  LAYER_ANSWER(CL_DEVICE_NUM_THREADS_PER_EU_INTEL, cl_uint, 7);
  LAYER_ANSWER(CL_DEVICE_SUB_GROUP_SIZES_INTEL, size_t, 9, 8, 7, 6, 5, 4, 3, 2, 1);
  LAYER_ANSWER(CL_DEVICE_SINGLE_FP_CONFIG, cl_bitfield, CL_FP_FMA);
  LAYER_ANSWER(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, 2048);
  tac_device_info_t info;
  fixture_device(&info);
  CHECK_EQ(info.slice_count, 2);
  CHECK_EQ(info.subslices_per_slice, 4);
  CHECK_EQ(info.units_per_subslice, 16);
  CHECK_EQ(info.threads_per_unit, 7);
  for (uint32_t i = 0; i < 5; i++) CHECK_EQ(info.sub_group_sizes[i], i < 4 ? 1U << i : 0);
  CHECK_EQ(info.capabilities & TAC_CAP_ROUNDED_DIVIDE, 0);
  CHECK_EQ(info.max_arg_bytes, 2048);
}

TEST_CASE(device, rounds_divisions_if_its_driver_says_so) {
  LAYER_ANSWER(CL_DEVICE_SINGLE_FP_CONFIG, cl_bitfield, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
  tac_device_info_t info;
  fixture_device(&info);
  CHECK(info.capabilities & TAC_CAP_ROUNDED_DIVIDE);
}

static void ignore(const char *format, ...) {
  (void)format;
}

// The API does not show this flag, so the adapter is asked as the loader would.
static bool shares_by_page(void) {
  static const tac_adapter_loader_t loader = {
      .struct_size = sizeof loader, .log = ignore, .abi_version = TAC_ADAPTER_ABI_VERSION};
  void *library = dlopen(ADAPTER_PATH, RTLD_NOW);
  REQUIRE(library != NULL);
  __typeof__(&tac_adapter_handshake) handshake = dlsym(library, "tac_adapter_handshake");
  const tac_adapter_device_desc_t *const *devices = NULL;
  uint32_t count = 0;
  REQUIRE_EQ(handshake(&loader)->enumerate(&devices, &count), TAC_OK);
  REQUIRE(devices[0]->info->capabilities & TAC_CAP_SHARED_MEMORY);
  return devices[0]->flags & TAC_ADAPTER_SHARED_BY_PAGE;
}

TEST_CASE(device, with_fine_svm_lets_shared_memory_be_carved_up) {
  CHECK(shares_by_page());
}

TEST_CASE(device, with_usm_in_the_hosts_memory_lets_it_be_carved_up) {
  pose_as_intel_gpu();
  CHECK(shares_by_page());
}

TEST_CASE(device, with_usm_that_migrates_whole_does_not) {
  pose_as_intel_gpu();
  LAYER_ANSWER(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, CL_FALSE);
  CHECK(!shares_by_page());
}

TEST_CASE(device, gives_the_host_fine_svm_and_queues_their_priorities) {
  LAYER_ANSWER(CL_DEVICE_EXTENSIONS, char, "cl_khr_priority_hints");
  tac_device_info_t info;
  tac_device_t *device = fixture_device(&info);
  for (int kind = TAC_MEMORY_DEVICE; kind <= TAC_MEMORY_SHARED; kind++) {
    void *memory = NULL;
    // So large that the driver is asked each time.
    REQUIRE_OK(tac_memory_allocate(device, (tac_memory_kind_t)kind, 64 << 20, 0, &memory));
    CHECK_EQ(layer.svm_flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS),
             kind == TAC_MEMORY_DEVICE ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    REQUIRE_OK(tac_memory_free(memory));
  }
  for (int priority = TAC_PRIORITY_LOW; priority <= TAC_PRIORITY_HIGH; priority++) {
    const tac_queue_desc_t desc = {.struct_size = sizeof desc,
                                   .priority = (tac_priority_t)priority};
    tac_queue_t *queue = NULL;
    REQUIRE_OK(tac_queue_create(device, &desc, &queue));
    CHECK_EQ(layer.priority,
             priority == TAC_PRIORITY_LOW ? CL_QUEUE_PRIORITY_LOW_KHR : CL_QUEUE_PRIORITY_HIGH_KHR);
    REQUIRE_OK(tac_queue_release(queue));
  }
}
