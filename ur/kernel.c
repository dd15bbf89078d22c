#include "kernel.h"

#include <stdlib.h>
#include <string.h>

#include "ownership.h"
#include "platform.h"
#include "program.h"

static ur_result_t create(ur_program_handle_t program, ur_kernel_handle_t *out_kernel) {
  uint32_t count = program->context->platform->device_count;
  ur_kernel_handle_t kernel = calloc(1, sizeof *kernel + count * sizeof(variant_t));
  if (!kernel) return OUT_OF_MEMORY("a kernel");
  handle_init(&kernel->handle);
  kernel->program = program;
  kernel->platform = program->context->platform;
  *out_kernel = kernel;
  return urProgramRetain(program);
}

// Fills in all that follows from the variants' Tactus kernels.
static ur_result_t describe(ur_kernel_handle_t kernel) {
  for (uint32_t i = 0; i < kernel->platform->device_count; i++) {
    variant_t *variant = &kernel->variants[i];
    tac_kernel_info_t *info = &variant->info;
    if (!variant->tactus) continue;
    info->struct_size = sizeof *info;
    RETURN_IF_FAILED(from_tactus(tac_kernel_get_info(variant->tactus, info)));
    variant->limits = metadata_group_limits(&kernel->program->metadata, info->name);
    if (info->required_group_size[0]) {
      memcpy(variant->limits.required_size, info->required_group_size, sizeof(uint32_t[3]));
    }
    if (info->required_sub_group_size) {
      variant->limits.required_sub_group_size = info->required_sub_group_size;
    }
    if (!kernel->first) kernel->first = variant;
  }
  if (!kernel->first) return FAIL(INVALID_PROGRAM_EXECUTABLE, "the program is not built");

  uint32_t count = kernel->first->info.arg_count;
  kernel->arg_count = count == TAC_UNKNOWN_COUNT ? 0 : count;
  if (count == TAC_UNKNOWN_COUNT) count = TAC_MAX_ARG_COUNT;
  size_t bytes_each = sizeof *kernel->args + sizeof *kernel->slots + sizeof *kernel->buffers;
  kernel->args = calloc(count + 1, bytes_each);
  if (!kernel->args) return OUT_OF_MEMORY("a kernel's arguments");
  kernel->slots = (arg_slot_t *)(kernel->args + count);
  kernel->buffers = (ur_mem_handle_t *)(kernel->slots + count);
  kernel->slot_count = count;
  return UR_RESULT_SUCCESS;
}

// Hands out the kernel if `result` and describing it are a success, and else releases it.
static ur_result_t finish(ur_result_t result, ur_kernel_handle_t kernel,
                          ur_kernel_handle_t *out_kernel) {
  if (result == UR_RESULT_SUCCESS) result = describe(kernel);
  if (result == UR_RESULT_SUCCESS) {
    *out_kernel = kernel;
  } else {
    urKernelRelease(kernel);
  }
  return result;
}

ur_result_t urKernelCreate(ur_program_handle_t program, const char *name,
                           ur_kernel_handle_t *out_kernel) {
  ur_kernel_handle_t kernel;
  RETURN_IF_FAILED(create(program, &kernel));
  ur_platform_handle_t platform = kernel->platform;
  ur_result_t result = UR_RESULT_SUCCESS;
  for (uint32_t i = 0; i < platform->device_count && result == UR_RESULT_SUCCESS; i++) {
    result =
        program_create_kernel(program, platform->devices[i], name, &kernel->variants[i].tactus);
  }
  return finish(result, kernel, out_kernel);
}

// Wraps it on the context's devices that it works on. Where the driver tells neither a kernel's
// program nor its name, it takes `program` (optional).
static ur_result_t wrap_on_devices(void *native, ur_context_handle_t context,
                                   ur_program_handle_t program, tac_kernel_t **out_kernels) {
  tac_status_t status = TAC_ERROR_INVALID_ARGUMENT;
  for (uint32_t i = 0; i < context->device_count; i++) {
    if (status == TAC_OK && !program_spans_devices(context->devices[i])) break;
    tac_status_t each =
        tac_device_wrap_kernel(context->devices[i]->tactus, native, &out_kernels[i]);
    if (status != TAC_OK) status = each;
  }
  if (status == TAC_ERROR_UNSUPPORTED && program) {
    tac_program_t *module;
    ur_device_handle_t device;
    RETURN_IF_FAILED(program_get_module(program, &module, &device));
    for (uint32_t i = 0; i < context->device_count; i++) {
      if (context->devices[i] != device) continue;
      status = tac_kernel_wrap(module, native, "(native)", &out_kernels[i]);
    }
  }
  return from_tactus(status);
}

