// Modules, their kernels and their globals.
#include "module.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "image.h"

typedef struct module {
  context *owner;
  loaded_image image;
  function *functions;
  unsigned function_count;
} module;

// A global whose address was handed out, and so counts as device memory.
typedef struct known_global {
  const module *home;
  const tac_host_global_t *global;
  LIST_ENTRY(known_global) link;
} known_global;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards the list
static LIST_HEAD(, known_global) known_globals;

bool module_find_global(const void *pointer, sim_allocation *out_allocation) {
  pthread_mutex_lock(&lock);
  const known_global *each;
  LIST_FOREACH(each, &known_globals, link) {
    if ((uintptr_t)pointer - (uintptr_t)each->global->address >= each->global->size) continue;
    *out_allocation = (sim_allocation){.base = each->global->address,
                                       .size = each->global->size,
                                       .kind = SIM_MEMORY_DEVICE,
                                       .device = each->home->owner->device,
                                       .owner = each->home->owner};
    break;
  }
  pthread_mutex_unlock(&lock);
  return each != NULL;
}

static void remember_global(const module *home, const tac_host_global_t *global) {
  sim_allocation unused;
  if (module_find_global(global->address, &unused)) return;
  known_global *added = sim_allocate(sizeof *added);
  added->home = home;
  added->global = global;
  pthread_mutex_lock(&lock);
  LIST_INSERT_HEAD(&known_globals, added, link);
  pthread_mutex_unlock(&lock);
}

static void forget_globals(const module *home) {
  pthread_mutex_lock(&lock);
  known_global *next;
  for (known_global *each = LIST_FIRST(&known_globals); each; each = next) {
    next = LIST_NEXT(each, link);
    if (each->home != home) continue;
    LIST_REMOVE(each, link);
    free(each);
  }
  pthread_mutex_unlock(&lock);
}

// Counts over all parts. NULL past the last.
static const tac_host_kernel_t *kernel_at(const loaded_image *image, size_t index) {
  for (size_t part = 0; part < image->part_count; part++) {
    for (size_t i = 0; tac_host_module_kernel_at(image->parts[part], i); i++) {
      if (index-- == 0) return tac_host_module_kernel_at(image->parts[part], i);
    }
  }
  return NULL;
}

static CUresult load(const void *image, const error_log *log, int register_count,
                     CUmodule *out_handle) {
  VALID(image && out_handle);
  module wanted = {.owner = context_current()};
  TRY(image_load(image, log, &wanted.image));
  while (kernel_at(&wanted.image, wanted.function_count)) wanted.function_count++;
  wanted.functions = sim_allocate(wanted.function_count * sizeof *wanted.functions);
  *out_handle =
      sim_handle_create(SIM_OBJECT_MODULE, "module", sim_duplicate(&wanted, sizeof wanted));
  for (unsigned i = 0; i < wanted.function_count; i++) {
    function *each = &wanted.functions[i];
    each->module = *out_handle;
    each->owner = wanted.owner;
    each->kernel = kernel_at(&wanted.image, i);
    each->register_count = register_count;
    each->max_shared_bytes = SHARED_BYTES;
    each->handle = sim_handle_create(SIM_OBJECT_ANY, "function", each);
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  BEGIN(NEEDS_CONTEXT);
  return load(image, &(error_log){0}, REGISTER_COUNT, module);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned numOptions,
                            CUjit_option *options, void **optionValues) {
  BEGIN(NEEDS_CONTEXT);
  error_log log;
  TRY(error_log_from_options(numOptions, options, optionValues, &log));
  uintptr_t register_count = REGISTER_COUNT;
  for (unsigned i = 0; i < numOptions; i++) {
    const uintptr_t value = (uintptr_t)optionValues[i];
    if (options[i] == CU_JIT_MAX_REGISTERS && value < register_count) register_count = value;
  }
  return load(image, &log, (int)register_count, module);
}

static CUresult module_get(CUmodule handle, module **out_module) {
  *out_module = sim_handle_get(handle, "module");
  if (!*out_module) return CUDA_ERROR_INVALID_HANDLE;
  if ((*out_module)->owner == context_current()) return CUDA_SUCCESS;
  sim_misuse("the module is not of the current context");
  return CUDA_ERROR_INVALID_HANDLE;
}

// Like the real driver, waits for all the work of the device, and stalls launches meanwhile.
CUresult cuModuleUnload(CUmodule hmod) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  module *found;
  TRY(module_get(hmod, &found));
  TRY(context_drain(found->owner));
  sim_handle_destroy(hmod, "module");
  for (unsigned i = 0; i < found->function_count; i++) {
    sim_handle_destroy(found->functions[i].handle, "function");
  }
  forget_globals(found);
  image_unload(&found->image);
  free(found->functions);
  free(found);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
  BEGIN(NEEDS_CONTEXT);
  module *found;
  TRY(module_get(hmod, &found));
  VALID(hfunc && name);
  for (unsigned i = 0; i < found->function_count; i++) {
    if (strcmp(found->functions[i].kernel->name, name) != 0) continue;
    *hfunc = found->functions[i].handle;
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule mod) {
  BEGIN(NEEDS_CONTEXT);
  module *found;
  TRY(module_get(mod, &found));
  VALID(count);
  *count = found->function_count;
  return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned numFunctions, CUmodule mod) {
  BEGIN(NEEDS_CONTEXT);
  module *found;
  TRY(module_get(mod, &found));
  VALID(functions);
  for (unsigned i = 0; i < numFunctions && i < found->function_count; i++) {
    functions[i] = found->functions[i].handle;
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
  BEGIN(NEEDS_CONTEXT);
  module *found;
  TRY(module_get(hmod, &found));
  VALID(name && (dptr || bytes));
  for (size_t i = 0; i < found->image.part_count; i++) {
    const tac_host_global_t *global = tac_host_module_find_global(found->image.parts[i], name);
    if (!global) continue;
    remember_global(found, global);
    if (dptr) *dptr = (uintptr_t)global->address;
    if (bytes) *bytes = global->size;
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult function_get(CUfunction handle, function **out_function) {
  *out_function = sim_handle_get(handle, "function");
  return *out_function ? context_check((*out_function)->owner) : CUDA_ERROR_INVALID_HANDLE;
}
