// The answers to urDeviceGetInfo. What Tactus does not know is refused, never given as 0.
#include <dlfcn.h>
#include <string.h>

#include "allocation.h"
#include "device.h"
#include "report.h"

// Tactus does not tell these, so they are the least that a full-profile device has.
#define MIN_CONSTANT_ARGS 8
#define MIN_PRINTF_BYTES (1 << 20)

#define SAME_BIT(tactus, ur) _Static_assert((tactus) == (ur), #tactus " differs from " #ur)
SAME_BIT(TAC_ORDER_RELAXED, UR_MEMORY_ORDER_CAPABILITY_FLAG_RELAXED);
SAME_BIT(TAC_ORDER_ACQUIRE, UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQUIRE);
SAME_BIT(TAC_ORDER_RELEASE, UR_MEMORY_ORDER_CAPABILITY_FLAG_RELEASE);
SAME_BIT(TAC_ORDER_ACQ_REL, UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQ_REL);
SAME_BIT(TAC_ORDER_SEQ_CST, UR_MEMORY_ORDER_CAPABILITY_FLAG_SEQ_CST);
SAME_BIT(TAC_SCOPE_WORK_ITEM, UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_ITEM);
SAME_BIT(TAC_SCOPE_SUB_GROUP, UR_MEMORY_SCOPE_CAPABILITY_FLAG_SUB_GROUP);
SAME_BIT(TAC_SCOPE_WORK_GROUP, UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_GROUP);
SAME_BIT(TAC_SCOPE_DEVICE, UR_MEMORY_SCOPE_CAPABILITY_FLAG_DEVICE);
SAME_BIT(TAC_SCOPE_SYSTEM, UR_MEMORY_SCOPE_CAPABILITY_FLAG_SYSTEM);

#define USM_ACCESS \
  (UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS | UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_ACCESS)
#define USM_CONCURRENT_ACCESS                               \
  (UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_CONCURRENT_ACCESS | \
   UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_CONCURRENT_ACCESS)

#define UPDATES                                                       \
  (UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_KERNEL_ARGUMENTS | \
   UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_KERNEL_HANDLE |    \
   UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_LOCAL_WORK_SIZE |  \
   UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_GLOBAL_WORK_SIZE | \
   UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_GLOBAL_WORK_OFFSET)

// For the optional queries, where Tactus gives 0 if the driver does not tell.
static ur_result_t answer_if_known(answer_t answer, uint32_t value) {
  return value ? ANSWER(answer, uint32_t, value) : UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
}

static ur_result_t answer_free_memory(ur_device_handle_t device, answer_t answer) {
  uint64_t bytes = 0;
  tac_status_t status = tac_device_get_free_memory(device->tactus, &bytes);
  if (status == TAC_ERROR_UNSUPPORTED) return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  RETURN_IF_FAILED(from_tactus(status));
  return ANSWER(answer, uint64_t, bytes);
}

static ur_result_t answer_uuid(const tac_device_info_t *info, answer_t answer) {
  static const uint8_t none[sizeof info->uuid];
  if (memcmp(info->uuid, none, sizeof none) == 0) return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  return answer_bytes(answer, info->uuid, sizeof info->uuid);
}

static ur_result_t answer_sub_group_sizes(const tac_device_info_t *info, answer_t answer) {
  size_t count = 0;
  while (count < COUNT_OF(info->sub_group_sizes) && info->sub_group_sizes[count]) count++;
  return answer_bytes(answer, info->sub_group_sizes, count * sizeof(uint32_t));
}

// For memory that the host can reach too.
static ur_device_usm_access_capability_flags_t usm_access(ur_device_handle_t device,
                                                          uint64_t capability) {
  if (!device_has(device, capability)) return 0;
  return USM_ACCESS |
         (device_has(device, TAC_CAP_CONCURRENT_HOST_ACCESS) ? USM_CONCURRENT_ACCESS : 0);
}

// What OpenCL's full profile demands of each type, or more.
static ur_device_fp_capability_flags_t float_config(bool is_double) {
  ur_device_fp_capability_flags_t flags =
      UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST | UR_DEVICE_FP_CAPABILITY_FLAG_INF_NAN;
  if (is_double || backend.has_full_float) {
    flags |= UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO |
             UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF | UR_DEVICE_FP_CAPABILITY_FLAG_DENORM |
             UR_DEVICE_FP_CAPABILITY_FLAG_FMA;
  }
  return flags;
}