// With a program of the modules that the driver has named, unless the client has one.
static ur_result_t create_for_wrapped(ur_context_handle_t context, ur_program_handle_t program,
                                      tac_kernel_t *const *wrapped,
                                      ur_kernel_handle_t *out_kernel) {
  if (program) return create(program, out_kernel);
  tac_program_t *modules[context->device_count];
  for (uint32_t i = 0; i < context->device_count; i++) {
    tac_kernel_info_t info = {.struct_size = sizeof info};
    if (wrapped[i]) RETURN_IF_FAILED(from_tactus(tac_kernel_get_info(wrapped[i], &info)));
    modules[i] = info.program;
  }
  RETURN_IF_FAILED(program_from_modules(context, modules, &program));
  ur_result_t result = create(program, out_kernel);
  urProgramRelease(program);
  return result;
}

ur_result_t urKernelCreateWithNativeHandle(ur_native_handle_t native, ur_context_handle_t context,
                                           ur_program_handle_t program,
                                           const ur_kernel_native_properties_t *properties,
                                           ur_kernel_handle_t *out_kernel) {
  tac_kernel_t *wrapped[context->device_count];
  memset(wrapped, 0, sizeof wrapped);
  ur_kernel_handle_t kernel = NULL;
  ur_result_t result = wrap_on_devices((void *)native, context, program, wrapped);
  if (result == UR_RESULT_SUCCESS) result = create_for_wrapped(context, program, wrapped, &kernel);
  for (uint32_t i = 0; i < context->device_count; i++) {
    if (kernel) {
      kernel->variants[context->devices[i]->index].tactus = wrapped[i];
    } else {
      tac_kernel_release(wrapped[i]);
    }
  }
  if (!kernel) return result;
  RETURN_IF_FAILED(finish(result, kernel, out_kernel));
  if (properties && properties->isNativeHandleOwned) kernel->owned = native;
  return UR_RESULT_SUCCESS;
}

ur_result_t urKernelGetNativeHandle(ur_kernel_handle_t kernel, ur_native_handle_t *out_native) {
  void *native;
  RETURN_IF_FAILED(from_tactus(tac_kernel_get_native(kernel->first->tactus, &native)));
  *out_native = (ur_native_handle_t)native;
  return UR_RESULT_SUCCESS;
}

ur_result_t urKernelRetain(ur_kernel_handle_t kernel) {
  return handle_retain(&kernel->handle);
}

ur_result_t urKernelRelease(ur_kernel_handle_t kernel) {
  if (!handle_release(&kernel->handle)) return UR_RESULT_SUCCESS;
  for (uint32_t i = 0; i < kernel->platform->device_count; i++) {
    tac_kernel_release(kernel->variants[i].tactus);
  }
  for (uint32_t i = 0; i < kernel->slot_count; i++) free(kernel->slots[i].storage);
  free(kernel->args);
  native_give_up(NATIVE_KERNEL, kernel->owned);
  urProgramRelease(kernel->program);
  free(kernel);
  return UR_RESULT_SUCCESS;
}

ur_result_t kernel_refuse_arg(ur_kernel_handle_t kernel, uint32_t index, size_t bytes) {
  const char *name = kernel->first->info.name;
  if (index >= kernel->slot_count) {
    return FAIL(INVALID_KERNEL_ARGUMENT_INDEX, "the kernel %s has no argument %u", name, index);
  }
  return FAIL(INVALID_KERNEL_ARGUMENT_SIZE, "argument %u of the kernel %s cannot have %zu bytes",
              index, name, bytes);
}

// Gives `arg` a copy of its value.
static ur_result_t keep_value(arg_slot_t *slot, tac_arg_t *arg) {
  if (arg->bytes > slot->capacity) {
    void *storage = realloc(slot->storage, arg->bytes);
    if (!storage) return OUT_OF_MEMORY("a kernel's argument");
    slot->storage = storage;
    slot->capacity = arg->bytes;
  }
  arg->value = memcpy(slot->storage, arg->value, arg->bytes);
  return UR_RESULT_SUCCESS;
}

ur_result_t kernel_set_arg(ur_kernel_handle_t kernel, uint32_t index, tac_arg_kind_t kind,
                           size_t bytes, const void *value) {
  tac_arg_t arg;
  RETURN_IF_FAILED(kernel_make_arg(kernel, index, kind, bytes, value, &arg));
  if (kind == TAC_ARG_VALUE) RETURN_IF_FAILED(keep_value(&kernel->slots[index], &arg));
  kernel->args[index] = arg;
  kernel->buffers[index] = NULL;
  uint32_t count = atomic_load_explicit(&kernel->arg_count, memory_order_relaxed);
  while (count <= index && !atomic_compare_exchange_weak(&kernel->arg_count, &count, index + 1)) {
  }
  return UR_RESULT_SUCCESS;
}

ur_result_t kernel_set_buffer(ur_kernel_handle_t kernel, uint32_t index, ur_mem_handle_t buffer) {
  ur_mem_handle_t movable;
  const void *address = kernel_address_of(buffer, &movable);
  RETURN_IF_FAILED(kernel_set_arg(kernel, index, TAC_ARG_POINTER, 0, address));
  if (movable) {
    kernel->buffers[index] = movable;
    atomic_store_explicit(&kernel->has_movable_buffers, true, memory_order_relaxed);
  }
  return UR_RESULT_SUCCESS;
}

