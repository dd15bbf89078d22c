#include "kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"

#define TWIN_SUFFIX "_with_offset"

enum { MAX_LOCAL_ALIGNMENT = 128 };

struct tac_adapter_kernel {
  driver_function_t function;
  driver_function_t twin;  // takes a global offset; NULL if the program has none
  uint64_t max_shared_bytes;
  uint32_t twin_max_group_size;
  bool may_print;
  tac_adapter_device_t *device;
  char *name;
  uint32_t *arg_bytes;  // NULL if unknown
  tac_kernel_info_t info;
};

// ---- Creation. The device is current.

// Also lets the function have all the shared memory that the device has left for it, so that no
// launch needs to change it.
static tac_status_t examine(const tac_adapter_device_t *device, driver_function_t function,
                            tac_kernel_info_t *out_info) {
  int group_size = 0;
  int preferred_size = 0;
  int registers = 0;
  int shared_bytes = 0;
  int private_bytes = 0;
  TRY(DRIVER_CALL(function_get_attribute, &group_size, DRIVER_FUNCTION_BLOCK_SIZE, function));
  TRY(DRIVER_CALL(function_get_attribute, &registers, DRIVER_FUNCTION_REGISTERS, function));
  TRY(DRIVER_CALL(function_get_attribute, &shared_bytes, DRIVER_FUNCTION_SHARED_BYTES, function));
  TRY(DRIVER_CALL(function_get_attribute, &private_bytes, DRIVER_FUNCTION_PRIVATE_BYTES, function));
  TRY(vendor_allow_shared(function, (int)device->facts.shared_bytes - shared_bytes));
  TRY(vendor_preferred_group_size(function, &preferred_size));
  if (preferred_size < 1 || preferred_size > group_size) preferred_size = group_size;
  *out_info = (tac_kernel_info_t){.struct_size = sizeof *out_info,
                                  .arg_count = TAC_UNKNOWN_COUNT,
                                  .max_group_size = (uint32_t)group_size,
                                  .preferred_group_size = (uint32_t)preferred_size,
                                  .sub_group_size = device->facts.warp_size,
                                  .register_count = (uint32_t)registers,
                                  .local_memory_bytes = (uint64_t)shared_bytes,
                                  .private_memory_bytes = (uint64_t)private_bytes};
  return TAC_OK;
}

static tac_status_t find_function(tac_adapter_kernel_t *kernel, driver_module_t module) {
  if (!module) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver does not tell a native kernel's module");
  }
  const driver_result_t result =
      driver.module_get_function(&kernel->function, module, kernel->name);
  if (!program_lacks_name(result)) return driver_check(result, &driver.module_get_function);
  return adapter_loader->fail(TAC_ERROR_NOT_FOUND, result, "the program has no kernel '%s': %s",
                              kernel->name,
                              driver_describe(result, &driver.module_get_function).text);
}

static tac_status_t find_twin(tac_adapter_kernel_t *kernel, driver_module_t module) {
  char *name;
  if (asprintf(&name, "%s" TWIN_SUFFIX, kernel->name) < 0) return ADAPTER_OUT_OF_MEMORY("a kernel");
  const tac_status_t status =
      DRIVER_CALL_UNLESS(DRIVER_NOT_FOUND, module_get_function, &kernel->twin, module, name);
  free(name);
  if (status != TAC_OK || !kernel->twin) return status;

  // A local size that the loader chooses must suit both.
  tac_kernel_info_t twin;
  TRY(examine(kernel->device, kernel->twin, &twin));
  kernel->twin_max_group_size = twin.max_group_size;
  if (twin.max_group_size < kernel->info.preferred_group_size) {
    kernel->info.preferred_group_size = twin.max_group_size;
  }
  return TAC_OK;
}

static tac_status_t read_arguments(tac_adapter_kernel_t *kernel,
                                   const tac_adapter_program_t *program) {
  uint32_t bytes[TAC_MAX_ARG_COUNT];
  TRY(vendor_arg_bytes(program, kernel->name, kernel->function, bytes, &kernel->info.arg_count));
  const uint32_t count = kernel->info.arg_count;
  if (count == 0 || count == TAC_UNKNOWN_COUNT) return TAC_OK;
  kernel->arg_bytes = malloc(count * sizeof *bytes);
  if (!kernel->arg_bytes) return ADAPTER_OUT_OF_MEMORY("a kernel");
  memcpy(kernel->arg_bytes, bytes, count * sizeof *bytes);
  return TAC_OK;
}

