// The entry points that differ among the releases, each as one release has it.
#include <sys/param.h>

#include "command_buffer.h"
#include "kernel.h"
#include "launch.h"
#include "program.h"
#include "queue.h"
#include "release.h"

// ---- Arguments that are set one by one ----

#if RELEASE < 202602

static ur_result_t set_value(ur_kernel_handle_t kernel, uint32_t index, size_t bytes,
                             UNUSED const ur_kernel_arg_value_properties_t *properties,
                             const void *value) {
  return kernel_set_arg(kernel, index, TAC_ARG_VALUE, bytes, value);
}

static ur_result_t set_local(ur_kernel_handle_t kernel, uint32_t index, size_t bytes,
                             UNUSED const ur_kernel_arg_local_properties_t *properties) {
  return kernel_set_arg(kernel, index, TAC_ARG_LOCAL, bytes, NULL);
}

static ur_result_t set_pointer(ur_kernel_handle_t kernel, uint32_t index,
                               UNUSED const ur_kernel_arg_pointer_properties_t *properties,
                               const void *pointer) {
  return kernel_set_arg(kernel, index, TAC_ARG_POINTER, 0, pointer);
}

static ur_result_t set_buffer(ur_kernel_handle_t kernel, uint32_t index,
                              UNUSED const ur_kernel_arg_mem_obj_properties_t *properties,
                              ur_mem_handle_t buffer) {
  return kernel_set_buffer(kernel, index, buffer);
}

#endif

// ---- Launches ----

// The parameters that every launch has side by side, and the launch that they make.
#define RANGE_PARAMETERS                                                                      \
  ur_kernel_handle_t kernel, uint32_t dimensions, const size_t *offset, const size_t *global, \
      const size_t *local
#define LAUNCH_OF_RANGE \
  { .kernel = kernel, .dimensions = dimensions, .offset = offset, .global = global, .local = local }

static const target_t *with_source(target_t *target, const launch_source_t *source) {
  target->source = source;
  return target;
}
#define LAUNCH_TARGET(commands)                                                               \
  with_source(APPEND_TARGET(commands), &(launch_source_t){kernel, dimensions, offset, global, \
                                                          local, alternative_count, alternatives})

static ur_result_t append(ur_exp_command_buffer_handle_t commands, RANGE_PARAMETERS,
                          uint32_t alternative_count, ur_kernel_handle_t *alternatives,
                          APPEND_PARAMETERS) {
  return launch_submit(LAUNCH_TARGET(commands), &(launch_t)LAUNCH_OF_RANGE);
}

#if RELEASE < 202600

static ur_result_t enqueue(ur_queue_handle_t queue, RANGE_PARAMETERS, uint32_t property_count,
                           const ur_kernel_launch_property_t *properties, ENQUEUE_PARAMETERS) {
  launch_t launch = LAUNCH_OF_RANGE;
  for (uint32_t i = 0; i < property_count; i++) {
    ur_kernel_launch_property_id_t id = properties[i].id;
    if (id == UR_KERNEL_LAUNCH_PROPERTY_ID_COOPERATIVE) {
      launch.flags = properties[i].value.cooperative ? TAC_LAUNCH_COOPERATIVE : 0;
    } else if (id == UR_KERNEL_LAUNCH_PROPERTY_ID_WORK_GROUP_MEMORY) {
      launch.shared_block_bytes = properties[i].value.workgroup_mem_size;
    } else if (id != UR_KERNEL_LAUNCH_PROPERTY_ID_IGNORE) {
      return FAIL(UNSUPPORTED_FEATURE, "the launch property %d is not supported", id);
    }
  }
  return launch_submit(QUEUE_TARGET(queue, KERNEL_LAUNCH, false), &launch);
}

#else