static ur_kernel_launch_properties_flags_t launch_capabilities(ur_device_handle_t device) {
  ur_kernel_launch_properties_flags_t flags = 0;
  if (device_has(device, TAC_CAP_COOPERATIVE_LAUNCH))
    flags |= UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE;
  if (backend.has_shared_block) {
    flags |= UR_KERNEL_LAUNCH_PROPERTIES_FLAG_WORK_GROUP_MEMORY;
  }
  return flags;
}

// The SYCL runtime enqueues native commands whatever it is told. But told yes, it also sends host
// tasks that way, and the UR loader then swallows their exceptions. That is only worth it where a
// task needs its device made current.
static bool claims_native_commands(ur_device_handle_t device) {
  if (!device_has(device, TAC_CAP_NATIVE_COMMANDS)) return false;
  return device_has(device, TAC_CAP_CURRENT_DEVICE) || !dlsym(RTLD_DEFAULT, "__sycl_register_lib");
}

static ur_result_t answer_identity(ur_device_handle_t device, ur_device_info_t query,
                                   answer_t answer) {
  const tac_device_info_t *info = &device->info;
  switch (query) {
  case UR_DEVICE_INFO_TYPE:
    return ANSWER(answer, ur_device_type_t, device_type(device));
  case UR_DEVICE_INFO_PLATFORM:
    return ANSWER(answer, ur_platform_handle_t, device->platform);
  case UR_DEVICE_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, 1);
  case UR_DEVICE_INFO_NAME:
    return answer_string(answer, info->name);
  case UR_DEVICE_INFO_VENDOR:
    return answer_string(answer, info->vendor);
  case UR_DEVICE_INFO_VENDOR_ID:
    return ANSWER(answer, uint32_t, info->vendor_id);
  case UR_DEVICE_INFO_DEVICE_ID:
    return answer_if_known(answer, info->device_id);
  case UR_DEVICE_INFO_IP_VERSION:
    return answer_if_known(answer, info->ip_version);
  case UR_DEVICE_INFO_VERSION:
    return answer_string(answer, backend.version_is_architecture && info->architecture[0]
                                     ? info->architecture
                                     : info->device_version);
  case UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION:
    return answer_string(answer, info->device_version);
  case UR_DEVICE_INFO_DRIVER_VERSION:
    return answer_string(answer, info->driver_version);
  case UR_DEVICE_INFO_PROFILE:
    return answer_string(answer, "FULL_PROFILE");
  case UR_DEVICE_INFO_EXTENSIONS:
    return answer_string(answer, device->extensions);
  case UR_DEVICE_INFO_IL_VERSION:
    return answer_string(answer, device_takes(device, TAC_IMAGE_SPIRV) ? "SPIR-V_1.0" : "");
  case UR_DEVICE_INFO_BUILT_IN_KERNELS:
    return answer_string(answer, "");
  case UR_DEVICE_INFO_UUID:
    return answer_uuid(info, answer);
  case UR_DEVICE_INFO_PCI_ADDRESS:
    return info->pci_address[0] ? answer_string(answer, info->pci_address)
                                : UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  default:
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  }
}

static ur_result_t answer_partitioning(ur_device_handle_t device, ur_device_info_t query,
                                       answer_t answer) {
  static const ur_device_partition_property_t by_domain = {
      .type = UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
      .value.affinity_domain = UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA};
  uint32_t children = device_list_children(device, 0, NULL);
  switch (query) {
  case UR_DEVICE_INFO_PARENT_DEVICE:
    return ANSWER(answer, ur_device_handle_t, device->parent);
  case UR_DEVICE_INFO_PARTITION_MAX_SUB_DEVICES:
    return ANSWER(answer, uint32_t, children);
  case UR_DEVICE_INFO_SUPPORTED_PARTITIONS:
    return answer_bytes(answer, &by_domain.type, children ? sizeof by_domain.type : 0);
  case UR_DEVICE_INFO_PARTITION_AFFINITY_DOMAIN:
    return ANSWER(answer, ur_device_affinity_domain_flags_t,
                  children ? UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA |
                                 UR_DEVICE_AFFINITY_DOMAIN_FLAG_NEXT_PARTITIONABLE
                           : 0);
  case UR_DEVICE_INFO_PARTITION_TYPE:
    return answer_bytes(answer, &by_domain, device->parent ? sizeof by_domain : 0);
  case UR_DEVICE_INFO_COMPOSITE_DEVICE:
    return ANSWER(answer, ur_device_handle_t, NULL);
  default:
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  }
}

