#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One input of the driver's compiler.
typedef struct source {
  ze_module_format_t format;
  const uint8_t *image;  // The loader's.
  size_t image_bytes;
  char *options;
  ze_module_constants_t constants;  // Points into the three arrays below.
  uint32_t *ids;
  const void **pointers;
  uint64_t *values;  // The driver is told no sizes, and reads as much as the module declares.
} source_t;

static void source_destroy(source_t *source) {
  if (!source) return;
  free(source->options);
  free(source->ids);
  free(source->pointers);
  free(source->values);
  free(source);
}

static tac_status_t source_set(source_t *source, const tac_program_desc_t *desc) {
  const uint32_t count = desc->constant_count;
  source->format =
      desc->format == TAC_IMAGE_SPIRV ? ZE_MODULE_FORMAT_IL_SPIRV : ZE_MODULE_FORMAT_NATIVE;
  source->image = desc->image;
  source->image_bytes = desc->image_bytes;
  source->options = strdup(desc->options);
  if (!source->options) return ADAPTER_OUT_OF_MEMORY("a program's options");
  if (count == 0) return TAC_OK;
  if (desc->format != TAC_IMAGE_SPIRV) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "only SPIR-V has specialization constants");
  }
  source->ids = calloc(count, sizeof *source->ids);
  source->pointers = calloc(count, sizeof *source->pointers);
  source->values = calloc(count, sizeof *source->values);
  if (!source->ids || !source->pointers || !source->values) {
    return ADAPTER_OUT_OF_MEMORY("specialization constants");
  }
  for (uint32_t i = 0; i < count; i++) {
    const tac_spec_constant_t *constant = &desc->constants[i];
    if (constant->bytes > sizeof *source->values) {
      return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                          "specialization constant %u has %u bytes, but a scalar has at most 8",
                          constant->id, constant->bytes);
    }
    source->ids[i] = constant->id;
    source->pointers[i] = memcpy(&source->values[i], constant->value, constant->bytes);
  }
  source->constants = (ze_module_constants_t){count, source->ids, source->pointers};
  return TAC_OK;
}

// Adds `text` to a list of texts, which starts out as NULL.
static bool join(char **list, const char *separator, const char *text) {
  if (!*text) return true;
  const size_t used = *list ? strlen(*list) : 0;
  char *grown = realloc(*list, used + strlen(separator) + strlen(text) + 1);
  if (!grown) return false;
  stpcpy(stpcpy(grown + used, used ? separator : ""), text);
  *list = grown;
  return true;
}

// Moves the driver's log, if it gave one, into the program's. Losing it does not fail the build.
static void keep_log(tac_adapter_program_t *program, ze_module_build_log_handle_t log) {
  if (!log) return;
  size_t bytes = 0;
  char *text = driver.zeModuleBuildLogGetString(log, &bytes, NULL) == ZE_RESULT_SUCCESS
                   ? calloc(bytes + 1, 1)
                   : NULL;
  if (text && driver.zeModuleBuildLogGetString(log, &bytes, text) == ZE_RESULT_SUCCESS) {
    join(&program->log, "\n", text);
  }
  free(text);
  driver.zeModuleBuildLogDestroy(log);
}

static tac_status_t create_module(tac_adapter_program_t *program, const ze_module_desc_t *desc) {
  const tac_adapter_device_t *device = program->device;
  ze_module_handle_t module = NULL;
  ze_module_build_log_handle_t log = NULL;
  const ze_result_t result =
      driver.zeModuleCreate(device->platform->context, device->handle, desc, &module, &log);
  keep_log(program, log);
  if (result == ZE_RESULT_SUCCESS) {
    program->modules[program->module_count++] = module;
    return TAC_OK;
  }
  // Intel's driver reports a binary for another device as a failed build.
  if (desc->format == ZE_MODULE_FORMAT_NATIVE &&
      (result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE ||
       result == ZE_RESULT_ERROR_INVALID_NATIVE_BINARY)) {
    return adapter_loader->fail(
        TAC_ERROR_INVALID_IMAGE, result,
        "the image is neither SPIR-V nor a binary for %s: zeModuleCreate gave %#x%s%s",
        device->info.name, (unsigned)result, program->log ? ": " : "",
        program->log ? program->log : "");
  }
  return driver_fail("zeModuleCreate", result, program->log);
}

