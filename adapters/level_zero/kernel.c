#include "kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "memory.h"
#include "program.h"

// Larger groups fill a subslice less evenly, and smaller ones cost more to start.
enum { PREFERRED_GROUP_SIZE = 256 };
// Intel's devices hand out local memory in powers of two from this size.
enum { LOCAL_MEMORY_GRAIN = 1024 };

typedef struct instance {
  pthread_mutex_t lock;  // Guards the native kernel's state, and `has_offset`.
  ze_kernel_handle_t handle;
  bool has_offset;
  _Atomic(struct instance *) next;  // The list only grows.
} instance_t;

struct tac_adapter_kernel {
  tac_adapter_device_t *device;
  tac_adapter_program_t *program;
  ze_module_handle_t module;  // NULL if it is wrapped, and its module is not known.
  signature_t signature;
  tac_kernel_info_t info;
  bool wrapped;  // Then `first` is the program's own, and is the only one that is launched.
  instance_t first;
  instance_t probe;  // Made on first need, and never given arguments, which would sway its answers.
  char name[];
};

// A pointer to any kind of memory can hide inside an argument.
static tac_status_t allow_indirect_access(ze_kernel_handle_t handle) {
  return CALL(zeKernelSetIndirectAccess, handle,
              ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                  ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);
}

static ze_result_t create_native(const tac_adapter_kernel_t *kernel,
                                 ze_kernel_handle_t *out_handle) {
  const ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                 .pKernelName = kernel->name};
  return driver.zeKernelCreate(kernel->module, &desc, out_handle);
}

static tac_status_t find_in_modules(tac_adapter_kernel_t *kernel) {
  const tac_adapter_program_t *program = kernel->program;
  for (uint32_t i = 0; i < program->module_count; i++) {
    kernel->module = program->modules[i];
    const ze_result_t result = create_native(kernel, &kernel->first.handle);
    if (result == ZE_RESULT_SUCCESS) return TAC_OK;
    kernel->first.handle = NULL;
    if (result != ZE_RESULT_ERROR_INVALID_KERNEL_NAME) {
      return driver_fail("zeKernelCreate", result, kernel->name);
    }
  }
  return adapter_loader->fail(TAC_ERROR_NOT_FOUND, ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
                              "the program has no kernel '%s'", kernel->name);
}

static tac_status_t describe(tac_adapter_kernel_t *kernel) {
  ze_kernel_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  TRY(CALL(zeKernelGetProperties, kernel->first.handle, &properties));
  const uint32_t required =
      properties.requiredGroupSizeX * properties.requiredGroupSizeY * properties.requiredGroupSizeZ;
  uint32_t most = required ? required : properties.maxSubgroupSize * properties.maxNumSubgroups;
  if (most == 0 || most > kernel->device->info.max_group_size) {
    most = kernel->device->info.max_group_size;
  }
  kernel->info = (tac_kernel_info_t){
      .struct_size = sizeof kernel->info,
      .arg_count = properties.numKernelArgs,
      .max_group_size = most,
      .preferred_group_size = required || most < PREFERRED_GROUP_SIZE ? most : PREFERRED_GROUP_SIZE,
      .required_group_size = {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                              properties.requiredGroupSizeZ},
      .sub_group_size = properties.maxSubgroupSize,
      .required_sub_group_size = properties.requiredSubgroupSize,
      .local_memory_bytes = properties.localMemSize,
      .private_memory_bytes = (uint64_t)properties.privateMemSize + properties.spillMemSize,
  };
  return TAC_OK;
}

tac_status_t kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                           tac_adapter_kernel_desc_t *out_desc) {
  const size_t name_bytes = strlen(name) + 1;
  tac_adapter_kernel_t *kernel = calloc(1, sizeof *kernel + name_bytes);
  if (!kernel) return ADAPTER_OUT_OF_MEMORY("a kernel");
  memcpy(kernel->name, name, name_bytes);
  kernel->device = program->device;
  kernel->program = program;
  kernel->module = program->modules[0];
  kernel->signature = signatures_find(&program->signatures, kernel->name);
  kernel->wrapped = native != NULL;
  kernel->first.handle = native;
  pthread_mutex_init(&kernel->first.lock, NULL);
  pthread_mutex_init(&kernel->probe.lock, NULL);

  tac_status_t status = native ? TAC_OK : find_in_modules(kernel);
  if (status == TAC_OK) status = allow_indirect_access(kernel->first.handle);
  if (status == TAC_OK) status = describe(kernel);
  if (status != TAC_OK) {
    kernel_destroy(kernel);
    return status;
  }
  out_desc->kernel = kernel;
  out_desc->native = kernel->first.handle;
  out_desc->info = &kernel->info;
  if (kernel->signature.arg_count == kernel->info.arg_count) {
    out_desc->arg_bytes = kernel->signature.arg_bytes;
  }
  return TAC_OK;
}