// How an Intel GPU's execution units are arranged. Libraries size their launches by it.
static ur_result_t answer_topology(ur_device_handle_t device, ur_device_info_t query,
                                   answer_t answer) {
  const tac_device_info_t *info = &device->info;
  switch (query) {
  case UR_DEVICE_INFO_GPU_EU_COUNT:
    return answer_if_known(answer, info->units_per_subslice ? info->compute_units : 0);
  case UR_DEVICE_INFO_GPU_EU_SLICES:
    return answer_if_known(answer, info->slice_count);
  case UR_DEVICE_INFO_GPU_SUBSLICES_PER_SLICE:
    return answer_if_known(answer, info->subslices_per_slice);
  case UR_DEVICE_INFO_GPU_EU_COUNT_PER_SUBSLICE:
    return answer_if_known(answer, info->units_per_subslice);
  case UR_DEVICE_INFO_GPU_HW_THREADS_PER_EU:
    return answer_if_known(answer, info->threads_per_unit);
  case UR_DEVICE_INFO_GPU_EU_SIMD_WIDTH:
    return answer_if_known(answer, info->unit_simd_width);
  default:
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  }
}

static ur_result_t answer_execution(ur_device_handle_t device, ur_device_info_t query,
                                    answer_t answer) {
  const tac_device_info_t *info = &device->info;
  switch (query) {
  case UR_DEVICE_INFO_MAX_COMPUTE_UNITS:
  case UR_DEVICE_INFO_NUM_COMPUTE_UNITS:
    return ANSWER(answer, uint32_t, info->compute_units);
  case UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY:
    return ANSWER(answer, uint32_t, info->clock_mhz);
  case UR_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS:
    return ANSWER(answer, uint32_t, 3);
  case UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES:
    return answer_sizes(answer, info->max_group_extent);
  case UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE:
    return ANSWER(answer, size_t, info->max_group_size);
  case UR_DEVICE_INFO_MAX_WORK_GROUPS_3D:
    return answer_bytes(answer, info->max_group_count, sizeof(size_t[3]));
  case UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL:
    return answer_sub_group_sizes(info, answer);
  case UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS:
    return ANSWER(answer, uint32_t,
                  info->sub_group_sizes[0] ? info->max_group_size / info->sub_group_sizes[0] : 0);
  case UR_DEVICE_INFO_MAX_REGISTERS_PER_WORK_GROUP:
    return answer_if_known(answer, info->max_group_registers);
  case UR_DEVICE_INFO_MAX_PARAMETER_SIZE:
    return ANSWER(answer, size_t, info->max_arg_bytes);
  case UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION:
    return ANSWER(answer, size_t, info->timer_resolution_ns);
  case UR_DEVICE_INFO_EXECUTION_CAPABILITIES:
    return ANSWER(answer, ur_device_exec_capability_flags_t, UR_DEVICE_EXEC_CAPABILITY_FLAG_KERNEL);
  case UR_DEVICE_INFO_QUEUE_PROPERTIES:
  case UR_DEVICE_INFO_QUEUE_ON_HOST_PROPERTIES:
    return ANSWER(answer, ur_queue_flags_t,
                  UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE | UR_QUEUE_FLAG_PROFILING_ENABLE);
  case UR_DEVICE_INFO_MAX_COMPUTE_QUEUE_INDICES:
    return ANSWER(answer, uint32_t, 1);
  case UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES:
    return ANSWER(answer, ur_kernel_launch_properties_flags_t, launch_capabilities(device));
  case UR_DEVICE_INFO_PROGRAM_SET_SPECIALIZATION_CONSTANTS:
    return ANSWER(answer, ur_bool_t, device_has(device, TAC_CAP_SPEC_CONSTANTS));
  case UR_DEVICE_INFO_GLOBAL_VARIABLE_SUPPORT:
    return ANSWER(answer, ur_bool_t, device_has(device, TAC_CAP_PROGRAM_GLOBALS));
  case UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT:
    return ANSWER(answer, ur_bool_t, device_has(device, TAC_CAP_VIRTUAL_MEMORY));
  case UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP:
    return ANSWER(answer, ur_bool_t, claims_native_commands(device));
  case UR_DEVICE_INFO_COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP:  // for a native command's own graph
    return ANSWER(answer, ur_bool_t, device_has(device, TAC_CAP_RECORDED_NATIVE_COMMANDS));
  case UR_DEVICE_INFO_COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP:
    return ANSWER(answer, ur_device_command_buffer_update_capability_flags_t, UPDATES);
  case UR_DEVICE_INFO_USE_NATIVE_ASSERT:
    return ANSWER(answer, ur_bool_t,
                  !device_takes(device, TAC_IMAGE_SPIRV) ||
                      strstr(info->extensions, "cl_intel_devicelib_assert"));
  case UR_DEVICE_INFO_AVAILABLE:
  case UR_DEVICE_INFO_ENDIAN_LITTLE:
  case UR_DEVICE_INFO_COMPILER_AVAILABLE:
  case UR_DEVICE_INFO_LINKER_AVAILABLE:
  case UR_DEVICE_INFO_BUILD_ON_SUBDEVICE:
  case UR_DEVICE_INFO_PREFERRED_INTEROP_USER_SYNC:
  case UR_DEVICE_INFO_MULTI_DEVICE_COMPILE_SUPPORT_EXP:
  case UR_DEVICE_INFO_COMMAND_BUFFER_SUPPORT_EXP:
  case UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP:
  case UR_DEVICE_INFO_ASYNC_USM_ALLOCATIONS_SUPPORT_EXP:
  case UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP:
  case UR_DEVICE_INFO_USM_CONTEXT_MEMCPY_SUPPORT_EXP:
    return ANSWER(answer, ur_bool_t, true);
  default:
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  }
}