// The caller frees the result. Intel's compiler keeps the names of globals only on request, and for
// some devices gives a kernel 32-bit offsets unless it is told that an allocation may be larger.
static char *flags_for(const tac_adapter_device_t *device, const source_t *source,
                       const char *link_options) {
  const bool is_for_intel =
      device->info.vendor_id == INTEL_VENDOR_ID && source->format == ZE_MODULE_FORMAT_IL_SPIRV;
  const bool needs_wide_offsets =
      device->info.max_allocation_bytes > device->plain_allocation_bytes;
  char *flags = NULL;
  const int length = asprintf(&flags, "%s %s%s%s", source->options, link_options,
                              is_for_intel ? " -ze-take-global-address" : "",
                              is_for_intel && needs_wide_offsets ? " " WIDE_OFFSETS_OPTION : "");
  return length < 0 ? NULL : flags;
}

static tac_status_t build_one(tac_adapter_program_t *program, const source_t *source,
                              const char *link_options) {
  char *flags = flags_for(program->device, source, link_options);
  if (!flags) return ADAPTER_OUT_OF_MEMORY("a program's options");
  const ze_module_desc_t desc = {
      .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
      .format = source->format,
      .inputSize = source->image_bytes,
      .pInputModule = source->image,
      .pBuildFlags = flags,
      .pConstants = source->constants.numConstants ? &source->constants : NULL};
  const tac_status_t status = create_module(program, &desc);
  free(flags);
  return status;
}

static tac_status_t build_together(tac_adapter_program_t *program, uint32_t count,
                                   tac_adapter_program_t *const *inputs, const char *options) {
  size_t *sizes = calloc(count, sizeof *sizes);
  const uint8_t **images = calloc(count, sizeof *images);
  char **flags = calloc(count, sizeof *flags);
  const ze_module_constants_t **constants = calloc(count, sizeof *constants);
  bool complete = sizes && images && flags && constants;
  for (uint32_t i = 0; i < count && complete; i++) {
    const source_t *source = inputs[i]->source;
    sizes[i] = source->image_bytes;
    images[i] = source->image;
    constants[i] = &source->constants;
    flags[i] = flags_for(program->device, source, options);
    complete = flags[i] != NULL;
  }
  const ze_module_program_exp_desc_t parts = {.stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                              .count = count,
                                              .inputSizes = sizes,
                                              .pInputModules = images,
                                              .pBuildFlags = (const char **)flags,
                                              .pConstants = constants};
  // The driver ignores this image, but the validation layer wants one.
  const ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                 .pNext = &parts,
                                 .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                 .inputSize = inputs[0]->source->image_bytes,
                                 .pInputModule = inputs[0]->source->image};
  const tac_status_t status = complete
                                  ? create_module(program, &desc)
                                  : (tac_status_t)ADAPTER_OUT_OF_MEMORY("the inputs of a link");
  for (uint32_t i = 0; flags && i < count; i++) free(flags[i]);
  free(sizes);
  free(images);
  free(flags);
  free(constants);
  return status;
}

// A module builds even if it has imports. Linking resolves them, or names those that are missing.
static tac_status_t resolve_imports(tac_adapter_program_t *program) {
  ze_module_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
  if (program->module_count == 1) {
    TRY(CALL(zeModuleGetProperties, program->modules[0], &properties));
    if (!(properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS)) return TAC_OK;
  }
  ze_module_build_log_handle_t log = NULL;
  const ze_result_t result =
      driver.zeModuleDynamicLink(program->module_count, program->modules, &log);
  keep_log(program, log);
  return result == ZE_RESULT_SUCCESS ? TAC_OK
                                     : driver_fail("zeModuleDynamicLink", result, program->log);
}