static ur_result_t read_properties(const ur_kernel_launch_ext_properties_t *properties,
                                   launch_t *launch) {
  if (!properties) return UR_RESULT_SUCCESS;
  if (properties->flags & ~(uint32_t)UR_KERNEL_LAUNCH_FLAG_COOPERATIVE) {
    return FAIL(UNSUPPORTED_FEATURE, "the launch flags %#x are not supported", properties->flags);
  }
  launch->flags = properties->flags ? TAC_LAUNCH_COOPERATIVE : 0;
  for (const ur_base_properties_t *next = properties->pNext; next; next = next->pNext) {
    if (next->stype != UR_STRUCTURE_TYPE_KERNEL_LAUNCH_WORKGROUP_PROPERTY) {
      return FAIL(UNSUPPORTED_FEATURE, "the launch property %d is not supported", next->stype);
    }
    launch->shared_block_bytes =
        ((const ur_kernel_launch_workgroup_property_t *)next)->workgroup_mem_size;
  }
  return UR_RESULT_SUCCESS;
}

static ur_result_t read_arg(ur_kernel_handle_t kernel, const ur_exp_kernel_arg_properties_t *given,
                            tac_arg_t *out_arg, ur_mem_handle_t *out_movable) {
  uint32_t index = given->index;
  *out_movable = NULL;
  switch (given->type) {
  case UR_EXP_KERNEL_ARG_TYPE_VALUE:
    return kernel_make_arg(kernel, index, TAC_ARG_VALUE, given->size, given->value.value, out_arg);
  case UR_EXP_KERNEL_ARG_TYPE_POINTER:
    return kernel_make_arg(kernel, index, TAC_ARG_POINTER, 0, given->value.pointer, out_arg);
  case UR_EXP_KERNEL_ARG_TYPE_LOCAL:
    return kernel_make_arg(kernel, index, TAC_ARG_LOCAL, given->size, NULL, out_arg);
  case UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ: {
    const void *address = kernel_address_of(given->value.memObjTuple.hMem, out_movable);
    return kernel_make_arg(kernel, index, TAC_ARG_POINTER, 0, address, out_arg);
  }
  default:
    return FAIL(UNSUPPORTED_FEATURE, "argument %u is of the type %d", index, given->type);
  }
}

// The arguments stay on the stack, so threads can launch one kernel at once. Any that are not given
// are those set in the kernel.
static ur_result_t submit_with_args(const target_t *target, launch_t *launch, uint32_t given_count,
                                    const ur_exp_kernel_arg_properties_t *given) {
  ur_kernel_handle_t kernel = launch->kernel;
  tac_arg_t args[kernel->slot_count + 1];
  ur_mem_handle_t buffers[kernel->slot_count + 1];
  uint32_t count = 0;
  bool can_move = false;
  for (uint32_t i = 0; i < given_count; i++) {
    tac_arg_t arg;
    ur_mem_handle_t buffer;
    RETURN_IF_FAILED(read_arg(kernel, &given[i], &arg, &buffer));
    uint32_t index = given[i].index;
    for (; count < index; count++) can_move |= kernel_copy_arg(kernel, count, args, buffers);
    count = MAX(count, index + 1);
    args[index] = arg;
    buffers[index] = buffer;
    can_move |= buffer != NULL;
  }
  for (; count < kernel->arg_count; count++) {
    can_move |= kernel_copy_arg(kernel, count, args, buffers);
  }
  launch->args = args;
  launch->arg_count = count;
  launch->movable_buffers = can_move ? buffers : NULL;
  return launch_submit(target, launch);
}

static ur_result_t enqueue_with_args(ur_queue_handle_t queue, RANGE_PARAMETERS, uint32_t arg_count,
                                     const ur_exp_kernel_arg_properties_t *args,
                                     const ur_kernel_launch_ext_properties_t *properties,
                                     ENQUEUE_PARAMETERS) {
  launch_t launch = LAUNCH_OF_RANGE;
  RETURN_IF_FAILED(read_properties(properties, &launch));
  return submit_with_args(QUEUE_TARGET(queue, KERNEL_LAUNCH, false), &launch, arg_count, args);
}

#if RELEASE < 202602

static ur_result_t enqueue(ur_queue_handle_t queue, RANGE_PARAMETERS,
                           const ur_kernel_launch_ext_properties_t *properties,
                           ENQUEUE_PARAMETERS) {
  return enqueue_with_args(queue, kernel, dimensions, offset, global, local, 0, NULL, properties,
                           wait_count, waits, out_event);
}

#else