static ur_result_t answer_arithmetic(ur_device_handle_t device, ur_device_info_t query,
                                     answer_t answer) {
  const tac_device_info_t *info = &device->info;
  switch (query) {
  case UR_DEVICE_INFO_SINGLE_FP_CONFIG:
    return ANSWER(
        answer, ur_device_fp_capability_flags_t,
        float_config(false) | (device_has(device, TAC_CAP_ROUNDED_DIVIDE)
                                   ? UR_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT
                                   : 0));
  case UR_DEVICE_INFO_HALF_FP_CONFIG:
    return ANSWER(answer, ur_device_fp_capability_flags_t,
                  device_has(device, TAC_CAP_FP16) ? float_config(false) : 0);
  case UR_DEVICE_INFO_DOUBLE_FP_CONFIG:
    return ANSWER(answer, ur_device_fp_capability_flags_t,
                  device_has(device, TAC_CAP_FP64) ? float_config(true) : 0);
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_CHAR:
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_SHORT:
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_INT:
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG:
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_FLOAT:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT:
    return ANSWER(answer, uint32_t, 1);
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_HALF:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF:
    return ANSWER(answer, uint32_t, device_has(device, TAC_CAP_FP16));
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_DOUBLE:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE:
    return ANSWER(answer, uint32_t, device_has(device, TAC_CAP_FP64));
  case UR_DEVICE_INFO_ATOMIC_64:
    return ANSWER(answer, ur_bool_t, device_has(device, TAC_CAP_ATOMIC_INT64));
  case UR_DEVICE_INFO_ATOMIC_MEMORY_ORDER_CAPABILITIES:
    return ANSWER(answer, ur_memory_order_capability_flags_t, info->atomic_orders);
  case UR_DEVICE_INFO_ATOMIC_MEMORY_SCOPE_CAPABILITIES:
    return ANSWER(answer, ur_memory_scope_capability_flags_t, info->atomic_scopes);
  case UR_DEVICE_INFO_ATOMIC_FENCE_ORDER_CAPABILITIES:
    return ANSWER(answer, ur_memory_order_capability_flags_t, info->fence_orders);
  case UR_DEVICE_INFO_ATOMIC_FENCE_SCOPE_CAPABILITIES:
    return ANSWER(answer, ur_memory_scope_capability_flags_t, info->fence_scopes);
  case UR_DEVICE_INFO_BFLOAT16_CONVERSIONS_NATIVE:
    return ANSWER(answer, ur_bool_t, strstr(info->extensions, "bfloat16_conversions") != NULL);
  default:
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  }
}

