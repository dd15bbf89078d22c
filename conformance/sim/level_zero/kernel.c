// Kernels, which hold their arguments and sizes, and launches, which take a copy of them.
#include "core/launch.h"
#include "migration.h"
#include "module.h"

typedef struct argument {
  bool is_set;
  size_t local_bytes;
  memory_use use;  // of a pointer
  void *value;
  size_t size;  // of the value
} argument;

typedef struct kernel {
  module *home;
  const tac_host_kernel_t *code;
  cpu_kernel *on_cpu;  // optional: it runs in place of the code
  atomic_bool in_use;
  ze_kernel_indirect_access_flags_t indirect_access;
  uint32_t group_size[3];  // zeros until it is set
  uint32_t offset[3];
  argument arguments[];
} kernel;

static size_t aligned(size_t size) {
  return (size + TAC_HOST_MAX_ALIGNMENT - 1) & ~(size_t)(TAC_HOST_MAX_ALIGNMENT - 1);
}

ze_result_t zeKernelCreate(ze_module_handle_t hModule, const ze_kernel_desc_t *desc,
                           ze_kernel_handle_t *phKernel) {
  BEGIN();
  GET(module, home, hModule);
  TYPED(desc, ZE_STRUCTURE_TYPE_KERNEL_DESC);
  VALID(!module_has_imports(home), INVALID_MODULE_UNLINKED);
  cpu_kernel *on_cpu = home->on_cpu ? cpu_kernel_create(home->on_cpu, desc->pKernelName) : NULL;
  const tac_host_kernel_t *code = on_cpu ? cpu_kernel_shape(on_cpu) : NULL;
  for (size_t i = 0; i < home->part_count && !code; i++) {
    code = tac_host_module_find_kernel(home->parts[i], desc->pKernelName);
  }
  VALID(code, INVALID_KERNEL_NAME);
  kernel *created = sim_allocate(sizeof *created + code->parameter_count * sizeof(argument));
  created->home = home;
  created->code = code;
  created->on_cpu = on_cpu;
  home->kernel_count++;
  *phKernel = sim_handle_create(SIM_OBJECT_KERNEL, "kernel", created);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t hKernel) {
  BEGIN();
  kernel *found = sim_handle_destroy(hKernel, "kernel");
  VALID(found, INVALID_NULL_HANDLE);
  for (uint32_t i = 0; i < found->code->parameter_count; i++) free(found->arguments[i].value);
  cpu_kernel_destroy(found->on_cpu);
  found->home->kernel_count--;
  free(found);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t hKernel,
                                  ze_kernel_properties_t *pKernelProperties) {
  BEGIN();
  GET(kernel, found, hKernel);
  TYPED(pKernelProperties, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
  const uint32_t *required = found->code->required_local_size;
  *pKernelProperties = (ze_kernel_properties_t){.stype = pKernelProperties->stype,
                                                .pNext = pKernelProperties->pNext,
                                                .numKernelArgs = found->code->parameter_count,
                                                .requiredGroupSizeX = required[0],
                                                .requiredGroupSizeY = required[1],
                                                .requiredGroupSizeZ = required[2],
                                                .maxSubgroupSize = SUB_GROUP_SIZE,
                                                .maxNumSubgroups = MAX_GROUP_SIZE / SUB_GROUP_SIZE};
  if (found->on_cpu) cpu_kernel_describe(found->on_cpu, pKernelProperties);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetName(ze_kernel_handle_t hKernel, size_t *pSize, char *pName) {
  BEGIN();
  GET(kernel, found, hKernel);
  const size_t size = strlen(found->code->name) + 1;
  if (pName && *pSize > 0) memcpy(pName, found->code->name, *pSize < size ? *pSize : size);
  *pSize = size;
  return ZE_RESULT_SUCCESS;
}

// Changes a part of the kernel's state, which only one thread may do at a time.
static ze_result_t change(kernel *changed, void *part, const void *value, size_t size) {
  TRY(exclusive_begin(&changed->in_use, "kernel"));
  memcpy(part, value, size);
  exclusive_end(&changed->in_use);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetIndirectAccess(ze_kernel_handle_t hKernel,
                                      ze_kernel_indirect_access_flags_t flags) {
  BEGIN();
  GET(kernel, found, hKernel);
  return change(found, &found->indirect_access, &flags, sizeof flags);
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t hKernel, uint32_t groupSizeX,
                                 uint32_t groupSizeY, uint32_t groupSizeZ) {
  BEGIN();
  GET(kernel, found, hKernel);
  const uint32_t size[] = {groupSizeX, groupSizeY, groupSizeZ};
  uint64_t items = 1;
  for (size_t i = 0; i < 3; i++) {
    const uint32_t required = found->code->required_local_size[i];
    items *= size[i];
    VALID(items > 0 && items <= MAX_GROUP_SIZE && (required == 0 || size[i] == required),
          INVALID_GROUP_SIZE_DIMENSION);
  }
  return change(found, found->group_size, size, sizeof size);
}

ze_result_t zeKernelSetGlobalOffsetExp(ze_kernel_handle_t hKernel, uint32_t offsetX,
                                       uint32_t offsetY, uint32_t offsetZ) {
  BEGIN();
  GET(kernel, found, hKernel);
  const uint32_t offset[] = {offsetX, offsetY, offsetZ};
  return change(found, found->offset, offset, sizeof offset);
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t hKernel, uint32_t argIndex, size_t argSize,
                                     const void *pArgValue) {
  BEGIN();
  GET(kernel, found, hKernel);
  VALID(argIndex < found->code->parameter_count, INVALID_KERNEL_ARGUMENT_INDEX);
  const tac_host_parameter_t *parameter = &found->code->parameters[argIndex];
  const bool is_local = parameter->kind == TAC_HOST_PARAMETER_LOCAL;
  const size_t size = parameter->size ? parameter->size : argSize;
  DEMAND(is_local || argSize == size || !found->home->is_from_spirv, INVALID_KERNEL_ARGUMENT_SIZE,
         "argument %u has the wrong size, which Intel's driver would not notice", argIndex);
  VALID(is_local ? !pArgValue && argSize <= LOCAL_MEMORY_BYTES : argSize == size,
        INVALID_KERNEL_ARGUMENT_SIZE);
  TRY(exclusive_begin(&found->in_use, "kernel"));
  argument *set = &found->arguments[argIndex];
  set->is_set = true;
  set->local_bytes = is_local ? argSize : 0;
  if (!set->value || set->size != size) set->value = sim_reallocate(set->value, size + 1);
  set->size = size;
  if (pArgValue) {
    memcpy(set->value, pArgValue, size);
  } else {
    memset(set->value, 0, size);
  }
  exclusive_end(&found->in_use);
  return ZE_RESULT_SUCCESS;
}

static size_t local_bytes_of(const kernel *of) {
  size_t bytes = 0;
  for (uint32_t i = 0; i < of->code->parameter_count; i++) {
    bytes += aligned(of->arguments[i].local_bytes);
  }
  return bytes;
}

// Like Intel's driver, it goes by the local arguments that were last set.
static uint32_t resident_groups(const kernel *of) {
  if (of->on_cpu) return 1;  // that runtime may run one group after another
  const size_t bytes = local_bytes_of(of);
  const size_t fitting = bytes ? LOCAL_MEMORY_BYTES / bytes : SUBSLICE_GROUPS;
  return SUBSLICE_COUNT * (uint32_t)(fitting < SUBSLICE_GROUPS ? fitting : SUBSLICE_GROUPS);
}

ze_result_t zeKernelSuggestMaxCooperativeGroupCount(ze_kernel_handle_t hKernel,
                                                    uint32_t *totalGroupCount) {
  BEGIN();
  GET(kernel, found, hKernel);
  DEMAND(found->group_size[0], INVALID_GROUP_SIZE_DIMENSION, "the group size has not been set");
  *totalGroupCount = resident_groups(found);
  return ZE_RESULT_SUCCESS;
}

// ---- Launches.

typedef struct launch {
  command base;
  ze_kernel_handle_t of;
  cpu_kernel *on_cpu;
  const device *user;
  bool cooperative;
  tac_host_launch range;
  uint32_t argument_count;
  memory_use *uses;
  size_t *sizes;   // of each value, or of its local memory
  void *values[];  // followed by those two, and by what the values point to
} launch;

static bool has_what_it_uses(const launch *self) {
  bool live = sim_device_is_lost(self->user->hardware) || sim_handle_get(self->of, "kernel");
  for (uint32_t i = 0; i < self->argument_count && live; i++) live = memory_is_live(&self->uses[i]);
  return live;
}

static void run_launch(const command *base) {
  const launch *self = (const launch *)base;
  sim_device *hardware = self->user->hardware;
  if (!has_what_it_uses(self) || sim_device_is_lost(hardware)) return;
  const memory_use *taken_back = NULL;
  void *on_host = NULL;
  for (uint32_t i = 0; i < self->argument_count && !on_host; i++) {
    taken_back = &self->uses[i];
    on_host = migration_begin_use(taken_back);
  }
  if (!self->on_cpu) {
    sim_run_launch(hardware, &self->range, self->cooperative);
  } else if (!cpu_kernel_run(self->on_cpu, &self->range, self->sizes)) {
    sim_device_lose(hardware);
  }
  if (on_host) migration_end_use(taken_back, on_host);
  if (!sim_device_is_lost(hardware)) has_what_it_uses(self);
}

static void migrate_arguments(const command *base) {
  const launch *self = (const launch *)base;
  for (uint32_t i = 0; i < self->argument_count; i++) {
    migration_move_to_device(self->user, &self->uses[i]);
  }
}

static ze_result_t check_argument(const command_list *list, kernel *of, uint32_t index) {
  const tac_host_parameter_t *parameter = &of->code->parameters[index];
  argument *checked = &of->arguments[index];
  DEMAND(checked->is_set, INVALID_ARGUMENT, "argument %u has not been set", index);
  void *const *words = checked->value;
  if (parameter->kind == TAC_HOST_PARAMETER_POINTER) {
    TRY(memory_check(list->owner, list->target, words[0], 0, &checked->use));
    DEMAND(!checked->use.is_large || !of->home->has_narrow_offsets, INVALID_ARGUMENT,
           "the kernel was built with 32-bit offsets, and argument %u needs more", index);
    return ZE_RESULT_SUCCESS;
  }
  for (size_t i = 0; i < checked->size / sizeof *words; i++) {
    TRY(memory_check_indirect(list->target, words[i], of->indirect_access));
  }
  return ZE_RESULT_SUCCESS;
}

static launch *copy_arguments(const kernel *from) {
  const uint32_t count = from->code->parameter_count;
  size_t size =
      sizeof(launch) + count * (sizeof(void *) + sizeof(memory_use) + sizeof(size_t)) + aligned(1);
  for (uint32_t i = 0; i < count; i++) size += aligned(from->arguments[i].size);
  launch *created = command_create(size, SIM_COMMAND_KERNEL, run_launch);
  created->argument_count = count;
  created->uses = (memory_use *)&created->values[count];
  created->sizes = (size_t *)&created->uses[count];
  char *value = (char *)aligned((uintptr_t)&created->sizes[count]);
  uint32_t local_offset = 0;
  for (uint32_t i = 0; i < count; i++) {
    const tac_host_parameter_t *parameter = &from->code->parameters[i];
    const argument *each = &from->arguments[i];
    const bool is_local = parameter->kind == TAC_HOST_PARAMETER_LOCAL;
    created->values[i] = memcpy(value, is_local ? &local_offset : each->value, each->size);
    created->sizes[i] = is_local ? each->local_bytes : each->size;
    created->uses[i] = each->use;
    value += aligned(each->size);
    local_offset += (uint32_t)aligned(each->local_bytes);
  }
  return created;
}

static ze_result_t create_launch(const command_list *list, kernel *of,
                                 const ze_group_count_t *groups, bool cooperative,
                                 launch **out_launch) {
  DEMAND(of->home->owner == list->owner && device_covers(of->home->target, list->target),
         INVALID_ARGUMENT, "the kernel is of another context or device");
  DEMAND(list->group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE,
         INVALID_COMMAND_LIST_TYPE, "the list's queue group runs no kernels");
  DEMAND(of->group_size[0], INVALID_GROUP_SIZE_DIMENSION, "the group size has not been set");
  for (uint32_t i = 0; i < of->code->parameter_count; i++) TRY(check_argument(list, of, i));
  tac_host_launch range = {
      .kernel = of->code,
      .local_bytes = local_bytes_of(of),
      .dimensions = 3,
      .local_size = {of->group_size[0], of->group_size[1], of->group_size[2]},
      .group_count = {groups->groupCountX, groups->groupCountY, groups->groupCountZ},
      .global_offset = {of->offset[0], of->offset[1], of->offset[2]},
  };
  const uint64_t count = tac_host_launch_groups(&range);
  VALID(count > 0, INVALID_ARGUMENT);
  DEMAND(!cooperative || count <= resident_groups(of), INVALID_ARGUMENT,
         "the groups of a cooperative launch cannot all run at once");
  size_t asked_bytes = 0;
  for (uint32_t i = 0; i < of->code->parameter_count; i++) {
    asked_bytes += of->arguments[i].local_bytes;
  }
  VALID(asked_bytes <= LOCAL_MEMORY_BYTES, OUT_OF_DEVICE_MEMORY);
  launch *created = *out_launch = copy_arguments(of);
  range.arguments = created->values;
  created->range = range;
  created->on_cpu = of->on_cpu;
  created->user = list->target;
  created->base.on_submit = migrate_arguments;
  const tac_host_global_t *printf_buffer = module_find_global(of->home, "printf_buffer");
  if (printf_buffer) created->base.printf_buffer = printf_buffer->address;
  created->cooperative = cooperative;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t append_launch(ze_command_list_handle_t list_handle, ze_kernel_handle_t handle,
                                 const ze_group_count_t *groups, bool cooperative,
                                 ze_event_handle_t signal, uint32_t wait_count,
                                 ze_event_handle_t *waits) {
  GET(command_list, list, list_handle);
  GET(kernel, found, handle);
  launch *created = NULL;
  TRY(exclusive_begin(&found->in_use, "kernel"));
  const ze_result_t result = create_launch(list, found, groups, cooperative, &created);
  exclusive_end(&found->in_use);
  TRY(result);
  created->of = handle;
  return list_append(list, &created->base, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t hCommandList,
                                            ze_kernel_handle_t hKernel,
                                            const ze_group_count_t *pLaunchFuncArgs,
                                            ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                            ze_event_handle_t *phWaitEvents) {
  BEGIN();
  return append_launch(hCommandList, hKernel, pLaunchFuncArgs, false, hSignalEvent, numWaitEvents,
                       phWaitEvents);
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t hCommandList,
                                                       ze_kernel_handle_t hKernel,
                                                       const ze_group_count_t *pLaunchFuncArgs,
                                                       ze_event_handle_t hSignalEvent,
                                                       uint32_t numWaitEvents,
                                                       ze_event_handle_t *phWaitEvents) {
  BEGIN();
  return append_launch(hCommandList, hKernel, pLaunchFuncArgs, true, hSignalEvent, numWaitEvents,
                       phWaitEvents);
}
