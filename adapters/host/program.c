#include "program.h"

#include <stdlib.h>
#include <string.h>

#include "host_module.h"

// Large enough to hide the cost of starting a group, small enough to spread a range over threads.
#define PREFERRED_GROUP_SIZE 256

struct tac_adapter_program {
  tac_host_module *module;
  char kernel_names[];
};

// Takes over the module, unless it returns NULL.
static tac_adapter_program_t *make_program(tac_host_module *module) {
  const tac_host_kernel_t *kernel = NULL;
  size_t name_bytes = 1;
  for (size_t i = 0; (kernel = tac_host_module_kernel_at(module, i)); i++) {
    name_bytes += strlen(kernel->name) + 1;
  }
  tac_adapter_program_t *program = calloc(1, sizeof *program + name_bytes);
  if (!program) return NULL;
  program->module = module;
  char *end = program->kernel_names;
  for (size_t i = 0; (kernel = tac_host_module_kernel_at(module, i)); i++) {
    if (i > 0) *end++ = ';';
    end = stpcpy(end, kernel->name);
  }
  return program;
}

// The image is already machine code, so the options have no compiler to go to.
tac_status_t host_program_build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                                tac_adapter_program_desc_t *out_desc) {
  (void)device;
  char error[512];
  tac_host_module *module =
      tac_host_module_load(desc->image, desc->image_bytes, error, sizeof error);
  if (!module) return ADAPTER_FAIL(TAC_ERROR_INVALID_IMAGE, "%s", error);
  tac_adapter_program_t *program = make_program(module);
  if (!program) {
    tac_host_module_unload(module);
    return ADAPTER_OUT_OF_MEMORY("a program");
  }
  out_desc->program = program;
  out_desc->kernel_names = program->kernel_names;
  return TAC_OK;
}

void host_program_destroy(tac_adapter_program_t *program) {
  tac_host_module_unload(program->module);
  free(program);
}

tac_status_t host_program_get_global(tac_adapter_program_t *program, const char *name,
                                     void **out_pointer, size_t *out_bytes) {
  const tac_host_global_t *global = tac_host_module_find_global(program->module, name);
  if (!global) {
    return ADAPTER_FAIL(TAC_ERROR_NOT_FOUND, "the program has no global '%s'", name);
  }
  *out_pointer = global->address;
  *out_bytes = global->size;
  return TAC_OK;
}

tac_status_t host_kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                                tac_adapter_kernel_desc_t *out_desc) {
  (void)native;  // Null without TAC_CAP_WRAP_NATIVE.
  const tac_host_kernel_t *code = tac_host_module_find_kernel(program->module, name);
  if (!code) {
    return ADAPTER_FAIL(TAC_ERROR_NOT_FOUND, "the program has no kernel '%s'", name);
  }
  tac_adapter_kernel_t *kernel = malloc(sizeof *kernel + code->parameter_count * sizeof(uint32_t));
  if (!kernel) return ADAPTER_OUT_OF_MEMORY("a kernel");
  kernel->code = code;
  kernel->info = (tac_kernel_info_t){.struct_size = sizeof kernel->info,
                                     .arg_count = code->parameter_count,
                                     .max_group_size = TAC_HOST_MAX_GROUP_SIZE,
                                     .preferred_group_size = PREFERRED_GROUP_SIZE,
                                     .sub_group_size = 1};
  memcpy(kernel->info.required_group_size, code->required_local_size,
         sizeof code->required_local_size);
  for (uint32_t i = 0; i < code->parameter_count; i++) {
    kernel->arg_bytes[i] = code->parameters[i].size;
  }
  out_desc->kernel = kernel;
  out_desc->info = &kernel->info;
  out_desc->arg_bytes = kernel->arg_bytes;
  return TAC_OK;
}

void host_kernel_destroy(tac_adapter_kernel_t *kernel) {
  free(kernel);
}
