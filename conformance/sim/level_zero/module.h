// Modules. Real SPIR-V goes to a CPU runtime (cpu.h), and so does the binary that comes of it.
//
// Any other native binary is a host shared object (tactus/host_kernel.h). SPIR-V whose first
// OpString is the path of such an object, ending in ".so", stands for that. In any object:
//   - the global `spec_constant_N` is the specialization constant N;
//   - the global `import`, a name and then a pointer, imports the global of that name;
//   - the global `printf_buffer` is text that a kernel has printed.
#ifndef TACTUS_SIM_LEVEL_ZERO_MODULE_H
#define TACTUS_SIM_LEVEL_ZERO_MODULE_H

#include "cpu.h"

enum { MODULE_MAX_PARTS = 8 };

typedef struct module {
  const context *owner;
  const device *target;
  tac_host_module *parts[MODULE_MAX_PARTS];
  size_t part_count;
  cpu_program *on_cpu;  // in place of the parts
  void *binary;         // of that, or of the last part
  size_t binary_size;
  bool is_from_spirv;
  bool hides_globals;       // as Intel's compiler does, unless it is asked for their addresses
  bool has_narrow_offsets;  // likewise, unless it is told of large allocations
  _Atomic size_t kernel_count;
} module;

bool module_has_imports(const module *asked);
// Among its parts. NULL if there is none of that name.
const tac_host_global_t *module_find_global(const module *in, const char *name);

#endif
