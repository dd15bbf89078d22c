// Real SPIR-V, which an OpenCL runtime for the CPU compiles and runs. It is found like any other,
// as through OCL_ICD_VENDORS, and must take pointers to any host memory: Intel's does.
#ifndef TACTUS_SIM_LEVEL_ZERO_CPU_H
#define TACTUS_SIM_LEVEL_ZERO_CPU_H

#include "driver.h"
#include "host_module.h"

typedef struct cpu_program cpu_program;
typedef struct cpu_kernel cpu_kernel;

typedef struct cpu_input {
  const uint8_t *image;
  size_t size;
  const char *flags;                       // optional
  const ze_module_constants_t *constants;  // optional
} cpu_input;

// Each gives NULL, with the cause in `log`, if it fails. The first links its inputs.
cpu_program *cpu_program_build(const cpu_input *inputs, uint32_t count, char *log, size_t log_size);
cpu_program *cpu_program_load(const uint8_t *binary, size_t size, char *log, size_t log_size);
// Accepts NULL.
void cpu_program_destroy(cpu_program *destroyed);

// Whether these bytes came from cpu_program_binary, whose result the caller frees.
bool cpu_is_binary(const uint8_t *binary, size_t size);
void *cpu_program_binary(const cpu_program *of, size_t *out_size);

// NULL past the last.
const char *cpu_program_kernel_name(const cpu_program *of, size_t index);
bool cpu_program_find_global(const cpu_program *in, const char *name, void **out_address,
                             size_t *out_size);

// NULL if there is none of that name.
cpu_kernel *cpu_kernel_create(const cpu_program *in, const char *name);
// Accepts NULL.
void cpu_kernel_destroy(cpu_kernel *destroyed);
// With no entry. The size of a parameter that is a value is not known, and is given as 0.
const tac_host_kernel_t *cpu_kernel_shape(const cpu_kernel *of);
// Replaces those of the properties that the runtime knows.
void cpu_kernel_describe(const cpu_kernel *of, ze_kernel_properties_t *properties);

// Runs it and waits. `sizes` are those of the values, and of the local arguments' memory. Says on
// stderr why it fails.
bool cpu_kernel_run(cpu_kernel *of, const tac_host_launch *range, const size_t *sizes);

#endif
