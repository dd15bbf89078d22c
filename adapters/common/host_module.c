#include "host_module.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The size of a struct up to and including its last field in the first version of the ABI.
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

typedef struct {
  const char *name;
  const void *entry;  // Of one of the program's tables.
} named_entry;

// Sorted by name.
typedef struct {
  named_entry *items;
  size_t count;
} name_index;

struct tac_host_module {
  // The in-memory file. dlopen knows a library by its path, so the descriptor stays open for as
  // long as the library is loaded: a later image must not get the same path.
  int file;
  char path[64];
  void *library;
  const tac_host_program_t *program;
  name_index kernels, globals;
};

static bool write_all(int file, const char *bytes, size_t size) {
  while (size > 0) {
    ssize_t written = write(file, bytes, size);
    if (written < 0) return false;
    bytes += written;
    size -= (size_t)written;
  }
  return true;
}

// The path names the process by number, since a debugger would take "self" to mean itself.
static bool make_file(tac_host_module *module, const void *image, size_t size) {
  char process[24] = {0};
  module->file = memfd_create("tactus-host-program", MFD_CLOEXEC);
  if (module->file < 0 || !write_all(module->file, image, size) ||
      readlink("/proc/self", process, sizeof process - 1) < 0) {
    return false;
  }
  (void)snprintf(module->path, sizeof module->path, "/proc/%s/fd/%d", process, module->file);
  return true;
}

static bool parameter_is_valid(const tac_host_parameter_t *parameter) {
  uint32_t alignment = parameter->alignment;
  if (alignment == 0 || alignment > TAC_HOST_MAX_ALIGNMENT || (alignment & (alignment - 1))) {
    return false;
  }
  switch (parameter->kind) {
  case TAC_HOST_PARAMETER_VALUE:
    return parameter->size > 0;
  case TAC_HOST_PARAMETER_POINTER:
    return parameter->size == sizeof(void *);
  case TAC_HOST_PARAMETER_LOCAL:
    return parameter->size == sizeof(uint32_t);
  default:
    return false;
  }
}

static bool kernel_is_valid(const tac_host_kernel_t *kernel) {
  if (!kernel || kernel->struct_size < SIZE_THROUGH(tac_host_kernel_t, required_local_size) ||
      !kernel->name || !kernel->entry) {
    return false;
  }
  for (uint32_t i = 0; i < kernel->parameter_count; i++) {
    if (!kernel->parameters || !parameter_is_valid(&kernel->parameters[i])) return false;
  }
  return true;
}

// What is wrong with the program's tables, or NULL.
static const char *find_table_fault(const tac_host_program_t *program) {
  if (!program) return "the shared object does not export " TAC_HOST_PROGRAM_SYMBOL;
  if (program->struct_size < SIZE_THROUGH(tac_host_program_t, globals_end)) {
    return "the struct_size of " TAC_HOST_PROGRAM_SYMBOL " is too small";
  }
  if (program->kernels_end < program->kernels_begin ||
      program->globals_end < program->globals_begin) {
    return "one of its tables ends before it begins";
  }
  for (const tac_host_kernel_t *const *k = program->kernels_begin; k < program->kernels_end; k++) {
    if (!kernel_is_valid(*k)) return "an entry of its kernel table is malformed";
  }
  for (const tac_host_global_t *const *g = program->globals_begin; g < program->globals_end; g++) {
    if (!*g || (*g)->struct_size < SIZE_THROUGH(tac_host_global_t, size) || !(*g)->name) {
      return "an entry of its table of globals is malformed";
    }
  }
  return NULL;
}

static bool fits(uint64_t offset, uint64_t bytes, size_t size) {
  return offset <= size && bytes <= size - offset;
}

