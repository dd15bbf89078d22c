// One half of a program for the simulated driver, whose module.h explains the names.
#include <tactus/host_kernel.h>

static uint32_t spec_constant_7 = 1;
TAC_HOST_GLOBAL(spec_constant_7);

static uint32_t exported = 40;
TAC_HOST_GLOBAL(exported);

TAC_HOST_KERNEL(read_constant, TAC_HOST_POINTER(uint32_t *, out)) {
  *out = spec_constant_7;
}

typedef struct {
  uint32_t *from;
} box_t;

TAC_HOST_KERNEL(read_boxed, TAC_HOST_POINTER(uint32_t *, out), TAC_HOST_VALUE(box_t, box)) {
  *out = *box.from;
}

// What Intel's compiler adds to a module that exports globals.
TAC_HOST_KERNEL(Intel_Symbol_Table_Void_Program) {}

TAC_HOST_PROGRAM;
