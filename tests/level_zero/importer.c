// The other half, which needs the global `exported`.
#include <tactus/host_kernel.h>

static struct {
  const char *name;
  const uint32_t *address;
} import = {"exported", NULL};
TAC_HOST_GLOBAL(import);

TAC_HOST_KERNEL(read_import, TAC_HOST_POINTER(uint32_t *, out)) {
  *out = *import.address + 2;
}

TAC_HOST_PROGRAM;