// Level Zero does not tell a kernel's module.
tac_status_t kernel_identify(tac_adapter_device_t *device, void *native, char **out_name,
                             void **out_program) {
  (void)device;
  size_t bytes = 0;
  TRY(CALL(zeKernelGetName, native, &bytes, NULL));
  char *name = calloc(bytes + 1, 1);
  if (!name) return ADAPTER_OUT_OF_MEMORY("a kernel's name");
  const tac_status_t status = CALL(zeKernelGetName, native, &bytes, name);
  if (status != TAC_OK) {
    free(name);
    return status;
  }
  *out_name = name;
  *out_program = NULL;
  return TAC_OK;
}

bool kernel_prints(const tac_adapter_kernel_t *kernel) {
  return kernel->signature.prints;
}

static void instance_clear(const tac_adapter_kernel_t *kernel, instance_t *instance) {
  if (instance->handle && driver.zeKernelDestroy(instance->handle) != ZE_RESULT_SUCCESS) {
    program_keep_modules(kernel->program);
  }
  pthread_mutex_destroy(&instance->lock);
}

void kernel_destroy(tac_adapter_kernel_t *kernel) {
  for (instance_t *instance = kernel->first.next; instance;) {
    instance_t *next = instance->next;
    instance_clear(kernel, instance);
    free(instance);
    instance = next;
  }
  if (kernel->wrapped) kernel->first.handle = NULL;
  instance_clear(kernel, &kernel->first);
  instance_clear(kernel, &kernel->probe);
  free(kernel);
}

// NULL if there is no room for another.
static instance_t *add_locked_instance(tac_adapter_kernel_t *kernel) {
  instance_t *instance = calloc(1, sizeof *instance);
  if (!instance) return NULL;
  pthread_mutex_init(&instance->lock, NULL);
  if (create_native(kernel, &instance->handle) != ZE_RESULT_SUCCESS) instance->handle = NULL;
  if (!instance->handle || allow_indirect_access(instance->handle) != TAC_OK) {
    instance_clear(kernel, instance);
    free(instance);
    return NULL;
  }
  pthread_mutex_lock(&instance->lock);
  instance_t *next = kernel->first.next;
  do {
    instance->next = next;
  } while (!atomic_compare_exchange_weak(&kernel->first.next, &next, instance));
  return instance;
}

static instance_t *lock_instance(tac_adapter_kernel_t *kernel) {
  if (!kernel->wrapped) {
    for (instance_t *instance = &kernel->first; instance; instance = instance->next) {
      if (pthread_mutex_trylock(&instance->lock) == 0) return instance;
    }
    instance_t *added = add_locked_instance(kernel);
    if (added) return added;
  }
  pthread_mutex_lock(&kernel->first.lock);
  return &kernel->first;
}

static tac_status_t set_argument(const tac_adapter_kernel_t *kernel, ze_kernel_handle_t handle,
                                 uint32_t index, const tac_arg_t *arg) {
  size_t bytes = arg->bytes;
  const void *value = arg->kind == TAC_ARG_LOCAL ? NULL : arg->value;
  if (arg->kind == TAC_ARG_POINTER) {
    bytes = sizeof arg->value;
    value = arg->value ? &arg->value : NULL;
    if (kernel->signature.has_narrow_offsets && memory_is_large(kernel->device, arg->value)) {
      return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                          "argument %u points into an allocation of 4 GiB or more, which kernel %s "
                          "cannot span: build it from SPIR-V, or with " WIDE_OFFSETS_OPTION,
                          index, kernel->name);
    }
  }
  const ze_result_t result = driver.zeKernelSetArgumentValue(handle, index, bytes, value);
  if (result == ZE_RESULT_SUCCESS) return TAC_OK;
  char detail[256];
  snprintf(detail, sizeof detail, "argument %u (%zu bytes) of kernel %s", index, bytes,
           kernel->name);
  return driver_fail("zeKernelSetArgumentValue", result, detail);
}

static tac_status_t set_offset(const tac_adapter_kernel_t *kernel, instance_t *instance,
                               const uint64_t *offset) {
  const uint64_t bits = offset[0] | offset[1] | offset[2];
  if (bits == 0 && !instance->has_offset) return TAC_OK;
  if (!kernel->device->platform->has.global_offsets) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "a global offset needs the driver's extension %s",
                        ZE_GLOBAL_OFFSET_EXP_NAME);
  }
  if (bits > UINT32_MAX) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_LAUNCH, "Level Zero's global offsets have only 32 bits");
  }
  TRY(CALL(zeKernelSetGlobalOffsetExp, instance->handle, (uint32_t)offset[0], (uint32_t)offset[1],
           (uint32_t)offset[2]));
  instance->has_offset = bits != 0;
  return TAC_OK;
}

