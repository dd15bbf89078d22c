// Makes kernels; program.h has their lifetime.
#include <stdlib.h>
#include <string.h>

#include "base/intern.h"
#include "resource/program.h"

static tac_status_t add_kernel(tac_program_t *program, const char *name, void *native,
                               tac_kernel_t **out_kernel) {
  tac_device_t *device = program->device;
  listed_kernel_t *listed = calloc(1, sizeof *listed);
  if (!listed) return OUT_OF_MEMORY("a kernel");
  tac_kernel_t *kernel = &listed->kernel;
  kernel->desc.struct_size = sizeof kernel->desc;
  tac_status_t status =
      device->adapter->kernel_create(program->desc.program, name, native, &kernel->desc);
  if (status != TAC_OK) {
    free(listed);
    return device_note(device, status);
  }
  handle_init(&kernel->handle, HANDLE_KERNEL, REF_INTERNAL);
  kernel->device = device;
  kernel->is_foreign = native || program->is_wrapped;
  tac_kernel_info_t *info = &kernel->info;
  struct_read(info, sizeof *info, kernel->desc.info);
  info->name = name;
  info->program = program;
  if (info->max_group_size == 0) info->max_group_size = MAX(device->info.max_group_size, 1);
  if (info->preferred_group_size == 0 || info->preferred_group_size > info->max_group_size) {
    info->preferred_group_size = info->max_group_size;
  }
  kernel->limits = command_launch_limits(kernel);
  tree_add(&program->kernels, &listed->node,
           TREE_KEY((uintptr_t)name, native ? (uintptr_t)listed : 0));
  *out_kernel = kernel;
  return TAC_OK;
}

static tac_status_t get_kernel(tac_program_t *program, const char *name, void *native,
                               tac_kernel_t **out_kernel) {
  CHECK_POINTER(name);
  CHECK_POINTER(out_kernel);
  const char *interned = intern(name);
  if (!interned) return OUT_OF_MEMORY("a kernel's name");
  tac_status_t status = TAC_OK;
  pthread_mutex_lock(&program->lock);
  tree_node_t *node = tree_first_from(&program->kernels, TREE_KEY((uintptr_t)interned));
  tac_kernel_t *kernel = NULL;
  if (!native && node && node->key.words[0] == (uintptr_t)interned && node->key.words[1] == 0) {
    kernel = &CONTAINER_OF(node, listed_kernel_t, node)->kernel;
  } else {
    status = add_kernel(program, interned, native, &kernel);
  }
  pthread_mutex_unlock(&program->lock);
  TRY(status);
  *out_kernel = kernel;
  return tac_kernel_retain(kernel);
}

tac_status_t tac_kernel_create(tac_program_t *program, const char *name,
                               tac_kernel_t **out_kernel) {
  TRY(program_check_linked(program));
  return get_kernel(program, name, NULL, out_kernel);
}

tac_status_t tac_kernel_wrap(tac_program_t *program, void *native, const char *name,
                             tac_kernel_t **out_kernel) {
  TRY(program_check_linked(program));
  TRY(device_open_for_wrapping(program->device));
  CHECK_POINTER(native);
  return get_kernel(program, name, native, out_kernel);
}

tac_status_t tac_device_wrap_kernel(tac_device_t *device, void *native, tac_kernel_t **out_kernel) {
  TRY(device_open_for_wrapping(device));
  CHECK_POINTER(native);
  CHECK_POINTER(out_kernel);
  TRY(device_require(device, device->adapter->kernel_identify != NULL,
                     "wrapping a kernel without its program"));
  char *name = NULL;
  void *native_program = NULL;
  TRY(device_note(
      device, device->adapter->kernel_identify(device->native, native, &name, &native_program)));
  tac_program_t *program = NULL;
  tac_status_t status = program_wrap(device, native_program, &program);
  if (status == TAC_OK) status = get_kernel(program, name, native, out_kernel);
  (void)tac_program_release(program);
  free(name);
  return status;
}

tac_status_t tac_kernel_retain(tac_kernel_t *kernel) {
  TRY(handle_retain(kernel, HANDLE_KERNEL));
  return tac_program_retain(kernel->info.program);
}

tac_status_t tac_kernel_release(tac_kernel_t *kernel) {
  if (!kernel) return TAC_OK;
  TRY(handle_check_release(kernel, HANDLE_KERNEL));
  (void)handle_unref(&kernel->handle, REF_USER);
  return tac_program_release(kernel->info.program);
}

tac_status_t tac_kernel_get_info(tac_kernel_t *kernel, tac_kernel_info_t *out_info) {
  TRY(handle_check(kernel, HANDLE_KERNEL));
  CHECK_OUTPUT(out_info);
  struct_write(out_info, &kernel->info, sizeof kernel->info);
  return TAC_OK;
}

tac_status_t tac_kernel_get_max_cooperative_groups(tac_kernel_t *kernel, uint32_t group_size,
                                                   size_t local_memory_bytes, uint32_t *out_count) {
  TRY(handle_check(kernel, HANDLE_KERNEL));
  CHECK_POINTER(out_count);
  tac_device_t *device = kernel->device;
  bool is_supported = device_has(device, TAC_CAP_COOPERATIVE_LAUNCH) &&
                      device->adapter->kernel_get_max_cooperative_groups;
  TRY(device_require(device, is_supported, "cooperative launches"));
  if (group_size == 0 || group_size > kernel->info.max_group_size) {
    return FAIL(TAC_ERROR_INVALID_LAUNCH, "%s takes work-groups of 1 to %u work-items, not %u",
                kernel->info.name, kernel->info.max_group_size, group_size);
  }
  return device_note(device, device->adapter->kernel_get_max_cooperative_groups(
                                 kernel->desc.kernel, group_size, local_memory_bytes, out_count));
}

tac_status_t tac_kernel_get_native(tac_kernel_t *kernel, void **out_native) {
  TRY(handle_check(kernel, HANDLE_KERNEL));
  CHECK_POINTER(out_native);
  TRY(device_require_natives(kernel->device));
  *out_native = kernel->desc.native;
  return TAC_OK;
}
