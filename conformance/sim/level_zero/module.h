// Modules. A native binary is a host shared object (tactus/host_kernel.h).
//
// The driver has no compiler. It takes only SPIR-V whose first OpString is the path of such an
// object, which stands for the compiler's output. In any object:
//   - the global `spec_constant_N` is the specialization constant N;
//   - the global `import`, a name and then a pointer, imports the global of that name.
#ifndef TACTUS_SIM_LEVEL_ZERO_MODULE_H
#define TACTUS_SIM_LEVEL_ZERO_MODULE_H

#include "driver.h"
#include "host_module.h"

enum { MODULE_MAX_PARTS = 8 };

typedef struct module {
  const context *owner;
  const device *target;
  tac_host_module *parts[MODULE_MAX_PARTS];
  size_t part_count;
  void *binary;  // of the last part
  size_t binary_size;
  bool is_from_spirv;
  bool hides_globals;  // as Intel's compiler does, unless it is asked for their addresses
  _Atomic size_t kernel_count;
} module;

bool module_has_imports(const module *asked);

#endif