static ur_result_t answer_memory(ur_device_handle_t device, ur_device_info_t query,
                                 answer_t answer) {
  const tac_device_info_t *info = &device->info;
  switch (query) {
  case UR_DEVICE_INFO_ADDRESS_BITS:
    return ANSWER(answer, uint32_t, 64);
  case UR_DEVICE_INFO_GLOBAL_MEM_SIZE:
    return ANSWER(answer, uint64_t, info->memory_bytes);
  case UR_DEVICE_INFO_GLOBAL_MEM_FREE:
    return answer_free_memory(device, answer);
  case UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE:
    return ANSWER(answer, uint64_t, info->max_allocation_bytes);
  case UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN:
    return ANSWER(
        answer, uint32_t,
        8 * (info->allocation_alignment < ALLOCATION_ALIGNMENT ? info->allocation_alignment
                                                               : ALLOCATION_ALIGNMENT));
  case UR_DEVICE_INFO_GLOBAL_MEM_CACHE_TYPE:
    return ANSWER(answer, ur_device_mem_cache_type_t,
                  info->cache_bytes ? UR_DEVICE_MEM_CACHE_TYPE_READ_WRITE_CACHE
                                    : UR_DEVICE_MEM_CACHE_TYPE_NONE);
  case UR_DEVICE_INFO_GLOBAL_MEM_CACHELINE_SIZE:
    return ANSWER(answer, uint32_t, info->cache_line_bytes);
  case UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE:
    return ANSWER(answer, uint64_t, info->cache_bytes);
  case UR_DEVICE_INFO_MAX_CONSTANT_BUFFER_SIZE:
    return ANSWER(answer, uint64_t, info->constant_memory_bytes);
  case UR_DEVICE_INFO_MAX_CONSTANT_ARGS:
    return ANSWER(answer, uint32_t, MIN_CONSTANT_ARGS);
  case UR_DEVICE_INFO_PRINTF_BUFFER_SIZE:
    return ANSWER(answer, size_t, MIN_PRINTF_BYTES);
  case UR_DEVICE_INFO_LOCAL_MEM_TYPE:
    return ANSWER(answer, ur_device_local_mem_type_t,
                  info->type == TAC_DEVICE_CPU ? UR_DEVICE_LOCAL_MEM_TYPE_GLOBAL
                                               : UR_DEVICE_LOCAL_MEM_TYPE_LOCAL);
  case UR_DEVICE_INFO_LOCAL_MEM_SIZE:
    return ANSWER(answer, uint64_t, info->local_memory_bytes);
  case UR_DEVICE_INFO_MEMORY_CLOCK_RATE:
    return answer_if_known(answer, info->memory_clock_mhz);
  case UR_DEVICE_INFO_MEMORY_BUS_WIDTH:
    return answer_if_known(answer, info->memory_bus_bits);
  case UR_DEVICE_INFO_ERROR_CORRECTION_SUPPORT:
    return ANSWER(answer, ur_bool_t, device_has(device, TAC_CAP_ERROR_CORRECTION));
  case UR_DEVICE_INFO_HOST_UNIFIED_MEMORY:
    return ANSWER(answer, ur_bool_t, device_has(device, TAC_CAP_UNIFIED_MEMORY));
  case UR_DEVICE_INFO_USM_DEVICE_SUPPORT:
    return ANSWER(answer, ur_device_usm_access_capability_flags_t, USM_ACCESS);
  case UR_DEVICE_INFO_USM_HOST_SUPPORT:
    return ANSWER(answer, ur_device_usm_access_capability_flags_t,
                  usm_access(device, TAC_CAP_HOST_MEMORY));
  case UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT:
    // Where it has to migrate, Tactus does not tell whether both sides may use it at once.
    return ANSWER(answer, ur_device_usm_access_capability_flags_t,
                  usm_access(device, TAC_CAP_SHARED_MEMORY) &
                      (device_has(device, TAC_CAP_UNIFIED_MEMORY) ? ~0U : USM_ACCESS));
  case UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT:
    return ANSWER(answer, ur_device_usm_access_capability_flags_t,
                  device_shares_across(device) ? UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS : 0);
  case UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT:
    return ANSWER(answer, ur_device_usm_access_capability_flags_t,
                  usm_access(device, TAC_CAP_SYSTEM_MEMORY));
  default:
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  }
}

