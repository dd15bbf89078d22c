#include "module.h"

#include <stdio.h>
#include <sys/stat.h>

enum { LOG_SIZE = 2048, SPIRV_HEADER_WORDS = 5, SPIRV_OP_STRING = 7 };

typedef struct build_log {
  char text[LOG_SIZE];
} build_log;

typedef struct import {
  const char *name;
  void *address;
} import;

// Gives the log to the caller, if that asked for it.
static ze_result_t hand_over(const build_log *log, ze_module_build_log_handle_t *out_handle,
                             ze_result_t result) {
  if (out_handle) {
    *out_handle = sim_handle_create(SIM_OBJECT_OTHER, "build_log", sim_duplicate(log, sizeof *log));
  }
  return result;
}

const tac_host_global_t *module_find_global(const module *in, const char *name) {
  const tac_host_global_t *found = NULL;
  for (size_t i = 0; i < in->part_count && !found; i++) {
    found = tac_host_module_find_global(in->parts[i], name);
  }
  return found;
}

// NULL unless the part has an import that is not resolved.
static import *open_import(const tac_host_module *part) {
  const tac_host_global_t *global = tac_host_module_find_global(part, "import");
  return global && !((import *)global->address)->address ? global->address : NULL;
}

bool module_has_imports(const module *asked) {
  for (size_t i = 0; i < asked->part_count; i++) {
    if (open_import(asked->parts[i])) return true;
  }
  return false;
}

static void resolve(const module *importer, const module *exporter) {
  for (size_t i = 0; i < importer->part_count; i++) {
    import *wanted = open_import(importer->parts[i]);
    const tac_host_global_t *global = wanted ? module_find_global(exporter, wanted->name) : NULL;
    if (global) wanted->address = global->address;
  }
}

// Takes over `binary`.
static bool add_part(module *to, void *binary, size_t size, build_log *log) {
  free(to->binary);
  to->binary = binary;
  to->binary_size = size;
  to->parts[to->part_count] = tac_host_module_load(binary, size, log->text, sizeof log->text);
  if (!to->parts[to->part_count]) return false;
  to->part_count++;
  return true;
}

static const char *first_string(const uint8_t *spirv, size_t size) {
  uint32_t word = 0;
  for (size_t at = SPIRV_HEADER_WORDS * sizeof word; at + sizeof word <= size;) {
    memcpy(&word, spirv + at, sizeof word);
    const size_t length = (word >> 16) * sizeof word;
    if (length == 0 || length > size - at) break;
    if ((word & 0xffff) == SPIRV_OP_STRING && length > 2 * sizeof word && !spirv[at + length - 1]) {
      return (const char *)spirv + at + 2 * sizeof word;
    }
    at += length;
  }
  return NULL;
}

static void *read_file(const char *path, size_t *out_size) {
  struct stat status;
  FILE *file = path && stat(path, &status) == 0 ? fopen(path, "rbe") : NULL;
  if (!file) return NULL;
  void *content = sim_allocate((size_t)status.st_size + 1);
  *out_size = fread(content, 1, (size_t)status.st_size, file);
  fclose(file);
  return content;
}

static bool stands_for_an_object(const cpu_input *input) {
  const char *path = first_string(input->image, input->size);
  const char *ending = path ? strrchr(path, '.') : NULL;
  return ending && strcmp(ending, ".so") == 0;
}