// Every allocation is always open to every kernel, and the cache configuration is a hint.
ur_result_t urKernelSetExecInfo(UNUSED ur_kernel_handle_t kernel, ur_kernel_exec_info_t name,
                                UNUSED size_t bytes,
                                UNUSED const ur_kernel_exec_info_properties_t *properties,
                                UNUSED const void *value) {
  if (name <= UR_KERNEL_EXEC_INFO_CACHE_CONFIG) return UR_RESULT_SUCCESS;
  return FAIL(INVALID_ENUMERATION, "a kernel has no setting %d", name);
}

ur_result_t urKernelGetInfo(ur_kernel_handle_t kernel, ur_kernel_info_t query, size_t capacity,
                            void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  const tac_kernel_info_t *info = &kernel->first->info;
  switch (query) {
  case UR_KERNEL_INFO_FUNCTION_NAME:
    return answer_string(answer, info->name);
  case UR_KERNEL_INFO_NUM_ARGS:
    if (info->arg_count == TAC_UNKNOWN_COUNT) return REFUSE_QUERY(query);
    return ANSWER(answer, uint32_t, info->arg_count);
  case UR_KERNEL_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, kernel->handle.references);
  case UR_KERNEL_INFO_CONTEXT:
    return ANSWER(answer, ur_context_handle_t, kernel->program->context);
  case UR_KERNEL_INFO_PROGRAM:
    return ANSWER(answer, ur_program_handle_t, kernel->program);
  case UR_KERNEL_INFO_ATTRIBUTES:
    return answer_string(answer, "");
  case UR_KERNEL_INFO_NUM_REGS:
    if (!info->register_count) return REFUSE_QUERY(query);
    return ANSWER(answer, uint32_t, info->register_count);
  default:
    return REFUSE_QUERY(query);
  }
}

// On CUDA and HIP the SYCL runtime blames a refused group on "non-uniform work-groups" unless this
// limit explains it, which it asks for at once. So that one time, the driver's limit stands in.
static _Thread_local const variant_t *exceeded;

void kernel_note_oversized_group(const variant_t *variant) {
  exceeded = variant;
}

static size_t max_linear_size(const variant_t *variant) {
  bool is_exceeded = exceeded == variant;
  exceeded = NULL;
  return is_exceeded ? variant->info.max_group_size : variant->limits.max_linear_size;
}

ur_result_t urKernelGetGroupInfo(ur_kernel_handle_t kernel, ur_device_handle_t device,
                                 ur_kernel_group_info_t query, size_t capacity, void *out_value,
                                 size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  const variant_t *variant;
  RETURN_IF_FAILED(kernel_get_variant(kernel, device, &variant));
  const tac_kernel_info_t *info = &variant->info;
  switch (query) {
  case UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE:
    return ANSWER(answer, size_t, info->max_group_size);
  case UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE:
    return answer_sizes(answer, variant->limits.required_size);
  case UR_KERNEL_GROUP_INFO_COMPILE_MAX_WORK_GROUP_SIZE:
    return answer_sizes(answer, variant->limits.max_size);
  case UR_KERNEL_GROUP_INFO_COMPILE_MAX_LINEAR_WORK_GROUP_SIZE:
    return ANSWER(answer, size_t, max_linear_size(variant));
  case UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE:
    return ANSWER(answer, size_t, info->local_memory_bytes);
  case UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE:
    return ANSWER(answer, size_t, info->private_memory_bytes);
  case UR_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    return ANSWER(answer, size_t, info->sub_group_size ? info->sub_group_size : 1);
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urKernelGetSubGroupInfo(ur_kernel_handle_t kernel, ur_device_handle_t device,
                                    ur_kernel_sub_group_info_t query, size_t capacity,
                                    void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  const variant_t *variant;
  RETURN_IF_FAILED(kernel_get_variant(kernel, device, &variant));
  uint32_t size = variant->info.sub_group_size ? variant->info.sub_group_size : 1;
  switch (query) {
  case UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE:
    return ANSWER(answer, uint32_t, size);
  case UR_KERNEL_SUB_GROUP_INFO_MAX_NUM_SUB_GROUPS:
    return ANSWER(answer, uint32_t, (variant->info.max_group_size + size - 1) / size);
  case UR_KERNEL_SUB_GROUP_INFO_COMPILE_NUM_SUB_GROUPS:
    return ANSWER(answer, uint32_t, 0);  // SYCL has no way to ask for one
  case UR_KERNEL_SUB_GROUP_INFO_SUB_GROUP_SIZE_INTEL:
    return ANSWER(answer, uint32_t, variant->limits.required_sub_group_size);
  default:
    return REFUSE_QUERY(query);
  }
}