// Not all of Intel's drivers check this, and groups that wait for one that cannot start would hang.
static tac_status_t check_groups_fit(const tac_adapter_kernel_t *kernel, ze_kernel_handle_t handle,
                                     ze_group_count_t groups) {
  uint32_t most = 0;
  TRY(CALL(zeKernelSuggestMaxCooperativeGroupCount, handle, &most));
  if ((uint64_t)groups.groupCountX * groups.groupCountY <= most / groups.groupCountZ) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_INVALID_LAUNCH,
                      "a cooperative launch of %s has %u x %u x %u groups, but only %u run at once",
                      kernel->name, groups.groupCountX, groups.groupCountY, groups.groupCountZ,
                      most);
}

static tac_status_t append_instance(list_t *list, instance_t *instance,
                                    const tac_adapter_launch_t *launch, sync_t sync) {
  ze_kernel_handle_t handle = instance->handle;
  const uint32_t *local = launch->local_size;
  TRY(CALL(zeKernelSetGroupSize, handle, local[0], local[1], local[2]));
  TRY(set_offset(launch->kernel, instance, launch->global_offset));
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    TRY(set_argument(launch->kernel, handle, i, &launch->args[i]));
  }
  const ze_group_count_t groups = {(uint32_t)(launch->global_size[0] / local[0]),
                                   (uint32_t)(launch->global_size[1] / local[1]),
                                   (uint32_t)(launch->global_size[2] / local[2])};
  if (launch->flags & TAC_LAUNCH_COOPERATIVE) {
    TRY(check_groups_fit(launch->kernel, handle, groups));
    return LIST_APPEND(list, sync, zeCommandListAppendLaunchCooperativeKernel, handle, &groups);
  }
  return LIST_APPEND(list, sync, zeCommandListAppendLaunchKernel, handle, &groups);
}

tac_status_t kernel_append(list_t *list, const tac_adapter_launch_t *launch, sync_t sync) {
  instance_t *instance = lock_instance(launch->kernel);
  const tac_status_t status = append_instance(list, instance, launch, sync);
  pthread_mutex_unlock(&instance->lock);
  return status;
}

// With the probe's lock held. The driver answers for the group size that was last set.
static tac_status_t probe_groups(tac_adapter_kernel_t *kernel, uint32_t group_size,
                                 uint32_t *out_count) {
  if (!kernel->module) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "the groups of %s can be counted only if it is wrapped with its module",
                        kernel->name);
  }
  if (!kernel->probe.handle) {
    ze_kernel_handle_t handle = NULL;
    TRY(driver_check("zeKernelCreate", create_native(kernel, &handle)));
    kernel->probe.handle = handle;
  }
  const uint32_t in_a_row[] = {group_size, 1, 1};
  const uint32_t *size =
      kernel->info.required_group_size[0] ? kernel->info.required_group_size : in_a_row;
  TRY(CALL(zeKernelSetGroupSize, kernel->probe.handle, size[0], size[1], size[2]));
  return CALL(zeKernelSuggestMaxCooperativeGroupCount, kernel->probe.handle, out_count);
}

// Which arguments are local is not known here, so the driver cannot be told their size. Each
// subslice has at least the local memory that one group may use.
static uint64_t groups_with_local_memory(const tac_adapter_kernel_t *kernel, size_t bytes) {
  const tac_adapter_device_t *device = kernel->device;
  const uint64_t available = device->info.local_memory_bytes;
  if (bytes > available || kernel->info.local_memory_bytes > available - bytes) return 0;
  uint64_t taken = LOCAL_MEMORY_GRAIN;
  while (taken < bytes + kernel->info.local_memory_bytes) taken *= 2;
  const uint32_t units = device->properties.numEUsPerSubslice;
  const uint64_t subslices = units ? device->info.compute_units / units : 1;
  return subslices * (taken < available ? available / taken : 1);
}

tac_status_t kernel_get_max_cooperative_groups(tac_adapter_kernel_t *kernel, uint32_t group_size,
                                               size_t local_memory_bytes, uint32_t *out_count) {
  uint32_t count = 0;
  pthread_mutex_lock(&kernel->probe.lock);
  const tac_status_t status = probe_groups(kernel, group_size, &count);
  pthread_mutex_unlock(&kernel->probe.lock);
  TRY(status);
  const uint64_t fitting =
      local_memory_bytes ? groups_with_local_memory(kernel, local_memory_bytes) : count;
  *out_count = fitting < count ? (uint32_t)fitting : count;
  return TAC_OK;
}