static ze_result_t add_object(module *to, const cpu_input *input, build_log *log) {
  const ze_module_constants_t *constants = input->constants;
  size_t binary_size = 0;
  void *binary = read_file(first_string(input->image, input->size), &binary_size);
  if (!binary) strcpy(log->text, "error: the SPIR-V names no host shared object that can be read");
  VALID(binary && add_part(to, binary, binary_size, log), MODULE_BUILD_FAILURE);
  for (uint32_t i = 0; constants && i < constants->numConstants; i++) {
    char name[32];
    snprintf(name, sizeof name, "spec_constant_%u", constants->pConstantIds[i]);
    const tac_host_global_t *global =
        tac_host_module_find_global(to->parts[to->part_count - 1], name);
    if (!global) snprintf(log->text, sizeof log->text, "error: there is no %s", name);
    VALID(global, MODULE_BUILD_FAILURE);
    memcpy(global->address, constants->pConstantValues[i], global->size);
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t compile(module *to, const cpu_input *inputs, uint32_t count, build_log *log) {
  to->is_from_spirv = true;
  for (uint32_t i = 0; i < count; i++) {
    const char *flags = inputs[i].flags ? inputs[i].flags : "";
    to->hides_globals |= !strstr(flags, "-ze-take-global-address");
    to->has_narrow_offsets |= !strstr(flags, "-ze-opt-greater-than-4GB-buffer-required");
  }
  if (!stands_for_an_object(&inputs[0])) {
    to->on_cpu = cpu_program_build(inputs, count, log->text, sizeof log->text);
    VALID(to->on_cpu, MODULE_BUILD_FAILURE);
    to->binary = cpu_program_binary(to->on_cpu, &to->binary_size);
    return ZE_RESULT_SUCCESS;
  }
  VALID(count <= MODULE_MAX_PARTS, INVALID_SIZE);
  for (uint32_t i = 0; i < count; i++) TRY(add_object(to, &inputs[i], log));
  if (count > 1) resolve(to, to);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t load(module *to, const uint8_t *binary, size_t size, build_log *log) {
  if (!cpu_is_binary(binary, size)) {
    VALID(add_part(to, sim_duplicate(binary, size), size, log), INVALID_NATIVE_BINARY);
    return ZE_RESULT_SUCCESS;
  }
  to->on_cpu = cpu_program_load(binary, size, log->text, sizeof log->text);
  VALID(to->on_cpu, INVALID_NATIVE_BINARY);
  to->binary = sim_duplicate(binary, size);
  to->binary_size = size;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t build(module *to, const ze_module_desc_t *desc, build_log *log) {
  if (desc->format == ZE_MODULE_FORMAT_NATIVE) {
    DEMAND(!desc->pConstants && !desc->pNext, INVALID_ARGUMENT,
           "only SPIR-V can be specialized or linked statically");
    return load(to, desc->pInputModule, desc->inputSize, log);
  }
  const ze_module_program_exp_desc_t *parts = desc->pNext;
  if (!parts) {
    const cpu_input input = {desc->pInputModule, desc->inputSize, desc->pBuildFlags,
                             desc->pConstants};
    return compile(to, &input, 1, log);
  }
  TYPED(parts, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
  VALID(parts->count > 0, INVALID_SIZE);
  cpu_input *inputs = sim_allocate(parts->count * sizeof *inputs);
  for (uint32_t i = 0; i < parts->count; i++) {
    inputs[i] = (cpu_input){parts->pInputModules[i], parts->inputSizes[i],
                            parts->pBuildFlags ? parts->pBuildFlags[i] : NULL,
                            parts->pConstants ? parts->pConstants[i] : NULL};
  }
  const ze_result_t result = compile(to, inputs, parts->count, log);
  free(inputs);
  return result;
}

static void module_free(module *freed) {
  for (size_t i = 0; i < freed->part_count; i++) tac_host_module_unload(freed->parts[i]);
  cpu_program_destroy(freed->on_cpu);
  free(freed->binary);
  free(freed);
}

ze_result_t zeModuleCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                           const ze_module_desc_t *desc, ze_module_handle_t *phModule,
                           ze_module_build_log_handle_t *phBuildLog) {
  BEGIN();
  GET(context, owner, hContext);
  GET(device, target, hDevice);
  TYPED(desc, ZE_STRUCTURE_TYPE_MODULE_DESC);
  module *created = sim_duplicate(&(module){.owner = owner, .target = target}, sizeof *created);
  build_log log = {""};
  const ze_result_t result = build(created, desc, &log);
  if (result == ZE_RESULT_SUCCESS) {
    *phModule = sim_handle_create(SIM_OBJECT_MODULE, "module", created);
  } else {
    module_free(created);
  }
  return hand_over(&log, phBuildLog, result);
}

ze_result_t zeModuleDestroy(ze_module_handle_t hModule) {
  BEGIN();
  GET(module, found, hModule);
  DEMAND(found->kernel_count == 0, HANDLE_OBJECT_IN_USE, "the module still has kernels");
  module_free(sim_handle_destroy(hModule, "module"));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleDynamicLink(uint32_t numModules, ze_module_handle_t *phModules,
                                ze_module_build_log_handle_t *phLinkLog) {
  BEGIN();
  build_log log = {""};
  for (uint32_t i = 0; i < numModules; i++) {
    GET(module, importer, phModules[i]);
    for (uint32_t j = 0; j < numModules; j++) {
      GET(module, exporter, phModules[j]);
      resolve(importer, exporter);
    }
    for (size_t j = 0; j < importer->part_count; j++) {
      const import *missing = open_import(importer->parts[j]);
      if (missing) snprintf(log.text, sizeof log.text, "error: %s is unresolved", missing->name);
    }
  }
  return hand_over(&log, phLinkLog,
                   log.text[0] ? ZE_RESULT_ERROR_MODULE_LINK_FAILURE : ZE_RESULT_SUCCESS);
}

ze_result_t zeModuleGetProperties(ze_module_handle_t hModule,
                                  ze_module_properties_t *pModuleProperties) {
  BEGIN();
  GET(module, found, hModule);
  TYPED(pModuleProperties, ZE_STRUCTURE_TYPE_MODULE_PROPERTIES);
  pModuleProperties->flags = module_has_imports(found) ? ZE_MODULE_PROPERTY_FLAG_IMPORTS : 0;
  return ZE_RESULT_SUCCESS;
}

// The rule of the functions that give bytes: the size alone, or else the bytes.
static ze_result_t give_bytes(const void *data, size_t size, size_t *in_out_size, void *out) {
  DEMAND(!out || *in_out_size >= size, INVALID_SIZE, "the buffer is too small");
  if (out) memcpy(out, data, size);
  *in_out_size = size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetNativeBinary(ze_module_handle_t hModule, size_t *pSize,
                                    uint8_t *pModuleNativeBinary) {
  BEGIN();
  GET(module, found, hModule);
  VALID(found->part_count <= 1, UNSUPPORTED_FEATURE);
  return give_bytes(found->binary, found->binary_size, pSize, pModuleNativeBinary);
}

ze_result_t zeModuleGetGlobalPointer(ze_module_handle_t hModule, const char *pGlobalName,
                                     size_t *pSize, void **pptr) {
  BEGIN();
  GET(module, found, hModule);
  const tac_host_global_t *global = module_find_global(found, pGlobalName);
  void *address = global ? global->address : NULL;
  size_t size = global ? global->size : 0;
  const bool exists = found->on_cpu
                          ? cpu_program_find_global(found->on_cpu, pGlobalName, &address, &size)
                          : global != NULL;
  VALID(exists && !found->hides_globals, INVALID_GLOBAL_NAME);
  if (pSize) *pSize = size;
  if (pptr) *pptr = address;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetKernelNames(ze_module_handle_t hModule, uint32_t *pCount,
                                   const char **pNames) {
  BEGIN();
  GET(module, found, hModule);
  uint32_t count = 0;
  for (size_t part = 0; part < found->part_count; part++) {
    const tac_host_kernel_t *each;
    for (size_t i = 0; (each = tac_host_module_kernel_at(found->parts[part], i)); i++, count++) {
      if (pNames && count < *pCount) pNames[count] = each->name;
    }
  }
  for (const char *name; found->on_cpu && (name = cpu_program_kernel_name(found->on_cpu, count));
       count++) {
    if (pNames && count < *pCount) pNames[count] = name;
  }
  list_count(pCount, pNames, count);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t hModuleBuildLog, size_t *pSize,
                                      char *pBuildLog) {
  BEGIN();
  GET(build_log, log, hModuleBuildLog);
  return give_bytes(log->text, strlen(log->text) + 1, pSize, pBuildLog);
}

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t hModuleBuildLog) {
  BEGIN();
  GET(build_log, log, hModuleBuildLog);
  free(sim_handle_destroy(hModuleBuildLog, "build_log"));
  return ZE_RESULT_SUCCESS;
}
