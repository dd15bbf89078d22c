#include "memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RESERVED_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

// All three kinds are the same memory here.
tac_status_t host_memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind,
                                  size_t bytes, size_t alignment, void **out_pointer) {
  (void)device, (void)alignment;
  int error = posix_memalign(out_pointer, HOST_ALLOCATION_ALIGNMENT, bytes);
  if (error == 0) return TAC_OK;
  return adapter_loader->fail(
      kind == TAC_MEMORY_HOST ? TAC_ERROR_OUT_OF_HOST_MEMORY : TAC_ERROR_OUT_OF_DEVICE_MEMORY,
      error, "posix_memalign of %zu bytes failed: %s", bytes, strerror(error));
}

tac_status_t host_memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer) {
  (void)device, (void)kind;
  free(pointer);
  return TAC_OK;
}

// ---- Virtual memory

// Shared pages, which mremap can show at a second address. Unlike a file, they take no descriptor.
struct tac_adapter_physical {
  char *pages;
  size_t bytes;
};

static tac_status_t check_call(bool has_succeeded, const char *call, size_t bytes) {
  if (has_succeeded) return TAC_OK;
  return adapter_loader->fail(errno == ENOMEM ? TAC_ERROR_OUT_OF_DEVICE_MEMORY : TAC_ERROR_DRIVER,
                              errno, "%s of %zu bytes failed: %s", call, bytes, strerror(errno));
}

tac_status_t host_virtual_get_granularity(tac_adapter_device_t *device, size_t *out_minimum,
                                          size_t *out_recommended) {
  (void)device;
  *out_minimum = *out_recommended = (size_t)getpagesize();
  return TAC_OK;
}

tac_status_t host_virtual_reserve(tac_adapter_device_t *device, const void *hint, size_t bytes,
                                  void **out_pointer) {
  (void)device;
  *out_pointer = mmap((void *)hint, bytes, PROT_NONE, RESERVED_FLAGS, -1, 0);
  return check_call(*out_pointer != MAP_FAILED, "mmap", bytes);
}

tac_status_t host_virtual_free(tac_adapter_device_t *device, void *pointer, size_t bytes) {
  (void)device;
  return check_call(munmap(pointer, bytes) == 0, "munmap", bytes);
}

tac_status_t host_physical_create(tac_adapter_device_t *device, size_t bytes,
                                  tac_adapter_physical_t **out_physical) {
  (void)device;
  char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  TRY(check_call(pages != MAP_FAILED, "mmap", bytes));
  tac_adapter_physical_t *physical = malloc(sizeof *physical);
  if (!physical) {
    munmap(pages, bytes);
    return ADAPTER_OUT_OF_MEMORY("physical memory");
  }
  *physical = (tac_adapter_physical_t){pages, bytes};
  *out_physical = physical;
  return TAC_OK;
}

void host_physical_destroy(tac_adapter_device_t *device, tac_adapter_physical_t *physical) {
  (void)device;
  munmap(physical->pages, physical->bytes);
  free(physical);
}

tac_status_t host_virtual_set_access(tac_adapter_device_t *device, void *pointer, size_t bytes,
                                     tac_access_t access) {
  (void)device;
  static const int protections[] = {[TAC_ACCESS_NONE] = PROT_NONE,
                                    [TAC_ACCESS_READ] = PROT_READ,
                                    [TAC_ACCESS_READ_WRITE] = PROT_READ | PROT_WRITE};
  return check_call(mprotect(pointer, bytes, protections[access]) == 0, "mprotect", bytes);
}

tac_status_t host_virtual_unmap(tac_adapter_device_t *device, void *pointer, size_t bytes) {
  (void)device;
  void *reserved = mmap(pointer, bytes, PROT_NONE, RESERVED_FLAGS | MAP_FIXED, -1, 0);
  return check_call(reserved != MAP_FAILED, "mmap", bytes);
}

tac_status_t host_virtual_map(tac_adapter_device_t *device, void *pointer, size_t bytes,
                              tac_adapter_physical_t *physical, size_t offset,
                              tac_access_t access) {
  void *view = mremap(physical->pages + offset, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pointer);
  tac_status_t status = check_call(view != MAP_FAILED, "mremap", bytes);
  if (status == TAC_OK) status = host_virtual_set_access(device, pointer, bytes, access);
  if (status != TAC_OK) (void)host_virtual_unmap(device, pointer, bytes);
  return status;
}