static ur_result_t append_with_args(ur_exp_command_buffer_handle_t commands, RANGE_PARAMETERS,
                                    uint32_t arg_count, const ur_exp_kernel_arg_properties_t *args,
                                    uint32_t alternative_count, ur_kernel_handle_t *alternatives,
                                    APPEND_PARAMETERS) {
  return submit_with_args(LAUNCH_TARGET(commands), &(launch_t)LAUNCH_OF_RANGE, arg_count, args);
}

static ur_result_t suggest_with_args(ur_kernel_handle_t kernel, ur_queue_handle_t queue,
                                     uint32_t dimensions, const size_t *offset,
                                     const size_t *global, UNUSED uint32_t arg_count,
                                     UNUSED const ur_exp_kernel_arg_properties_t *args,
                                     size_t *out_local) {
  return urKernelGetSuggestedLocalWorkSize(kernel, queue, dimensions, offset, global, out_local);
}

#endif
#endif

// ---- Programs ----

#if RELEASE < 202600
#define FLAGS_PARAMETER
#define CHECK_FLAGS
#else
// The one flag allows unresolved symbols, for a dynamic link that no device here offers.
#define FLAGS_PARAMETER ur_exp_program_flags_t flags,
#define CHECK_FLAGS \
  if (flags) return FAIL(UNSUPPORTED_FEATURE, "the program flags %#x are not supported", flags)
#endif