// What dlopen gets wrong: it crashes on a cut-off file, and calls a foreign one missing.
static const char *find_file_fault(const char *image, size_t size) {
  extern const ElfW(Ehdr) __ehdr_start;  // Our own header, from the linker.
  ElfW(Ehdr) header;
  if (size < sizeof header || memcmp(image, ELFMAG, SELFMAG) != 0) return "it is not an ELF file";
  memcpy(&header, image, sizeof header);
  if (header.e_machine != __ehdr_start.e_machine) return "it is for another kind of machine";
  bool whole = fits(header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr)), size) &&
               fits(header.e_shoff, header.e_shnum * sizeof(ElfW(Shdr)), size);
  for (size_t i = 0; whole && i < header.e_phnum; i++) {
    ElfW(Phdr) segment;
    memcpy(&segment, image + header.e_phoff + i * sizeof segment, sizeof segment);
    whole = fits(segment.p_offset, segment.p_filesz, size);
  }
  return whole ? NULL : "it is cut off";
}

static int compare_names(const void *left, const void *right) {
  return strcmp(((const named_entry *)left)->name, ((const named_entry *)right)->name);
}

static bool index_names(tac_host_module *module) {
  const tac_host_program_t *program = module->program;
  size_t kernel_count = (size_t)(program->kernels_end - program->kernels_begin);
  size_t global_count = (size_t)(program->globals_end - program->globals_begin);
  named_entry *kernels = calloc(kernel_count + global_count + 1, sizeof *kernels);
  if (!kernels) return false;
  named_entry *globals = kernels + kernel_count;
  for (size_t i = 0; i < kernel_count; i++) {
    kernels[i] = (named_entry){program->kernels_begin[i]->name, program->kernels_begin[i]};
  }
  for (size_t i = 0; i < global_count; i++) {
    globals[i] = (named_entry){program->globals_begin[i]->name, program->globals_begin[i]};
  }
  qsort(kernels, kernel_count, sizeof *kernels, compare_names);
  qsort(globals, global_count, sizeof *globals, compare_names);
  module->kernels = (name_index){kernels, kernel_count};
  module->globals = (name_index){globals, global_count};
  return true;
}

static const void *find_name(name_index index, const char *name) {
  const named_entry *found =
      bsearch(&(named_entry){.name = name}, index.items, index.count, sizeof *found, compare_names);
  return found ? found->entry : NULL;
}

static const char *open_program(tac_host_module *module, const void *image, size_t size) {
  const char *fault = find_file_fault(image, size);
  if (fault) return fault;
  if (!make_file(module, image, size)) return strerror(errno);
  module->library = dlopen(module->path, RTLD_NOW | RTLD_LOCAL);
  if (!module->library) return dlerror();
  module->program = dlsym(module->library, TAC_HOST_PROGRAM_SYMBOL);
  fault = find_table_fault(module->program);
  if (fault) return fault;
  return index_names(module) ? NULL : "out of memory";
}

tac_host_module *tac_host_module_load(const void *image, size_t size, char *error,
                                      size_t error_capacity) {
  tac_host_module *module = malloc(sizeof *module);
  if (module) *module = (tac_host_module){.file = -1};
  const char *fault = module ? open_program(module, image, size) : "out of memory";
  if (!fault) return module;
  (void)snprintf(error, error_capacity, "cannot load the host program: %s", fault);
  tac_host_module_unload(module);
  return NULL;
}

// Returns false if the library stays loaded, as one with C++ unique symbols does.
static bool close_library(tac_host_module *module) {
  dlclose(module->library);
  void *still_loaded = dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD);
  if (still_loaded) dlclose(still_loaded);
  return !still_loaded;
}

void tac_host_module_unload(tac_host_module *module) {
  if (!module) return;
  bool path_is_free = !module->library || close_library(module);
  if (path_is_free && module->file >= 0) close(module->file);
  free(module->kernels.items);  // Both indexes.
  free(module);
}

const tac_host_kernel_t *tac_host_module_kernel_at(const tac_host_module *module, size_t index) {
  const tac_host_program_t *program = module->program;
  size_t count = (size_t)(program->kernels_end - program->kernels_begin);
  return index < count ? program->kernels_begin[index] : NULL;
}

const tac_host_kernel_t *tac_host_module_find_kernel(const tac_host_module *module,
                                                     const char *name) {
  return find_name(module->kernels, name);
}

const tac_host_global_t *tac_host_module_find_global(const tac_host_module *module,
                                                     const char *name) {
  return find_name(module->globals, name);
}