// Features that the plugins lack.
static ur_result_t answer_absent_features(UNUSED ur_device_handle_t device, ur_device_info_t query,
                                          answer_t answer) {
  switch (query) {
  case UR_DEVICE_INFO_IMAGE_SUPPORT:
  case UR_DEVICE_INFO_IMAGE_SRGB:
  case UR_DEVICE_INFO_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
  case UR_DEVICE_INFO_KERNEL_SET_SPECIALIZATION_CONSTANTS:
  case UR_DEVICE_INFO_ASYNC_BARRIER:
  case UR_DEVICE_INFO_MEM_CHANNEL_SUPPORT:
  case UR_DEVICE_INFO_HOST_PIPE_READ_WRITE_SUPPORT:
  case UR_DEVICE_INFO_ESIMD_SUPPORT:
  case UR_DEVICE_INFO_USM_POOL_SUPPORT:
  case UR_DEVICE_INFO_COMMAND_BUFFER_EVENT_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_SHARED_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_1D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_2D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_MIPMAP_SUPPORT_EXP:
  case UR_DEVICE_INFO_MIPMAP_ANISOTROPY_SUPPORT_EXP:
  case UR_DEVICE_INFO_MIPMAP_LEVEL_REFERENCE_SUPPORT_EXP:
  case UR_DEVICE_INFO_EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP:
  case UR_DEVICE_INFO_EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP:
  case UR_DEVICE_INFO_CUBEMAP_SUPPORT_EXP:
  case UR_DEVICE_INFO_CUBEMAP_SEAMLESS_FILTERING_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_1D_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_2D_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_3D_SUPPORT_EXP:
  case UR_DEVICE_INFO_IMAGE_ARRAY_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_UNIQUE_ADDRESSING_PER_DIM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLE_1D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLE_2D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_GATHER_SUPPORT_EXP:
  case UR_DEVICE_INFO_LOW_POWER_EVENTS_SUPPORT_EXP:
  case UR_DEVICE_INFO_MEMORY_EXPORT_EXPORTABLE_DEVICE_MEM_EXP:
    return ANSWER(answer, ur_bool_t, false);
  case UR_DEVICE_INFO_MAX_READ_IMAGE_ARGS:
  case UR_DEVICE_INFO_MAX_WRITE_IMAGE_ARGS:
  case UR_DEVICE_INFO_MAX_READ_WRITE_IMAGE_ARGS:
  case UR_DEVICE_INFO_MAX_SAMPLERS:
  case UR_DEVICE_INFO_IMAGE_PITCH_ALIGN_EXP:
  case UR_DEVICE_INFO_MIPMAP_MAX_ANISOTROPY_EXP:
  case UR_DEVICE_INFO_QUEUE_ON_DEVICE_PROPERTIES:
  case UR_DEVICE_INFO_2D_BLOCK_ARRAY_CAPABILITIES_EXP:
    return ANSWER(answer, uint32_t, 0);
  case UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH:
  case UR_DEVICE_INFO_IMAGE2D_MAX_HEIGHT:
  case UR_DEVICE_INFO_IMAGE3D_MAX_WIDTH:
  case UR_DEVICE_INFO_IMAGE3D_MAX_HEIGHT:
  case UR_DEVICE_INFO_IMAGE3D_MAX_DEPTH:
  case UR_DEVICE_INFO_IMAGE_MAX_BUFFER_SIZE:
  case UR_DEVICE_INFO_IMAGE_MAX_ARRAY_SIZE:
  case UR_DEVICE_INFO_MAX_IMAGE_LINEAR_WIDTH_EXP:
  case UR_DEVICE_INFO_MAX_IMAGE_LINEAR_HEIGHT_EXP:
  case UR_DEVICE_INFO_MAX_IMAGE_LINEAR_PITCH_EXP:
    return ANSWER(answer, size_t, 0);
  default:
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  }
}

ur_result_t urDeviceGetInfo(ur_device_handle_t device, ur_device_info_t query, size_t capacity,
                            void *out_value, size_t *out_bytes) {
  static ur_result_t (*const topics[])(ur_device_handle_t, ur_device_info_t, answer_t) = {
      answer_execution,       answer_identity,     answer_memory,  answer_arithmetic,
      answer_absent_features, answer_partitioning, answer_topology};
  ur_result_t result = UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  for (size_t i = 0; i < COUNT_OF(topics) && result == UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
       i++) {
    result = topics[i](device, query, (answer_t){capacity, out_value, out_bytes});
  }
  return result == UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION ? REFUSE_QUERY(query) : result;
}