// NULL if memory ran out. Intel's compiler keeps the table of globals in a kernel of its own.
static char *list_names(const char *const *names, uint32_t count) {
  size_t bytes = 1;
  for (uint32_t i = 0; i < count; i++) bytes += strlen(names[i]) + 1;
  char *list = calloc(bytes, 1);
  char *end = list;
  for (uint32_t i = 0; i < count && list; i++) {
    if (strcmp(names[i], "Intel_Symbol_Table_Void_Program") == 0) continue;
    end = stpcpy(stpcpy(end, end == list ? "" : ";"), names[i]);
  }
  return list;
}

static tac_status_t read_kernel_names(tac_adapter_program_t *program, ze_module_handle_t module) {
  uint32_t count = 0;
  TRY(CALL(zeModuleGetKernelNames, module, &count, NULL));
  if (count == 0) return TAC_OK;
  const char **names = calloc(count, sizeof *names);
  if (!names) return ADAPTER_OUT_OF_MEMORY("the names of kernels");
  tac_status_t status = CALL(zeModuleGetKernelNames, module, &count, names);
  char *list = status == TAC_OK ? list_names(names, count) : NULL;
  if (status == TAC_OK && !(list && join(&program->kernel_names, ";", list))) {
    status = ADAPTER_OUT_OF_MEMORY("the names of kernels");
  }
  free(list);
  free(names);
  return status;
}

// The caller frees the binary, also after a failure. A NUL follows it.
static tac_status_t read_binary(ze_module_handle_t module, uint8_t **out_binary,
                                size_t *out_bytes) {
  *out_binary = NULL;
  TRY(CALL(zeModuleGetNativeBinary, module, out_bytes, NULL));
  *out_binary = calloc(*out_bytes + 1, 1);
  if (!*out_binary) return ADAPTER_OUT_OF_MEMORY("a program's binary");
  return CALL(zeModuleGetNativeBinary, module, out_bytes, *out_binary);
}

static tac_status_t study_binary(tac_adapter_program_t *program, ze_module_handle_t module) {
  if (program->device->info.vendor_id != INTEL_VENDOR_ID) return TAC_OK;
  uint8_t *binary = NULL;
  size_t bytes = 0;
  tac_status_t status = read_binary(module, &binary, &bytes);
  if (status == TAC_OK && !signatures_add_binary(&program->signatures, (char *)binary, bytes)) {
    status = ADAPTER_OUT_OF_MEMORY("the signatures of kernels");
  }
  free(binary);
  return status == TAC_ERROR_UNSUPPORTED ? TAC_OK : status;
}

static tac_status_t program_create(tac_adapter_device_t *device, uint32_t max_modules,
                                   tac_adapter_program_t **out_program) {
  tac_adapter_program_t *program = malloc(sizeof *program);
  ze_module_handle_t *modules = calloc(max_modules, sizeof *modules);
  if (!program || !modules) {
    free(program);
    free(modules);
    return ADAPTER_OUT_OF_MEMORY("a program");
  }
  *program = (tac_adapter_program_t){.device = device, .modules = modules};
  *out_program = program;
  return TAC_OK;
}

// Hands the program to the loader, or destroys it if `status` is a failure.
static tac_status_t program_publish(tac_adapter_program_t *program, tac_status_t status,
                                    tac_adapter_program_desc_t *out_desc) {
  for (uint32_t i = 0; i < program->module_count && status == TAC_OK; i++) {
    status = read_kernel_names(program, program->modules[i]);
    if (status == TAC_OK) status = study_binary(program, program->modules[i]);
  }
  if (status != TAC_OK) {
    program_destroy(program);
    return status;
  }
  out_desc->program = program;
  out_desc->native = program->modules[0];
  out_desc->log = program->log;
  out_desc->kernel_names = program->kernel_names ? program->kernel_names : "";
  return TAC_OK;
}

static tac_status_t read_signatures(tac_adapter_program_t *program, const source_t *source) {
  if (source->format != ZE_MODULE_FORMAT_IL_SPIRV ||
      signatures_add_spirv(&program->signatures, source->image, source->image_bytes)) {
    return TAC_OK;
  }
  return ADAPTER_OUT_OF_MEMORY("the signatures of kernels");
}

