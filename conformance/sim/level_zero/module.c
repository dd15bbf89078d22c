#include "module.h"

#include <stdio.h>
#include <sys/stat.h>

enum { LOG_SIZE = 512, SPIRV_HEADER_WORDS = 5, SPIRV_OP_STRING = 7 };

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

static const tac_host_global_t *find_global(const module *in, const char *name) {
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
    const tac_host_global_t *global = wanted ? find_global(exporter, wanted->name) : NULL;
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

static ze_result_t compile(module *to, const uint8_t *spirv, size_t size, const char *flags,
                           const ze_module_constants_t *constants, build_log *log) {
  size_t binary_size = 0;
  void *binary = read_file(first_string(spirv, size), &binary_size);
  if (!binary) strcpy(log->text, "error: a simulated device runs only host shared objects");
  VALID(binary && add_part(to, binary, binary_size, log), MODULE_BUILD_FAILURE);
  to->is_from_spirv = true;
  if (!flags || !strstr(flags, "-ze-take-global-address")) to->hides_globals = true;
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

static ze_result_t build(module *to, const ze_module_desc_t *desc, build_log *log) {
  if (desc->format == ZE_MODULE_FORMAT_NATIVE) {
    DEMAND(!desc->pConstants && !desc->pNext, INVALID_ARGUMENT,
           "only SPIR-V can be specialized or linked statically");
    VALID(add_part(to, sim_duplicate(desc->pInputModule, desc->inputSize), desc->inputSize, log),
          INVALID_NATIVE_BINARY);
    return ZE_RESULT_SUCCESS;
  }
  const ze_module_program_exp_desc_t *parts = desc->pNext;
  if (!parts) {
    return compile(to, desc->pInputModule, desc->inputSize, desc->pBuildFlags, desc->pConstants,
                   log);
  }
  TYPED(parts, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
  VALID(parts->count > 0 && parts->count <= MODULE_MAX_PARTS, INVALID_SIZE);
  for (uint32_t i = 0; i < parts->count; i++) {
    TRY(compile(to, parts->pInputModules[i], parts->inputSizes[i],
                parts->pBuildFlags ? parts->pBuildFlags[i] : NULL,
                parts->pConstants ? parts->pConstants[i] : NULL, log));
  }
  resolve(to, to);
  return ZE_RESULT_SUCCESS;
}

static void module_free(module *freed) {
  for (size_t i = 0; i < freed->part_count; i++) tac_host_module_unload(freed->parts[i]);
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
  VALID(found->part_count == 1, UNSUPPORTED_FEATURE);
  return give_bytes(found->binary, found->binary_size, pSize, pModuleNativeBinary);
}

ze_result_t zeModuleGetGlobalPointer(ze_module_handle_t hModule, const char *pGlobalName,
                                     size_t *pSize, void **pptr) {
  BEGIN();
  GET(module, found, hModule);
  const tac_host_global_t *global = find_global(found, pGlobalName);
  VALID(global && !found->hides_globals, INVALID_GLOBAL_NAME);
  if (pSize) *pSize = global->size;
  if (pptr) *pptr = global->address;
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