static ur_result_t build(ur_program_handle_t program, uint32_t count, ur_device_handle_t *devices,
                         FLAGS_PARAMETER const char *options) {
  CHECK_FLAGS;
  return program_build(program, count, devices, options, UR_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

static ur_result_t compile(ur_program_handle_t program, uint32_t count, ur_device_handle_t *devices,
                           FLAGS_PARAMETER const char *options) {
  CHECK_FLAGS;
  return program_build(program, count, devices, options, UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
}

static ur_result_t link_programs(ur_context_handle_t context, uint32_t device_count,
                                 ur_device_handle_t *devices, FLAGS_PARAMETER uint32_t count,
                                 const ur_program_handle_t *inputs, const char *options,
                                 ur_program_handle_t *out_program) {
  *out_program = NULL;
  CHECK_FLAGS;
  return program_link(context, device_count, devices, count, inputs, options, out_program);
}

// ---- Devices ----

// The SYCL runtime takes 32 times this answer for the largest range that launches as it is, and has
// the kernel loop over a larger one. But a prime range needs a group for each work-item. So where
// a device allows few groups, the answer is what makes every such range fit.
static ur_result_t answer_group_counts(ur_device_handle_t device, answer_t answer) {
  size_t counts[3];
  for (size_t i = 0; i < 3; i++) {
    uint64_t most = device->info.max_group_count[i];
    counts[i] = most < INT32_MAX ? (most + 1) / 32 : most;
  }
  return answer_bytes(answer, counts, sizeof counts);
}

static ur_result_t get_device_info(ur_device_handle_t device, ur_device_info_t query,
                                   size_t capacity, void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  switch (query) {
  case UR_DEVICE_INFO_MAX_WORK_GROUPS_3D:
    return answer_group_counts(device, answer);
#if RELEASE >= 202600
  case UR_DEVICE_INFO_DEVICE_WAIT_SUPPORT_EXP:
    return ANSWER(answer, ur_bool_t, true);
  case UR_DEVICE_INFO_IS_INTEGRATED_GPU:
    if (device->info.type != TAC_DEVICE_GPU) return ANSWER(answer, ur_bool_t, false);
    query = UR_DEVICE_INFO_HOST_UNIFIED_MEMORY;
    break;
  case UR_DEVICE_INFO_CLOCK_SUB_GROUP_SUPPORT_EXP:
  case UR_DEVICE_INFO_CLOCK_WORK_GROUP_SUPPORT_EXP:
  case UR_DEVICE_INFO_CLOCK_DEVICE_SUPPORT_EXP:
  case UR_DEVICE_INFO_DYNAMIC_LINK_SUPPORT_EXP:
  case UR_DEVICE_INFO_ENQUEUE_HOST_TASK_SUPPORT_EXP:
  case UR_DEVICE_INFO_GRAPH_RECORD_AND_REPLAY_SUPPORT_EXP:
  case UR_DEVICE_INFO_IPC_MEMORY_SUPPORT_EXP:
#if RELEASE >= 202602
  case UR_DEVICE_INFO_IPC_EVENT_SUPPORT_EXP:
  case UR_DEVICE_INFO_IPC_PHYSICAL_MEMORY_SUPPORT_EXP:
  case UR_DEVICE_INFO_PER_EVENT_PROFILING_SUPPORT_EXP:
  case UR_DEVICE_INFO_REUSABLE_EVENTS_SUPPORT_EXP:
  case UR_DEVICE_INFO_USM_HOST_ALLOC_REGISTER_SUPPORT_EXP:
#endif
    return ANSWER(answer, ur_bool_t, false);
#endif
#if RELEASE >= 202602
  case UR_DEVICE_INFO_MAX_WORK_GROUPS:
    return ANSWER(answer, size_t, device->info.max_group_count[0]);
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG_LONG:
    query = UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG;
    break;
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG_LONG:
    query = UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG;
    break;
#endif
  default:
    break;
  }
  return urDeviceGetInfo(device, query, capacity, out_value, out_bytes);
}

#if RELEASE >= 202600

static ur_result_t wait_for_device(ur_device_handle_t device) {
  tac_event_t *marker = NULL;
  tac_status_t status = tac_device_marker(device->tactus, &marker);
  if (status == TAC_OK) status = tac_event_wait(1, &marker, TAC_WAIT_FOREVER);
  tac_event_release(marker);
  return from_tactus(status);
}

// The SYCL runtime asks this of any queue. None can begin a capture.
static ur_result_t is_capturing(UNUSED ur_queue_handle_t queue, bool *out_answer) {
  *out_answer = false;
  return UR_RESULT_SUCCESS;
}

// Tactus prefetches only towards a device. The other way, the hint keeps just its place in the
// order.
static size_t bytes_to_prefetch(size_t bytes, ur_usm_migration_flags_t flags) {
  return flags & UR_USM_MIGRATION_FLAG_DEVICE_TO_HOST ? 0 : bytes;
}

static ur_result_t enqueue_prefetch(ur_queue_handle_t queue, const void *pointer, size_t bytes,
                                    ur_usm_migration_flags_t flags, ENQUEUE_PARAMETERS) {
  return urEnqueueUSMPrefetch(queue, pointer, bytes_to_prefetch(bytes, flags), 0, wait_count, waits,
                              out_event);
}

static ur_result_t append_prefetch(ur_exp_command_buffer_handle_t commands, const void *pointer,
                                   size_t bytes, ur_usm_migration_flags_t flags,
                                   APPEND_PARAMETERS) {
  return urCommandBufferAppendUSMPrefetchExp(commands, pointer, bytes_to_prefetch(bytes, flags), 0,
                                             sync_point_count, sync_points, wait_count, waits,
                                             out_sync_point, out_event, out_command);
}

#endif

// Does not compile unless the shim has the entry point's type.
#define SET(function, shim) \
  table[SLOT(function)] = (entry_point_t) _Generic(&(shim), __typeof__(&(function)) : (shim))

void OF_THIS_RELEASE(shims_fill)(entry_point_t *table) {
  SET(urCommandBufferAppendKernelLaunchExp, append);
  SET(urDeviceGetInfo, get_device_info);
  SET(urProgramBuildExp, build);
  SET(urProgramCompileExp, compile);
  SET(urProgramLinkExp, link_programs);
#if RELEASE < 202602
  SET(urEnqueueKernelLaunch, enqueue);
  SET(urKernelSetArgLocal, set_local);
  SET(urKernelSetArgMemObj, set_buffer);
  SET(urKernelSetArgPointer, set_pointer);
  SET(urKernelSetArgValue, set_value);
#endif
#if RELEASE >= 202600
  SET(urCommandBufferAppendUSMPrefetchExp, append_prefetch);
  SET(urDeviceWaitExp, wait_for_device);
  SET(urEnqueueKernelLaunchWithArgsExp, enqueue_with_args);
  SET(urEnqueueUSMPrefetch, enqueue_prefetch);
  SET(urQueueIsGraphCaptureEnabledExp, is_capturing);
#endif
#if RELEASE >= 202602
  SET(urCommandBufferAppendKernelLaunchWithArgsExp, append_with_args);
  SET(urKernelGetSuggestedLocalWorkSizeWithArgs, suggest_with_args);
#endif
}