static tac_status_t build(tac_adapter_program_t *program, const tac_program_desc_t *desc) {
  program->source = calloc(1, sizeof *program->source);
  if (!program->source) return ADAPTER_OUT_OF_MEMORY("a program");
  TRY(source_set(program->source, desc));
  if (desc->flags & TAC_PROGRAM_COMPILE_ONLY) return TAC_OK;
  TRY(read_signatures(program, program->source));
  TRY(build_one(program, program->source, ""));
  return resolve_imports(program);
}

tac_status_t program_build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                           tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t *program = NULL;
  TRY(program_create(device, 1, &program));
  return program_publish(program, build(program, desc), out_desc);
}

static tac_status_t link_inputs(tac_adapter_program_t *program, uint32_t count,
                                tac_adapter_program_t *const *inputs, const char *options) {
  bool together = count > 1 && program->device->platform->has.static_link;
  for (uint32_t i = 0; i < count; i++) {
    if (inputs[i]->source->format != ZE_MODULE_FORMAT_IL_SPIRV) together = false;
    TRY(read_signatures(program, inputs[i]->source));
  }
  if (together) {
    TRY(build_together(program, count, inputs, options));
  } else {
    for (uint32_t i = 0; i < count; i++) TRY(build_one(program, inputs[i]->source, options));
  }
  return resolve_imports(program);
}

tac_status_t program_link(tac_adapter_device_t *device, uint32_t count,
                          tac_adapter_program_t *const *programs, const char *options,
                          tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t *program = NULL;
  TRY(program_create(device, count, &program));
  return program_publish(program, link_inputs(program, count, programs, options ? options : ""),
                         out_desc);
}

tac_status_t program_wrap(tac_adapter_device_t *device, void *native,
                          tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t *program = NULL;
  TRY(program_create(device, 1, &program));
  program->keeps_modules = true;
  if (native) program->modules[program->module_count++] = native;
  return program_publish(program, TAC_OK, out_desc);
}

void program_destroy(tac_adapter_program_t *program) {
  for (uint32_t i = 0; i < program->module_count && !program->keeps_modules; i++) {
    driver.zeModuleDestroy(program->modules[i]);
  }
  source_destroy(program->source);
  signatures_clear(&program->signatures);
  free(program->modules);
  free(program->log);
  free(program->kernel_names);
  free(program->binary);
  free(program);
}

void program_keep_modules(tac_adapter_program_t *program) {
  program->keeps_modules = true;
}

tac_status_t program_get_binary(tac_adapter_program_t *program, const void **out_image,
                                size_t *out_bytes) {
  if (program->module_count != 1) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "a program of %u modules has no one binary",
                        program->module_count);
  }
  size_t bytes = 0;
  free(program->binary);
  TRY(read_binary(program->modules[0], &program->binary, &bytes));
  *out_image = program->binary;
  *out_bytes = bytes;
  return TAC_OK;
}

tac_status_t program_get_global(tac_adapter_program_t *program, const char *name,
                                void **out_pointer, size_t *out_bytes) {
  for (uint32_t i = 0; i < program->module_count; i++) {
    void *pointer = NULL;
    size_t bytes = 0;
    const ze_result_t result =
        driver.zeModuleGetGlobalPointer(program->modules[i], name, &bytes, &pointer);
    // The first is the specification's answer for an unknown name, and the second Intel's.
    if (result == ZE_RESULT_ERROR_INVALID_GLOBAL_NAME ||
        result == ZE_RESULT_ERROR_INVALID_ARGUMENT) {
      continue;
    }
    TRY(driver_check("zeModuleGetGlobalPointer", result));
    *out_pointer = pointer;
    if (out_bytes) *out_bytes = bytes;
    return TAC_OK;
  }
  return ADAPTER_FAIL(TAC_ERROR_NOT_FOUND, "the program has no global variable '%s'", name);
}
