#include "driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static const char *open_module(const void *image, size_t bytes, driver_module_t *module) {
  if (module->file < 0 || write(module->file, image, bytes) < 0) return strerror(errno);
  snprintf(module->path, sizeof module->path, "/proc/self/fd/%d", module->file);
  module->library = dlopen(module->path, RTLD_NOW | RTLD_LOCAL);
  if (module->library) module->program = dlsym(module->library, TAC_HOST_PROGRAM_SYMBOL);
  return module->program ? NULL : dlerror();
}

const char *driver_load(const void *image, size_t bytes, driver_module_t *out_module) {
  *out_module = (driver_module_t){.file = memfd_create("example", MFD_CLOEXEC)};
  return open_module(image, bytes, out_module);
}

void driver_unload(const driver_module_t *module) {
  if (module->library) dlclose(module->library);
  // One with C++ unique symbols stays loaded.
  void *resident = module->library ? dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (resident) dlclose(resident);
  if (!resident && module->file >= 0) close(module->file);
}

// Each work-item is a coroutine, which yields at a barrier.
typedef struct work_item {
  tac_host_item_t item;  // First: a barrier finds the rest from it.
  ucontext_t context;
  bool has_ended;
  char stack[72 * 1024];
} work_item_t;

enum { PADDING = TAC_MAX_ARG_COUNT * DRIVER_ALIGNMENT };  // Every argument is aligned.

typedef struct run {
  _Alignas(DRIVER_ALIGNMENT) char local_memory[DRIVER_LOCAL_BYTES + PADDING];
  _Alignas(DRIVER_ALIGNMENT) char values[TAC_MAX_ARG_BYTES + PADDING];
  void *arguments[TAC_MAX_ARG_COUNT];
  const tac_host_kernel_t *kernel;
  ucontext_t scheduler;
  work_item_t *current;
  work_item_t items[];
} run_t;

static _Thread_local run_t *run;

static void yield(const tac_host_item_t *item) {
  swapcontext(&((work_item_t *)item)->context, &run->scheduler);
}

static void item_main(void) {
  run->kernel->entry(&run->current->item, run->arguments);
  run->current->has_ended = true;
}

static void start_item(const tac_adapter_launch_t *launch, uint64_t group, uint32_t index) {
  work_item_t *work = &run->items[index];
  tac_host_item_t *item = &work->item;
  *item = (tac_host_item_t){.struct_size = sizeof *item,
                            .dimensions = launch->dimensions,
                            .local_memory = run->local_memory,
                            .barrier = yield};
  for (int d = 0; d < 3; d++) {
    uint32_t size = item->local_size[d] = launch->local_size[d];
    item->global_size[d] = launch->global_size[d];
    item->global_offset[d] = launch->global_offset[d];
    item->group_count[d] = launch->global_size[d] / size;
    item->group_id[d] = group % item->group_count[d];
    item->local_id[d] = index % size;
    item->global_id[d] = item->global_offset[d] + item->group_id[d] * size + item->local_id[d];
    group /= item->group_count[d];
    index /= size;
  }
  work->has_ended = false;
  getcontext(&work->context);
  work->context.uc_stack = (stack_t){.ss_sp = work->stack, .ss_size = sizeof work->stack};
  work->context.uc_link = &run->scheduler;
  makecontext(&work->context, item_main, 0);
}

// Runs each item to its next barrier or its end. Returns whether any is left.
static bool step_items(uint32_t count) {
  bool any_left = false;
  for (run->current = run->items; run->current < run->items + count; run->current++) {
    if (!run->current->has_ended) swapcontext(&run->scheduler, &run->current->context);
    any_left |= !run->current->has_ended;
  }
  return any_left;
}

static uint32_t padded(uint32_t bytes) {
  return (bytes + DRIVER_ALIGNMENT - 1) / DRIVER_ALIGNMENT * DRIVER_ALIGNMENT;
}

static void place_arguments(const tac_adapter_launch_t *launch) {
  uint32_t local_offset = 0;
  char *next = run->values;
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    const tac_arg_t *arg = &launch->args[i];
    const void *value = arg->value;
    if (arg->kind == TAC_ARG_POINTER) value = &arg->value;
    if (arg->kind == TAC_ARG_LOCAL) value = &local_offset;
    run->arguments[i] = memcpy(next, value, run->kernel->parameters[i].size);
    next += padded(run->kernel->parameters[i].size);
    if (arg->kind == TAC_ARG_LOCAL) local_offset += padded(arg->bytes);
  }
}

bool driver_launch(const tac_host_kernel_t *kernel, const tac_adapter_launch_t *launch) {
  uint32_t size = launch->local_size[0] * launch->local_size[1] * launch->local_size[2];
  uint64_t groups = launch->global_size[0] * launch->global_size[1] * launch->global_size[2] / size;
  if (posix_memalign((void **)&run, DRIVER_ALIGNMENT, sizeof *run + size * sizeof *run->items)) {
    return false;
  }
  run->kernel = kernel;
  place_arguments(launch);
  for (uint64_t group = 0; group < groups; group++) {
    for (uint32_t index = 0; index < size; index++) start_item(launch, group, index);
    while (step_items(size)) continue;
  }
  free(run);
  return true;
}