static tac_status_t load(tac_adapter_kernel_t *kernel, const tac_adapter_program_t *program,
                         const char *name) {
  kernel->name = strdup(name);
  if (!kernel->name) return ADAPTER_OUT_OF_MEMORY("a kernel");
  if (!kernel->function) TRY(find_function(kernel, program->module));
  TRY(examine(kernel->device, kernel->function, &kernel->info));
  kernel->max_shared_bytes = kernel->device->facts.shared_bytes - kernel->info.local_memory_bytes;
  if (program->module) TRY(find_twin(kernel, program->module));
  return read_arguments(kernel, program);
}

static tac_status_t create(tac_adapter_program_t *program, const char *name, void *native,
                           tac_adapter_kernel_desc_t *out_desc) {
  tac_adapter_kernel_t *kernel = malloc(sizeof *kernel);
  if (!kernel) return ADAPTER_OUT_OF_MEMORY("a kernel");
  *kernel = (tac_adapter_kernel_t){
      .function = native, .may_print = !program->is_silent, .device = program->device};
  const tac_status_t status = load(kernel, program, name);
  if (status != TAC_OK) {
    kernel_destroy(kernel);
    return status;
  }
  out_desc->kernel = kernel;
  out_desc->native = kernel->function;
  out_desc->info = &kernel->info;
  out_desc->arg_bytes = kernel->arg_bytes;
  return TAC_OK;
}

tac_status_t kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                           tac_adapter_kernel_desc_t *out_desc) {
  RETURN_ON_DEVICE(program->device, create(program, name, native, out_desc));
}

static tac_status_t identify(driver_function_t function, char **out_name, void **out_program) {
  const char *name = NULL;
  driver_module_t module = NULL;
  TRY(vendor_identify_function(function, &name, &module));
  *out_program = module;
  *out_name = strdup(name);
  return *out_name ? TAC_OK : ADAPTER_OUT_OF_MEMORY("a kernel's name");
}

tac_status_t kernel_identify(tac_adapter_device_t *device, void *native, char **out_name,
                             void **out_program) {
  RETURN_ON_DEVICE(device, identify(native, out_name, out_program));
}

// Functions belong to their module.
void kernel_destroy(tac_adapter_kernel_t *kernel) {
  free(kernel->arg_bytes);
  free(kernel->name);
  free(kernel);
}

static tac_status_t count_resident_groups(const tac_adapter_kernel_t *kernel, uint32_t group_size,
                                          size_t shared_bytes, uint32_t *out_count) {
  int each = 0;
  if (shared_bytes <= kernel->max_shared_bytes && group_size <= kernel->info.max_group_size) {
    TRY(DRIVER_CALL(function_resident_blocks, &each, kernel->function, (int)group_size,
                    shared_bytes));
  }
  *out_count = (uint32_t)each * kernel->device->facts.multiprocessors;
  return TAC_OK;
}

tac_status_t kernel_get_max_cooperative_groups(tac_adapter_kernel_t *kernel, uint32_t group_size,
                                               size_t local_memory_bytes, uint32_t *out_count) {
  RETURN_ON_DEVICE(kernel->device,
                   count_resident_groups(kernel, group_size, local_memory_bytes, out_count));
}

// ---- Launches.

static tac_status_t switch_to_twin(const tac_adapter_launch_t *launch, kernel_call_t *call) {
  const tac_adapter_kernel_t *kernel = launch->kernel;
  for (size_t i = 0; i < 3; i++) {
    if (launch->global_offset[i] > UINT32_MAX) {
      return ADAPTER_FAIL(TAC_ERROR_INVALID_LAUNCH,
                          "the global offset %" PRIu64 " does not fit in 32 bits",
                          launch->global_offset[i]);
    }
    call->global_offset[i] = (uint32_t)launch->global_offset[i];
  }
  if (!kernel->twin) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "a global offset needs a kernel '%s" TWIN_SUFFIX "' in the program",
                        kernel->name);
  }
  const uint32_t group_size = launch->local_size[0] * launch->local_size[1] * launch->local_size[2];
  if (group_size > kernel->twin_max_group_size) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_LAUNCH,
                        "the work-group has %u work-items, but '%s" TWIN_SUFFIX
                        "' can have only %u",
                        group_size, kernel->name, kernel->twin_max_group_size);
  }
  call->native.function = kernel->twin;
  call->parameters[launch->arg_count] = call->global_offset;
  return TAC_OK;
}

// Only its size is known of a local argument, and a type's alignment divides its size.
static uint64_t align_local(uint64_t offset, uint32_t bytes) {
  const uint64_t alignment = 1U << __builtin_ctz(bytes | MAX_LOCAL_ALIGNMENT);
  return (offset + alignment - 1) & ~(alignment - 1);
}

