// Address ranges, and physical memory to map into them, which is a file here.
#include <sys/mman.h>
#include <unistd.h>

#include "memory.h"

namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

hsa_status_t status_of(bool succeeded) {
  return succeeded ? kOk : kInvalid;
}

}  // namespace

// HIP 7 takes its managed memory from here too, as a range that is not registered.
hsa_status_t hsa_amd_vmem_address_reserve_align(void **out, size_t bytes, uint64_t hint, uint64_t,
                                                uint64_t flags) {
  if (bytes > 4 * kPoolBytes && flags) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  const int access = flags & HSA_AMD_VMEM_ADDRESS_NO_REGISTER ? PROT_READ | PROT_WRITE : PROT_NONE;
  void *pages = mmap(reinterpret_cast<void *>(hint), bytes, access, kAnonymous, -1, 0);
  return pages == MAP_FAILED ? HSA_STATUS_ERROR_OUT_OF_RESOURCES : put(out, pages);
}

hsa_status_t hsa_amd_vmem_address_reserve(void **out, size_t bytes, uint64_t hint, uint64_t flags) {
  return hsa_amd_vmem_address_reserve_align(out, bytes, hint, 0, flags);
}

hsa_status_t hsa_amd_vmem_address_free(void *pointer, size_t bytes) {
  return status_of(munmap(pointer, bytes) == 0);
}

hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t, size_t bytes, hsa_amd_memory_type_t,
                                        uint64_t, hsa_amd_vmem_alloc_handle_t *out) {
  if (bytes > free_gpu_bytes()) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  const int file = memfd_create("physical", MFD_CLOEXEC);
  if (file < 0) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  *out = {uint64_t(file)};
  return status_of(ftruncate(file, off_t(bytes)) == 0);
}

hsa_status_t hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t handle) {
  return status_of(close(int(handle.handle)) == 0);
}

// The offset "is currently unsupported".
hsa_status_t hsa_amd_vmem_map(void *pointer, size_t bytes, size_t offset,
                              hsa_amd_vmem_alloc_handle_t handle, uint64_t) {
  const int flags = MAP_SHARED | MAP_FIXED;
  return status_of(offset == 0 &&
                   mmap(pointer, bytes, PROT_NONE, flags, int(handle.handle), 0) == pointer);
}

hsa_status_t hsa_amd_vmem_unmap(void *pointer, size_t bytes) {
  return status_of(mmap(pointer, bytes, PROT_NONE, kAnonymous | MAP_FIXED, -1, 0) == pointer);
}

hsa_status_t hsa_amd_vmem_set_access(void *pointer, size_t bytes,
                                     const hsa_amd_memory_access_desc_t *access, size_t count) {
  int protection = PROT_NONE;
  for (size_t i = 0; i < count; i++) {
    if (access[i].permissions & HSA_ACCESS_PERMISSION_RO) protection |= PROT_READ;
    if (access[i].permissions & HSA_ACCESS_PERMISSION_WO) protection |= PROT_WRITE;
  }
  return status_of(mprotect(pointer, bytes, protection) == 0);
}