tac_status_t kernel_prepare(const tac_adapter_launch_t *launch, kernel_call_t *out_call) {
  const tac_adapter_kernel_t *kernel = launch->kernel;
  uint64_t shared_bytes = launch->shared_block_bytes;
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    const tac_arg_t *arg = &launch->args[i];
    const void *parameter = arg->kind == TAC_ARG_POINTER ? &arg->value : arg->value;
    if (arg->kind == TAC_ARG_LOCAL) {
      shared_bytes = align_local(shared_bytes, arg->bytes);
      out_call->local_offsets[i] = (uint32_t)shared_bytes;
      parameter = &out_call->local_offsets[i];
      shared_bytes += arg->bytes;
    }
    out_call->parameters[i] = (void *)parameter;
  }
  if (shared_bytes > kernel->max_shared_bytes) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_LAUNCH,
                        "the launch needs %" PRIu64
                        " bytes of local memory, but '%s' can have only %" PRIu64,
                        shared_bytes, kernel->name, kernel->max_shared_bytes);
  }

  out_call->may_print = kernel->may_print;
  driver_launch_t *native = &out_call->native;
  native->function = kernel->function;
  native->shared_bytes = (unsigned)shared_bytes;
  native->parameters = out_call->parameters;
  for (size_t i = 0; i < 3; i++) {
    if (launch->global_size[i] > DRIVER_MAX_GLOBAL_SIZE) {
      return ADAPTER_FAIL(TAC_ERROR_INVALID_LAUNCH,
                          "the global size %" PRIu64 " is more than the device's %" PRIu64,
                          launch->global_size[i], (uint64_t)DRIVER_MAX_GLOBAL_SIZE);
    }
    const uint32_t block = launch->local_size[i];
    native->block[i] = block;
    native->grid[i] =
        (unsigned)(block == 1 ? launch->global_size[i] : launch->global_size[i] / block);
  }
  const uint64_t *offset = launch->global_offset;
  return offset[0] | offset[1] | offset[2] ? switch_to_twin(launch, out_call) : TAC_OK;
}

// The loader and kernel_prepare() have checked every limit that the driver tells.
static const char *cause_of(driver_result_t result) {
  switch (result) {
  case DRIVER_TOO_MANY_GROUPS:
    return "the work-groups of a cooperative launch must all fit on the device at once";
  case DRIVER_OUT_OF_RESOURCES:
    return "a work-group of that size needs more registers than the device has";
  default:
    return "the kernel was compiled for another work-group size or number of work-groups";
  }
}

tac_status_t kernel_fail(const tac_adapter_launch_t *launch, const kernel_call_t *call,
                         driver_result_t result, const void *slot) {
  if (result != DRIVER_INVALID_VALUE && vendor_status(result) != TAC_ERROR_INVALID_LAUNCH) {
    return driver_fail(result, slot);
  }
  const unsigned *grid = call->native.grid;
  const unsigned *block = call->native.block;
  return adapter_loader->fail(TAC_ERROR_INVALID_LAUNCH, result,
                              "'%s' cannot run as %u x %u x %u%s work-groups of %u x %u x %u with "
                              "%u bytes of local memory: %s (%s)",
                              launch->kernel->name, grid[0], grid[1], grid[2],
                              launch->flags & TAC_LAUNCH_COOPERATIVE ? " cooperative" : "",
                              block[0], block[1], block[2], call->native.shared_bytes,
                              cause_of(result), driver_describe(result, slot).text);
}

tac_status_t kernel_launch(const tac_adapter_launch_t *launch, const kernel_call_t *call,
                           driver_stream_t stream) {
#define ARGUMENTS                                                                          \
  call->native.function, call->native.grid[0], call->native.grid[1], call->native.grid[2], \
      call->native.block[0], call->native.block[1], call->native.block[2],                 \
      call->native.shared_bytes, stream, call->native.parameters
  if (launch->flags & TAC_LAUNCH_COOPERATIVE) {
    const driver_result_t result = driver.launch_cooperative(ARGUMENTS);
    if (result != DRIVER_SUCCESS)
      return kernel_fail(launch, call, result, &driver.launch_cooperative);
  } else {
    const driver_result_t result = driver.launch(ARGUMENTS, NULL);
    if (result != DRIVER_SUCCESS) return kernel_fail(launch, call, result, &driver.launch);
  }
#undef ARGUMENTS
  return TAC_OK;
}
